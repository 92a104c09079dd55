"""LC1xx and LC2xx. Each line that has no mark is a near miss."""

from pathlib import Path

import pytest

from compat.releases import find_release
from compat.tools.analysis.sources import Source
from compat.tools.check import find


def test_returned_dicts_however_they_are_built(marked):
    marked("""
        from collections import OrderedDict

        class Model(pl.LightningModule):
            def training_step(self, batch, batch_idx):
                options = {"log": True}
                if batch_idx:
                    return OrderedDict([("loss", 1), ("log", {})])  # LC101!
                output = dict(loss=1, progress_bar={})  # LC102!
                output["log"] = {"progress_bar": 1}  # LC101!
                output.update({"checkpoint_on": 1}, prog={})  # LC103! LC102!
                return output

            def validation_step(self, batch, batch_idx):
                return {**self.shared(), "logs": 1}

            def test_step(self, batch, batch_idx):
                return self.shared() if batch_idx else None

            def shared(self):
                return {"log": {}}  # LC101!

            def describe(self):
                return {"log": {}}
    """)


def test_a_returned_key_is_reported_if_something_monitors_it_and_nothing_logs_it(marked):
    marked("""
        pl.callbacks.EarlyStopping(monitor="f1")
        pl.callbacks.EarlyStopping(monitor="iou")

        class Model(pl.LightningModule):
            def validation_step(self, batch, batch_idx):
                return {"val_loss": 1, "f1": 1}

            def validation_epoch_end(self, outputs):  # LC201
                self.log("iou", 1)
                return {"val_loss": 1, "f1": 1, "iou": 1, "other": 1}  # LC103! LC103!

            def test_epoch_end(self, outputs):  # LC201
                return {"val_loss": 1}
    """)


def test_results_hiddens_and_named_losses(marked):
    marked("""
        from pytorch_lightning import EvalResult as Outcome  # LC105 LC402
        from elsewhere import Result

        class Model(pl.LightningModule):
            def training_step(self, batch, batch_idx, hiddens):  # LC106
                if batch_idx == 0:
                    return pl.TrainResult(minimize=1)  # LC104
                if batch_idx == 1:
                    return [("error", 1), ("log", 2)]  # LC107
                return {"loss": Result(), "hiddens": hiddens}  # LC106!

            def validation_step(self, batch, batch_idx):
                return Outcome()  # LC105
    """)


def test_hooks_that_are_refused_or_never_called(marked):
    marked("""
        class Model(pl.LightningModule):
            def training_epoch_end(self, outputs): ...  # LC201
            def validation_end(self, outputs): ...  # LC201!
            test_end = validation_end  # LC201!
            def training_step_end(self, output): ...  # LC202!
            def on_epoch_end(self): ...  # LC204!
            def get_tqdm_dict(self): ...  # LC204!
            def on_train_epoch_end(self): ...
            def on_init_end(self): ...  # LC210!

            @pl.data_loader  # LC206
            def train_dataloader(self): ...

        class Watcher(pl.callbacks.ModelCheckpoint):
            def on_batch_end(self, trainer, pl_module): ...  # LC204!
            def _del_model(self, path): ...  # LC204!
            def validation_end(self): ...
    """)


def test_optimizer_index_under_any_name(marked):
    marked("""
        class One(pl.LightningModule):
            def training_step(self, batch, batch_nb, optimizer_i): ...  # LC203

        class Two(pl.LightningModule):
            def training_step(self, batch, batch_idx, optimizer_idx=0): ...  # LC203

        class Three(pl.LightningModule):
            def training_step(self, batch, batch_idx, scale=1.0): ...
            def validation_step(self, batch, batch_idx, dataloader_idx): ...
    """)


def test_hook_signatures(marked):
    marked("""
        class Old(pl.LightningModule):
            def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_idx, closure=None): ...  # LC205
            def backward(self, trainer, loss, optimizer, optimizer_idx): ...  # LC205
            def on_train_batch_end(self, batch, batch_idx, dataloader_idx): ...  # LC205!
            def on_train_epoch_end(self, outputs): ...  # LC205
            def transfer_batch_to_device(self, batch, device): ...  # LC205
            def setup(self, mode): ...  # LC205

        class Loose(pl.LightningModule):
            def optimizer_step(self, *args, **kwargs):  # LC205
                args[2].step()

        class New(pl.LightningModule):
            def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_closure): ...
            def backward(self, loss, *args, **kwargs): ...
            def on_train_batch_end(self, out, batch, batch_idx): ...
            def on_validation_batch_end(self, outputs, batch, batch_idx, dataloader_idx=0): ...
            def setup(self, stage=None): ...

        class Watcher(pl.Callback):
            def on_fit_end(self, trainer): ...  # LC205
            def on_train_batch_end(self, trainer, pl_module, batch, batch_idx, dataloader_idx): ...  # LC205!
            def on_train_batch_start(self, *args): ...
    """)


def test_attributes_of_a_module(marked):
    marked("""
        class Model(pl.LightningModule):
            hparams: dict

            def __init__(self, hparams):
                self.hparams = hparams  # LC207
                self.hparams.lr = 1
                self.device, self.size = "cpu", 3  # LC208
                self.use_amp = hparams.use_ddp
                print(self.use_dp, self.use_amp, self.on_gpu, self.size)  # LC208

        class WithItsOwn(pl.LightningModule):
            hparams = None

            def __init__(self, hparams):
                self.hparams = hparams

        class Data(pl.LightningDataModule):
            def setup(self, stage):
                self.dims = (1, 28, 28)
                return self.dims, self.train_transforms  # LC208

        model = Model({})
        model.hparams = {}  # LC207
    """)


def test_a_plateau_needs_a_monitor_only_if_lightning_steps_it(marked):
    marked("""
        from torch.optim.lr_scheduler import ReduceLROnPlateau

        class Bare(pl.LightningModule):
            def configure_optimizers(self):
                return [optimizer], [ReduceLROnPlateau(optimizer)]  # LC209

        class Named(pl.LightningModule):
            def configure_optimizers(self):
                return [optimizer], [dict(scheduler=ReduceLROnPlateau(optimizer), monitor="f1")]

        class ByHand(pl.LightningModule):
            def configure_optimizers(self):
                self.scheduler = ReduceLROnPlateau(optimizer)
                return optimizer
    """)


RETURNS = """
class Model(pl.LightningModule):
    def training_step(self, batch, batch_idx):
        return {"loss": 0, "log": {}}%s
    def validation_end(self, outputs): ...  # LC210!
    def validation_epoch_end(self, outputs):  # LC201
        return {"val_loss": 0}%s
"""


@pytest.mark.parametrize(
    ("release", "marks"),
    [("1.1.8", ("  # LC101!", "  # LC103!")), ("1.2.10", ("  # LC101!", "")), ("1.3.8", ("", ""))],
)
def test_what_the_release_ignored_already_is_no_finding(marked, release, marks):
    marked(RETURNS % marks, release)


def test_a_guessed_release_excuses_nothing():
    source = Source(Path("model.py"), f"import pytorch_lightning as pl{RETURNS % ('', '')}".encode())
    assert {"LC101", "LC103"} <= {each.code for each in find([source], find_release("1.5.10"), is_guess=True)}


def test_hooks_that_came_after_1_0(marked):
    marked(
        """
        class Model(pl.LightningModule):
            def __init__(self):
                self.truncated_bptt_steps = 2  # LC106!
            def on_before_optimizer_step(self, optimizer, optimizer_idx): ...  # LC205
            def configure_gradient_clipping(self, optimizer, optimizer_idx, gradient_clip_val=None): ...  # LC205
            def lr_scheduler_step(self, scheduler, optimizer_idx, metric=None): ...  # LC205!
            def on_predict_epoch_end(self, results): ...  # LC205
            def on_epoch_end(self): ...  # LC204!
            def on_val_dataloader(self): ...  # LC204!

        class Ready(pl.LightningModule):
            truncated_bptt_steps = 0
            def on_before_optimizer_step(self, optimizer, optimizer_idx=0): ...
            def configure_gradient_clipping(self, optimizer, gradient_clip_val, gradient_clip_algorithm): ...
            def on_train_batch_end(self, outputs, batch, batch_idx, unused=0): ...
            def predict_step(self, batch, batch_idx, dataloader_idx=None): ...
            def on_save_checkpoint(self, checkpoint): return checkpoint

        class Data(pl.LightningDataModule):
            def __init__(self):
                super().__init__(dims=(1, 2))  # LC208
            def on_save_checkpoint(self, checkpoint): ...  # LC204!
            def prepare_data(self, sets): ...

        class Average(pl.Callback):
            def on_save_checkpoint(self, trainer, pl_module, checkpoint): return {"n": 1}  # LC205!
            def on_load_checkpoint(self, trainer, pl_module, state): ...  # LC205!

        class Writer(pl.callbacks.BasePredictionWriter):
            def write_on_epoch_end(self, trainer, pl_module, predictions, batch_indices):
                return predictions[0], batch_indices[0]  # LC205!
        """,
        "1.6.5",
    )


def test_from_1_8_a_callback_got_the_whole_checkpoint(marked):
    marked("class C(pl.Callback):\n    def on_load_checkpoint(self, trainer, pl_module, checkpoint): ...", "1.8.6")
