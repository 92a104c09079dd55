"""A data module's `hparams` was an attribute like any other. Lightning 2 has taken that name, so it gets another."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.classes import Class, Role
from compat.tools.migrate.facts.hooks import hides
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import Unsure, calls_in, is_on_self, last_name, texts_in

_NAMES = ("settings", "config", "data_settings")


def rewrite(job: Job) -> None:
    project, done = job.project, set[Class]()
    for target in filter(is_on_self, project.attributes("hparams")):
        cls = project.class_of(target)
        if isinstance(target.ctx, ast.Store) and cls and cls.role is Role.DATAMODULE and cls not in done:
            done.update(cls.family())
            with job.attempt(codes.HPARAMS, target):
                _rename(job, cls)


def _rename(job: Job, cls: Class) -> None:
    project, family = job.project, cls.family()
    name = next((each for each in _NAMES if not hides(project, cls, each)), None)
    if name is None or any(
        calls_in(each.node, "save_hyperparameters") or "hparams" in texts_in(each.node) for each in family
    ):
        raise Unsure("Lightning 2's data module has its own `hparams`. Give this attribute another name")
    for node in project.attributes("hparams"):
        owner = getattr(project.index.meaning(node.value, project.scope_of(node)), "of", None)
        holder = last_name(node.value).lower()
        if project.class_of(node) in family if is_on_self(node) else owner in family:
            job.edit.rename(node, name)
        elif owner is None and (holder == "dm" or "data" in holder):
            raise Unsure("This may be the data module's `hparams`, which needs another name. Rename both", node)
