"""The running loss, which Lightning 2 does not keep, and a module's own entries in the progress bar."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Role, scope_of
from compat.tools.analysis.facts.hooks import old_hooks, trained_roots
from compat.tools.analysis.facts.owners import call_of, on_super, read_of, read_of_trainer
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import CannotRewrite, called_in, is_set, last_name, texts_in, within
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook
from compat.tools.registry import Phase, fixer

_HOOKS = ("get_progress_bar_dict", "get_tqdm_dict")
_METHOD = "progress_bar_entries"
_ALL_ENTRIES = ("progress_bar_dict", "training_tqdm_dict", "tng_tqdm_dic")


@fixer(Phase.SPELL_OUT)
def drop_hiding(job: Job) -> None:
    """Most such hooks only hide the logger's version or the running loss, which is not worth a helper."""
    project, name = job.project, _HOOKS[0]
    hooks = [hook for cls in project.modules for _, hook in old_hooks(project, cls, [name])]
    if len(project.attributes(name)) == len(hooks) and all(map(_only_hides, hooks)):
        for hook in hooks:
            with job.attempt(codes.REMOVED_HOOK, hook):
                job.edit.instead(hook)
                job.note(
                    f"`{name}` only hid entries of the bar, and is gone. A bar's `get_metrics` can hide them.", hook
                )


def _only_hides(hook: ast.stmt) -> bool:
    calls, stores = called_in(hook), any(map(is_set, within(hook, ast.Subscript)))
    return "super" in calls and calls <= {"super", _HOOKS[0], "pop"} and not stores


@fixer(Phase.SPELL_OUT, after=[drop_hiding])
def rewrite(job: Job) -> None:
    project = job.project
    owners = {cls: hooks for cls in project.modules if (hooks := old_hooks(project, cls, _HOOKS))}
    shown = [cls for cls, hooks in owners.items() if any(name in job.release.module_hooks for name, _ in hooks)]
    needs_loss = [_read_loss(job, node) for node in _reads_of_loss(job)]
    needs_loss += [_read_entries(job, node) for node in read_of_trainer(project, *_ALL_ENTRIES)]
    standard = read_of(project, Role.MODULE, *_HOOKS)
    standard += [node for cls in project.modules for node in on_super(project, cls, *_HOOKS)]
    for node in standard:
        if call := call_of(project, node):
            module = "self" if last_name(node.value) == "super" else job.edit.code(node.value)
            with job.attempt(codes.MODULE_ATTRIBUTE, node):
                job.edit.replace(call, f"{_helper(job, 'standard_bar_entries', node)}({module}.trainer)")
    for cls, hooks in owners.items():
        with job.attempt(codes.REMOVED_HOOK, hooks[0][1]):
            if len(hooks) > 1 or hooks[0][0] not in cls.methods or cls.shadows(_METHOD):
                raise CannotRewrite("Lightning 2 never calls this. Override `get_metrics` of a progress bar instead")
            calls = [node for node in project.references(cls, hooks[0][0]) if node not in standard]
            job.edit.rename(_METHOD, cls.methods[hooks[0][0]], *calls)
    tracked = trained_roots(project) if any(needs_loss) else []
    firsts = [cls for cls in shown if not set(cls.lineage()[1:]).intersection(shown)]
    for cls in dict.fromkeys([*tracked, *firsts]):
        with job.attempt(codes.MODULE_ATTRIBUTE, cls.node):
            _start(job, cls, tracks=cls in tracked, shows=cls in firsts)


def _helper(job: Job, name: str, user: ast.expr | ast.stmt) -> str:
    return job.edit.helper(name, stock("progress_bar"), user)


def _start(job: Job, cls: Class, *, tracks: bool, shows: bool) -> None:
    lines, window = [], job.release.running_loss_steps
    if tracks:
        lines.append(f"{_helper(job, 'running_loss', cls.node)}(self.trainer, window={window})")
    if shows:
        lines.append(f"{_helper(job, 'show_in_bar', cls.node)}(self.trainer, self.{_METHOD})")
    extend_hook(job, cls, "on_train_start", *lines)


def _reads_of_loss(job: Job) -> list[ast.Attribute]:
    loops = read_of_trainer(job.project, "train_loop", "fit_loop")
    in_loops = [node for node in job.project.attributes("running_loss") if node.value in loops]
    return [*read_of_trainer(job.project, "running_loss", "avg_loss"), *in_loops]


def _read_loss(job: Job, node: ast.Attribute) -> bool:
    """Returns whether more than the bar reads it, so that it has to be kept from the first batch on."""
    project, holder = job.project, node.value
    trainer = holder.value if isinstance(holder, ast.Attribute) and holder.attr.endswith("_loop") else holder
    is_only_shown = getattr(project.function_of(node), "name", "") in _HOOKS
    with job.attempt(codes.TRAINER_ATTRIBUTE, node):
        accumulates = any(each.sets("accumulate_grad_batches") for each in trainers_in(project))
        steps = [step for _, step in project.methods("training_step")]
        if not is_only_shown and (accumulates or any(len(step.args.args) > 3 for step in steps)):
            raise CannotRewrite(
                "Lightning 2 keeps no running loss. With accumulation or several optimizers, keep a mean of your own"
            )
        code = f"{_helper(job, 'running_loss', node)}({job.edit.code(trainer)})"
        if node.attr == "avg_loss":
            code = f"{_helper(job, 'average_loss', node)}({job.edit.code(trainer)})"
        elif job.release.running_loss_is_a_list:
            code = f"[float(loss) for loss in {code}.losses]"
        elif last_name(project.parent(node)) not in ("mean", "last"):
            raise CannotRewrite("Lightning 2 keeps no running loss. Keep the latest losses in a list of your own")
        job.edit.replace(node, code)
    return not is_only_shown


def _read_entries(job: Job, node: ast.Attribute) -> bool:
    """Returns whether the running loss may be among those that are read."""
    trainer = job.edit.code(node.value)
    reads_standard = not texts_in(scope_of(node).node).isdisjoint(("loss", "v_num"))
    with job.attempt(codes.TRAINER_ATTRIBUTE, node):
        code = f"{trainer}.progress_bar_metrics"
        if reads_standard:
            code = f"dict({_helper(job, 'standard_bar_entries', node)}({trainer}), **{code})"
        job.edit.replace(node, code)
    return reads_standard
