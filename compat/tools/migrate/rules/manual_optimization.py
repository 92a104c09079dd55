"""Several optimizers: `training_step` takes them in turn itself, and steps their schedulers."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.classes import Class
from compat.tools.migrate.facts.hooks import extend_hook, hides, in_family, reached_from, sole
from compat.tools.migrate.facts.optimizers import (
    has_several_optimizers,
    is_manual,
    optimizer_count,
    returned_optimizers,
)
from compat.tools.migrate.facts.shapes import final_returns, may_return_nothing, returns_loss, shape_of, written_entries
from compat.tools.migrate.facts.trainers import trainers_of
from compat.tools.migrate.job import Job
from compat.tools.migrate.scheduler_lines import scheduler_lines
from compat.tools.migrate.syntax import (
    Unsure,
    calls_in,
    is_nothing,
    last_name,
    literal,
    parameter_names,
    uses_of,
    within,
)
from compat.tools.outline import Function

_HELPER = "loss_for_optimizer"
_LOOP_HOOKS = (
    *("optimizer_step", "optimizer_zero_grad", "on_before_zero_grad", "toggle_optimizer", "untoggle_optimizer"),
    *("lr_scheduler_step", "configure_gradient_clipping"),
)
_SETTINGS = ("accumulate_grad_batches", "gradient_clip_val")


def rewrite(job: Job) -> None:
    for cls, step in job.project.methods("training_step"):
        names = parameter_names(step)
        takes_turns = has_several_optimizers(job.project, cls) and not is_manual(job.project, cls)
        if len(names) > 2 and "hiddens" not in names and takes_turns:
            with job.attempt(codes.OPTIMIZER_IDX, step):
                _require_plain_turns(job, cls)
                _take_turns(job, cls, step)


def _require_plain_turns(job: Job, cls: Class) -> None:
    sole(cls, _HELPER, "training_step")
    for _, hook in in_family(cls, *_LOOP_HOOKS):
        raise Unsure(f"Step the optimizers in `training_step`, under manual optimization, as `{hook.name}` did")
    if hides(job.project, cls, "optimizers", "lr_schedulers"):
        raise Unsure(
            "This module's own `optimizers` or `lr_schedulers` hides Lightning's, which is needed here. Rename it"
        )
    if any(each.count == 1 for each in returned_optimizers(job.project, cls)):
        raise Unsure("There may be one optimizer or several. Step them in `training_step`, under manual optimization")
    if job.project.references(cls, "training_step"):
        raise Unsure("Other code calls `training_step`. Step the optimizers in it, under manual optimization")
    for trainer in trainers_of(job.project, cls):
        for setting in filter(trainer.may_set, _SETTINGS):
            raise Unsure(f"Under manual optimization, `{setting}` does not work as it did. Do that in `training_step`")
    for _, hook in job.project.methods("on_train_batch_end", of=[*cls.family(), *job.project.callbacks]):
        if job.release.training_outputs != "as_styled" and any(
            uses_of(name, hook) for name in parameter_names(hook) if "out" in name
        ):
            raise Unsure(
                "`outputs` held each optimizer's output, and would now hold the last. Keep them yourself", hook
            )
    shapes = [
        shape_of(job.project, each)
        for hook in reached_from(cls, "configure_optimizers")
        for each in within(hook, ast.Dict)
    ]
    frequencies = [(shape, entry.value) for shape in shapes if shape and (entry := shape.get("frequency"))]
    if any("optimizer" in shape.keys or literal(value) != 1 for shape, value in frequencies):
        raise Unsure("Under manual optimization there is no `frequency`. Choose whose turn it is in `training_step`")
    if not job.release.unfreezes_twice_frozen and optimizer_count(job.project, cls) != 2:
        raise Unsure("The release froze for good what two idle optimizers share. toggle_optimizer thaws it again")
    overrules = job.release.freezes_idle_optimizers and not job.release.unfreezes_idle_optimizers
    if overrules and any(_freezes(each.node) for each in cls.family()):
        raise Unsure(
            "The release set requires_grad anew for each optimizer, over the module's own. toggle_optimizer keeps it"
        )


def _freezes(node: ast.AST) -> bool:
    assigned = [each.value for each in within(node, ast.Assign) if last_name(each.targets[0]) == "requires_grad"]
    assigned += [call.args[0] for call in calls_in(node, "requires_grad_") if call.args]
    return bool(calls_in(node, "freeze")) or any(literal(value) is not True for value in assigned)


def _take_turns(job: Job, cls: Class, step: Function) -> None:
    edit = job.edit
    by_step, by_epoch = scheduler_lines(job, cls)
    batch, batch_idx, index = parameter_names(step)[:3]
    may_skip = job.release.zeroes_before_backward and may_return_nothing(job.project, step)
    key, zero = _loss_key(job, step, may_skip), "optimizer.zero_grad(set_to_none=False)"
    backward = (
        ["if loss is not None:", "    self.manual_backward(loss)"] if may_skip else ["self.manual_backward(loss)"]
    )
    update = (
        [zero, *backward, "optimizer.step()"]
        if job.release.zeroes_before_backward
        else [*backward, "optimizer.step()", zero]
    )
    turn = [f"loss = self.{_HELPER}({batch}, {batch_idx}, {index}){key}", *update]
    if job.release.freezes_idle_optimizers:
        turn = ["self.toggle_optimizer(optimizer)", *turn, "self.untoggle_optimizer(optimizer)"]
    body = [
        f"for {index}, optimizer in enumerate(self.optimizers()):",
        *(f"    {line}" for line in turn),
        *by_step,
        *["return loss.detach()"] * (not may_skip),
    ]
    edit.rename(step, _HELPER)
    edit.add_method(
        cls, f"def training_step(self, {batch}, {batch_idx}):" + "".join(f"\n    {line}" for line in body), step
    )
    if by_epoch:
        is_last = not job.release.schedulers_step_in_batch or "callback_metrics" in "".join(by_epoch)
        extend_hook(job, cls, "on_train_epoch_end(self)", "\n".join(by_epoch), last=is_last, after=step)

    constructor = cls.methods.get("__init__")
    parents = [job.project.statement_of(call) for call in calls_in(constructor, "__init__")] if constructor else []
    if constructor and parents and parents[-1] in constructor.body:
        edit.after(parents[-1], "self.automatic_optimization = False")
    else:
        edit.before(cls.node.body[ast.get_docstring(cls.node) is not None], "automatic_optimization = False")


def _loss_key(job: Job, step: Function, may_skip: bool) -> str:
    """What picks the loss from the helper's result. A dict that holds nothing else gives way to the loss itself."""
    values = [each.value for each in final_returns(job.project, step) if each.value and not is_nothing(each.value)]
    dicts = [each for each in values if shape_of(job.project, each) is not None]
    is_needless = all(len(written_entries(each) or ()) == 1 for each in dicts)
    if dicts and len(dicts) == len(values) and not (is_needless or may_skip):
        return '["loss"]'
    for value in dicts:
        shape = shape_of(job.project, value)
        entry = shape.get("loss") if shape and written_entries(value) and len(shape.entries) == 1 else None
        job.edit.replace(value, job.edit.code(entry.value) if entry else f'{job.edit.operand(value)}["loss"]')
    for value in (each for each in values if each not in dicts):
        if not returns_loss(job.project, value):
            raise Unsure("Whether this is the loss or a dict cannot be told. Return the loss itself", value)
    return ""
