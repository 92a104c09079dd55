"""The loggers and their files of hyperparameters."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since, words

_WANDB = "name save_dir offline id anonymous version project"
_NEPTUNE = "offline_mode experiment_name"
_MLFLOW = "experiment_name run_name tracking_uri tags save_dir"


@behaviours
class Loggers:
    """Logger classes."""

    #: A logger's `agg_and_log_metrics` collects the metrics that are logged at the same step, and logs their means
    #: once.
    loggers_aggregate_by_step: bool = before("1.6.0", case="logger_custom_and_several", harmless=True)
    #: A logger's `save()` writes the metrics that it has collected for the current step, without waiting for the next
    #: step.
    logger_save_ends_aggregation: bool = outside("0.7.2", "0.7.4", case="logger_custom_and_several", harmless=True)
    #: A logger's `close()` writes the metrics that it has collected for the current step but keeps them, so a later run
    #: logs them again.
    logger_close_keeps_row: bool = between("0.7.2", "0.7.4", case="closed_row_is_written_again", harmless=True)
    #: A `LoggerCollection` itself averages the metrics of one step, even across a `save()`, and passes the means to its
    #: loggers.
    logger_collection_aggregates: bool = between("0.7.2", "0.9.0", case="saving_ends_the_averaging", harmless=True)
    #: A `LoggerCollection` of two loggers that are both named "a" is named "a_a" instead of "a".
    logger_collection_repeats_names: bool = before("1.6.0", case="v1_loggers", harmless=True)
    #: `Trainer(logger=[one_logger])` uses that logger directly, without a `LoggerCollection`.
    lone_logger_is_unwrapped: bool = since("1.6.0", case="v1_loggers", harmless=True)
    #: With several loggers, `trainer.logger` is the first logger instead of a `LoggerCollection`.
    trainer_shows_first_logger: bool = since("1.8.0", case="logger_custom_and_several", harmless=True)

    #: A logger that is given no `name` has this name.
    default_logger_name: str = changes("default", {"1.6.0": "lightning_logs"}, case="v1_loggers", harmless=True)
    #: A logger with `version="first"` writes into `first` instead of `version_first`.
    log_folder_is_text_version: bool = since("0.7.0", case="version_that_is_text", harmless=True)
    #: `TensorBoardLogger` expands `~` and `$HOME` in its folder.
    expands_log_dir: bool = since("1.4.0", case="logger_tensorboard_options", harmless=True)
    #: `TensorBoardLogger` writes its summary of hyperparameters only if that has metrics, because TensorBoard shows
    #: only a run's first summary.
    hparams_summary_needs_metrics: bool = since("0.9.1", case="logger_tensorboard_options", harmless=True)
    #: `TensorBoardLogger` leaves a file of hyperparameters that an earlier run wrote as it is.
    keeps_earlier_hparams_file: bool = since("0.10.0", case="file_of_an_earlier_run", harmless=True)
    #: `TensorBoardLogger` writes the hyperparameters to meta_tags.csv instead of hparams.yaml.
    tensorboard_writes_meta_tags: bool = before("0.7.6", case="hparams_files", harmless=True)
    #: meta_tags.csv has a row such as `a/b` for each entry of a nested hyperparameter.
    meta_tags_are_flattened: bool = since("0.7.2", case="logger_tensorboard_options", harmless=True)
    #: `load_hparams_from_tags_csv` returns a Namespace instead of a dict.
    meta_tags_load_as_namespace: bool = before("0.7.6", case="tags_are_read_as_the_release", harmless=True)
    #: `None` and `[1, 2]` in meta_tags.csv are read as Python values instead of strings.
    meta_tags_hold_literals: bool = since("0.7.6", case="tags_are_read_as_the_release")

    #: `WandbLogger` takes these parameters, in this order.
    wandb_parameters: tuple[str, ...] = changes(
        words(f"{_WANDB} tags experiment entity"),
        {
            "0.7.2": words(f"{_WANDB} tags log_model experiment entity group"),
            "0.9.1": words(f"{_WANDB} log_model experiment"),
            "1.1.0": words(f"{_WANDB} log_model experiment prefix"),
            "1.8.0": words(
                "name save_dir version offline dir id anonymous project log_model experiment prefix checkpoint_name"
            ),
        },
        case="old_arguments_reach_the_run",
        harmless=True,
    )
    #: `WandbLogger` passes the Trainer's step to W&B as:
    #: - "entry": a metric named `global_step`.
    #: - "own": W&B's own `step`.
    #: - "continued": W&B's own `step`, which goes on counting in a later fit.
    wandb_step: Literal["entry", "own", "continued"] = changes(
        "entry",
        {"0.7.6": "own", "0.8.0": "entry", "1.0.5": "continued"},
        case="old_arguments_reach_the_run",
        harmless=True,
    )
    #: `WandbLogger` flattens nested hyperparameters.
    wandb_flattens_hparams: bool = since("0.8.5", case="old_arguments_reach_the_run", harmless=True)
    #: `WandbLogger` starts its run as it is built instead of on first use.
    wandb_starts_at_once: bool = since("1.6.0", case="from_1_2_rows_are_charted", harmless=True)
    #: `WandbLogger` logs to a W&B run that is already open, instead of ending that run and starting its own.
    wandb_joins_run: bool = outside("0.7.2", "1.1.0", case="early_releases_join_a_run", harmless=True)
    #: `WandbLogger.finalize` ends the run.
    wandb_ends_run: bool = before("0.7.2", case="releases_join_a_run_and_end", harmless=True)
    #: With a `WandbLogger` that has no `save_dir`, the default checkpoints go into W&B's folder for the run, even if
    #: `log_model` is off.
    wandb_saves_in_run_folder: bool = between("1.1.0", "1.4.0", case="wandb_saves_in_the_runs", harmless=True)
    #: `WandbLogger` has the project "lightning_logs" and the folder "." unless it is given others.
    wandb_has_default_project: bool = since("1.7.0", case="from_1_2_rows_are_charted", harmless=True)

    #: `MLFlowLogger` takes these parameters, in this order.
    mlflow_parameters: tuple[str, ...] = changes(
        words("experiment_name tracking_uri tags save_dir prefix artifact_location"),
        {
            "1.4.0": words(f"{_MLFLOW} prefix artifact_location run_id"),
            "1.9.0": words(f"{_MLFLOW} log_model prefix artifact_location run_id"),
        },
        case="run_is_recorded",
        harmless=True,
    )
    #: An `MLFlowLogger` without a `tracking_uri` follows MLflow's own setting instead of writing to `./mlruns`.
    mlflow_follows_global_uri: bool = before("0.8.5", case="where_runs_go_by_default", harmless=True)
    #: The `tracking_uri` of `MLFlowLogger` defaults to the environment variable MLFLOW_TRACKING_URI.
    mlflow_reads_uri_variable: bool = since("1.4.0", case="where_runs_go_by_default", harmless=True)
    #: `MLFlowLogger.name` is the experiment's id instead of its name.
    mlflow_name_is_id: bool = since("0.8.5", case="where_runs_go_by_default", harmless=True)

    #: `CometLogger` takes these parameters, in this order.
    comet_parameters: tuple[str, ...] = changes(
        words("api_key save_dir workspace rest_api_key project_name experiment_name"),
        {
            "0.7.0": words(
                "api_key save_dir workspace project_name rest_api_key experiment_name experiment_key offline"
            ),
            "0.10.0": words("api_key save_dir project_name rest_api_key experiment_name experiment_key offline prefix"),
        },
        case="comet_names_the_checkpoints_folder",
        harmless=True,
    )
    #: `CometLogger` keeps its `save_dir`, where the default checkpoints go, even if it is given an `api_key`.
    comet_keeps_save_dir_online: bool = since("0.8.5", case="comet_names_the_checkpoints_folder", harmless=True)
    #: A `CometLogger` that is given no project has this name.
    comet_default_project: str = changes(
        "None", {"0.10.0": "comet-default"}, case="comet_names_the_checkpoints_folder", harmless=True
    )

    #: Up to 1.4, `NeptuneLogger` takes these parameters, in this order.
    neptune_parameters: tuple[str, ...] = changes(
        words(f"api_key project_name {_NEPTUNE} upload_source_files params properties tags"),
        {
            "0.7.2": words(
                f"api_key project_name close_after_fit {_NEPTUNE} upload_source_files params properties tags"
            ),
            "0.10.0": words(f"api_key project_name close_after_fit {_NEPTUNE} experiment_id prefix"),
        },
        case="first_neptune_logger",
        harmless=True,
    )
    #: `NeptuneLogger` passes the Trainer's step to Neptune, instead of letting each series count its own values.
    neptune_takes_steps: bool = before("1.1.6", case="first_neptune_logger", harmless=True)
    #: `NeptuneLogger` starts its run as it is built, and so has a `version` from then on.
    neptune_starts_at_once: bool = before("1.5.7", case="later_neptune_logger", harmless=True)
