"""Where no hook of Lightning 2 keeps the old optimization, a base class does it under manual optimization.

Such a module is marked early, so that the other fixers know. It gets its base last, so that they find its steps.
"""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function
from compat.tools.analysis.facts.fit_settings import CLIPPING, may_train_with, truncates
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.loop_needs import manual_need, single_quirk, turns_can_be_written_out
from compat.tools.analysis.facts.optimizers import (
    LOOP_MARK,
    automatic_steps,
    has_loop_base,
    has_optimizer_loop,
    is_manual,
)
from compat.tools.analysis.syntax import (
    CannotRewrite,
    calls_in,
    is_nothing,
    last_name,
    parameter_names,
    receiver_of,
    returns_of,
    unused_name,
)
from compat.tools.constructs import manual_calls, optimizer_step, trainer_arguments
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_class_attribute
from compat.tools.emit.loop_switches import STEP, TRUNCATION_STEPS, loop_switches
from compat.tools.emit.switches import specialized
from compat.tools.registry import Phase, fixer

_BASE = "OptimizerLoop"
_SEVERAL = "Lightning 2's Trainer no longer steps several optimizers."
_MOST_WRITTEN_OUT = 2  # more modules than this share the base, and do not each get the same loop
# A module may override these. It must not define the base's other members.
_HOOKS = (
    *("training_step", "configure_callbacks", "optimizer_step", "optimizer_zero_grad", "on_before_optimizer_step"),
    *("configure_gradient_clipping", "manual_backward", "automatic_optimization", "on_validation_model_zero_grad"),
    *("split_batch", TRUNCATION_STEPS),
)


@fixer(Phase.REVIEW, after=[manual_calls.move_flag, optimizer_step.drop_backends])
def mark(job: Job) -> None:
    project = job.project
    roots = [
        cls for cls in trained_roots(project) if not job.is_ignored(codes.OPTIMIZER_IDX, cls.methods["training_step"])
    ]
    several = [cls for cls in roots if has_optimizer_loop(project, cls)]
    reasons = {cls: reason for cls in roots if (reason := _reason(job, cls))}
    if reasons or len(several) > _MOST_WRITTEN_OUT:
        reasons = dict.fromkeys(several, _SEVERAL) | reasons
    for cls in roots:  # a hook that they share can have only one form
        hooks = set(cls.definitions("optimizer_step", "on_before_zero_grad"))
        if any(hooks.intersection(each.definitions("optimizer_step", "on_before_zero_grad")) for each in reasons):
            reasons.setdefault(cls, "Another module that needs this base class inherits the same hooks.")
    for cls, reason in reasons.items():
        code = specialized("optimizer_loop", loop_switches(project, cls, list(reasons)))
        with job.attempt(codes.OPTIMIZER_IDX, cls.methods["training_step"]):
            for each in cls.family:  # the file of any of them may have to import it
                name = job.edit.helper(_BASE, code, each.node)
            add_class_attribute(job, cls, f"{LOOP_MARK} = {name}")
            renamed = f", and calls the old `training_step` as `{STEP}`" * bool(automatic_steps(cls))
            job.note(
                f"`{cls.name}` now derives from `{name}`, which steps the optimizers as Lightning "
                f"{job.release.version} did{renamed}. {reason}",
                cls.node,
            )
        with job.attempt(codes.OPTIMIZER_IDX, cls.methods["training_step"]):
            _require_room(cls, code)


@fixer(Phase.REVIEW, after=[mark])
def review_timed_checkpoints(job: Job) -> None:
    project = job.project
    if any(has_loop_base(cls) or is_manual(cls) or has_optimizer_loop(project, cls) for cls in trained_roots(project)):
        for keyword in project.nodes(ast.keyword):
            if keyword.arg == "train_time_interval" and not is_nothing(keyword.value):
                message = (
                    "In Lightning 2 this project needs manual optimization, under which a ModelCheckpoint with "
                    "`train_time_interval` never saves. Use `every_n_train_steps` in its place"
                )
                job.todo(codes.OPTIMIZER_IDX, keyword.value, message)


def _reason(job: Job, cls: Class) -> str | None:
    project = job.project
    if truncates(project, cls) and not is_manual(cls):
        return "Lightning 2 does not truncate back-propagation."
    if has_optimizer_loop(project, cls):
        return None if turns_can_be_written_out(project, cls) else _SEVERAL
    if need := manual_need(project, cls):
        return need
    quirk = single_quirk(project, cls)
    return quirk[0] if quirk and job.keeps_quirk(*quirk) else None


@fixer(Phase.TRAINER, after=[trainer_arguments.rewrite])
def rewrite(job: Job) -> None:
    for cls in job.project.modules:
        for base in cls.scope.bindings.get(LOOP_MARK, ()):
            assert isinstance(base, ast.Name)
            job.edit.instead(job.project.statement_of(base))
            with job.attempt(codes.OPTIMIZER_IDX, cls.node):
                _add_base(job, cls, base.id)
                _rename_steps(job, cls)
                _call_base(job, cls, base.id)


def _require_room(cls: Class, code: str) -> None:
    (base,) = (each for each in ast.parse(code).body if isinstance(each, ast.ClassDef) and each.name == _BASE)
    members = {each.name for each in base.body if isinstance(each, Function)}
    members |= {last_name(each.target) for each in base.body if isinstance(each, ast.AnnAssign)}
    for name in sorted(members.difference(_HOOKS)):
        if cls.shadows(name):
            raise CannotRewrite(
                f"To train as before, `{cls.name}` gets the base class `{_BASE}`, which has its own `{name}`. "
                "Rename yours"
            )
    flag = "automatic_optimization"
    if not all(map(_is_off, [*(value for value, _ in cls.assignments(flag)), *cls.bindings(flag)])):
        raise CannotRewrite(
            f"In Lightning 2 this module needs manual optimization throughout, but its `{flag}` may be True. Set that "
            "to False in each class that steps its optimizers itself, and remove it from the other classes"
        )


def _is_off(flag: object) -> bool:
    """Whether a value, or a property, is always False."""
    match flag:
        case ast.FunctionDef():
            return all(_is_off(each.value) for each in returns_of(flag))
        case ast.Call(func=ast.Name(id="property"), args=[ast.Lambda(body=value)]):
            return _is_off(value)
    return isinstance(flag, ast.Constant) and flag.value is False


def _add_base(job: Job, cls: Class, name: str) -> None:
    """The new base goes behind the project's own classes, so that their hooks override those of the new base."""
    is_mixin = not cls.lightning_base and all(base.startswith(("builtins", "abc")) for base in cls.foreign_bases())
    for owner in [each for each in cls.descendants() if each.lightning_base in each.bases] if is_mixin else [cls]:
        foreign = [node for node, base in zip(owner.node.bases, owner.bases, strict=True) if isinstance(base, str)]
        foreign = [node for node in foreign if owner.lightning_base in ("", job.project.dotted(node))]
        if foreign:
            job.edit.wrap(foreign[0], f"{name}, ", "")
        else:
            own = [node for node, base in zip(owner.node.bases, owner.bases, strict=True) if isinstance(base, Class)]
            job.edit.wrap(own[-1], "", f", {name}")


def _rename_steps(job: Job, cls: Class) -> None:
    project, steps = job.project, automatic_steps(cls)
    for step in steps:
        if len(parameter_names(step)) == 1 and not step.args.vararg:
            job.edit.set_parameters(step, f"{ast.unparse(step.args)}, {unused_name('batch_idx', step)}=None")
    uses = [use for use in project.references(cls, "training_step") if steps and _means_old_step(job, cls, use)]
    job.edit.rename(STEP, *steps, *uses)


def _means_old_step(job: Job, cls: Class, use: ast.Attribute) -> bool:
    project = job.project
    own = project.class_of(use) if last_name(use.value) in ("self", "super") else None
    owner = own or project.instance_of(use.value) or project.meaning(use.value)
    if isinstance(owner, Class):
        return any(each.methods.get("training_step") in automatic_steps(cls) for each in owner.lineage())
    if is_manual(cls) or not all(map(has_loop_base, trained_roots(project))):
        raise CannotRewrite(
            f"`migrate` renames the `training_step` of `{cls.name}` to `{STEP}`, and cannot tell whether this object "
            "is of that class. Annotate the variable with its class",
            use,
        )
    return True


def _call_base(job: Job, cls: Class, base: str) -> None:
    """The base class works in two hooks that the module may override. Such an override now calls the base's."""
    for owner, hook in job.project.methods("configure_callbacks", "on_before_optimizer_step", of=cls.family):
        if any(last_name(receiver_of(call)) == "super" for call in calls_in(hook, hook.name)):
            continue
        is_clipped = may_train_with(job.project, cls, CLIPPING) or cls.definitions("configure_gradient_clipping")
        if hook.name == "on_before_optimizer_step" and not is_clipped:
            continue
        if hook.decorator_list:
            raise CannotRewrite(
                f"The new base class `{base}` needs `{hook.name}` to run on every rank. Remove its decorator, and put "
                "the condition into the method",
                hook,
            )
        arguments = ", ".join(parameter_names(hook))
        if any(
            hook.name in each.methods for each in owner.lineage()[1:]
        ):  # super() would run a hook that this one replaces
            call = f"{base}.{hook.name}({', '.join(['self', *parameter_names(hook)])})"
        else:
            call = f"super().{hook.name}({arguments})"
        if hook.name == "on_before_optimizer_step" and job.release.clips_at_step:
            job.edit.append(hook, f"{call}  # clips the gradients")
        else:
            job.edit.prepend(hook, call)
