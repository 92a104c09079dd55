"""From the Trainer's arguments, in any release's spelling, to one checked value for each setting."""

from __future__ import annotations

import difflib
import math
import os
from collections.abc import Mapping, Sequence, ValuesView
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

from compat.bridge.new_parts import arguments as modern
from compat.diagnostics import codes, warn_deprecated, warn_difference, warn_user
from compat.errors import MisconfigurationException, user_error
from compat.io.paths import is_url
from compat.releases import Release
from compat.releases.signatures.trainer import SPELLINGS

# Each other spelling, and the setting that it stands for. Where both are given, the other spelling wins.
RENAMED = {
    **SPELLINGS,
    "add_log_row_interval": "row_log_interval",
    "add_row_log_interval": "row_log_interval",
    "log_every_n_steps": "row_log_interval",
    "flush_logs_every_n_steps": "log_save_interval",
    "accelerator": "distributed_backend",
}
_LIMITS = ("limit_train_batches", "limit_val_batches", "limit_test_batches")
_SHARES = ("overfit_pct", "train_percent_check", "val_percent_check", "test_percent_check")
_COUNTS = ("check_val_every_n_epoch", "row_log_interval", "log_save_interval")
_NUMBERS = ("max_steps", "min_steps", "num_sanity_val_steps", "gradient_clip_val", "progress_bar_refresh_rate")
# The settings of later releases, as the earlier ones had them without saying. None stands for the same.
_UNLESS_SET = {
    **dict.fromkeys((*_LIMITS, "limit_predict_batches", "val_check_interval"), 1.0),
    "log_save_interval": 100,
    "num_processes": 1,
    "reload_dataloaders_every_n_epochs": 0,
    "multiple_trainloader_mode": "max_size_cycle",
    "prepare_data_per_node": True,
}
_MOST_NAMED_IN_A_WARNING = 10


def settle(given: Mapping[str, Any], release: Release) -> tuple[dict[str, Any], bool]:
    """Every setting, under the name that the Trainer keeps it by, and whether some were written for Lightning 2."""
    given = {name: _as_plain(value) for name, value in given.items()}
    signature, modern_names = release.signatures["Trainer"], modern.modern_names()
    settings: dict[str, Any] = {}
    has_new_names = bool(given.keys() & modern_names - signature.defaults.keys())
    is_modern = has_new_names and modern.is_written_out(given, release)
    if release.has_v1_arguments:
        given, settings = modern.translate_foreign(given, release)
    elif modern.is_written_out(given, release):
        ignored = sorted(given.keys() & modern_names - set(signature.names))
        given, settings = modern.translate(given)
        # A release that ignored unknown names still takes its own, and those that Lightning 2 has.
        if release.ignores_unknown_trainer_arguments and given.keys() <= {*signature.names, *modern_names}:
            release = replace(release, ignores_unknown_trainer_arguments=False)
            if ignored:
                warn_difference(
                    f"The Trainer of Lightning {release.version} ignored {', '.join(ignored)}. This run obeys each "
                    "such argument, as later releases did. For the original numbers, leave it out."
                )
    return modern.NEW_SETTINGS | _settle_own(given, release) | settings, is_modern


def _settle_own(given: Mapping[str, Any], release: Release) -> dict[str, Any]:
    defaults = release.signatures["Trainer"].defaults
    given = _known(given, release)
    _warn_of_removed(given, defaults)

    renamed = dict(RENAMED)
    if release.has_strategies:
        del renamed["accelerator"]
    settings = {name: value for name, value in defaults.items() if name not in renamed}
    for name, setting in renamed.items():
        if settings[setting] is None and name in release.signatures["Trainer"].names:
            settings[setting] = defaults[name]
    none_means_default = {*RENAMED.values(), *release.none_means_default, "progress_bar_refresh_rate"}
    for name in sorted(given, key=lambda name: name in renamed):
        value, setting = given[name], renamed.get(name, name)
        is_unset = value is None and setting in none_means_default
        if not is_unset and not (name in renamed and _is_default(value, defaults[name])):
            if name in release.dropped_arguments and settings[setting] != value:
                warn_difference(
                    f"Lightning {release.version} dropped {name}={value}, and ran with {setting}={settings[setting]}. "
                    "This run obeys the argument. For the original numbers, leave it out."
                )
            is_share = name in _SHARES and release.evaluation_share_is_pooled
            settings[setting] = _share(name, value, given.get("overfit_pct")) if is_share else value

    if settings.get("cluster") is not None:
        raise MisconfigurationException("test-tube's clusters are not supported. Leave out `cluster`.")
    if not release.has_strategies:
        settings["accelerator"] = settings["distributed_backend"]
    settings |= {name: value for name, value in _UNLESS_SET.items() if settings.get(name) is None}
    _apply_switches(settings)
    _apply_v1_switches(settings, release)
    _check_numbers(settings, release)
    _apply_shortcuts(settings, given, release)
    return settings


def _as_plain(value: Any) -> Any:
    """A list or dict in place of another collection. Hydra hands over OmegaConf's, even for a list of callbacks."""
    if isinstance(value, str | bytes | list | tuple | dict):
        return value
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Sequence | ValuesView) else value


def _known(given: Mapping[str, Any], release: Release) -> dict[str, Any]:
    known = release.signatures["Trainer"].defaults
    unknown = [name for name in given if name not in known]
    if unknown and not release.ignores_unknown_trainer_arguments:
        close = difflib.get_close_matches(unknown[0], release.signatures["Trainer"].names, n=1)
        hint = (
            f"Did you mean `{close[0]}`?"
            if close
            else "If a later Lightning release added the argument, name that release with --release."
        )
        # Python's own words, which scripts match to find out which arguments their release takes.
        problem = f"Trainer.__init__() got an unexpected keyword argument {unknown[0]!r}"
        raise user_error(TypeError(f"{problem} in Lightning {release.version}. {hint}"))
    if release.ignores_unknown_trainer_arguments:
        # A script's own flags came in through **vars(args), and may bear the name of a later argument.
        unknown = [name for name in given if name not in release.signatures["Trainer"].names]
    if unknown:
        warn_user(f"The Trainer of Lightning {release.version} ignores {', '.join(f'`{name}`' for name in unknown)}.")
    return {name: value for name, value in given.items() if name not in unknown}


def _is_default(value: Any, default: Any) -> bool:
    return type(value) is type(default) and value == default


def _warn_of_removed(given: Mapping[str, Any], defaults: Mapping[str, Any]) -> None:
    gone = [name for name in given if name not in modern.modern_names()]
    if len(gone) > _MOST_NAMED_IN_A_WARNING:  # a whole Namespace
        gone = [name for name in gone if not (_is_default(given[name], defaults[name]) or callable(given[name]))]
    if gone:
        warn_deprecated(codes.TRAINER_ARGUMENT, ", ".join(f"`{name}`" for name in gone))


def _share(name: str, value: Any, overfit_pct: Any) -> float:
    """Any `overfit_pct` up to 0 is off, and one above that replaces the other shares unseen."""
    if isinstance(overfit_pct, Real) and name == "overfit_pct":
        value = max(value, 0)
    elif isinstance(overfit_pct, Real) and float(overfit_pct) > 0:
        return 1.0
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise user_error(ValueError(f"{name} is a fraction, so it must lie between 0.0 and 1.0; got {value!r}."))
    return float(value)


def _apply_switches(settings: dict[str, Any]) -> None:
    """The flags that later releases folded into another setting."""
    if settings.pop("use_amp"):
        settings["precision"] = 16
    switches = settings.pop("show_progress_bar"), settings.pop("progress_bar", True), settings["progress_bar_callback"]
    if any(switch is not None and not switch for switch in switches):
        settings["progress_bar_refresh_rate"] = 0
    if not settings.pop("print_weights_summary"):
        settings["weights_summary"] = None
    settings["default_root_dir"] = _folder(settings["default_root_dir"] or os.getcwd())
    settings["weights_save_path"] = _folder(settings["weights_save_path"] or settings["default_root_dir"])


def _apply_v1_switches(settings: dict[str, Any], release: Release) -> None:
    if "enable_checkpointing" in settings:
        if settings["checkpoint_callback"] is None:
            settings["checkpoint_callback"] = settings["enable_checkpointing"]
        if not settings["enable_progress_bar"]:
            settings["progress_bar_refresh_rate"] = 0
        if not settings["enable_model_summary"]:
            settings["weights_summary"] = None
    period = settings["reload_dataloaders_every_n_epochs"]
    if not isinstance(period, Integral) or int(period) < 0:
        raise MisconfigurationException(f"reload_dataloaders_every_n_epochs must be a count; got {period!r}.")
    settings["reload_dataloaders_every_epoch"] = bool(period or settings["reload_dataloaders_every_epoch"])
    if not release.epoch_limits_yield_to_steps:
        return
    no_limit = -1 if release.minus_one_is_no_limit else None
    if settings["max_steps"] is None:
        settings["max_steps"] = no_limit
    if settings["max_epochs"] is None:
        is_timed = release.minus_one_is_no_limit and settings["max_time"] is not None
        settings["max_epochs"] = no_limit if is_timed or settings["max_steps"] != no_limit else 1000
    if settings["min_epochs"] is None:
        settings["min_epochs"] = int(not release.stop_waits_for_minimum or settings["min_steps"] is not None)


def _folder(path: Any) -> str:
    return str(path) if is_url(str(path)) else os.path.normpath(path)


def _check_numbers(settings: dict[str, Any], release: Release) -> None:
    for name in (*_LIMITS, "limit_predict_batches", "overfit_batches", "val_check_interval"):
        value = settings[name]
        if not isinstance(value, Real) or value < 0 or (float(value) > 1 and value % 1):
            raise MisconfigurationException(
                f"{name} must be a fraction from 0.0 to 1.0, or a whole count of batches; got {value!r}."
            )
        if float(value) > 1:
            settings[name] = int(float(value))
    for name in (*_COUNTS, "max_epochs", "min_epochs"):
        value = settings[name]
        may_be_none = release.epoch_limits_yield_to_steps and name in ("max_epochs", "check_val_every_n_epoch")
        if not (isinstance(value, Real) or (value is None and may_be_none)) or (name in _COUNTS and value == 0):
            raise MisconfigurationException(f"{name} must be a positive number; got {value!r}.")
    for name in _NUMBERS:
        if not isinstance(settings[name], Real | None):
            raise MisconfigurationException(f"{name} must be a number; got {settings[name]!r}.")
    split = settings["truncated_bptt_steps"]
    if isinstance(split, Integral) and int(split) <= 0 and release.module_sets_truncation:  # which took that for off
        settings["truncated_bptt_steps"] = None
    elif split is not None and not (isinstance(split, Integral) and int(split) > 0):
        raise MisconfigurationException(f"truncated_bptt_steps must be a positive count, or None; got {split!r}.")
    if settings["val_check_interval"] == 0 and isinstance(settings["val_check_interval"], int):
        raise MisconfigurationException(
            "val_check_interval cannot be 0 batches. To skip validation, pass limit_val_batches=0."
        )
    try:
        settings["track_grad_norm"] = float(settings["track_grad_norm"])
    except (TypeError, ValueError):
        raise MisconfigurationException(
            f"track_grad_norm must be the order of a norm, 'inf' or -1; got {settings['track_grad_norm']!r}."
        ) from None


def _apply_shortcuts(settings: dict[str, Any], given: Mapping[str, Any], release: Release) -> None:
    if settings["num_sanity_val_steps"] == -1:
        settings["num_sanity_val_steps"] = math.inf
    elif release.sanity_is_bounded_by_limit_value:
        settings["num_sanity_val_steps"] = min(settings["num_sanity_val_steps"], given.get("limit_val_batches", 1.0))
    if settings["fast_dev_run"]:
        if release.fast_dev_run_shortens_training:
            settings["max_epochs"] = 1
        if release.fast_dev_run_sanity_batches is not None:
            settings["num_sanity_val_steps"] = release.fast_dev_run_sanity_batches
        if not release.evaluation_share_is_pooled:
            settings.update(dict.fromkeys(_LIMITS, 1))
        if release.fast_dev_run_is_a_count:
            settings.update(dict.fromkeys((*_LIMITS, "limit_predict_batches"), int(settings["fast_dev_run"])))
        if release.fast_dev_run_is_dry:
            settings.update(max_steps=int(settings["fast_dev_run"]), val_check_interval=1.0, check_val_every_n_epoch=1)
    if settings["overfit_batches"] > 0:
        settings.update({f"limit_{split}_batches": settings["overfit_batches"] for split in release.overfit_limits})
        if release.overfit_skips_validation:
            settings["limit_val_batches"] = 0
