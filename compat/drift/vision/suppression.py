"""Which boxes `nms` kept, where two overlap by exactly the threshold or have the same score."""

from __future__ import annotations

from functools import partial

import numpy as np
import torch
from torch import Tensor
from torchvision import ops

from compat.drift.notices import Notice
from compat.drift.patching import Changes, Function
from compat.drift.rerouting import reroute
from compat.drift.wrapping import is_eager_on_cpu
from compat.releases.libraries.torchvision import TorchvisionBehaviour

_OTHER_BOXES = Notice(
    "`nms` got overlapping boxes with equal scores. Today's torchvision keeps the first of them, and torchvision "
    "before 0.12 kept whichever its sort put first, so the detections can differ."
)


def apply(changes: Changes, old_vision: TorchvisionBehaviour) -> None:
    if old_vision.nms_orders_ties_otherwise:
        reroute(changes, ops.boxes, "nms", partial(_nms, old_vision), only_adds=True)
        changes.replace(ops, "nms", ops.boxes.nms)


def _nms(
    old_vision: TorchvisionBehaviour, todays: Function, boxes: Tensor, scores: Tensor, iou_threshold: float
) -> Tensor:
    if not is_eager_on_cpu(scores):
        return todays(boxes, scores, iou_threshold)
    if old_vision.nms_drops_at_threshold:
        iou_threshold = float(np.nextafter(np.float32(iou_threshold), np.float32(-1)))
    kept = todays(boxes, scores, iou_threshold)
    if not _OTHER_BOXES.was_given and len(scores.unique()) < len(scores):
        from_the_end = len(scores) - 1 - todays(boxes.flip(0), scores.flip(0), iou_threshold)
        if not torch.equal(boxes[kept].unique(dim=0), boxes[from_the_end].unique(dim=0)):
            _OTHER_BOXES.give()
    return kept
