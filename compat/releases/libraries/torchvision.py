"""How the torchvision and the Pillow that went with a torch behaved.

Measured on torchvision 0.4 to 0.14. What is said of later ones was read from their source.
"""

from __future__ import annotations

from bisect import bisect
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from packaging.version import Version

from compat.releases.libraries.pinned import pinned_version
from compat.releases.libraries.torch import TorchBehaviour

Thumbnail = Literal["truncated", "rounded", "closest", "todays"]
_THUMBNAILS: tuple[Thumbnail, ...] = get_args(Thumbnail)


@dataclass(frozen=True, kw_only=True)
class TransformBehaviour:
    # Which of them drew from Python's `random`, where today's draw from torch.
    python_draws_flips: bool
    python_draws_the_rest: bool  # crops, angles, warps, erasing, grayscale and RandomApply
    # "python" draws the factors and then shuffles them. "torch_in_turn" draws an order, and each factor in its turn.
    jitter: Literal["python", "torch_in_turn", "todays"]
    choice_is_unweighted: bool
    erasing_ratio_is_uniform: bool  # later its logarithm is
    elastic_swaps_sides: bool
    augment_shears_about_centre: bool
    augment_solarizes_from_256: bool

    are_plain_objects: bool  # and not modules
    interpolation_is_a_number: bool
    affine_takes_fillcolor_seventh: bool
    antialiases_tensors: bool
    perspective_is_bicubic: bool
    perspective_solves_in_float32: bool

    resize_truncates: bool
    resize_stops_at_short_side: bool  # even where the long one is beyond `max_size`
    centre: Literal["half_to_even", "half_up", "todays"]
    crop_only_slices: bool
    pad_packs_colours: bool  # a number is Pillow's packed colour, so 255 is red
    affine_is_off_centre: bool
    affine_shears_by_turning: bool
    rotate_fills_in_rgb: bool
    warps_ignore_fill_of_tensors: bool
    expands_about_origin: bool

    to_tensor_gives_float32: bool
    float_arrays_keep_their_scale: bool
    gamma_scales_by_255: bool
    tensors_end_at_255: bool  # whatever their integer type, and the hue of floats keeps their precision
    counts_three_channels: bool  # in every image whose mode is not "L"
    blur_goes_through_floats: bool
    blur_kernel_has_default_dtype: bool
    solarize_takes_any_threshold: bool
    autocontrast_skips_whole_images: bool
    grayscale_drops_channel: bool  # in `functional_tensor`


@dataclass(frozen=True, kw_only=True)
class ModelBehaviour:
    builders_read_model_urls: bool
    has_first_weights: bool  # of MNASNet 0.5 and Keypoint R-CNN
    initialises_in_a_method: bool  # `_initialize_weights`
    inception_draws_from_numpy: bool  # GoogLeNet too
    inception_always_draws: bool  # even where it goes on to load weights
    inception_pools_by_functions: bool
    mnasnet_is_first_version: bool
    transformer_names_its_layers: bool
    swin_is_first_version: bool
    swin_always_drops: bool


@dataclass(frozen=True, kw_only=True)
class DetectionBehaviour:
    frozen_norm_has_no_eps: bool
    always_freezes_norms: bool  # later only in a pretrained backbone
    always_freezes_first_stage: bool
    retinanet_always_freezes_first_stage: bool
    never_trains_first_norm: bool
    ssd_counts_stages_from_second: bool
    ssdlite_starts_untrained: bool
    pyramid_keeps_default_weights: bool
    convolutions_are_bare: bool  # later each is inside a block, which changes the names of parameters
    levels_are_numbers: bool
    strides_are_fractions: bool
    python_draws_the_size: bool
    scales_in_float32: bool
    masks_take_unrounded_scale: bool
    resizes_given_targets: bool
    box_losses_are_plain: bool  # L1 for proposals, and smooth L1 with a beta of 1 for detections
    retinanet_limits_each_class: bool
    nms_drops_at_threshold: bool
    nms_orders_ties_otherwise: bool


@dataclass(frozen=True, kw_only=True)
class DataBehaviour:
    folders_may_be_empty: bool
    folders_skip_inner_links: bool
    folders_check_bare_names: bool
    mnist_writes_processed_files: bool
    fake_labels_are_tensors: bool
    stl_folds_wrap_round: bool
    celeba_reads_by_pandas: bool
    celeba_lists_every_file: bool  # in each split
    voc_unwraps_a_lone_object: bool
    save_image_takes_grid_options: bool  # by position
    grid_pads_its_range: bool
    grid_ignores_range: bool
    sound_follows_picture: bool  # where `read_video` is given timestamps
    trims_sound_by_given_numbers: bool  # even where they are seconds


@dataclass(frozen=True, kw_only=True)
class PillowBehaviour:
    resizes_by_nearest: bool
    gray_is_truncated: bool
    # How a thumbnail's size was found. "closest" is still so, but a JPEG file's draft is now for the size asked for.
    thumbnail: Thumbnail
    thumbnail_loads_in_full: bool
    box_filter_drops_ties: bool
    dithers_otherwise: bool
    nearest_premultiplies: bool
    tables_are_truncated: bool
    padding_is_truncated: bool
    decodes_with_libjpeg: bool  # later wheels have libjpeg-turbo
    draws_other_ellipses: bool
    polygons: int  # which of its ways of filling them
    empty_palette_is_gray: bool
    default_font_is_a_bitmap: bool
    opens_deep_png_as_int32: bool


def _torchvision(habits: TorchBehaviour) -> int:
    """The 8 of torchvision 0.8, which went with torch 1.7."""
    major, minor = habits.series
    return max(minor + 1, 4) if major == 1 else minor + 15


@cache
def transform_behaviour(habits: TorchBehaviour) -> TransformBehaviour:
    version = _torchvision(habits)
    return TransformBehaviour(
        python_draws_flips=version < 7,
        python_draws_the_rest=version < 8,
        jitter="python" if version < 7 else "torch_in_turn" if version < 9 else "todays",
        choice_is_unweighted=version < 11,
        erasing_ratio_is_uniform=version < 9,
        elastic_swaps_sides=version < 26,
        augment_shears_about_centre=version < 12,
        augment_solarizes_from_256=version < 11,
        are_plain_objects=version < 8,
        interpolation_is_a_number=version < 9,
        affine_takes_fillcolor_seventh=version < 14,
        antialiases_tensors=version >= 17,
        perspective_is_bicubic=version < 8,
        perspective_solves_in_float32=version < 18,
        resize_truncates=version < 9,
        resize_stops_at_short_side=version < 13,
        centre="half_to_even" if version < 8 else "half_up" if version < 9 else "todays",
        crop_only_slices=version < 10,
        pad_packs_colours=version < 7,
        affine_is_off_centre=version < 8,
        affine_shears_by_turning=version < 5,
        rotate_fills_in_rgb=version == 5,
        warps_ignore_fill_of_tensors=version < 9,
        expands_about_origin=version < 13,
        to_tensor_gives_float32=version < 9,
        float_arrays_keep_their_scale=version < 17,
        gamma_scales_by_255=version < 8,
        tensors_end_at_255=version < 15,
        counts_three_channels=version < 13,
        blur_goes_through_floats=version < 13,
        blur_kernel_has_default_dtype=version < 19,
        solarize_takes_any_threshold=version < 12,
        autocontrast_skips_whole_images=version < 12,
        grayscale_drops_channel=version < 8,
    )


def model_behaviour(habits: TorchBehaviour) -> ModelBehaviour:
    version = _torchvision(habits)
    return ModelBehaviour(
        builders_read_model_urls=version < 13,
        has_first_weights=version < 5,
        initialises_in_a_method=version < 12,
        inception_draws_from_numpy=version < 11,
        inception_always_draws=version < 7,
        inception_pools_by_functions=version < 7,
        mnasnet_is_first_version=version < 5,
        transformer_names_its_layers=version < 13,
        swin_is_first_version=version < 14,
        swin_always_drops=version < 15,
    )


def detection_behaviour(habits: TorchBehaviour) -> DetectionBehaviour:
    version = _torchvision(habits)
    return DetectionBehaviour(
        frozen_norm_has_no_eps=version < 9,
        always_freezes_norms=version < 13,
        always_freezes_first_stage=version < 7,
        retinanet_always_freezes_first_stage=version < 9,
        never_trains_first_norm=version < 9,
        ssd_counts_stages_from_second=version < 11,
        ssdlite_starts_untrained=version < 13,
        pyramid_keeps_default_weights=version < 9,
        convolutions_are_bare=version < 13,
        levels_are_numbers=version < 5,
        strides_are_fractions=version < 5,
        python_draws_the_size=version < 5,
        scales_in_float32=10 <= version < 16,
        masks_take_unrounded_scale=version in (7, 8),
        resizes_given_targets=version < 7,
        box_losses_are_plain=version < 7,
        retinanet_limits_each_class=version < 9,
        nms_drops_at_threshold=version < 5,
        nms_orders_ties_otherwise=version < 12,
    )


def data_behaviour(habits: TorchBehaviour) -> DataBehaviour:
    version = _torchvision(habits)
    return DataBehaviour(
        folders_may_be_empty=version < 10,
        folders_skip_inner_links=version < 5,
        folders_check_bare_names=version == 11,
        mnist_writes_processed_files=version < 10,
        fake_labels_are_tensors=version < 10,
        stl_folds_wrap_round=version < 9,
        celeba_reads_by_pandas=version < 10,
        celeba_lists_every_file=version == 10,
        voc_unwraps_a_lone_object=version < 6,
        save_image_takes_grid_options=version < 9,
        grid_pads_its_range=version < 9,
        grid_ignores_range=version >= 14,
        sound_follows_picture=10 <= version < 13,
        trims_sound_by_given_numbers=version < 11,
    )


# jpeglib holds the old versions of libjpeg. Its inner interface is used, so only this version of it will do.
JPEGLIB = "1.0.2"
# The Pillow that was current with each torch.
_PILLOW: dict[tuple[int, ...], str] = {
    (1, 2): "6.1",
    (1, 3): "6.2",
    (1, 4): "7.0",
    (1, 5): "7.1",
    (1, 6): "7.2",
    (1, 7): "8.0",
    (1, 8): "8.2",
    (1, 9): "8.3",
    (1, 10): "8.4",
    (1, 11): "9.0",
    (1, 12): "9.2",
    (1, 13): "9.3",
}


def pillow_behaviour(habits: TorchBehaviour) -> PillowBehaviour:
    """Those of the Pillow that the project pins, and else of the one that went with its torch."""
    return pillow_behaviour_of(str(pinned_version("pillow") or pillow_of(habits.series)))


def pillow_of(torch_series: tuple[int, ...]) -> str:
    return _PILLOW.get(torch_series, "9.5")


@cache
def pillow_behaviour_of(pillow: str) -> PillowBehaviour:
    version = Version(pillow).major, Version(pillow).minor
    return PillowBehaviour(
        resizes_by_nearest=version < (7, 0),
        gray_is_truncated=version < (7, 0),
        thumbnail=_THUMBNAILS[bisect([(7, 0), (7, 1), (10, 4)], version)],
        thumbnail_loads_in_full=version == (9, 2),
        box_filter_drops_ties=version < (7, 0),
        dithers_otherwise=version < (9, 1),
        nearest_premultiplies=version < (8, 2),
        tables_are_truncated=version < (9, 1),
        padding_is_truncated=version < (9, 3),
        decodes_with_libjpeg=version < (9, 0),
        draws_other_ellipses=version < (8, 0),
        polygons=bisect([(9, 1), (9, 2), (11, 1), (11, 2)], version),
        empty_palette_is_gray=version < (10, 1),
        default_font_is_a_bitmap=version < (10, 1),
        opens_deep_png_as_int32=version < (10, 3),
    )
