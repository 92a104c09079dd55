import copy
import inspect
import json
import os
import pickle
from pathlib import Path
from unittest import mock

import lightning.pytorch as modern
import pytest
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import CSVLogger
from torch.utils.data import DataLoader, IterableDataset, RandomSampler
from traces.ports import (
    BATCHES,
    NewRegression,
    OldGan,
    OldRegression,
    Regression,
    modern_trainer,
    points,
    record_new,
    record_old,
)

import compat
from compat.traces import TraceError, compare, recording
from compat.traces.reading import read_trace


def assert_match(before, after, rtol=1e-6):
    verdict = compare(before, after, rtol)
    assert verdict.matches, str(verdict)
    return verdict


def test_a_trace_holds_what_the_run_did():
    losses = []

    class Telling(NewRegression):
        def on_train_batch_end(self, outputs, *_):
            losses.append(outputs["loss"].item())

    trace = read_trace(record_new("run.trace", Telling))
    assert [step.loss for step in trace.steps] == pytest.approx(losses, rel=1e-10)
    assert [step.rates for step in trace.steps] == [[[0.02]]] * 4 + [[[0.01]]] * 4 + [[[0.005]]] * 4
    assert [(step.epoch, step.batch) for step in trace.steps[3:5]] == [(0, 3), (1, 0)]
    assert list(trace.metrics["val_loss"]) == [4, 8, 12]
    assert list(trace.metrics["train_loss"]) == list(range(1, 13))  # though the logger would get none of them
    assert [each.stage for each in trace.evaluations[12]] == ["validation", "test"]
    assert (trace.checkpoints[12].best_step, trace.checkpoints[12].kept) == (4, ["epoch=0-step=4.ckpt"])
    assert trace.steps[0].data != trace.steps[4].data  # each epoch is shuffled anew


@pytest.mark.parametrize("release", ["0.7.6", "0.8.5", "0.10.0", "1.0.8"])
def test_other_releases_are_recorded_alike(release):
    old = record_old("old.trace", OldRegression, release, steps=2 * BATCHES)
    assert_match(old, record_new("new.trace", NewRegression, steps=2 * BATCHES))


def test_the_sanity_check_and_the_logging_interval_change_nothing(old_regression):
    logger = CSVLogger("logs")
    port = record_new("port.trace", NewRegression, num_sanity_val_steps=0, logger=logger, log_every_n_steps=3)
    assert_match(old_regression, port)


def test_metrics_handed_straight_to_the_logger_count(old_regression):
    class Direct(NewRegression):
        def training_step(self, batch):
            loss = self.loss_on(batch)
            self.logger.log_metrics({"train_loss": loss}, step=1000)
            return loss

    assert_match(old_regression, record_new("port.trace", Direct, logger=CSVLogger("logs")))


class Noise(torch.utils.data.Dataset):
    def __len__(self):
        return 16

    def __getitem__(self, row):
        return torch.randn(3), torch.randn(1)


class Stream(IterableDataset):
    def __iter__(self):
        return ((torch.randn(3), torch.randn(1)) for _ in range(16))


@pytest.mark.parametrize(("data", "workers"), [(Noise, 0), (Stream, 0), pytest.param(Noise, 2, marks=pytest.mark.slow)])
def test_random_data_does_not_depend_on_when_or_where_it_is_fetched(data, workers):
    class Old(OldRegression):
        def train_dataloader(self):
            return DataLoader(data(), batch_size=4)

    class New(NewRegression):
        def train_dataloader(self):
            return DataLoader(data(), batch_size=4, num_workers=workers)

    verdict = assert_match(record_old("old.trace", Old), record_new("new.trace", New))
    assert len({str(step.data) for step in verdict.after.steps}) == 12


def test_truncated_backpropagation_is_one_step_a_batch():
    class Sequences(Regression):
        def train_dataloader(self):
            return DataLoader([(x.expand(4, 3), y.expand(4, 1)) for x, y in points(16)], batch_size=8)

    class Old(Sequences):
        def training_step(self, batch, batch_idx, hiddens):
            return {"loss": self.loss_on(batch), "hiddens": None}

    class New(Sequences, modern.LightningModule):
        def training_step(self, batch):
            for split in zip(*(part.split(2, dim=1) for part in batch), strict=True):
                self.optimizers().zero_grad()
                self.manual_backward(self.loss_on(split))
                self.optimizers().step()

    with recording("new.trace"):
        module = New()
        module.automatic_optimization = False
        modern_trainer(max_epochs=1).fit(module)
    old = record_old("old.trace", Old, truncated_bptt_steps=2, max_epochs=1, checkpoint_callback=False)
    assert [len(step.rates) for step in assert_match(old, "new.trace").before.steps] == [2, 2]


def test_a_run_that_was_stopped_is_compared_as_far_as_it_goes(old_regression):
    short = record_new("short.trace", NewRegression, steps=BATCHES)
    for verdict in assert_match(old_regression, short), assert_match(short, old_regression):
        assert "match over 4 steps" in str(verdict)
        assert "ended after step 4" in verdict.notes[0]
    assert list(read_trace(short).metrics["val_loss"]) == [4]


def test_stopping_does_not_hide_a_metric_that_the_last_step_lost(old_regression):
    class Silent(NewRegression):
        def validation_step(self, batch):
            pass

    short = record_new("short.trace", Silent, steps=BATCHES, callbacks=[])
    assert compare(old_regression, short).difference.name == "val_loss"


def test_stopping_does_not_hide_a_run_that_ended_sooner():
    ended, stopped = record_new("a.trace", NewRegression, max_epochs=1), record_new("b.trace", NewRegression, steps=6)
    assert "more than 6" in str(compare(stopped, ended))


def test_a_run_that_only_tests_can_be_verified():
    for name, bias in ("a", 0), ("b", 0), ("c", 1):
        with recording(name):
            module = NewRegression()
            module.net[0].bias.data += bias
            modern_trainer().test(module, verbose=False)
    assert compare("a", "b").matches
    assert "before any training, in the evaluated weights" in str(compare("a", "c"))


def test_steps_reach_the_disk_as_they_happen():
    class Peeking(NewRegression):
        def on_train_end(self):
            [partial] = Path().glob("run.trace.*.partial")
            events = [json.loads(line).get("event") for line in partial.read_text().splitlines()]
            seen.append(events.count("step"))

    seen = []
    record_new("run.trace", Peeking)
    assert seen == [12]
    assert not list(Path().glob("*.partial"))


def test_a_failed_run_leaves_the_earlier_trace():
    class Failing(NewRegression):
        def on_train_epoch_end(self):
            raise ZeroDivisionError

    earlier = Path(record_new("run.trace", NewRegression)).read_bytes()
    with pytest.raises(ZeroDivisionError):
        record_new("run.trace", Failing)
    assert Path("run.trace").read_bytes() == earlier
    assert not list(Path().glob("*.partial"))


def test_an_interrupted_fit_is_no_trace():
    class Interrupted(OldRegression):
        def on_epoch_end(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        record_old("run.trace", Interrupted)
    assert not Path("run.trace").exists()


def test_a_block_that_runs_no_batch_is_an_error():
    with pytest.raises(TraceError, match="no Trainer ran a batch"), recording("run.trace"):
        pass
    assert not list(Path().iterdir())


def test_a_fit_that_happened_in_other_processes_is_refused(monkeypatch):
    def fit_elsewhere_and_test_here():
        trainer = modern_trainer(strategy="ddp_spawn", devices=2)
        monkeypatch.setattr(type(trainer.strategy.launcher), "launch", lambda *_, **__: None)
        trainer.fit(NewRegression())
        modern_trainer().test(NewRegression(), verbose=False)

    with pytest.raises(TraceError, match="Use one device"), recording("run.trace"):
        fit_elsewhere_and_test_here()


def test_ranks_that_lightning_2_would_spawn_are_refused_before_they_train():
    with pytest.raises(TraceError, match="Use one device"), recording("run.trace"):
        modern_trainer(strategy="ddp_spawn", devices=2).fit(NewRegression())
    assert not list(Path().rglob("*.ckpt"))


def test_our_spawned_ranks_are_refused_at_once_and_a_single_one_is_recorded(use_release):
    def fit(**options):
        pl = use_release("0.9.0", **options)
        module = type("Old", (OldRegression, pl.LightningModule), {})()  # which no other process could unpickle
        pl.Trainer(distributed_backend="ddp_cpu", num_processes=2, max_epochs=1, logger=False).fit(module)

    with pytest.raises(TraceError, match="--devices 1"), recording("run.trace"):
        fit()
    try:
        with mock.patch.dict(os.environ), recording("run.trace"):  # a rank leaves its address there
            fit(devices=1)
    finally:
        if torch.distributed.is_initialized():
            torch.distributed.destroy_process_group()
    assert len(read_trace("run.trace").steps) == BATCHES


def test_a_write_protected_trace_is_never_replaced():
    Path("run.trace").touch(0o444)
    with pytest.raises(TraceError, match="write-protected"), recording("run.trace"):
        pass


def test_a_file_that_is_no_trace_is_never_replaced():
    Path("train.py").write_text("print('my work')")
    with pytest.raises(TraceError, match="exists and is not a trace"), recording("train.py"):
        pass
    assert Path("train.py").read_text() == "print('my work')"


def test_recordings_do_not_nest():
    with pytest.raises(TraceError, match="already running"), recording("a"), recording("b"):
        pass


def test_nothing_stays_patched():
    owners = modern.Trainer, NewRegression, DataLoader, RandomSampler, torch.Tensor, torch._VF, torch.autograd
    names = "fit", "global_step", "training_step", "train_dataloader", "__iter__", "bernoulli_", "dropout", "backward"

    def patchable():
        return [vars(owner).get(name) for owner in owners for name in names]

    before = patchable()
    record_new("run.trace", NewRegression)
    assert patchable() == before


class SelfCopying(NewRegression):
    def on_train_start(self):
        assert inspect.getfullargspec(self.training_step).args == ["self", "batch"]
        assert copy.copy(self).training_step.__self__ is not self
        pickle.dumps(self.trainer.optimizers)
        torch.optim.lr_scheduler.StepLR(self.trainer.optimizers[0], 1)


def test_a_watched_module_looks_as_it_did(old_regression):
    assert_match(old_regression, record_new("port.trace", SelfCopying))


@pytest.mark.parametrize(("hooks", "trace"), [(OldRegression, "old_regression"), (OldGan, "old_gan")])
def test_an_adapted_module_is_recorded_like_the_old_one(hooks, trace, request):
    def adapted():
        return compat.adapt(type("Old", (hooks, compat.legacy.LightningModule), {})(), release="0.9.0")

    before = request.getfixturevalue(trace)
    with recording("adapted.trace"):
        trainer = modern_trainer(callbacks=[ModelCheckpoint(monitor="val_loss" if hooks is OldRegression else None)])
        trainer.fit(module := adapted())
        if hooks is OldRegression:
            trainer.test(module, ckpt_path="best", verbose=False)
    assert_match(before, "adapted.trace")
