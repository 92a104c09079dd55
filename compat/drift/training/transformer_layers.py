"""A layer of the user's own in torch's stacks, which today pass it `is_causal` and look into its `self_attn`.

Only such a stack changes its class, so that TorchScript still compiles the others.
The blocks that a subclass of torch's layers overrides get no such hint either.
"""

from __future__ import annotations

import inspect
from functools import partial, wraps
from typing import Any

from torch import nn

from compat.drift.patching import Changes, Function, followed_by
from compat.drift.wrapping import wrap
from compat.releases.libraries.torch import TorchBehaviour


class TransformerEncoder(nn.TransformerEncoder):
    def forward(self, src: Any, mask: Any = None, src_key_padding_mask: Any = None, is_causal: Any = None) -> Any:
        for layer in self.layers:
            src = layer(src, src_mask=mask, src_key_padding_mask=src_key_padding_mask)
        return src if self.norm is None else self.norm(src)


class TransformerDecoder(nn.TransformerDecoder):
    def forward(
        self,
        tgt: Any,
        memory: Any,
        tgt_mask: Any = None,
        memory_mask: Any = None,
        tgt_key_padding_mask: Any = None,
        memory_key_padding_mask: Any = None,
        tgt_is_causal: Any = None,
        memory_is_causal: bool = False,
    ) -> Any:
        masks = {"tgt_mask": tgt_mask, "memory_mask": memory_mask}
        paddings = {"tgt_key_padding_mask": tgt_key_padding_mask, "memory_key_padding_mask": memory_key_padding_mask}
        for layer in self.layers:
            tgt = layer(tgt, memory, **masks, **paddings)
        return tgt if self.norm is None else self.norm(tgt)


def _is_from_before_the_hints(method: Function) -> bool:
    """The hints only repeat what the masks say, so nothing is lost without them."""
    return not any(name.endswith("is_causal") for name in inspect.signature(method).parameters)


def _drop_hints_of_stack(changes: Changes, plain: type, stack: Any) -> None:
    if not any(_is_from_before_the_hints(layer.forward) for layer in stack.layers):
        return
    own = type(stack)
    if own is plain.__base__:
        stack.__class__ = plain
    elif not issubclass(own, plain):  # a subclass of the user's, whose `super().forward` has to reach the plain one
        child = next(each for each in own.__mro__ if plain.__base__ in each.__bases__)
        changes.on_undo(partial(setattr, child, "__bases__", child.__bases__))
        child.__bases__ = tuple(plain if base is plain.__base__ else base for base in child.__bases__)


def _without_hint(block: Function, count: int) -> Function:
    @wraps(block)
    def call(*args: Any, is_causal: bool = False, **kwargs: Any) -> Any:
        return block(*args[:count], **kwargs)

    del call.__wrapped__  # so that it shows its own signature, and is not wrapped again
    return call


def _drop_hints_of_blocks(changes: Changes, layer: Any) -> None:
    for name, count in ("_sa_block", 4), ("_mha_block", 5):
        block = getattr(type(layer), name, None)
        if block is not None and _is_from_before_the_hints(block) and _is_called_by_torch(layer):
            changes.replace(type(layer), name, _without_hint(block, count))


def _is_called_by_torch(layer: nn.Module) -> bool:
    """A layer with a `forward` of its own may pass its blocks anything."""
    return type(layer).forward in (nn.TransformerEncoderLayer.forward, nn.TransformerDecoderLayer.forward)


def _copied_with_relu(todays: Function, layer: Any, state: dict[str, Any]) -> None:
    """A stack is made of copies, and a copy's `relu` hid an activation that was given as a module."""
    todays(layer, {"activation": nn.functional.relu, **state})
    if layer.activation is nn.functional.relu:
        layer.activation_relu_or_gelu = 1


def apply(changes: Changes, old_torch: TorchBehaviour) -> None:
    for plain in TransformerEncoder, TransformerDecoder:
        wrap(changes, plain.__base__, "__init__", followed_by(partial(_drop_hints_of_stack, changes, plain)))
    for layer in nn.TransformerEncoderLayer, nn.TransformerDecoderLayer:
        wrap(changes, layer, "__init__", followed_by(partial(_drop_hints_of_blocks, changes)))
    if old_torch.stacks_lose_activation_module:
        wrap(changes, nn.TransformerEncoderLayer, "__setstate__", _copied_with_relu)
