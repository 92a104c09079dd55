"""The hardware arguments of 1.1 to 1.9. What each row expects is what the real release chose."""

import subprocess
import sys
from datetime import timedelta

import pytest
import torch
from torch.utils.data import BatchSampler, DataLoader, SequentialSampler, WeightedRandomSampler

from compat import MisconfigurationException

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


@pytest.fixture
def two_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)


def chosen(trainer):
    devices = trainer.data_parallel_device_ids or trainer.num_processes
    return type(trainer.strategy).__name__.removesuffix("Strategy"), devices, trainer.is_distributed


@pytest.mark.parametrize(
    ("release", "options", "expected"),
    [
        ("1.9.5", {}, ("SingleDevice", 1, False)),
        ("1.4.9", {"accelerator": "ddp"}, ("SingleDevice", 1, False)),
        ("1.6.5", {"strategy": "ddp"}, ("DDP", 1, True)),
        ("1.2.10", {"accelerator": "ddp", "num_processes": 2}, ("DDPSpawn", 2, True)),
        ("1.4.9", {"accelerator": "dp", "num_processes": 2}, ("DDP", 2, True)),
        ("1.3.8", {"plugins": "ddp_find_unused_parameters_false", "num_processes": 2}, ("DDP", 2, True)),
        ("1.7.7", {"devices": 2}, ("DDPSpawn", 2, True)),
        ("1.4.9", {"gpus": "1"}, ("SingleDevice", [1], False)),
        ("1.5.10", {"gpus": "1"}, ("SingleDevice", [0], False)),
        ("1.5.10", {"gpus": "0"}, ("SingleDevice", 1, False)),
        ("1.9.5", {"gpus": "0,"}, ("SingleDevice", [0], False)),
        ("1.1.8", {"gpus": 2}, ("DDPSpawn", [0, 1], True)),
        ("1.1.8", {"gpus": 1, "accelerator": "ddp"}, ("DDP", [0], True)),
        ("1.5.10", {"gpus": 1, "accelerator": "dp"}, ("DataParallel", [0], False)),
        ("1.5.10", {"accelerator": "auto"}, ("SingleDevice", 1, False)),
        ("1.6.5", {"accelerator": "auto"}, ("DDPSpawn", [0, 1], True)),
        ("1.9.5", {"accelerator": "gpu"}, ("DDPSpawn", [0, 1], True)),
        ("1.8.6", {"accelerator": "gpu", "devices": [1]}, ("SingleDevice", [1], False)),
        ("1.8.6", {"accelerator": "gpu", "devices": 2, "gpus": 1}, ("SingleDevice", [0], False)),
        ("1.6.5", {"accelerator": "cpu", "gpus": 1}, ("SingleDevice", 1, False)),
    ],
)
def test_what_the_arguments_choose(use_release, two_gpus, release, options, expected):
    assert chosen(use_release(release).Trainer(logger=False, **options)) == expected


def test_a_strategy_object_is_the_trainers_and_its_options_reach_torch(use_release):
    pl = use_release("1.9.5")
    given = pl.strategies.DDPStrategy(find_unused_parameters=False, static_graph=True, timeout=timedelta(seconds=9))
    trainer = pl.Trainer(strategy=given, accelerator="cpu", devices=2, logger=False)
    assert trainer.strategy is given
    assert isinstance(trainer.accelerator, pl.accelerators.CPUAccelerator)
    assert (given.world_size, given.root_device.type, trainer.device_ids) == (2, "cpu", [0, 1])
    beneath = trainer._hardware.make_runtime()._strategy
    assert beneath._ddp_kwargs == {"find_unused_parameters": False, "static_graph": True}
    assert beneath._timeout == timedelta(seconds=9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategy": "deepspeed_stage_2"}, "`deepspeed_stage_2` is not supported.*--plain-ddp.*more memory"),
        ({"strategy": "bagua"}, "`bagua` is not supported. It splits"),
        ({"accelerator": "tpu"}, "Only GPUs and the CPU"),
        ({"ipus": 4}, "Only GPUs and the CPU"),
        ({"plugins": [object()]}, "`object` is not supported"),
        ({"plugins": [object]}, r"an instance, not the class: object\(\)"),
        ({"strategy": "ddp_shraded"}, r"`ddp_shraded` is not supported. Give a strategy \(.*ddp_sharded"),
        ({"accelerator": "gpu", "devices": 0}, "at least one"),
        ({"accelerator": "cpu", "devices": "0,1"}, "number of processes"),
    ],
)
def test_refused_arguments(use_release, options, message):
    with pytest.raises(MisconfigurationException, match=message):
        use_release("1.6.5").Trainer(**options)


def test_what_is_not_served_can_be_imported_and_subclassed_but_not_used(use_release):
    pl = use_release("1.6.5")
    from pytorch_lightning.loops import FitLoop

    for kind, message in (
        (type("Mine", (FitLoop,), {}), "Mine is a FitLoop, which is not supported"),
        (FitLoop, "old loop"),
        (pl.strategies.DeepSpeedStrategy, "--plain-ddp"),
    ):
        with pytest.raises(MisconfigurationException, match=message):
            kind()
    mine = type("Mine", (pl.strategies.DDPStrategy,), {"configure_ddp": lambda self: None})
    with pytest.raises(MisconfigurationException, match="Mine defines configure_ddp"):
        pl.Trainer(strategy=mine())


@pytest.mark.parametrize(("release", "precision"), [("1.5.10", "bf16"), ("1.4.9", "mixed")])
@pytest.mark.filterwarnings("ignore:16-bit")
def test_half_precision_on_the_cpu(use_release, release, precision):
    assert use_release(release).Trainer(precision=16).precision == precision


def test_deterministic_switches_torch_on_and_off(use_release, monkeypatch):
    calls = []
    monkeypatch.setattr(torch, "use_deterministic_algorithms", lambda mode, warn_only: calls.append((mode, warn_only)))
    monkeypatch.setattr(torch, "are_deterministic_algorithms_enabled", lambda: bool(calls))
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", False)
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", "")
    pl = use_release("1.7.7")
    for value in (None, "warn", None):
        pl.Trainer(deterministic=value)
    assert calls == [(True, True), (False, False)]


def test_a_sampler_of_ones_own_is_refused_and_later_shared_out(use_release):
    loader = DataLoader(range(4), sampler=WeightedRandomSampler([0, 0, 1, 0], 6))
    with pytest.raises(MisconfigurationException, match="WeightedRandomSampler"):
        use_release("1.6.5").Trainer(strategy="ddp", devices=2).auto_add_sampler(loader, True)
    shared = use_release("1.7.7").Trainer(strategy="ddp", devices=2).auto_add_sampler(loader, True)
    assert [int(row) for row in shared] == [2, 2, 2]


def test_a_batch_sampler_of_ones_own_is_built_again_around_the_ranks_share(use_release):
    class Reversed(BatchSampler):
        def __iter__(self):
            return (batch[::-1] for batch in super().__iter__())

    loader = DataLoader(range(8), batch_sampler=Reversed(SequentialSampler(range(8)), 2, False))
    shared = use_release("1.5.10").Trainer(strategy="ddp", num_processes=2).auto_add_sampler(loader, False)
    assert [batch.tolist() for batch in shared] == [[2, 0], [6, 4]]


FORKED = """
import pytorch_lightning as pl, torch, torchmetrics

def main():
    class Local(pl.LightningModule):  # which no spawned rank could unpickle
        def __init__(self):
            super().__init__()
            self.accuracy = torchmetrics.Accuracy()

        def validation_step(self, batch, batch_idx):
            self.accuracy(batch / 4, torch.ones_like(batch))
            self.log("accuracy", self.accuracy)

    trainer = pl.Trainer(strategy="ddp_fork", devices=2, logger=False, enable_progress_bar=False)
    print(trainer.validate(Local(), torch.utils.data.DataLoader([1, 2, 3, 4]), verbose=False))

main()
"""


@pytest.mark.slow
@pytest.mark.warm
def test_forked_ranks_pool_an_old_metric(tmp_path):
    (tmp_path / "script.py").write_text(FORKED)
    command = [sys.executable, "-m", "compat", "run", "--release", "1.8.6", "script.py"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert done.stdout.endswith("[{'accuracy': 0.75}]\n"), done.stderr
