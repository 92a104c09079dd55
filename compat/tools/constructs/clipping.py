"""Clipping as the release did, and an `on_after_backward` that followed it."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.releases.libraries.torch import torch_behaviour
from compat.tools.analysis import Class, Function, Project
from compat.tools.analysis.facts.fit_settings import ACCUMULATION, CLIPPING, may_train_with
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import automatic_steps, has_loop_base, optimizes_everything
from compat.tools.analysis.syntax import calls_in, texts_in, words_in
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_hook, block
from compat.tools.registry import Phase, fixer

_HEADER = "def configure_gradient_clipping(self, optimizer, gradient_clip_val=None, gradient_clip_algorithm=None)"
_AS_IT_IS = "self.clip_gradients(optimizer, gradient_clip_val, gradient_clip_algorithm)"
_BY_ALL = """if gradient_clip_val:  # the norm is that of all gradients, not only the optimizer's
    torch.nn.utils.clip_grad_norm_(self.parameters(), gradient_clip_val)"""
_BY_LAST = """gradients = [each.grad for each in self.parameters() if each.grad is not None]
if gradient_clip_val and gradients:  # the norm is that of the last gradient alone
    factor = (gradient_clip_val / (gradients[-1].norm() + 1e-6)).clamp(max=1)
    for gradient in gradients:
        gradient.mul_(factor)"""
_UNLESS_NAN = """parameters = [each for each in {} if each.grad is not None]
if gradient_clip_val and not any(each.grad.isnan().any() for each in parameters):  # NaN must not spread
    torch.nn.utils.clip_grad_norm_(parameters, gradient_clip_val)"""
_OF_OPTIMIZER = '(each for group in optimizer.param_groups for each in group["params"])'
_MOVED = "after_clipping"
_TELL_CALLBACKS = f"""for callback in self.trainer.callbacks:
    if hasattr(callback, "{_MOVED}"):
        callback.{_MOVED}(self.trainer, self)"""


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    project = job.project
    roots = [cls for cls in trained_roots(project) if automatic_steps(cls)]
    moves = _followed_clipping(project) and any(may_train_with(project, cls, ACCUMULATION, CLIPPING) for cls in roots)
    heard = _listeners(project) if moves else []
    for hook in heard:
        with job.attempt(codes.HOOK_SIGNATURE, hook):
            _rename(job, [hook])
    for cls in roots:
        with job.attempt(codes.TRAINER_ARGUMENT, cls.methods["training_step"]):
            own = cls.definitions("on_after_backward") if moves else []
            _add_hook(job, cls, own, tells_callbacks=bool(heard))
    for cls in () if job.release.after_backward_is_immediate else trained_roots(project):
        for hook in [] if automatic_steps(cls) else cls.definitions("on_after_backward"):
            message = (
                "This never ran under manual optimization, and Lightning 2 calls it after each backward pass. Remove it"
            )
            job.todo(codes.HOOK_SIGNATURE, hook, message)


def _followed_clipping(project: Project) -> bool:
    """`on_after_backward` ran once for each step, and saw its whole gradient, clipped."""
    return project.release.steps_inside_closure and not project.release.after_backward_is_immediate


def _listeners(project: Project) -> list[Function]:
    called = project.release.callback_hooks.keys() & {"on_after_backward"}
    return [hook for _, hook in project.methods(*called, of=project.callbacks)]


def _rename(job: Job, hooks: list[Function]) -> None:
    for hook in hooks:
        owner = job.project.class_of(hook)
        is_inherited = owner is not None and any(hook.name in each.methods for each in owner.lineage()[1:])
        onward = [call.func for call in calls_in(hook, hook.name) if isinstance(call.func, ast.Attribute)]
        job.edit.rename(_MOVED, hook, *(onward if is_inherited else ()))


def _add_hook(job: Job, cls: Class, own: list[Function], *, tells_callbacks: bool) -> None:
    clipping = _clipping(job, cls)
    after = [_TELL_CALLBACKS] * tells_callbacks + [f"self.{_MOVED}()"] * bool(own)
    is_in_base = has_loop_base(cls) and clipping == _BY_ALL
    if not after and (is_in_base or clipping == _AS_IT_IS):
        return
    if "torch." in clipping:
        job.edit.module_name("torch", cls.node)
    comment = ["# This was `on_after_backward`, which saw each step's whole gradient, clipped."] * bool(after)
    add_hook(job, cls, block(_HEADER, clipping, *comment, *after))
    _rename(job, own)
    if own and not cls.method("on_after_backward"):
        add_hook(job, cls, f'def {_MOVED}(self):\n    """For subclasses."""')


def _handles_nan(job: Job, cls: Class) -> bool:
    """The release did not clip by a norm that was NaN. That matters to a module that goes on from such gradients."""
    release = job.release
    skips = release.clipping_norm == "squares" or (
        release.clipping_norm is None and torch_behaviour(release).clipping_skips_nan
    )
    if not skips or release.clips_at_step or release.clips_by_last_parameter:
        return False
    if may_train_with(job.project, cls, "gradient_clip_algorithm"):
        return False
    hooks = cls.reached_from("on_after_backward", "optimizer_step")
    return any("nan" in word.lower() for each in hooks for word in words_in(each) | texts_in(each))


def _clipping(job: Job, cls: Class) -> str:
    release, step = job.release, cls.methods["training_step"]
    if not may_train_with(job.project, cls, CLIPPING):
        return _AS_IT_IS
    if _handles_nan(job, cls) and job.keeps_quirk(
        "If one gradient is NaN, clipping now turns all gradients into NaN.", step
    ):
        return _UNLESS_NAN.format(_OF_OPTIMIZER if release.clips_each_optimizer_alone else "self.parameters()")
    if release.clips_each_optimizer_alone:
        return _AS_IT_IS
    if release.clips_by_last_parameter and job.keeps_quirk(
        "Clipping now bounds the norm of all gradients, and not that of the last parameter's.", step
    ):
        return _BY_LAST
    if has_loop_base(cls):
        return _BY_ALL
    difference = "Clipping now takes the norm of the optimizer's gradients, and not of all that the module has."
    return _AS_IT_IS if optimizes_everything(cls) or not job.keeps_quirk(difference, step) else _BY_ALL
