"""The releases put every layer into training mode, where Lightning 2 leaves each in the mode that it had."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.classes import Class
from compat.tools.migrate.facts.hooks import extend_hook, in_family, trained_roots
from compat.tools.migrate.facts.trainers import trainer_calls
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import last_name, literal


def rewrite(job: Job) -> None:
    for cls in trained_roots(job.project):
        if not _sets_modes(job, cls):
            continue
        step = cls.methods["training_step"]
        headers = [
            f"on_{stage}_model_train(self)" for stage in ("validation", "test") if in_family(cls, f"{stage}_step")
        ]
        headers = [each for each in headers if not in_family(cls, each.partition("(")[0])]
        with job.attempt(codes.HOOK_SIGNATURE, step):
            for header in ["on_train_start(self)"] * job.release.starts_in_train_mode + headers:
                extend_hook(job, cls, header, "self.train()  # also the layers that were in eval mode")


def _sets_modes(job: Job, cls: Class) -> bool:
    project = job.project
    fits = trainer_calls(project, "fit")

    def precedes_training(call: ast.Call) -> bool:
        if last_name(call) == "train" and not (call.args and literal(call.args[0]) is False):
            return False
        if not isinstance(call.func, ast.Attribute):
            return False
        owner = project.class_of(call)
        if owner is not None:
            return owner not in project.modules or owner in cls.family()
        return any(project.scope_of(fit) is project.scope_of(call) and call.lineno < fit.lineno for fit in fits)

    # Hugging Face's models come from `from_pretrained` in eval mode.
    is_pretrained = any("oken" not in ast.unparse(call.func) for call in project.calls("from_pretrained"))
    overrides = any("train" in each.methods and "forward" in each.methods for each in project.classes)
    return is_pretrained or overrides or any(map(precedes_training, project.calls("eval", "freeze", "train")))
