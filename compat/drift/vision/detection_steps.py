"""What the old torchvision's detectors computed: the sizes of their inputs, their anchors and their losses."""

from __future__ import annotations

import random
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.models.detection import retinanet, roi_heads, rpn, transform

from compat.diagnostics import warn_difference
from compat.drift.patching import Changes, Function
from compat.drift.rerouting import Overlay, reroute, supplant
from compat.releases.libraries.torchvision import TorchvisionBehaviour


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    preparing = transform.GeneralizedRCNNTransform
    if old_vision.scales_in_float32 or old_vision.masks_take_unrounded_scale:
        scripts_alike = old_vision.scales_in_float32  # scripted, today's scales in float32 too
        reroute(changes, transform, "_resize_image_and_masks", partial(_resize, old_vision), only_adds=scripts_alike)
    if old_vision.python_draws_the_size:
        supplant(changes, preparing, "torch_choice", lambda self, k: random.choice(k))
    if old_vision.resizes_given_targets:
        reroute(changes, preparing, "forward", _prepare)
    if old_vision.strides_are_fractions:
        supplant(changes, rpn.AnchorGenerator, "forward", _anchors)
    if old_vision.box_losses_are_plain:
        changes.replace(rpn, "F", Overlay(functional, smooth_l1_loss=_proposal_loss))
        changes.replace(roi_heads, "F", Overlay(functional, smooth_l1_loss=_detection_loss))
    if old_vision.retinanet_limits_each_class:
        reroute(changes, retinanet.RetinaNet, "postprocess_detections", _warn_of_detections)


def _resize(
    old_vision: TorchvisionBehaviour,
    todays: Function,
    image: Tensor,
    self_min_size: float,
    self_max_size: float,
    target: dict[str, Tensor] | None = None,
    fixed_size: tuple[int, int] | None = None,
) -> tuple[Tensor, dict[str, Tensor] | None]:
    if fixed_size is not None or torch._C._is_tracing():
        return todays(image, self_min_size, self_max_size, target, fixed_size)
    height, width = image.shape[-2:]
    if old_vision.scales_in_float32:  # which often makes a side 799 where today's is 800
        short, long = torch.tensor(sorted([height, width]), dtype=torch.float32, device="cpu")
        scale = min(float(self_min_size / short), float(self_max_size / long))
        return todays(image, self_min_size, self_max_size, target, (int(width * scale), int(height * scale)))
    if target is not None and "masks" in target:
        scale = min(self_min_size / min(height, width), self_max_size / max(height, width))
        target["masks"] = functional.interpolate(target["masks"][:, None].float(), scale_factor=scale)[:, 0].byte()
    return todays(image, self_min_size, self_max_size)[0], target


def _prepare(todays: Function, self: Any, images: Any, targets: Any = None) -> Any:
    """The caller's own dictionaries were left with the resized boxes."""
    batch, resized = todays(self, images, targets)
    for given, made in zip(targets or (), resized or (), strict=True):
        given.update(made)
    return batch, targets


def _anchors(self: Any, image_list: Any, feature_maps: list[Tensor]) -> list[Tensor]:
    height, width = image_list.tensors.shape[-2:]
    grids = [features.shape[-2:] for features in feature_maps]
    self.set_cell_anchors(feature_maps[0].dtype, feature_maps[0].device)
    levels = self.grid_anchors(grids, [(height / rows, width / columns) for rows, columns in grids])
    return [torch.cat(levels) for _ in image_list.image_sizes]


def _proposal_loss(input: Tensor, target: Tensor, beta: float, reduction: str) -> Tensor:
    return functional.l1_loss(input, target, reduction=reduction)


def _detection_loss(input: Tensor, target: Tensor, beta: float, reduction: str) -> Tensor:
    return functional.smooth_l1_loss(input, target, reduction=reduction)


def _warn_of_detections(todays: Function, *args: Any, **kwargs: Any) -> Any:
    warn_difference(
        "The RetinaNet of torchvision 0.8 kept `detections_per_img` boxes of each class. Today's keeps that many in "
        "all, chosen from the best `topk_candidates` of each level, so the detections can differ. Raise both "
        "arguments to come closer to the old ones."
    )
    return todays(*args, **kwargs)
