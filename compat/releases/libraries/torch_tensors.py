"""How torch's loaders, random draws and tensor functions behaved."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since, words

_UNIFORM = words("uniform_ rand_like")
_OTHER_DRAWS = words("normal_ exponential_ random_ randn_like randint_like")
_OPERATORS = words("add sub mul div floor_divide pow eq ne lt le gt ge")
_REMAINDERS = words("remainder fmod")
_CLAMPS = words("clamp clip clamp_min clamp_max")


@behaviours
class Loaders:
    #: An epoch's order comes from the "global" generator, or from an "own" one that is seeded for the epoch.
    #: "global_after_seed" draws such a seed, and then does not use it.
    shuffle: Literal["global", "global_after_seed", "own"] = changes(
        "global", {"1.7": "global_after_seed", "1.9": "own"}
    )
    #: A sampler draws one permutation for an epoch, and no unused second one.
    draws_one_round: bool = before("1.11")
    #: The subset and weighted samplers draw as iteration begins, and not at their first index.
    samplers_draw_at_once: bool = before("1.10")
    #: A loader with workers starts its sampler once, and not twice.
    workers_start_sampler_once: bool = before("1.7")
    #: Each worker goes on from its parent's NumPy state.
    workers_share_numpy_state: bool = before("1.9")
    #: A generator keeps 32 bits of a seed, so Lightning draws a worker's seed of that size.
    seeds_have_32_bits: bool = before("1.7")
    #: The length of a loader over an `IterableDataset` counts samples, not batches.
    counts_stream_in_samples: bool = between("1.4", "1.6")
    #: Lists of unequal lengths in a batch are cut to the shortest.
    collates_to_shortest: bool = before("1.6")
    #: A shuffling datapipe shuffles what is left in its buffer at the end, all at once.
    datapipes_shuffle_remainder: bool = before("1.13")
    #: A shuffling datapipe draws from `random`, and a loader neither seeds nor shards it.
    datapipes_have_no_seeds: bool = before("1.12")


@behaviours
class RandomDraws:
    #: Without replacement, `multinomial` draws one at a time from running totals, or a key for each category at once.
    multinomial: Literal["totals", "logarithms", "exponentials"] = changes(
        "totals", {"1.6": "logarithms", "1.8": "exponentials"}
    )
    #: These fill a transposed tensor row by row, and not in the order of its memory.
    fills_by_rows: tuple[str, ...] = changes(_UNIFORM + _OTHER_DRAWS, {"1.5": _UNIFORM, "1.6": ()})
    #: `exp` and its kin give a contiguous result for a transposed input.
    forgets_layout_in_functions: bool = before("1.7")
    #: `geometric_` takes the chance of failure, not of success.
    geometric_takes_failure_rate: bool = before("1.6")
    #: `Categorical` draws one sample of every distribution before the next sample.
    categorical_draws_by_sample: bool = before("1.5")
    #: `Binomial` flips a coin for each trial.
    binomial_flips_coins: bool = before("1.6")
    #: `SobolEngine` gives other points than today's.
    has_first_sobol_sequence: bool = before("1.8")
    #: Distributions validate their arguments by default.
    distributions_validate: bool = since("1.8")


@behaviours
class Arithmetic:
    #: An integer tensor divided by a tensor or a number gives integers.
    divides_integers_whole: bool = before("1.6")
    #: A number divided by an integer tensor gives integers.
    divides_number_whole: bool = before("1.7")
    #: Dividing integer tensors is refused, so code that does it was written for another torch.
    division_is_in_doubt: bool = between("1.6", "1.7")
    #: `//` rounds towards zero.
    floor_division_truncates: bool = before("1.13")
    #: `//=` assigns a new tensor, and leaves the old one as it is.
    floor_division_assigns_copy: bool = before("1.5")
    #: These cast a number to the type of the tensor, where today the result's type is promoted.
    casts_numbers_in: tuple[str, ...] = changes(
        _OPERATORS + _REMAINDERS + _CLAMPS, {"1.3": _REMAINDERS + _CLAMPS, "1.8": _CLAMPS, "1.12": ()}
    )
    #: A power has the type of its base.
    power_keeps_type: bool = before("1.6")
    #: `torch.full` gives floats, whatever the value.
    fills_with_floats: bool = before("1.6")
    #: NumPy's scalars are read as Python's floats.
    reads_numpy_scalars_as_floats: bool = before("1.5")
    #: The norm of a whole tensor has no dimensions, even with `keepdim`.
    whole_norm_drops_dimensions: bool = before("1.7")
    #: Autograd overlooks, follows or refuses a write in place to a result of `chunk` or `split`.
    writes_to_pieces: Literal["unnoticed", "followed", "refused"] = changes(
        "unnoticed", {"1.7": "followed", "1.9": "refused"}
    )
    #: `backward` of a tensor with one element takes a gradient of any shape that has one.
    backward_takes_any_one_element: bool = before("1.3")


@behaviours
class Ties:
    #: `argmax` and `argmin` take the last of equal elements.
    argmax_takes_last: bool = before("1.7")
    #: `max` and `min` take the last of equal elements, in a contiguous tensor.
    max_takes_last: bool = before("1.6")
    #: `argmax` gives the indices that `max` gives.
    argmax_comes_from_max: bool = before("1.3")
    #: `sort` leaves equal elements in the order of a quicksort.
    sorts_by_quicksort: bool = before("1.7")
    #: The index that `mode` gives follows that quicksort.
    mode_sorts_by_quicksort: bool = before("1.9")
    #: `median` selects as `kthvalue` does, to which NaN is the greatest number.
    median_selects: bool = before("1.8")
    #: The gradient of a tensor's extreme goes whole to each tied element, to the first, or to all in shares.
    extreme_gradient_goes_to: Literal["each", "first", "shares"] = changes("each", {"1.6": "first", "1.7": "shares"})
    #: Where two tensors are equal, the gradient of their maximum goes to the second.
    pair_gradient_goes_to_second: bool = before("1.10")
    #: The gradient of the infinity norm goes whole to each tied element.
    infinity_norm_gradient_goes_to_each: bool = before("1.8")
    #: The gradient of `std` is NaN where all elements are equal.
    std_gradient_divides_by_zero: bool = before("1.7")
    #: `xlogy` has no gradient where its first argument is zero.
    xlogy_is_flat_at_zero: bool = before("1.13")
