"""The weights that a seed gave torchvision's classifiers, and the layers that they listed."""

from __future__ import annotations

import inspect
from functools import partial
from statistics import NormalDist
from typing import Any

import numpy as np
import torch
from torch import nn
from torchvision import models

from compat.drift.patching import Changes, Function, followed_by
from compat.drift.rerouting import reroute, set_default
from compat.drift.vision.building import keep_old_keys, only_default_weights, relist
from compat.releases.libraries.torchvision import TorchvisionBehaviour

_FEED_FORWARD = ("linear_1", "act", "dropout_1", "linear_2", "dropout_2")


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    construct = partial(reroute, changes, name="__init__", only_adds=True)
    if old_vision.initialises_in_a_method:  # which subclasses call again, or override
        for kind in models.VGG, models.MNASNet, models.video.resnet.VideoResNet:
            changes.add(kind, "_initialize_weights", lambda self: _initialise(old_vision, self))
        changes.add(models.GoogLeNet, "_initialize_weights", lambda self: _initialise_googlenet(old_vision, self))
        for kind in models.VGG, models.GoogLeNet:
            construct(kind, replacement=partial(_make_on_request, lambda self: self._initialize_weights()))
        for kind in models.MNASNet, models.video.resnet.VideoResNet:
            construct(kind, replacement=partial(_make_and_initialise, kind))
    if old_vision.inception_draws_from_numpy:
        construct(models.Inception3, replacement=partial(_make_on_request, partial(_draw_from_numpy, 0.1)))
    if old_vision.inception_pools_by_functions:
        construct(models.Inception3, replacement=followed_by(_pool_by_functions))
    if old_vision.mnasnet_is_first_version:
        reroute(changes, models.mnasnet, "_get_depths", lambda todays, alpha: [32, 16, *todays(alpha)[2:]])
        keep_old_keys(changes, models.MNASNet)
    if old_vision.transformer_names_its_layers:
        construct(models.vision_transformer.MLPBlock, replacement=_make_feed_forward)
        keep_old_keys(changes, models.vision_transformer.MLPBlock)
    if old_vision.swin_is_first_version:
        set_default(changes, models.SwinTransformer.__init__, "stochastic_depth_prob", 0.0)
        construct(models.SwinTransformer, replacement=followed_by(lambda self: _unlist(self, "permute", "flatten")))
    if old_vision.swin_always_drops:
        reroute(changes, models.swin_transformer, "shifted_window_attention", _attend, only_adds=True)


def _make_on_request(initialise: Function, todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    call = inspect.signature(todays).bind(self, *args, **kwargs)
    is_wanted = call.arguments.get("init_weights")
    call.arguments["init_weights"] = False
    todays(*call.args, **call.kwargs)
    if is_wanted is None or is_wanted:
        initialise(self)


def _make_and_initialise(kind: type, todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    with only_default_weights(kind):
        todays(self, *args, **kwargs)
    self._initialize_weights()


def _initialise(old_vision: TorchvisionBehaviour, model: nn.Module) -> None:
    dense = partial(nn.init.normal_, std=0.01)
    if isinstance(model, models.MNASNet) and old_vision.mnasnet_is_first_version:
        dense, model._version = partial(nn.init.normal_, mean=0.01), 1
    elif isinstance(model, models.MNASNet):
        dense = partial(nn.init.kaiming_uniform_, mode="fan_out", nonlinearity="sigmoid")
    draws: dict[Any, Function] = {
        (nn.Conv2d, nn.Conv3d): partial(nn.init.kaiming_normal_, mode="fan_out", nonlinearity="relu"),
        (nn.BatchNorm2d, nn.BatchNorm3d): nn.init.ones_,
        nn.Linear: dense,
    }
    layer: Any
    for layer in model.modules():
        for kinds, draw in draws.items():
            if isinstance(layer, kinds):
                draw(layer.weight)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)


def _initialise_googlenet(old_vision: TorchvisionBehaviour, model: nn.Module) -> None:
    if old_vision.inception_draws_from_numpy:
        _draw_from_numpy(0.01, model)
    else:
        for layer in _weighted_layers(model):
            nn.init.trunc_normal_(layer.weight, std=0.01)


def _weighted_layers(model: nn.Module) -> list[Any]:
    return [layer for layer in model.modules() if isinstance(layer, (nn.Conv2d, nn.Linear))]


@torch.no_grad()
def _draw_from_numpy(spread: float, model: nn.Module) -> None:
    """SciPy's truncated normal, which ends at two deviations. It inverts a uniform draw of NumPy for each value."""
    tail = NormalDist().cdf(-2)
    for layer in _weighted_layers(model):
        uniform = torch.from_numpy(np.random.uniform(tail, 1 - tail, layer.weight.shape))  # noqa: NPY002
        layer.weight.copy_(torch.special.ndtri(uniform) * getattr(layer, "stddev", spread))


def _unlist(model: nn.Module, *names: str) -> None:
    """These layers were calls in `forward`, so code that slices `children()` does not expect them."""
    for name in names:
        vars(model)[name] = model._modules.pop(name)


def _pool_by_functions(self: Any) -> None:
    _unlist(self, "maxpool1", "maxpool2", "avgpool", "dropout")
    self.dropout = partial(_drop, self, self.dropout.p)


def _drop(model: nn.Module, p: float, x: torch.Tensor) -> torch.Tensor:
    return nn.functional.dropout(x, p, model.training)


def _make_feed_forward(todays: Function, self: Any, *args: Any, **kwargs: Any) -> None:
    with only_default_weights(models.vision_transformer.MLPBlock):
        todays(self, *args, **kwargs)
    relist(self, self, dict(zip(_FEED_FORWARD, self, strict=True)))
    for layer in self.linear_1, self.linear_2:
        nn.init.xavier_uniform_(layer.weight)
    for layer in self.linear_1, self.linear_2:
        nn.init.normal_(layer.bias, std=1e-6)


def _attend(todays: Function, *args: Any, **kwargs: Any) -> torch.Tensor:
    return todays(*args, **kwargs | {"training": True})
