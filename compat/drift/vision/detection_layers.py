"""How the old torchvision built its detectors: their initial weights, what was frozen, and the parameters' names."""

from __future__ import annotations

from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
from torch import nn
from torchvision import ops
from torchvision.models.detection import (
    backbone_utils,
    faster_rcnn,
    fcos,
    keypoint_rcnn,
    mask_rcnn,
    retinanet,
    rpn,
    ssd,
    ssdlite,
)

from compat.drift.patching import Changes, Function, followed_by
from compat.drift.rerouting import reroute, set_default
from compat.drift.vision.building import keep_old_keys, only_default_weights, relist
from compat.releases.libraries.torchvision import TorchvisionBehaviour

_TWO_STAGE = (faster_rcnn, mask_rcnn, keypoint_rcnn)


class RectifiedConv2d(nn.Conv2d):
    """The proposal head applied this activation itself. Today's leaves it to the layer."""

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return self._conv_forward(input, self.weight, self.bias).relu()


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    change = partial(reroute, changes, only_adds=True)  # all of this is done before TorchScript sees the model
    if old_vision.frozen_norm_has_no_eps:
        set_default(changes, ops.FrozenBatchNorm2d.__init__, "eps", 0.0)
    if old_vision.always_freezes_norms:
        for module in *_TWO_STAGE, retinanet, fcos:
            change(module, "resnet50", _with_frozen_norms)
        change(faster_rcnn, "mobilenet_v3_large", _with_frozen_norms)
    frozen = [*_TWO_STAGE] if old_vision.always_freezes_first_stage else []
    for module in [*frozen, retinanet] if old_vision.retinanet_always_freezes_first_stage else frozen:
        change(module, "_validate_trainable_layers", lambda todays, _, *args: todays(True, *args))
    if old_vision.ssd_counts_stages_from_second:
        change(ssd, "_validate_trainable_layers", _trained_stages_of_ssd)
    if old_vision.ssdlite_starts_untrained:
        set_default(changes, ssdlite.ssdlite320_mobilenet_v3_large, "weights_backbone", None)
    change(backbone_utils, "_resnet_fpn_extractor", partial(_extractor, old_vision))
    if old_vision.levels_are_numbers:
        change(ops.poolers, "_filter_input", _pick_levels)
    if old_vision.convolutions_are_bare:
        for kind, make in (
            (ops.FeaturePyramidNetwork, partial(_make_pyramid, old_vision)),
            (rpn.RPNHead, followed_by(_unwrap_proposal_head)),
            (mask_rcnn.MaskRCNNHeads, _make_mask_head),
            (retinanet.RetinaNetClassificationHead, followed_by(_unwrap_dense_head)),
            (retinanet.RetinaNetRegressionHead, followed_by(_unwrap_dense_head)),
        ):
            change(kind, "__init__", make)
            keep_old_keys(changes, kind)


def _with_frozen_norms(todays: Function, **kwargs: Any) -> nn.Module:
    return todays(**kwargs | ({"norm_layer": ops.FrozenBatchNorm2d} if "norm_layer" in kwargs else {}))


def _trained_stages_of_ssd(todays: Function, is_trained: bool, asked: int | None, most: int, _: int) -> int:
    """It trained one stage fewer than it was asked to."""
    return max(todays(is_trained, asked, most, most) - 1, 0)


def _extractor(
    old_vision: TorchvisionBehaviour, todays: Function, backbone: Any, *args: Any, **kwargs: Any
) -> nn.Module:
    made = todays(backbone, *args, **kwargs)
    if old_vision.never_trains_first_norm:
        backbone.bn1.requires_grad_(False)
    if old_vision.levels_are_numbers:
        made.body.return_layers = {layer: int(level) for layer, level in made.body.return_layers.items()}
    return made


def _pick_levels(_: Function, x: dict[Any, torch.Tensor], featmap_names: list[Any]) -> list[torch.Tensor]:
    return [features for level, features in x.items() if str(level) in map(str, featmap_names)]


def _has_norms(module: nn.Module) -> bool:
    """Only the models that came with the blocks have any."""
    blocks = [each for each in module.modules() if isinstance(each, ops.Conv2dNormActivation)]
    return any(len(block) > 1 and not isinstance(block[1], nn.ReLU) for block in blocks)


def _make_pyramid(old_vision: TorchvisionBehaviour, todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    with only_default_weights(ops.FeaturePyramidNetwork) if old_vision.pyramid_keeps_default_weights else nullcontext():
        todays(self, *args, **kwargs)
    if not _has_norms(self):
        for blocks in self.inner_blocks, self.layer_blocks:
            relist(self, blocks, {name: block[0] for name, block in blocks.named_children()})


def _unwrap_proposal_head(self: Any) -> None:
    if len(self.conv) == 1:
        self.conv[0][0].__class__ = RectifiedConv2d
        relist(self, self, {**self._modules, "conv": self.conv[0][0]})


def _make_mask_head(todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    """Its biases kept their default draws."""
    with only_default_weights(mask_rcnn.MaskRCNNHeads):
        todays(self, *args, **kwargs)
    layers: dict[str, nn.Module] = {}
    for number, block in enumerate(self, 1):
        nn.init.kaiming_normal_(block[0].weight, mode="fan_out", nonlinearity="relu")
        layers |= {f"mask_fcn{number}": block[0], f"relu{number}": block[-1]}
    if not _has_norms(self):
        relist(self, self, layers)


def _unwrap_dense_head(self: Any) -> None:
    if not _has_norms(self):
        layers = [layer for block in self.conv for layer in block]
        relist(self, self.conv, {str(number): layer for number, layer in enumerate(layers)})
