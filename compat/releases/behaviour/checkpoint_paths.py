"""Where `ModelCheckpoint` puts its files, what it calls them, and which it loses."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since

RunRoot = Literal["root", "logger", "given_weights_path", "weights_path", "other_weights_path"]


@behaviours
class CheckpointPaths:
    #: The default folder is named for the run of such a logger. With any other, files go into the root folder itself.
    run_folder_needs: Literal["given_test_tube", "test_tube", "any_logger"] = changes(
        "any_logger", {"0.5.1": "given_test_tube", "0.5.2": "test_tube", "0.5.3": "any_logger"}, case="default_folder"
    )
    #: A run's folder lies in the root folder, the logger's `save_dir`, or `weights_save_path`. That may count only if
    #: it was "given", or is "other" than the root folder, and then the logger's `save_dir` comes next.
    run_folder_lies_in: RunRoot = changes(
        "root",
        {"0.7.0": "logger", "0.7.4": "given_weights_path", "0.8.2": "weights_path", "0.9.0": "other_weights_path"},
        case="logger_csv",
        harmless=True,
    )
    #: A logger's version that is text names the checkpoints' folder as it is, without `version_` ahead of it.
    checkpoint_folder_is_text_version: bool = since("0.7.6", case="default_folder", harmless=True)
    #: With several loggers, the default folder is the first one's, and does not join all their names.
    folder_follows_first_logger: bool = since("1.8.0", case="v1_loggers", harmless=True)
    #: A Trainer without a logger saves below `weights_save_path`, and not below the root folder.
    weights_path_serves_without_logger: bool = since("0.9.0", case="default_folder", harmless=True)
    #: Below `weights_save_path`, the folder is still named for the logger's run.
    weights_path_holds_runs: bool = before("1.7.0", case="default_folder", harmless=True)
    #: A checkpoint callback that was given no folder writes the one that it chose into `trainer.weights_save_path`.
    weights_path_follows_checkpoints: bool = before("0.9.0", case="checkpoint_name_sources", harmless=True)
    #: `ModelCheckpoint` of 1.x settles its `dirpath` in this hook.
    checkpoint_folder_is_chosen: Literal["on_pretrain_routine_start", "setup"] = changes(
        "on_pretrain_routine_start", {"1.6.0": "setup"}, case="v1_checkpoint_scores", harmless=True
    )
    #: The default folder is made before training, so scripts can put files of their own there.
    makes_default_folder: bool = before("1.6.0", case="v1_checkpoint_scores", harmless=True)
    #: A `filepath` that is not a folder is made absolute.
    checkpoint_paths_are_absolute: bool = since("0.8.0", case="filepath_of_a_missing_folder", harmless=True)
    #: A `filepath` of "new/" is a folder even if it does not exist yet, and not a file's name in its parent.
    slash_marks_a_folder: bool = between("0.10.0", "1.1.0", case="filepath_of_a_missing_folder", harmless=True)

    #: A file is called `_ckpt_epoch_3` ("numbered"), follows the fields in `filepath` ("template"), or joins a prefix,
    #: the fields and a version with "-" ("joined").
    checkpoint_names: Literal["numbered", "template", "joined"] = changes(
        "numbered", {"0.7.0": "template", "0.10.0": "joined"}, case="checkpoint_filepath_options", harmless=True
    )
    #: A numbered file's name counts the epochs from this.
    checkpoint_first_epoch: int = changes(
        1, {"0.5.3.3": 0}, case="checkpoint_early_names_and_auto_resume", harmless=True
    )
    #: The fields of a file's name are filled from the logger's last row, and not from `callback_metrics`.
    file_names_read_last_row: bool = between("0.9.0", "0.10.0", case="checkpoint_name_sources", harmless=True)
    #: A field of a file's name is labelled once for each field that its name begins with: `acc=acc_top5=0.9`.
    file_names_repeat_labels: bool = before("1.6.2", case="fields_of_a_name", harmless=True)
    #: The first file whose name is taken gets this version, as in `-v1`.
    first_file_version: int = changes(0, {"1.2.0": 1}, case="v1_checkpoint_schedules", harmless=True)
    #: A new file takes the name of the one that it pushes out, and needs no version.
    reuses_name_of_beaten_file: bool = since("1.1.2", case="name_of_the_beaten_file", harmless=True)
    #: Another run's `last.ckpt` is kept, and this run's gets a version.
    last_file_is_versioned: bool = since("1.7.0", case="v1_checkpoint_schedules", harmless=True)

    #: `save_best_only` deleted the other files in its folder. That is not reproduced, and the run is warned.
    best_file_emptied_folder: bool = before("0.5.3.3", case="plateau_is_not_saved", harmless=True)
    #: `save_top_k=-1` kept only as many files as there had been epochs. That is not reproduced, and the run is warned.
    kept_one_file_an_epoch: bool = between("0.10.0", "1.1.0", case="saver_that_keeps_all_does", harmless=True)
