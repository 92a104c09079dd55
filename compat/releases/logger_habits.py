"""How the loggers and the hyperparameter files differ between releases."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from compat.releases.behaviours import Release
from compat.releases.lookup import Span


@dataclass(frozen=True, kw_only=True)
class LoggerHabits:
    aggregates: bool  # the rows of one step are held, and logged as one
    default_name: str
    collection_repeats_names: bool  # "a_a" for two loggers of one name
    lone_logger_is_unwrapped: bool  # `logger=[one]` makes no collection
    trainer_shows_first_logger: bool  # as `trainer.logger`, where it has several
    # `save()` ends the averaging of one step's rows. Otherwise only the next step does.
    save_ends_aggregation: bool
    # `close()` writes the held row but goes on holding it, so a later run writes it again.
    close_keeps_row: bool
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
    expands_log_dir: bool  # `~` and `$HOME`
    wandb_parameters: tuple[str, ...]  # in positional order
    # "entry": the step is logged as `global_step`. "own": it is W&B's step. "continued": and a later fit counts on.
    wandb_step: Literal["entry", "own", "continued"]
    wandb_flattens_hparams: bool
    wandb_ends_run: bool  # in `finalize`
    wandb_joins_run: bool
    wandb_saves_in_run_folder: bool  # without a `save_dir`, even where `log_model` is off
    wandb_starts_at_once: bool
    wandb_has_default_project: bool  # "lightning_logs", in the folder "."
    mlflow_parameters: tuple[str, ...]
    # Without a `tracking_uri`, MLflow's own setting decides where runs go, not `./mlruns`.
    mlflow_follows_global_uri: bool
    mlflow_reads_uri_variable: bool
    mlflow_name_is_id: bool


_RUN = "name save_dir offline id anonymous version project"
_WANDB = (
    (Span(before="0.7.2"), f"{_RUN} tags experiment entity"),
    (Span(before="0.9.1"), f"{_RUN} tags log_model experiment entity group"),
    (Span(before="1.1.0"), f"{_RUN} log_model experiment"),
    (Span(before="1.8.0"), f"{_RUN} log_model experiment prefix"),
    (Span(), "name save_dir version offline dir id anonymous project log_model experiment prefix checkpoint_name"),
)
_MLFLOW = (
    (Span(before="1.4.0"), "experiment_name tracking_uri tags save_dir prefix artifact_location"),
    (Span(before="1.9.0"), "experiment_name run_name tracking_uri tags save_dir prefix artifact_location run_id"),
    (Span(), "experiment_name run_name tracking_uri tags save_dir log_model prefix artifact_location run_id"),
)


def _parameters(history: tuple[tuple[Span, str], ...], release: Release) -> tuple[str, ...]:
    return tuple(next(names for span, names in history if release in span).split())


def _wandb_step(release: Release) -> Literal["entry", "own", "continued"]:
    if release in Span("1.0.5"):
        return "continued"
    return "own" if release in Span("0.7.6", "0.8.0") else "entry"


@cache
def logger_habits(release: Release) -> LoggerHabits:
    return LoggerHabits(
        aggregates=release in Span(before="1.6.0"),
        default_name="lightning_logs" if release in Span("1.6.0") else "default",
        collection_repeats_names=release in Span(before="1.6.0"),
        lone_logger_is_unwrapped=release in Span("1.6.0"),
        trainer_shows_first_logger=release in Span("1.8.0"),
        save_ends_aggregation=release not in Span("0.7.2", "0.7.4"),
        close_keeps_row=release in Span("0.7.2", "0.7.4"),
        collection_aggregates=release in Span("0.7.2", "0.9.0"),
        tensorboard_writes_tags=release in Span(before="0.7.6"),
        tags_are_flattened=release in Span("0.7.2"),
        tags_load_as_namespace=release in Span(before="0.7.6"),
        tags_hold_literals=release in Span("0.7.6"),
        text_version_is_the_folder=release in Span("0.7.0"),
        hparams_summary_needs_metrics=release in Span("0.9.1"),
        keeps_earlier_hparams_file=release in Span("0.10.0"),
        expands_log_dir=release in Span("1.4.0"),
        wandb_parameters=_parameters(_WANDB, release),
        wandb_step=_wandb_step(release),
        wandb_flattens_hparams=release in Span("0.8.5"),
        wandb_ends_run=release in Span(before="0.7.2"),
        wandb_joins_run=release not in Span("0.7.2", "1.1.0"),
        wandb_saves_in_run_folder=release in Span("1.1.0", "1.4.0"),
        wandb_starts_at_once=release in Span("1.6.0"),
        wandb_has_default_project=release in Span("1.7.0"),
        mlflow_parameters=_parameters(_MLFLOW, release),
        mlflow_reads_uri_variable=release in Span("1.4.0"),
        mlflow_follows_global_uri=release in Span(before="0.8.5"),
        mlflow_name_is_id=release in Span("0.8.5"),
    )
