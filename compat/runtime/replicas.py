"""The forward pass of `dp` and `ddp2`: split the batch, run the step on a copy of the module for each part, gather."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
from torch import nn

from compat.runtime.module_copies import copies_of
from compat.runtime.shards import are_distinct_gpus, gathered, scattered


def run_on_replicas(
    module: nn.Module,
    method: str,
    arguments: tuple[Any, ...],
    devices: Sequence[torch.device],
    *,
    rebuilds_results: bool,
) -> Any:
    """The gathered outputs of `method`, called once for each device with its share of `arguments`.

    `module` is on the first device. Distinct GPUs work at the same time. A device that is repeated, such as the CPU,
    takes its replicas in turn, with the same arithmetic. `rebuilds_results` is true for `dp` from 0.9.0.
    """
    shards = scattered(arguments, devices)
    if len(devices) == 1:
        return getattr(module, method)(*shards[0])
    used = devices[: len(shards)]
    steps = [getattr(replica, method) for replica in copies_of(module, used)]
    run = _in_threads if are_distinct_gpus(used) else _in_turn
    return gathered(run(steps, shards, used), devices[0], rebuilds_results=rebuilds_results)


def _in_turn(steps: Sequence[Callable[..., Any]], shards: Sequence[Any], devices: Sequence[torch.device]) -> list[Any]:
    outputs = []
    for step, shard, device in zip(steps, shards, devices, strict=True):
        with torch.cuda.device(device) if device.type == "cuda" else nullcontext():
            outputs.append(step(*shard))
    return outputs


def _in_threads(
    steps: Sequence[Callable[..., Any]], shards: Sequence[Any], devices: Sequence[torch.device]
) -> list[Any]:
    # torch's threads would forget that autocast is to bfloat16, and would rebuild an error from its text.
    autocast = partial(torch.autocast, "cuda", torch.get_autocast_dtype("cuda"), torch.is_autocast_enabled("cuda"))
    errors: list[Exception] = []

    def work(step: Callable[..., Any], *shard: Any) -> Any:
        try:
            with autocast():
                return step(*shard)
        except Exception as error:
            errors.append(error)

    workers: list[Any] = [partial(work, step) for step in steps]
    outputs = nn.parallel.parallel_apply(workers, shards, devices=devices)
    if errors:
        raise errors[0]
    return outputs
