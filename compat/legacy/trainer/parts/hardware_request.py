"""From the hardware arguments of 1.1 to 1.9, which overlap in many ways, to one request."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from lightning.fabric.plugins import CheckpointIO
from lightning.fabric.plugins.environments import ClusterEnvironment

from compat.errors import MisconfigurationException
from compat.legacy import plain_ddp, strategies
from compat.legacy.checkpoint_io import TorchCheckpointIO
from compat.legacy.precision_plugins import PrecisionPlugin
from compat.legacy.unserved import why_hardware_is_unserved
from compat.releases import Release
from compat.runtime.plan import Plan

_KINDS = {"cpu": "cpu", "gpu": "gpu", "cuda": "gpu", "auto": "auto"}
_STRATEGIES: dict[str, type[strategies.Strategy]] = {
    "dp": strategies.DataParallelStrategy,
    "ddp": strategies.DDPStrategy,
    "ddp2": strategies.DDP2Strategy,
    "ddp_sharded": strategies.DDPShardedStrategy,
    "ddp_sharded_spawn": strategies.DDPSpawnShardedStrategy,
    "horovod": strategies.HorovodStrategy,
    **dict.fromkeys(("ddp_spawn", "ddp_cpu", "ddp_fork", "ddp_notebook"), strategies.DDPSpawnStrategy),
}
_FIND_UNUSED = "_find_unused_parameters_"
_CALLED_METHODS = ("save_checkpoint", "load_checkpoint", "remove_checkpoint")


@dataclass(frozen=True)
class Request:
    gpus: Any
    processes: int
    backend: str | None
    lone_rank_is_distributed: bool = False
    strategy: strategies.Strategy | None = None
    environment: ClusterEnvironment | None = None
    checkpoint_io: CheckpointIO | None = None
    precision_plugin: PrecisionPlugin | None = None


def read_request(given: Mapping[str, Any], release: Release) -> Request:
    if given.get("ipus"):
        raise _unserved("ipus")
    plugins = given.get("plugins") or []
    plugins = list(plugins) if isinstance(plugins, Sequence) and not isinstance(plugins, str) else [plugins]
    environment = next((each for each in plugins if isinstance(each, ClusterEnvironment)), None)
    savers = [each for each in plugins if isinstance(each, CheckpointIO)]
    precisions = [each for each in plugins if isinstance(each, PrecisionPlugin)]
    plugins = [each for each in plugins if not isinstance(each, (CheckpointIO, PrecisionPlugin))]
    accelerator = given.get("accelerator")
    kind = _kind_of(accelerator)
    # In rising order of precedence.
    named = [None if kind else accelerator, given.get("distributed_backend"), *plugins, given.get("strategy")]
    named = [each.lower() if isinstance(each, str) else each for each in named if each and each is not environment]
    strategy = [None, *(_strategy_for(each) for each in named if each != "auto")][-1]
    if strategy is not None:
        environment = environment or strategy.cluster_environment
        kind = kind or _kind_of(strategy.accelerator)
        savers += [] if strategy._checkpoint_io is None else [strategy._checkpoint_io]
        precisions += [] if strategy._given_precision is None else [strategy._given_precision]
    saver = _only(CheckpointIO, [each for each in savers if type(each) is not TorchCheckpointIO] or savers[:1])
    if (precision := _only(PrecisionPlugin, precisions)) is not None:
        _refuse_overrides(precision)
    if environment is not None and not isinstance(environment, ClusterEnvironment):
        raise _unserved(environment)

    gpus, processes = _devices("cpu" if "ddp_cpu" in named else kind, given, strategy, release)
    backend = _backend(strategy)
    if "ddp_cpu" in named and backend == "ddp_spawn":
        backend = "ddp_cpu"
    is_object = any(each is strategy or _FIND_UNUSED in str(each) for each in named)  # such a name stood for one
    is_distributed = release.lone_cpu_rank_is_distributed or (is_object and release.lone_plugin_is_distributed)
    if isinstance(strategy, strategies.Sharded) and release.lone_sharded_rank_is_distributed:
        is_distributed = True
    elif not gpus and backend == "dp" and given.get("strategy") and kind and release.cpu_dp_runs_alone:
        backend, processes = None, 1
    elif not gpus and backend in ("dp", "ddp", "ddp2") and not is_object:
        backend = "ddp_spawn" if release.cpu_ranks_are_spawned else "ddp"
    elif is_object and len(named) == 1 and gpus in (1, [0]) and not release.lone_plugin_is_distributed:
        backend = None
    is_distributed &= backend is not None
    return Request(gpus, processes, backend, is_distributed, strategy, environment, saver, precision)


def _only(kind: type, plugins: list[Any]) -> Any:
    if wrong := [each for each in plugins if not isinstance(each, kind)]:
        raise _unserved(wrong[0])
    if len(set(map(id, plugins))) > 1:
        raise MisconfigurationException(f"Give one {kind.__name__}, either in `plugins` or to the strategy.")
    return next(iter(plugins), None)


def asked_precision(argument: int | str, request: Request, plan: Plan, release: Release) -> str:
    """A plugin overrides the argument."""
    if request.precision_plugin is not None:
        return str(request.precision_plugin.precision_on("cuda" if plan.gpu_ids else "cpu"))
    return "bf16" if str(argument) == "16" and release.cpu_half_is_bfloat and not plan.gpu_ids else str(argument)


def shown_strategy(
    request: Request, plan: Plan, device: torch.device, environment: ClusterEnvironment, owner: Any
) -> strategies.Strategy:
    """The given strategy if the plan has kept to it, and else one of the plan's class."""
    is_single, given = plan.mode == "single" or plan.backend is None, request.strategy
    implied = strategies.SingleDeviceStrategy(device) if is_single else _STRATEGIES[str(plan.backend)]()
    strategy = given if given is not None and isinstance(given, type(implied)) else implied
    if given is not None:
        strategy.ddp_options = given.ddp_options
    accelerator = strategies.CUDAAccelerator() if device.type == "cuda" else strategies.CPUAccelerator()
    strategy.accelerator, strategy.cluster_environment = accelerator, environment
    strategy._checkpoint_io = request.checkpoint_io
    strategy._trainer = accelerator._trainer = owner
    return strategy


def _unserved(subject: Any) -> MisconfigurationException:
    if isinstance(subject, type):
        return MisconfigurationException(f"Pass the Trainer an instance, not the class: {subject.__name__}().")
    if not isinstance(subject, str):
        name = type(subject).__name__
        return MisconfigurationException(f"`{name}` is not supported. {why_hardware_is_unserved(name)}")
    choices = f"Give a strategy ({', '.join(_STRATEGIES)}) or an accelerator ({', '.join(_KINDS)})."
    return MisconfigurationException(f"`{subject}` is not supported. {why_hardware_is_unserved(subject, choices)}")


def _kind_of(accelerator: Any) -> str | None:
    if isinstance(accelerator, strategies.Accelerator):
        _refuse_overrides(accelerator)
        return accelerator.kind
    return _KINDS.get(accelerator.lower()) if isinstance(accelerator, str) else None


def _strategy_for(given: Any) -> strategies.Strategy:
    if isinstance(given, strategies.Strategy) and given.strategy_name is not None:
        _refuse_overrides(given)
        return given
    name, _, finds_unused = given.partition(_FIND_UNUSED) if isinstance(given, str) else ("", "", "")
    if name.startswith(plain_ddp.NAMES):
        return plain_ddp.ddp_in_place_of(name)
    if name not in _STRATEGIES or finds_unused not in ("", "true", "false"):
        raise _unserved(given)
    options: dict[str, Any] = {"find_unused_parameters": finds_unused == "true"} if finds_unused else {}
    if name in ("ddp_fork", "ddp_notebook"):
        options["start_method"] = "fork"
    return _STRATEGIES[name](**options)


def _refuse_overrides(given: Any) -> None:
    """Refuse a subclass with methods of its own, since only those for checkpoints would be called."""
    for cls in type(given).__mro__:
        own = [name for name, value in vars(cls).items() if hasattr(value, "__get__") and not name.startswith("__")]
        own = [name for name in own if name not in _CALLED_METHODS]
        if own and not cls.__module__.startswith(("compat.", "builtins")):
            raise MisconfigurationException(
                f"{cls.__name__} defines {', '.join(own)}, and strategies, accelerators and precision plugins of your "
                "own are not supported. Pass the options to Lightning's own class, and move the rest into the "
                "module's hooks."
            )


def _backend(strategy: strategies.Strategy | None) -> str | None:
    if strategy is None or isinstance(strategy, strategies.SingleDeviceStrategy):
        return None
    return "ddp_fork" if getattr(strategy, "_start_method", None) == "fork" else strategy.strategy_name


def _devices(
    kind: str | None, given: Mapping[str, Any], strategy: strategies.Strategy | None, release: Release
) -> tuple[Any, int]:
    """The GPUs in any old spelling, and the number of processes for a run without them."""
    gpus, devices = (_spelled(given.get(name), release) for name in ("gpus", "devices"))
    processes = given.get("num_processes") or 1
    placed = [strategy.device] if isinstance(strategy, strategies.SingleDeviceStrategy) else None
    if placed := placed or getattr(strategy, "parallel_devices", None):
        on_gpus = [each.index or 0 for each in map(torch.device, placed) if each.type == "cuda"]
        return on_gpus or None, len(placed)
    if gpus and kind != "cpu":
        return gpus, 1
    if kind == "auto" and torch.cuda.is_available() and (devices is not None or release.auto_accelerator_takes_gpus):
        kind = "gpu"
    if kind == "gpu":
        if devices is not None and not devices:
            raise MisconfigurationException(f'accelerator="gpu" needs at least one GPU in `devices`; got {devices!r}.')
        return -1 if devices in (None, "auto") else devices, 1
    if processes > 1 or devices in (None, "auto", -1):
        return None, processes
    count = int(devices) if str(devices).isdigit() else len(devices) if isinstance(devices, list) else 0
    if count < 1:
        raise MisconfigurationException(
            f'On the CPU, `devices` is a number of processes; got {devices!r}. For GPUs, add accelerator="gpu".'
        )
    return None, count


def _spelled(devices: Any, release: Release) -> Any:
    text = devices.strip() if isinstance(devices, str) else ""
    if text == "-1" or (text.isdigit() and release.digit_text_counts_gpus):
        return int(devices)
    if callable(devices):  # the default of `--gpus` in 1.1
        return None
    return devices if isinstance(devices, str) or not hasattr(devices, "__iter__") else list(devices)
