"""Dropout masks drawn from `torch.rand`, whose stream every torch shares. Those of its own kernels vary."""

from __future__ import annotations

import inspect
from functools import partial
from typing import Any

import torch

from ...drift.patching import Changes
from .intercept import intercept

_SATURATED_SELU = -1.7580993408473766


def steady_dropout(changes: Changes) -> None:
    for kind in "dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout":
        for name in kind, f"{kind}_":
            for owner in torch._VF, torch:
                intercept(changes, owner, name, partial(_drop, name))
    for name in "lstm", "gru", "rnn_tanh", "rnn_relu":
        intercept(changes, torch._VF, name, _layer_by_layer)
        table = getattr(torch.nn.modules.rnn, "_rnn_impls", {})  # nn.RNN looks its kernel up here
        if name.upper() in table:
            changes.on_undo(partial(table.__setitem__, name.upper(), table[name.upper()]))
            table[name.upper()] = getattr(torch._VF, name)
    intercept(changes, torch.Tensor, "bernoulli_", _flip_coins)
    intercept(changes, torch.nn.functional, "multi_head_attention_forward", _unfused_attention)


def _mask(shape: Any, chance: float, like: Any) -> Any:
    return (torch.rand(shape, dtype=torch.float32, device=like.device) < chance).to(like.dtype)


def _drop(name: str, original: Any, input: Any, p: float, train: bool) -> Any:
    if not (train and 0 < p < 1):
        return original(input, p, train)
    shape = [size if axis < 2 or "feature" not in name else 1 for axis, size in enumerate(input.shape)]
    kept = _mask(shape, 1 - p, input)
    if "alpha" in name:
        scale = ((1 - p) * (1 + p * _SATURATED_SELU**2)) ** -0.5
        output = (input * kept + _SATURATED_SELU * (1 - kept - p)) * scale
    else:
        output = input * (kept / (1 - p))
    return input.copy_(output) if name.endswith("_") else output


def _flip_coins(original: Any, tensor: Any, p: Any = 0.5, *, generator: Any = None) -> Any:
    if generator is not None or isinstance(p, torch.Tensor) or not 0 <= p <= 1:
        return original(tensor, p, generator=generator)
    return tensor.copy_(_mask(tensor.shape, p, tensor))


def _unfused_attention(original: Any, *args: Any, **kwargs: Any) -> Any:
    """Attention calls `dropout` only when it is asked for its weights."""
    given = inspect.signature(original).bind(*args, **kwargs).arguments
    if given.get("need_weights", True) or not (given.get("training", True) and given["dropout_p"]):
        return original(*args, **kwargs)
    return original(**{**given, "need_weights": True})[0], None


def _layer_by_layer(original: Any, values: Any, *args: Any) -> Any:
    """A recurrent stack drops out between its layers in C++."""
    is_packed = not isinstance(args[2], bool)
    lengths, layout = (args[:1], ()) if is_packed else ((), args[-1:])
    state, weights, has_biases, layers, p, train, bidirectional = args[1:] if is_packed else args[:-1]
    if not (train and p and layers > 1):
        return original(values, *args)
    each, last_states = len(weights) // layers, []
    for layer in range(layers):
        if layer:
            values = torch.nn.functional.dropout(values, p)
        first = state.chunk(layers)[layer] if torch.is_tensor(state) else [s.chunk(layers)[layer] for s in state]
        own = weights[layer * each : (layer + 1) * each]
        values, *last = original(values, *lengths, first, own, has_biases, 1, 0.0, train, bidirectional, *layout)
        last_states.append(last)
    return (values, *(torch.cat(parts) for parts in zip(*last_states)))
