"""`seed_everything()` drew a seed at random."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding
from compat.tools.analysis.facts.flags import key_of, may_be_none
from compat.tools.analysis.syntax import arguments_of, same, spreads, within
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, finder, fixer

REMEDIES[codes.FIT_ARGUMENT] |= {"seed_everything": "a seed of your own, such as `random.randrange(2**32)`"}


@finder
def find(project: Project) -> Iterator[RawFinding]:
    message = "Lightning 2's `seed_everything` takes 0 for a missing seed, where it drew one at random"
    for call in project.lightning_calls("seed_everything"):
        if not (call.args or call.keywords):
            yield RawFinding(codes.FIT_ARGUMENT, call, "seed_everything", message, silent=True, only_if_old=True)


@fixer()
def rewrite(job: Job) -> None:
    for call in job.project.lightning_calls("seed_everything"):
        seed = arguments_of(call, ("seed",)).get("seed")
        if spreads(call) or (seed and (not may_be_none(job.project, seed) or _is_tested(job.project, seed))):
            continue
        with job.attempt(codes.FIT_ARGUMENT, call):
            function = job.edit.helper("seed_or_random", stock("trainer_settings"), call)
            if seed is None:
                job.edit.arguments(call, {}, [f"{function}()"])
            else:
                job.edit.wrap(seed, f"{function}(", ")")


def _is_tested(project: Project, seed: ast.expr) -> bool:
    """As in `if config.seed is not None:`."""
    tests = [each.test for each in project.ancestors(seed) if isinstance(each, ast.If)]
    return any(same(each, seed) or key_of(each) == (key_of(seed) or "") for x in tests for each in within(x, ast.expr))
