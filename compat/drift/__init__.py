"""What Python, NumPy and torch changed since the old releases, put back. docs/drift.md has the closed list.

Each patch is a module here with `apply(module, changes)`. It is imported only once its target is.
Those that depend on which torch is imitated also get its habits.
"""

from __future__ import annotations

from collections.abc import Collection
from importlib import import_module
from types import ModuleType

from compat.drift.patching import Changes, ImportWatcher
from compat.errors import refusal
from compat.releases import Release
from compat.releases.torch_habits import torch_habits

__all__ = ["PATCHES", "apply", "undo"]

# Each patch, and the modules that it changes.
PATCHES: dict[str, tuple[str, ...]] = {
    "python_names": ("base64", "collections", "fractions", "inspect", "multiprocessing", "random", "time"),
    "dataclass_defaults": ("dataclasses",),
    "numpy_names": ("numpy",),
    "yaml_loader": ("yaml",),
    "pillow_names": ("PIL.Image",),
    "torch_names": ("torch",),
    "torch_arguments": ("torch",),
    "binary_cross_entropy": ("torch",),
    "strided_view": ("torch",),
    "fourier": ("torch",),
    "linear_algebra": ("torch",),
    "scheduler_verbose": ("torch",),
    "torch_load": ("torch",),
    "zero_grad": ("torch",),
    "shuffle_order": ("torch",),
    "dropout": ("torch",),
    "multinomial": ("torch",),
    "worker_numpy": ("torch",),
    "scheduler_start": ("torch",),
    "scheduler_base": ("torch",),
    "truncated_normal": ("torch",),
    "transformer_layers": ("torch",),
    "old_torchmetrics": ("torchmetrics",),
}
_BY_HABITS = frozenset({
    *("torch_arguments", "strided_view", "fourier", "scheduler_verbose", "zero_grad", "shuffle_order", "multinomial"),
    *("worker_numpy", "scheduler_start"),
})  # fmt: skip

_changes = Changes()


def apply(release: Release, *, torch: str | None = None, without: Collection[str] = ()) -> None:
    """Switch on every patch but those named in `without`, in place of any that were on.

    `torch` is the version to imitate. By default it is the one that `release` is matched to.
    """
    if unknown := sorted(set(without) - set(PATCHES)):
        raise refusal(ValueError(f"There is no drift patch {unknown[0]!r}. The patches are {', '.join(PATCHES)}."))
    habits = torch_habits(release, torch)
    undo()

    def patch(module: ModuleType) -> None:
        for name, targets in PATCHES.items():
            if module.__name__ in targets and name not in without:
                import_module(f"{__name__}.{name}").apply(module, _changes, *[habits] * (name in _BY_HABITS))

    watcher = ImportWatcher({target for targets in PATCHES.values() for target in targets}, patch)
    _changes.on_undo(watcher.stop)
    watcher.start()


def undo() -> None:
    """Take every patch back."""
    _changes.undo()
