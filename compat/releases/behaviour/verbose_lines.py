"""The lines of a verbose `ModelCheckpoint` or `EarlyStopping`. Scripts parse them for their best file and score."""

from __future__ import annotations

from dataclasses import dataclass

from compat.releases.timeline import before, behaviours, changes

# Templates for `str.format`, which `EarlyStopping` logs from 1.3 on.
_ENDS = " Signaling Trainer to stop."
NOT_FINITE = "Monitored metric {monitor} = {score} is not finite. Previous best value was {best:.3f}." + _ENDS
THRESHOLD = "{kind} threshold reached: {monitor} = {score} {sign} {threshold}." + _ENDS
NO_PATIENCE = "Monitored metric {monitor} did not improve in the last {checks} records. Best score: {best:.3f}." + _ENDS
FIRST_SCORE = "Metric {monitor} improved. New best score: {score:.3f}"
BETTER_SCORE = "Metric {monitor} improved by {gain:.3f} >= min_delta = {least}. New best score: {score:.3f}"


@dataclass(frozen=True)
class CheckpointLines:
    """Templates for `str.format`. `number` is the epoch counted from 1, and `earlier` the best score until now."""

    opening: str
    kept: str
    passed_over: str
    unranked: str | None = None
    are_printed: bool = False  # rather than logged


_FIRST = (
    ": {monitor} improved from {earlier:.5f} to {score:.5f}, saving model to {path}",
    ": {monitor} did not improve",
)
_UNRANKED = ": saving model to {path}"
_STEP = ", global step {step}"


def _kept(monitor: str = "{monitor}", path: str = "{path}") -> str:
    return ": " + monitor + " reached {score:.5f} (best {best:.5f}), saving model to " + path + " as top {places}"


def _passed_over(monitor: str = "{monitor}") -> str:
    return ": " + monitor + " was not in top {top_k}"


_FIRST_LINES = CheckpointLines("\nEpoch {number:05d}", *_FIRST, _UNRANKED, are_printed=True)
_CHANGED_LINES = {
    "0.5.3": CheckpointLines("\nEpoch {number:05d}", *_FIRST, _UNRANKED),
    "0.6.0": CheckpointLines("\nEpoch {epoch:05d}", _kept(), _passed_over(), _UNRANKED),
    "0.7.2": CheckpointLines("\nEpoch {epoch:05d}", _kept(), _passed_over("{monitor} "), _UNRANKED),
    "0.10.0": CheckpointLines("Epoch {epoch}", _kept(), _passed_over()),
    "1.1.0": CheckpointLines("Epoch {epoch}", _STEP + _kept(path='"{path}"'), ", step {step}" + _passed_over()),
    "1.3.0": CheckpointLines("Epoch {epoch}" + _STEP, _kept(path='"{path}"'), _passed_over()),
    "1.6.0": CheckpointLines("Epoch {epoch}" + _STEP, _kept("{monitor!r}", "{path!r}"), _passed_over("{monitor!r}")),
}


@behaviours
class VerboseLines:
    """Messages of verbose callbacks."""

    #: `ModelCheckpoint(verbose=True)` writes other messages. Each has an `opening`, and then the part for a checkpoint
    #: that is `kept`, `passed_over`, or saved without a score (`unranked`). With `are_printed`, they are printed
    #: instead of logged.
    checkpoint_lines: CheckpointLines = changes(_FIRST_LINES, _CHANGED_LINES, case="checkpoint_lines", harmless=True)
    #: As it stops the fit, `EarlyStopping(verbose=True)` writes:
    #: - "Epoch {number:05d}: early stopping": "Epoch 00005: early stopping", with the epoch counted from 1.
    #: - "Epoch {number:05d}: early stopping triggered.": "Epoch 00005: early stopping triggered.", with the epoch
    #:   counted from 1.
    #: - None: no line that starts with "Epoch".
    early_stop_line: str | None = changes(
        "Epoch {number:05d}: early stopping",
        {"0.8.2": "Epoch {number:05d}: early stopping triggered.", "1.0.0": None},
        case="lines_of_a_verbose_stopper",
        harmless=True,
    )
    #: `EarlyStopping(verbose=True)`:
    #: - None: writes nothing about its mode.
    #: - "EarlyStopping mode set to {mode} for monitoring {monitor}.": writes "EarlyStopping mode set to ..." when it
    #:   has guessed its mode.
    guessed_mode_line: str | None = changes(
        None,
        {"0.7.6": "EarlyStopping mode set to {mode} for monitoring {monitor}.", "1.3.0": None},
        case="lines_of_a_verbose_stopper",
        harmless=True,
    )
    #: `EarlyStopping` prints its last message instead of sending it to Python's `logging`.
    early_stop_prints: bool = before("0.5.3", case="callback_early_stopping_printed", harmless=True)
