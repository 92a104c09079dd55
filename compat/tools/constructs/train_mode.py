"""The releases put every layer into training mode, where Lightning 2 leaves each in the mode that it had."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project, RawFinding, Role, body_of, scope_of
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.trainers import trainer_calls
from compat.tools.analysis.syntax import last_name, literal
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook
from compat.tools.registry import Phase, fixer, release_finder

_SETS_MODES = ("train", "on_train_start", "on_train_epoch_start", "on_validation_model_train")
_NOT_MODELS = ("oken", "onfig", "rocessor", "xtractor", "cheduler", "Embedding")


def _eval_calls(project: Project) -> list[ast.Call]:
    """Those that may leave a layer in eval mode. Hugging Face's models come so from `from_pretrained`."""

    def leaves_eval_mode(call: ast.Call) -> bool:
        if last_name(call) == "from_pretrained":
            return "oken" not in ast.unparse(call.func)
        return last_name(call) != "train" or (bool(call.args) and literal(call.args[0]) is False)

    calls = project.calls("from_pretrained", "eval", "freeze", "train")
    return [call for call in calls if isinstance(call.func, ast.Attribute) and leaves_eval_mode(call)]


def _is_plain_case(project: Project, call: ast.Call) -> bool:
    """A module does it to a part as it is built, and shows no sign of looking after the modes itself."""
    cls, name = project.class_of(call), last_name(call)
    is_being_built = getattr(scope_of(call).node, "name", "") in ("__init__", "setup")
    if cls is None or cls.role is not Role.MODULE or not is_being_built:
        return False
    in_step = body_of(step).nodes(ast.Call) if (step := cls.methods.get("training_step")) else []
    if cls.declares(*_SETS_MODES) or any(last_name(each) in ("train", "eval") for each in in_step):
        return False
    is_model = not any(each in ast.unparse(call.func) for each in _NOT_MODELS)
    return cls.declares("training_step") and (is_model if name == "from_pretrained" else not call.args)


@release_finder
def find(project: Project) -> Iterator[RawFinding]:
    for call in _eval_calls(project):
        if _is_plain_case(project, call):
            yield RawFinding(codes.TRAIN_MODE, call, last_name(call), only_if_old=True)


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    """A needless `self.train()` does no harm, so this goes by every call that may matter."""
    project = job.project
    overrides = [each.methods["train"] for each in project.classes if {"train", "forward"} <= each.methods.keys()]
    for cls in trained_roots(project):
        causes = [*overrides, *(call for call in _eval_calls(project) if _may_concern(project, cls, call))]
        if not causes or job.ignores_all(codes.TRAIN_MODE, causes):
            continue
        hooks = [f"on_{stage}_model_train" for stage in ("validation", "test") if cls.definitions(f"{stage}_step")]
        hooks = ["on_train_start"] * job.release.starts_in_train_mode + [x for x in hooks if not cls.definitions(x)]
        with job.attempt(codes.TRAIN_MODE, cls.methods["training_step"]):
            for name in hooks:
                extend_hook(job, cls, name, "self.train()  # also the layers that were in eval mode")


def _may_concern(project: Project, cls: Class, call: ast.Call) -> bool:
    if last_name(call) == "from_pretrained":
        return True
    if (owner := project.class_of(call)) is not None:
        return owner not in project.modules or owner in cls.family
    return any(scope_of(fit) is scope_of(call) and call.lineno < fit.lineno for fit in trainer_calls(project, "fit"))
