"""The libraries that each release of Lightning ran with, for a project that does not say."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from compat.releases.timeline import before, changes, values_at


@dataclass(frozen=True, kw_only=True)
class Companions:
    #: Its numbers are matched to this torch.
    torch: str = changes("1.6", {"1.1.0": "1.12"})
    #: It ran on no torch older than this.
    oldest_torch: tuple[int, int] = changes(
        (0, 0), {"0.8.0": (1, 3), "1.2.0": (1, 4), "1.4.0": (1, 6), "1.6.0": (1, 8), "1.7.0": (1, 9), "1.9.0": (1, 10)}
    )
    #: It came out before torch 1.6, so its code expects what the earlier ones did where 1.6 refuses a call.
    precedes_torch_1_6: bool = before("0.9.0")
    #: This was the torchmetrics of its time.
    torchmetrics: str = changes("0.2.0", {"1.3.0": "0.5.1", "1.5.0": "0.7.3", "1.6.0": "0.10.3", "1.8.0": "0.11.4"})


@cache
def companions_of(version: str) -> Companions:
    return Companions(**values_at(Companions, version))
