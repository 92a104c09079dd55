"""How the torchvision that went with a torch behaved. Measured from 0.4 to 0.14, and read from the source of others."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Literal

from compat.releases.libraries.torch import Series, TorchBehaviour
from compat.releases.timeline import before, behaviours, between, changes, since, values_at


@behaviours
class Transforms:
    #: Flips draw from Python's `random`, not from torch.
    python_draws_flips: bool = before("0.7")
    #: Crops, angles, warps, erasing, grayscale and `RandomApply` draw from Python's `random`.
    python_draws_the_rest: bool = before("0.8")
    #: `ColorJitter` has "python" draw the factors and shuffle them, or torch draw an order and each factor in its turn.
    jitter: Literal["python", "torch_in_turn", "todays"] = changes("python", {"0.7": "torch_in_turn", "0.9": "todays"})
    #: `RandomChoice` draws by `random.choice`.
    choice_is_unweighted: bool = before("0.11")
    #: `RandomErasing` draws the ratio uniformly, and not its logarithm.
    erasing_ratio_is_uniform: bool = before("0.9")
    #: `ElasticTransform` divides each displacement by the other side.
    elastic_swaps_sides: bool = before("0.26")
    #: `AutoAugment` shears about the centre, not the corner.
    augment_shears_about_centre: bool = before("0.12")
    #: The thresholds of `AutoAugment`'s solarizing start at 256.
    augment_solarizes_from_256: bool = before("0.11")
    #: Transforms are no modules.
    transforms_are_plain_objects: bool = before("0.8")
    #: A transform keeps its `interpolation` as Pillow's number.
    interpolation_is_a_number: bool = before("0.9")
    #: `affine` and `RandomAffine` still have places for `resample` and `fillcolor`.
    affine_takes_fillcolor_seventh: bool = before("0.14")
    #: Resizing a tensor antialiases by default.
    antialiases_tensors: bool = since("0.17")
    #: `perspective` is bicubic by default.
    perspective_is_bicubic: bool = before("0.8")
    #: `perspective` solves for its coefficients in float32.
    perspective_solves_in_float32: bool = before("0.18")
    #: Resizing an integer tensor rounds down.
    resize_truncates: bool = before("0.9")
    #: An image whose short side fits is not resized, even where the long one is beyond `max_size`.
    resize_stops_at_short_side: bool = before("0.13")
    #: `center_crop` rounds half of an odd margin in this way.
    centre: Literal["half_to_even", "half_up", "todays"] = changes("half_to_even", {"0.8": "half_up", "0.9": "todays"})
    #: Cropping a tensor beyond its edge does not pad it.
    crop_only_slices: bool = before("0.10")
    #: `pad` takes a number for Pillow's packed colour, so 255 is red.
    pad_packs_colours: bool = before("0.7")
    #: `affine` turns an image about a point half a pixel off its centre.
    affine_is_off_centre: bool = before("0.8")
    #: A shear turns an axis, and leaves its length alone.
    affine_shears_by_turning: bool = before("0.5")
    #: `rotate` takes a number for a fill of three channels, whatever the mode.
    rotate_fills_in_rgb: bool = between("0.5", "0.6")
    #: Warps of a tensor ignore `fill`.
    warps_ignore_fill_of_tensors: bool = before("0.9")
    #: `expand` rounds a tensor's corners outwards from its centre.
    expands_about_origin: bool = before("0.13")
    #: `to_tensor` gives float32, whatever the default dtype.
    to_tensor_gives_float32: bool = before("0.9")
    #: `to_pil_image` does not scale an array of floats to bytes.
    float_arrays_keep_their_scale: bool = before("0.17")
    #: `adjust_gamma` scales an image's table by 255.
    gamma_scales_by_255: bool = before("0.8")
    #: White is 255 in an integer tensor of any type, and the hue of floats keeps their precision.
    tensors_end_at_255: bool = before("0.15")
    #: Every image whose mode is not "L" has three channels.
    counts_three_channels: bool = before("0.13")
    #: `gaussian_blur` turns an image into floats.
    blur_goes_through_floats: bool = before("0.13")
    #: The kernel of a blur is worked out in the default dtype.
    blur_kernel_has_default_dtype: bool = before("0.19")
    #: `solarize` takes a threshold above white.
    solarize_takes_any_threshold: bool = before("0.12")
    #: In a batch, `autocontrast` leaves an image alone if one of its channels is flat.
    autocontrast_skips_whole_images: bool = before("0.12")
    #: `functional_tensor.rgb_to_grayscale` drops the dimension of the channels.
    grayscale_drops_channel: bool = before("0.8")


@behaviours
class Classifiers:
    #: A builder looks its weights up in `model_urls`.
    builders_read_model_urls: bool = before("0.13")
    #: MNASNet 0.5 and Keypoint R-CNN load their first weights.
    has_first_weights: bool = before("0.5")
    #: Models initialise in `_initialize_weights`, which a subclass can override.
    initialises_in_a_method: bool = before("0.12")
    #: Inception and GoogLeNet draw their weights from NumPy.
    inception_draws_from_numpy: bool = before("0.11")
    #: Inception draws weights even where it goes on to load some.
    inception_always_draws: bool = before("0.7")
    #: Inception's pooling and dropout are calls, not layers.
    inception_pools_by_functions: bool = before("0.7")
    #: MNASNet's stem does not scale with `alpha`, and its classifier has other draws.
    mnasnet_is_first_version: bool = before("0.5")
    #: The vision transformer's feed-forward layers have names, not numbers.
    transformer_names_its_layers: bool = before("0.13")
    #: Swin has no stochastic depth by default, and no layers `permute` and `flatten`.
    swin_is_first_version: bool = before("0.14")
    #: Swin's attention drops out in evaluation too.
    swin_always_drops: bool = before("0.15")


@behaviours
class Detectors:
    #: `FrozenBatchNorm2d` has no epsilon.
    frozen_norm_has_no_eps: bool = before("0.9")
    #: A backbone's norms are frozen even where it is not pretrained.
    always_freezes_norms: bool = before("0.13")
    #: An R-CNN freezes the first stage of a backbone that is not pretrained too.
    always_freezes_first_stage: bool = before("0.7")
    #: RetinaNet freezes the first stage of a backbone that is not pretrained too.
    retinanet_always_freezes_first_stage: bool = before("0.9")
    #: The backbone's first norm stays frozen when all stages train.
    never_trains_first_norm: bool = before("0.9")
    #: SSD trains one stage fewer than it is asked to.
    ssd_counts_stages_from_second: bool = before("0.11")
    #: SSDlite's backbone is not pretrained by default.
    ssdlite_starts_untrained: bool = before("0.13")
    #: The feature pyramid does not initialise its convolutions.
    pyramid_keeps_default_weights: bool = before("0.9")
    #: A head's convolutions are not inside blocks, so their parameters have other names.
    convolutions_are_bare: bool = before("0.13")
    #: The levels of features are named by integers, not strings.
    levels_are_numbers: bool = before("0.5")
    #: The strides of anchors are not rounded.
    strides_are_fractions: bool = before("0.5")
    #: The size of a training image is drawn from Python's `random`.
    python_draws_the_size: bool = before("0.5")
    #: The scale of an image is worked out in float32.
    scales_in_float32: bool = between("0.10", "0.16")
    #: Masks are resized by the scale itself, not to the image's rounded size.
    masks_take_unrounded_scale: bool = between("0.7", "0.9")
    #: The caller's own targets are left with the resized boxes.
    resizes_given_targets: bool = before("0.7")
    #: The loss of boxes is L1 for proposals, and smooth L1 with a beta of 1 for detections.
    box_losses_are_plain: bool = before("0.7")
    #: RetinaNet keeps `detections_per_img` boxes of each class.
    retinanet_limits_each_class: bool = before("0.9")
    #: `nms` drops a box that overlaps by exactly the threshold.
    nms_drops_at_threshold: bool = before("0.5")
    #: `nms` does not take boxes of equal scores in their order.
    nms_orders_ties_otherwise: bool = before("0.12")


@behaviours
class Datasets:
    #: The folder of a class may be empty.
    folders_may_be_empty: bool = before("0.10")
    #: Links inside the folder of a class are not followed.
    folders_skip_inner_links: bool = before("0.5")
    #: `is_valid_file` gets a file's name, not its path.
    folders_check_bare_names: bool = between("0.11", "0.12")
    #: A download of MNIST writes the folder `processed`.
    mnist_writes_processed_files: bool = before("0.10")
    #: The labels of `FakeData` are tensors.
    fake_labels_are_tensors: bool = before("0.10")
    #: A fold of STL10 reads its indices as bytes.
    stl_folds_wrap_round: bool = before("0.9")
    #: CelebA's `filename` is an array, and its `attr_names` has no empty one.
    celeba_reads_by_pandas: bool = before("0.10")
    #: CelebA lists the files of all splits in each.
    celeba_lists_every_file: bool = between("0.10", "0.11")
    #: A VOC annotation with one object holds it without a list.
    voc_unwraps_a_lone_object: bool = before("0.6")
    #: `save_image` takes the options of `make_grid` by position.
    save_image_takes_grid_options: bool = before("0.9")
    #: `make_grid` adds an epsilon to the range that it normalizes by.
    grid_pads_its_range: bool = before("0.9")
    #: `make_grid` ignores `range`.
    grid_ignores_range: bool = since("0.14")
    #: `read_video` reads timestamps in the picture's units for the sound too.
    sound_follows_picture: bool = between("0.10", "0.13")
    #: `read_video` trims the sound by the numbers that it is given, even where they are seconds.
    trims_sound_by_given_numbers: bool = before("0.11")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TorchvisionBehaviour(Transforms, Classifiers, Detectors, Datasets):
    pass


def torchvision_for(torch: Series) -> Series:
    major, minor = torch
    return 0, max(minor + 1, 4) if major == 1 else minor + 15


@cache
def torchvision_behaviour(torch: TorchBehaviour) -> TorchvisionBehaviour:
    return TorchvisionBehaviour(**values_at(TorchvisionBehaviour, "{}.{}".format(*torchvision_for(torch.series))))
