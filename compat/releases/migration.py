"""How a release differs from Lightning 2 in what only `migrate` asks about.

Whatever our own run depends on is in the release's record or in a table of habits, and `migrate` reads it there.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from compat.releases.behaviours import Release
from compat.releases.lookup import Span


@dataclass(frozen=True, kw_only=True)
class Porting:
    """A name in brackets is the conformance case that shows the difference."""

    evaluates_in_inference_mode: bool  # So evaluation could not turn gradients on again.
    watches_ahead_of_step: bool  # A hook can stand in for `terminate_on_nan` and `track_grad_norm`.
    averaging_has_default_rate: bool  # `swa_lrs` may be left out. [v1_stochastic_weight_avg]
    takes_profiler_switch: bool  # `profiler=True` is accepted.
    takes_checkpoint_callback: bool  # Later, that argument of the Trainer is only a switch.
    profiler_is_a_base_class: bool  # Before, `Profiler` was the simple profiler's name.


@cache
def porting_of(release: Release) -> Porting:
    def since(version: str) -> bool:
        return release in Span(since=version)

    return Porting(
        evaluates_in_inference_mode=since("1.7"),
        watches_ahead_of_step=since("1.1"),
        averaging_has_default_rate=not since("1.7"),
        takes_profiler_switch=not since("1.3"),
        takes_checkpoint_callback=not since("1.3"),
        profiler_is_a_base_class=since("1.6"),
    )
