"""Training on one device, whatever a script asks for, and noting what it asked for.

A recording follows one process. A script that asks for DDP keeps it, with one rank.
"""

from __future__ import annotations

import dataclasses
import importlib
import re
import sys
from types import ModuleType
from typing import Any, NamedTuple

from ...drift.patching import Changes
from ..observer.intercept import intercept
from ..observer.recorder import TRAINER_MODULES
from ..observer.trainers import AnyTrainer

_PRECISIONS = {"64": "64-true", "32": "32-true", "16": "16-mixed", "bf16": "bf16-mixed"}
_OUR_HARDWARE = "compat.legacy.trainer.parts.hardware"
_STOCK_TRAINERS = ("lightning.pytorch.trainer.trainer", "pytorch_lightning.trainer.trainer")
_SPAWNING = re.compile(r"^ddp_(spawn|fork|notebook)")


class Asked(NamedTuple):
    """By one Trainer."""

    on_gpus: bool
    devices: int
    nodes: int
    is_parallel_in_one_process: bool  # as under `dp`
    precision: str | None  # "64", "32", "16" or "bf16"; None where a plugin may decide
    syncs_batch_norm: bool = False  # between several ranks
    spawns: bool = False

    def __str__(self) -> str:
        devices = f"{self.devices} GPU{'s' * (self.devices > 1)}" if self.on_gpus else "the CPU"
        parts = [devices if self.on_gpus or self.devices == 1 else f"{self.devices} processes on the CPU"]
        parts += ["that share each batch in one process"] * self.is_parallel_in_one_process
        parts += [f"on each of {self.nodes} nodes"] * (self.nodes > 1)
        parts += ["with sync_batchnorm"] * self.syncs_batch_norm
        return " ".join(parts + [f"in precision {self.precision}"] * (self.precision not in (None, "32")))

    @property
    def needs_gpus_halves(self) -> bool:
        """Where the CPU stands in, float32 does too: Lightning 2 has no float16 there."""
        return self.on_gpus and self.precision in ("16", "bf16")

    def agrees_with(self, other: Asked) -> bool:
        """Whether `other`, the migrated code's, asks for all that this does."""
        precisions = {self.precision, other.precision} - {None}
        has_lost_sync = self.syncs_batch_norm and not other.syncs_batch_norm
        return self[:4] == other[:4] and not has_lost_sync and (len(precisions) < 2 or not self.on_gpus)


def confine_our_trainer(changes: Changes, asked: list[Asked], accelerator: str | None) -> None:
    """`run`'s settings, which ask for one device, do the rest."""
    nodes, syncs = 1, False

    def choose(original: Any, hardware: Any) -> None:
        nonlocal nodes, syncs
        trainer = hardware._trainer
        nodes, syncs = trainer.num_nodes, bool(trainer.sync_batchnorm)
        trainer.num_nodes, trainer.sync_batchnorm = 1, False
        original(hardware)

    def plan(original: Any, *, overrides: Any, **request: Any) -> Any:
        anywhere = dataclasses.replace(overrides, devices=None, accelerator="cpu")
        wanted = original(**{**request, "nodes": nodes, "picks_free_gpus": False}, overrides=anywhere)
        devices, has_ranks = len(wanted.devices), wanted.processes * nodes > 1
        asked.append(
            Asked(
                bool(wanted.gpu_ids),
                devices,
                nodes,
                devices > wanted.processes,
                None,
                syncs and has_ranks,
                wanted.spawns,
            )
        )
        request |= {"backend": wanted.backend, "lone_rank_is_distributed": wanted.is_distributed}
        return original(**request, overrides=overrides)

    def precision(original: Any, *args: Any) -> str:
        asked[-1] = asked[-1]._replace(precision=original(*args))
        return "32" if accelerator == "cpu" and asked[-1].needs_gpus_halves else str(asked[-1].precision)

    def confine(module: ModuleType) -> None:
        changes.intercept(module.Hardware, "choose", choose)
        changes.intercept(module, "make_plan", plan)
        changes.intercept(module, "asked_precision", precision)

    changes.when_imported([_OUR_HARDWARE], confine)


def confine_stock_trainer(changes: Changes, asked: list[Asked], accelerator: str | None, precision: str | None) -> None:
    """A request that Lightning 2 would refuse on any machine is passed on as it is, to be refused."""

    def construct(original: Any, trainer: AnyTrainer, /, *args: Any, **given: Any) -> None:
        on_gpus = _asks_for_gpus(given)
        devices = _devices_in(given.get("devices", "auto"), on_gpus)
        if devices and not args and _is_known(given.get("accelerator", "auto")):
            written = re.sub("-(true|mixed)", "", str(given.get("precision") or 32))
            nodes = given.get("num_nodes", 1)
            known = None if given.get("plugins") else written
            asked.append(Asked(on_gpus, len(devices), nodes, False, known, bool(given.get("sync_batchnorm"))))
            stays_on_gpu = on_gpus if accelerator is None else accelerator == "gpu"
            given |= {
                "devices": devices[:1] if stays_on_gpu and on_gpus else 1,
                "num_nodes": 1,
                "sync_batchnorm": False,
            }
            given["strategy"] = _lone_strategy(given.get("strategy", "auto"), len(devices) * nodes, stays_on_gpu)
            given |= {"accelerator": accelerator} if accelerator else {}
            if precision or (accelerator == "cpu" and asked[-1].needs_gpus_halves):
                given["precision"] = _PRECISIONS[precision or "32"]
        original(trainer, *args, **given)
        for callback in vars(trainer)["callbacks"] if on_gpus and accelerator == "cpu" else ():
            if type(callback).__name__ == "DeviceStatsMonitor":  # which needs psutil for the CPU
                callback._cpu_stats = False

    changes.when_imported(_STOCK_TRAINERS, lambda module: intercept(changes, module.Trainer, "__init__", construct))


def _is_known(accelerator: Any) -> bool:
    return accelerator in ("auto", "cpu", "gpu", "cuda") or type(accelerator).__name__.endswith("Accelerator")


def _asks_for_gpus(given: dict[str, Any]) -> bool:
    named = given.get("accelerator", "auto")
    if named == "auto":
        return bool(sys.modules["torch"].cuda.is_available())
    return named in ("gpu", "cuda") or type(named).__name__ == "CUDAAccelerator"


def _devices_in(devices: Any, on_gpus: bool) -> list[int]:
    """Their numbers, as Lightning 2 reads the argument. None of them if it refuses that."""
    if isinstance(devices, str) and re.fullmatch(r"-?\d+", devices.strip()):
        devices = int(devices)
    if devices == "auto" or (on_gpus and devices == -1):
        return list(range(max(sys.modules["torch"].cuda.device_count(), 1) if on_gpus else 1))
    if isinstance(devices, int):
        return list(range(devices))
    if isinstance(devices, str):
        devices = [int(each) if each.strip().isdecimal() else None for each in devices.split(",") if each]
    is_list = on_gpus and hasattr(devices, "__iter__") and all(type(each) is int for each in devices)
    return list(devices) if is_list else []


def _lone_strategy(strategy: Any, ranks: int, on_gpu: bool) -> Any:
    if isinstance(strategy, str):
        return "ddp" if strategy == "auto" and ranks > 1 else _SPAWNING.sub("ddp", strategy)
    if hasattr(strategy, "_start_method"):
        strategy._start_method = "popen"
        strategy._process_group_backend = strategy._process_group_backend if on_gpu else None
    return strategy


def steady_lone_rank(changes: Changes) -> None:
    """A recording shuffles by one rule on every torch. This is that for DDP's sampler, which has its own seed."""

    def order(original: Any, sampler: Any) -> Any:
        if not sampler.shuffle or sampler.num_replicas > 1:
            return original(sampler)
        source = importlib.import_module("numpy.random").RandomState(sampler.epoch)
        return iter(source.permutation(len(sampler.dataset)).tolist())

    def steady(_: ModuleType) -> None:
        intercept(changes, sys.modules["torch.utils.data"].DistributedSampler, "__iter__", order)

    changes.when_imported(TRAINER_MODULES, steady)  # later than the drift patches, and so in front of them
