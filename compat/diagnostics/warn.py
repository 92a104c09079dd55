"""Warnings: once for each place, on rank zero, at the user's line."""

from __future__ import annotations

import os
import sys
import warnings
from contextlib import nullcontext
from functools import cache
from typing import Any

from compat.diagnostics import summary
from compat.diagnostics.codes import Rule
from compat.diagnostics.console import above_bars
from compat.diagnostics.places import Place, user_place
from compat.errors import user_error

_RANK_VARIABLES = ("RANK", "HOROVOD_RANK", "OMPI_COMM_WORLD_RANK", "LOCAL_RANK", "SLURM_PROCID")

_said: set[tuple[str, str, Place]] = set()
_strict = False
_rank: int | None = None
_is_tidy = False


class LegacyDeprecationWarning(FutureWarning):
    """An old construct was used. A FutureWarning, because Python hides a DeprecationWarning by default.

    `code` is its heading in migration_guide.md, and `replacement` is what Lightning 2 has instead.
    """

    code = ""
    replacement = ""


class ReleaseDifferenceWarning(UserWarning):
    """This run does something that its release did not, so its numbers or its files may differ from the release's."""


def start_afresh(*, strict: bool = False) -> None:
    """Forget which warnings were given. `strict` raises each legacy warning, whatever filters the script sets."""
    global _strict, _rank
    _strict, _rank = strict, None
    _said.clear()
    summary.clear()


def tidy_warnings() -> None:
    """For a run that ends with a summary: leave legacy warnings to it, and print all others above the progress bar.

    Only the printing changes, so filters and `catch_warnings` work as usual. A user who asks Python to show
    warnings, as with PYTHONWARNINGS=default, gets the legacy warnings too.
    """
    global _is_tidy
    if _is_tidy:
        return
    _is_tidy, show, process = True, warnings.showwarning, os.getpid()
    actions = (option.partition(":")[0].strip() for option in sys.warnoptions)
    shows_legacy = any(not action.startswith(("e", "i")) for action in actions)  # all but "error" and "ignore"

    def show_tidily(message: Warning | str, category: type[Warning], *place: Any, **named: Any) -> None:
        if shows_legacy or not issubclass(category, LegacyDeprecationWarning):
            with above_bars() if os.getpid() == process else nullcontext():  # a forked worker's bars are stale copies
                show(message, category, *place, **named)

    warnings.showwarning = show_tidily


def are_warnings_tidy() -> bool:
    return _is_tidy


def warn_deprecated(rule: Rule, subject: str, place: Place | None = None) -> None:
    key = (rule.code, subject, place or user_place())
    if key in _said:
        return
    finding = rule.finding.format(subject)
    warning = LegacyDeprecationWarning(
        f"[{rule.code}] {finding}. Instead: {rule.replacement}. "
        f"See {rule.code} in migration_guide.md, or run `lightning-compat explain {rule.code}`."
    )
    warning.code, warning.replacement = rule.code, rule.replacement
    vars(user_error(warning))["place"] = key[2]
    if _strict:
        raise warning
    summary.count_use(rule, finding, key[2])
    _emit(warning, key)


def warn_user(message: str, category: type[Warning] = UserWarning, place: Place | None = None) -> None:
    """Warn of something that is no deprecation, such as a value that had no effect."""
    key = (category.__name__, message, place or user_place())
    if key not in _said:
        _emit(category(message), key)


def warn_difference(message: str, place: Place | None = None) -> None:
    """Say what the release did at this point and what happens here instead: now, and again when the run ends."""
    warn_user(message, ReleaseDifferenceWarning, place)
    summary.add_to_summary("difference", message)


def _emit(warning: Warning, key: tuple[str, str, Place]) -> None:
    filename, line = key[2]
    if is_rank_zero():
        with nullcontext() if _is_tidy else above_bars():
            warnings.warn_explicit(warning, type(warning), filename, line, module=_module_of(filename))
    _said.add(key)  # This comes last, so that an "error" filter raises the warning each time.


@cache
def _module_of(filename: str) -> str:
    """The name that `warnings.filterwarnings(module=...)` matches."""
    for name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") == filename:
            return name
    return filename.removesuffix(".py")


def set_rank(rank: int) -> None:
    """Let a Trainer overrule the environment variables, since each task of a job may be a run of its own."""
    global _rank
    _rank = rank


def is_rank_zero() -> bool:
    distributed = sys.modules.get("torch.distributed")
    if distributed is not None and distributed.is_available() and distributed.is_initialized():
        return bool(distributed.get_rank() == 0)
    if _rank is not None:
        return _rank == 0
    return next(filter(None, map(os.environ.get, _RANK_VARIABLES)), "0") == "0"
