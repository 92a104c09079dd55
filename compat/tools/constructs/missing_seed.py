"""`seed_everything()` drew a seed at random."""

from __future__ import annotations

from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding
from compat.tools.registry import REMEDIES, finder

REMEDIES[codes.FIT_ARGUMENT] |= {"seed_everything": "a seed of your own, such as `random.randrange(2**32)`"}


@finder
def find(project: Project) -> Iterator[RawFinding]:
    message = "Lightning 2's `seed_everything` takes 0 for a missing seed, where it drew one at random"
    for call in project.lightning_calls("seed_everything"):
        if not (call.args or call.keywords):
            yield RawFinding(
                codes.FIT_ARGUMENT, call, "seed_everything", message, silent=True, fixable=False, only_if_old=True
            )
