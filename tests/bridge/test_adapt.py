"""Old modules under the stock Trainer train the weights that the old Trainer gives them."""

import os
import sys

import pytest
import torch
from bridge.parts import (
    RELEASES_1_X,
    HalfNew,
    New,
    Old,
    Rows,
    assert_same_weights,
    fitted,
    loader,
    old_trainer,
    stock_trainer,
)
from lightning.pytorch import callbacks

import compat

pytestmark = pytest.mark.filterwarnings("ignore::lightning.fabric.utilities.warnings.PossibleUserWarning")


class WithResults(Old):
    validation_epoch_end = test_epoch_end = None

    def training_step(self, batch, batch_idx):
        result = compat.TrainResult(self.loss(batch))
        result.log("train_loss", result.minimize)
        result.log("mean", result.minimize, on_step=False, on_epoch=True)
        return result

    def validation_step(self, batch, batch_idx):
        result = compat.EvalResult(checkpoint_on=self.loss(batch))
        result.log("val_loss", result.checkpoint_on)
        return result


class WithEnds(Old):
    def training_step(self, batch, batch_idx):
        return {"errors": self(batch[0]) - batch[1]}

    def training_step_end(self, output):
        loss = output["errors"].square().mean()
        return {"loss": loss, "log": {"train_loss": loss}}

    def training_epoch_end(self, outputs):
        return {"log": {"mean": torch.stack([output["loss"] for output in outputs]).mean()}}

    def on_epoch_end(self):
        self.net[0].weight.data.mul_(0.9)

    def val_dataloader(self):
        return [loader(8, seed=1), loader(4, seed=2)]

    def validation_step(self, batch, batch_idx, dataloader_idx):
        return {"loss": self.loss(batch) * (1 + dataloader_idx)}

    def validation_step_end(self, output):
        return {"loss": output["loss"] + 1}

    def validation_epoch_end(self, outputs):
        return super().validation_epoch_end(outputs[0] + outputs[1])


class WithTwoOptimizers(Old):
    def configure_optimizers(self):
        optimizers = [torch.optim.Adam(self.net[part].parameters(), lr=0.05) for part in (0, 3)]
        each_step = {"scheduler": torch.optim.lr_scheduler.StepLR(optimizers[0], 2, 0.5), "interval": "step"}
        return optimizers, [each_step, torch.optim.lr_scheduler.ReduceLROnPlateau(optimizers[1], "max", patience=0)]

    def training_step(self, batch, batch_idx, optimizer_idx):
        loss = self.loss(batch) * (1 + optimizer_idx + self.global_step)
        return {"loss": loss, "log": {"train_loss": loss}}


class WithOverrides(Old):
    def backward(self, trainer, loss, optimizer, optimizer_idx):
        (3 * loss).backward()

    def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_idx, *_, **__):
        optimizer.param_groups[0]["lr"] = 0.01 * (1 + self.trainer.global_step)
        optimizer.step()


class Recurrent(Old):
    truncated_bptt_steps = 2

    def training_step(self, batch, batch_idx, hiddens):
        state = self(batch[0].repeat(1, 2)) + (0 if hiddens is None else hiddens)
        loss = (state - batch[1].sum(1, keepdim=True)).square().mean()
        return {"loss": loss, "hiddens": state.detach(), "log": {"train_loss": loss}}

    def train_dataloader(self):
        return [(x, x.cos()) for x, _ in loader()]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Old, {}),
        (Old, {"accumulate_grad_batches": 2, "gradient_clip_val": 0.2}),
        (WithResults, {}),
        (WithEnds, {}),
        (WithTwoOptimizers, {}),
        (WithTwoOptimizers, {"max_steps": 5}),
        (WithOverrides, {}),
        (Recurrent, {}),
    ],
)
def test_weights_and_curves_are_the_old_trainers(kind, options):
    old_logger, new_logger = Rows(), Rows()
    with compat.installed("0.9.0"):
        import pytorch_lightning as pl

        truncation = {"truncated_bptt_steps": getattr(kind, "truncated_bptt_steps", 0) or None}
        expected = fitted(old_trainer(pl, logger=old_logger, **options, **truncation), kind())
    module = kind()
    stock_trainer(logger=new_logger, **options).fit(compat.adapt(module, "0.9.0"))
    assert_same_weights(module, expected)
    for name in old_logger.curves.keys() - {"epoch"}:
        count = len(old_logger.curves[name])  # at max_steps, the stock Trainer may validate once more
        assert new_logger.values(name)[:count] == pytest.approx(
            old_logger.values(name)[-len(new_logger.curves[name]) :]
        ), name


def test_it_needs_no_import_hook_and_shares_the_parameters():
    module = Old()
    adapted = compat.adapt(module)
    assert list(adapted.state_dict()) == list(module.state_dict())
    assert [id(each) for each in adapted.parameters()] == [id(each) for each in module.parameters()]
    assert_same_weights(fitted(stock_trainer(), adapted), fitted(stock_trainer(), New()))
    assert "pytorch_lightning" not in sys.modules


def test_metrics_reach_the_stock_callbacks_the_bar_and_test(capsys):
    kept = []
    for folder, module in (("old", compat.adapt(Old())), ("new", New())):
        saver = callbacks.ModelCheckpoint(folder, "{epoch}-{step}-{val_loss:.4f}", monitor="val_loss")
        stopper = callbacks.EarlyStopping("train_loss", min_delta=10, patience=2)
        trainer = stock_trainer(callbacks=[saver, stopper, callbacks.TQDMProgressBar()], enable_progress_bar=True)
        trainer.fit(module)
        results = trainer.test(ckpt_path="best", verbose=False)
        kept.append((os.listdir(folder), stopper.stopped_epoch, pytest.approx(results[0]["test_loss"])))
    assert kept[0] == kept[1]
    assert "root=" in capsys.readouterr().out


def test_stochastic_weight_averaging_works_here():
    def averaged(module):
        return fitted(
            stock_trainer(callbacks=[callbacks.StochasticWeightAveraging(0.05, 2, annealing_epochs=2)]), module
        )

    assert_same_weights(averaged(compat.adapt(Old())), averaged(New()))


def test_a_resumed_fit_ends_where_an_unbroken_one_does():
    trainer = stock_trainer(max_epochs=2)
    trainer.fit(compat.adapt(WithTwoOptimizers()))
    trainer.save_checkpoint("half.ckpt")
    resumed = fitted(stock_trainer(), compat.adapt(WithTwoOptimizers()), ckpt_path="half.ckpt")
    assert_same_weights(resumed, fitted(stock_trainer(), compat.adapt(WithTwoOptimizers())))


def test_the_old_module_loads_the_stock_checkpoint():
    class Configured(Old):
        def __init__(self, hparams):
            super().__init__()
            self.hparams = hparams

    module, trainer = Configured({"width": 3}), stock_trainer(logger=Rows())
    trainer.fit(compat.adapt(module))
    trainer.save_checkpoint("model.ckpt")
    loaded = Configured.load_from_checkpoint("model.ckpt")
    assert loaded.hparams == trainer.logger.hparams == {"width": 3}
    assert_same_weights(loaded, module)


def test_mixed_precision_is_the_stock_trainers():
    class Watching(Old):
        def loss(self, batch):
            output = self(batch[0].float())
            self.seen = output.dtype
            return (output - batch[1]).square().mean()

    module = Watching().float()
    stock_trainer(precision="bf16-mixed", max_epochs=1).fit(compat.adapt(module))
    assert module.seen == torch.bfloat16


def test_minus_one_from_an_old_hook_ends_the_epoch():
    class Stopping(Old):
        def on_batch_start(self, batch):
            return -1 if self.trainer.batch_idx == 1 else None

    module, logger = Stopping(), Rows()
    stock_trainer(logger=logger, max_epochs=2, limit_val_batches=0).fit(compat.adapt(module))
    assert len(logger.values("train_loss")) == 2


def test_old_code_may_read_and_write_the_trainer():
    class Limiting(Old):
        def on_train_start(self):
            self.trainer.max_steps = 1 + len(self.trainer.optimizers)

        def on_epoch_finish(self):
            raise AssertionError

    trainer = stock_trainer()
    with pytest.warns(UserWarning, match="Nothing called Limiting.on_epoch_finish"):
        trainer.fit(compat.adapt(Limiting()))
    assert trainer.global_step == 2


def test_a_failed_fit_leaves_no_release_behind():
    class Failing(Old):
        def training_step(self, batch, batch_idx):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        stock_trainer().fit(compat.adapt(Failing(), "0.7.6"))
    assert compat.releases.installed_release() is None


def test_an_old_module_without_adapt_is_refused():
    with pytest.raises(compat.MisconfigurationException, match=r"compat\.adapt"):
        stock_trainer().fit(Old())


def test_adapt_takes_only_old_modules():
    with pytest.raises(TypeError, match="old LightningModule"):
        compat.adapt(New())


class WithEpochEnds(HalfNew):
    def configure_optimizers(self):
        return [torch.optim.Adam(self.net[part].parameters(), lr=0.05) for part in (0, 3)]

    def training_step(self, batch, batch_idx, optimizer_idx):
        loss = self.loss(batch) * (1 + optimizer_idx + self.global_step)
        self.log(f"loss_{optimizer_idx}", loss, on_epoch=True)
        return loss

    def training_epoch_end(self, outputs):
        self.log("outputs", float(len(outputs)))

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss(batch))
        return self.loss(batch)

    def validation_epoch_end(self, outputs):
        self.log("val_worst", max(outputs))

    def on_after_batch_transfer(self, batch, dataloader_idx):
        return batch[0] * 2, batch[1]

    def predict_step(self, batch, batch_idx):
        return self(batch[0])


@pytest.mark.parametrize("release", RELEASES_1_X[1:])
def test_adapt_gives_the_weights_and_curves_of_the_releases_trainer(use_release, release):
    pl, ours, theirs = use_release(release), Rows(), Rows()
    options = {"max_epochs": 2, "gradient_clip_val": 0.5}
    expected = fitted(old_trainer(pl, logger=ours, **options), WithEpochEnds())
    module, trainer = WithEpochEnds(), stock_trainer(logger=theirs, **options)
    trainer.fit(compat.adapt(module))

    assert_same_weights(module, expected)
    assert theirs.curves.keys() == ours.curves.keys()
    for name in ours.curves.keys() - {"epoch"}:
        assert theirs.values(name) == pytest.approx(ours.values(name)), name
    assert [step for step, _ in theirs.curves["loss_1_step"]] == list(range(6))
    assert float(trainer.callback_metrics["val_worst"]) == pytest.approx(ours.values("val_worst")[-1])


def test_adapt_tests_and_predicts(use_release):
    pl, module = use_release("1.7.7"), WithEpochEnds()
    old, adapted, loader = old_trainer(pl), compat.adapt(module), module.val_dataloader()
    assert stock_trainer().test(adapted, verbose=False) == [pytest.approx(old.test(module, verbose=False)[0])]
    torch.testing.assert_close(stock_trainer().predict(adapted, loader), old.predict(module, loader))
