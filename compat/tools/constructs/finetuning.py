"""Subclasses of `BaseFinetuning`: the parameters of their function, and what freezing a layer did."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Function, base_name
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, calls_in, last_name, parameter_names, receiver_of
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_BASES = ("BaseFinetuning", "BackboneFinetuning")


@fixer(Phase.SPELL_OUT)
def rewrite(job: Job) -> None:
    project, rule = job.project, codes.CALLBACK_ARGUMENT
    for cls in (each for each in project.callbacks if base_name(each) in _BASES):
        for _, method in project.methods("finetune_function", "finetunning_function", of=[cls]):
            with job.attempt(rule, method):
                _update_function(job, method)
        for call in () if job.release.finetuning_freezes_statistics else calls_in(cls.node, "freeze"):
            trains_norms = project.constant(arguments_of(call, ("modules", "train_bn")).get("train_bn"), True)
            if last_name(receiver_of(call)) in ("self", *_BASES) and trains_norms is not True:
                with job.attempt(rule, call):
                    if job.keeps_quirk("Frozen batch norm layers stop tracking their statistics.", call):
                        job.edit.replace(call.func, job.edit.helper("freeze_parameters", stock("finetuning"), call))


def _update_function(job: Job, method: Function) -> None:
    """Lightning 2 passes no index of the optimizer."""
    names, modules = parameter_names(method), job.project.modules
    if job.release.finetuning_skips_parents:
        raise CannotRewrite(
            f"Lightning {job.release.version} neither froze nor unfroze the own parameters of a layer that has "
            "children, and Lightning 2 does. If you freeze no such layer, use --force-switch"
        )
    if len(names) > 3 and not method.args.defaults:
        if any(len(parameter_names(step)) > 2 for _, step in job.project.methods("training_step", of=modules)):
            raise CannotRewrite(f"Lightning 2 does not pass `{names[3]}`. Look the optimizer up in trainer.optimizers")
        default = " = 0" if method.args.args[-1].annotation else "=0"
        job.edit.set_parameters(method, ast.unparse(method.args) + default)
