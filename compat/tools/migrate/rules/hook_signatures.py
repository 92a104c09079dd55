"""Hooks that keep their names, but get other arguments."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.check import modern
from compat.tools.classes import Class, Role
from compat.tools.migrate.facts.optimizers import has_several_optimizers, is_manual, optimizer_count
from compat.tools.migrate.job import Job
from compat.tools.migrate.signatures import reshape
from compat.tools.migrate.syntax import Unsure, parameter_names, uses_of
from compat.tools.outline import Function

_BATCH = ("batch", "batch_idx", "dataloader_idx")
_EVALUATING = ("validation", "test", "predict")
_BY_LOADER = tuple(f"on_{stage}_batch" for stage in _EVALUATING)
_OWNERS = {Role.MODULE: "LightningModule", Role.CALLBACK: "Callback", Role.DATAMODULE: "LightningDataModule"}
# What a release passed, where its record does not say.
_UNLESS_LISTED = {
    "on_train_batch_start": _BATCH,
    "on_train_batch_end": ("outputs", *_BATCH),
    "on_train_epoch_end": ("outputs",),
    "on_fit_start": (),
    "on_fit_end": (),
    "setup": ("stage",),
    "teardown": ("stage",),
    "backward": ("loss", "optimizer", "optimizer_idx"),
    "optimizer_zero_grad": ("epoch", "batch_idx", "optimizer", "optimizer_idx"),
    "transfer_batch_to_device": ("batch", "device"),
    "on_before_optimizer_step": ("optimizer", "optimizer_idx"),
    "lr_scheduler_step": ("scheduler", "optimizer_idx", "metric"),
    "configure_gradient_clipping": ("optimizer", "optimizer_idx", "gradient_clip_val", "gradient_clip_algorithm"),
    **{f"on_{stage}_batch_start": _BATCH for stage in _EVALUATING},
    **{f"on_{stage}_batch_end": ("outputs", *_BATCH) for stage in _EVALUATING},
}
_SHIFTED = ("lr_scheduler_step", "configure_gradient_clipping")  # `optimizer_idx` was not their last parameter
_LOST = {"dataloader_idx": "0", "optimizer_idx": "0", "trainer": "self.trainer", "optimizer": "self.optimizers()"}


def rewrite(job: Job) -> None:
    project = job.project
    for cls, hook in project.methods(*_UNLESS_LISTED, of=[each for each in project.classes if each.role in _OWNERS]):
        with job.attempt(codes.HOOK_SIGNATURE, hook):
            _update(job, cls, hook)
    for cls, step in project.methods("training_step"):
        names = parameter_names(step)
        takes_turns = has_several_optimizers(project, cls) and not is_manual(project, cls)
        if len(names) == 3 and names[2] != "hiddens" and not takes_turns:
            with job.attempt(codes.OPTIMIZER_IDX, step):
                if uses_of(names[2], step) and optimizer_count(project, cls) is None and not is_manual(project, cls):
                    raise Unsure("How many optimizers there are cannot be told. With several, step them yourself")
                default = job.edit.code(step.args.defaults[-1]) if step.args.defaults else "0"
                reshape(
                    job,
                    step,
                    ("batch", "batch_idx", "optimizer_idx"),
                    ("batch", "batch_idx"),
                    {"optimizer_idx": default},
                )


def _update(job: Job, cls: Class, hook: Function) -> None:
    assert cls.role is not None
    new = modern.HOOKS[_OWNERS[cls.role]].get(hook.name)
    names, owners = parameter_names(hook), ("trainer", "pl_module") * (cls.role is Role.CALLBACK)
    if new is None:
        return
    if hook.name == "configure_gradient_clipping":
        new = ["optimizer", "gradient_clip_val=None", "gradient_clip_algorithm=None"]
    listed = (job.release.callback_hooks if owners else job.release.module_hooks).get(hook.name)
    longest = (*owners, *_UNLESS_LISTED[hook.name])
    # Some releases passed the last argument only where it was declared.
    old = longest if listed is None or (len(names) > len(listed) and listed == longest[:-1]) else listed
    if hook.name == "on_train_batch_end" and "outputs" in old and job.release.training_outputs == "as_styled":
        is_nested = len(names) == len(old) and uses_of(names[old.index("outputs")], hook)
        if is_nested:
            raise Unsure("`outputs` is now the step's own dict, not a nested list. Take (outputs, batch, batch_idx)")
    takes_turns = any(has_several_optimizers(job.project, each) for each in job.project.modules)
    lost = {name: code for name, code in _LOST.items() if not (takes_turns and "optimizer" in name)}
    # With a default, such a parameter would go unnoticed.
    misses = any(
        each not in (*new, *lost) and uses_of(name, hook)
        for each, name in zip(old[len(new) :], names[len(new) :], strict=False)
    )
    if _fits_already(hook, names, new) and not (misses or (hook.name in _SHIFTED and len(names) > len(new))):
        return
    if hook.name == "backward" and has_several_optimizers(job.project, cls):
        raise Unsure("With several optimizers, move this into `training_step`, around self.manual_backward")
    wanted = ["stage=" if each == "stage" else each for each in new]
    if hook.args.defaults and wanted == ["stage="]:
        wanted = [f"stage={job.edit.code(hook.args.defaults[0])}"]
        if uses_of(names[0], hook):
            raise Unsure("Lightning 2 passes `stage` by keyword. Give the parameter that name")
        old = ("unused",)
    wanted += ["dataloader_idx=0"] * hook.name.startswith(_BY_LOADER)
    reshape(job, hook, old, wanted, lost)


def _fits_already(hook: Function, names: list[str], new: list[str]) -> bool:
    if "stage" in new:
        return len(names) == len(new) and names[-1] == "stage"
    if "outputs" in new and not any("out" in name for name in names):
        return bool(hook.args.vararg) and len(names) <= new.index("outputs")
    required = len(names) - len(hook.args.defaults)
    is_evaluation = hook.name.startswith(_BY_LOADER)
    return required <= len(new) and (len(names) >= len(new) + is_evaluation or bool(hook.args.vararg))
