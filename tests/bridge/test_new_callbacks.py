"""Each of Lightning 2's callbacks has the same effect under the old Trainer as under the stock one."""

import os
from datetime import timedelta

import pytest
import torch
from bridge.parts import RELEASES_1_X, HalfNew, New, Old, Rows, assert_same_weights, fitted, old_trainer, stock_trainer
from lightning.pytorch import callbacks

from compat import MisconfigurationException

pytestmark = pytest.mark.filterwarnings("ignore::lightning.fabric.utilities.warnings.PossibleUserWarning")


@pytest.fixture(params=["0.7.6", "0.9.0", "1.0.8"])
def pl(request, use_release):
    return use_release(request.param)


def on_both(pl, make, **options):
    """The old module under the old Trainer, then the new one under the stock Trainer: (callback, module, logger)."""
    sides = []
    for side, (trainer, module) in enumerate(
        [(lambda **given: old_trainer(pl, **given), Old()), (stock_trainer, New())]
    ):
        callback, logger = make(f"side{side}"), Rows()
        sides.append((callback, fitted(trainer(callbacks=[callback], logger=logger, **options), module), logger))
    return sides


class Unfreezing(callbacks.BaseFinetuning):
    def freeze_before_training(self, pl_module):
        self.freeze(pl_module.net[0])

    def finetune_function(self, pl_module, epoch, optimizer):
        if epoch == 2:
            self.make_trainable(pl_module.net[0])


class Shrinking(callbacks.Callback):
    def on_before_optimizer_step(self, trainer, pl_module, optimizer):
        pl_module.net[0].weight.grad /= 1 + trainer.global_step

    def on_train_batch_end(self, trainer, pl_module, outputs, batch, batch_idx):
        pl_module.net[3].bias.data += 0.01 * outputs["loss"] * trainer.global_step


class SecondABatch(callbacks.Timer):
    batches = 0

    def on_train_batch_start(self, *_):
        self.batches += 1

    def time_elapsed(self, stage="train"):
        return self.batches


CHANGE_THE_WEIGHTS = {
    "EarlyStopping": lambda _: callbacks.EarlyStopping("val_loss", min_delta=10, patience=1),
    "WeightAveraging": lambda _: callbacks.WeightAveraging(),
    "EMAWeightAveraging": lambda _: callbacks.EMAWeightAveraging(decay=0.5),
    "ModelPruning": lambda _: callbacks.ModelPruning(
        "l1_unstructured", amount=0.1, use_lottery_ticket_hypothesis=False
    ),
    "BaseFinetuning": lambda _: Unfreezing(),
    "GradientAccumulationScheduler": lambda _: callbacks.GradientAccumulationScheduler({1: 3}),
    "Timer": lambda _: SecondABatch(timedelta(seconds=5)),
    "LambdaCallback": lambda _: callbacks.LambdaCallback(
        on_train_epoch_end=lambda _, m: m.net[0].weight.data.mul_(0.9)
    ),
    "one's own": lambda _: Shrinking(),
}


@pytest.mark.parametrize("name", CHANGE_THE_WEIGHTS)
def test_the_weights_are_those_of_the_stock_trainer(pl, name):
    (_, old, _), (_, new, _) = on_both(pl, CHANGE_THE_WEIGHTS[name])
    assert_same_weights(old, new)
    assert not torch.equal(old.net[0].weight, fitted(stock_trainer(), New()).net[0].weight)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"monitor": "val_loss", "save_top_k": 2, "save_last": True, "filename": "{epoch}-{step}-{val_loss:.4f}"},
        {"every_n_train_steps": 5, "save_top_k": -1},
        {"every_n_epochs": 2, "save_top_k": -1, "save_on_train_epoch_end": False},
    ],
)
def test_model_checkpoint_keeps_the_same_files(pl, options):
    (old, _, _), (new, _, _) = on_both(pl, lambda folder: callbacks.ModelCheckpoint(folder, **options))
    assert sorted(os.listdir("side0")) == sorted(os.listdir("side1")) != []
    assert os.path.basename(old.best_model_path) == os.path.basename(new.best_model_path)
    torch.testing.assert_close(*(torch.load(each.best_model_path)["state_dict"] for each in (old, new)))


def test_a_new_checkpoint_callback_replaces_the_default_and_serves_test_and_resume(use_release):
    pl = use_release("0.9.0")
    saver, stopper = (
        callbacks.ModelCheckpoint("out", monitor="val_loss"),
        callbacks.EarlyStopping("val_loss", min_delta=10),
    )
    trainer = pl.Trainer(max_epochs=2, callbacks=[saver, stopper], logger=False)
    trainer.fit(Old())
    assert sorted(os.listdir()) == ["out"]
    assert trainer.test()[0]["test_loss"] == pytest.approx(float(saver.best_model_score))

    later = callbacks.EarlyStopping("val_loss", min_delta=10)
    resumed = pl.Trainer(max_epochs=9, callbacks=[later], logger=False, checkpoint_callback=False)
    resumed.fit(Old(), ckpt_path=saver.best_model_path)
    assert (later.stopped_epoch, resumed.global_step) == (3, 12)


def test_learning_rate_monitor_logs_the_same_curve(pl):
    (_, _, old), (_, _, new) = on_both(pl, lambda _: callbacks.LearningRateMonitor("step"))
    assert old.curves["lr-SGD"] == new.curves["lr-SGD"]
    assert len(set(old.values("lr-SGD"))) == 4


def test_device_stats_monitor_logs_at_the_same_steps(pl):
    (_, _, old), (_, _, new) = on_both(pl, lambda _: callbacks.DeviceStatsMonitor(cpu_stats=True))
    name = "DeviceStatsMonitor.on_train_batch_start/cpu_percent"
    assert [step for step, _ in old.curves[name]] == [step for step, _ in new.curves[name]] == list(range(12))


@pytest.mark.parametrize("kind", [callbacks.TQDMProgressBar, callbacks.RichProgressBar])
def test_a_new_bar_takes_the_place_of_the_old(pl, kind, capsys):
    trainer = pl.Trainer(max_epochs=2, callbacks=[kind(leave=True)], logger=False, checkpoint_callback=False)
    trainer.fit(Old())
    trainer.test(Old())
    shown = capsys.readouterr().out
    assert trainer.progress_bar_callback is None
    assert "3/3" in shown
    assert "root" in shown


def test_model_summary_counts_the_parameters(pl):
    class Counting(callbacks.ModelSummary):
        def summarize(self, summary_data, total_parameters, *_, **__):
            self.total = total_parameters

    (old, _, _), (new, _, _) = on_both(pl, lambda _: Counting(), enable_model_summary=True)
    assert old.total == new.total == 49


def test_on_exception_checkpoint_saves_when_a_step_fails(pl):
    class Failing(Old):
        def training_step(self, batch, batch_idx):
            return super().training_step(batch, batch_idx) if batch_idx < 2 else 1 / 0

    module = Failing()
    with pytest.raises(ZeroDivisionError):
        old_trainer(pl, callbacks=[callbacks.OnExceptionCheckpoint("out")]).fit(module)
    torch.testing.assert_close(torch.load("out/on_exception.ckpt")["state_dict"], module.state_dict())


@pytest.mark.parametrize(
    "make",
    [
        lambda: callbacks.StochasticWeightAveraging(0.01),
        callbacks.BatchSizeFinder,
        callbacks.LearningRateFinder,
        callbacks.BasePredictionWriter,
        callbacks.SpikeDetection,
        lambda: callbacks.ThroughputMonitor(len),
    ],
)
def test_those_that_need_the_stock_loop_are_refused(pl, make):
    with pytest.raises(MisconfigurationException, match=r"compat\.adapt"):
        pl.Trainer(callbacks=[make()])


def test_reading_a_part_of_the_stock_loop_points_to_adapt(pl):
    reading = callbacks.LambdaCallback(on_train_start=lambda trainer, _: trainer.test_loop)
    with pytest.raises(AttributeError, match=r"trainer\.test_loop.*compat\.adapt"):
        old_trainer(pl, callbacks=[reading]).fit(Old())


@pytest.mark.parametrize("release", RELEASES_1_X)
def test_lightning_2s_monitors_see_what_is_logged(use_release, release, tmp_path):
    def monitors(folder):
        saver = callbacks.ModelCheckpoint(tmp_path / folder, "{epoch}", monitor="val_loss", mode="max")
        return [saver, callbacks.EarlyStopping("val_loss", mode="max", patience=1)]

    pl, ours, theirs = use_release(release), monitors("ours"), monitors("theirs")
    old_trainer(pl, callbacks=ours).fit(HalfNew())
    stock_trainer(callbacks=theirs).fit(New())
    assert ours[1].stopped_epoch == theirs[1].stopped_epoch > 0
    assert float(ours[0].best_model_score) == pytest.approx(float(theirs[0].best_model_score))
