"""The lines of a verbose `EarlyStopping`. Scripts parse them for the best score and the last epoch."""

from __future__ import annotations

from dataclasses import dataclass

from compat.releases.behaviours import Release
from compat.releases.lookup import Span

# Templates for `str.format`, from 1.3 on.
_ENDS = " Signaling Trainer to stop."
NOT_FINITE = "Monitored metric {monitor} = {score} is not finite. Previous best value was {best:.3f}." + _ENDS
THRESHOLD = "{kind} threshold reached: {monitor} = {score} {sign} {threshold}." + _ENDS
NO_PATIENCE = "Monitored metric {monitor} did not improve in the last {checks} records. Best score: {best:.3f}." + _ENDS
FIRST_SCORE = "Metric {monitor} improved. New best score: {score:.3f}"
BETTER_SCORE = "Metric {monitor} improved by {gain:.3f} >= min_delta = {least}. New best score: {score:.3f}"


@dataclass(frozen=True)
class StopperLines:
    """Those of the earlier releases. `number` is the last epoch, counted from 1."""

    stopped: str | None
    guessed_mode: str | None
    are_printed: bool  # rather than logged


def stopper_lines(release: Release) -> StopperLines:
    stopped = "Epoch {number:05d}: early stopping" + " triggered." * (release in Span("0.8.2"))
    guessed_mode = "EarlyStopping mode set to {mode} for monitoring {monitor}."
    return StopperLines(
        stopped=stopped if release in Span(before="1.0.0") else None,
        guessed_mode=guessed_mode if release in Span("0.7.6", "1.3.0") else None,
        are_printed=release in Span(before="0.5.3"),
    )
