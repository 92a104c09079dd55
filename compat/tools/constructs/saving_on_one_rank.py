"""`trainer.save_checkpoint` now waits for every process, so a call that only the first one makes would hang."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Project
from compat.tools.analysis.facts.owners import call_of, read_of_trainer
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import UNKNOWN, last_name, words_in
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.registry import fixer

_RANKS = frozenset({"global_rank", "local_rank", "proc_rank", "is_global_zero", "rank", "get_rank", "is_main_process"})


@fixer()
def rewrite(job: Job) -> None:
    project, edit = job.project, job.edit
    counts = [each.device_count for each in trainers_in(project)]
    if counts and all(count is not UNKNOWN and count <= 1 for count in counts):
        return
    for method in read_of_trainer(project, "save_checkpoint"):
        if (call := call_of(project, method)) and _is_for_one_rank(project, call):
            with job.attempt(codes.TRAINER_ATTRIBUTE, call):
                given = [edit.code(each) for each in (method.value, *call.args)]
                given += [f"{f'{each.arg}=' if each.arg else '**'}{edit.code(each.value)}" for each in call.keywords]
                helper = edit.helper("save_without_waiting", stock("trainer_state"), call)
                edit.replace(call, f"{helper}({', '.join(given)})")


def _is_for_one_rank(project: Project, call: ast.Call) -> bool:
    """It is under a test of the rank, or so is a call of the function that holds it, however far up."""
    waiting = [call]
    for each in waiting:  # which grows
        tests = [outer.test for outer in project.ancestors(each) if isinstance(outer, ast.If)]
        above = [x for x in project.blocks_around(each) if isinstance(x, ast.If) and x.lineno < each.lineno]
        tests += [x.test for x in above if isinstance(x.body[-1], ast.Return | ast.Continue)]
        function = project.function_of(each)
        is_decorated = function is not None and "rank_zero_only" in map(last_name, function.decorator_list)
        if is_decorated or any(words_in(test) & _RANKS for test in tests):
            return True
        waiting += [x for x in project.calls(function.name) if x not in waiting] if function else []
    return False
