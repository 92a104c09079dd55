"""The one switch behind the command line, a notebook's first cell and child processes."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compat import drift as drift_patches
from compat.checkpoints.trust import trust_all
from compat.diagnostics import start_afresh
from compat.drift.patching import Changes
from compat.errors import user_error
from compat.launch import local_clients, optional_libraries, project_options, rank_zero
from compat.launch.finder import OldPathFinder
from compat.launch.lite_package import LitePackageFinder
from compat.launch.unified import UnifiedName
from compat.registry import lookup
from compat.releases import activate, find_release
from compat.releases.libraries.pinned import set_pins
from compat.releases.libraries.torch import torch_behaviour

if TYPE_CHECKING:
    from compat.detection import OtherPins

ACCELERATORS = ("cpu", "gpu")
PRECISIONS = ("32", "16", "bf16", "64")
LIGHTNING_2_PRECISIONS = {"32-true": "32", "16-mixed": "16", "bf16-mixed": "bf16", "64-true": "64"}
_CHILD = str(Path(__file__).resolve().with_name("child"))  # no finder on `sys.meta_path` reaches a child process


@dataclass(frozen=True)
class Settings:
    release: str
    strict: bool = False
    trust_checkpoints: bool = False
    drift: bool = True
    torch: str | None = None  # the version that drift imitates, if not the release's usual one
    accelerator: str | None = None  # "cpu" or "gpu"
    devices: int | None = None
    precision: str | None = None  # one of PRECISIONS
    plain_ddp: bool = False  # DDP stands in for DeepSpeed and fully sharded training
    pinned_torch: str | None = None  # the project's own, which `torch` overrides
    pins: dict[str, str] = field(default_factory=dict)  # of the project's other libraries
    unified: bool = False  # the project pins the distribution `lightning`, and means the release by that name too
    fitting: Sequence[str] = ()  # for a guess or a range, the releases that the project may have been written for
    local_loggers: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "fitting", tuple(self.fitting))  # a child process is handed a list
        for name, allowed in ("accelerator", ACCELERATORS), ("precision", PRECISIONS):
            if (value := getattr(self, name)) not in (None, *allowed):
                raise user_error(ValueError(f"{name} must be one of {', '.join(allowed)}, not {value!r}."))
        if self.devices is not None and (type(self.devices) is not int or self.devices < 1):
            raise user_error(ValueError(f"devices must be a count of at least 1, not {self.devices!r}."))
        if self.torch is not None and not self.drift:
            raise user_error(
                ValueError(
                    f"--torch {self.torch} (torch=) needs the patches that restore old torch's behaviour, and "
                    "--no-drift (drift=False) turns them off. Drop one of the two options."
                )
            )
        torch_behaviour(find_release(self.release), self.torch)  # which refuses a version that is not imitated


_current: Settings | None = None
_changes = Changes()


def install(
    release: str | None = None,
    *,
    strict: bool | None = None,
    trust_checkpoints: bool | None = None,
    drift: bool | None = None,
    torch: str | None = None,
    accelerator: str | None = None,
    devices: int | None = None,
    precision: int | str | None = None,
    plain_ddp: bool | None = None,
    local_loggers: bool | None = None,
) -> None:
    """Make `import pytorch_lightning` give `release`, here and in the processes that this one starts.

    `strict` raises each legacy warning. `trust_checkpoints` lets any checkpoint run code as it loads.
    With `drift=False`, Python, NumPy and torch are left as they are today. `torch` names the version to
    imitate in place of the project's own. `accelerator` ("cpu" or "gpu"), `devices` (a count) and `precision`
    (32, 16, "bf16" or 64) override what the script asks of its Trainer. `plain_ddp` trains under DDP where it asks for
    DeepSpeed or fully sharded training. With `local_loggers`, hosted loggers such as W&B write to local folders.

    What is left out stays as it is already installed. The first call looks for the project from the current folder.
    """
    options: dict[str, Any] = {
        "strict": strict,
        "trust_checkpoints": trust_checkpoints,
        "drift": drift,
        "torch": None if torch is None else str(torch),
        "accelerator": accelerator,
        "devices": devices,
        "precision": None if precision is None else LIGHTNING_2_PRECISIONS.get(str(precision), str(precision)),
        "plain_ddp": plain_ddp,
        "local_loggers": local_loggers,
    }
    if _current is None:
        from compat.launch.opening import open_project, say  # `import compat` need not pay for detection

        if local_loggers is None:
            options["local_loggers"] = project_options.asks_for_local_loggers(Path.cwd())
        opening = open_project(Path.cwd(), release, options, is_run=False)
        install_with(opening.release, options, opening.pins, opening.fitting)
        if opening.is_news:
            say(opening.lines, sys.stderr)
    else:
        install_with(release or _current.release, options, fitting=None if release is None else ())


def install_with(
    release: str, options: Mapping[str, Any], pins: OtherPins | None = None, fitting: Sequence[str] | None = None
) -> None:
    """Install `release`. An option that is None keeps its installed value."""
    version = find_release(release).version
    given = {name: value for name, value in options.items() if value is not None}
    if pins is not None:
        given.update(pinned_torch=pins.torch, pins=pins.libraries, unified=pins.unified)
    if fitting is not None:
        given.update(fitting=tuple(fitting))
    switch_to(replace(_current or Settings(version), release=version, **given))


def uninstall() -> None:
    """Undo `install`. Modules that have already imported the old names keep them."""
    global _current
    if _current is None:
        return
    _current = None
    _changes.undo()  # first, since some of its wrappers are around drift's
    drift_patches.undo()
    trust_all(False)
    start_afresh()
    activate(None)
    set_pins({})


@contextmanager
def installed(
    release: str | None = None,
    *,
    strict: bool | None = None,
    trust_checkpoints: bool | None = None,
    drift: bool | None = None,
    torch: str | None = None,
    accelerator: str | None = None,
    devices: int | None = None,
    precision: int | str | None = None,
    plain_ddp: bool | None = None,
    local_loggers: bool | None = None,
) -> Iterator[None]:
    """`install` for the length of a block. Whatever was installed before comes back afterwards."""
    before = _current
    install(
        release,
        strict=strict,
        trust_checkpoints=trust_checkpoints,
        drift=drift,
        torch=torch,
        accelerator=accelerator,
        devices=devices,
        precision=precision,
        plain_ddp=plain_ddp,
        local_loggers=local_loggers,
    )
    try:
        yield
    finally:
        if before is None:
            uninstall()
        else:
            switch_to(before)


def current_settings() -> Settings | None:
    return _current


def current_release() -> str | None:
    return None if _current is None else _current.release


def switch_to(settings: Settings) -> None:
    global _current
    if _current == settings:
        return
    if _current is None and sys.modules.get("pytorch_lightning") is not None:
        raise user_error(
            RuntimeError(
                "The real pytorch_lightning is already imported, and code may hold on to its classes. Call "
                "compat.install() before that import (in a notebook, restart the kernel first), or start the script "
                "with `lightning-compat run`."
            )
        )
    if settings.local_loggers:
        local_clients.refuse_imported_clients()
    uninstall()
    release = find_release(settings.release)
    _current = settings
    activate(release)
    set_pins(settings.pins)
    start_afresh(strict=settings.strict)
    trust_all(settings.trust_checkpoints)
    OldPathFinder(release).add(_changes)
    if release.lite_package is not None:
        LitePackageFinder(release.lite_package, release.version).add(_changes)
        if settings.unified:
            UnifiedName(release.lite_package, release.version).add(_changes)
    rank_zero.set_on_import(_changes, release)
    _changes.reach_children(_CHILD, {"COMPAT_INSTALL": json.dumps(asdict(settings))})
    optional_libraries.hide_unusable(_changes)
    _changes.when_imported(["jsonargparse"], lambda module: lookup("adapt_jsonargparse")(module))
    if settings.local_loggers:
        local_clients.serve(_changes)
    if settings.drift:
        drift_patches.apply(release, torch=settings.torch or settings.pinned_torch)
    if settings.accelerator == "cpu":
        _changes.when_imported(["torch"], lambda _: lookup("keep_on_cpu")(_changes))
