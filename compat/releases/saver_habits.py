"""Where `ModelCheckpoint` put its files, what it called them, and which it lost. [checkpoint_default_folder]"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from compat.releases.behaviours import Release
from compat.releases.lookup import Span

RunRoot = Literal["root", "logger", "given_weights_path", "weights_path", "other_weights_path"]


@dataclass(frozen=True, kw_only=True)
class SaverHabits:
    # Which logger gives the default folder its run's name. With any other, the files go into the root folder itself.
    run_folder_needs: Literal["given_test_tube", "test_tube", "any_logger"]
    # Where a run's folder lies. The weights path may count only if it was given, or if it is not the root folder;
    # then the logger's `save_dir` comes next.
    run_folder_lies_in: RunRoot
    text_version_stands_alone: bool  # without `version_` ahead of it
    weights_path_serves_without_logger: bool
    slash_marks_a_folder: bool  # else a `filepath` of "new/" that does not exist yet is a name in its parent

    names_read_last_row: bool  # of the logger, and not `callback_metrics`
    # A field is labelled once for each field that its name begins with: `acc=acc_top5=0.9`.
    labels_pile_up: bool
    name_supplies_monitor: bool  # as 0, if the name has that field and there is no metric at all
    reuses_beaten_name: bool  # before, the file that was about to go made its successor take a version
    negative_period_is_refused: bool
    honours_weights_only: bool
    last_file_comes_first: bool  # so it holds the ranking as it was before this check
    # The checkpoint of a `fast_dev_run` without validation.
    dev_run_saves: Literal["as_usual", "before_step_is_counted", "nothing"]
    # Until the fit has gone on to a second batch within an epoch, a file holds the current epoch and not the next.
    next_epoch_needs_second_batch: bool

    # Faults that lost files. They are not reproduced, so the run is told that it differs.
    best_file_emptied_folder: bool
    kept_one_file_an_epoch: bool  # with `save_top_k=-1`


_RUN_ROOTS: tuple[tuple[Span, RunRoot], ...] = (
    (Span("0.9.0"), "other_weights_path"),
    (Span("0.8.2"), "weights_path"),
    (Span("0.7.4"), "given_weights_path"),
    (Span("0.7.0"), "logger"),
    (Span(), "root"),
)


@cache
def saver_habits(release: Release) -> SaverHabits:
    def since(version: str) -> bool:
        return release in Span(version)

    return SaverHabits(
        run_folder_needs=(
            "any_logger"
            if release not in Span("0.5.1", "0.5.3")
            else "test_tube"
            if since("0.5.2")
            else "given_test_tube"
        ),
        run_folder_lies_in=next(root for span, root in _RUN_ROOTS if release in span),
        text_version_stands_alone=since("0.7.6"),
        weights_path_serves_without_logger=since("0.9.0"),
        slash_marks_a_folder=release in Span("0.10.0", "1.1.0"),
        names_read_last_row=release in Span("0.9.0", "0.10.0"),
        labels_pile_up=not since("1.6.2"),
        name_supplies_monitor=release in Span("0.10.0", "1.1.2"),
        reuses_beaten_name=since("1.1.2"),
        negative_period_is_refused=since("1.3.0"),
        honours_weights_only=since("0.8.0"),
        last_file_comes_first=not since("0.9.0"),
        dev_run_saves=(
            "as_usual"
            if release not in Span("0.7.2", "0.9.0")
            else "nothing"
            if since("0.8.2")
            else "before_step_is_counted"
        ),
        next_epoch_needs_second_batch=release in Span("1.0.4", "1.0.5"),
        best_file_emptied_folder=not since("0.5.3.3"),
        kept_one_file_an_epoch=release in Span("0.10.0", "1.1.0"),
    )
