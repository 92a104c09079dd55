"""`LightningCLI` gives way to a subclass that takes the old arguments, flags and configuration files."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Role
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, called_in
from compat.tools.editing.job import Job
from compat.tools.emit.cli_class import cli_references
from compat.tools.emit.spelling_out import add_stand_in
from compat.tools.registry import Phase, fixer

# The methods whose parameters or callers have changed since the releases without subcommands, and since any release.
_OF_FIT_ONLY = (
    *("init_parser", "add_core_arguments_to_parser", "link_optimizers_and_lr_schedulers", "instantiate_datamodule"),
    *("instantiate_model", "instantiate_trainer", "add_configure_optimizers_method_to_model"),
)
_OF_ANY = ("_instantiate_trainer", "_add_configure_optimizers_method_to_model", "_set_seed", "_run_subcommand")
_DRAWS = frozenset({"random_split", "randperm", "shuffle", "permutation", "rand", "randn", "sample", "choice"})


@fixer(Phase.SPELL_OUT)
def rewrite(job: Job) -> None:
    project, rule = job.project, codes.TRAINER_ARGUMENT
    references = [each for each in cli_references(project) if not job.is_ignored(rule, each)]
    if not references:
        return
    classes = [cls for cls in project.classes if any(base.endswith(".LightningCLI") for base in cls.foreign_bases())]
    calls = [*project.lightning_calls("LightningCLI"), *project.calls_where(lambda callee: callee in classes)]
    for cls in classes:
        _review_overrides(job, cls)
    for call in [*calls, *(each for cls in classes for each in cls.nodes(ast.Call))]:
        given = arguments_of(call).get("trainer_class")
        if given is not None and project.lightning_name(given) == "Trainer":
            with job.attempt(rule, given):
                job.edit.arguments(call, {given: ()})
        elif given is not None:
            message = "The old arguments of this `trainer_class` cannot be translated. Leave it out, or port it by hand"
            job.todo(rule, given, message)
    if not job.release.cli_parser_builds_classes:
        _review_order(job)
    with job.attempt(rule, references[0]):
        if not calls:
            raise CannotRewrite("Where this CLI is started cannot be told. Migrate it together with its script")
        add_stand_in(job, calls[0], "cli")


def _review_overrides(job: Job, cls: Class) -> None:
    changed = [*_OF_ANY, *(() if job.release.cli_has_subcommands else _OF_FIT_ONLY)]
    changed += ["parse_arguments"] * (not job.release.cli_passes_args)
    for name in filter(cls.methods.__contains__, changed):
        job.todo(
            codes.TRAINER_ARGUMENT,
            cls.methods[name],
            f"Lightning 2's LightningCLI calls `{name}` in another way, or not at all. "
            "Move this code to add_arguments_to_parser, before_instantiate_classes or before_fit",
        )


def _review_order(job: Job) -> None:
    for _, constructor in job.project.methods("__init__", of=job.project.with_role(Role.DATAMODULE)):
        if not _DRAWS.isdisjoint(called_in(constructor)):
            job.todo(
                codes.TRAINER_ARGUMENT,
                constructor,
                "Lightning 2's CLI builds the model before the data module, so a seed would give both other random "
                "numbers. Move what draws them into `setup`",
            )
