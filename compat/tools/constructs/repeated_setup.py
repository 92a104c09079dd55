"""A data module that the script has set up was not set up again. Lightning 2 does, and would split the data anew."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Role
from compat.tools.analysis.facts.hooks import only_definition
from compat.tools.analysis.syntax import CannotRewrite, parameter_names, within, words_in
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_class_attribute
from compat.tools.registry import Phase, fixer

_DONE = "stages_set_up"
_ADVICE = "Lightning 2 runs `setup` again, and so splits anew. Seed the split, or skip it if done"


@fixer(Phase.REVIEW)
def rewrite(job: Job) -> None:
    project, classes = job.project, job.project.with_role(Role.DATAMODULE)
    callers: dict[Class, ast.Call] = {}
    for call in project.calls("setup") if job.release.datamodule_hooks_run_once != "never" else ():
        if isinstance(call.func, ast.Attribute) and project.class_of(call) not in classes:
            is_known, owner = project.meaning(call.func.value) is not None, project.instance_of(call.func.value)
            candidates = [each for each in classes if each is owner or not is_known]
            callers |= {found[0]: call for each in candidates if (found := each.method("setup")) and _draws(each)}
    for cls, call in callers.items():
        with job.attempt(codes.FIT_ARGUMENT, call):
            _skip_if_done(job, cls)


def _draws(cls: Class) -> bool:
    functions = list(cls.reached_from("setup"))
    words = {
        word for each in functions for word in (*words_in(each), *(key.arg or "" for key in within(each, ast.keyword)))
    }
    draws = any(word.startswith("rand") or word in ("train_test_split", "permutation", "sample") for word in words)
    return draws and not words & {"generator", "random_state", "seed", "manual_seed"}


def _skip_if_done(job: Job, cls: Class) -> None:
    hook = only_definition(cls, "setup")
    if parameter_names(hook) != ["stage"] or cls.shadows(_DONE):
        raise CannotRewrite(_ADVICE)
    add_class_attribute(job, cls, f"{_DONE} = ()")
    job.edit.prepend(
        hook,
        f"if stage in self.{_DONE} or None in self.{_DONE}:\n    return  # a second run would split the data anew",
        f"self.{_DONE} += (stage,)",
    )
