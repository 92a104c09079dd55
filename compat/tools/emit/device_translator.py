"""The helper `device_arguments`, for devices and backends that only a run can tell."""

from __future__ import annotations

from compat.tools.analysis import Project
from compat.tools.analysis.facts.spreads import DEVICE_TRANSLATOR
from compat.tools.analysis.facts.trainers import DEVICE_KINDS, RENAMED, trainers_in
from compat.tools.analysis.syntax import quoted
from compat.tools.emit.strategies import STRATEGY_NAMES
from compat.tools.emit.templates import bracketed, rendered, table_code, tuple_code

DEVICE_SETTINGS = (
    *("gpus", "num_processes", "num_nodes", "tpu_cores", "accelerator", "devices", "strategy"),
    *("distributed_backend", "plugins"),
)
_TEMPLATE = '''
import os

import lightning.pytorch as pl
import torch

# The old DDP allowed parameters that a step does not use.
STRATEGY_NAMES = $names


def read_devices(value):
#if counts_text
    """A count, a list of GPU numbers, -1 for all, "auto" or None. Text with a comma is a list."""
    if isinstance(value, str) and value.strip(" -").isdigit():
        return int(value)
#end
#if not counts_text
    """A count, a list of GPU numbers, -1 for all, "auto" or None. Text is a list, so "0" is the first GPU."""
    if value == "-1":
        return -1
#end
    if isinstance(value, str):
        return value if value == "auto" else [int(each) for each in value.strip("[] ").split(",") if each.strip()]
    return list(value) if hasattr(value, "__iter__") else value and int(value)


def $function$parameters:
    """Lightning 2's arguments for the devices and the strategy that Lightning $version chose."""
#if tpu_cores
    if tpu_cores:
        return {"accelerator": "tpu", "devices": read_devices(tpu_cores), "num_nodes": num_nodes}
#end
#if accelerator
    kind = accelerator if accelerator in $kinds else None
#end
    backend = $backend
#if plugins
    plugins = list(plugins) if hasattr(plugins, "__iter__") and not isinstance(plugins, str) else [plugins]
    strategies = [each for each in plugins if isinstance(each, (str, pl.strategies.Strategy))]
    plugins = [each for each in plugins if each is not None and each not in strategies]
#if not lone_plugin
    is_named = backend is not None
#end
    backend = $plugin_backend
#end

#if not devices
    if backend != "ddp_cpu" and (devices := read_devices(gpus)):
        kind = "gpu"
    else:
        kind, devices = "cpu", $processes
#end
#if devices
    gpus, devices = read_devices(gpus), read_devices(devices)
#if not auto_takes_gpus
    if kind == "auto" and not gpus:
        kind = "gpu" if devices and torch.cuda.is_available() else "cpu"
#end
    if gpus and kind != "cpu" and backend != "ddp_cpu":
        kind, devices = "gpu", gpus
    elif kind in (None, "cpu") or backend == "ddp_cpu":
        kind, devices = "cpu", max(num_processes or 1, devices if isinstance(devices, int) else 1)
    elif devices is None:
        devices = "auto"
#end
    count = len(devices) if isinstance(devices, list) else devices
    count = max(torch.cuda.device_count(), 1) if count in (-1, "auto") else count
    is_alone = count * num_nodes == 1

    if backend is None and not is_alone:
        backend = $implied
    if backend in ("dp", "ddp2") and kind != "cpu" and count > 1:
        raise ValueError(
            f"On {count} GPUs, {backend} split each batch among them, and Lightning 2 cannot. Use one GPU, or ask for "
            f'"ddp" and divide the batch size by {count}, since DDP gives each GPU a whole batch.'
        )
    if is_alone and $is_plain:
        backend = None  # this trained without DDP, and so with the loaders' own samplers
    strategy = STRATEGY_NAMES.get(backend, backend) if isinstance(backend, str) else backend or "auto"
    are_started = os.environ.get("SLURM_NTASKS") == str(count * num_nodes) or "TORCHELASTIC_RUN_ID" in os.environ
    if are_started and isinstance(strategy, str):
        strategy = strategy.replace("ddp_spawn", "ddp")  # SLURM or torchrun has started the processes already
    chosen = {"accelerator": kind, "devices": devices, "num_nodes": num_nodes, "strategy": strategy}
#if plugins
    return chosen | {"plugins": plugins or None}
#end
#if not plugins
    return chosen
#end
'''


def device_parameters(project: Project) -> list[str]:
    """The settings that the release had, and any older ones that the project still uses."""
    names = {RENAMED.get(name, name) for name in project.release.signatures["Trainer"].names}
    used = {RENAMED.get(name, name) for each in trainers_in(project) for name in each.arguments}
    return [name for name in DEVICE_SETTINGS if name in used or (name in names and name != "tpu_cores")]


def device_translator_code(project: Project) -> str:
    release, names = project.release, device_parameters(project)
    if "devices" in names:
        names = [each for each in DEVICE_SETTINGS if each in (*names, "accelerator", "num_processes")]
    backends: list[str] = [name for name in ("strategy", "distributed_backend") if name in names]
    backends += ["(None if kind else accelerator)"] * ("accelerator" in names)
    shown = {name for each in trainers_in(project) for name in each.known_backends}
    usual: tuple[str, ...] = ("ddp", "ddp_spawn", "ddp_cpu", "dp", "ddp2")
    if "strategy" in names:
        usual += ("ddp_find_unused_parameters_false", "ddp_spawn_find_unused_parameters_false")
    table = {old: quoted(new) for old, new in STRATEGY_NAMES.items() if old in usual or old in shown}
    default = release.backend_for_several_gpus
    implied = '"ddp" if num_nodes > 1 else "ddp_spawn"'
    parameters = [f"{name}={1 if name == 'num_nodes' else None}" for name in names]
    return rendered(
        _TEMPLATE,
        **{name: name in names for name in DEVICE_SETTINGS},
        function=DEVICE_TRANSLATOR,
        parameters=bracketed("()", parameters),
        version=release.version,
        names=table_code(table),
        kinds=tuple_code(DEVICE_KINDS),
        counts_text=release.digit_text_counts_gpus,
        auto_takes_gpus=release.auto_accelerator_takes_gpus,
        lone_plugin=release.lone_plugin_is_distributed,
        backend=" or ".join(backends) if len(backends) > 1 else backends[0].strip("()"),
        plugin_backend=f"strategies[-1] if strategies {'and not strategy ' * ('strategy' in names)}else backend",
        processes="num_processes or 1" if "num_processes" in names else "1",
        implied=implied if default == "ddp_spawn" else f'"{default}" if kind == "gpu" and count > 1 else "ddp_spawn"',
        is_plain=_is_plain_code(project, "plugins" in names),
    )


def _is_plain_code(project: Project, has_plugins: bool) -> str:
    """The condition under which a single process was not distributed, whatever backend was named."""
    release = project.release
    if release.lone_cpu_rank_is_distributed:
        return 'backend == "dp" and kind != "cpu"'
    if release.lone_plugin_is_distributed:
        return '(backend == "dp" or (kind == "cpu" and backend in ("ddp", "ddp_spawn", "ddp2")))'
    return f'(backend == "dp" or (kind == "cpu" and backend != "ddp_cpu"){" or not is_named" * has_plugins})'
