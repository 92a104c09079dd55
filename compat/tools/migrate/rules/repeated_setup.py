"""A data module that the script has set up was not set up again. Lightning 2 does, and would split the data anew."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.classes import Class, Role
from compat.tools.migrate.facts.hooks import hides, reached_from, sole
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import Unsure, parameter_names, within, words_in

_DONE = "stages_set_up"
_ADVICE = "Lightning 2 runs `setup` again, and so splits anew. Seed the split, or skip it if done"


def rewrite(job: Job) -> None:
    project, classes = job.project, job.project.with_role(Role.DATAMODULE)
    callers: dict[Class, ast.Call] = {}
    for call in project.calls("setup") if job.release.datamodule_hooks_run_once != "never" else ():
        if isinstance(call.func, ast.Attribute) and project.class_of(call) not in classes:
            owner = project.index.meaning(call.func.value, project.scope_of(call))
            candidates = classes if owner is None else [each for each in classes if each is getattr(owner, "of", None)]
            callers |= {found[0]: call for each in candidates if (found := each.method("setup")) and _draws(each)}
    for cls, call in callers.items():
        with job.attempt(codes.FIT_ARGUMENT, call):
            _skip_if_done(job, cls)


def _draws(cls: Class) -> bool:
    functions = list(reached_from(cls, "setup"))
    words = {
        word for each in functions for word in (*words_in(each), *(key.arg or "" for key in within(each, ast.keyword)))
    }
    draws = any(word.startswith("rand") or word in ("train_test_split", "permutation", "sample") for word in words)
    return draws and not words & {"generator", "random_state", "seed", "manual_seed"}


def _skip_if_done(job: Job, cls: Class) -> None:
    hook = sole(cls, "setup")
    if parameter_names(hook) != ["stage"] or hides(job.project, cls, _DONE):
        raise Unsure(_ADVICE)
    job.edit.before(cls.node.body[ast.get_docstring(cls.node) is not None], f"{_DONE} = ()")
    job.edit.prepend(
        hook,
        f"if stage in self.{_DONE} or None in self.{_DONE}:\n    return  # a second run would split the data anew",
        f"self.{_DONE} += (stage,)",
    )
