"""From the Trainer's hardware arguments and the overrides to devices, modes and ranks."""

import warnings

import pytest
import torch
from bridge.parts import Old, Rows, assert_same_weights, fitted, loader
from torch.utils.data import DataLoader, DistributedSampler, SequentialSampler, WeightedRandomSampler

from compat import MisconfigurationException

QUIET = {"logger": False, "checkpoint_callback": False, "progress_bar_refresh_rate": 0, "weights_summary": None}
needs_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture
def gpus_present(monkeypatch):
    return lambda count: monkeypatch.setattr(torch.cuda, "device_count", lambda: count)


@pytest.mark.parametrize(
    ("gpus", "ids"),
    [
        *[(none, None) for none in (None, 0, [], "")],
        *[(1, [0]), (3, [0, 1, 2]), ("0", [0]), ("2", [2]), ("1,", [1]), ("1, 3", [1, 3]), ([3, 1], [3, 1])],
        *[(every, [0, 1, 2, 3]) for every in (-1, "-1")],
    ],
)
def test_each_spelling_of_gpus(use_release, gpus_present, gpus, ids):
    gpus_present(4)
    trainer = use_release("0.9.0").Trainer(gpus=gpus, distributed_backend="dp")
    assert trainer.data_parallel_device_ids == ids
    assert (trainer.num_gpus, trainer.root_gpu, trainer.on_gpu) == (len(ids or ()), ids and ids[0], bool(ids))


@pytest.mark.parametrize("gpus", ["first", 1.5, [0.5], -2, [-1]])
def test_other_spellings_are_refused(use_release, gpus):
    with pytest.raises(MisconfigurationException, match="gpus"):
        use_release("0.9.0").Trainer(gpus=gpus)


def test_a_missing_gpu_names_the_ways_out(use_release, gpus_present):
    pl = use_release("0.9.0")
    gpus_present(0)
    with pytest.raises(MisconfigurationException, match=r"has none.*--accelerator cpu`\.$"):
        pl.Trainer(gpus=1)
    gpus_present(2)
    with pytest.raises(MisconfigurationException, match="--devices 2"):
        pl.Trainer(gpus=4, distributed_backend="ddp")


def test_dp_replicas_share_a_gpu_where_there_are_too_few(use_release, gpus_present):
    gpus_present(1)
    with pytest.warns(UserWarning, match="take turns"):
        trainer = use_release("0.9.0").Trainer(gpus=8, distributed_backend="dp")
    assert (trainer.num_gpus, trainer.root_gpu, trainer.use_dp) == (8, 0, True)


def test_auto_select_gpus_skips_a_busy_one(use_release, gpus_present, monkeypatch):
    def empty(*_, device):
        if device.index == 0:
            raise RuntimeError("busy")

    pl = use_release("0.9.0")
    trainer_class = pl.Trainer
    gpus_present(3)
    monkeypatch.setattr(torch, "empty", empty)
    assert trainer_class(gpus=1, auto_select_gpus=True, **QUIET).root_gpu == 1


@pytest.mark.parametrize(
    ("release", "options", "flag", "backend", "world_size"),
    [
        ("0.7.1", {"gpus": 2}, "use_dp", "dp", 1),
        ("0.7.6", {"gpus": 2}, "use_ddp", "ddp", 2),
        ("0.9.0", {"gpus": 2}, "use_ddp", "ddp_spawn", 2),
        ("0.9.0", {"gpus": 1, "distributed_backend": "dp"}, "use_dp", "dp", 1),
        ("0.9.0", {"distributed_backend": "ddp"}, None, "ddp", 1),
        ("0.9.0", {"num_processes": 3}, "use_ddp", "ddp_cpu", 3),
        ("0.9.0", {"gpus": 4, "num_nodes": 2, "distributed_backend": "ddp2"}, "use_ddp2", "ddp2", 2),
        ("1.0.8", {"gpus": 4, "num_nodes": 2, "accelerator": "ddp"}, "use_ddp", "ddp", 8),
    ],
)
def test_the_flags_tell_the_truth(use_release, release, options, flag, backend, world_size):
    trainer = use_release(release, accelerator="cpu").Trainer(**options)
    assert [name for name in ("use_dp", "use_ddp", "use_ddp2") if getattr(trainer, name)] == [flag] * bool(flag)
    assert (trainer.distributed_backend, trainer.on_gpu) == (backend, False)
    assert trainer._hardware.rank.world_size == world_size


def test_devices_changes_the_count_and_says_so(use_release):
    with pytest.warns(UserWarning, match="1 where the script asks for 8.*changes its numbers"):
        trainer = use_release("0.9.0", accelerator="cpu", devices=1).Trainer(gpus=8, max_epochs=1, **QUIET)
    assert (trainer.num_gpus, trainer.use_ddp) == (1, False)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tpu_cores": 8}, "TPUs"),
        ({"distributed_backend": "mpi"}, "one of dp, ddp"),
        ({"gpus": 2, "num_nodes": 2, "distributed_backend": "dp"}, "num_nodes=2 needs DDP"),
        ({"gpus": 2, "distributed_backend": "horovod"}, "launcher decides"),
        ({"precision": 8}, "Give 32"),
    ],
)
def test_refusals(use_release, options, words):
    with pytest.raises(MisconfigurationException, match=words):
        use_release("0.9.0", accelerator="cpu").Trainer(**options)


def test_a_launcher_that_disagrees_with_the_script_is_refused(use_release, monkeypatch):
    pl = use_release("0.9.0", accelerator="cpu")
    monkeypatch.setenv("LOCAL_RANK", "0")
    monkeypatch.setenv("WORLD_SIZE", "3")
    with pytest.raises(MisconfigurationException, match="started 3 ranks"):
        pl.Trainer(gpus=2, distributed_backend="ddp")


def test_several_nodes_need_an_address(use_release, monkeypatch):
    monkeypatch.delenv("MASTER_ADDR", raising=False)
    trainer = use_release("0.9.0", accelerator="cpu").Trainer(gpus=1, num_nodes=2, distributed_backend="ddp", **QUIET)
    with pytest.raises(MisconfigurationException, match="set MASTER_ADDR"):
        trainer.fit(Old())


@pytest.mark.parametrize(
    ("release", "training", "validation"),
    [("0.6.0", None, None), ("0.7.1", True, None), ("0.8.5", True, True), ("0.9.0", True, False)],
)
def test_which_loaders_are_shared_out_and_shuffled(use_release, release, training, validation):
    trainer = use_release(release, accelerator="cpu").Trainer(gpus=2, distributed_backend="ddp")
    for is_training, shuffles in ((True, training), (False, validation)):
        shared = trainer.auto_add_sampler(loader(16), is_training)
        assert isinstance(shared.sampler, SequentialSampler if shuffles is None else DistributedSampler)
        assert (getattr(shared.sampler, "shuffle", None), len(shared)) == (shuffles, 4 if shuffles is None else 2)


def test_a_sampler_of_ones_own(use_release):
    weighted = DataLoader(loader().dataset, sampler=WeightedRandomSampler([1] * 12, 12))
    options = {"gpus": 2, "distributed_backend": "ddp"}
    with pytest.warns(UserWarning, match="replaces a loader's WeightedRandomSampler"):
        use_release("0.7.6", accelerator="cpu").Trainer(**options).auto_add_sampler(weighted, True)
    pl = use_release("0.9.0", accelerator="cpu")
    with pytest.raises(MisconfigurationException, match="replace_sampler_ddp=False"):
        pl.Trainer(**options).auto_add_sampler(weighted, True)
    assert pl.Trainer(replace_sampler_ddp=False, **options).auto_add_sampler(weighted, True) is weighted


def test_synchronize_comes_after_backward_and_before_clipping(use_release):
    norms = []

    class Synchronizing(torch.optim.SGD):
        def synchronize(self):
            norms.append(self.norm())

        def step(self):
            norms.append(self.norm())

        def norm(self):
            return float(torch.nn.utils.get_total_norm([each.grad for each in self.param_groups[0]["params"]]))

    class Model(Old):
        def configure_optimizers(self):
            return Synchronizing(self.parameters(), lr=0.1)

    use_release("0.9.0").Trainer(max_steps=1, gradient_clip_val=0.01, **QUIET).fit(Model())
    assert norms[0] > 0.1
    assert norms[1:] == [pytest.approx(0.01, rel=1e-4)]


def test_self_log_is_averaged_over_dp_replicas(use_release):
    class Model(Old):
        def training_step(self, batch, batch_idx):
            self.log("first", batch[0][0, 0])
            return self.loss(batch)

    logger = Rows()
    options = QUIET | {"logger": logger, "log_every_n_steps": 1, "limit_val_batches": 0, "max_steps": 1}
    use_release("1.0.8", accelerator="cpu").Trainer(gpus=2, accelerator="dp", **options).fit(Model())
    assert logger.values("first") == [pytest.approx(float(loader().dataset.tensors[0][[0, 2], 0].mean()))]


@pytest.mark.gpu
@needs_a_gpu
@pytest.mark.parametrize("options", [{"gpus": 1}, {"gpus": 2, "distributed_backend": "dp"}])
def test_a_gpu_trains_the_weights_of_the_cpu(use_release, options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        on_gpu = fitted(use_release("0.9.0").Trainer(max_epochs=2, **options, **QUIET), Old())
    assert_same_weights(
        on_gpu, fitted(use_release("0.9.0", accelerator="cpu").Trainer(max_epochs=2, **options, **QUIET), Old())
    )


@pytest.mark.gpu
@needs_a_gpu
def test_log_gpu_memory_adds_to_each_row(use_release):
    logger = Rows()
    use_release("0.9.0").Trainer(gpus=1, log_gpu_memory="all", max_epochs=1, **QUIET | {"logger": logger}).fit(Old())
    assert any("gpu" in name for name in logger.curves)
