"""`import wandb`."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from compat.errors import user_error
from compat.io.paths import is_url
from compat.legacy.loggers.local import wandb_config, wandb_run, wandb_types
from compat.legacy.loggers.local.base import ServiceReader, nothing, refuse, refusing
from compat.legacy.loggers.local.folder import RunFolder, file_name, new_id
from compat.legacy.loggers.local.wandb_config import settings_in
from compat.legacy.loggers.local.wandb_run import Run

_OF_THE_RUN = """log watch unwatch save log_code log_artifact log_model use_artifact define_metric alert
    mark_preempting"""
_CHARTS = """line line_series scatter bar histogram confusion_matrix roc_curve pr_curve plot_table ROC precision_recall
    HeatMap"""
_TYPES = "Image Audio Video Html Plotly Object3D Molecule Histogram Table Artifact"
_VARIABLES = {"group": "RUN_GROUP", "id": "RUN_ID"}  # the others are named as the argument is
_DEFAULTS_FILE = "config-defaults.yaml"
_WAYS_TO_RESUME = ("allow", "must", "never", "auto")


class Error(Exception):
    pass


class CommError(Error):
    pass


class UsageError(Error):
    pass


class RunDisabled:
    """No run is an instance of this class, since `--local-loggers` writes even a disabled run."""


class Api(ServiceReader):
    api_key = None


class _BeforeInit:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise _no_run("its config or summary")

    def __setattr__(self, name: str, value: Any) -> None:
        raise _no_run("its config or summary")

    __getitem__, __setitem__ = __getattr__, __setattr__


Config, Settings = wandb_config.Config, wandb_run.Settings
run: Run | None = None
config: Any = _BeforeInit()
summary: Any = _BeforeInit()
api = SimpleNamespace(api_key="local", default_entity="local")  # libraries look here for a login
AlertLevel = SimpleNamespace(INFO="INFO", WARN="WARN", ERROR="ERROR")
require = setup = teardown = ensure_configured = patch = unpatch = nothing
sweep, agent = refusing("wandb.sweep"), refusing("wandb.agent")


def init(job_type: Any = None, dir: Any = None, config: Any = None, project: Any = None, **options: Any) -> Run:
    """Start a run, or go on with the one of that id. While one is open, that is the result, unless `reinit`."""
    if run is not None:
        if options.get("reinit") in (None, False, "default", "return_previous"):
            return run
        run.finish()
    options.update(job_type=job_type, dir=dir, project=project)
    if isinstance(resume := options.get("resume"), str) and resume not in _WAYS_TO_RESUME:
        options["id"] = options.get("id") or resume  # as early clients took it

    def chosen(name: str) -> Any:
        return options.get(name) or os.environ.get(f"WANDB_{_VARIABLES.get(name, name.upper())}")

    run_id = str(chosen("id") or generate_id())
    folder = _folder_of(run_id, chosen("dir"), resumes=chosen("resume") not in (None, "never"))
    if chosen("resume") == "must":
        folder.expect_earlier_run(run_id)
    facts = {"id": run_id, "name": f"local-{run_id}", "project": "uncategorized", "entity": "local"}
    given = {name: chosen(name) for name in ("name", "project", "entity", "group", "job_type", "notes", "tags")}
    if isinstance(given["tags"], str):
        given["tags"] = given["tags"].split(",")
    folder.describe(**facts | folder.description() | {name: value for name, value in given.items() if value})
    started = _enter(folder)
    started.config.update(_initial_config(config, options))
    return started


def finish(exit_code: int | None = None, quiet: Any = None) -> None:
    if run is not None:
        run.finish(exit_code)


join = finish


def login(*args: Any, **kwargs: Any) -> bool:
    return True


def generate_id(length: int = 8) -> str:
    return new_id(length)


def restore(name: str, *args: Any, **kwargs: Any) -> Any:
    return refuse(f"Restoring {name!r}") if run is None else run.restore(name, *args, **kwargs)


def termlog(string: str = "", *args: Any, **kwargs: Any) -> None:
    print(f"wandb: {string}", file=sys.stderr)


termwarn = termerror = termlog


def __dir__() -> list[str]:
    return [*globals(), *_OF_THE_RUN.split(), *_TYPES.split()]


def __getattr__(name: str) -> Any:
    if name in _OF_THE_RUN.split():
        return _on_the_run(name)
    if name in _TYPES.split():
        return getattr(wandb_types, name)
    if name in _CHARTS.split():
        return wandb_types.chart(name)
    if name.startswith("plot_"):  # those of `wandb.sklearn`, which log by themselves
        return lambda *args, **kwargs: _on_the_run("log")({name: wandb_types.chart(name)(*args, **kwargs)})
    raise AttributeError(name)


def _attach(attach_id: str) -> Run:
    return _enter(RunFolder("W&B", Path(attach_id)))


def _on_the_run(name: str) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        if run is None:
            raise _no_run(f"wandb.{name}")
        return getattr(run, name)(*args, **kwargs)

    return call


def _no_run(subject: str) -> Error:
    return user_error(Error(f"No W&B run is open. Call wandb.init() before you use {subject}."))


def _folder_of(run_id: str, parent: Any, *, resumes: bool) -> RunFolder:
    runs = Path(parent if parent and not is_url(parent) else ".", "wandb")
    earlier = sorted(runs.glob(f"run-????????_??????-{file_name(run_id)}/run.json")) if resumes else []
    path = earlier[-1].parent if earlier else runs / f"run-{time.strftime('%Y%m%d_%H%M%S')}-{file_name(run_id)}"
    return RunFolder("W&B", path)


def _initial_config(given: Any, options: dict[str, Any]) -> dict[str, Any]:
    files = [_DEFAULTS_FILE] if os.path.isfile(_DEFAULTS_FILE) else []
    files += filter(None, os.environ.get("WANDB_CONFIG_PATHS", "").split(","))
    only, without = options.get("config_include_keys"), options.get("config_exclude_keys") or ()
    own = {
        name: value for name, value in settings_in(given).items() if name in (only or [name]) and name not in without
    }
    return {name: value for file in files for name, value in settings_in(file).items()} | own


def _enter(folder: RunFolder) -> Run:
    global run, config, summary
    run = Run(folder, _leave)
    config, summary = run.config, run.summary
    return run


def _leave(finished: Run) -> None:
    global run
    if run is finished:
        run = None
