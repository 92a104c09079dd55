"""Code that counts on the order of an epoch's last hooks, where Lightning 2 has another."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping

from compat.rules import table
from compat.tools.classes import Class
from compat.tools.migrate.facts.hooks import in_family, reached_from, trained_roots
from compat.tools.migrate.facts.metrics import log_calls
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import is_on_self, last_name, receiver_of, within, words_in
from compat.tools.outline import Function

EPOCH_ENDS = {
    "training_epoch_end": "on_train_epoch_end",
    "validation_epoch_end": "on_validation_epoch_end",
    "test_epoch_end": "on_test_epoch_end",
}
_TRAINING_ENDS = ("training_epoch_end", "on_train_epoch_end")
_VALIDATION = ("validation_step", "validation_epoch_end", "on_validation_epoch_start", "on_validation_epoch_end")
_WRITES_WEIGHTS = ("copy_", "mul_", "add_", "sub_", "clamp_", "lerp_", "load_state_dict", "copy_to")
_CHANGES = ("reset", "clear", "update", "update_parameters")


def rewrite(job: Job) -> None:
    if job.release.plain_outputs_use_self_log:  # so the epoch ends still have their old names
        find_late_metrics(job, EPOCH_ENDS)
    if job.porting.epoch_ends_before_validation:
        for cls in trained_roots(job.project):
            if in_family(cls, "validation_step"):
                _find_shared_state(job, cls)
                _find_changed_weights(job, cls)


def find_late_metrics(job: Job, successors: Mapping[str, str]) -> None:
    """`successors` leads from a hook of the module that ran ahead of the callbacks to the one that now follows them."""
    project = job.project
    for old, new in successors.items():
        if any(log_calls(each) for cls in project.modules for each in reached_from(cls, old)):
            for _, hook in project.methods(new, of=project.callbacks):
                if "callback_metrics" in words_in(hook):
                    message = f"This now runs before the module's `{new}` has logged. Use a later hook"
                    job.doubt(table.REMOVED_HOOK, hook, message)


def _find_shared_state(job: Job, cls: Class) -> None:
    validating = list(reached_from(cls, *_VALIDATION))
    for _, hook in in_family(cls, *_TRAINING_ENDS):
        ending = list(reached_from(cls, hook.name))
        shared = (_changed_by(ending) & _used_by(validating)) | (_changed_by(validating) & _used_by(ending))
        if shared:
            message = f"This ran before validation, and now runs after it. Check what that does to `self.{min(shared)}`"
            job.doubt(table.EPOCH_END, hook, message)


def _find_changed_weights(job: Job, cls: Class) -> None:
    for owner, hook in job.project.methods(*_TRAINING_ENDS, "on_epoch_end", of=[*cls.family(), *job.project.callbacks]):
        calls = [call for each in reached_from(owner, hook.name) for call in within(each, ast.Call)]
        if any(last_name(call) in _WRITES_WEIGHTS for call in calls):
            message = "This changed weights before validation, and now does so after it. Move it to on_validation_start"
            job.doubt(table.EPOCH_END, hook, message)


def _used_by(functions: Iterable[Function]) -> set[str]:
    return {node.attr for each in functions for node in within(each, ast.Attribute) if is_on_self(node)}


def _changed_by(functions: Iterable[Function]) -> set[str]:
    nodes = [node for each in functions for node in ast.walk(each)]
    stored = [node for node in nodes if isinstance(getattr(node, "ctx", None), ast.Store)]
    called = [receiver_of(node) for node in nodes if isinstance(node, ast.Call) and last_name(node) in _CHANGES]
    return {node.attr for node in (*stored, *called) if is_on_self(node)}
