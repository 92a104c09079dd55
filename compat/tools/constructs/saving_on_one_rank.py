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

_RANKS = frozenset({"global_rank", "local_rank", "proc_rank", "is_global_zero", "rank", "get_rank"})


@fixer()
def rewrite(job: Job) -> None:
    project, edit = job.project, job.edit
    counts = [each.device_count for each in trainers_in(project)]
    if counts and all(count is not UNKNOWN and count <= 1 for count in counts):
        return
    for method in read_of_trainer(project, "save_checkpoint"):
        if (call := call_of(project, method)) and call.args and _is_for_one_rank(project, call):
            with job.attempt(codes.TRAINER_ATTRIBUTE, call):
                edit.replace(method, edit.helper("save_without_waiting", stock("trainer_state"), call))
                edit.arguments(call, {call.args[0]: [edit.code(method.value), edit.code(call.args[0])]})


def _is_for_one_rank(project: Project, call: ast.Call) -> bool:
    tests = [each.test for each in project.ancestors(call) if isinstance(each, ast.If)]
    function = project.function_of(call)
    is_decorated = function is not None and "rank_zero_only" in map(last_name, function.decorator_list)
    return is_decorated or any(words_in(test) & _RANKS for test in tests)
