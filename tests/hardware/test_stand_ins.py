"""What the oracles cannot run: Horovod, 16 bits, `dp` and ranks on GPUs. Values are from the releases' source."""

from unittest import mock

import numpy as np
import pytest
import torch
from callbacks.stage import Stage
from torch.testing._internal.distributed.fake_pg import FakeStore
from torch.utils.data import DataLoader

from compat.runtime import launchers


@pytest.fixture
def _first_of_two(monkeypatch):
    monkeypatch.setattr("lightning.pytorch.utilities.rank_zero_only.rank", 0)
    torch.distributed.init_process_group("fake", rank=0, world_size=2, store=FakeStore())
    yield
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


@pytest.fixture
def _first_of_two_under_horovodrun(monkeypatch, _first_of_two):
    for name, value in {"HOROVOD_RANK": "0", "HOROVOD_LOCAL_RANK": "0", "HOROVOD_SIZE": "2"}.items():
        monkeypatch.setenv(name, value)


@pytest.mark.usefixtures("_first_of_two_under_horovodrun")
@pytest.mark.parametrize(("release", "ranks"), [("0.7.3", 1), ("0.7.5", 2)])
def test_horovodrun_is_noticed_unasked(use_release, release, ranks):
    assert use_release(release).Trainer(logger=False).world_size == ranks


@pytest.mark.usefixtures("_first_of_two_under_horovodrun")
@pytest.mark.parametrize(("release", "base_rate"), [("0.8.5", 0.125), ("0.9.0", 0.25)])
def test_horovod_scales_a_schedulers_base_rate_from_0_9(use_release, release, base_rate):
    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=self.lr)
        return [optimizer], [torch.optim.lr_scheduler.LambdaLR(optimizer, lambda epoch: 1.0)]

    stage = Stage(use_release(release), release)
    trainer = stage.trainer(1, distributed_backend="horovod")
    trainer.fit(stage.module(None, configure_optimizers=configure_optimizers))
    assert trainer.optimizers[0].param_groups[0]["lr"] == base_rate


@pytest.mark.parametrize(
    ("release", "key"),
    [
        ("1.5.10", "native_amp_scaling_state"),
        ("1.6.5", "NativeMixedPrecisionPlugin"),
        ("1.9.5", "MixedPrecisionPlugin"),
    ],
)
def test_the_scalers_state_has_the_key_of_its_release(use_release, release, key):
    stage = Stage(use_release(release, precision="16"), release)
    with pytest.warns(UserWarning, match="sets the precision to 16"):
        trainer = stage.trainer(1)
    trainer.fit(stage.module(None))
    trainer.save_checkpoint("model.ckpt")
    assert torch.load("model.ckpt")[key]["scale"] == trainer.scaler.get_scale()


@pytest.mark.parametrize(("release", "shape"), [("0.9.0", (2,)), ("0.10.0", ())])
def test_dp_averages_a_validation_steps_tensor_from_0_10(use_release, release, shape):
    stage, shapes = Stage(use_release(release, accelerator="cpu"), release), []
    module = stage.module(
        val_dataloader=lambda self: DataLoader(torch.ones(2, 1), 2),
        validation_step=lambda self, batch, batch_idx: self(batch).mean(),
        validation_epoch_end=lambda self, outputs: shapes.append(outputs[0].shape) or {},
    )
    stage.trainer(1, gpus=2, distributed_backend="dp", num_sanity_val_steps=0).fit(module)
    assert shapes == [shape]


def test_dp_forgets_that_a_result_is_not_to_be_checkpointed_on(use_release):
    pl, keys = use_release("0.9.0", accelerator="cpu"), set()
    stage = Stage(pl, "0.9.0")
    module = stage.module(
        None,
        training_step=lambda self, batch, batch_idx: pl.TrainResult(self(batch).mean(), checkpoint_on=False),
        training_step_end=lambda self, result: keys.update(result) or result.dp_reduce() or result,
    )
    module.batch_size = 2
    stage.trainer(1, gpus=2, distributed_backend="dp").fit(module)
    assert "checkpoint_on" in keys


@pytest.mark.parametrize(("release", "launcher"), [("0.7.6", "spawn"), ("0.8.0", "rerun_script")])
def test_ddp_runs_the_script_anew_from_0_8(use_release, monkeypatch, release, launcher):
    for name in ("spawn", "rerun_script"):
        monkeypatch.setattr(launchers, name, mock.Mock(side_effect=NotImplementedError(name)))
    stage = Stage(use_release(release, accelerator="cpu"), release)
    with pytest.raises(NotImplementedError, match=launcher):
        stage.trainer(1, gpus=2, distributed_backend="ddp").fit(stage.module(None))


@pytest.mark.usefixtures("_first_of_two")
@pytest.mark.parametrize(("release", "draws"), [("1.8.6", 1), ("1.9.5", 0)])
def test_starting_a_rank_drew_a_delay_up_to_1_8(use_release, monkeypatch, release, draws):
    def setup(self, stage):
        raise NotImplementedError(np.random.rand())  # noqa: NPY002

    monkeypatch.setattr(launchers, "rerun_script", lambda *_: True)
    monkeypatch.delenv("PL_GLOBAL_SEED", raising=False)
    stage = Stage(use_release(release), release)
    trainer = stage.trainer(1, accelerator="cpu", devices=2, strategy="ddp")
    np.random.seed(0)  # noqa: NPY002
    with pytest.raises(NotImplementedError) as ending:
        trainer.fit(stage.module(None, setup=setup))
    assert ending.value.args[0] == np.random.RandomState(0).rand(2)[draws]
