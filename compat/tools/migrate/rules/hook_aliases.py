"""`test_step = validation_step` becomes a method that calls the other, which the later rules can read."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.classes import Class
from compat.tools.migrate.facts.hooks import in_family
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import last_name, parameter_names

_STEPS = ("training_step", "validation_step", "test_step", "predict_step")


def rewrite(job: Job) -> None:
    for cls in job.project.modules:
        for statement in cls.node.body:
            if isinstance(statement, ast.Assign) and isinstance(statement.value, ast.Name):
                with job.attempt(codes.HOOK_SIGNATURE, statement):
                    _spell_out(job, cls, statement)


def _spell_out(job: Job, cls: Class, alias: ast.Assign) -> None:
    names, original = list(map(last_name, alias.targets)), last_name(alias.value)
    step = cls.methods.get(original)
    if step is None or not set(names) <= set(_STEPS) or len(in_family(cls, original)) > 1:
        return
    if not (step.decorator_list or step.args.vararg or step.args.kwarg or step.args.kwonlyargs):
        body = f"({ast.unparse(step.args)}):\n    return self.{original}({', '.join(parameter_names(step))})"
        job.edit.instead(alias, "\n\n".join(f"def {name}{body}" for name in names))
