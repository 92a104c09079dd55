"""Holding a run to a trace that was recorded earlier, and committed."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from compat import traces
from compat.io.files import PathLike, replacing

_HOW_TO_UPDATE = "run pytest with --compat-update-golden, or pass update=True"


@contextmanager
def golden_trace(
    path: PathLike, *, update: bool = False, rtol: float = 1e-5, keep_in: PathLike | None = None
) -> Iterator[None]:
    """Record the block's training, and fail unless it matches the trace at `path`, as `verify` would judge.

    With `update`, a trace that is missing or differs is written instead. The new trace stays in the folder `keep_in`.
    """
    __tracebackhide__ = True
    golden = Path(os.path.abspath(path))  # the block may change folders
    if not update and not golden.exists():
        raise AssertionError(f"There is no golden trace at {golden}. To record it, {_HOW_TO_UPDATE}.")
    with TemporaryDirectory() as scratch:
        latest = Path(os.path.abspath(keep_in or scratch), f"latest-{golden.name}")
        with traces.recording(latest):
            yield
        if update:
            if not _still_holds(golden, latest, rtol):  # or rounding alone would show up as a change to commit
                with latest.open("rb") as source, replacing(golden) as target:
                    shutil.copyfileobj(source, target)
        elif not (verdict := traces.compare(golden, latest, rtol=rtol)).matches:
            kept = f"This run's trace is {latest}. " if keep_in else ""
            raise AssertionError(
                f"The run differs from {golden}.\n{verdict}\n{kept}To accept this run, {_HOW_TO_UPDATE}."
            )


def _still_holds(golden: Path, latest: Path, rtol: float) -> bool:
    try:
        return golden.exists() and traces.compare(golden, latest, rtol=rtol).matches
    except traces.TraceError:  # a damaged one is replaced too
        return False


def file_name_for(test: str) -> str:
    """A name that every file system takes, and that no other test gets."""
    plain = re.sub(r"[^\w.\-\[\]]", "_", test, flags=re.ASCII)[:100]
    digest = "" if plain == test else "-" + hashlib.sha256(test.encode()).hexdigest()[:8]
    return f"{plain}{digest}.trace"
