"""Today's encoders take a fused path in evaluation. It zeroes padded places, and takes any mask for yes or no.

So a mean over a padded sequence changes, and a mask of added scores gives NaN. The path is switched off.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from compat.drift.patching import Changes, Function
from compat.drift.rerouting import reroute, set_default
from compat.releases.libraries.torch import TorchBehaviour


def _dropping_padding(
    todays: Function, self: Any, src: Any, mask: Any = None, src_key_padding_mask: Any = None, is_causal: Any = None
) -> Tensor:
    """What nested tensors gave: zeros for padding, and no more places than the longest sequence has."""
    if mask is not None or src_key_padding_mask is None or not _would_nest(self, src):
        return todays(self, src, mask, src_key_padding_mask, is_causal)
    padding = src_key_padding_mask.bool()
    if self.mask_check and (padding[:, :-1] > padding[:, 1:]).any():
        return todays(self, src, mask, src_key_padding_mask, is_causal)
    for layer in self.layers:
        src = layer(src, src_key_padding_mask=padding)
    src = src.masked_fill(padding[..., None], 0.0)[:, : int((~padding).sum(1).max())]
    return src if self.norm is None else self.norm(src)


def _would_nest(encoder: Any, src: Any) -> bool:
    is_asked = getattr(encoder, "use_nested_tensor", False) and not torch.compiler.is_compiling()
    return is_asked and _only_infers(encoder.layers[0], src) and not torch.is_autocast_enabled()


def _only_infers(layer: nn.Module, input: Any) -> bool:
    if layer.training or not isinstance(input, Tensor) or input.dim() != 3 or input.is_nested:
        return False
    return not (torch.is_grad_enabled() and any(each.requires_grad for each in (input, *layer.parameters())))


def _was_fused(old_torch: TorchBehaviour, attention: Any) -> bool:
    if old_torch.fuses_norm_first and (attention.num_heads % 2 or torch.is_autocast_enabled()):
        return False
    return attention.batch_first and attention._qkv_same_embed_dim


def _encoder_layer(
    old_torch: TorchBehaviour,
    todays: Function,
    self: Any,
    src: Any,
    src_mask: Any = None,
    src_key_padding_mask: Any = None,
    is_causal: bool = False,
) -> Any:
    """The first fused paths took a padding mask of numbers for yes or no, though training added it to the scores."""
    if (
        src_key_padding_mask is not None
        and src_mask is None
        and _only_infers(self, src)
        and _was_fused(old_torch, self.self_attn)
        and self.activation_relu_or_gelu
        and (old_torch.fuses_norm_first or not self.norm_first)
    ):
        src_key_padding_mask = src_key_padding_mask.bool()
    return todays(self, src, src_mask, src_key_padding_mask, is_causal)


def _attention(
    old_torch: TorchBehaviour,
    todays: Function,
    self: Any,
    query: Any,
    key: Any,
    value: Any,
    key_padding_mask: Any = None,
    need_weights: bool = True,
    attn_mask: Any = None,
    *args: Any,
    **kwargs: Any,
) -> Any:
    if (
        key_padding_mask is not None
        and attn_mask is None
        and query is key is value
        and _only_infers(self, query)
        and _was_fused(old_torch, self)
        and not (self.dropout or self.add_zero_attn or self.bias_k is not None)
    ):
        key_padding_mask = key_padding_mask.bool()
    return todays(self, query, key, value, key_padding_mask, need_weights, attn_mask, *args, **kwargs)


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    drops_padding = old_torch.drops_padding
    if drops_padding == "todays":
        return
    changes.on_undo(partial(torch.backends.mha.set_fastpath_enabled, torch.backends.mha.get_fastpath_enabled()))
    torch.backends.mha.set_fastpath_enabled(False)
    if drops_padding != "by_default":
        set_default(changes, nn.TransformerEncoder.__init__, "enable_nested_tensor", False)
    if drops_padding != "never":
        reroute(changes, nn.TransformerEncoder, "forward", _dropping_padding, only_adds=True)
        reroute(changes, nn.TransformerEncoderLayer, "forward", partial(_encoder_layer, old_torch), only_adds=True)
        reroute(changes, nn.MultiheadAttention, "forward", partial(_attention, old_torch), only_adds=True)
