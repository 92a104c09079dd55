"""When something goes wrong in a fit, the user's own error is seen and nothing that was done is lost."""

import errno
import math
import os
import signal
import traceback
from pathlib import Path

import pytest
import torch
from bridge.parts import Old, Rows, assert_same_weights, fitted
from legacy.support import RELEASES, Notebook, Scored, Slope, ones, quiet_trainer, since
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.data import DataLoader, Dataset, TensorDataset

import compat
from compat.releases import active_release

QUIET = {"progress_bar_refresh_rate": 0, "weights_summary": None, "max_epochs": 3}


@pytest.fixture
def pl(use_release):
    return use_release("0.9.0")


def charted(name):
    events = EventAccumulator("lightning_logs/version_0")
    return [event.step for event in events.Reload().Scalars(name)]


@pytest.mark.parametrize(
    "hook",
    [
        *("training_step", "validation_step", "validation_epoch_end", "training_epoch_end", "on_after_backward"),
        *("optimizer_step", "on_epoch_end", "on_validation_epoch_start", "on_save_checkpoint", "on_train_batch_end"),
    ],
)
def test_an_error_in_a_hook_keeps_its_traceback_and_the_logs(pl, hook):
    def failing(self, *args, **kwargs):
        if self.current_epoch == 1:
            raise KeyError("mine")
        return getattr(Old, hook)(self, *args, **kwargs)

    module = type("Failing", (Old,), {hook: failing})()
    with pytest.raises(KeyError, match="mine") as caught:
        pl.Trainer(row_log_interval=1, checkpoint_callback=pl.callbacks.ModelCheckpoint(save_top_k=-1), **QUIET).fit(
            module
        )
    assert traceback.extract_tb(caught.value.__traceback__)[-1].name == "failing"
    assert charted("train_loss")[:3] == [0, 1, 2]
    assert torch.is_grad_enabled()


class Closing(Notebook):
    is_open = False

    def log_hyperparams(self, params):
        self.is_open = True

    def log_metrics(self, metrics, step=None):
        self.is_open = True

    def finalize(self, status):
        super().finalize(status)
        self.is_open = False


@pytest.mark.parametrize("owner", ["module", "callback"])
@pytest.mark.parametrize("release", ["0.7.6", "1.0.8"])
def test_no_hook_can_swallow_an_error_or_leave_a_logger_open(use_release, release, owner):
    def failing(*args, **kwargs):
        called.append(hook)
        raise ZeroDivisionError(hook)

    pl, called = use_release(release, drift=False), []
    loaders = ["train_dataloader", "val_dataloader", "test_dataloader", "configure_optimizers"]
    hooks = [*active_release().module_hooks, *loaders] if owner == "module" else active_release().callback_hooks
    for hook in hooks:
        module = type("Failing", (Scored,), {hook: failing} if owner == "module" else {})()
        callback = type("Failing", (pl.Callback,), {hook: failing} if owner == "callback" else {})()
        logger, raised_in = Closing(), None
        try:
            trainer = quiet_trainer(logger=logger, callbacks=[callback], row_log_interval=1)
            trainer.fit(module)
            trainer.test(module)
        except ZeroDivisionError as error:
            raised_in = traceback.extract_tb(error.__traceback__)[-1].name
        assert raised_in == ("failing" if hook in called else None), hook
        assert not logger.is_open, hook
        assert torch.is_grad_enabled(), hook
    assert len(called) > 0.8 * len(hooks)


@pytest.mark.parametrize("release", ["0.6.0", *since("0.7.6")])
@pytest.mark.parametrize("hook", ["training_step", "validation_step"])
def test_ctrl_c_keeps_the_weights_and_the_logs(use_release, release, hook):
    def interrupted(self, batch, batch_idx):
        if self.current_epoch == 1:
            signal.raise_signal(signal.SIGINT)
        return getattr(Scored, hook)(self, batch, batch_idx)

    use_release(release, drift=False)
    module, logger = type("Interrupted", (Scored,), {hook: interrupted})(), Closing()
    trainer = quiet_trainer(logger=logger, max_epochs=3)
    with pytest.raises(KeyboardInterrupt) if release == "0.6.0" else pytest.warns(match="Interrupted"):
        trainer.fit(module)
    assert module.steps == (4 if hook == "training_step" else 8)
    assert not logger.is_open
    assert torch.is_grad_enabled()


def test_a_full_disk_leaves_the_last_checkpoint_from_which_a_fit_resumes(pl, monkeypatch):
    class Improving(Old):
        def validation_epoch_end(self, outputs):
            if self.current_epoch == 1:
                patch.setattr(os, "fsync", no_space)
            return {"val_loss": torch.tensor(-float(self.current_epoch))}

    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    os.mkdir("out")
    saver = pl.callbacks.ModelCheckpoint("out")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        pl.Trainer(checkpoint_callback=saver, logger=False, **QUIET).fit(Improving())
    assert os.listdir("out") == ["epoch=0.ckpt"]
    assert saver.best_model_path == "out/epoch=0.ckpt"
    resumed = pl.Trainer(resume_from_checkpoint=saver.best_model_path, logger=False, **QUIET)
    resumed.fit(Old())
    assert resumed.global_step == 9


@pytest.fixture
def read_only(monkeypatch):
    """Makes every folder so. Permissions would not stop root, as which CI may run."""

    def open_to_read(path, mode="r", *args, **kwargs):
        if set(mode) & set("wxa+"):
            raise OSError(errno.EROFS, "Read-only file system", str(path))
        return usual(path, mode, *args, **kwargs)

    usual = Path.open
    return lambda: monkeypatch.setattr(Path, "open", open_to_read)


def test_a_folder_that_turns_read_only_ends_the_fit_and_keeps_its_checkpoint(pl, read_only):
    class Unlucky(Scored):
        def on_epoch_end(self):
            read_only()

    saver = pl.callbacks.ModelCheckpoint("out/{epoch}")
    with pytest.raises(OSError, match=r"Read-only file system.*epoch=1\.ckpt"):
        quiet_trainer(checkpoint_callback=saver, max_epochs=3).fit(Unlucky())
    assert os.listdir("out") == ["epoch=0.ckpt"]
    assert compat.load_checkpoint(saver.best_model_path)["state_dict"]["weight"] == -0.5


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (lambda whole: b"", "is empty"),
        (lambda whole: whole[: len(whole) // 2], "cut short"),
        (lambda whole: b"<html>Not found</html>", r"bad\.ckpt"),
    ],
    ids=["empty", "truncated", "foreign"],
)
def test_a_fit_never_starts_afresh_from_a_bad_checkpoint(pl, content, complaint):
    fitted(quiet_trainer(), Slope()).trainer.save_checkpoint("good.ckpt")
    Path("bad.ckpt").write_bytes(content(Path("good.ckpt").read_bytes()))
    module = Slope()
    with pytest.raises(RuntimeError, match=complaint):
        quiet_trainer(resume_from_checkpoint="bad.ckpt", max_epochs=2).fit(module)
    assert module.steps == 0


def test_a_bare_state_dict_is_nothing_to_resume_from(pl):
    module = Slope()
    torch.save(module.state_dict(), "weights.pt")
    with pytest.raises(KeyError, match="load_state_dict"):
        quiet_trainer(resume_from_checkpoint="weights.pt").fit(module)
    assert module.steps == 0


class Corrupt(Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        raise OSError(f"sample {index} is corrupt")


@pytest.mark.slow
def test_a_failing_loader_worker_is_reported_by_its_own_error(pl):
    with pytest.raises(OSError, match="sample 0 is corrupt"):
        pl.Trainer(logger=False, **QUIET).fit(Old(), DataLoader(Corrupt(), num_workers=1))


@pytest.mark.parametrize(("argument", "role"), [("train_dataloader", "training"), ("val_dataloaders", "validation")])
def test_an_empty_loader_is_refused(pl, argument, role):
    with pytest.raises(ValueError, match=f"{role} loader has no batches"):
        pl.Trainer(logger=False, **QUIET).fit(Old(), **{argument: DataLoader(TensorDataset(torch.zeros(0, 4)))})


def test_a_nan_metric_is_logged_and_never_replaces_a_real_best(pl):
    class Diverging(Old):
        def validation_epoch_end(self, outputs):
            value = torch.tensor(math.nan if self.current_epoch else 1.0)
            return {"val_loss": value, "log": {"val_loss": value}}

    saver, logger = pl.callbacks.ModelCheckpoint("out/{epoch}"), Rows()
    pl.Trainer(checkpoint_callback=saver, logger=logger, **QUIET).fit(Diverging())
    assert os.listdir("out") == ["epoch=0.ckpt"]
    assert [math.isnan(value) for value in logger.values("val_loss")] == [False, True, True]


def test_an_output_that_contains_itself_is_refused(pl):
    class Circular(Old):
        def training_step(self, batch, batch_idx):
            output = super().training_step(batch, batch_idx)
            output["self"] = output
            return output

    with pytest.raises(ValueError, match=r"contains itself.*test_faults\.py"):
        pl.Trainer(logger=False, **QUIET).fit(Circular())


@pytest.mark.parametrize("release", ["0.5.3.2", "0.9.0", "1.0.8"])
@pytest.mark.parametrize("hook", ["training_step", "validation_epoch_end"])
@pytest.mark.parametrize("container", [lambda inner: [inner], lambda inner: {"inner": inner}], ids=["list", "dict"])
def test_a_very_deep_output_is_refused(use_release, release, hook, container):
    deep = torch.ones(())
    for _ in range(2000):
        deep = container(deep)

    def step(self, *arguments):
        return getattr(Scored, hook)(self, *arguments) | {"deep": deep}

    use_release(release, drift=False)
    names = [hook, "validation_end"] if hook == "validation_epoch_end" else [hook]
    with pytest.raises(ValueError, match="more than 64 levels deep"):
        quiet_trainer().fit(type("Deep", (Scored,), dict.fromkeys(names, step))())


@pytest.mark.parametrize("release", RELEASES)
def test_a_fit_inside_another_fits_hook_leaves_both_as_they_would_be_alone(use_release, release):
    class Probing(Slope):
        def on_epoch_end(self):
            probe = Slope()
            probe.train_dataloader = lambda: ones(3)
            probes.append(fitted(quiet_trainer(), probe).steps)

    def outcome(module):
        logger = Notebook()
        trainer = quiet_trainer(max_epochs=2, logger=logger, row_log_interval=1)
        return fitted(trainer, module).steps, trainer.global_step, logger.rows

    use_release(release, drift=False)
    probes = []
    assert outcome(Probing()) == outcome(Slope())
    assert probes == [3, 3]


def test_releases_follow_each_other_in_one_process_without_a_trace():
    def trained(release):
        with compat.installed(release):
            import pytorch_lightning as pl

            return fitted(
                pl.Trainer(accumulate_grad_batches=2, logger=False, checkpoint_callback=False, **QUIET), Old()
            )

    first, other, again = (trained(release) for release in ("0.8.5", "0.9.0", "0.8.5"))
    assert_same_weights(first, again)
    assert not torch.equal(first.net[0].weight, other.net[0].weight)
