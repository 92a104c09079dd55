"""Code that reads the Trainer's signature, or that builds a Trainer where its arguments are out of sight."""

from __future__ import annotations

import ast
from typing import Any

from compat.diagnostics import codes
from compat.tools.analysis import Project, scope_of
from compat.tools.analysis.facts.configs import has_parameters_of_old_hydra
from compat.tools.analysis.facts.spreads import looks_like_builder
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import CannotRewrite, is_set, last_name, receiver_of, uses_of
from compat.tools.constructs import spread_arguments
from compat.tools.editing.job import Job
from compat.tools.emit.flags import defaults_code
from compat.tools.emit.spelling_out import add_stand_in
from compat.tools.emit.stand_in import bound_trainers, named_trainers
from compat.tools.registry import Phase, fixer

_ONLY_LOOK = ("isinstance", "issubclass", "hasattr", "print", "cast")
_LISTS_NAMES = {"signature": "parameters", "getfullargspec": "args", "getargspec": "args"}


@fixer(Phase.SPELL_OUT)
def keep_old_names(job: Job) -> None:
    """Code that picks the Trainer's arguments by its signature would now drop `gpus` and its like without a word."""
    project = job.project
    readings = [
        (call, _LISTS_NAMES[last_name(call)])
        for call in project.calls(*_LISTS_NAMES)
        if call.args and _is_constructor(project, call.args[0])
    ]
    codes_read = [each for each in project.attributes("__code__") if _is_constructor(project, each.value)]
    for node, wanted in [*readings, *((each, "co_varnames") for each in codes_read)]:
        with job.attempt(codes.TRAINER_ARGUMENT, node):
            names = project.parent(node)
            if not (isinstance(names, ast.Attribute) and names.attr == wanted and _is_only_listed(project, names)):
                raise CannotRewrite(
                    "This code reads the Trainer's parameters. Lightning 2's Trainer has other parameters, so it "
                    "would drop old settings such as `gpus`. Use only their names, as in `name in "
                    "inspect.signature(Trainer).parameters`"
                )
            job.edit.replace(names, job.edit.helper("TRAINER_DEFAULTS", defaults_code(job.release), node))


def _is_constructor(project: Project, node: ast.expr) -> bool:
    owner = node.value if isinstance(node, ast.Attribute) and node.attr == "__init__" else node
    return not isinstance(owner, ast.Call) and project.lightning_name(owner) == "Trainer"


def _is_only_listed(project: Project, node: ast.expr) -> bool:
    """It is searched or looped over, and no parameter itself is looked at."""
    parent = project.parent(node)
    if isinstance(parent, ast.Assign) and isinstance(name := parent.targets[0], ast.Name):
        uses = [each for each in uses_of(name.id, scope_of(name).node) if each is not name]
        return all(not is_set(each) and _is_only_listed(project, each) for each in uses)
    is_listed = last_name(parent) in ("keys", "list", "set", "tuple", "sorted", "frozenset")
    return is_listed or isinstance(parent, ast.Compare | ast.comprehension | ast.For)


@fixer(Phase.SPELL_OUT, after=[spread_arguments.rewrite])
def stand_in(job: Job) -> None:
    """For a Trainer that `partial` builds, or a function that imports the class which a configuration names."""
    project, rule = job.project, codes.TRAINER_ARGUMENT
    is_hydras = any(each.spread and "config" in each.spread.parts for each in trainers_in(project))
    named: list[Any] = [] if is_hydras else [each for each in named_trainers(project) if not job.is_ignored(rule, each)]
    places = [*named, *bound_trainers(project)]
    if not places:
        return
    builders = [call for call in project.nodes(ast.Call) if looks_like_builder(project, call)]
    fits = [call for call in project.calls("fit", "test") if "trainer" in last_name(receiver_of(call)).lower()]
    with job.attempt(rule, places[0]):
        if not (builders or fits) or (named and has_parameters_of_old_hydra(project)):
            raise CannotRewrite(
                "The code that builds this Trainer was not found, so its old arguments and defaults cannot be kept. "
                "Build it with hydra.utils.instantiate(config.trainer) or with Trainer(**settings)"
            )
        add_stand_in(job, [*builders, *fits][0], "named")


@fixer(Phase.REVIEW)
def review(job: Job) -> None:
    project, rule = job.project, codes.TRAINER_ARGUMENT
    for call in project.nodes(ast.Call):
        given = [*call.args, *(each.value for each in call.keywords if each.arg != "trainer_class")]
        for node in given if last_name(call) not in (*_ONLY_LOOK, *_LISTS_NAMES) else ():
            if last_name(node) == "Trainer" and _is_constructor(project, node) and node not in bound_trainers(project):
                message = "The arguments that the Trainer gets through this call cannot be told. Call it directly"
                job.todo(rule, node, message)
