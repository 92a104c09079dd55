"""Lightning 2's Trainer arguments, as the old Trainer's settings."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Mapping
from functools import cache
from typing import Any

import torch
from lightning.pytorch import Trainer

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.releases import Release

_ACCELERATORS = ("cpu", "gpu", "cuda", "auto")
_STRATEGIES = {
    "auto": None,
    "ddp": "ddp",
    "ddp_spawn": "ddp_spawn",
    "ddp_find_unused_parameters_true": "ddp",
}
_PRECISIONS = {"32-true": 32, "32": 32, "16-mixed": 16, "16": 16, "bf16-mixed": "bf16", None: 32}
# Each switch, and the setting that it turns off.
_SWITCHES: dict[str, tuple[str, Any]] = {
    "enable_checkpointing": ("checkpoint_callback", False),
    "enable_progress_bar": ("progress_bar_refresh_rate", 0),
    "enable_model_summary": ("weights_summary", None),
    "use_distributed_sampler": ("replace_sampler_ddp", False),
}
_NO_EFFECT = ("inference_mode", "limit_predict_batches")  # evaluation runs under no_grad, and there is no predict
_NONE_IS_DEFAULT = ("val_check_interval", "gradient_clip_val", "max_epochs", "min_epochs")
NEW_SETTINGS = {"max_time": None, "detect_anomaly": False, "gradient_clip_algorithm": None}


@cache
def modern_names() -> frozenset[str]:
    return frozenset(inspect.signature(Trainer.__init__).parameters) - {"self"}


def is_written_out(given: Mapping[str, Any], release: Release) -> bool:
    """Whether the script chose these arguments. In a whole Namespace, `strategy` or `devices` may be its own flag."""
    return given.keys() <= modern_names() | release.signatures["Trainer"].defaults.keys()


def translate(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The arguments that the old Trainer knows, and the settings that the others stand for."""
    old = {name: value for name, value in given.items() if not (name in _NONE_IS_DEFAULT and value is None)}
    settings = {name: old.pop(name) for name in NEW_SETTINGS if name in old}
    if settings.get("gradient_clip_algorithm") not in (None, "norm", "value"):
        raise MisconfigurationException('gradient_clip_algorithm must be "norm" or "value".')
    for name in _NO_EFFECT:
        old.pop(name, None)
    if old.pop("barebones", False):
        old |= {"logger": False, "num_sanity_val_steps": 0}
        old |= dict.fromkeys(_SWITCHES.keys() - {"use_distributed_sampler"}, False)
    for name, (setting, off) in _SWITCHES.items():
        if old.pop(name, True) is False:
            settings[setting] = off

    if old.get("precision", 32) in _PRECISIONS:
        old = {name: _PRECISIONS[value] if name == "precision" else value for name, value in old.items()}
    if old.get("max_steps") == -1:
        del old["max_steps"]
    if old.get("max_epochs") == -1:
        warn_user("max_epochs=-1 trains without a limit, as in Lightning 2. The old releases trained nothing.")
        old["max_epochs"] = sys.maxsize
    if "reload_dataloaders_every_n_epochs" in old:
        _refuse_unless(old, "reload_dataloaders_every_n_epochs", (0, 1))
        settings["reload_dataloaders_every_epoch"] = bool(old.pop("reload_dataloaders_every_n_epochs"))
    for name, default in (("enable_autolog_hparams", True), ("model_registry", None)):
        _refuse_unless(old, name, (default,))
        old.pop(name, None)
    return old, settings | _hardware(old)


def translate_foreign(given: Mapping[str, Any], release: Release) -> tuple[dict[str, Any], dict[str, Any]]:
    """As `translate`, for a release that has some of Lightning 2's arguments itself, with its own meaning."""
    known = release.signatures["Trainer"].defaults
    foreign = {name for name in given if name in modern_names() and name not in known}
    if "devices" not in known and ("devices" in given or given.get("accelerator") in _ACCELERATORS):
        foreign |= given.keys() & {"accelerator", "gpus"}
    if given.get("precision") in ("32-true", "16-mixed", "bf16-mixed"):
        foreign.add("precision")
    old, settings = translate({name: given[name] for name in foreign})
    return {name: value for name, value in given.items() if name not in foreign} | old, settings


def _refuse_unless(given: Mapping[str, Any], name: str, served: tuple[Any, ...]) -> None:
    if name in given and given[name] not in served:
        raise MisconfigurationException(
            f"The old Trainer takes {name} only as {' or '.join(map(repr, served))}, not {given[name]!r}. For other "
            "values, use Lightning 2's Trainer: trainer.fit(compat.adapt(module))."
        )


def _hardware(old: dict[str, Any]) -> dict[str, Any]:
    """Takes `accelerator`, `devices` and `strategy` out of `old`. In 1.0 `accelerator` named the backend, and stays."""
    settings = {}
    _refuse_unless(old, "strategy", tuple(_STRATEGIES))
    if "strategy" in old:
        settings["distributed_backend"] = _STRATEGIES[old.pop("strategy")]
    if old.get("accelerator") not in _ACCELERATORS and "devices" not in old:
        return settings
    _refuse_unless(old, "accelerator", _ACCELERATORS)
    accelerator, devices = old.pop("accelerator", "auto"), old.pop("devices", "auto")
    if isinstance(devices, str) and devices.strip().isdigit():
        devices = int(devices)  # a count in Lightning 2, where the old `gpus` read an index
    if devices != "auto" and old.get("gpus"):
        raise MisconfigurationException("Give either `gpus` or `devices`, not both.")
    if accelerator == "cpu" or (accelerator == "auto" and not torch.cuda.is_available()):
        return settings | {"gpus": None, "num_processes": 1 if devices in ("auto", -1) else devices}
    return settings | {"gpus": (old.get("gpus") or -1) if devices == "auto" else devices}
