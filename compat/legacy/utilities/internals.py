"""Helpers of Lightning's own code that public projects import, most of them for a callback that they copied."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, MutableMapping
from dataclasses import fields
from typing import Any

import torch
from lightning.fabric.utilities.cloud_io import get_filesystem
from torch import Tensor

from compat.bridge.schedulers import SchedulerConfig, scheduler_entries
from compat.checkpoints.loading import load_checkpoint
from compat.errors import MisconfigurationException
from compat.legacy.module.rebuilding import rebuild_from
from compat.legacy.utilities.parsing import AttributeDict
from compat.loop.optimization.optimizers import Configured, configure, optimizer_index, scheduler_entry
from compat.releases import active_release

PRIMITIVE_TYPES = (bool, int, float, str)
ALLOWED_CONFIG_TYPES = (AttributeDict, MutableMapping, Namespace)
ANYTHING = Any  # for the aliases that only annotations use
torch_inf = torch.tensor(torch.inf)
min_seed_value, max_seed_value = 0, 2**32 - 1


class TensorRunningAccum:
    """The last `window_length` tensors that were appended. Each answer is None until there is one."""

    def __init__(self, window_length: int) -> None:
        self.window_length = window_length
        self._window: list[Tensor] = []

    def reset(self, window_length: int | None = None) -> None:
        self.window_length, self._window = window_length or self.window_length, []

    def append(self, x: Tensor) -> None:
        self._window = [*self._window, x.detach().float().clone()][-self.window_length :]

    def last(self) -> Tensor | None:
        return self._window[-1] if self._window else None

    def mean(self) -> Tensor | None:
        return torch.stack(self._window).mean() if self._window else None

    def min(self) -> Tensor | None:
        return torch.stack(self._window).min() if self._window else None

    def max(self) -> Tensor | None:
        return torch.stack(self._window).max() if self._window else None


class AllGatherGrad:
    """`apply` stacks the tensor of each rank, and gradients flow back to all of them."""

    @staticmethod
    def apply(tensor: Tensor, group: Any = None) -> Tensor:
        from torch.distributed.nn.functional import all_gather

        return torch.stack(all_gather(tensor.contiguous(), group or torch.distributed.group.WORLD))


def default_scheduler_config() -> dict[str, Any]:
    entry = scheduler_entry(Namespace(step=None), active_release()) | {"scheduler": None}
    return entry | {"opt_idx": None} if active_release().schedulers_take_turns else entry


def scheduler_configs(schedulers: Iterable[Any], monitor: str | None = None) -> list[SchedulerConfig]:
    entries = scheduler_entries(schedulers, monitor, active_release())
    names = [field.name for field in fields(SchedulerConfig)]
    return [SchedulerConfig(**{name: entry[name] for name in names if name in entry}) for entry in entries]


def set_optimizer_indices(optimizers: list[Any], lr_scheduler_configs: Iterable[SchedulerConfig]) -> None:
    for config in lr_scheduler_configs:
        config.opt_idx = optimizer_index(vars(config), optimizers)


def configured_optimizers(model: Any) -> Configured:
    optimizers, entries, frequencies = configure(model, active_release())
    configs = scheduler_configs(entries)
    set_optimizer_indices(optimizers, configs)
    return optimizers, configs, frequencies


def load_state(cls: type, checkpoint: dict[str, Any], strict: bool | None = None, **keywords: Any) -> Any:
    return rebuild_from(cls, active_release(), checkpoint, (), keywords, strict=strict is not False)


def is_fault_tolerant() -> bool:
    return False


def convert_zero_checkpoint(checkpoint_dir: Any, output_file: Any, tag: str | None = None) -> dict[str, Any]:
    """What a run here saves is one whole file already, and is copied."""
    if get_filesystem(checkpoint_dir).isdir(checkpoint_dir):
        raise MisconfigurationException(
            f"{checkpoint_dir} holds DeepSpeed's shards, which are not supported. Join them with the zero_to_fp32.py "
            "in it."
        )
    checkpoint = load_checkpoint(checkpoint_dir, "cpu")
    torch.save(checkpoint, output_file)
    return checkpoint
