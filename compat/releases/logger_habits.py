"""How the loggers and the hyperparameter files differ between releases."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from compat.releases.behaviours import Release
from compat.releases.lookup import Span


@dataclass(frozen=True, kw_only=True)
class LoggerHabits:
    # `save()` ends the averaging of one step's rows. Otherwise only the next step does.
    save_ends_aggregation: bool
    # A collection averages the rows itself, past any `save()`, and its members get the result.
    collection_aggregates: bool
    tensorboard_writes_tags: bool  # meta_tags.csv, not hparams.yaml
    tags_are_flattened: bool
    tags_load_as_namespace: bool
    tags_hold_literals: bool  # `None` and `[1, 2]` are read as Python, not as text
    text_version_is_the_folder: bool  # "first", not "version_first"
    # TensorBoard shows only a run's first hyperparameter summary, so one without metrics is left out.
    hparams_summary_needs_metrics: bool
    keeps_earlier_hparams_file: bool
    wandb_arguments: tuple[str, ...]  # those after `project`, in positional order
    # "entry": the step is logged as `global_step`. "own": it is W&B's step. "continued": and a later fit counts on.
    wandb_step: Literal["entry", "own", "continued"]
    wandb_flattens_hparams: bool
    # The logger joins the run that is in progress, and `finalize` ends it. Later it starts its own and leaves it open.
    wandb_ends_run: bool
    # Without a `tracking_uri`, MLflow's own setting decides where runs go, not `./mlruns`.
    mlflow_follows_global_uri: bool
    mlflow_name_is_id: bool


def _wandb_arguments(release: Release) -> tuple[str, ...]:
    if release in Span(before="0.7.2"):
        return ("tags", "experiment", "entity")
    if release in Span(before="0.9.1"):
        return ("tags", "log_model", "experiment", "entity", "group")
    return ("log_model", "experiment")


def _wandb_step(release: Release) -> Literal["entry", "own", "continued"]:
    if release in Span("1.0.5"):
        return "continued"
    return "own" if release in Span("0.7.6", "0.8.0") else "entry"


@cache
def logger_habits(release: Release) -> LoggerHabits:
    return LoggerHabits(
        save_ends_aggregation=release not in Span("0.7.2", "0.7.4"),
        collection_aggregates=release in Span("0.7.2", "0.9.0"),
        tensorboard_writes_tags=release in Span(before="0.7.6"),
        tags_are_flattened=release in Span("0.7.2"),
        tags_load_as_namespace=release in Span(before="0.7.6"),
        tags_hold_literals=release in Span("0.7.6"),
        text_version_is_the_folder=release in Span("0.7.0"),
        hparams_summary_needs_metrics=release in Span("0.9.1"),
        keeps_earlier_hparams_file=release in Span("0.10.0"),
        wandb_arguments=_wandb_arguments(release),
        wandb_step=_wandb_step(release),
        wandb_flattens_hparams=release in Span("0.8.5"),
        wandb_ends_run=release in Span(before="0.7.2"),
        mlflow_follows_global_uri=release in Span(before="0.8.5"),
        mlflow_name_is_id=release in Span("0.8.5"),
    )
