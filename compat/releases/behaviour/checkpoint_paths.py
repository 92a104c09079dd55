"""Where `ModelCheckpoint` put its files, what it called them, and which it lost."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since

RunRoot = Literal["root", "logger", "given_weights_path", "weights_path", "other_weights_path"]


@behaviours
class CheckpointPaths:
    #: A checkpoint callback that was given no folder writes the one that it chose into `trainer.weights_save_path`.
    weights_path_follows_checkpoints: bool = before("0.9.0", harmless=True)
    #: Which logger gives the default folder its run's name. With any other, the files go into the root folder itself.
    run_folder_needs: Literal["given_test_tube", "test_tube", "any_logger"] = changes(
        "any_logger", {"0.5.1": "given_test_tube", "0.5.2": "test_tube", "0.5.3": "any_logger"}, harmless=True
    )
    #: Where a run's folder lies. The weights path may count only if it was given, or if it is not the root folder; then
    #: the logger's `save_dir` comes next.
    run_folder_lies_in: RunRoot = changes(
        "root",
        {"0.7.0": "logger", "0.7.4": "given_weights_path", "0.8.2": "weights_path", "0.9.0": "other_weights_path"},
        harmless=True,
    )
    #: without `version_` ahead of it
    text_version_stands_alone: bool = since("0.7.6", harmless=True)
    weights_path_serves_without_logger: bool = since("0.9.0", harmless=True)
    #: else a `filepath` of "new/" that does not exist yet is a name in its parent
    slash_marks_a_folder: bool = between("0.10.0", "1.1.0", harmless=True)
    #: of the logger, and not `callback_metrics`
    names_read_last_row: bool = between("0.9.0", "0.10.0", harmless=True)
    #: A field is labelled once for each field that its name begins with: `acc=acc_top5=0.9`.
    labels_pile_up: bool = before("1.6.2", harmless=True)
    #: as 0, if the name has that field and there is no metric at all
    name_supplies_monitor: bool = between("0.10.0", "1.1.2")
    #: before, the file that was about to go made its successor take a version
    reuses_beaten_name: bool = since("1.1.2", harmless=True)
    negative_period_is_refused: bool = since("1.3.0", harmless=True)
    honours_weights_only: bool = since("0.8.0", harmless=True)
    #: so it holds the ranking as it was before this check
    last_file_comes_first: bool = before("0.9.0")
    #: The checkpoint of a `fast_dev_run` without validation.
    dev_run_saves: Literal["as_usual", "before_step_is_counted", "nothing"] = changes(
        "as_usual", {"0.7.2": "before_step_is_counted", "0.8.2": "nothing", "0.9.0": "as_usual"}
    )
    #: Until the fit has gone on to a second batch within an epoch, a file holds the current epoch and not the next.
    next_epoch_needs_second_batch: bool = between("1.0.4", "1.0.5")
    #: Faults that lost files. They are not reproduced, so the run is told that it differs.
    best_file_emptied_folder: bool = before("0.5.3.3", harmless=True)
    #: with `save_top_k=-1`
    kept_one_file_an_epoch: bool = between("0.10.0", "1.1.0", harmless=True)
