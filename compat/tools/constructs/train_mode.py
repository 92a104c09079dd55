"""The releases put every layer into training mode, where Lightning 2 leaves each in the mode that it had."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, RawFinding, scope_of
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.trainers import trainer_calls
from compat.tools.analysis.syntax import calls_in, is_on_self, last_name, literal, receiver_of, returns_of, same
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook
from compat.tools.registry import Phase, fixer, release_finder

_NOT_MODELS = ("oken", "onfig", "rocessor", "FeatureExtractor", "cheduler")


def _leaves_eval_mode(project: Project, call: ast.Call) -> bool:
    """Hugging Face's models come in eval mode from `from_pretrained`."""
    if not isinstance(call.func, ast.Attribute):
        return False
    if last_name(call) == "from_pretrained":
        return not any(each in last_name(call.func.value) for each in _NOT_MODELS)
    if last_name(call) == "train" and not (call.args and literal(call.args[0]) is False):
        return False
    if last_name(call) != "train" and (call.args or project.dotted(call.func)):  # as `pandas.eval("...")`
        return False
    later = [each for each in scope_of(call).nodes(ast.Call) if each.lineno > call.lineno and not each.args]
    undoing = [each for each in later if last_name(each) in ("train", "unfreeze")]
    certain = project.blocks_around(call) if undoing else set()
    return not any(same(receiver_of(x), call.func.value) and project.statement_of(x) in certain for x in undoing)


def _may_concern(project: Project, cls: Class, call: ast.Call) -> bool:
    if last_name(call) == "from_pretrained":
        return True
    if (owner := project.class_of(call)) is not None:
        return owner not in project.modules or owner in cls.family
    fits = trainer_calls(project, "fit")
    if any(scope_of(fit) is scope_of(call) for fit in fits):
        return any(scope_of(fit) is scope_of(call) and call.lineno < fit.lineno for fit in fits)
    # A function that the module calls, or one that builds a model.
    function = project.function_of(call)
    if function is None:
        return False
    returned = {last_name(each.value) for each in returns_of(function)}
    is_called = any(project.class_of(each) in cls.family for each in project.calls(function.name))
    return is_called or (isinstance(receiver := receiver_of(call), ast.Name) and receiver.id in returned)


def _causes(project: Project, cls: Class) -> list[ast.Call | Function]:
    """What may leave one of the module's layers in eval mode, which the release undid."""
    calls = project.calls("from_pretrained", "eval", "freeze", "train")
    calls = [call for call in calls if _leaves_eval_mode(project, call) and _may_concern(project, cls, call)]
    # A step that sets a part's mode each time leaves nothing to the Trainer.
    in_step = [each.value for each in cls.methods["training_step"].body if isinstance(each, ast.Expr)]
    settled = [
        receiver_of(each) for each in in_step if isinstance(each, ast.Call) and last_name(each) in ("eval", "train")
    ]
    calls = [call for call in calls if not any(same(receiver_of(call), each) for each in settled)]
    return [*calls, *(each.methods["train"] for each in project.classes if {"train", "forward"} <= each.methods.keys())]


def _hooks_that_need_it(project: Project, cls: Class) -> list[str]:
    hooks = [f"on_{stage}_model_train" for stage in ("validation", "test") if cls.definitions(f"{stage}_step")]
    return ["on_train_start"] * project.release.starts_in_train_mode + [x for x in hooks if not cls.definitions(x)]


@release_finder
def find(project: Project) -> Iterator[RawFinding]:
    roots = [cls for cls in trained_roots(project) if _hooks_that_need_it(project, cls) and not _restores_mode(cls)]
    for cause in dict.fromkeys(cause for cls in roots for cause in _causes(project, cls)):
        yield RawFinding(codes.TRAIN_MODE, cause, last_name(cause) or "train", only_if_old=True)


def _restores_mode(cls: Class) -> bool:
    """It calls `self.train()` where a rewrite would."""
    hooks = cls.definitions("on_train_start", "on_validation_model_train", "on_test_model_train")
    return any(is_on_self(call.func) and not call.args for hook in hooks for call in calls_in(hook, "train"))


@fixer(Phase.LOOP)
def rewrite(job: Job) -> None:
    """A needless `self.train()` does no harm, so this goes by every call that may matter."""
    project = job.project
    difference = "A layer that is left in eval mode stays so in training. The release put it back in training mode."
    for cls in trained_roots(project):
        causes, hooks = _causes(project, cls), _hooks_that_need_it(project, cls)
        if (
            hooks
            and causes
            and not job.ignores_all(codes.TRAIN_MODE, causes)
            and job.keeps_quirk(difference, causes[0])
        ):
            with job.attempt(codes.TRAIN_MODE, cls.methods["training_step"]):
                for name in hooks:
                    extend_hook(job, cls, name, "self.train()  # also the layers that were in eval mode")
