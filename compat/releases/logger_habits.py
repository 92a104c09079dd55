"""How the loggers and the hyperparameter files differ between releases."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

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
        keeps_earlier_hparams_file=release in Span("1.0.4"),
    )
