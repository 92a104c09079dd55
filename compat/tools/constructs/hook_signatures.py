"""Hooks that keep their names, but get other arguments."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases.behaviour.hooks import HOOK_PARAMETERS
from compat.tools.analysis import Class, Function, Project, RawFinding, Role, base_name, body_of, lightning2
from compat.tools.analysis.classes import ROLE_CLASSES
from compat.tools.analysis.facts.hooks import (
    BY_LOADER,
    CLIPPING_KEYWORDS,
    STEPS,
    called_hooks,
    optional_parameters,
    own_parameters,
)
from compat.tools.analysis.facts.optimizers import has_several_optimizers, is_manual
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import (
    CannotRewrite,
    is_name,
    last_name,
    literal,
    parameter_names,
    receiver_of,
    text_of,
    uses_of,
    within,
    words_in,
)
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import reshape
from compat.tools.registry import Phase, finder, fixer

# All that the old hooks could be given.
_OLD_PARAMETERS = {"on_fit_start": (), "on_fit_end": (), **HOOK_PARAMETERS}
# Lightning 2's parameters, where its table of hooks does not tell all.
_DESCRIBED = {
    "finetune_function": "`pl_module, epoch, optimizer`",
    "format_checkpoint_name": "`metrics, filename=None, prefix=None, ver=None`",
    **dict.fromkeys(("setup", "teardown"), "`stage`, by that name"),
    **dict.fromkeys(
        ("on_save_checkpoint", "on_load_checkpoint"),
        "`checkpoint`; its own state goes in `state_dict` and `load_state_dict`",
    ),
}
_INDEX_ENDS = ("_idx", "_i", "_nb", "_index")
_SHIFTED = ("lr_scheduler_step", "configure_gradient_clipping")  # `optimizer_idx` was not their last parameter
_LOST = {"dataloader_idx": "0", "optimizer_idx": "0", "trainer": "self.trainer", "optimizer": "self.optimizers()"}
_LOST["use_amp"] = "False"  # Lightning 2 has scaled the loss by the time that it calls `backward`


def _overrides(project: Project) -> Iterator[tuple[Class, Function, list[str]]]:
    """Those of the hooks that Lightning 2 still has, each with the arguments that it is always given."""
    for cls in project.classes:
        passed = lightning2.HOOKS.get(ROLE_CLASSES.get(cls.role, ""), {})
        for name, method in cls.methods.items():
            if name in passed and name != "prepare_data":  # with parameters that is a helper: no release passed any
                yield cls, method, passed[name]


def _steps_with_odd_index(project: Project) -> Iterator[Function]:
    """Those of evaluation whose third parameter may be the loader's index, under another name."""
    for _, step in project.methods(*STEPS[1:]):
        names, required = parameter_names(step), own_parameters(step)[1]
        is_index = len(names) > 2 and (required > 2 or names[2].endswith(_INDEX_ENDS) or "loader" in names[2])
        if is_index and "dataloader_idx" not in names and not step.args.vararg:
            yield step


def described_parameters(name: str) -> str:
    """Those of Lightning 2, after a callback's trainer and module, as the guide's table has them."""
    passed = next((hooks[name] for hooks in lightning2.HOOKS.values() if name in hooks), [])
    own = [each for each in (*passed, *optional_parameters(name)) if each not in ("trainer", "pl_module")]
    return _DESCRIBED.get(name) or (f"`{', '.join(own)}`" if own else "none")


def _finding(hook: Function, message: str = "", **traits: bool) -> RawFinding:
    described = described_parameters(hook.name)
    remedy = "no parameters of its own" if described == "none" else f"the parameters {described}"
    return RawFinding(codes.HOOK_SIGNATURE, hook, hook.name, message, remedy, **traits)


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for _, hook, passed in _overrides(project):
        yield from _mismatch(project, hook, passed)
    for step in _steps_with_odd_index(project):
        message = f"With several loaders, Lightning 2 refuses a `{step.name}` that has no `dataloader_idx`"
        remedy = "that name for the third parameter"
        yield RawFinding(codes.HOOK_SIGNATURE, step, step.name, message, remedy, only_if_old=True)
    for cls, hook in project.methods(
        "format_checkpoint_name", "finetune_function", "write_on_epoch_end", of=project.callbacks
    ):
        yield from _of_built_in_callback(project, base_name(cls), hook)


def _mismatch(project: Project, hook: Function, passed: list[str]) -> Iterator[RawFinding]:
    own, required = own_parameters(hook)
    name, names = hook.name, [each.arg for each in own]
    start = f"Lightning 2 passes `{name}`"
    if name == "configure_gradient_clipping":  # the last two come by keyword
        required = len([each for each in names[:required] if each not in CLIPPING_KEYWORDS])
    if (len(own) < len(passed) and hook.args.vararg is None) or required > len(passed):
        # With several loaders, Lightning 2 passes their index too.
        yield _finding(hook, only_if_old=name.startswith(BY_LOADER) and required == len(passed) + 1)
    elif "outputs" in passed and names[passed.index("outputs") :][:1] == ["batch"]:
        yield _finding(hook, f"{start} the step's output where it expects the batch", silent=True)
    elif "stage" in passed and "stage" not in names and hook.args.kwarg is None:
        yield _finding(hook, f"{start} its `stage` by keyword")
    elif name == "optimizer_step" and _drops_the_closure(project, hook, names):
        yield _finding(hook)
    elif name == "lr_scheduler_step" and len(names) > 2 and names[1].endswith(_INDEX_ENDS):
        yield _finding(hook, f"{start} the metric where it expects the optimizer's index", silent=True)


def _drops_the_closure(project: Project, hook: Function, names: list[str]) -> bool:
    if len(names) > 3:
        return names[3].endswith(_INDEX_ENDS)
    steps = [call for call in body_of(hook).nodes(ast.Call) if last_name(call) in ("step", "optimizer_step")]
    return bool(steps) and not any(call.args or call.keywords for call in steps)


def _of_built_in_callback(project: Project, base: str, hook: Function) -> Iterator[RawFinding]:
    name, (own, required) = hook.name, own_parameters(hook)
    if name == "format_checkpoint_name" and base == "ModelCheckpoint" and own and own[0].arg == "epoch":
        yield _finding(hook, fixable=False)
    elif name == "finetune_function" and base.endswith("Finetuning") and required > 3:
        yield _finding(hook)
    elif name == "write_on_epoch_end" and base == "BasePredictionWriter" and len(own) > 2:
        for node in body_of(hook).nodes(ast.Subscript):
            if is_name(node.value, own[2].arg) and literal(node.slice) == 0:
                message = f"With one loader, Lightning 2 passes `{name}` its batches, not a list of loaders"
                yield RawFinding(codes.HOOK_SIGNATURE, node, name, message, "the list itself", True, False, True)


@fixer(Phase.HOOKS)
def rewrite(job: Job) -> None:
    for cls, hook, passed in _overrides(job.project):
        if hook.name in _OLD_PARAMETERS:
            with job.attempt(codes.HOOK_SIGNATURE, hook):
                _update(job, cls, hook, passed)


@fixer(Phase.HOOKS)
def name_loader_index(job: Job) -> None:
    """With several loaders, Lightning 2 refuses a step that has another name for their index."""
    for step in _steps_with_odd_index(job.project):
        with job.attempt(codes.HOOK_SIGNATURE, step):
            _rename_parameter(job, step, parameter_names(step)[2], "dataloader_idx")


def _rename_parameter(job: Job, method: Function, old: str, new: str) -> None:
    keywords = [each.arg for call in job.project.calls(method.name) for each in call.keywords]
    if uses_of(new, method) or old in keywords:
        raise CannotRewrite(f"Lightning 2 needs the parameter `{old}` to be called `{new}`. Rename it")
    for use in uses_of(old, method):
        job.edit.replace(use, new)
    job.edit.set_parameters(method, re.sub(rf"(?<=, ){old}\b", new, ast.unparse(method.args), count=1))


def _update(job: Job, cls: Class, hook: Function, passed: list[str]) -> None:
    names, owners = parameter_names(hook), ("trainer", "pl_module") * (cls.role is Role.CALLBACK)
    new = [*passed, *optional_parameters(hook.name)]
    listed = called_hooks(job.release, cls).get(hook.name)
    longest = (*owners, *_OLD_PARAMETERS[hook.name])
    # Some releases passed the last argument only where it was declared.
    old = longest if listed is None or (len(names) > len(listed) and listed == longest[:-1]) else listed
    if hook.name == "on_train_batch_end" and "outputs" in old and len(names) == len(old):
        _keep_form_of_outputs(job, cls, hook, names[old.index("outputs")])
    has_several = any(has_several_optimizers(job.project, each) for each in job.project.modules)
    lost = {name: code for name, code in _LOST.items() if not (has_several and "optimizer" in name)}
    # With a default, such a parameter would go unnoticed.
    surplus = list(zip(old, names, strict=False))[len(new) :]
    misses = any(each not in (*new, *lost) and uses_of(name, hook) for each, name in surplus)
    lacks_index = hook.name in _SHIFTED and len(names) == len(new)  # so its positions are not the release's
    if lacks_index or not (any(_mismatch(job.project, hook, passed)) or misses or _may_mismatch(hook, new)):
        return
    if hook.name == "backward" and has_several_optimizers(job.project, cls):
        raise CannotRewrite(
            "Lightning 2 does not tell `backward` which of several optimizers it is for. "
            "Move this code into `training_step`, around self.manual_backward"
        )
    wanted = ["stage=" if each == "stage" else each for each in new]
    if hook.args.defaults and len(names) == 1 and wanted == ["stage="]:
        if names[0] != "stage":
            _rename_parameter(job, hook, names[0], "stage")
        return
    reshape(job, hook, old, wanted, lost)


def _keep_form_of_outputs(job: Job, cls: Class, hook: Function, name: str) -> None:
    """Lightning 2 passes the step's dict, with the loss divided for accumulation."""
    project, layout = job.project, job.release.training_outputs
    if layout not in ("as_styled", "listed") or not _reads_outputs(project, hook, name):
        return
    trainer = parameter_names(hook)[0] if cls.role is Role.CALLBACK else "self.trainer"
    accumulates = any(each.may_set("accumulate_grad_batches") for each in trainers_in(project))
    accumulates = accumulates and not any(map(is_manual, project.modules))
    loss = f'{name}["loss"]' + f" * {trainer}.accumulate_grad_batches" * accumulates
    if layout == "listed":
        if accumulates:
            job.edit.prepend(hook, f'{name} = {name} and {{**{name}, "loss": {loss}}}  # undivided, as it was passed')
        return
    keys = {text_of(each.slice) for each in within(hook, ast.Subscript)} | words_in(hook)
    steps = [step for _, step in project.methods("training_step")]
    is_plain = all(len(parameter_names(step)) < 3 for step in steps) and keys & {"minimize", "extra"}
    if not (job.release.hooks_get_every_output and is_plain):
        raise CannotRewrite(
            f"`{name}` was a list for each optimizer of a list for each split, and Lightning 2 passes the step's own "
            "dict. Change the code to read that dict, and declare the parameters (outputs, batch, batch_idx)"
        )
    extra = f'{{key: value for key, value in {name}.items() if key != "loss"}}'
    item = f"{job.edit.lightning_name('utilities.AttributeDict', hook)}(minimize={loss}, extra={extra})"
    job.edit.prepend(hook, f"# Lightning passed a list for each optimizer.\n{name} = [[{item}]] if {name} else []")


def _reads_outputs(project: Project, hook: Function, name: str, depth: int = 3) -> bool:
    """Not if it only hands them to other hooks of that name in the project, and those do not read them."""
    for use in uses_of(name, hook):
        call = project.parent(use)
        if not (depth and isinstance(call, ast.Call) and last_name(call) == hook.name and use in call.args):
            return True
        kind = project.instance_of(receiver_of(call))
        found = kind.method(hook.name) if isinstance(kind, Class) else None
        names = parameter_names(found[1])[call.args.index(use) :] if found else []
        if not (found and names) or _reads_outputs(project, found[1], names[0], depth - 1):
            return True
    return False


def _may_mismatch(hook: Function, new: list[str]) -> bool:
    """The doubts that are too weak for a finding. A needless rewrite does no harm."""
    names = parameter_names(hook)
    if "stage" in new:
        return names[len(new) - 1 :] != ["stage"]
    if "outputs" in new and not any("out" in name for name in names):
        return not hook.args.vararg or len(names) > new.index("outputs")
    lacks_some = len(names) < len(new) and not hook.args.vararg
    return lacks_some or (hook.name in _SHIFTED and len(names) > len(new))
