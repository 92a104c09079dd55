"""Names that a later release gave to another thing. `compat.legacy.paths` says what each then stands for."""

from __future__ import annotations

from compat.releases.behaviours import Release
from compat.releases.lookup import Span

_SINCE = {
    **dict.fromkeys(("ModelCheckpoint", "EarlyStopping", "LearningRateMonitor"), "1.1.0"),
    **dict.fromkeys(("Accelerator", "CPUAccelerator", "GPUAccelerator", "DDPPlugin"), "1.1.0"),
    **dict.fromkeys((f"{kind}Environment" for kind in ("Cluster", "SLURM", "TorchElastic", "Lightning")), "1.1.0"),
    "AMPType": "1.1.0",
    "apply_to_collection": "1.1.0",
    "_logger": "1.1.7",
    "log": "1.1.7",
    "gather_all_tensors": "1.7.0",
    "TrainerState": "1.3.0",
    "Profiler": "1.3.0",
    "WandbLogger": "1.2.0",
}


def has_later_meaning(release: Release, name: str) -> bool:
    return name in _SINCE and release in Span(since=_SINCE[name])


def names_hardware_by_class(release: Release) -> bool:
    """Scripts import plugins, strategies and their like for annotations, or for a branch that they do not take."""
    return release in Span(since="1.1.0")
