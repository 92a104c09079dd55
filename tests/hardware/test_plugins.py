"""Checkpoint and precision plugins, and what stands in for DeepSpeed."""

import json
import os
import sys
import threading
from collections import namedtuple
from importlib import import_module
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import allreduce_hook
from torch.utils.data import BatchSampler, DataLoader

from compat import MisconfigurationException
from compat.runtime import batch_samplers

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def held_back(pl, fails=False):
    """An AsyncCheckpointIO that writes nothing until the event is set."""
    go = threading.Event()

    class Slow(pl.plugins.TorchCheckpointIO):
        def save_checkpoint(self, checkpoint, path, storage_options=None):
            assert go.wait(60)
            if fails:
                raise OSError("The disk is full.")
            super().save_checkpoint(checkpoint, path)

    return pl.plugins.AsyncCheckpointIO(Slow()), go


def test_a_file_written_on_a_thread_holds_the_weights_as_they_were(use_release):
    plugin, go = held_back(use_release("1.9.5"))
    weight = torch.zeros(2)
    plugin.save_checkpoint({"state_dict": {"a": weight, "tied": weight.detach()}}, "a.ckpt")
    weight += 1
    go.set()
    saved = plugin.load_checkpoint("a.ckpt")["state_dict"]
    assert saved["a"].tolist() == [0, 0]
    assert saved["a"].data_ptr() == saved["tied"].data_ptr()
    plugin.teardown()
    plugin.save_checkpoint({}, "after.ckpt")
    assert Path("after.ckpt").exists()


def test_a_failed_write_on_a_thread_is_raised_and_spares_the_older_file(use_release):
    plugin, go = held_back(use_release("1.9.5"), fails=True)
    Path("old.ckpt").touch()
    plugin.save_checkpoint({}, "new.ckpt")
    plugin.remove_checkpoint("old.ckpt")
    go.set()
    with pytest.raises(OSError, match="disk is full"):
        plugin.teardown()
    assert Path("old.ckpt").exists()


def test_two_checkpoint_plugins_are_refused(use_release):
    pl = use_release("1.7.7")
    strategy = pl.strategies.DDPStrategy(checkpoint_io=pl.plugins.AsyncCheckpointIO())
    with pytest.raises(MisconfigurationException, match="Give one CheckpointIO"):
        pl.Trainer(strategy=strategy, plugins=pl.plugins.AsyncCheckpointIO())


def test_a_strategy_of_ones_own_may_take_over_the_files(use_release):
    pl, seen = use_release("1.6.5"), []

    class Noting(pl.strategies.SingleDeviceStrategy):
        def remove_checkpoint(self, filepath):
            seen.append(Path(filepath).name)

    pl.Trainer(strategy=Noting(), max_epochs=2, logger=False).fit(linear(pl), DataLoader(torch.ones(1, 1)))
    assert seen == ["epoch=0-step=1.ckpt"]


def linear(pl):
    class Linear(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.layer, self.dtypes = torch.nn.Linear(1, 1), set()

        def training_step(self, batch, batch_idx):
            output = self.layer(batch)
            self.dtypes.add(output.dtype)
            return output.float().mean()

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)

    return Linear()


@pytest.mark.filterwarnings("ignore:16-bit")
def test_a_plugins_scaler_keeps_its_settings_and_shows_the_scale(use_release):
    pl = use_release("1.6.5", accelerator="cpu")
    scaler, model = torch.amp.GradScaler("cpu", init_scale=4.0, growth_interval=2), linear(pl)
    plugin = pl.plugins.NativeMixedPrecisionPlugin(16, "cuda", scaler)
    trainer = pl.Trainer(gpus=1, plugins=[plugin], max_epochs=1, logger=False, enable_checkpointing=False)
    trainer.fit(model, DataLoader(torch.ones(5, 1)))
    assert (trainer.precision, model.dtypes) == (16, {torch.float16})
    assert scaler.get_scale() == trainer.scaler.get_scale() == 16


def test_a_precision_plugin_overrides_the_argument_unless_it_is_for_another_device(use_release):
    pl = use_release("1.7.7")
    mixed, double = pl.plugins.NativeMixedPrecisionPlugin, pl.plugins.DoublePrecisionPlugin
    given = (mixed("bf16", "cpu"), mixed("bf16", "cuda"), double())
    assert [pl.Trainer(plugins=each).precision for each in given] == ["bf16", 32, 64]
    with pytest.raises(MisconfigurationException, match="Mine defines backward"):
        pl.Trainer(plugins=type("Mine", (double,), {"backward": lambda self: None})())


def test_sharded_clipping_by_norm_is_a_known_difference(use_release):
    pl = use_release("1.5.10")
    with pytest.warns(Warning, match="that share's norm"):
        trainer = pl.Trainer(strategy="ddp_sharded_spawn", num_processes=2, gradient_clip_val=1)
    assert isinstance(trainer.strategy, pl.plugins.DDPSpawnShardedPlugin)
    assert trainer._hardware.plan.spawns


def test_a_sharded_fit_that_resumes_keeps_its_schedule(use_release):
    pl = use_release("1.1.8")  # where one process starts no group of ranks
    model, loader = linear(pl), DataLoader(torch.ones(2, 1))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    model.configure_optimizers = lambda: ([optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)])
    trainer = pl.Trainer(max_epochs=1, logger=False)
    trainer.fit(model, loader)
    trainer.save_checkpoint("a.ckpt")
    with pytest.warns(Warning, match="no longer reached the optimizers"):
        pl.Trainer(plugins="ddp_sharded", max_epochs=3, resume_from_checkpoint="a.ckpt").fit(model, loader)
    assert optimizer.param_groups[0]["lr"] == 0.0125


def test_plain_ddp_stands_in_for_deepspeed(use_release):
    pl = use_release("1.9.5", plain_ddp=True)
    for strategy in (
        lambda: "deepspeed_stage_2",
        lambda: "fsdp_native",
        lambda: pl.strategies.DeepSpeedStrategy(stage=3),
    ):
        with pytest.warns(Warning, match=r"puts DDP in the place of.*more memory"):
            trainer = pl.Trainer(strategy=strategy(), devices=2)
        assert (type(trainer.strategy), trainer.world_size) == (pl.strategies.DDPStrategy, 2)
    Path("config.json").write_text(json.dumps({"optimizer": {"type": "Adam"}}))
    with pytest.raises(MisconfigurationException, match="sets `optimizer`, which DDP cannot apply"):
        pl.strategies.DeepSpeedStrategy(config="config.json")
    with pytest.raises(MisconfigurationException, match=r"absent\.json cannot be read"):
        pl.strategies.DeepSpeedStrategy(config="absent.json")


def test_plain_ddp_names_what_it_drops_and_keeps_the_precision_plugin(use_release):
    pl = use_release("1.9.5", plain_ddp=True)
    with pytest.warns(Warning, match=r"no effect: the positional argument True, `stage`, `fp16`\. So the run is in 32"):
        pl.strategies.DeepSpeedStrategy(True, stage=2, config={"fp16": {"enabled": True}})
    with pytest.raises(MisconfigurationException, match=r"`gradient_accumulation_steps`.*`accumulate_grad_batches`"):
        pl.strategies.DeepSpeedStrategy(config={"gradient_accumulation_steps": 8})
    with pytest.warns(Warning, match="puts DDP in the place of"):
        strategy = pl.strategies.DDPFullyShardedNativeStrategy(precision_plugin=pl.plugins.DoublePrecisionPlugin())
    assert pl.Trainer(strategy=strategy, devices=2).precision == "64"


def test_a_write_on_a_thread_is_given_copies_of_any_object(use_release):
    pl, written = use_release("1.9.5"), []

    class Keeping(pl.plugins.TorchCheckpointIO):
        def save_checkpoint(self, checkpoint, path, storage_options=None):
            written.append(checkpoint)

    pair, array, average = namedtuple("Pair", "first second")(torch.zeros(1), 2), np.zeros(1), torch.nn.PReLU(init=0)
    plugin, lock = pl.plugins.AsyncCheckpointIO(Keeping()), threading.Lock()
    plugin.save_checkpoint({"pair": pair, "array": array, "average": average, "lock": lock}, "a.ckpt")
    for each in (pair.first, array, average.weight.data):
        each += 1
    plugin.teardown()
    (saved,) = written
    assert [saved["pair"].first, saved["array"], saved["average"].weight, saved["lock"]] == [0, 0, 0, lock]


@pytest.mark.filterwarnings("ignore:16-bit")
def test_a_scaler_that_is_assigned_to_the_plugin_is_used(use_release):
    pl = use_release("1.6.5", accelerator="cpu")
    trainer = pl.Trainer(gpus=1, precision=16, max_epochs=1, logger=False, enable_checkpointing=False)
    trainer.precision_plugin.scaler = scaler = torch.amp.GradScaler("cpu", init_scale=4.0, growth_interval=2)
    trainer.fit(linear(pl), DataLoader(torch.ones(5, 1)))
    assert scaler.get_scale() == trainer.scaler.get_scale() == 16


@pytest.fixture
def lone_group(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    torch.distributed.init_process_group("gloo", store=torch.distributed.HashStore(), rank=0, world_size=1)
    with mock.patch.dict(os.environ):
        yield
    torch.distributed.destroy_process_group()


def test_a_communication_hook_is_used_where_the_cpu_stands_in_or_else_warned_of(use_release, lone_group):
    pl, calls = use_release("1.9.5", accelerator="cpu"), []

    def hook(state, bucket):
        calls.append(state)
        return allreduce_hook(None, bucket)

    def fit(model):
        strategy = pl.strategies.DDPStrategy(ddp_comm_hook=hook, ddp_comm_state="mine")
        pl.Trainer(gpus=1, strategy=strategy, max_epochs=1, logger=False).fit(model, DataLoader(torch.ones(1, 1)))

    fit(linear(pl))
    assert calls == ["mine"]
    manual = linear(pl)
    manual.automatic_optimization = False
    with pytest.warns(Warning, match="ddp_comm_hook cannot be used under manual optimization"):
        fit(manual)


def test_all_gather_grad_stacks_and_lets_gradients_through(use_release, lone_group):
    use_release("1.6.5")
    rows = torch.ones(3, 2, requires_grad=True)
    gathered = import_module("pytorch_lightning.utilities.distributed").AllGatherGrad.apply(rows.t())
    (2 * gathered).sum().backward()
    assert (gathered.shape, rows.grad.unique().tolist()) == ((1, 2, 3), [2])


def test_pick_multiple_gpus_passes_over_one_that_is_taken(use_release, monkeypatch):
    use_release("1.6.5")
    pick = import_module("pytorch_lightning.tuner.auto_gpu_select").pick_multiple_gpus

    def empty(size, device):
        if device.index == 0:
            raise RuntimeError("The device is busy.")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch, "empty", empty)
    assert (pick(1), pick(2)) == ([1], [1, 2])
    with pytest.raises(MisconfigurationException, match="found 2 free GPUs; the script asks for 3"):
        pick(-1)


def test_get_nvidia_gpu_stats_reads_nvidia_smi(use_release, monkeypatch, tmp_path):
    use_release("1.6.5")
    read = import_module("pytorch_lightning.accelerators.gpu").get_nvidia_gpu_stats
    (stub := tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho '50, 1024, 3072, 25, [N/A], 60, 70'\n")
    stub.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    stats = read(torch.device("cuda", 0))
    assert (stats["utilization.gpu (%)"], stats["memory.used (MB)"], stats["fan.speed (%)"]) == (50, 1024, 0)


def test_a_batch_samplers_lost_setting_is_named():
    class Bucketed(BatchSampler):
        def __init__(self, sampler, batch_size, drop_last, bucket=100):
            super().__init__(sampler, batch_size, drop_last)
            self.bucket = bucket

    with batch_samplers.recording_arguments():
        batches = Bucketed(range(4), 2, False, bucket=50)
    batches.label = "set later"
    new = batch_samplers.rebuilt(batches, range(2), keeps_arguments=True)
    assert (list(new), new.bucket, new.label) == ([[0, 1]], 50, "set later")
    with pytest.warns(UserWarning, match="its `bucket` is 100 and not 50"):
        batch_samplers.rebuilt(Bucketed(range(4), 2, False, bucket=50), range(2), keeps_arguments=True)
