"""The attributes of Lightning's objects that are gone, or can no longer be set."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from compat.diagnostics import Rule, codes
from compat.tools.analysis import Project, RawFinding, Role, base_name, lightning2, role_of
from compat.tools.analysis.facts.calls import find_removed_arguments
from compat.tools.analysis.kinds import accesses, is_assigned
from compat.tools.analysis.syntax import is_set
from compat.tools.constructs import argparse_helpers, attribute_rewrites, attribute_tables, data_module_attributes
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, finder, fixer, remedy_for

_OWNERS = {
    Role.TRAINER: ("Trainer", codes.TRAINER_ATTRIBUTE),
    Role.MODULE: ("LightningModule", codes.MODULE_ATTRIBUTE),
    Role.DATAMODULE: ("LightningDataModule", codes.MODULE_ATTRIBUTE),
    Role.CALLBACK: ("", codes.CALLBACK_ARGUMENT),
    Role.LOGGER: ("Logger", codes.LOGGER_ARGUMENT),
}
_AS_ARGUMENT = "this callback as an argument of `Trainer(...)`, so that it takes the place of the default one"
_PROCESSING = ("process_output", "process_dict_result", "reduce_distributed_output")


@finder
def find(project: Project) -> Iterator[RawFinding]:
    methods = {name for name in {node.attr for node in project.nodes(ast.Attribute)} if lightning2.lacks_method(name)}
    gone = attribute_tables.GONE | {"Trainer": attribute_tables.GONE["Trainer"] | methods}
    read_only, own_constructs = lightning2.READ_ONLY, {"hparams", *argparse_helpers.HELPERS}
    for node, kind in accesses(project, *set(_PROCESSING).union(*gone.values(), *read_only.values()) - own_constructs):
        name, (owner, rule) = node.attr, _OWNERS[role_of(kind) or Role.CALLBACK]
        owner = owner or base_name(kind)
        is_monitor = owner == "Trainer" and is_set(node) and name in ("checkpoint_callback", "early_stop_callback")
        found = partial(RawFinding, rule, node, name, remedy=_AS_ARGUMENT if is_monitor else _remedy(rule, name))
        if is_set(node) and name in read_only.get(owner, ()):
            yield found(f"Lightning 2's {owner} refuses an assignment to `{name}`", fixable=False)
        elif owner == "Trainer" and name in _PROCESSING:
            yield RawFinding(codes.TRAINER_PROCESSING, node, name)
        elif name in gone.get(owner, ()) and not is_assigned(kind, name):
            if not is_set(node):
                yield found(f"Lightning 2's {owner} has no `{name}`")
            elif owner == "Trainer":
                message = f"Lightning 2's Trainer ignores an assignment to `{name}`"
                yield found(message, silent=True, fixable=False, only_if_old=True)
    yield from find_removed_arguments(
        project, codes.MODULE_ATTRIBUTE, "LightningDataModule", data_module_attributes.ARGUMENTS, kept=4
    )


@fixer(Phase.TRAINER, after=[attribute_rewrites.rewrite])
def hold_ignored_assignments(job: Job) -> None:
    """After the switch, such an assignment would pass for an attribute of the project's own."""
    rule, settings = codes.TRAINER_ATTRIBUTE, job.release.signatures["Trainer"].names
    for node, kind in () if job.project.has_switched else accesses(job.project, *attribute_tables.GONE["Trainer"]):
        if is_set(node) and role_of(kind) is Role.TRAINER:
            if node.attr in settings:
                advice = "Give this value as an argument of `Trainer(...)`, and migrate again"
            else:
                advice = f"Remove it. What takes its place is {remedy_for(rule, node.attr) or _remedy(rule, node.attr)}"
            job.todo(rule, node, f"Lightning 2's Trainer ignores an assignment to `{node.attr}`. {advice}")


def _remedy(rule: Rule, name: str) -> str:
    """Empty if the rule's table has one."""
    if remedy_for(rule, name):
        return ""
    if rule is codes.TRAINER_ATTRIBUTE and (as_argument := remedy_for(codes.TRAINER_ARGUMENT, name)):
        return f"your own record of that setting, which is now {as_argument}"
    return f"code of your own in a hook or a callback, since nothing has taken the place of `{name}`"
