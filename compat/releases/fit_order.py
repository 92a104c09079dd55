"""A release's stages laid end to end, for what reasons about a fit without running it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    from compat.releases.release import Release


class Moment(NamedTuple):
    #: A hook or a step, whether or not the release called it, or else a stage.
    name: str
    part: Literal["training", "sanity", "validation"] = "training"


def fit_order(release: Release) -> Iterator[Moment]:
    """The moments of a fit of one batch, which has a sanity check and a validation."""
    for stage in release.fit_stages:
        if stage == "train":
            yield from _training(release)
        elif stage in ("sanity_check", "announced_sanity_check"):
            is_announced = stage == "announced_sanity_check"
            yield from [Moment("on_sanity_check_start")] * is_announced
            yield from (Moment(name, "sanity") for name in _named(release.sanity_stages))
            yield from [Moment("on_sanity_check_end")] * is_announced
        else:
            yield Moment(stage)


def _training(release: Release) -> Iterator[Moment]:
    ends = ["on_batch_end", "on_train_batch_end"]
    names = ["on_train_start"] * release.checks_limits_first
    names += ["on_epoch_start", "on_train_epoch_start", "on_batch_start", "on_train_batch_start", "training_step"]
    names += ["step_schedulers"] * release.schedulers_step_in_batch
    names += reversed(ends) if release.train_batch_end_comes_first else ends
    for name in (*names, *release.after_batch, *release.after_epoch, "on_train_end"):
        if name in ("validate", "validate_at_end"):
            yield from (Moment(each, "validation") for each in _named(release.evaluation_stages))
        else:
            yield Moment("training_epoch_end" if name == "epoch_end" else name)


def _named(stages: tuple[str, ...]) -> list[str]:
    methods = {"batches": "validation_step", "epoch_end": "validation_epoch_end"}
    return [methods.get(stage, stage.format("validation")) for stage in stages]
