"""`training_step(..., optimizer_idx)`. With several optimizers, the step now goes through them itself."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, RawFinding
from compat.tools.analysis.dicts import dict_content, written_entries
from compat.tools.analysis.facts.hooks import only_definition, own_parameters
from compat.tools.analysis.facts.optimizers import has_optimizer_loop, is_manual, optimizer_count, returned_optimizers
from compat.tools.analysis.facts.returns import final_returns, may_return_nothing, returns_loss
from compat.tools.analysis.facts.trainers import AUTOMATIC_ONLY, trainers_of
from compat.tools.analysis.syntax import (
    CannotRewrite,
    calls_in,
    is_nothing,
    last_name,
    literal,
    parameter_names,
    uses_of,
    within,
)
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_class_attribute, block, extend_hook, reshape
from compat.tools.emit.schedulers import scheduler_steps
from compat.tools.registry import finder, fixer

_HELPER = "loss_for_optimizer"
_LOOP_HOOKS = (
    *("optimizer_step", "optimizer_zero_grad", "on_before_zero_grad", "toggle_optimizer", "untoggle_optimizer"),
    *("lr_scheduler_step", "configure_gradient_clipping"),
)


def _indexed_steps(project: Project) -> Iterator[tuple[Class, Function, bool]]:
    """The steps that may take an optimizer's index, and whether they cannot do without."""
    for cls, step in project.methods("training_step"):
        own, required = own_parameters(step)
        if any(each.arg != "hiddens" for each in own[2:]) or any(each.arg == "optimizer_idx" for each in own):
            yield cls, step, required > 2 and own[2].arg != "hiddens"


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for _, step, is_required in _indexed_steps(project):
        if is_required:
            yield RawFinding(codes.OPTIMIZER_IDX, step, "training_step")
        elif "optimizer_idx" in parameter_names(step):
            message = "Lightning 2 refuses a `training_step` that takes `optimizer_idx`"
            yield RawFinding(codes.OPTIMIZER_IDX, step, "training_step", message)


@fixer()
def rewrite(job: Job) -> None:
    for cls, step, _ in _indexed_steps(job.project):
        names = parameter_names(step)
        with job.attempt(codes.OPTIMIZER_IDX, step):
            if not has_optimizer_loop(job.project, cls):
                if len(names) == 3:
                    _drop_index(job, cls, step, names[2])
            elif len(names) > 2 and "hiddens" not in names:
                _require_plain_loop(job, cls)
                _loop_over_optimizers(job, cls, step)


def _drop_index(job: Job, cls: Class, step: Function, index: str) -> None:
    if uses_of(index, step) and optimizer_count(job.project, cls) is None and not is_manual(cls):
        raise CannotRewrite("How many optimizers there are cannot be told. With several, step them yourself")
    default = job.edit.code(step.args.defaults[-1]) if step.args.defaults else "0"
    reshape(job, step, ("batch", "batch_idx", "optimizer_idx"), ("batch", "batch_idx"), {"optimizer_idx": default})


def _require_plain_loop(job: Job, cls: Class) -> None:
    only_definition(cls, _HELPER, "training_step")
    for hook in cls.definitions(*_LOOP_HOOKS):
        raise CannotRewrite(f"Step the optimizers in `training_step`, under manual optimization, as `{hook.name}` did")
    if cls.shadows("optimizers", "lr_schedulers"):
        raise CannotRewrite(
            "This module's own `optimizers` or `lr_schedulers` hides Lightning's, which is needed here. Rename it"
        )
    if any(each.count == 1 for each in returned_optimizers(job.project, cls)):
        raise CannotRewrite(
            "There may be one optimizer or several. Step them in `training_step`, under manual optimization"
        )
    if job.project.references(cls, "training_step"):
        raise CannotRewrite("Other code calls `training_step`. Step the optimizers in it, under manual optimization")
    for trainer in trainers_of(job.project, cls):
        for setting in filter(trainer.may_set, AUTOMATIC_ONLY):
            raise CannotRewrite(
                f"Under manual optimization, `{setting}` does not work as it did. Do that in `training_step`"
            )
    for _, hook in job.project.methods("on_train_batch_end", of=[*cls.family, *job.project.callbacks]):
        if job.release.training_outputs != "as_styled" and any(
            uses_of(name, hook) for name in parameter_names(hook) if "out" in name
        ):
            raise CannotRewrite(
                "`outputs` held each optimizer's output, and would now hold the last. Keep them yourself", hook
            )
    dicts = [each for hook in cls.reached_from("configure_optimizers") for each in within(hook, ast.Dict)]
    contents = [dict_content(job.project, each) for each in dicts]
    frequencies = [(content, entry.value) for content in contents if content and (entry := content.get("frequency"))]
    if any("optimizer" in content.keys or literal(value) != 1 for content, value in frequencies):
        raise CannotRewrite(
            "Under manual optimization there is no `frequency`. Choose whose turn it is in `training_step`"
        )
    if not job.release.unfreezes_twice_frozen and optimizer_count(job.project, cls) != 2:
        raise CannotRewrite(
            "The release froze for good what two idle optimizers share. toggle_optimizer thaws it again"
        )
    overrules = job.release.freezes_idle_optimizers and not job.release.unfreezes_idle_optimizers
    if overrules and any(_freezes(each.node) for each in cls.family):
        raise CannotRewrite(
            "The release set requires_grad anew for each optimizer, over the module's own. toggle_optimizer keeps it"
        )


def _freezes(node: ast.AST) -> bool:
    assigned = [each.value for each in within(node, ast.Assign) if last_name(each.targets[0]) == "requires_grad"]
    assigned += [call.args[0] for call in calls_in(node, "requires_grad_") if call.args]
    return bool(calls_in(node, "freeze")) or any(literal(value) is not True for value in assigned)


def _loop_over_optimizers(job: Job, cls: Class, step: Function) -> None:
    edit = job.edit
    by_step, by_epoch = scheduler_steps(job, cls)
    batch, batch_idx, index = parameter_names(step)[:3]
    may_skip = job.release.zeroes_before_backward and may_return_nothing(job.project, step)
    key, zero = _loss_key(job, step, may_skip), "optimizer.zero_grad(set_to_none=False)"
    backward = "self.manual_backward(loss)"
    update = [block("if loss is not None", backward) if may_skip else backward, "optimizer.step()"]
    update = [zero, *update] if job.release.zeroes_before_backward else [*update, zero]
    turn = [f"loss = self.{_HELPER}({batch}, {batch_idx}, {index}){key}", *update]
    if job.release.freezes_idle_optimizers:
        turn = ["self.toggle_optimizer(optimizer)", *turn, "self.untoggle_optimizer(optimizer)"]
    loop = block(f"for {index}, optimizer in enumerate(self.optimizers())", *turn)
    body = [loop, *by_step, *["return loss.detach()"] * (not may_skip)]
    edit.rename(_HELPER, step)
    edit.add_method(cls, block(f"def training_step(self, {batch}, {batch_idx})", *body), step)
    if by_epoch:
        is_last = not job.release.schedulers_step_in_batch or "callback_metrics" in "".join(by_epoch)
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
    for value in (each for each in values if each not in dicts):
        if not returns_loss(job.project, value):
            raise CannotRewrite("Whether this is the loss or a dict cannot be told. Return the loss itself", value)
    return ""
