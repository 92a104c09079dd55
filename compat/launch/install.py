"""The one switch behind the command line, a notebook's first cell and child processes."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

from compat import drift as drift_patches
from compat.checkpoints.trust import trust_all
from compat.errors import refusal
from compat.launch import children
from compat.launch.finder import OldPathFinder
from compat.releases import activate, find_release
from compat.rules import start_afresh


@dataclass(frozen=True)
class Settings:
    release: str
    strict: bool = False
    trust_checkpoints: bool = False
    drift: bool = True
    accelerator: str | None = None  # "cpu" or "gpu"
    devices: int | None = None
    precision: str | None = None  # "32", "16" or "bf16"


_current: tuple[Settings, OldPathFinder] | None = None


def install(
    release: str | None = None, *, strict: bool = False, trust_checkpoints: bool = False, drift: bool = True
) -> None:
    """Make `import pytorch_lightning` give `release`, here and in the processes that this one starts.

    Without `release`, the one already installed stays; else it is looked for from the current folder.
    `strict` raises each legacy warning. `trust_checkpoints` lets any checkpoint run code as it loads.
    Without `drift`, Python, NumPy and torch are left as they are today.
    """
    if release is None:
        release = current_release() or _found_release()
    _switch_to(Settings(find_release(release).version, strict, trust_checkpoints, drift))


def uninstall() -> None:
    """Undo `install`. Modules that have already imported the old names keep them."""
    global _current
    if _current is None:
        return
    finder, _current = _current[1], None
    finder.remove()
    children.stop_passing_on()
    drift_patches.undo()
    trust_all(False)
    start_afresh()
    activate(None)


@contextmanager
def installed(
    release: str | None = None, *, strict: bool = False, trust_checkpoints: bool = False, drift: bool = True
) -> Iterator[None]:
    """`install` for the length of a block. Whatever was installed before comes back afterwards."""
    before = _current
    install(release, strict=strict, trust_checkpoints=trust_checkpoints, drift=drift)
    try:
        yield
    finally:
        if before is None:
            uninstall()
        else:
            _switch_to(before[0])


def current_settings() -> Settings | None:
    return None if _current is None else _current[0]


def current_release() -> str | None:
    return None if _current is None else _current[0].release


def _found_release() -> str:
    from compat.releases.detection import choose_release  # most callers name their release, and need not pay for this

    choice = choose_release(None, Path.cwd())
    print("\n".join([f"lightning-compat: Lightning {choice.release.version} ({choice.source})", *choice.notes]), file=sys.stderr)
    return choice.release.version


def _switch_to(settings: Settings) -> None:
    global _current
    if _current is not None and _current[0] == settings:
        return
    if _current is None and "pytorch_lightning" in sys.modules:
        raise refusal(
            RuntimeError(
                "The real pytorch_lightning is already imported, and code may hold on to its classes. Call "
                "compat.install() before that import (in a notebook, restart the kernel first), or start the script "
                "with `lightning-compat run`."
            )
        )
    uninstall()
    release = find_release(settings.release)
    finder = OldPathFinder(release)
    _current = settings, finder
    activate(release)
    start_afresh(strict=settings.strict)
    trust_all(settings.trust_checkpoints)
    finder.add()
    children.pass_on(asdict(settings))
    if settings.drift:
        drift_patches.apply(release)
