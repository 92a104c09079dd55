"""Where `ModelCheckpoint` puts its files, what it calls them, and which it loses."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since

RunRoot = Literal["root", "logger", "given_weights_path", "weights_path", "other_weights_path"]


@behaviours
class CheckpointPaths:
    """Checkpoint folders and file names."""

    #: The default checkpoint folder is named after the logger's name and version:
    #: - "any_logger": with any logger.
    #: - "given_test_tube": only if the script passes a `TestTubeLogger`. Other runs save into the root folder itself.
    #: - "test_tube": only with a `TestTubeLogger`. Other runs save into the root folder itself.
    run_folder_needs: Literal["given_test_tube", "test_tube", "any_logger"] = changes(
        "any_logger", {"0.5.1": "given_test_tube", "0.5.2": "test_tube", "0.5.3": "any_logger"}, case="default_folder"
    )
    #: The default checkpoint folder lies below:
    #: - "root": the Trainer's root folder.
    #: - "logger": the logger's `save_dir`.
    #: - "given_weights_path": `weights_save_path` if that was given, or else the logger's `save_dir`.
    #: - "weights_path": `weights_save_path`.
    #: - "other_weights_path": `weights_save_path` if that differs from the root folder, or else the logger's
    #:   `save_dir`.
    run_folder_lies_in: RunRoot = changes(
        "root",
        {"0.7.0": "logger", "0.7.4": "given_weights_path", "0.8.2": "weights_path", "0.9.0": "other_weights_path"},
        case="logger_csv",
        harmless=True,
    )
    #: With a logger whose `version` is "first", the default checkpoints go into `first` instead of `version_first`.
    checkpoint_folder_is_text_version: bool = since("0.7.6", case="default_folder", harmless=True)
    #: With several loggers, the default checkpoint folder is named after the first logger instead of all of them.
    folder_follows_first_logger: bool = since("1.8.0", case="v1_loggers", harmless=True)
    #: A Trainer without a logger saves checkpoints below `weights_save_path` instead of the root folder.
    weights_path_serves_without_logger: bool = since("0.9.0", case="default_folder", harmless=True)
    #: Below `weights_save_path`, checkpoints go into a folder that is named after the logger's name and version.
    weights_path_holds_runs: bool = before("1.7.0", case="default_folder", harmless=True)
    #: A `ModelCheckpoint` that was given no folder writes the folder that it chose into `trainer.weights_save_path`.
    weights_path_follows_checkpoints: bool = before("0.9.0", case="checkpoint_name_sources", harmless=True)
    #: From 1.1, `ModelCheckpoint` works out its `dirpath` in this hook.
    checkpoint_folder_is_chosen: Literal["on_pretrain_routine_start", "setup"] = changes(
        "on_pretrain_routine_start", {"1.6.0": "setup"}, case="v1_checkpoint_scores", harmless=True
    )
    #: The default checkpoint folder is created before training, so scripts can put files of their own there.
    makes_default_folder: bool = before("1.6.0", case="v1_checkpoint_scores", harmless=True)
    #: `ModelCheckpoint` makes its `filepath` absolute if that is not a folder.
    checkpoint_paths_are_absolute: bool = since("0.8.0", case="filepath_of_a_missing_folder", harmless=True)
    #: `ModelCheckpoint(filepath="new/")` means a folder even if that folder does not exist yet, instead of a file named
    #: "new".
    slash_marks_a_folder: bool = between("0.10.0", "1.1.0", case="filepath_of_a_missing_folder", harmless=True)

    #: A checkpoint's file name:
    #: - "numbered": has the form `_ckpt_epoch_3`.
    #: - "template": is filled in from the fields in `filepath`, such as `{epoch}`.
    #: - "joined": is the prefix, the filled-in fields and a version number, joined by "-".
    checkpoint_names: Literal["numbered", "template", "joined"] = changes(
        "numbered", {"0.7.0": "template", "0.10.0": "joined"}, case="checkpoint_filepath_options", harmless=True
    )
    #: In a checkpoint's file name of the form `_ckpt_epoch_3`, the first epoch has this number.
    checkpoint_first_epoch: int = changes(
        1, {"0.5.3.3": 0}, case="checkpoint_early_names_and_auto_resume", harmless=True
    )
    #: The fields of a checkpoint's file name are filled from the metrics last sent to the logger, instead of
    #: `callback_metrics`.
    file_names_read_last_row: bool = between("0.9.0", "0.10.0", case="checkpoint_name_sources", harmless=True)
    #: In a checkpoint's file name, a field gets an extra label from each other field that its name begins with, as in
    #: `acc=acc_top5=0.9`.
    file_names_repeat_labels: bool = before("1.6.2", case="fields_of_a_name", harmless=True)
    #: If a checkpoint's file name is taken, the first suffix that is tried is:
    #: - 0: `-v0`.
    #: - 1: `-v1`.
    first_file_version: int = changes(0, {"1.2.0": 1}, case="v1_checkpoint_schedules", harmless=True)
    #: A new checkpoint may take the file name of the one that it pushes out of the top k, without a suffix such as
    #: `-v1`.
    reuses_name_of_beaten_file: bool = since("1.1.2", case="name_of_the_beaten_file", harmless=True)
    #: Another run's `last.ckpt` is kept, and this run saves `last-v1.ckpt` or the next free name.
    last_file_is_versioned: bool = since("1.7.0", case="v1_checkpoint_schedules", harmless=True)

    #: `save_best_only` deletes the other files in the checkpoint folder. lightning-compat warns instead of reproducing
    #: this.
    best_file_emptied_folder: bool = before("0.5.3.3", case="plateau_is_not_saved", harmless=True)
    #: `save_top_k=-1` keeps only as many checkpoints as there have been epochs. lightning-compat warns instead of
    #: reproducing this.
    kept_one_file_an_epoch: bool = between("0.10.0", "1.1.0", case="saver_that_keeps_all_does", harmless=True)
