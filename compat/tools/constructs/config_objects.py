"""Configurations that Lightning 2 does not take: an object of any class in `self.hparams`, and those of OmegaConf 1."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.releases.libraries.needing_patches import brings_first_omegaconf
from compat.tools.analysis import Class, Project
from compat.tools.analysis.facts.libraries import libraries_of
from compat.tools.analysis.syntax import last_name
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_HELPER = "as_hyperparameters"
_PARSERS = ("parse_args", "parse_known_args", "Namespace")
_MAKE_MAPPINGS = (*_PARSERS, "dict", "vars", "safe_load")


@fixer()
def ask_for_newer_omegaconf(job: Job) -> None:
    project = job.project
    uses = (each for each in project.nodes(ast.Call) if project.dotted(each.func).startswith(("hydra.", "omegaconf.")))
    if (first := next(uses, None)) and brings_first_omegaconf(libraries_of(project).pins.libraries):
        message = (
            "The project's requirements install OmegaConf 1, beside which Lightning 2 cannot save hyperparameters or "
            "a checkpoint. Require hydra-core 1.3 or omegaconf 2 there. With those, reading a missing key raises an "
            "error where it gave None, and `hydra.main` takes a folder in `config_path` and the file in `config_name`"
        )
        job.todo(codes.HPARAMS, first, message)


@fixer(Phase.TRAINER)
def wrap_other_objects(job: Job) -> None:
    """Up to 0.7 `self.hparams` could be any object. Those releases had neither method, so each call is a rewrite's."""
    project = job.project
    if job.release.hparams_style == "attribute_dict":
        return
    for call in project.calls("save_hyperparameters", "_set_hparams"):
        cls = project.class_of(call)
        if len(call.args) == 1 and last_name(call.args[0]) != _HELPER and cls and _may_get_other_object(project, cls):
            with job.attempt(codes.HPARAMS, call):
                job.edit.wrap(call.args[0], f"{job.edit.helper(_HELPER, stock('config_objects'), call)}(", ")")


def _may_get_other_object(project: Project, cls: Class) -> bool:
    """What the text does not show counts as a Namespace in a project that parses flags."""
    calls = project.calls(*(each.name for each in (cls, *cls.descendants())))
    given = [each for call in calls for each in (*call.args[:1], *(x.value for x in call.keywords if not call.args))]
    for value in (value for each in given for value in project.values_of(each)):
        if isinstance(value, ast.Dict | ast.DictComp | ast.Constant) or last_name(value) in _MAKE_MAPPINGS:
            continue
        if isinstance(value, ast.Call) or project.instance_of(value) or project.meaning(value):
            return True
        if not project.calls(*_PARSERS) or project.calls("SimpleNamespace", "namedtuple"):
            return True
    return False
