"""Finding out whether today's torch, and not the rewrite, makes the migrated code's run differ, and in what."""

from __future__ import annotations

import ast
import bisect
import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from compat import drift
from compat.commands.migrate.attempts import Attempt
from compat.commands.migrate.bench import Bench
from compat.io.paths import shown
from compat.tools.migrate import Plan
from compat.traces.comparison import differences_between
from compat.traces.proof.lines import PATCH_MARK
from compat.traces.verdict import Difference

_ONLY_NAMES = re.compile(r"\w+_names|worker_notices|other_draws|unrepeatable")  # these change no number
_MOST_PLACES = 4


class DriftSearch:
    """It lends the migrated code the old side's patches, and takes them away again until the difference is back."""

    def __init__(self, bench: Bench, old: Attempt, result: Plan, rtol: float, skipped: Sequence[str]) -> None:
        self._bench, self._old, self._result, self._rtol, self._skipped = bench, old, result, rtol, skipped
        self._places: dict[str, list[str]] = {}  # at which the old run used each patch
        for name, lines in old.lines.items():
            patch, is_patch, path = name.partition(PATCH_MARK)
            if is_patch and patch in drift.PATCHES and not _ONLY_NAMES.fullmatch(patch):
                self._places.setdefault(patch, []).extend(f"{shown(Path(path))}:{line}" for line in lines)

    def patch_behind(self, difference: Difference) -> str | None:
        """None if no patch explains it, and "" if that is one which was never called, but set a default."""
        used = list(self._places)

        def is_gone_with(count: int) -> bool:
            left_out = [*self._bench.options["without_patches"], *used[count:]]
            doing = "Looking for a cause in today's torch"
            run = self._bench.run("patched", doing, self._result, limit=max(difference.step, 1), lacks_patches=left_out)
            if run.has_failed:
                return False
            found = differences_between(self._old.orders.trace, run.orders.trace, self._rtol, self._skipped)
            return not any(each.step <= difference.step and each.subject == difference.subject for each in found)

        if not is_gone_with(len(used)):
            return None
        needed = bisect.bisect_left(range(len(used)), True, key=is_gone_with)
        return used[needed - 1] if needed else ""

    def described(self, patch: str) -> Iterator[str]:
        yield "The cause is a change in torch or a related library: with the old behaviour, this difference is gone."
        if not patch:
            yield "docs/drift.md lists those changes. To accept all of them, add --no-drift."
            return
        yield textwrap.fill(
            f"The drift patch `{patch}` restores the old behaviour: {_summary_of(patch)}", 100, subsequent_indent="  "
        )
        places = self._places[patch]
        more = f" and {len(places) - _MOST_PLACES} more places" * (len(places) > _MOST_PLACES)
        yield f"The old code used it at {', '.join(places[:_MOST_PLACES])}{more}."
        yield f"Write the old behaviour out there, or accept today's with --accept-drift {patch}."


def _summary_of(patch: str) -> str:
    """The first line of its docstring. Importing it would import torch."""
    path = next(Path(drift.__file__).parent.glob(f"*/{patch}.py"))
    return (ast.get_docstring(ast.parse(path.read_bytes())) or "").partition("\n")[0]
