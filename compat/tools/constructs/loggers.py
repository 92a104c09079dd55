"""Loggers keep their folders, and a logger of the user's own must fit Lightning 2's base class."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project, RawFinding, Role
from compat.tools.analysis.facts.calls import find_removed_arguments
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, last_name, parameter_names, spreads
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, finder, fixer

_TEST_TUBE = ("save_dir", "name", "description", "debug", "version", "create_git_tag")
_ONLY_TEST_TUBE = ("log", "tag", "argparse", "save", "get_data_path", "get_meta_copy", "name", "version")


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
    for call in project.lightning_calls("TensorBoardLogger", "CSVLogger"):
        may_be_named = "name" in arguments_of(call, ("save_dir", "name")) or spreads(call)
        if job.release.default_logger_name == "default" and not may_be_named:
            with job.attempt(codes.LOGGER_ARGUMENT, call):
                job.edit.arguments(call, {}, ['name="default"'])
    for call in project.lightning_calls("TestTubeLogger"):
        with job.attempt(codes.TEST_TUBE, call):
            _replace_test_tube(job, call)
    for cls in project.with_role(Role.LOGGER):
        _require_interface(job, cls)


def _replace_test_tube(job: Job, call: ast.Call) -> None:
    if spreads(call) or any(last_name(each.value) == "experiment" for each in job.project.attributes(*_ONLY_TEST_TUBE)):
        raise CannotRewrite(
            "Lightning 2 has no test-tube. Use TensorBoardLogger, whose `experiment` is a SummaryWriter"
        )
    arguments = arguments_of(call, _TEST_TUBE)
    changes: dict[ast.expr, list[str]] = {}
    for name, argument in arguments.items():
        if name not in ("save_dir", "name", "version", "log_graph"):
            changes[argument] = []
        elif name == "version" and argument in call.args:
            changes[argument] = [f"version={job.edit.code(argument)}"]
    job.edit.replace(call.func, job.edit.lightning_name("loggers.TensorBoardLogger", call))
    job.edit.arguments(call, changes, ['name="default"'] * ("name" not in arguments))
    job.note("TestTubeLogger became TensorBoardLogger, which writes no metrics.csv. Add a CSVLogger if you read that.")


def _require_interface(job: Job, cls: Class) -> None:
    method = cls.methods.get("log_metrics")
    if method and parameter_names(method)[:2] != ["metrics", "step"] and not method.args.kwarg:
        message = "Lightning 2 passes `metrics` and `step` by keyword. Give the parameters those names"
        job.todo(codes.LOGGER_ARGUMENT, method, message)
    defined = {name for each in cls.lineage() for name in each.scope.bindings}
    missing = [name for name in ("name", "version", "log_metrics", "log_hyperparams") if name not in defined]
    if missing and cls.lightning_base.endswith(("LightningLoggerBase", ".Logger")) and not cls.subclasses:
        message = f"Lightning 2's Logger needs {', '.join(f'`{name}`' for name in missing)}. Define it"
        job.todo(codes.LOGGER_ARGUMENT, cls.node, message)
