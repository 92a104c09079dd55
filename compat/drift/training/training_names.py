"""Names under `torch.nn` and `torch.optim` that copied layers, subclasses and old libraries use."""

from __future__ import annotations

import collections.abc
import sys
from importlib import import_module
from typing import Any

import torch
from torch import Tensor, nn

from compat.drift.patching import Changes


def _scaled_dot_product_attention(
    q: Tensor, k: Tensor, v: Tensor, attn_mask: Tensor | None = None, dropout_p: float = 0.0
) -> tuple[Tensor, Tensor]:
    scores = (q / q.shape[-1] ** 0.5) @ k.transpose(-2, -1)
    weights = (scores if attn_mask is None else scores + attn_mask).softmax(-1)
    weights = nn.functional.dropout(weights, dropout_p)
    return weights @ v, weights


def _pad_circular(input: Tensor, padding: list[int]) -> Tensor:
    return nn.functional.pad(input, padding, "circular")


def check_forward_input(self: Any, input: Tensor) -> None:
    if input.size(1) != self.input_size:
        raise RuntimeError(f"The cell takes inputs of width {self.input_size}, and got {input.size(1)}.")


def check_forward_hidden(self: Any, input: Tensor, hx: Tensor, hidden_label: str = "") -> None:
    if hx.size(0) != input.size(0) or hx.size(1) != self.hidden_size:
        raise RuntimeError(
            f"The state{hidden_label} must be [{input.size(0)}, {self.hidden_size}], and is {list(hx.shape)}."
        )


def apply(changes: Changes) -> None:
    optimizers = sys.modules["torch.optim.optimizer"]
    for owner, name, value in (
        (nn, "_VF", torch._VF),
        (nn.functional, "_scaled_dot_product_attention", _scaled_dot_product_attention),
        (nn.functional, "_pad_circular", _pad_circular),
        (nn.functional, "_infer_size", torch._C._infer_size),
        (nn.modules.module, "ModuleAttributeError", AttributeError),
        (nn.modules.utils, "container_abcs", collections.abc),
        (nn.RNNCellBase, "check_forward_input", check_forward_input),
        (nn.RNNCellBase, "check_forward_hidden", check_forward_hidden),
        (optimizers, "_params_t", optimizers.ParamsT),
        (optimizers, "container_abcs", collections.abc),
        (sys.modules["torch.optim.sgd"], "required", optimizers.required),
        (torch.optim.lr_scheduler, "SAVE_STATE_WARNING", "Save and load an optimizer together with its scheduler."),
    ):
        changes.add(owner, name, value)
    import_module("torch.optim._multi_tensor")  # `import torch` used to
