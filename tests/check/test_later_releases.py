"""Code for 1.1 to 1.9. What is right in the project's release and in Lightning 2 must stay unmarked."""

from pathlib import Path

import pytest

from compat.releases import find_release
from compat.tools.check import find
from compat.tools.sources import Source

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


def test_hooks(marked):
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


def test_arguments_attributes_and_imports(marked):
    findings = marked(
        """
        from pytorch_lightning.plugins import DDPPlugin  # LC401 LC402
        from pytorch_lightning.utilities.cli import LightningCLI  # LC401 LC402
        from pytorch_lightning.strategies import DDPStrategy  # LC402
        from pytorch_lightning.utilities.rank_zero import rank_zero_only  # LC402

        pl.seed_everything()  # LC308!
        pl.seed_everything(1, workers=True)
        pl.Trainer(strategy="dp")  # LC301
        pl.Trainer(strategy=None)  # LC301
        pl.Trainer(plugins=[DDPPlugin()])  # LC301
        pl.callbacks.ModelCheckpoint("out", "{epoch}", "val_acc")
        pl.callbacks.EarlyStopping("val_acc")
        pl.callbacks.ModelCheckpoint(every_n_val_epochs=1)  # LC304
        pl.callbacks.StochasticWeightAveraging()  # LC307
        trainer = pl.Trainer(accelerator="gpu", devices=2, strategy="ddp", precision=16, enable_progress_bar=False)
        trainer.validate(val_dataloaders=None)  # LC308
        trainer.precision == 16  # LC305!
        trainer.precision in (16, "16-mixed")
        trainer.val_dataloaders[0]  # LC305
        trainer.train_dataloader.loaders  # LC305
        trainer.training_type_plugin  # LC305
        trainer.logger.experiment[0]  # LC306
        trainer.logger.experiment["name"], trainer.loggers[0], trainer.estimated_stepping_batches
        """,
        "1.5.10",
    )
    assert "`lightning.pytorch.cli.LightningCLI`" in [each.remedy for each in findings]


@pytest.mark.parametrize(("release", "mark"), [("1.3.8", "  # LC304!"), ("1.4.9", "")])
def test_a_checkpoint_fell_back_to_val_loss(marked, release, mark):
    marked(f"name = 'val_loss'\npl.callbacks.ModelCheckpoint(dirpath='out'){mark}", release)


def test_torchmetrics(marked):
    marked(
        """
        import torchmetrics
        from torchmetrics import F1  # LC503
        from torchmetrics.functional import accuracy

        torchmetrics.Accuracy()  # LC503
        torchmetrics.Precision(3)  # LC503
        accuracy(a, b)  # LC503
        torchmetrics.MeanSquaredError(compute_on_step=False)  # LC503
        torchmetrics.Accuracy("binary"), torchmetrics.Accuracy(**options), accuracy(a, b, task=kind)
        torchmetrics.classification.BinaryAccuracy(), torchmetrics.Accuracy(config.task)
        """,
        "1.5.10",
    )


def test_schedulers(marked):
    marked(
        """
        from torch.optim.lr_scheduler import ReduceLROnPlateau, _LRScheduler

        isinstance(scheduler, _LRScheduler)  # LC502!
        ReduceLROnPlateau(optimizer, "min", 0.5, 1, threshold)
        class Own(_LRScheduler): ...
        """,
        "1.5.10",
    )


COUNTING = """
class Gan(pl.LightningModule):
    def training_step(self, batch, batch_idx):
        first, second = self.optimizers()
        return self.global_step{0}

class Plain(pl.LightningModule):
    def training_step(self, batch, batch_idx):
        return self.global_step
    def validation_step(self, batch, batch_idx):
        return self.trainer.global_step{0}

pl.Trainer(max_steps=9){0}
pl.Trainer(max_steps=-1)
"""


@pytest.mark.parametrize(("release", "mark"), [("1.5.10", "  # LC601!"), ("1.6.5", "")])
def test_the_counter_changed_in_1_6(marked, release, mark):
    marked(COUNTING.format(mark), release)


MEANS = """
class Model(pl.LightningModule):
    def training_step(self, batch, batch_idx):
        self.log("step", 1)
        self.log("epoch", 1, on_epoch=True){0}
    def validation_step(self, batch, batch_idx):
        self.log("loss", 1){0}
        self.log("synced", 1, sync_dist=True), self.log("object", self.accuracy)

pl.Trainer(accelerator="gpu", devices={1})
"""


@pytest.mark.parametrize(
    ("release", "devices", "mark"), [("1.4.9", 2, "  # LC602!"), ("1.4.9", 1, ""), ("1.3.8", 2, ""), ("1.7.7", 2, "")]
)
def test_means_covered_every_rank_from_1_4_to_1_6(marked, release, devices, mark):
    marked(MEANS.format(mark, devices), release)


def test_the_default_accelerator(marked):
    marked("pl.Trainer()  # LC603!\npl.Trainer(accelerator='auto'), pl.Trainer(**options)", "1.9.5", ignore=())


def test_parts_that_start_in_eval_mode(marked):
    marked(
        """
        class Model(pl.LightningModule):
            def __init__(self):
                self.words = AutoTokenizer.from_pretrained("a")
                self.net = AutoModel.from_pretrained("a")  # LC604!
            def training_step(self, batch, batch_idx): ...

        class Frozen(pl.LightningModule):
            def __init__(self):
                self.teacher.eval()
            def training_step(self, batch, batch_idx):
                self.teacher.eval()
        """,
        "1.9.5",
    )


@pytest.mark.parametrize(("release", "mark"), [("1.2.10", "  # LC605!"), ("1.3.8", "")])
def test_the_trainer_stepped_manual_schedulers_up_to_1_2(marked, release, mark):
    marked(
        f"""
        class Model(pl.LightningModule):
            def training_step(self, batch, batch_idx):
                self.manual_backward(batch)
            def configure_optimizers(self):
                return [self.sgd], [torch.optim.lr_scheduler.StepLR(self.sgd, 1)]{mark}
        """,
        release,
    )
