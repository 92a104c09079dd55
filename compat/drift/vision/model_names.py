"""The names and arguments that torchvision's models and operators have lost."""

from __future__ import annotations

import math
import sys
from functools import partial
from typing import Any

import torch
from torch import nn
from torchvision import models, ops
from torchvision.models import detection, quantization, segmentation
from torchvision.models._utils import _make_divisible

from compat.drift.patching import Changes, Function, renaming
from compat.drift.rerouting import reroute
from compat.releases.libraries.torchvision import TorchvisionBehaviour

# `from torchvision.models import googlenet` gives the function of that name.
GOOGLENET, QUANTIZED_GOOGLENET = (sys.modules[f"{each.__name__}.googlenet"] for each in (models, quantization))


class ConvBNActivation(ops.Conv2dNormActivation):  # type: ignore[misc]
    __module__ = models.mobilenetv2.__name__

    def __init__(
        self,
        in_planes: int,
        out_planes: int,
        kernel_size: int = 3,
        stride: int = 1,
        groups: int = 1,
        norm_layer: Any = None,
        activation_layer: Any = None,
        dilation: int = 1,
    ) -> None:
        layers = {"norm_layer": norm_layer or nn.BatchNorm2d, "activation_layer": activation_layer or nn.ReLU6}
        super().__init__(in_planes, out_planes, kernel_size, stride, groups=groups, dilation=dilation, **layers)


class SqueezeExcitation(ops.SqueezeExcitation):  # type: ignore[misc]
    __module__ = models.mobilenetv3.__name__

    def __init__(self, input_channels: int, squeeze_factor: int = 4) -> None:
        squeezed = _make_divisible(input_channels // squeeze_factor, 8)
        super().__init__(input_channels, squeezed, scale_activation=nn.Hardsigmoid)


class _NewEmptyTensorOp:
    @staticmethod
    def apply(x: torch.Tensor, shape: Any) -> torch.Tensor:
        return x.reshape(shape) if x.numel() == math.prod(shape) == 0 else x.new_empty(shape)


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    def add(owners: list[Any], **names: Any) -> None:
        for owner in owners:
            for name, value in names.items():
                changes.add(owner, name, value)

    mobile = [models.mobilenet, models.mobilenetv2, models.mobilenetv3, quantization.mobilenet, detection.ssdlite]
    add(mobile, ConvBNReLU=ConvBNActivation, ConvBNActivation=ConvBNActivation)
    add([*mobile, models.efficientnet, models.regnet, models.convnext], ConvNormActivation=ops.Conv2dNormActivation)
    add([models.mobilenetv3], SqueezeExcitation=SqueezeExcitation)
    reroute(changes, models.mobilenetv3, "_mobilenet_v3_conf", _configure_mobilenet, only_adds=True)

    detectors = [detection.faster_rcnn, detection.mask_rcnn, detection.keypoint_rcnn, detection.retinanet]
    add(detectors, resnet_fpn_backbone=detection.backbone_utils.resnet_fpn_backbone)
    add([detection.faster_rcnn], mobilenet_backbone=detection.backbone_utils.mobilenet_backbone)
    add([detection], SSD=detection.ssd.SSD)
    add([detection._utils], smooth_l1_loss=_smooth_l1_loss)
    add([detection.roi_heads, detection.transform], misc_nn_ops=ops.misc)
    add([detection.rpn.AnchorGenerator], cached_grid_anchors=lambda self, *args: self.grid_anchors(*args))
    add([ops.MultiScaleRoIAlign], setup_scales=_setup_scales)
    for name in "convert_to_roi_format", "infer_scale":
        changes.add(ops.MultiScaleRoIAlign, name, staticmethod(getattr(ops.poolers, f"_{name}")))

    # Code that reads today's version as `float(torchvision.__version__[:3])` takes it for 0.2, and imports these.
    add([ops, ops.misc], _new_empty_tensor=_NewEmptyTensorOp.apply)
    changes.add_module("torchvision.ops.new_empty_tensor", _new_empty_tensor=_NewEmptyTensorOp.apply)
    add([ops.misc], _NewEmptyTensorOp=_NewEmptyTensorOp, _output_size=_output_size)
    add([ops.misc], Conv2d=nn.Conv2d, ConvTranspose2d=nn.ConvTranspose2d, BatchNorm2d=nn.BatchNorm2d)
    reroute(changes, ops.FrozenBatchNorm2d, "__init__", renaming(n="num_features"), only_adds=True)

    always_draws = old_vision.inception_always_draws
    for module in models.inception, quantization.inception, GOOGLENET, QUANTIZED_GOOGLENET:
        keeps_init = always_draws and module.__name__.endswith("inception")
        reroute(changes, module, "_ovewrite_named_param", partial(_override, keeps_init), only_adds=True)
    for module in segmentation.fcn, segmentation.deeplabv3:
        reroute(changes, module, "_ovewrite_value_param", _override_value, only_adds=True)


def _configure_mobilenet(todays: Function, arch: str, *args: Any, **kwargs: Any) -> Any:
    """Three options began with an underscore at first. Today's would ignore them."""
    return todays(arch, *args, **{name.lstrip("_"): value for name, value in kwargs.items()})


def _smooth_l1_loss(input: Any, target: Any, beta: float = 1 / 9, size_average: bool = True) -> torch.Tensor:
    return nn.functional.smooth_l1_loss(input, target, beta=beta, reduction="mean" if size_average else "sum")


def _setup_scales(self: Any, features: Any, image_shapes: Any) -> None:
    found = ops.poolers._setup_scales(features, image_shapes, self.canonical_scale, self.canonical_level)
    self.scales, self.map_levels = found


def _output_size(dim: int, input: torch.Tensor, size: Any, scale_factor: Any) -> Any:
    return size if size is not None else [math.floor(side * scale_factor) for side in input.shape[2 : 2 + dim]]


def _override(keeps_init: bool, todays: Function, kwargs: dict[str, Any], param: str, new_value: Any) -> None:
    """`inception_v3(pretrained=True, aux_logits=False)` and its kin, which today's builders refuse."""
    if param == "init_weights" and keeps_init:
        return
    if param in ("aux_logits", "init_weights"):
        kwargs.pop(param, None)
    todays(kwargs, param, new_value)


def _override_value(todays: Function, param: str, actual: Any, expected: Any) -> Any:
    return expected if param == "aux_loss" else todays(param, actual, expected)
