"""`pytorch_lightning` becomes `lightning.pytorch`, and each name that has moved is found in its new place."""

from __future__ import annotations

import ast
from collections import defaultdict

from compat.diagnostics import codes
from compat.releases import names as old_names
from compat.tools.check import modern
from compat.tools.check.detectors.names import is_old_name
from compat.tools.classes import NEW_PACKAGE, OLD_PACKAGE, lightning_path
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import Unsure, last_name, text_of
from compat.tools.sources import Source

_RENAMED = {
    "LearningRateLogger": "callbacks.LearningRateMonitor",
    "LightningLoggerBase": "loggers.Logger",
    "BaseProfiler": "profilers.Profiler",
    "Profiler": "profilers.SimpleProfiler",
    "ProgressBar": "callbacks.TQDMProgressBar",
    "ProgressBarBase": "callbacks.ProgressBar",
    "TQDMProgressBar": "callbacks.TQDMProgressBar",
    "DDPPlugin": "strategies.DDPStrategy",
    "CombinedLoader": "utilities.CombinedLoader",
}
# What is now found in a package that comes with Lightning.
_ELSEWHERE = {
    "apply_to_collection": "lightning_utilities.core.apply_func",
    "get_filesystem": "lightning.fabric.utilities.cloud_io",
    "pl_worker_init_function": "lightning.fabric.utilities.seed",
    "reset_seed": "lightning.fabric.utilities.seed",
}
_SAME_IN_TORCHMETRICS = ("Metric", "MetricCollection", "MeanSquaredError", "MeanAbsoluteError", "MeanSquaredLogError")
_MODULES = {"logging": "loggers", "profiler": "profilers"}


def rewrite(job: Job) -> None:
    project = job.project
    for source in project.sources:
        for statement in project.nodes(ast.Import, source):
            if any(_is_old(alias.name) for alias in statement.names):
                with job.attempt(codes.OLD_PACKAGE, statement):
                    job.edit.instead(
                        statement, *(line for alias in statement.names for line in _plain(job, source, alias))
                    )
        for other in project.nodes(ast.ImportFrom, source):
            if not other.level and _is_old(other.module or ""):
                with job.attempt(codes.OLD_PACKAGE, other):
                    _from(job, source, other)
        for name in project.nodes(ast.Name, source) if OLD_PACKAGE in source.text else ():
            if isinstance(project.parent(name), ast.Attribute) and _is_old(project.dotted(name)):
                with job.attempt(codes.REMOVED_IMPORT, name):
                    _chain(job, name)
        if OLD_PACKAGE in source.text:
            _texts(job, source)


def _texts(job: Job, source: Source) -> None:
    """Classes that a configuration names, and the names of Lightning's own `logging` loggers."""
    for item in (item for section in source.sections for item in section.items):
        new = _respelled(job, item.value or "")
        if new and not job.is_ignored_at(codes.OLD_PACKAGE, source, item.line):
            job.edit.replace_value(source, item, new)
    for node in job.project.nodes(ast.Constant, source):
        if new := respelled_string(job, node):
            with job.attempt(codes.OLD_PACKAGE, node):
                old, code = str(node.value), job.edit.code(node)
                job.edit.replace(node, code.replace(old, new) if old in code else f'"{new}"')


def respelled_string(job: Job, node: ast.Constant) -> str | None:
    text = text_of(node) or ""
    if not _is_old(text) or isinstance(parent := job.project.parent(node), ast.JoinedStr):
        return None
    is_logger = isinstance(parent, ast.Call) and last_name(parent) == "getLogger"
    return text.replace(OLD_PACKAGE, NEW_PACKAGE, 1) if is_logger else _respelled(job, text)


def _respelled(job: Job, text: str) -> str | None:
    if not is_old_name(text):
        return None
    path = lightning_path(text) or ""
    if package := _other_package(job, path):
        return f"{package}.{path.rpartition('.')[2]}"
    new = _successor(job, path)
    return new and f"{NEW_PACKAGE}.{new}"


def _is_old(dotted: str) -> bool:
    return dotted.partition(".")[0] == OLD_PACKAGE


def _successor(job: Job, path: str) -> str | None:
    """The new path, below the package. None if Lightning 2 has nothing of the kind."""
    name = path.rpartition(".")[2]
    if path.startswith("metrics"):
        return None
    if name in _RENAMED and not (name == "Profiler" and job.release.profiler_is_a_base_class):
        return _RENAMED[name]
    if path in _MODULES:
        return _MODULES[path]
    if not modern.is_gone(path):
        return path
    if name == "ModelSummary":  # outside `callbacks`, it was no callback
        return None
    return f"{modern.HOMES[name]}.{name}".lstrip(".") if name in modern.HOMES else None


def _other_package(job: Job, path: str) -> str | None:
    name = path.rpartition(".")[2]
    is_metric = path.startswith("metrics") and name in _SAME_IN_TORCHMETRICS
    return "torchmetrics" if is_metric and job.release.metrics_build_on_torchmetrics else _ELSEWHERE.get(name)


def _is_used(job: Job, source: Source, name: str) -> bool:
    is_exported = source.path.name == "__init__.py" or any(
        text_of(each) == name for each in job.project.nodes(ast.Constant, source)
    )
    is_imported = any(
        alias.name == name and not _is_old(each.module or "")
        for each in job.project.nodes(ast.ImportFrom)
        for alias in each.names
    )
    return is_exported or is_imported or any(each.id == name for each in job.project.nodes(ast.Name, source))


def _plain(job: Job, source: Source, alias: ast.alias) -> list[str]:
    if not _is_old(alias.name):
        return [f"import {ast.unparse(alias)}"]
    if alias.asname is None:  # its uses go through the package's own name
        return [f"import {NEW_PACKAGE} as {OLD_PACKAGE}"]
    new = _successor(job, lightning_path(alias.name) or "")
    if new is None and _is_used(job, source, alias.asname):
        raise Unsure(f"Lightning 2 has no `{alias.name}`. See `lightning-compat explain LC401`")
    return [] if new is None else [f"import {f'{NEW_PACKAGE}.{new}'.rstrip('.')} as {alias.asname}"]


def _from(job: Job, source: Source, statement: ast.ImportFrom) -> None:
    project, module = job.project, lightning_path(statement.module or "") or ""
    by_module: dict[str, list[str]] = defaultdict(list)
    for alias in statement.names:
        path, local = f"{module}.{alias.name}".lstrip("."), alias.asname or alias.name
        new = (
            f"{_successor(job, module)}.*".lstrip(".")
            if alias.name == "*" and _successor(job, module) is not None
            else _successor(job, path)
        )
        if package := _other_package(job, path):
            by_module[package].append(ast.unparse(alias))
            continue
        if new is None:
            if alias.name == "*" or _is_used(job, source, local):
                by_module[statement.module or ""].append(ast.unparse(alias))  # `check` goes on finding it
            continue
        home, _, name = new.rpartition(".")
        uses = [each for each in project.nodes(ast.Name, source) if each.id == local]
        is_free = (
            not any(each.id == name for each in project.nodes(ast.Name, source)) and source.path.name != "__init__.py"
        )
        if name != local and not alias.asname and is_free and path not in _MODULES:
            for use in uses:
                job.edit.replace(use, name)
            local = name
        by_module[f"{NEW_PACKAGE}.{home}".rstrip(".")].append(name if name == local else f"{name} as {local}")

    if [*by_module.values()] == [[ast.unparse(alias) for alias in statement.names]]:
        job.edit.set_module(statement, next(iter(by_module)))
    else:
        job.edit.instead(statement, *(f"from {home} import {', '.join(names)}" for home, names in by_module.items()))


def _chain(job: Job, root: ast.Name) -> None:
    """`pl.logging.TensorBoardLogger` becomes `pl.loggers.TensorBoardLogger`."""
    project = job.project
    start = path = lightning_path(project.dotted(root)) or ""
    node: ast.expr = root
    while old_names.span_of(path) is not None and isinstance(parent := project.parent(node), ast.Attribute):
        node, path = parent, f"{path}.{parent.attr}".lstrip(".")
    new, home = _successor(job, path), _successor(job, start)
    if node is root or new is None or home is None or new.removeprefix(home) == path.removeprefix(start):
        return
    if home and not new.startswith(f"{home}."):
        raise Unsure(f"Import this from {NEW_PACKAGE}.{new.rpartition('.')[0]}".rstrip("."))
    job.edit.replace(node, f"{root.id}.{new.removeprefix(home).lstrip('.')}")
