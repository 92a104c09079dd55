"""Where the names of the old package are now."""

from __future__ import annotations

import ast
from functools import cache

from compat.releases import Release
from compat.releases import names as old_names
from compat.tools.analysis import OLD_PACKAGE, Project, lightning2, lightning_path
from compat.tools.analysis.facts.configs import yaml_items
from compat.tools.analysis.syntax import text_of
from compat.tools.analysis.yaml_files import Item

RENAMED_CLASSES = {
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
RENAMED_MODULES = {"logging": "loggers", "profiler": "profilers"}


def successor(release: Release, path: str) -> str | None:
    """The new path, below the package. None if Lightning 2 has nothing of the kind."""
    name = path.rpartition(".")[2]
    if path.startswith("metrics"):
        return None
    if name in RENAMED_CLASSES and not (name == "Profiler" and release.profiler_is_a_base_class):
        return RENAMED_CLASSES[name]
    if path in RENAMED_MODULES:
        return RENAMED_MODULES[path]
    if not lightning2.lacks(path):
        return path
    if name == "ModelSummary":  # outside `callbacks`, it was no callback
        return None
    return f"{lightning2.HOMES[name]}.{name}".lstrip(".") if name in lightning2.HOMES else None


def other_package(release: Release, path: str) -> str | None:
    name = path.rpartition(".")[2]
    is_metric = path.startswith("metrics") and name in _SAME_IN_TORCHMETRICS
    return "torchmetrics" if is_metric and release.metrics_build_on_torchmetrics else _ELSEWHERE.get(name)


@cache
def is_gone(dotted: str) -> bool:
    path = lightning_path(dotted)
    return lightning2.lacks(path) if path else dotted.partition(".")[0] == "test_tube"


def is_old_name(text: str) -> bool:
    """It spells a class or a function of the old package, as configurations do to have it imported."""
    top, *parts = text.split(".")
    if top != OLD_PACKAGE or not all(part.isidentifier() for part in parts):
        return False
    place = next((n for n in range(len(parts)) if old_names.span_of(".".join(parts[: n + 1])) is None), None)
    return place is not None and old_names.span_of(".".join(parts[:place]), parts[place]) is not None


def old_names_in_text(project: Project) -> list[tuple[ast.Constant | Item, str]]:
    """The strings and the values in YAML that spell one."""
    sources = [source for source in project.sources if f"{OLD_PACKAGE}." in source.text]
    texts: list[tuple[ast.Constant | Item, str | None]] = [(item, item.value) for item in yaml_items(project)]
    texts += [(node, text_of(node)) for source in sources for node in project.nodes(ast.Constant, source)]
    return [(place, text) for place, text in texts if text and is_old_name(text)]
