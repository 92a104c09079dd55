"""The aspects that change which random numbers a run draws, and nothing else."""

from __future__ import annotations

from compat.detection.aspects.aspect import EVERYTHING, Aspect
from compat.detection.aspects.facts import Facts
from compat.detection.aspects.hooks import calls, sanity_batches
from compat.detection.aspects.optimization import TIMING
from compat.releases import Release

DRAWS = "the random numbers drawn, as with another seed"


def _after_sanity(h: Release, f: Facts) -> object:
    rule = h.sanity_random_state
    if rule == "restored" or not f.checks_sanity:
        return None
    if rule == "reseeded" and f.is_seeded_by_lightning:
        return rule, (f.training.has_workers or f.validation.has_workers) and h.reseeding_seeds_workers
    return "kept", f.validation_may_draw and sanity_batches(h, f)


def _fetches(h: Release, f: Facts) -> object:
    training, validation, rule = f.training, f.validation, h.evaluation_fetches
    fetches_ahead = h.fetches_ahead and (training.is_stream or not h.fetches_ahead_only_in_streams)
    if rule == "ahead_in_streams":
        rule = "ahead" if validation.is_stream else "exactly"
    return (
        training.fetching_may_draw and (fetches_ahead, training.is_limited and h.checks_limit_after_batch),
        training.fetching_may_draw and training.is_stream and h.fetches_ahead_only_in_streams,
        f.validation_may_draw
        and validation.fetching_may_draw
        and (rule, validation.is_stream and h.evaluation_fetches),
        validation.is_limited and (h.evaluation_share_is_pooled, h.evaluation_takes_share, h.least_evaluation_batches),
    )


ASPECTS = (
    Aspect(DRAWS, lambda f: f.draws, "sanity_random_state reseeding_seeds_workers isolates_gpu_streams", _after_sanity),
    Aspect(DRAWS, lambda f: f.draws, "fetches_ahead fetches_ahead_only_in_streams evaluation_fetches", _fetches),
    Aspect(DRAWS, lambda f: f.draws, "module_hooks", lambda h, f: calls(h, f, f.code.drawing_hooks)),
    Aspect(
        DRAWS,
        lambda f: f.draws and f.validates and (f.validates_oddly or f.training.is_stream or f.validation.is_empty),
        TIMING,
    ),
    Aspect(DRAWS, lambda f: f.draws and f.code.mentions("seed_everything") and f.follows_other_calls, "seed_variable"),
    Aspect(DRAWS, lambda f: f.draws and f.follows_other_calls, EVERYTHING),
)
