"""test-tube: its logger becomes TensorBoard's, and its argument parser the standard one."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import OLD_PACKAGE, Project, scope_of
from compat.tools.analysis.facts.configs import configured_arguments
from compat.tools.analysis.facts.names import old_names_in_text
from compat.tools.analysis.facts.owners import call_of
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, is_set, last_name, spreads, texts_in
from compat.tools.analysis.yaml_files import Item
from compat.tools.constructs.callback_stand_ins import respell
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_LOGGER, _PARSER = "TestTubeLogger", "HyperOptArgumentParser"
_PARAMETERS = ("save_dir", "name", "description", "debug", "version", "create_git_tag", "log_graph", "prefix")
_WITHOUT_SUCCESSOR = ("description", "debug", "create_git_tag")
_OF_EXPERIMENT = ("tag", "argparse", "save", "get_data_path", "get_media_path", "name", "version")
_SEARCHES = ("trials", "generate_trials", "json_config", "optimize_parallel", "optimize_parallel_cpu")
_GPU_SEARCHES = ("optimize_parallel_gpu", "optimize_trials_parallel_gpu")
_SEARCH_OPTIONS = ("options", "tunable", "low", "high", "nb_samples", "log_base", "strategy")
_NO_TABLE = "test-tube became TensorBoard's logger, which writes no metrics.csv. Add a CSVLogger if you read that file."


def _spellings(project: Project, name: str) -> Iterator[ast.expr]:
    """Each expression that stands for that class of Lightning's or of test-tube's."""
    for source in project.sources:
        if name in source.text:
            for node in (*project.nodes(ast.Name, source), *project.nodes(ast.Attribute, source)):
                dotted = project.dotted(node) if not is_set(node) else ""
                if dotted.endswith(f".{name}") and dotted.startswith((OLD_PACKAGE, "test_tube")):
                    yield node


@fixer(Phase.SPELL_OUT)
def rewrite(job: Job) -> None:
    project, edit = job.project, job.edit
    _loggers(job)
    experiments = list(_spellings(project, "Experiment"))
    for node in experiments:
        with job.attempt(codes.TEST_TUBE, node):
            if isinstance(project.parent(node), ast.ClassDef):
                raise CannotRewrite(
                    "This class derives from test-tube's Experiment, whose methods Lightning 2 does not call. Make it "
                    "a subclass of lightning.pytorch.loggers.Logger"
                )
            edit.replace(node, edit.helper("TubeExperiment", stock("experiments"), node))
            job.note(_NO_TABLE, node)
    for trainer in trainers_in(project) if experiments else ():
        if (given := trainer.given("experiment")) is not None:
            with job.attempt(codes.TEST_TUBE, given):
                edit.arguments(trainer.call, {given: [f"logger={_logger_of(job, given)}"]})
    if not project.attributes(*_SEARCHES, *_GPU_SEARCHES):
        _parsers(job)


def _logger_of(job: Job, experiment: ast.expr) -> str:
    code = job.edit.operand(experiment)
    is_sure = all(isinstance(each, ast.Call) for each in job.project.values_of(experiment))
    return f"{code}.logger" if is_sure else f'getattr({code}, "logger", False)'


def _loggers(job: Job) -> None:
    project, edit = job.project, job.edit
    nodes = list(_spellings(project, _LOGGER))
    named = [place for place, name in old_names_in_text(project) if name.endswith(f".{_LOGGER}")]
    if not nodes and not named:
        return
    has_wandb = any("WandbLogger" in source.text for source in project.sources)  # whose experiment has `log` too
    methods = project.attributes(*_OF_EXPERIMENT, *["log"] * (not has_wandb))
    calls = [call for node in nodes if (call := call_of(project, node))]
    is_base = any(isinstance(project.parent(node), ast.ClassDef) for node in nodes)
    is_plain = not (is_base or any(map(spreads, calls)) or any(last_name(x.value) == "experiment" for x in methods))
    for node in nodes:
        with job.attempt(codes.TEST_TUBE, node):
            if not is_plain:
                edit.replace(node, edit.helper("ExperimentLogger", stock("experiments"), node))
            else:
                edit.replace(node, edit.lightning_name("loggers.TensorBoardLogger", node))
            if call := call_of(project, node):
                job.note(_NO_TABLE, call)
                if is_plain:
                    _logger_arguments(job, call)
    is_configured = any(item.key in _WITHOUT_SUCCESSOR for item in configured_arguments(project, _LOGGER))
    for place in named:
        beside = set() if isinstance(place, Item) else texts_in(project.parent(place))
        with job.attempt(codes.TEST_TUBE, place):
            if is_plain and not is_configured and beside.isdisjoint(_WITHOUT_SUCCESSOR):
                respell(job, place, f"{OLD_PACKAGE}.loggers.TensorBoardLogger")
            else:
                respell(job, place, edit.helper_path("ExperimentLogger", stock("experiments"), place))
            job.note(_NO_TABLE, place)


def _logger_arguments(job: Job, call: ast.Call) -> None:
    changes: dict[ast.expr, list[str]] = {}
    for name, argument in arguments_of(call, _PARAMETERS).items():
        if name in _WITHOUT_SUCCESSOR:
            changes[argument] = []
        elif argument in call.args[2:]:
            changes[argument] = [f"{name}={job.edit.code(argument)}"]
    job.edit.arguments(call, changes)


def _parsers(job: Job) -> None:
    """Without a search, it was the standard parser with options that nothing read."""
    project, edit = job.project, job.edit
    nodes = list(_spellings(project, _PARSER))
    flags = project.calls("opt_list", "opt_range") if nodes else []
    for node in nodes:
        with job.attempt(codes.TEST_TUBE, node):
            is_imported = project.index.dotted(ast.Name("ArgumentParser"), scope_of(node)) == "argparse.ArgumentParser"
            edit.replace(
                node, "ArgumentParser" if is_imported else f"{edit.module_name('argparse', node)}.ArgumentParser"
            )
    for call in [*flags, *filter(None, (call_of(project, node) for node in nodes))]:
        with job.attempt(codes.TEST_TUBE, call):
            searched = [value for name, value in arguments_of(call).items() if name in _SEARCH_OPTIONS]
            edit.arguments(call, dict.fromkeys(searched if call in flags else [*call.args[:1], *searched], ()))
            if call in flags and isinstance(call.func, ast.Attribute):
                edit.rename("add_argument", call.func)


@fixer(Phase.SPELL_OUT, after=[rewrite])
def drop_imports(job: Job) -> None:
    project = job.project
    statements: list[ast.Import | ast.ImportFrom] = [*project.nodes(ast.Import), *project.nodes(ast.ImportFrom)]
    for statement in statements:
        modules = [getattr(statement, "module", None) or alias.name for alias in statement.names]
        if all(module.partition(".")[0] == "test_tube" for module in modules):
            bound = {alias.asname or alias.name.partition(".")[0] for alias in statement.names}
            used = {node.id for node in project.nodes(ast.Name, project.source_of(statement))}
            if "*" not in bound and bound.isdisjoint(used):
                with job.attempt(codes.TEST_TUBE, statement):
                    job.edit.instead(statement)
