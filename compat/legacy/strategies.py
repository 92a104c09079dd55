"""The strategies, plugins and accelerators of 1.x. They hold their options, and `compat.runtime` does the work."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, cast

import torch
from lightning.fabric.plugins import CheckpointIO

from compat.bridge.strategy import StrategyView, not_served
from compat.diagnostics import warn_difference
from compat.errors import MisconfigurationException
from compat.legacy.checkpoint_io import TorchCheckpointIO
from compat.loop.descriptors import forwarded
from compat.releases import active_release
from compat.runtime.distributed import DDPOptions

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


def storage_arguments(storage_options: Any) -> dict[str, Any]:
    is_passed = storage_options is not None or active_release().checkpoint_io_gets_storage_options
    return {"storage_options": storage_options} if is_passed else {}


class Strategy(StrategyView):
    """The object that a script passes as `strategy=` is also what `trainer.strategy` returns."""

    strategy_name: ClassVar[str | None] = None
    cluster_environment: Any = None
    _checkpoint_io: CheckpointIO | None = None
    _given_precision: Any = None
    ddp_options = DDPOptions()
    precision_plugin = forwarded("_trainer.precision_plugin")
    is_distributed = forwarded("_trainer.is_distributed")

    def __init__(self, accelerator: Any = None, checkpoint_io: Any = None, precision_plugin: Any = None) -> None:
        self.accelerator, self._checkpoint_io, self._given_precision = accelerator, checkpoint_io, precision_plugin

    def connect(self, model: Any) -> None:
        """Give the Trainer a module without running it, as scripts do ahead of `save_checkpoint`."""
        cast("Trainer", self._trainer).model = model

    def all_reduce(self, tensor: Any, group: Any = None, reduce_op: Any = "mean") -> Any:
        """The name of `reduce` in the Fabric of 1.9."""
        return self.reduce(tensor, group, reduce_op)

    @property
    def checkpoint_io(self) -> CheckpointIO:
        if self._checkpoint_io is None:
            self._checkpoint_io = TorchCheckpointIO()
        return self._checkpoint_io

    @checkpoint_io.setter
    def checkpoint_io(self, plugin: CheckpointIO | None) -> None:
        self._checkpoint_io = plugin

    def save_checkpoint(self, checkpoint: dict[str, Any], filepath: Any, storage_options: Any = None) -> None:
        if self.is_global_zero:
            self.checkpoint_io.save_checkpoint(checkpoint, filepath, **storage_arguments(storage_options))

    def load_checkpoint(self, checkpoint_path: Any) -> dict[str, Any]:
        return self.checkpoint_io.load_checkpoint(checkpoint_path)

    def remove_checkpoint(self, filepath: Any) -> None:
        if self.is_global_zero:
            self.checkpoint_io.remove_checkpoint(filepath)


class SingleDeviceStrategy(Strategy):
    strategy_name = "single_device"

    def __init__(self, device: Any = "cpu", *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.device = torch.device(device)


class ParallelStrategy(Strategy):
    def __init__(self, *, parallel_devices: Any = None, cluster_environment: Any = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.parallel_devices, self.cluster_environment = parallel_devices, cluster_environment

    @property
    def distributed_sampler_kwargs(self) -> dict[str, int]:
        return {"num_replicas": self.world_size, "rank": self.global_rank}


class DataParallelStrategy(ParallelStrategy):
    strategy_name = "dp"


class HorovodStrategy(ParallelStrategy):
    strategy_name = "horovod"


class _Ranks(ParallelStrategy):
    """The base of the DDP strategies. Unknown keywords go to DistributedDataParallel."""

    def __init__(
        self,
        *,
        process_group_backend: str | None = None,
        timeout: Any = None,
        ddp_comm_state: Any = None,
        ddp_comm_hook: Any = None,
        ddp_comm_wrapper: Any = None,
        model_averaging_period: int | None = None,
        num_nodes: int | None = None,  # The Trainer overwrote this argument and the next.
        sync_batchnorm: bool | None = None,
        **kwargs: Any,
    ) -> None:
        if model_averaging_period is not None:
            raise MisconfigurationException(
                "Post-local SGD is not supported. Remove `model_averaging_period` from the strategy to train with "
                "plain DDP, which averages the gradients in each step and gives other numbers."
            )
        own = ("accelerator", "parallel_devices", "cluster_environment", "checkpoint_io", "precision_plugin")
        super().__init__(**{name: kwargs.pop(name) for name in own if name in kwargs})
        hook = ddp_comm_wrapper(ddp_comm_hook) if ddp_comm_hook and ddp_comm_wrapper else ddp_comm_hook
        self._ddp_kwargs = kwargs
        self.ddp_options = DDPOptions(kwargs, process_group_backend, timeout, hook, ddp_comm_state)


class DDPStrategy(_Ranks):
    strategy_name = "ddp"


class DDP2Strategy(DDPStrategy):
    strategy_name = "ddp2"


class DDPSpawnStrategy(_Ranks):
    strategy_name = "ddp_spawn"

    def __init__(self, *, start_method: str = "spawn", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._start_method = start_method


class Sharded(_Ranks):
    """The ranks share the optimizers' state out, as they did with FairScale. [v1_sharded]"""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if self._ddp_kwargs.get("reduce_fp16"):
            warn_difference(
                "With FairScale, reduce_fp16=True rounded the gradients to 16 bits between the ranks. This run "
                "exchanges them unrounded, so the weights differ slightly from the original run's."
            )
        # The other options of FairScale's wrapper only arranged memory and messages.
        kept = {name: value for name, value in self._ddp_kwargs.items() if name == "broadcast_buffers"}
        self.ddp_options = replace(self.ddp_options, wrapper_arguments=kept, communication_hook=None, is_sharded=True)


def warn_of_sharding(precision: str, nodes: int, *, clips_norm: bool) -> None:
    """Warn in the cases where FairScale did not give DDP's numbers."""
    version = active_release().version
    if clips_norm and precision in ("32", "64"):
        warn_difference(
            f"Under a sharded strategy in full precision, each rank of Lightning {version} clipped its share of the "
            "gradients by that share's norm. This run clips by the norm of all gradients, as DDP does, so the weights "
            "differ from the original run's once `gradient_clip_val` is exceeded."
        )
    if precision in ("16", "mixed") and nodes > 1:
        warn_difference(
            f"Under a sharded strategy on several nodes, Lightning {version} may have rounded the weights to 16 bits "
            "between the ranks. This run exchanges them unrounded, as DDP does, so its numbers may differ slightly."
        )


class DDPShardedStrategy(Sharded, DDPStrategy):
    pass


class DDPSpawnShardedStrategy(Sharded, DDPSpawnStrategy):
    pass


class Accelerator:
    """`trainer.accelerator`. Up to 1.5 scripts asked it what they later asked the strategy."""

    kind: ClassVar[str | None] = None
    _trainer = cast("Trainer", None)  # until a Trainer is built with it

    training_type_plugin = forwarded("_trainer.strategy")
    optimizer_frequencies = forwarded("_trainer.optimizer_frequencies")
    lr_schedulers = forwarded("_trainer._schedulers")

    @property
    def optimizers(self) -> Any:
        return self._trainer.optimizers

    @optimizers.setter
    def optimizers(self, optimizers: list[Any]) -> None:
        self._trainer.optimizers = optimizers
        if self._trainer._release.holds_optimizers == "first_step":
            self._trainer._held_optimizers.keep_despite(optimizers)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or self._trainer is None or not hasattr(self._trainer.strategy, name):
            raise not_served("accelerator", name)
        return getattr(self._trainer.strategy, name)


class CPUAccelerator(Accelerator):
    kind = "cpu"

    @staticmethod
    def is_available() -> bool:
        return True

    @staticmethod
    def auto_device_count() -> int:
        return 1


class CUDAAccelerator(Accelerator):
    kind = "gpu"

    is_available = staticmethod(torch.cuda.is_available)
    auto_device_count = staticmethod(torch.cuda.device_count)
