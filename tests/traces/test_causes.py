"""Each wrong port is trained for real, on the stock Trainer, and must be caught at the right step and named."""

import itertools
import json
from pathlib import Path

import pytest
import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.callbacks import LearningRateMonitor, ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from torch.utils.data import DataLoader, TensorDataset
from traces.ports import (
    BATCHES,
    EPOCHS,
    NewGan,
    NewRegression,
    OldRegression,
    Regression,
    modern_trainer,
    points,
    record_new,
    record_old,
)

from compat.cli import main
from compat.traces import Cause, compare, recording

LAST = EPOCHS * BATCHES


def caught(before, port, cause, step, subject, **arguments):
    verdict = compare(before, record_new("port.trace", port, **arguments))
    report = " ".join(str(verdict).split())
    assert not verdict.matches, report
    assert (verdict.cause, verdict.difference.step, verdict.difference.subject) == (cause, step, subject), report
    assert f"at step {step} " in report
    assert cause.value in report
    return report


def test_a_right_port_matches_exactly(old_regression):
    verdict = compare(old_regression, record_new("port.trace", NewRegression), rtol=1e-6)
    assert verdict.matches, str(verdict)
    assert set(verdict.after.metrics) == {"train_loss", "val_loss", "test_loss"}
    assert "epoch=0.ckpt, and are now epoch=0-step=4.ckpt" in " ".join(verdict.notes)


def test_a_doubled_global_step_that_nothing_reads_is_only_a_note(old_gan):
    verdict = compare(old_gan, record_new("port.trace", NewGan), rtol=0)
    assert verdict.matches, str(verdict)
    assert "global_step differs from step 2 on (1, then 2)" in " ".join(verdict.notes)


def test_data_order(old_regression):
    class Unshuffled(NewRegression):
        def train_dataloader(self):
            return DataLoader(points(8 * BATCHES), batch_size=8)

    assert "the same data in another order" in caught(old_regression, Unshuffled, Cause.DATA_ORDER, 1, "the batch")


def test_other_content_is_not_claimed_to_be_the_same_data(old_regression):
    class Rescaled(NewRegression):
        def train_dataloader(self):
            return DataLoader(points(8 * BATCHES, slope=2.0), batch_size=8, shuffle=True)

    assert "split and transforms" in caught(old_regression, Rescaled, Cause.DATA_ORDER, 1, "the batch")


def test_another_batch_size(old_regression):
    class Larger(NewRegression):
        def train_dataloader(self):
            return DataLoader(points(8 * BATCHES), batch_size=16, shuffle=True)

    caught(old_regression, Larger, Cause.OTHER_DATA, 1, "the batch")


def test_a_scheduler_that_is_not_stepped(old_gan):
    class Forgetful(NewGan):
        def on_train_epoch_end(self):
            pass

    report = caught(old_gan, Forgetful, Cause.SCHEDULER, BATCHES + 1, "the learning rate")
    assert "The second run never steps a scheduler" in report


def test_a_scheduler_that_is_stepped_at_other_times(old_regression):
    class EachBatch(NewRegression):
        def configure_optimizers(self):
            optimizers, [scheduler] = super().configure_optimizers()
            return optimizers, [{"scheduler": scheduler, "interval": "step"}]

    report = caught(old_regression, EachBatch, Cause.SCHEDULER, 2, "the learning rate")
    assert "was 0 in the first run and 1 in the second" in report


def test_another_rate_is_not_blamed_on_the_scheduler(old_regression):
    class Faster(NewRegression):
        def configure_optimizers(self):
            optimizers, schedulers = super().configure_optimizers()
            optimizers[0].param_groups[0]["lr"] = 0.03
            return optimizers, schedulers

    assert "before: 0.02 after: 0.03" in caught(old_regression, Faster, Cause.RATE, 1, "the learning rate")


def test_a_warm_up_on_a_doubled_global_step(old_gan):
    class Hasty(NewGan):
        def batches_done(self):
            return self.global_step

    caught(old_gan, Hasty, Cause.DOUBLED_GLOBAL_STEP, 2, "the loss")


def test_a_doubled_global_step_that_nothing_reads_is_not_blamed(old_gan):
    class Late(NewGan):
        def batches_done(self):
            return min(super().batches_done(), 2)

    caught(old_gan, Late, Cause.COMPUTATION, 4, "the loss")


def test_max_steps_on_a_doubled_global_step(old_gan):
    caught(old_gan, NewGan, Cause.DOUBLED_GLOBAL_STEP, LAST // 2, "the number of steps", max_steps=LAST)


def test_an_epoch_mean_weighted_by_batch_size(old_regression):
    class Weighted(NewRegression):
        def validation_step(self, batch):
            self.log("val_loss", self.loss_on(batch))

    report = caught(old_regression, Weighted, Cause.EPOCH_MEAN, BATCHES, "the metric `val_loss`")
    assert "The first run takes the plain mean" in report


def test_another_formula_is_not_blamed_on_the_weighting(old_regression):
    class Rooted(NewRegression):
        def validation_step(self, batch):
            self.log("val_loss", self.loss_on(batch).sqrt())

    caught(old_regression, Rooted, Cause.COMPUTATION, BATCHES, "the metric `val_loss`")


def test_a_log_entry_that_lightning_2_ignores(old_regression):
    class StillReturnsLog(NewRegression):
        training_step = OldRegression.training_step

    report = caught(old_regression, StillReturnsLog, Cause.LOST_METRIC, 1, "the metric `train_loss`")
    assert "self.log('train_loss', ...)" in report


def test_a_metric_that_is_lost_part_of_the_time(old_regression):
    class Tiring(NewRegression):
        def validation_step(self, batch):
            if self.current_epoch == 0:
                super().validation_step(batch)

    caught(old_regression, Tiring, Cause.LOST_METRIC, 2 * BATCHES, "the metric `val_loss`")


def test_a_renamed_metric_is_recognised(old_regression):
    class Renamed(NewRegression):
        def test_step(self, batch):
            self.log("test/loss", self.loss_on(batch))

    assert "`test/loss`" in caught(old_regression, Renamed, Cause.LOST_METRIC, LAST, "the metric `test_loss`")


def test_the_suffix_that_lightning_adds_to_a_name_is_only_a_note(old_regression):
    class AlsoByEpoch(NewRegression):
        def training_step(self, batch):
            loss = self.loss_on(batch)
            self.log("train_loss", loss, on_epoch=True)
            return loss

    verdict = compare(old_regression, record_new("port.trace", AlsoByEpoch))
    assert verdict.matches, str(verdict)
    assert "`train_loss` is now called `train_loss_step`, `train_loss_epoch`." in verdict.notes


@pytest.mark.parametrize(
    ("saver", "advice"),
    [({}, "monitors `val_loss` and the second nothing"), ({"monitor": "val_loss", "mode": "max"}, "Compare `mode`")],
)
def test_another_best_checkpoint(old_regression, saver, advice):
    arguments = {"callbacks": [ModelCheckpoint(**saver)]}
    report = caught(old_regression, NewRegression, Cause.BEST_CHECKPOINT, LAST, "the best checkpoint", **arguments)
    assert "before: epoch 0 after: epoch 2" in report
    assert advice in report


def test_testing_the_last_weights_and_not_the_best(old_regression):
    report = caught(old_regression, NewRegression, Cause.BEST_CHECKPOINT, LAST, "the evaluated weights", tested=None)
    assert "before: those of step 4 (epoch 0) after: those of step 12 (epoch 2)" in report


def test_mere_rounding(old_regression):
    class OtherOrder(NewRegression):
        def loss_on(self, batch):
            errors = (self.net(batch[0]) - batch[1]) / 3
            return sum(9 * error * error for error in errors.flatten()) / len(errors)

    port = record_new("port.trace", OtherOrder)
    assert compare(old_regression, port).matches
    verdict = compare(old_regression, port, rtol=1e-9)
    assert verdict.cause is Cause.ROUNDING, str(verdict)
    assert "--rtol" in verdict.explanation


@pytest.mark.parametrize(
    ("loss_gaps", "cause"),
    [
        ((1e-7, 3e-7, 5e-7, 3e-5), Cause.ROUNDING),
        ((1e-7, 1e-7, 1e-7, 3e-5), Cause.COMPUTATION),
        ((5e-6, 7e-6, 9e-6, 3e-5), Cause.COMPUTATION),
    ],
)
def test_a_loss_that_is_more_sensitive_than_the_weights(old_regression, loss_gaps, cause):
    """The first gaps are like those of a network of sines under two versions of torch, in float32."""
    events = [json.loads(line) for line in Path(old_regression).read_text().splitlines()]
    events[1]["epsilon"] = 2**-23
    for step, gap in zip((each for each in events if each.get("event") == "step"), loss_gaps, strict=False):
        step["losses"][0] *= 1 + gap
        step["weights"][0] *= 1 + 3e-8
    Path("other.trace").write_text("".join(json.dumps(each) + "\n" for each in events))
    verdict = compare(old_regression, "other.trace")
    assert (verdict.difference.step, verdict.cause) == (4, cause), str(verdict)


def test_a_slow_real_drift_is_not_called_rounding(old_regression):
    class Decaying(NewRegression):
        def configure_optimizers(self):
            optimizers, schedulers = super().configure_optimizers()
            optimizers[0].param_groups[0]["weight_decay"] = 2e-4
            return optimizers, schedulers

    verdict = compare(old_regression, record_new("port.trace", Decaying))
    assert verdict.difference.step > 1
    assert verdict.cause is Cause.UPDATE, str(verdict)


def test_a_rate_that_is_logged_after_the_schedulers_step():
    class Early(NewRegression):
        def on_train_epoch_start(self):
            self.rate = self.optimizers().param_groups[0]["lr"]

        def on_train_epoch_end(self):
            self.log("rate", self.rate)

    class Late(Early):
        def on_train_epoch_end(self):
            self.log("rate", self.optimizers().param_groups[0]["lr"])

    report = caught(record_new("early.trace", Early), Late, Cause.SCHEDULER, BATCHES, "the metric `rate`")
    assert "agree throughout. Only metrics differ: `rate`." in report


def test_a_metric_does_not_hide_a_later_difference(old_regression):
    class Both(NewRegression):
        def training_step(self, batch):
            loss = self.loss_on(batch)
            self.log("train_loss", 2 * loss)
            return loss * (1 + self.current_epoch)

    report = caught(old_regression, Both, Cause.COMPUTATION, 1, "the metric `train_loss`")
    assert f"More than metrics differ: at step {BATCHES + 1}, the loss." in report


def test_metrics_that_cannot_agree_are_skipped_on_request(capsys):
    clock = itertools.count(1.0)

    class Timed(NewRegression):
        def on_train_epoch_end(self):
            self.log_dict({"time/epoch": next(clock), "time/batch": next(clock), "wait[s]": next(clock)})

    traces = [str(record_new(name, Timed)) for name in ("first.trace", "second.trace")]
    assert compare(*traces, skip_metrics="time/*").difference.name == "wait[s]"
    capsys.readouterr()
    assert main(["verify", *traces, "--skip-metric", "time/*", "--skip-metric", "wait[s]", "--skip-metric", "x"]) == 0
    report = capsys.readouterr().out
    assert "Not compared, as asked: `time/batch`, `time/epoch`." in report
    assert "No metric is skipped by `x`." in report


def test_skipping_metrics_hides_no_difference_in_training():
    before = record_old("old.trace", OldRegression, gradient_clip_val=0.5)
    verdict = compare(before, record_new("port.trace", NewRegression), skip_metrics=["*"])
    assert not verdict.matches
    assert "agree throughout" not in str(verdict)


def test_lost_clipping():
    before = record_old("old.trace", OldRegression, gradient_clip_val=0.5)
    caught(before, NewRegression, Cause.UPDATE, 1, "the weights")


def test_another_dropout_rate(old_regression):
    class Bolder(NewRegression):
        def setup(self, stage):
            self.net[2].p = 0.5

    caught(old_regression, Bolder, Cause.COMPUTATION, 1, "the loss")


def test_another_seed(old_regression):
    class Reseeded(NewRegression):
        def __init__(self):
            torch.manual_seed(1)
            super().__init__()

    caught(old_regression, Reseeded, Cause.INITIALISATION, 1, "the initial weights")


def test_lost_accumulation():
    before = record_old("old.trace", OldRegression, accumulate_grad_batches=2)
    assert compare(before, record_new("right.trace", NewRegression, accumulate_grad_batches=2)).matches
    assert "accumulate_grad_batches" in caught(before, NewRegression, Cause.UPDATE, 1, "the number of optimizer steps")


def test_fewer_epochs(old_regression):
    caught(old_regression, NewRegression, Cause.STOPPING, 2 * BATCHES, "the number of steps", max_epochs=2)


def test_rarer_validation(old_regression):
    subject = "the evaluations that ran"
    caught(old_regression, NewRegression, Cause.EVALUATION, BATCHES, subject, check_val_every_n_epoch=3)


def test_another_validation_set(old_regression):
    class OtherSet(NewRegression):
        def val_dataloader(self):
            return DataLoader(TensorDataset(torch.ones(19, 3), torch.ones(19, 1)), batch_size=8)

    caught(old_regression, OtherSet, Cause.OTHER_DATA, BATCHES, "the evaluated batches")


def test_another_checkpoint_is_named_and_not_the_metrics_that_it_gives():
    def validated(path, checkpoint):
        with recording(path):
            trainer = modern_trainer(callbacks=[ModelCheckpoint(f"{path}.files", monitor="val_loss")])
            trainer.fit(module := NewRegression())
            trainer.validate(module, ckpt_path=checkpoint, verbose=False)
        return path

    verdict = compare(validated("best.trace", "best"), validated("last.trace", None))
    assert (verdict.cause, verdict.difference.before) == (Cause.BEST_CHECKPOINT, "those of step 4 (epoch 0)")


class SelfLogging(Regression):
    def training_step(self, batch, batch_idx):
        self.log("train_loss", loss := self.loss_on(batch), on_step=True, on_epoch=True)
        return loss

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss_on(batch))


def test_the_known_quirks_of_a_release_are_named():
    before = record_old("old.trace", SelfLogging, "1.0.0")
    with recording("new.trace"):
        modern_trainer().fit(type("New", (SelfLogging, LightningModule), {})())
    for skipped, quirk in ((), "under its bare name"), ("train_loss*", "the last batch's value"):
        verdict = compare(before, "new.trace", skip_metrics=skipped)
        assert (verdict.cause, quirk in verdict.explanation) == (Cause.KNOWN_QUIRK, True), str(verdict)


def test_a_monitor_of_lightnings_is_only_a_note_whatever_its_scheduler_is_named():
    def configure_optimizers(self):
        optimizers, (scheduler,) = Regression.configure_optimizers(self)
        return optimizers, [{"scheduler": scheduler, "interval": "step", "name": "pace"}]

    def recorded(path, interval):
        named = type("Named", (NewRegression,), {"configure_optimizers": configure_optimizers})
        callbacks = [LearningRateMonitor(interval), ModelCheckpoint(monitor="val_loss")]
        return record_new(path, named, callbacks=callbacks, logger=CSVLogger(path + ".csv"), log_every_n_steps=1)

    verdict = compare(recorded("each.trace", "step"), recorded("some.trace", "epoch"))
    assert verdict.matches, str(verdict)
    assert "`pace` was not compared: a callback of Lightning's logs it" in " ".join(verdict.notes)
