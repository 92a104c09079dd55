"""Attention gave NaN for a query from which the masks hide every key. Today's fused kernels give it zeros."""

from __future__ import annotations

import inspect
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from compat.drift.patching import Changes, Function
from compat.drift.training.calls import meant_by_project, restore
from compat.drift.wrapping import is_eager
from compat.releases.libraries.torch import TorchBehaviour


def _attend(signature: inspect.Signature, todays: Function, *args: Any, **kwargs: Any) -> Any:
    call = signature.bind(*args, **kwargs).arguments
    query, masks = call["query"], (call.get("key_padding_mask"), call.get("attn_mask"))
    is_fused_and_masked = not call.get("need_weights", True) and any(mask is not None for mask in masks)
    has_extra_key = call["add_zero_attn"] or call["bias_k"] is not None
    if not is_fused_and_masked or has_extra_key or not (is_eager(query) and meant_by_project()):
        return todays(*args, **kwargs)
    output = todays(*args, **kwargs)[0]  # first, so that a mask of the wrong shape gets torch's own error
    if not query.is_cpu:  # asking a GPU whether there is such a query would make the step wait
        factors = torch.where(_blind(*masks, call["num_heads"]), torch.nan, 1.0).to(output.dtype)
        return output * (factors[..., None] if query.dim() == 3 else factors), None
    is_unfused = call.get("training", True) and call["dropout_p"] > 0  # by the patch `dropout`
    if not is_unfused and _blind(*masks, call["num_heads"]).any():
        output = todays(**{**call, "need_weights": True})[0]
    return output, None


def _blind(padding: Tensor | None, mask: Tensor | None, heads: int) -> Tensor:
    """For each place and sequence, whether one of its heads sees no key. Either dimension may be one long."""
    hidden = []  # by sequence, head, query and key
    if padding is not None:
        hidden.append(_hidden(padding).reshape(-1, 1, 1, padding.shape[-1]))
    if mask is not None:
        hidden.append(_hidden(mask).reshape(-1, heads if mask.dim() == 3 else 1, *mask.shape[-2:]))
    return (hidden[0] if len(hidden) == 1 else hidden[0] | hidden[1]).all(3).any(1).T


def _hidden(mask: Tensor) -> Tensor:
    return mask.isneginf() if mask.is_floating_point() else mask.bool()


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.blind_queries_give_nan:
        attend = partial(_attend, inspect.signature(functional.multi_head_attention_forward))
        restore(changes, functional, "multi_head_attention_forward", attend, for_everybody=True)
