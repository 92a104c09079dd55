"""Modules, data modules, loggers and arguments in Lightning 2's style, under the old Trainer of each period."""

import pickle
import warnings
from pathlib import Path

import lightning.pytorch as L
import pytest
import torch
import torchmetrics
from bridge.parts import (
    RELEASES_1_X,
    HalfNew,
    New,
    NewSteps,
    Old,
    Problem,
    Rows,
    assert_same_weights,
    fitted,
    loader,
    old_trainer,
    stock_trainer,
)

from compat import MisconfigurationException
from compat.legacy import LightningModule

pytestmark = pytest.mark.filterwarnings("ignore::lightning.fabric.utilities.warnings.PossibleUserWarning")
BASES = pytest.mark.parametrize("base", [LightningModule, L.LightningModule], ids=["old base", "new base"])


@pytest.fixture(params=["0.5.3.2", "0.7.1", "0.7.6", "0.8.5", "0.9.0", "0.10.0", "1.0.8"])
def pl(request, use_release):
    return use_release(request.param)


class Unscheduled:
    """Up to 0.6 schedulers were stepped in another way, which is not the matter here."""

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1, momentum=0.5)


def compare(pl, mixin, base, names=(), **options):
    """Train `mixin` on `base` under the old Trainer, and on the new base under the stock one."""
    old_logger, new_logger = Rows(), Rows()
    old = fitted(
        old_trainer(pl, logger=old_logger, **options), type("Model", (mixin, Unscheduled, NewSteps, base), {})()
    )
    new = type("Model", (mixin, Unscheduled, NewSteps, L.LightningModule), {})()
    assert_same_weights(old, fitted(stock_trainer(logger=new_logger, **options), new))
    for name in names:
        assert old_logger.values(name) == pytest.approx(new_logger.values(name), rel=1e-5), name
    return old, new


@BASES
def test_self_log_in_full(pl, base):
    class Logging:
        def __init__(self):
            super().__init__()
            self.error, self.by_hand, self.in_training = (torchmetrics.MeanAbsoluteError() for _ in range(3))

        def val_dataloader(self):
            return loader(10, seed=1)

        def training_step(self, batch, batch_idx):
            self.in_training(self(batch[0]).detach(), batch[1])
            self.log("training_error", self.in_training, on_step=False, on_epoch=True)
            self.log("both", float(batch_idx), on_step=True, on_epoch=True, sync_dist=True)
            return super().training_step(batch, batch_idx)

        def validation_step(self, batch, batch_idx):
            for metric in (self.error, self.by_hand):
                metric(self(batch[0]), batch[1])
            self.log_dict({"error": self.error, "val_loss": self.loss(batch)})
            self.log("weighed", float(batch_idx), batch_size=batch_idx + 1)
            self.log("most", float(batch_idx), reduce_fx="max", rank_zero_only=True, add_dataloader_idx=False)

        def on_validation_epoch_end(self):
            self.log("at_the_end", self.by_hand)

    names = "train_loss training_error both_step both_epoch error val_loss weighed most at_the_end"
    if pl.__version__ == "0.10.0" and base is LightningModule:  # its own self.log sent the last batch to the logger
        names = "train_loss training_error both_step both_epoch at_the_end"
    compare(pl, Logging, base, names.split())


@BASES
def test_new_hook_names_and_parameters(pl, base):
    class Hooked:
        def setup(self, stage):
            self.calls, self.losses = [stage], []

        def on_fit_start(self):
            self.was_set_up_first = hasattr(self, "calls")

        def on_after_batch_transfer(self, batch, dataloader_idx):
            return batch[0] * 0.5, batch[1]

        def on_train_batch_start(self, batch, batch_idx):
            self.calls.append(batch_idx)

        def on_before_backward(self, loss):
            self.calls.append(round(loss.item(), 9))

        def on_before_optimizer_step(self, optimizer):
            self.net[0].bias.grad += 0.1

        def configure_gradient_clipping(self, optimizer, gradient_clip_val, gradient_clip_algorithm):
            self.clip_gradients(optimizer, gradient_clip_val=0.05, gradient_clip_algorithm="value")

        def backward(self, loss, *args, **kwargs):
            (2 * loss).backward(*args, **kwargs)

        def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_closure):
            optimizer.param_groups[0]["lr"] = 0.1 / (1 + epoch + batch_idx)
            optimizer.step(closure=optimizer_closure)

        def on_train_batch_end(self, outputs, batch, batch_idx):
            self.calls.append((round(outputs["loss"].item(), 9), len(batch[0]), batch_idx))

        def validation_step(self, batch, batch_idx):
            return self.loss(batch)

        def on_validation_batch_end(self, outputs, batch, batch_idx, dataloader_idx=0):
            self.losses.append(outputs)

        def on_validation_epoch_end(self):
            self.log("val_loss", torch.stack(self.losses).mean())
            self.losses.clear()

        def on_train_epoch_end(self):
            self.log("seen", float(self.trainer.callback_metrics["val_loss"]))

        def on_fit_end(self):
            self.calls.append("end")

    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Nothing called")
        old, new = compare(pl, Hooked, base, ["val_loss", "seen"], num_sanity_val_steps=1)
    assert old.calls == new.calls
    assert old.was_set_up_first == (base is L.LightningModule or pl.__version__ not in ("0.8.5", "0.9.0"))


@BASES
def test_manual_optimization(pl, base):
    class Manual:
        def __init__(self):
            super().__init__()
            self.automatic_optimization = False

        def configure_optimizers(self):
            optimizers = [torch.optim.Adam(self.net[part].parameters(), lr=0.1) for part in (0, 3)]
            return optimizers, [torch.optim.lr_scheduler.StepLR(optimizers[0], 2, gamma=0.5)]

        def training_step(self, batch, batch_idx):
            for optimizer in self.optimizers():
                self.toggle_optimizer(optimizer)
                optimizer.zero_grad()
                loss = self.loss(batch)
                self.manual_backward(loss)
                self.clip_gradients(optimizer, gradient_clip_val=0.3)
                optimizer.step()
                self.untoggle_optimizer(optimizer)
            self.lr_schedulers().step()
            self.log("train_loss", loss)

    compare(pl, Manual, base, ["train_loss"])


def test_lr_scheduler_step_replaces_the_call(use_release):
    class Twice:
        configure_optimizers = Problem.configure_optimizers

        def lr_scheduler_step(self, scheduler, metric):
            scheduler.step()
            scheduler.step()

    compare(use_release("0.9.0"), Twice, LightningModule)


def test_old_and_new_hooks_work_in_one_module_and_reach_the_old_monitors(pl):
    class Mixed(Old):
        validation_end = Old.validation_epoch_end

        def validation_step(self, batch, batch_idx):
            self.log("score", 1.0 + self.current_epoch)
            return super().validation_step(batch, batch_idx)

    logger, stopper = Rows(), pl.callbacks.EarlyStopping("score", patience=2)
    trainer = old_trainer(pl, logger=logger, early_stop_callback=stopper, max_epochs=9)
    trainer.fit(Mixed())
    assert trainer.current_epoch < 5
    assert len(logger.values("score")) == len(logger.values("val_loss")) == trainer.current_epoch + 1


def test_a_value_kept_from_the_logger_still_reaches_callbacks(use_release):
    class Quiet(HalfNew):
        def on_validation_epoch_end(self):
            self.log("score", 2.0, logger=False)

    logger = Rows()
    trainer = old_trainer(use_release("0.9.0"), logger=logger)
    trainer.fit(Quiet())
    assert trainer.callback_metrics["score"] == 2
    assert "score" not in logger.curves


def test_a_callback_hook_put_on_an_old_module_by_mistake_stays_uncalled(use_release):
    class Mistaken(Old):
        def on_validation_end(self):
            raise AssertionError

    with pytest.warns(UserWarning, match="Nothing called Mistaken.on_validation_end"):
        use_release("0.7.6").Trainer(max_epochs=1).fit(Mistaken())


def test_an_attribute_called_log_dict_is_no_sign_of_lightning_2(use_release):
    class Own(Old):
        def on_epoch_start(self):
            self.log_dict = {}
            self.log_dict["seen"] = True

        def on_train_epoch_start(self):
            raise AssertionError

    with pytest.warns(UserWarning, match="Nothing called Own.on_train_epoch_start"):
        use_release("0.8.5").Trainer(max_epochs=1).fit(Own())


@BASES
def test_one_new_hook_may_call_another(pl, base):
    class Sharing:
        def on_validation_epoch_end(self):
            self.log("count", 1.0)

        def on_test_epoch_end(self):
            self.on_validation_epoch_end()

    compare(pl, Sharing, base, ["count"])


@BASES
def test_the_hooks_that_configure_and_transfer(pl, base):
    class Configuring:
        def configure_model(self):
            self.net[0].weight.data.fill_(0.3)

        def configure_callbacks(self):
            return L.callbacks.EarlyStopping("train_loss", min_delta=10, patience=1)

        def transfer_batch_to_device(self, batch, device, dataloader_idx):
            return batch[0].to(device) * 2, batch[1].to(device)

    compare(pl, Configuring, base)


def test_a_refusal_leaves_a_plain_module_as_it_was(use_release):
    module = L.LightningModule()
    with pytest.raises(MisconfigurationException, match="no training_step"):
        use_release("0.9.0").Trainer().fit(module)
    assert type(module) is L.LightningModule


class Saved(New):
    def __init__(self, width=3):
        super().__init__()
        self.save_hyperparameters()

    def on_train_end(self):
        self.pickled = pickle.dumps(self)


def test_a_plain_module_is_itself_again_afterwards_and_loads_its_checkpoint(pl):
    trainer = old_trainer(pl)
    module = fitted(trainer, Saved(width=5))
    assert type(module) is type(pickle.loads(module.pickled)) is Saved
    trainer.save_checkpoint("model.ckpt")
    loaded = Saved.load_from_checkpoint("model.ckpt")
    assert loaded.hparams.width == 5
    assert_same_weights(loaded, module)
    expected = stock_trainer().test(loaded, verbose=False)[0]["test_loss"]
    results = trainer.test(module)
    assert (results if isinstance(results, dict) else results[0])["test_loss"] == pytest.approx(expected)
    assert trainer.validate(module)[0]["val_loss"] == pytest.approx(expected)


def test_a_new_data_module(pl):
    class Data(L.LightningDataModule):
        def __init__(self):
            super().__init__()
            self.calls = []

        def prepare_data(self):
            self.calls.append("prepare")

        def setup(self, stage):
            self.calls.append(stage)
            self.loader = loader(8, seed=5)

        def train_dataloader(self):
            return self.loader

        def state_dict(self):
            return {"seen": 7}

    class Model(Unscheduled, HalfNew):
        pass

    data, trainer = Data(), old_trainer(pl)
    expected = fitted(old_trainer(pl), Model(), train_dataloaders=loader(8, seed=5))
    assert_same_weights(fitted(trainer, Model(), datamodule=data), expected)
    assert data.calls == ["prepare", "fit"]
    assert trainer.dump_checkpoint()[Data.__qualname__] == {"seen": 7}


def test_new_loggers_alone_and_beside_an_old_one(use_release):
    pl = use_release("0.9.0")
    rows = Rows()
    loggers = [L.loggers.CSVLogger("new"), rows, pl.loggers.CSVLogger("old")]
    pl.Trainer(max_epochs=2, logger=loggers, log_every_n_steps=1, checkpoint_callback=False).fit(Old())
    assert len(rows.values("train_loss")) == 6
    assert [len(path.read_text().splitlines()) for path in Path().glob("*/*/version_0/metrics.csv")] == [9, 9]


@BASES
@pytest.mark.parametrize(
    "options",
    [
        {"accelerator": "cpu", "devices": 1, "strategy": "auto", "precision": "32-true", "max_steps": -1},
        {"limit_train_batches": 2, "gradient_clip_val": 0.05, "gradient_clip_algorithm": "value"},
        {"max_epochs": -1, "max_steps": 5, "inference_mode": False, "use_distributed_sampler": False},
    ],
)
def test_new_argument_names(use_release, base, options):
    for release in ("0.7.6", "0.9.0"):
        compare(use_release(release), type("Nothing", (), {}), base, **options)


def test_max_time_and_detect_anomaly(use_release):
    class Watching(Old):
        def on_after_backward(self):
            self.watched = torch.is_anomaly_enabled()

    trainer = old_trainer(use_release("0.9.0"), max_time={"seconds": 0}, detect_anomaly=True)
    assert fitted(trainer, Watching()).watched
    assert trainer.global_step == 1
    assert not torch.is_anomaly_enabled()


def test_a_scripts_own_flag_is_not_taken_for_a_new_argument(use_release):
    with pytest.warns(UserWarning, match="ignores `strategy`, `beam_width`"):
        assert use_release("0.7.6").Trainer(strategy="greedy", beam_width=4).distributed_backend is None


@pytest.mark.parametrize("options", [{"strategy": "fsdp"}, {"reload_dataloaders_every_n_epochs": 2}])
def test_what_only_the_stock_trainer_can_do_is_refused(use_release, options):
    with pytest.raises(MisconfigurationException, match=r"compat\.adapt"):
        use_release("0.9.0").Trainer(**options)


@pytest.mark.parametrize("release", RELEASES_1_X)
def test_a_plain_module_trains_as_under_the_stock_trainer(use_release, release):
    pl = use_release(release)
    assert_same_weights(fitted(old_trainer(pl), New()), fitted(stock_trainer(), New()))
