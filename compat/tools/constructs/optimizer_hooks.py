"""Hooks that were told whose turn it is, in a project with several optimizers. They now look that up."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.releases.behaviour.hooks import HOOK_PARAMETERS
from compat.tools.analysis import Class, Function, Role, lightning2
from compat.tools.analysis.facts.hooks import called_hooks, optional_parameters
from compat.tools.analysis.facts.optimizers import has_optimizer_loop, has_several_optimizers
from compat.tools.analysis.syntax import CannotRewrite, calls_in, parameter_names
from compat.tools.constructs import optimizer_loop
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import reshape
from compat.tools.emit.loop_switches import TURN
from compat.tools.registry import Phase, fixer

_OF_MODULES = (
    *("backward", "optimizer_zero_grad", "on_before_optimizer_step", "configure_gradient_clipping"),
    *("lr_scheduler_step", "toggle_optimizer", "untoggle_optimizer"),
)


@fixer(Phase.REVIEW, after=[optimizer_loop.mark])
def rewrite(job: Job) -> None:
    project = job.project
    if not any(has_several_optimizers(project, cls) for cls in project.modules):
        return
    hooks = [*project.methods(*_OF_MODULES), *project.methods("on_before_optimizer_step", of=project.callbacks)]
    for cls, hook in hooks:
        if hook.name in called_hooks(job.release, cls):
            with job.attempt(codes.HOOK_SIGNATURE, hook):
                _reshape(job, cls, hook)


def _reshape(job: Job, cls: Class, hook: Function) -> None:
    owners = ("trainer", "pl_module") * (cls.role is Role.CALLBACK)
    old = called_hooks(job.release, cls)[hook.name] or (*owners, *HOOK_PARAMETERS[hook.name])
    passed = lightning2.HOOKS["LightningModule"].get(hook.name, ["optimizer"])
    new = [*owners, *passed, *optional_parameters(hook.name)]
    if len(parameter_names(hook)) == len(new) and hook.name != "untoggle_optimizer":
        return
    if hook.name == "toggle_optimizer" and calls_in(hook, hook.name) and not job.release.unfreezes_idle_optimizers:
        raise CannotRewrite(
            "The old `toggle_optimizer` turned `requires_grad` on for this optimizer's parameters and off for all "
            "others. Lightning 2's leaves frozen ones frozen. Set `requires_grad` here yourself, and do not call super"
        )
    own = dict(zip(old, parameter_names(hook), strict=False))
    trainer, optimizer = own.get("trainer", "") if owners else "self.trainer", "self.optimizers()"
    if hook.name == "lr_scheduler_step":
        index = f"{trainer}.optimizers.index({own.get('scheduler')}.optimizer)"
    elif hook.name == "on_before_optimizer_step":
        index = f"{trainer}.optimizers.index({own.get('optimizer')})"
    elif has_optimizer_loop(job.project, cls):
        index, optimizer = f"self.{TURN}", f"self.trainer.optimizers[self.{TURN}]"
    else:
        index = "0"
    lost = {"optimizer_idx": index, "optimizer": optimizer, "trainer": "self.trainer", "use_amp": "False"}
    reshape(job, hook, old, new, lost)
