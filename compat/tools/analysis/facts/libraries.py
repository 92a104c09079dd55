"""The torch and the other libraries that a project was written for, found as `run` finds them."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from compat.detection import OtherPins, other_pins
from compat.releases import Release
from compat.releases.libraries.companions import companions_of
from compat.releases.libraries.needing_patches import needs_a_patch
from compat.releases.libraries.pillow import PillowBehaviour, pillow_behaviour_of
from compat.releases.libraries.torch import TorchBehaviour, torch_behaviour
from compat.releases.libraries.torchaudio import TorchaudioBehaviour
from compat.releases.libraries.torchmetrics import TorchmetricsBehaviour
from compat.releases.libraries.torchvision import TorchvisionBehaviour, torchvision_behaviour
from compat.releases.timeline import values_at
from compat.releases.versions import WHEN_NONE_IS_INSTALLED
from compat.tools.analysis import Project


@dataclass(frozen=True)
class Libraries:
    """The project's files are read when the first library is asked for."""

    release: Release
    folder: Path
    is_guess: bool

    @cached_property
    def pins(self) -> OtherPins:
        return other_pins(self.release, self.folder, release_is_guess=self.is_guess)

    @cached_property
    def torch(self) -> TorchBehaviour:
        return torch_behaviour(self.release, self.pins.torch)

    @property
    def vision(self) -> TorchvisionBehaviour:
        return torchvision_behaviour(self.torch)

    @cached_property
    def pillow(self) -> PillowBehaviour:
        return pillow_behaviour_of(self.pins.libraries.get("pillow", self.torch.pillow))

    @cached_property
    def audio(self) -> TorchaudioBehaviour:
        major, minor = self.torch.series
        version = self.pins.libraries.get("torchaudio", f"{0 if major == 1 else major}.{minor}")
        return TorchaudioBehaviour(**values_at(TorchaudioBehaviour, version))

    @cached_property
    def torchmetrics(self) -> TorchmetricsBehaviour:
        return self._metrics(self.pins.libraries.get("torchmetrics"))

    @cached_property
    def bundled_metrics(self) -> TorchmetricsBehaviour:
        """For `pytorch_lightning.metrics`, which at first had code of its own that no pin changes."""
        return self.torchmetrics if self.release.metrics_forward_to_torchmetrics else self._metrics(None)

    def pins_a_broken(self, distribution: str) -> bool | None:
        """Whether its version works only with a patch. None if the project names no version."""
        pin = self.pins.libraries.get(distribution)
        return None if pin is None else needs_a_patch(distribution, pin)

    def _metrics(self, pin: str | None) -> TorchmetricsBehaviour:
        version = pin or companions_of(self.release.version).torchmetrics
        return TorchmetricsBehaviour(**values_at(TorchmetricsBehaviour, version))


def libraries_of(project: Project) -> Libraries:
    paths = tuple(source.path for source in project.sources)
    return _libraries(project.likely_release or WHEN_NONE_IS_INSTALLED, Path.cwd(), paths, project.sure_release is None)


def has_first_audio_backend(project: Project) -> bool:
    """Whether torchaudio's `load`, `save` and `info` had the interface of the backend "sox"."""
    chosen = {project.constant(call.args[0]) for call in project.calls("set_audio_backend") if call.args}
    audio = libraries_of(project).audio
    is_first = audio.soundfile_has_first_interface if "soundfile" in chosen else audio.default_backend == "sox"
    return is_first and "sox_io" not in chosen


@lru_cache(maxsize=1)
def _libraries(release: Release, start: Path, paths: tuple[Path, ...], is_guess: bool) -> Libraries:
    folders = [os.path.dirname(os.path.normpath(start / path)) for path in paths]
    return Libraries(release, Path(os.path.commonpath(folders or [str(start)])), is_guess)
