"""When something goes wrong in a fit, the user's own error is seen and nothing that was done is lost."""

import errno
import math
import os
import traceback

import pytest
import torch
from bridge.parts import Old, Rows, assert_same_weights, fitted
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.data import DataLoader, Dataset, TensorDataset

import compat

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
