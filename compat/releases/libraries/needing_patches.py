"""The versions of other libraries that work today only with a drift patch."""

from __future__ import annotations

from collections.abc import Mapping

from packaging.version import Version

_FIRST_THAT_WORKS = {
    "hydra-core": "1.3",  # earlier ones nest dataclasses in a way that Python 3.11 refuses
    "transformers": "4.22",  # earlier ones download from addresses that the Hub has closed
}


def needs_a_patch(distribution: str, version: str) -> bool:
    return Version(version) < Version(_FIRST_THAT_WORKS[distribution])


def brings_first_omegaconf(pins: Mapping[str, str]) -> bool:
    """Whether these versions install OmegaConf 1, which lacks names that Lightning 2 imports whenever it saves."""
    return Version(pins.get("omegaconf", "2")).major < 2 or Version(pins.get("hydra-core", "1")).major < 1
