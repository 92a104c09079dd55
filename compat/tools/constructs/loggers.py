"""Lightning's own loggers: their arguments, their folders, and the collection that several of them used to form."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding, Role
from compat.tools.analysis.facts.calls import Construction, constructions, find_removed_arguments
from compat.tools.analysis.facts.configs import yaml_items
from compat.tools.analysis.facts.names import old_names_in_text
from compat.tools.analysis.facts.owners import call_of, read_of
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.kinds import has_role
from compat.tools.analysis.syntax import (
    arguments_of,
    is_nothing,
    last_name,
    receiver_of,
    spreads,
    unused_name,
)
from compat.tools.constructs.callback_stand_ins import respell
from compat.tools.constructs.changed_attributes import indexed_loggers
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, finder, fixer

REMEDIES[codes.LOGGER_ARGUMENT] |= {
    "agg_key_funcs agg_default_func": "`self.log(..., reduce_fx=...)`, or a reduction in your `log_metrics`",
    "sync_step": "nothing: the step is logged as `trainer/global_step`",
    "rest_api_key": "`api_key` alone",
}
_AGGREGATION = ("agg_key_funcs", "agg_default_func")
# For each class: the keywords that are gone, and how many arguments have kept their position.
CHANGES = {
    "LightningLoggerBase": (_AGGREGATION, 0),
    "TensorBoardLogger": (_AGGREGATION, 7),
    "MLFlowLogger": ((), 1),
    "WandbLogger": ((*_AGGREGATION, "sync_step"), 2),
    "CometLogger": (("rest_api_key",), 1),
}

_SUBCLASS = '''import lightning.pytorch as pl


class {new}(pl.loggers.{name}):
    """Takes, and ignores, the options in this project's configurations that Lightning 2's class has lost."""

    def __init__(self, *args, {idle}, **kwargs):
        super().__init__(*args, **kwargs)
'''
_TO_EACH = ("log_metrics", "log_hyperparams", "log_graph", "save", "finalize")
_FOLDER = "A logger without a name writes into `lightning_logs`, and not into `default`."


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for name, (gone, kept) in CHANGES.items():
        yield from find_removed_arguments(project, codes.LOGGER_ARGUMENT, name, gone, kept)
    yield from (
        RawFinding(codes.TEST_TUBE, call.func, "TestTubeLogger") for call in project.lightning_calls("TestTubeLogger")
    )


@fixer()
def rewrite(job: Job) -> None:
    project = job.project
    for name in (*CHANGES, "CSVLogger"):
        for made in constructions(project, name):
            if made.release:
                with job.attempt(codes.LOGGER_ARGUMENT, made.call):
                    _arguments(job, made)
    for node in read_of(project, Role.LOGGER, "agg_and_log_metrics", "close"):
        with job.attempt(codes.LOGGER_ARGUMENT, node):
            if node.attr != "close":
                job.edit.rename("log_metrics", node)
            elif last_name(node.value) == "self":
                job.edit.rename("save", node)  # which is all that the base class's `close` did
            elif call := call_of(project, node):
                job.edit.replace(call, f'{job.edit.code(node.value)}.finalize("success")')


def _arguments(job: Job, made: Construction) -> None:
    release, call, (gone, kept) = job.release, made.call, CHANGES.get(made.name, ((), len(made.positional)))
    order = {
        "WandbLogger": release.wandb_parameters,
        "MLFlowLogger": release.mlflow_parameters,
        "CometLogger": release.comet_parameters,
        "LightningLoggerBase": _AGGREGATION,
    }.get(made.name, ())
    kept = 0 if made.name == "CometLogger" else release.positions_like_lightning_2.get(made.name, kept)
    moved = dict(list(zip(order, made.positional, strict=False))[kept:])
    changes = {value: [f"{name}={job.edit.code(value)}"] for name, value in moved.items()}
    for name, value in (moved | arguments_of(call)).items():
        if name in gone and (name in moved or name in made.named):
            changes[value] = []
            if name in _AGGREGATION and not is_nothing(value):
                job.note(
                    f"Lightning 2's loggers take no `{name}`, so it has been removed. Values that are logged for one "
                    "step now stay separate points.",
                    value,
                )
    is_unnamed = made.name in ("TensorBoardLogger", "CSVLogger") and made.is_whole and len(made.positional) < 2
    is_unnamed = is_unnamed and "name" not in made.named and last_name(call) != "partial"
    keeps_folder = is_unnamed and release.default_logger_name == "default" and job.keeps_quirk(_FOLDER, call)
    job.edit.arguments(call, changes, ['name="default"'] * keeps_folder)


@fixer(after=[rewrite])
def take_configured_options(job: Job) -> None:
    """Where a configuration holds a keyword that is gone, a subclass takes it."""
    project, edit = job.project, job.edit
    keys = {item.key for item in yaml_items(project)}
    for name, (gone, _) in CHANGES.items():
        if not (idle := [key for key in gone if key in keys]) or name == "LightningLoggerBase":
            continue
        new = f"Configured{name}"
        code = _SUBCLASS.format(new=new, name=name, idle=", ".join(f"{key}=None" for key in idle))
        for place, dotted in old_names_in_text(project):
            if dotted.endswith(f".{name}"):
                with job.attempt(codes.LOGGER_ARGUMENT, place):
                    respell(job, place, edit.helper_path(new, code, place))
        for call in filter(spreads, project.lightning_calls(name)):
            with job.attempt(codes.LOGGER_ARGUMENT, call):
                edit.replace(call.func, edit.helper(new, code, call))


@fixer(after=[take_configured_options])
def list_loggers(job: Job) -> None:
    """Several loggers were one `logger`, a collection. Now that is the first, and `loggers` has them all."""
    project, edit = job.project, job.edit
    if job.release.folder_follows_first_logger:  # the collection was gone by then
        return
    for logger, item in indexed_loggers(project):
        with job.attempt(codes.LOGGER_ARGUMENT, logger):
            rest = ".experiment" * (item.value is not logger)
            edit.replace(item, f"{edit.code(logger.value)}.loggers[{edit.code(item.slice)}]{rest}")
    given = [project.value_of(each) for trainer in trainers_in(project) if (each := trainer.given("logger"))]
    has_several = any(isinstance(each, ast.List | ast.Tuple) and len(each.elts) > 1 for each in given)
    for node in project.attributes("logger"):
        parent = project.parent(node)
        with job.attempt(codes.LOGGER_ARGUMENT, node):
            if isinstance(parent, ast.For | ast.comprehension) and has_role(project, node, Role.LOGGER):
                edit.rename("loggers", node)
            elif isinstance(parent, ast.Call) and _asks_for_collection(job, parent):
                edit.replace(parent, f"len({edit.code(node.value)}.loggers) > 1")
            elif has_several and last_name(parent) in _TO_EACH and has_role(project, node, Role.LOGGER):
                _call_each(job, node)


def _asks_for_collection(job: Job, call: ast.Call) -> bool:
    is_test = last_name(call) == "isinstance" and len(call.args) == 2
    return is_test and job.project.lightning_name(call.args[1]) == "LoggerCollection"


def _call_each(job: Job, logger: ast.Attribute) -> None:
    statement, holder = job.project.statement_of(logger), job.edit.code(logger.value)
    if (
        isinstance(statement, ast.Expr)
        and isinstance(call := statement.value, ast.Call)
        and receiver_of(call) is logger
    ):
        name = unused_name("logger", job.project.source_of(logger).tree)
        code = job.edit.code(call).replace(job.edit.code(logger), name, 1)
        job.edit.instead(statement, f"for {name} in {holder}.loggers:\n    {code}")
