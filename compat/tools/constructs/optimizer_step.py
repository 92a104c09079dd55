"""An `optimizer_step` override gets fewer arguments. At first it found the gradients ready; now it runs a closure."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Function
from compat.tools.analysis.facts.optimizers import has_loop_base, has_optimizer_loop, may_use_lbfgs
from compat.tools.analysis.facts.step_overrides import FLAGS, StepOverride, old_parameters
from compat.tools.analysis.facts.trainers import uses_half_precision
from compat.tools.analysis.syntax import CannotRewrite, last_name, unused_name, uses_of, within, words_in
from compat.tools.constructs import global_step
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import reshape
from compat.tools.emit.loop_switches import TURN
from compat.tools.registry import Phase, fixer

_NEW = ("epoch", "batch_idx", "optimizer", "optimizer_closure=")
_BACKENDS = frozenset({*FLAGS, "use_tpu", "use_amp", "use_native_amp", "amp_backend", "amp_type", "LBFGS"})


@fixer(Phase.REVIEW)
def drop_backends(job: Job) -> None:
    """Many overrides copy the release's choice between the steps for TPUs, for 16 bits and for all else."""
    for cls, hook in job.project.methods("optimizer_step"):
        own = StepOverride(job.project, cls, hook).on_optimizer("step")
        for choice in [] if may_use_lbfgs(job.project, cls) else within(hook, ast.If):
            steps = _steps_for_backends(choice)
            plain = [each for each in steps if each in own]
            is_inner = getattr(job.project.parent(choice), "orelse", None) == [choice]
            if plain and not is_inner:
                with job.attempt(codes.HOOK_SIGNATURE, hook):
                    job.edit.instead(choice, job.edit.code(plain[-1]))


def _steps_for_backends(statement: ast.stmt) -> list[ast.expr]:
    """The call in each branch. Empty unless that is all that `statement` does."""
    match statement:
        case ast.Expr(value=ast.Call() as call) if last_name(call) in ("step", "optimizer_step"):
            return [call]
        case ast.If(test=test, body=[first], orelse=[other]) if words_in(test) & _BACKENDS:
            branches = _steps_for_backends(first), _steps_for_backends(other)
            return [*branches[0], *branches[1]] if all(branches) else []
    return []


@fixer(Phase.HOOKS, after=[global_step.rewrite])
def rewrite(job: Job) -> None:
    for cls, hook in job.project.methods("optimizer_step"):
        override = StepOverride(job.project, cls, hook)
        with job.attempt(codes.HOOK_SIGNATURE, hook):
            if not override.names and hook.args.vararg and not _reads_keywords(hook):
                continue
            names = reshape(job, hook, old_parameters(job.release), _NEW, _lost(job, override))
            if job.release.first_epoch and uses_of(names["epoch"], hook):
                job.edit.prepend(hook, f"{names['epoch']} += 1  # epochs were counted from 1")
            if not (has_loop_base(cls) or override.runs_closure):
                _pass_closure(job, override, names["optimizer_closure"])


def _reads_keywords(hook: Function) -> bool:
    """Beyond passing them on. Lightning 2 passes none."""
    passed_on = {each.value for each in within(hook, ast.keyword) if each.arg is None}
    return hook.args.kwarg is not None and not passed_on.issuperset(uses_of(hook.args.kwarg.arg, hook))


def _lost(job: Job, override: StepOverride) -> dict[str, str]:
    is_lbfgs = f"isinstance({override.names.get('optimizer')}, torch.optim.LBFGS)"
    is_asked = may_use_lbfgs(job.project, override.cls) and uses_of(
        override.names.get("using_lbfgs", ""), override.hook
    )
    if is_asked:
        job.edit.module_name("torch", override.hook)
    return {
        "optimizer_idx": f"self.{TURN}" if has_optimizer_loop(job.project, override.cls) else "0",
        "on_tpu": "False",
        "using_native_amp": 'getattr(self.trainer.precision_plugin, "scaler", None) is not None',
        "using_lbfgs": is_lbfgs if is_asked else "False",
    }


def _pass_closure(job: Job, override: StepOverride, closure: str) -> None:
    """Without --idiomatic, a module whose hook does not fit has the base class, and does not come here."""
    hook, own_steps = override.hook, override.on_optimizer("step")
    if not override.steps:
        raise CannotRewrite(
            "In Lightning 2 this hook also has to run the training step. Call optimizer.step(closure=optimizer_closure)"
        )
    if override.place is None or override.needs_training_step:
        # Under mixed precision, Lightning skips a step whose closure returns no loss.
        loss = unused_name("loss", hook) if uses_half_precision(job.project) else ""
        job.edit.prepend(hook, f"{loss + ' = ' if loss else ''}{closure}()  # the training step and its backward pass")
        for step in own_steps:
            job.edit.set_arguments(step, *[f"closure=lambda: {loss}"] * bool(loss))
    else:
        for step in own_steps:
            job.edit.set_arguments(step, f"closure={closure}")
    for statement in override.zeroings if override.place is not None else ():
        job.edit.instead(statement)
