"""The loggers and the hyperparameter files."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since, words


@behaviours
class Loggers:
    #: the rows of one step are held, and logged as one
    loggers_aggregate_by_step: bool = before("1.6.0", harmless=True)
    default_logger_name: str = changes("default", {"1.6.0": "lightning_logs"}, harmless=True)
    #: "a_a" for two loggers of one name
    logger_collection_repeats_names: bool = before("1.6.0", harmless=True)
    #: `logger=` makes no collection
    lone_logger_is_unwrapped: bool = since("1.6.0", case="one", harmless=True)
    #: as `trainer.logger`, where it has several
    trainer_shows_first_logger: bool = since("1.8.0", harmless=True)
    #: `save()` ends the averaging of one step's rows. Otherwise only the next step does.
    logger_save_ends_aggregation: bool = outside("0.7.2", "0.7.4", harmless=True)
    #: `close()` writes the held row but goes on holding it, so a later run writes it again.
    logger_close_keeps_row: bool = between("0.7.2", "0.7.4", harmless=True)
    #: A collection averages the rows itself, past any `save()`, and its members get the result.
    logger_collection_aggregates: bool = between("0.7.2", "0.9.0", harmless=True)
    #: meta_tags.csv, not hparams.yaml
    tensorboard_writes_tags: bool = before("0.7.6", harmless=True)
    tags_are_flattened: bool = since("0.7.2", harmless=True)
    tags_load_as_namespace: bool = before("0.7.6", harmless=True)
    #: `None` and `` are read as Python, not as text
    tags_hold_literals: bool = since("0.7.6", case="1", harmless=True)
    #: "first", not "version_first"
    text_version_is_the_folder: bool = since("0.7.0", harmless=True)
    #: TensorBoard shows only a run's first hyperparameter summary, so one without metrics is left out.
    hparams_summary_needs_metrics: bool = since("0.9.1", harmless=True)
    keeps_earlier_hparams_file: bool = since("0.10.0", harmless=True)
    #: `~` and `$HOME`
    expands_log_dir: bool = since("1.4.0", harmless=True)
    #: in positional order
    wandb_parameters: tuple[str, ...] = changes(
        words("name save_dir offline id anonymous version project tags experiment entity"),
        {
            "0.7.2": words("name save_dir offline id anonymous version project tags log_model experiment entity group"),
            "0.9.1": words("name save_dir offline id anonymous version project log_model experiment"),
            "1.1.0": words("name save_dir offline id anonymous version project log_model experiment prefix"),
            "1.8.0": words(
                "name save_dir version offline dir id anonymous project log_model experiment prefix checkpoint_name"
            ),
        },
        harmless=True,
    )
    #: "entry": the step is logged as `global_step`. "own": it is W&B's step. "continued": and a later fit counts on.
    wandb_step: Literal["entry", "own", "continued"] = changes(
        "entry", {"0.7.6": "own", "0.8.0": "entry", "1.0.5": "continued"}, harmless=True
    )
    wandb_flattens_hparams: bool = since("0.8.5", harmless=True)
    #: in `finalize`
    wandb_ends_run: bool = before("0.7.2", harmless=True)
    wandb_joins_run: bool = outside("0.7.2", "1.1.0", harmless=True)
    #: without a `save_dir`, even where `log_model` is off
    wandb_saves_in_run_folder: bool = between("1.1.0", "1.4.0", harmless=True)
    wandb_starts_at_once: bool = since("1.6.0", harmless=True)
    #: "lightning_logs", in the folder "."
    wandb_has_default_project: bool = since("1.7.0", harmless=True)
    mlflow_parameters: tuple[str, ...] = changes(
        words("experiment_name tracking_uri tags save_dir prefix artifact_location"),
        {
            "1.4.0": words("experiment_name run_name tracking_uri tags save_dir prefix artifact_location run_id"),
            "1.9.0": words(
                "experiment_name run_name tracking_uri tags save_dir log_model prefix artifact_location run_id"
            ),
        },
        harmless=True,
    )
    #: Without a `tracking_uri`, MLflow's own setting decides where runs go, not `./mlruns`.
    mlflow_follows_global_uri: bool = before("0.8.5", harmless=True)
    mlflow_reads_uri_variable: bool = since("1.4.0", harmless=True)
    mlflow_name_is_id: bool = since("0.8.5", harmless=True)
