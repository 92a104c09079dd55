"""How a torch's layers, losses, optimizers and schedulers behaved. tests/drift/training measures 1.2 to 1.13."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from compat.releases.libraries.torch import TorchBehaviour


@dataclass(frozen=True, kw_only=True)
class LayerBehaviour:
    convolution_halves_padding: bool  # if it is circular. Any other mode meant zeros
    convolution_supplies_own_bias: bool  # `_conv_forward` took no `bias`
    circular_padding_needs_an_end: bool  # without padding after a dimension, there was none before it
    module_dict_sorts: bool
    loading_resets_batch_count: bool
    softplus_slope_follows_output: bool
    instance_norm_takes_one_element: bool
    # At exactly -3 and 3, `hardswish` had the slope of its middle piece. The CPU's vector code left out 3.
    hardswish_corners_slope: bool
    hardsigmoid_corners_slope: bool  # likewise, but its vector code left out both
    hardsigmoid_slopes_above: bool  # its gradient did not vanish from 3 on
    dropout3d_needs_batch: bool  # so it took the second dimension for the channels, however many there were
    dropout2d_adds_batch: bool  # to any input that had not four dimensions
    interpolate_recomputes_scale: bool
    interpolate_shrinks_to_first: bool  # a dimension that becomes one long is read at its start, not its middle
    # The CPU kernels of `interpolate`. "plain" ones found the nearest pixel in float32, and only copied where a length
    # stayed or doubled, whatever the scale. "by_layout" kept those for an input with its channels last.
    resizing_kernels: Literal["plain", "by_layout", "todays"]
    grids_align_corners: bool
    grids_have_slope_on_border: bool
    single_row_lies_at_edge: bool  # in `affine_grid`
    convolves_in_tf32: bool
    multiplies_in_tf32: bool


@dataclass(frozen=True, kw_only=True)
class AttentionBehaviour:
    output_always_has_bias: bool
    keeps_unused_projection: bool  # `in_proj_weight`, beside the three that replace it when keys have another width
    merges_equal_inputs: bool
    adds_every_mask: bool  # so True added one to a score, and hid nothing
    misreads_float_padding: bool  # on a CPU. It read the lowest byte of each number, and so hid nothing
    adds_integer_padding: bool  # unless it is `uint8`, or comes with another mask
    blind_queries_give_nan: bool  # those from which the masks hide every key
    stacks_lose_activation_module: bool
    fuses_norm_first: bool  # in evaluation; and from then on not an odd number of heads, nor under autocast
    # Whether an encoder's inference drops padding. "todays" keeps the fused kernels too.
    drops_padding: Literal["never", "if_asked", "by_default", "todays"]


@dataclass(frozen=True, kw_only=True)
class LossBehaviour:
    mean_of_nothing_is_zero: bool
    smoothing_counts_ignored: bool
    kl_div_skips_empty_targets: bool
    kl_div_gradient_pairs_elements: bool  # of an input and a target of one size, which the loss itself broadcast
    binary_entropy_has_epsilon: bool  # and it compared only the numbers of elements
    poisson_is_never_full: bool
    gaussian_sums_each_sample: bool
    labels_are_second: bool  # the dimension that `multilabel_soft_margin_loss` averages first
    distance_is_over_second: bool
    cosine: Literal["norms_before_broadcast", "bounds_product", "bounds_squares", "todays"]


@dataclass(frozen=True, kw_only=True)
class OptimizerBehaviour:
    adam_corrects_epsilon: bool
    lbfgs_stops_sooner: bool
    decay_is_added_to_gradient: bool
    maximizing_sgd_grows_weights: bool
    nadam_counts_momentum_twice: bool
    foreach_radam_has_no_epsilon: bool
    loading_copies_state: bool
    averaging_leaves_buffers: bool
    clipping_skips_nan: bool
    clipping_returns_float: bool
    clipping_misses_sparse: bool


@dataclass(frozen=True, kw_only=True)
class SchedulerBehaviour:
    rates_are_closed_form: bool  # and a new scheduler takes `last_epoch` itself, not the one after it
    milestones_are_misread: bool  # by `MultiStepLR.step(epoch)`
    cyclic_resumes_from_momentum: bool
    plateau_asks_subclass: bool  # whether a value `is_better`
    # "as_left" starts from whatever rate its parts left, and "from_first" from that of the first.
    sequence_starts: Literal["as_left", "from_first", "todays"]


@dataclass(frozen=True, kw_only=True)
class TrainingBehaviour:
    layers: LayerBehaviour
    attention: AttentionBehaviour
    losses: LossBehaviour
    optimizers: OptimizerBehaviour
    schedulers: SchedulerBehaviour
    # For a class under `torch`, how many arguments are still in their places, and the names of those that followed.
    moved_arguments: dict[str, tuple[int, str]]


_Series = tuple[int, int]

# A class, the first torch that had another order, and the old order as above. The first row that fits counts.
_MOVED = (
    ("nn.Transformer", (1, 3), 6, "custom_encoder custom_decoder"),
    ("nn.Transformer", (1, 10), 11, "device dtype"),
    ("nn.Transformer", (2, 0), 12, "device dtype"),
    ("nn.TransformerEncoderLayer", (1, 10), 7, "device dtype"),
    ("nn.TransformerEncoderLayer", (2, 0), 8, "device dtype"),
    ("nn.TransformerDecoderLayer", (1, 10), 7, "device dtype"),
    ("nn.TransformerDecoderLayer", (2, 0), 8, "device dtype"),
    ("nn.LayerNorm", (2, 0), 3, "device dtype"),
    ("nn.Embedding", (2, 0), 8, "device dtype"),
    ("optim.RAdam", (2, 0), 5, "foreach"),
    ("optim.NAdam", (2, 0), 6, "foreach"),
    ("optim.Rprop", (2, 0), 4, "foreach maximize"),
    ("optim.RMSprop", (2, 0), 7, "foreach maximize differentiable"),
    ("optim.lr_scheduler.OneCycleLR", (1, 8), 12, "last_epoch verbose"),
)


def training_behaviour(habits: TorchBehaviour) -> TrainingBehaviour:
    return _of_series(habits.series)


@cache
def _of_series(series: _Series) -> TrainingBehaviour:
    return TrainingBehaviour(
        layers=_layers(series),
        attention=_attention(series),
        losses=_losses(series),
        optimizers=_optimizers(series),
        schedulers=_schedulers(series),
        moved_arguments={path: (kept, names) for path, end, kept, names in reversed(_MOVED) if series < end},
    )


def _layers(series: _Series) -> LayerBehaviour:
    return LayerBehaviour(
        convolution_halves_padding=series < (1, 5),
        convolution_supplies_own_bias=series < (1, 8),
        circular_padding_needs_an_end=series < (1, 7),
        loading_resets_batch_count=series < (2, 0),
        module_dict_sorts=series < (1, 7),
        softplus_slope_follows_output=series < (1, 9),
        instance_norm_takes_one_element=series < (1, 9),
        hardswish_corners_slope=series < (2, 0),
        hardsigmoid_corners_slope=(1, 6) <= series < (1, 8),
        hardsigmoid_slopes_above=series == (1, 5),
        dropout3d_needs_batch=series < (1, 11),
        dropout2d_adds_batch=series == (1, 11),
        interpolate_recomputes_scale=series < (1, 6),
        interpolate_shrinks_to_first=series < (1, 10),
        resizing_kernels="plain" if series < (1, 9) else "by_layout" if series < (2, 0) else "todays",
        grids_align_corners=series < (1, 4),
        grids_have_slope_on_border=series < (1, 5),
        single_row_lies_at_edge=series < (1, 3),
        # These two are from torch's notes on CUDA, and were not measured.
        convolves_in_tf32=series >= (1, 7),
        multiplies_in_tf32=(1, 7) <= series < (1, 12),
    )


def _attention(series: _Series) -> AttentionBehaviour:
    recent: Literal["by_default", "todays"] = "by_default" if series < (2, 0) else "todays"
    return AttentionBehaviour(
        output_always_has_bias=(1, 6) <= series < (1, 9),
        keeps_unused_projection=series < (1, 4),
        merges_equal_inputs=series < (1, 9),
        adds_every_mask=series < (1, 6),
        misreads_float_padding=(1, 5) <= series < (1, 9),
        adds_integer_padding=(1, 9) <= series < (1, 13),
        blind_queries_give_nan=series < (2, 0),
        stacks_lose_activation_module=(1, 10) <= series < (1, 12),
        fuses_norm_first=series >= (1, 13),
        drops_padding="never" if series < (1, 12) else "if_asked" if series < (1, 13) else recent,
    )


def _losses(series: _Series) -> LossBehaviour:
    recent: Literal["bounds_squares", "todays"] = "bounds_squares" if series < (2, 0) else "todays"
    return LossBehaviour(
        mean_of_nothing_is_zero=series < (1, 11),
        smoothing_counts_ignored=series == (1, 10),
        kl_div_skips_empty_targets=series < (1, 13),
        kl_div_gradient_pairs_elements=series < (1, 8),
        binary_entropy_has_epsilon=series < (1, 5),
        poisson_is_never_full=series < (1, 4),
        gaussian_sums_each_sample=series == (1, 8),
        labels_are_second=series < (1, 11),
        distance_is_over_second=series < (1, 10),
        cosine="norms_before_broadcast" if series < (1, 10) else "bounds_product" if series < (1, 12) else recent,
    )


def _optimizers(series: _Series) -> OptimizerBehaviour:
    return OptimizerBehaviour(
        adam_corrects_epsilon=series < (1, 3),
        lbfgs_stops_sooner=series < (1, 3),
        decay_is_added_to_gradient=series < (1, 5),
        maximizing_sgd_grows_weights=(1, 11) <= series < (1, 13),
        nadam_counts_momentum_twice=series < (2, 0),
        foreach_radam_has_no_epsilon=series < (2, 0),
        loading_copies_state=series < (2, 0),
        averaging_leaves_buffers=series < (2, 0),
        clipping_skips_nan=series < (1, 10),
        clipping_returns_float=series < (1, 5),
        clipping_misses_sparse=series == (1, 13),
    )


def _schedulers(series: _Series) -> SchedulerBehaviour:
    return SchedulerBehaviour(
        rates_are_closed_form=series < (1, 4),
        milestones_are_misread=series == (1, 4),
        cyclic_resumes_from_momentum=series < (2, 0),
        plateau_asks_subclass=series >= (1, 3),
        sequence_starts="as_left" if series < (1, 13) else "from_first" if series < (2, 0) else "todays",
    )
