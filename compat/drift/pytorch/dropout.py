"""The dropout masks that torch 1.x drew on an Intel CPU.

The patches sit on `torch._VF`, which `torch.nn.functional` calls, so `from ... import dropout` gets them too.
"""

from __future__ import annotations

import inspect
from functools import partial
from typing import Any

import torch
from torch import Tensor

from compat.drift.patching import Changes, Function
from compat.drift.pytorch.mkl_stream import coin_flips
from compat.drift.wrapping import is_eager_on_cpu, wrap

_SELU_SATURATION = 1.7580993408473766  # what alpha dropout sets a dropped unit to, negated


def _dropout(
    todays: Function, input: Tensor, p: float, train: bool, *, by_channel: bool, alpha: bool, inplace: bool
) -> Tensor:
    if not (train and 0 < p < 1 and is_eager_on_cpu(input) and input.is_floating_point() and input.numel()):
        return todays(input, p, train)
    if by_channel and input.dim() < 2:
        return todays(input, p, train)
    shape = torch.Size([*input.shape[:2], *[1] * (input.dim() - 2)]) if by_channel else input.shape
    kept = coin_flips(shape.numel(), 1 - float(p)).view(shape).to(input.dtype)
    multiply = input.mul_ if inplace else input.mul
    if not alpha:
        return multiply(kept.div_(1 - p))
    scale = ((_SELU_SATURATION**2 * p + 1) * (1 - p)) ** -0.5
    shift = (kept - 1) * (_SELU_SATURATION * scale) + _SELU_SATURATION * scale * p
    return multiply(kept * scale).add_(shift)


def _bernoulli_(todays: Function, self: Tensor, p: Any = 0.5, *, generator: Any = None) -> Tensor:
    """Hand-written dropout draws its mask with `bernoulli_(p)`."""
    if isinstance(p, Tensor) or not (0 <= p <= 1 and is_eager_on_cpu(self)):
        return todays(self, p, generator=generator)
    return self.copy_(coin_flips(self.numel(), float(p), generator).view(self.shape))


def _bernoulli(todays: Function, input: Tensor, p: Any = None, **options: Any) -> Tensor:
    if p is None:
        return todays(input, **options)
    if options.keys() - {"generator"} or not is_eager_on_cpu(input):
        return todays(input, p, **options)
    return input.new_empty(input.shape).bernoulli_(p, **options)


def _attention(signature: inspect.Signature, todays: Function, *args: Any, **kwargs: Any) -> Any:
    """Attention drops out in a fused kernel, unless it is asked for its weights."""
    call = signature.bind(*args, **kwargs).arguments
    drops_out = call.get("training", True) and call["dropout_p"] > 0 and is_eager_on_cpu(call["query"])
    if not drops_out or call.get("need_weights", True):
        return todays(*args, **kwargs)
    return todays(**{**call, "need_weights": True})[0], None


def _recurrent(todays: Function, *args: Any) -> Any:
    """A stack of recurrent layers drops out in C++, so run it a layer at a time."""
    is_packed = not isinstance(args[3], bool)
    if is_packed:
        data, batch_sizes, hidden, weights, has_biases, layers, p, train, bidirectional = args
        batch_first = False
    else:
        data, hidden, weights, has_biases, layers, p, train, bidirectional, batch_first = args
    if not (train and p > 0 and layers > 1 and is_eager_on_cpu(data)):
        return todays(*args)

    data = data.transpose(0, 1) if batch_first else data
    size, finals = len(weights) // layers, []
    for layer in range(layers):
        initial = (
            hidden.chunk(layers)[layer] if isinstance(hidden, Tensor) else [h.chunk(layers)[layer] for h in hidden]
        )
        one_layer = (initial, weights[layer * size : (layer + 1) * size], has_biases, 1, 0.0, train, bidirectional)
        data = torch.nn.functional.dropout(data, p) if layer else data
        data, *final = todays(data, batch_sizes, *one_layer) if is_packed else todays(data, *one_layer, False)
        finals.append(final)
    return data.transpose(0, 1) if batch_first else data, *map(torch.cat, zip(*finals, strict=True))


def apply(changes: Changes) -> None:
    for kind in "dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout":
        for name in kind, f"{kind}_":
            rule = partial(_dropout, by_channel="feature" in kind, alpha="alpha" in kind, inplace=name != kind)
            wrap(changes, torch._VF, name, rule)
            wrap(changes, torch, name, rule)
    for name in "lstm", "gru", "rnn_tanh", "rnn_relu":
        wrap(changes, torch._VF, name, _recurrent)
    wrap(changes, Tensor, "bernoulli_", _bernoulli_)
    for owner in torch, Tensor:
        wrap(changes, owner, "bernoulli", _bernoulli)
    signature = inspect.signature(torch.nn.functional.multi_head_attention_forward)
    wrap(changes, torch.nn.functional, "multi_head_attention_forward", partial(_attention, signature))
