"""`training_step(..., optimizer_idx)`. With several optimizers, the step now goes through them itself."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, RawFinding
from compat.tools.analysis.dicts import dict_content, written_entries
from compat.tools.analysis.facts.fit_settings import may_use_ddp
from compat.tools.analysis.facts.hooks import own_parameters
from compat.tools.analysis.facts.idle_parameters import may_leave_parameters_idle
from compat.tools.analysis.facts.inheritance import onward_calls
from compat.tools.analysis.facts.optimizers import (
    automatic_steps,
    has_loop_base,
    has_optimizer_loop,
    returned_optimizers,
)
from compat.tools.analysis.facts.returns import final_returns, may_return_nothing
from compat.tools.analysis.syntax import CannotRewrite, calls_in, is_nothing, parameter_names, uses_of, within
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_class_attribute, block, extend_hook, reshape
from compat.tools.emit.loop_switches import STEP, TRUNCATION_STEPS
from compat.tools.emit.schedulers import scheduler_steps
from compat.tools.registry import finder, fixer


def _indexed_steps(project: Project) -> Iterator[tuple[Class, Function, bool]]:
    """The steps that may take an optimizer's index, and whether they cannot do without."""
    for cls, step in project.methods("training_step"):
        own, required = own_parameters(step)
        if any(each.arg != "hiddens" for each in own[2:]) or any(each.arg == "optimizer_idx" for each in own):
            yield cls, step, required > 2 and own[2].arg != "hiddens"


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for cls, step, is_required in _indexed_steps(project):
        has_one = {each.count for each in returned_optimizers(project, cls)} == {1}
        remedy = "no such parameter, since the module has one optimizer" * has_one
        if is_required:
            yield RawFinding(codes.OPTIMIZER_IDX, step, "training_step", remedy=remedy)
        elif "optimizer_idx" in parameter_names(step):
            message = "Lightning 2 refuses a `training_step` that takes `optimizer_idx`"
            yield RawFinding(codes.OPTIMIZER_IDX, step, "training_step", message, remedy)


@fixer()
def rewrite(job: Job) -> None:
    for cls, step, _ in _indexed_steps(job.project):
        names = parameter_names(step)
        with job.attempt(codes.OPTIMIZER_IDX, step):
            if has_optimizer_loop(job.project, cls) and step in automatic_steps(cls):
                _require_unread_outputs(job, cls)
                if not has_loop_base(cls) and len(names) == 3:
                    _loop_over_optimizers(job, cls, step)
            elif len(names) == 3 and not cls.shadows(TRUNCATION_STEPS):
                _drop_index(job, step)


def _drop_index(job: Job, step: Function) -> None:
    default = job.edit.code(step.args.defaults[-1]) if step.args.defaults else "0"
    reshape(job, step, ("batch", "batch_idx", "optimizer_idx"), ("batch", "batch_idx"), {"optimizer_idx": default})


def _require_unread_outputs(job: Job, cls: Class) -> None:
    for _, hook in job.project.methods("on_train_batch_end", of=[*cls.family, *job.project.callbacks]):
        passed_on = {each for call in onward_calls(hook) for each in within(call, ast.Name)}
        reads = {use for name in parameter_names(hook) if "out" in name for use in uses_of(name, hook)}
        if job.release.training_outputs != "as_styled" and reads - passed_on:
            raise CannotRewrite(
                "With several optimizers, `outputs` was a list with each one's output, and Lightning 2 passes only the "
                "last. Keep what this hook needs in an attribute of the module, and stop reading `outputs`",
                hook,
            )


def _loop_over_optimizers(job: Job, cls: Class, step: Function) -> None:
    edit = job.edit
    if cls.shadows(STEP):
        raise CannotRewrite(
            f"`training_step` has to become `{STEP}`, but this module already has a `{STEP}`. Rename yours"
        )
    by_step, by_epoch = scheduler_steps(job, cls)
    batch, batch_idx, index = parameter_names(step)[:3]
    may_skip = job.release.zeroes_before_backward and may_return_nothing(job.project, step)
    keeps_zeros = may_skip or may_leave_parameters_idle(job.project, cls)
    key, zero = _loss_key(job, step, may_skip), f"optimizer.zero_grad({'set_to_none=False' * keeps_zeros})"
    backward = "self.manual_backward(loss)"
    update = [block("if loss is not None", backward) if may_skip else backward, "optimizer.step()"]
    update = [zero, *update] if job.release.zeroes_before_backward else [*update, zero]
    turn = [f"loss = self.{STEP}({batch}, {batch_idx}, {index}){key}", *update]
    if may_use_ddp(job.project, cls):
        share = f"{edit.helper('share_buffers', stock('buffers'), step)}(self)"
        turn.insert(0, share)
        if cls.definitions("validation_step"):
            extend_hook(job, cls, "on_validation_start", share, after=cls.methods.get("configure_optimizers"))
    if job.release.freezes_idle_optimizers:
        turn = ["self.toggle_optimizer(optimizer)", *turn, "self.untoggle_optimizer(optimizer)"]
    loop = block(f"for {index}, optimizer in enumerate(self.optimizers())", *turn)
    body = [loop, *by_step, *["return loss.detach()"] * (not may_skip)]
    edit.rename(STEP, step)
    edit.add_method(cls, block(f"def training_step(self, {batch}, {batch_idx})", *body), step)
    if by_epoch:
        is_last = not job.release.schedulers_step_in_batch
        extend_hook(job, cls, "on_train_epoch_end", "\n".join(by_epoch), last=is_last, after=step)

    constructor = cls.methods.get("__init__")
    parents = [job.project.statement_of(call) for call in calls_in(constructor, "__init__")] if constructor else []
    if constructor and parents and parents[-1] in constructor.body:
        edit.after(parents[-1], "self.automatic_optimization = False")
    else:
        add_class_attribute(job, cls, "automatic_optimization = False")


def _loss_key(job: Job, step: Function, may_skip: bool) -> str:
    """What picks the loss from the helper's result. A dict that holds nothing else gives way to the loss itself."""
    values = [each.value for each in final_returns(job.project, step) if each.value and not is_nothing(each.value)]
    dicts = [each for each in values if dict_content(job.project, each) is not None]
    is_needless = all(len(written_entries(each) or ()) == 1 for each in dicts)
    if dicts and len(dicts) == len(values) and not (is_needless or may_skip):
        return '["loss"]'
    for value in dicts:
        content = dict_content(job.project, value)
        entry = content.get("loss") if content and written_entries(value) and len(content.entries) == 1 else None
        job.edit.replace(value, job.edit.code(entry.value) if entry else f'{job.edit.operand(value)}["loss"]')
    return ""
