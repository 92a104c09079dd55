"""A step reads no value back from the device, so that it never waits for it."""

import pytest
import torch
from bridge.parts import Old, Rows, loader
from torch.overrides import TorchFunctionMode

import compat

READS = {"item", "tolist", "numpy", "cpu", "__bool__", "__float__", "__int__", "__format__", "__repr__"}


class Reads(TorchFunctionMode):
    def __init__(self, trainer):
        super().__init__()
        self.trainer, self.at_batches = trainer, set()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        if getattr(function, "__name__", "") in READS and args[0].is_floating_point():
            self.at_batches.add(self.trainer.batch_idx)
        return function(*args, **(kwargs or {}))


class WithResult(Old):
    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        result = compat.TrainResult(loss, checkpoint_on=loss * 2)
        result.log("loss", loss, on_epoch=True, prog_bar=True)
        return result


class WithSelfLog(Old):
    def training_step(self, batch, batch_idx):
        loss = self.loss(batch)
        self.log("loss", loss, on_epoch=True, prog_bar=True)
        return loss


@pytest.mark.parametrize(
    ("release", "kind", "rows"),
    [("0.6.0", Old, {0, 5}), ("0.9.0", Old, {4}), ("0.9.0", WithResult, {4}), ("1.0.8", WithSelfLog, {4})],
)
def test_only_a_logged_row_reads_from_the_device(use_release, release, kind, rows):
    module = kind()
    module.validation_step = None
    module.train_dataloader = lambda: loader(32)
    quiet = {"checkpoint_callback": False, "early_stop_callback": False, "progress_bar_refresh_rate": 0}
    trainer = use_release(release).Trainer(
        max_epochs=1, logger=Rows(), row_log_interval=5, gradient_clip_val=0.1, **quiet
    )
    with torch.enable_grad(), Reads(trainer) as reads:
        trainer.fit(module)
    last_batch = 7  # where the epoch's means are read
    assert reads.at_batches - {last_batch} == rows
