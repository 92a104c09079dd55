"""A file of accepted findings. Each is known by its file, code and source line, so that lines may move."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from compat.errors import UsageError
from compat.io.files import write_text
from compat.io.paths import shown
from compat.tools.analysis.sources import MAX_BYTES
from compat.tools.check.engine import Finding

_MARK, _VERSION = "lightning-compat-baseline", 1
_FIELDS = ("path", "code", "subject", "source")

_Key = tuple[str, ...]


def without_accepted(findings: Sequence[Finding], path: Path) -> list[Finding]:
    """Each entry of the baseline accepts one finding, so a copy of an accepted line is reported."""
    accepted, new = Counter(_read(path)), []
    for key, finding in zip(_keys(findings, path), findings, strict=True):
        accepted[key] -= 1
        if accepted[key] < 0:
            new.append(finding)
    return new


def write(findings: Sequence[Finding], path: Path, checked: Iterable[Path], codes: frozenset[str]) -> None:
    """Entries for files or codes that were not checked are kept. A file that is not a baseline is never replaced."""
    is_new = not os.path.exists(path) or (os.path.isfile(path) and os.path.getsize(path) == 0)
    renewed = {_relative(file, path) for file in checked}
    kept = [
        key
        for key in ([] if is_new else _read(path))
        if not (key[0] in renewed and key[1] in codes) and os.path.exists(path.parent / key[0])
    ]
    rows = [json.dumps(dict(zip(_FIELDS, key, strict=True))) for key in sorted([*kept, *_keys(findings, path)])]
    try:
        write_text(path, f'{{"{_MARK}": {_VERSION}, "findings": [\n' + ",\n".join(rows) + "\n]}\n")
    except OSError as error:
        raise UsageError(f"the baseline {shown(path)} cannot be written: {error.strerror}") from None


def _keys(findings: Sequence[Finding], baseline: Path) -> list[_Key]:
    relative = cache(lambda file: _relative(file, baseline))
    return [
        (relative(each.path), each.code, each.subject, " ".join(each.source_line.split())[:200]) for each in findings
    ]


def _relative(file: Path, baseline: Path) -> str:
    return Path(os.path.relpath(os.path.realpath(file), os.path.realpath(baseline.parent))).as_posix()


def _read(path: Path) -> list[_Key]:
    if not os.path.isfile(path):
        raise UsageError(f"there is no baseline file {shown(path)}. Make one with --write-baseline FILE")
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise UsageError(f"the baseline {shown(path)} is larger than the limit of {MAX_BYTES >> 20} MiB")
        content = json.loads(path.read_bytes())
        if content[_MARK] != _VERSION:
            raise UsageError(
                f"the baseline {shown(path)} is from another version of lightning-compat. "
                f"Delete it, and run `lightning-compat check --write-baseline {shown(path)}`"
            )
        return [tuple(str(entry[field]) for field in _FIELDS) for entry in content["findings"]]
    except OSError as error:
        raise UsageError(f"the baseline {shown(path)} cannot be read: {error.strerror}") from None
    except (ValueError, LookupError, TypeError, RecursionError):
        raise UsageError(
            f"{shown(path)} is not a baseline file, or is damaged. Name another file, or delete it"
        ) from None
