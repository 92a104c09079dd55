"""The tables of pretrained weights, and the private builders that looked a model up in them."""

from __future__ import annotations

import inspect
import re
import sys
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

import torch
from torchvision import models
from torchvision.models import WeightsEnum, detection, quantization, segmentation

from compat.drift.patching import Changes, Function
from compat.drift.rerouting import names_in, reroute
from compat.releases.libraries.torchvision import TorchvisionBehaviour

_FIRST_MNASNET = "https://download.pytorch.org/models/mnasnet0.5_top1_67.592-7c6cb539b9.pth"
_TABLE_NAMES = {"mnasnet": "_MODEL_URLS", "convnext": "_MODELS_URLS"}
_BUILDERS = {
    models.resnet: "_resnet",
    models.vgg: "_vgg",
    models.densenet: "_densenet",
    models.shufflenetv2: "_shufflenetv2",
    models.mobilenetv3: "_mobilenet_v3",
    models.regnet: "_regnet",
    models.convnext: "_convnext",
    models.vision_transformer: "_vision_transformer",
}
Entry = tuple[ModuleType, str, str]  # a module, the name of its table, and a key


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    entries = dict(_entry(kind) for kind in WeightsEnum.__subclasses__() if _had_a_table(kind))
    for weights, (module, table, key) in entries.items():
        changes.add(module, table, {})
        changes.add(module, "load_state_dict_from_url", torch.hub.load_state_dict_from_url)
        getattr(module, table).setdefault(key, weights.url)
    _add_other_tables(changes)
    if old_vision.has_first_weights:
        models.mnasnet._MODEL_URLS["mnasnet0_5"] = _FIRST_MNASNET
        keypoints = detection.keypoint_rcnn.model_urls
        keypoints["keypointrcnn_resnet50_fpn_coco"] = keypoints["keypointrcnn_resnet50_fpn_coco_legacy"]
    if old_vision.builders_read_model_urls:
        reroute(changes, WeightsEnum, "get_state_dict", partial(_fetch, entries, torch.hub.load_state_dict_from_url))
    for module, name in _BUILDERS.items():
        reroute(changes, module, name, partial(_build, module), only_adds=True)
    changes.add(models.mobilenetv3, "_mobilenet_v3_model", models.mobilenetv3._mobilenet_v3)
    reroute(changes, models.densenet, "_load_state_dict", _load_densenet, only_adds=True)


def _had_a_table(kind: type) -> bool:
    return kind.__module__.startswith("torchvision.") and "optical_flow" not in kind.__module__


def _entry(kind: Any) -> tuple[WeightsEnum, Entry]:
    """The weights that `pretrained=True` means, and where their address was kept."""
    weights = next(each for each in kind if each.name.endswith("_V1"))
    module = sys.modules[kind.__module__]
    key = kind.__name__.rpartition("_")[0].lower().replace("inception_v3", "inception_v3_google")
    key = re.sub(r"shufflenet_v2_x(\d)_", r"shufflenetv2_x\1.", key)
    if "backend" in weights.meta:
        return weights, (module, "quant_model_urls", f"{key}_{weights.meta['backend']}")
    table = _TABLE_NAMES.get(module.__name__.rpartition(".")[2], "model_urls")
    return weights, (module, table, f"{key}_coco" if weights.name.startswith("COCO") else key)


def _add_other_tables(changes: Changes) -> None:
    legacy = detection.KeypointRCNN_ResNet50_FPN_Weights.COCO_LEGACY
    detection.keypoint_rcnn.model_urls["keypointrcnn_resnet50_fpn_coco_legacy"] = legacy.url
    changes.add(detection.ssd, "backbone_urls", {"vgg16_features": models.VGG16_Weights.IMAGENET1K_FEATURES.url})
    changes.add_module("torchvision.models.utils", load_state_dict_from_url=torch.hub.load_state_dict_from_url)

    # These modules were later split into one for each model.
    for package in models, quantization:
        for name, value in names_in(package.mobilenetv2).items():
            changes.add(package.mobilenet, name, value)
    parts = segmentation.fcn, segmentation.deeplabv3, segmentation.lraspp
    urls = {key: url for part in parts for key, url in part.model_urls.items()}
    for part in parts:
        changes.replace(part, "model_urls", urls)
    names = {name: value for part in parts for name, value in names_in(part).items()}
    builders = {"_segm_resnet": _segmenter, "_segm_model": _segmenter, "_load_model": _loaded_segmenter}
    changes.add_module(f"{segmentation.__name__}.segmentation", **names, **builders, resnet=models.resnet)


def _fetch(
    entries: dict[WeightsEnum, Entry], usual: Function, todays: Function, self: WeightsEnum, *args: Any, **kwargs: Any
) -> Any:
    """Projects put the address of their own weights in a table, or replace the function that loads them."""
    if self in entries:
        module, table, key = entries[self]
        url, load = getattr(module, table).get(key, self.url), module.load_state_dict_from_url
        if url != self.url or load is not usual:
            return load(url, progress=kwargs.get("progress", True))
    return todays(self, *args, **kwargs)


def _weights_at(module: ModuleType, url: str) -> Any:
    """What today's builders use of an enumeration of weights."""
    return SimpleNamespace(get_state_dict=lambda progress, **_: module.load_state_dict_from_url(url, progress=progress))


def _build(module: ModuleType, todays: Function, *args: Any, **kwargs: Any) -> torch.nn.Module:
    """The first argument was the model's name, and `pretrained` stood where `weights` does."""
    if "arch" in kwargs:
        arch = kwargs.pop("arch")
    elif args and isinstance(args[0], str) and args[0] not in getattr(module, "cfgs", ()):
        arch, args = args[0], args[1:]
    else:
        return todays(*args, **kwargs)
    if "pretrained" in kwargs:
        kwargs["weights"] = kwargs.pop("pretrained")
    call = inspect.signature(todays).bind(*args, **kwargs)
    weights = None
    if call.arguments["weights"]:
        weights = _weights_at(module, (vars(module).get("model_urls") or module._MODELS_URLS)[arch])
        classes = range(kwargs.get("num_classes", 1000))
        weights.meta = {"categories": classes, "min_size": [kwargs.get("image_size", 224)] * 2}
    call.arguments["weights"] = weights
    return todays(*call.args, **call.kwargs)


def _load_densenet(
    todays: Function, model: Any, model_url: Any = None, progress: bool = True, weights: Any = None
) -> None:
    given = weights or model_url
    todays(model, _weights_at(models.densenet, given) if isinstance(given, str) else given, progress)


def _segmenter(
    name: str, backbone_name: str, num_classes: int, aux: bool | None, pretrained_backbone: bool = True
) -> torch.nn.Module:
    is_resnet = "mobilenet" not in backbone_name
    dilation = {"replace_stride_with_dilation": [False, True, True]} if is_resnet else {"dilated": True}
    backbone = getattr(models, backbone_name)(weights="IMAGENET1K_V1" if pretrained_backbone else None, **dilation)
    build = getattr(getattr(segmentation, name), f"_{name}_{'resnet' if is_resnet else 'mobilenetv3'}")
    return build(backbone, num_classes, aux)


def _loaded_segmenter(
    arch_type: str, backbone: str, pretrained: bool, progress: bool, num_classes: int, aux_loss: Any, **kwargs: Any
) -> torch.nn.Module:
    if not pretrained:
        return _segmenter(arch_type, backbone, num_classes, aux_loss, **kwargs)
    build = getattr(segmentation, f"{arch_type}_{backbone}")
    return build(weights="COCO_WITH_VOC_LABELS_V1", progress=progress, num_classes=num_classes)
