"""The aspects that change which random numbers a fit draws, and nothing else."""

from __future__ import annotations

from compat.detection.aspects.aspect import Aspect
from compat.detection.aspects.facts import Facts
from compat.detection.aspects.hooks import calls, sanity_batches
from compat.detection.aspects.optimization import TIMING
from compat.detection.aspects.relevance import everything
from compat.releases import Release

DRAWS = "the random numbers drawn, as with another seed"


def _draws(fit: Facts) -> bool:
    return fit.draws


def _after_sanity(release: Release, fit: Facts) -> object:
    rule = release.sanity_random_state
    if rule == "restored" or not fit.checks_sanity:
        return None
    if rule == "reseeded" and fit.is_seeded_by_lightning:
        return rule, (fit.training.has_workers or fit.validation.has_workers) and release.reseeding_seeds_workers
    return "kept", fit.validation_may_draw and sanity_batches(release, fit)


def _fetches(release: Release, fit: Facts) -> object:
    training, validation, rule = fit.training, fit.validation, release.evaluation_fetches
    fetches_ahead = release.fetches_ahead and (training.is_stream or not release.fetches_ahead_only_in_streams)
    if rule == "ahead_in_streams":
        rule = "ahead" if validation.is_stream else "exactly"
    return (
        training.fetching_may_draw and (fetches_ahead, training.is_limited and release.checks_limit_after_batch),
        training.fetching_may_draw and training.is_stream and release.fetches_ahead_only_in_streams,
        fit.validation_may_draw
        and validation.fetching_may_draw
        and (rule, validation.is_stream and release.evaluation_fetches),
        validation.is_limited
        and (release.evaluation_share_is_pooled, release.evaluation_takes_share, release.least_evaluation_batches),
    )


ASPECTS = (
    Aspect(DRAWS, _draws, "sanity_random_state reseeding_seeds_workers isolates_gpu_rng", _after_sanity),
    Aspect(DRAWS, _draws, "fetches_ahead fetches_ahead_only_in_streams evaluation_fetches", _fetches),
    Aspect(DRAWS, _draws, "module_hooks", lambda release, fit: calls(release, fit, fit.code.drawing_hooks)),
    Aspect(
        DRAWS,
        lambda fit: (
            fit.draws and fit.validates and (fit.validates_oddly or fit.training.is_stream or fit.validation.is_empty)
        ),
        TIMING,
    ),
    Aspect(
        DRAWS,
        lambda fit: fit.draws and fit.code.mentions("seed_everything") and fit.follows_other_calls,
        "seed_variable",
    ),
    Aspect(DRAWS, lambda fit: fit.draws and fit.follows_other_calls, "", everything),
)
