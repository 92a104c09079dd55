"""`MultiheadAttention`: which parameters it had, how it read masks, and where the gradient of equal inputs went."""

from __future__ import annotations

import inspect
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.weak import WeakIdKeyDictionary

from compat.diagnostics import warn_difference, warn_user
from compat.drift.patching import Changes, Function, followed_by
from compat.drift.training.calls import meant_by_project, restore
from compat.drift.wrapping import is_eager, is_eager_on_cpu, wrap
from compat.releases.libraries.torch import TorchBehaviour

_FLAGS = (torch.bool, torch.uint8)

# The padding masks that one layer has turned into floats for the next.
_handed_on = WeakIdKeyDictionary()


def _output_with_bias(todays: type[nn.Linear], *args: Any, bias: bool = True, **kwargs: Any) -> nn.Linear:
    return todays(*args, bias=bias or meant_by_project(), **kwargs)  # type: ignore[misc]


def _add_unused_projection(self: Any) -> None:
    """The unused weight is in checkpoints, and a loop that initialises every parameter draws numbers for it."""
    if self.in_proj_weight is None and meant_by_project():
        unused = nn.Parameter(self.q_proj_weight.new_zeros(3 * self.embed_dim, self.embed_dim))
        others = {name: each for name, each in self._parameters.items() if name != "in_proj_weight"}
        self._parameters = {"in_proj_weight": unused, **others}


def _mask(
    old_torch: TorchBehaviour,
    todays: Function,
    mask: Any,
    mask_name: str,
    other_type: Any,
    other_name: str,
    target_type: Any,
    check_other: bool = True,
) -> Any:
    """Each layer passes its masks through here, and hands the result, which is added to scores, to the next."""
    if isinstance(mask, Tensor) and mask.is_floating_point():
        mask = mask.to(target_type) if torch.float64 in (mask.dtype, target_type) else mask
    elif isinstance(mask, Tensor):
        if mask_name.endswith("padding_mask"):
            is_added = old_torch.adds_integer_padding and other_type is None and mask.dtype not in _FLAGS
        else:
            is_added = old_torch.adds_every_mask
        mask = mask.to(target_type) if is_added and meant_by_project() else mask.bool()
    return todays(mask, mask_name, other_type, other_name, target_type, check_other)


def _misreading_floats(todays: Function, mask: Any, mask_name: str, *args: Any, **kwargs: Any) -> Any:
    result = todays(mask, mask_name, *args, **kwargs)
    if mask is None or not (mask_name.endswith("padding_mask") and is_eager_on_cpu(mask)) or mask in _handed_on:
        return result
    if mask.is_floating_point() and meant_by_project():
        if ((mask == 0) | mask.isneginf()).all():  # it may be a copy of what a layer made of a mask of `bool`
            warn_difference(
                "This attention layer got a padding mask of floats. On a CPU, torch 1.5 to 1.8 hid nothing for such a "
                "mask, but this run hides the positions that are -inf, so the numbers may differ. A mask of dtype "
                "`bool` hides the padding on every version."
            )
        else:
            warn_user(
                "A padding mask of floats hides nothing in this attention layer, as on a CPU with torch 1.5 to 1.8. "
                "To hide the padding, pass a mask of dtype `bool`."
            )
            result = torch.zeros_like(result)
    _handed_on[result] = True
    return result


def _attend(todays: Function, query: Tensor, key: Tensor, value: Tensor, *args: Any, **kwargs: Any) -> Any:
    mask = kwargs.get("attn_mask")
    if mask is not None and mask.dim() == 2 and len(mask) == 1:
        kwargs["attn_mask"] = mask.expand(len(query), -1)  # one row served every query
    if not (query is key and key is value) and not kwargs.get("use_separate_proj_weight") and meant_by_project():
        key, value = _merged(query, key, value)
    return todays(query, key, value, *args, **kwargs)


def _merged(query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
    """Inputs of equal values were taken for one, which got the whole gradient.

    That shows when a learnt position starts at zero.
    """
    if not (is_eager(query) and (key.requires_grad or value.requires_grad or query.requires_grad)):
        return key, value
    if (value_is_key := _are_equal(key, value)) is False:
        return key, value
    key_is_query = query is not key and _are_equal(query, key)
    merged = key if key_is_query is False else _either(key_is_query & value_is_key, query, key)
    return merged, _either(value_is_key, merged, value)


def _are_equal(one: Tensor, other: Tensor) -> Any:
    """A GPU's answer stays there, as a tensor, so that the step does not wait for it."""
    if one is other or one.shape != other.shape:
        return one is other
    return torch.equal(one, other) if one.is_cpu else (one == other).all()


def _either(condition: Tensor | bool, one: Tensor, other: Tensor) -> Tensor:
    if isinstance(condition, Tensor):
        return torch.where(condition, one, other)
    return one if condition else other


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    if old_torch.output_always_has_bias:
        layers: Any = inspect.getmodule(nn.MultiheadAttention)
        name = "NonDynamicallyQuantizableLinear"
        changes.replace(layers, name, partial(_output_with_bias, getattr(layers, name)))
    if old_torch.keeps_unused_projection:
        wrap(changes, nn.MultiheadAttention, "__init__", followed_by(_add_unused_projection))
    if old_torch.merges_equal_inputs:
        restore(changes, functional, "multi_head_attention_forward", _attend, for_everybody=True)
    if hasattr(functional, "_canonical_mask"):  # a private name, which a later torch may drop
        wrap(changes, functional, "_canonical_mask", partial(_mask, old_torch))
        if old_torch.misreads_float_padding:
            wrap(changes, functional, "_canonical_mask", _misreading_floats)
