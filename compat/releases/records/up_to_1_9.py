"""1.1.0 to 1.9.5."""

from __future__ import annotations

from dataclasses import replace

from compat.releases.records import up_to_1_0

RECORDS = tuple(
    replace(up_to_1_0.RECORDS[-1], version=version)
    for version in ("1.1.8", "1.2.10", "1.3.8", "1.4.9", "1.5.10", "1.6.5", "1.7.7", "1.8.6", "1.9.5")
)
