"""Several optimizers: `training_step` takes them in turn itself, and steps their schedulers."""

from __future__ import annotations

import ast

from compat.rules import table
from compat.tools.classes import Class
from compat.tools.migrate.facts.hooks import extend_hook, hides, in_family, reached_from, sole
from compat.tools.migrate.facts.optimizers import PLATEAU, Scheduler, has_several_optimizers, returned_optimizers
from compat.tools.migrate.facts.shapes import final_returns, looks_like_loss, shape_of, written_entries
from compat.tools.migrate.facts.trainers import trainers_of
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import Unsure, calls_in, last_name, literal, parameter_names, quoted, within
from compat.tools.outline import Function

_HELPER = "loss_for_optimizer"
_LOOP_HOOKS = ("optimizer_step", "optimizer_zero_grad", "toggle_optimizer")
_SETTINGS = ("accumulate_grad_batches", "gradient_clip_val", "max_steps", "min_steps")


def rewrite(job: Job) -> None:
    for cls, step in job.project.methods("training_step"):
        names = parameter_names(step)
        if len(names) > 2 and "hiddens" not in names and has_several_optimizers(job.project, cls):
            with job.attempt(table.OPTIMIZER_IDX, step):
                _require_plain_turns(job, cls)
                _take_turns(job, cls, step)


def _require_plain_turns(job: Job, cls: Class) -> None:
    sole(cls, "training_step", _HELPER)
    for _, hook in in_family(cls, *_LOOP_HOOKS):
        raise Unsure(f"Step the optimizers in `training_step`, under manual optimization, as `{hook.name}` did")
    if hides(job.project, cls, "optimizers", "lr_schedulers"):
        raise Unsure(
            "This module's own `optimizers` or `lr_schedulers` hides Lightning's, which is needed here. Rename it"
        )
    if job.project.references(cls, "training_step"):
        raise Unsure("Other code calls `training_step`. Step the optimizers in it, under manual optimization")
    for trainer in trainers_of(job.project, cls):
        for setting in filter(trainer.may_set, _SETTINGS):
            raise Unsure(f"Under manual optimization, `{setting}` does not work as it did. Do that in `training_step`")
    shapes = [
        shape_of(job.project, each)
        for hook in reached_from(cls, "configure_optimizers")
        for each in within(hook, ast.Dict)
    ]
    frequencies = [(shape, entry.value) for shape in shapes if shape and (entry := shape.get("frequency"))]
    if any("optimizer" in shape.keys or literal(value) != 1 for shape, value in frequencies):
        raise Unsure("Under manual optimization there is no `frequency`. Choose whose turn it is in `training_step`")
    if job.release.freezes_idle_optimizers and any(_freezes(each.node) for each in cls.family()):
        raise Unsure(
            "The release set requires_grad anew for each optimizer, over the module's own. toggle_optimizer keeps it"
        )


def _freezes(node: ast.AST) -> bool:
    assigned = [each.value for each in within(node, ast.Assign) if last_name(each.targets[0]) == "requires_grad"]
    assigned += [call.args[0] for call in calls_in(node, "requires_grad_") if call.args]
    return bool(calls_in(node, "freeze")) or any(literal(value) is not True for value in assigned)


def _take_turns(job: Job, cls: Class, step: Function) -> None:
    edit = job.edit
    by_step, by_epoch = _scheduler_lines(job, cls)
    batch, batch_idx, index = parameter_names(step)[:3]
    turn = [
        f"loss = self.{_HELPER}({batch}, {batch_idx}, {index}){_loss_key(job, step)}",
        "self.manual_backward(loss)",
        "optimizer.step()",
        "optimizer.zero_grad(set_to_none=False)",
    ]
    if job.release.freezes_idle_optimizers:
        turn = ["self.toggle_optimizer(optimizer)", *turn, "self.untoggle_optimizer(optimizer)"]
    body = [
        f"for {index}, optimizer in enumerate(self.optimizers()):",
        *(f"    {line}" for line in turn),
        *by_step,
        "return loss.detach()",
    ]
    edit.rename(step, _HELPER)
    edit.add_method(
        cls, f"def training_step(self, {batch}, {batch_idx}):" + "".join(f"\n    {line}" for line in body), step
    )
    if by_epoch:
        extend_hook(job, cls, "on_train_epoch_end(self)", "\n".join(by_epoch), last=True, after=step)

    constructor = cls.methods.get("__init__")
    parents = [job.project.statement_of(call) for call in calls_in(constructor, "__init__")] if constructor else []
    if constructor and parents and parents[-1] in constructor.body:
        edit.after(parents[-1], "self.automatic_optimization = False")
    else:
        edit.before(cls.node.body[ast.get_docstring(cls.node) is not None], "automatic_optimization = False")


def _loss_key(job: Job, step: Function) -> str:
    """What picks the loss from the helper's result. A dict that holds nothing else gives way to the loss itself."""
    values = [each.value for each in final_returns(job.project, step) if each.value]
    dicts = [each for each in values if shape_of(job.project, each) is not None]
    is_needless = all(len(written_entries(each) or ()) == 1 for each in dicts)
    if dicts and len(dicts) == len(values) and not is_needless:
        return '["loss"]'
    for value in dicts:
        shape = shape_of(job.project, value)
        entry = shape.get("loss") if shape and written_entries(value) and len(shape.entries) == 1 else None
        job.edit.replace(value, job.edit.code(entry.value) if entry else f'{job.edit.operand(value)}["loss"]')
    for value in (each for each in values if each not in dicts):
        if not looks_like_loss(job.project, value):
            raise Unsure("Whether this is the loss or a dict cannot be told. Return the loss itself", value)
    return ""


def _scheduler_lines(job: Job, cls: Class) -> tuple[list[str], list[str]]:
    """What steps the schedulers after each batch, and after each epoch."""
    returned = returned_optimizers(job.project, cls)
    listed = [each.schedulers for each in returned if each.schedulers is not None]
    plans = {tuple(_call_of(job, scheduler) for scheduler in schedulers) for schedulers in listed}
    if len(plans) != 1 or len(listed) < len(returned):
        raise Unsure("Which schedulers there are cannot be told. Under manual optimization, step each one yourself")
    plan, lines = plans.pop(), {"step": list[str](), "epoch": list[str]()}
    is_single = len(plan) == 1 and not isinstance(job.project.parent(listed[0][0].node), ast.ListComp)
    if is_single:
        lines[plan[0][0]] = [f"self.lr_schedulers().{plan[0][1]}"]
    elif len(set(plan)) == 1:
        lines[plan[0][0]] = ["for scheduler in self.lr_schedulers():", f"    scheduler.{plan[0][1]}"]
    else:
        for place, (interval, call) in enumerate(plan):
            lines[interval].append(f"self.lr_schedulers()[{place}].{call}")
    return lines["step"], lines["epoch"]


def _call_of(job: Job, scheduler: Scheduler) -> tuple[str, str]:
    interval, monitor = scheduler.option("interval", "epoch"), scheduler.option("monitor", job.release.plateau_monitor)
    may_be_plateau = PLATEAU in scheduler.kinds or ("" in scheduler.kinds and bool(job.project.calls(PLATEAU)))
    is_plateau = scheduler.kinds == {PLATEAU} and interval == "epoch" and isinstance(monitor, str)
    if interval not in ("step", "epoch") or may_be_plateau != is_plateau:
        raise Unsure(
            "How this scheduler is stepped cannot be told. Under manual optimization, step it yourself", scheduler.node
        )
    if is_plateau:
        return interval, f"step(self.trainer.callback_metrics[{quoted(monitor)}])"
    return interval, "step(self.current_epoch)" if job.release.schedulers_get_epoch else "step()"
