"""The torchtext that went with each torch."""

from __future__ import annotations

import re
from collections.abc import Collection

from packaging.specifiers import SpecifierSet
from packaging.version import Version

_TORCHTEXT = {
    **{"1.2": "0.4.0", "1.3": "0.4.0", "1.4": "0.5.0", "1.5": "0.6.0", "1.6": "0.7.0", "1.7": "0.8.1", "1.8": "0.9.1"},
    **{"1.9": "0.10.1", "1.10": "0.11.2", "1.11": "0.12.0", "1.12": "0.13.1", "1.13": "0.14.1", "2.0": "0.15.2"},
    **{"2.1": "0.16.2", "2.2": "0.17.2", "2.3": "0.18.0"},
}
# Names that only some versions have.
_ONLY_IN = {
    r"torchtext\.data\.(\w*Field|\w*Iterator|\w*Dataset|Example|Batch|Pipeline)\b": "<0.9",
    r"torchtext\.legacy\b": ">=0.9,<0.12",
    r"torchtext\.vocab\.vocab\b": ">=0.10",
    r"torchtext\.(transforms|models|functional)\b": ">=0.12",
}


def torchtext_for(torch: str, allowed: SpecifierSet, names: Collection[str] = ()) -> Version:
    """The pinned one; else that torch's own, or the nearest to it that is allowed and has the project's `names`."""
    if pins := [clause.version for clause in allowed if clause.operator == "==" and "*" not in clause.version]:
        return Version(pins[0])
    every = [Version(version) for version in _TORCHTEXT.values()]
    usual = Version(_TORCHTEXT.get(".".join(torch.split(".")[:2]), str(every[-1])))
    wanted = [
        SpecifierSet(span) for pattern, span in _ONLY_IN.items() if any(re.match(pattern, each) for each in names)
    ]

    def distance(version: Version) -> tuple[int, int]:
        return sum(version not in span for span in wanted), abs(version.minor - usual.minor)

    return min(allowed.filter(every), key=distance, default=usual)
