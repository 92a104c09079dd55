"""An optimizer of the project's own whose `step` does not begin by running its closure.

The early releases called `step()` once the gradients were ready. In Lightning 2 the closure computes them.
"""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function
from compat.tools.analysis.syntax import last_name, parameter_names, unused_name, uses_of, within, words_in
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_RUN = """if {0} is not None:  # in Lightning 2, the closure runs the training step and its backward pass
    with torch.enable_grad():
        {0}()"""


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    project = job.project
    if job.release.steps_inside_closure or not project.methods("configure_optimizers"):
        return
    for cls, step in project.methods("step", of=project.classes):
        if _is_optimizer(cls) and not _runs_closure_first(step):
            with job.attempt(codes.HOOK_SIGNATURE, step):
                _run_closure(job, step)


def _is_optimizer(cls: Class) -> bool:
    bases = [last_name(base) for each in cls.lineage() for base in each.node.bases]
    is_torchs = any(base.startswith("torch.optim.") and "lr_scheduler" not in base for base in cls.foreign_bases())
    return is_torchs or "Optimizer" in bases or ("zero_grad" in cls.methods and cls.shadows("param_groups"))


def _runs_closure_first(step: Function) -> bool:
    """It calls the closure, or passes it on, before it reads any gradient."""
    names = [*parameter_names(step)[:1], *(each.arg for each in (step.args.kwarg,) if each)]
    for statement in step.body:
        if any(uses_of(name, statement) for name in names):
            return True
        if "grad" in words_in(statement):
            break
    return False


def _run_closure(job: Job, step: Function) -> None:
    given, lines = step.args, list[str]()
    if given.kwarg and "closure" not in parameter_names(step):
        closure = unused_name("closure", step)
        lines.append(f'{closure} = {given.kwarg.arg}.pop("closure", None)')
    else:
        closure = "closure"
        if not any(each.arg == closure for each in within(given, ast.arg)):
            job.edit.set_parameters(step, f"{ast.unparse(given)}, closure=None")
    job.edit.module_name("torch", step)
    is_used_later = not lines and uses_of(closure, step)
    job.edit.prepend(step, *lines, _RUN.format(closure) + f"\n    {closure} = None" * bool(is_used_later))
