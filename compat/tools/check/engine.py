from __future__ import annotations

from collections.abc import Sequence

from compat.releases import Release
from compat.tools.check.findings import Finding
from compat.tools.index import Index
from compat.tools.sources import Source


def find(
    sources: Sequence[Source], release: Release | None, *, is_guess: bool = False, index: Index | None = None
) -> list[Finding]:
    raise NotImplementedError
