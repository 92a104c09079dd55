"""The torch that a release's numbers are matched to, and how that torch behaved. Measured from 1.2 to 1.13."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from packaging.version import InvalidVersion, Version

from compat.releases.release import Release
from compat.releases.versions import Span, UnknownRelease

_OLDEST = "1.2"
_FILLED_BY_ROWS_BEFORE = {
    (1, 5): "normal_ exponential_ random_ randn_like randint_like",
    (1, 6): "uniform_ rand_like",
}
_CAST_NUMBERS_BEFORE = {
    (1, 3): "add sub mul div floor_divide pow eq ne lt le gt ge",
    (1, 8): "remainder fmod",
    (1, 12): "clamp clip clamp_min clamp_max",
}


@dataclass(frozen=True, kw_only=True)
class TorchBehaviour:
    series: tuple[int, int]  # (1, 7) for torch 1.7.1
    # "global" draws an epoch's order from the global generator, and "own" from one that it seeds for the epoch.
    # "global_after_seed" draws such a seed, and then does not use it.
    shuffle: Literal["global", "global_after_seed", "own"]
    draws_one_round: bool  # later, a sampler's own generator also pays for an unused second one
    samplers_draw_at_once: bool  # the subset and the weighted one, not at their first index
    workers_start_sampler_once: bool  # later, a loader with workers starts it again and drops the first pass
    counts_stream_in_samples: bool  # `len` of a loader over an `IterableDataset`, which later counts batches
    collates_to_shortest: bool
    # How it drew without replacement: one at a time from running totals, or all at once by a key for each category.
    multinomial: Literal["totals", "logarithms", "exponentials"]
    # The draws that filled a transposed tensor row by row, and not in the order of its memory.
    fills_by_rows: frozenset[str]
    forgets_layout_in_functions: bool  # `exp` and its kin gave a contiguous result, as later they do not
    geometric_takes_failure_rate: bool
    categorical_draws_by_sample: bool  # later, all the samples of one distribution come before the next one's
    binomial_flips_coins: bool
    has_first_sobol_sequence: bool
    workers_share_numpy_state: bool
    zero_grad_leaves_zeros: bool
    schedulers_start_from_base: bool
    cosine_resumes_in_closed_form: bool
    plateau_takes_verbose_fifth: bool
    distributions_validate: bool
    # The release also ran on torch 1.6, so its code may use what 1.7 and 1.8 took away.
    serves_spellings_of_1_6: bool

    # The arithmetic of integer tensors.
    divides_integers_whole: bool  # `tensor / tensor` and `tensor / number`
    divides_number_whole: bool  # `number / tensor`
    division_is_in_doubt: bool  # 1.6 refused the first, so code that has it was written for another torch
    floor_division_truncates: bool
    floor_division_assigns_copy: bool  # `//=`
    # The operations that cast a number to the type of the tensor, where today the result's type is promoted.
    casts_numbers_in: frozenset[str]
    power_keeps_type: bool
    fills_with_floats: bool  # `torch.full`, whatever the value
    reads_numpy_scalars_as_floats: bool

    # Ties and their gradients.
    argmax_takes_last: bool
    max_takes_last: bool  # of a contiguous tensor only
    argmax_comes_from_max: bool
    sorts_by_quicksort: bool
    mode_sorts_by_quicksort: bool
    median_selects: bool  # as `kthvalue` does, to which NaN is the greatest number
    extreme_gradient_goes_to: Literal["each", "first", "shares"]
    pair_gradient_goes_to_second: bool
    infinity_norm_gradient_goes_to_each: bool
    std_gradient_divides_by_zero: bool
    xlogy_is_flat_at_zero: bool

    whole_norm_drops_dimensions: bool
    # What autograd made of a write in place to a result of `chunk` or `split`.
    writes_to_pieces: Literal["unnoticed", "followed", "refused"]
    backward_takes_any_one_element: bool


def torch_behaviour(release: Release, torch: str | None = None) -> TorchBehaviour:
    """`torch` is the version to imitate. By default it is the one that `release` is matched to."""
    version = _series(torch or ("1.6" if release in Span(before="1.1.0") else "1.12"))
    # 1.6 refused what earlier and later ones disagree on. A release that is older than it ran on the earlier ones.
    is_before_1_6 = version < (1, 6) or (version == (1, 6) and release in Span(before="0.9.0"))
    return TorchBehaviour(
        series=version,
        shuffle="global" if version < (1, 7) else "global_after_seed" if version < (1, 9) else "own",
        draws_one_round=version < (1, 11),
        samplers_draw_at_once=version < (1, 10),
        workers_start_sampler_once=version < (1, 7),
        counts_stream_in_samples=(1, 4) <= version < (1, 6),
        collates_to_shortest=version < (1, 6),
        multinomial="totals" if version < (1, 6) else "logarithms" if version < (1, 8) else "exponentials",
        fills_by_rows=_still_there(_FILLED_BY_ROWS_BEFORE, version),
        forgets_layout_in_functions=version < (1, 7),
        geometric_takes_failure_rate=version < (1, 6),
        categorical_draws_by_sample=version < (1, 5),
        binomial_flips_coins=version < (1, 6),
        has_first_sobol_sequence=version < (1, 8),
        workers_share_numpy_state=version < (1, 9),
        zero_grad_leaves_zeros=version < (2, 0),
        schedulers_start_from_base=version < (1, 10),
        cosine_resumes_in_closed_form=version >= (1, 12),
        plateau_takes_verbose_fifth=version < (1, 7),
        distributions_validate=version >= (1, 8),
        serves_spellings_of_1_6=release in Span(before="1.6.0"),
        divides_integers_whole=is_before_1_6,
        divides_number_whole=version < (1, 7),
        division_is_in_doubt=version == (1, 6),
        floor_division_truncates=version < (1, 13),
        floor_division_assigns_copy=version < (1, 5),
        casts_numbers_in=_still_there(_CAST_NUMBERS_BEFORE, version),
        power_keeps_type=version < (1, 6),
        fills_with_floats=is_before_1_6,
        reads_numpy_scalars_as_floats=version < (1, 5),
        argmax_takes_last=version < (1, 7),
        max_takes_last=version < (1, 6),
        argmax_comes_from_max=version < (1, 3),
        sorts_by_quicksort=version < (1, 7),
        mode_sorts_by_quicksort=version < (1, 9),
        median_selects=version < (1, 8),
        extreme_gradient_goes_to="each" if version < (1, 6) else "first" if version < (1, 7) else "shares",
        pair_gradient_goes_to_second=version < (1, 10),
        infinity_norm_gradient_goes_to_each=version < (1, 8),
        std_gradient_divides_by_zero=version < (1, 7),
        xlogy_is_flat_at_zero=version < (1, 13),
        whole_norm_drops_dimensions=version < (1, 7),
        writes_to_pieces="unnoticed" if version < (1, 7) else "followed" if version < (1, 9) else "refused",
        backward_takes_any_one_element=version < (1, 3),
    )


def _still_there(ended_in: dict[tuple[int, int], str], version: tuple[int, int]) -> frozenset[str]:
    return frozenset(name for end, names in ended_in.items() if version < end for name in names.split())


def _series(text: str) -> tuple[int, int]:
    try:
        version = Version(text)
    except InvalidVersion:
        raise UnknownRelease(f"{text!r} is not a version of torch, such as 1.7.1") from None
    if version < Version(_OLDEST):
        raise UnknownRelease(f"torch {text} is not imitated; the oldest that is, is {_OLDEST}")
    return version.major, version.minor
