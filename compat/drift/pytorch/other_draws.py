"""Warnings for the random draws that no patch reaches: those on a GPU, and those of scripted or traced layers."""

from __future__ import annotations

import re
from functools import partial
from typing import Any
from weakref import WeakSet

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from compat.diagnostics import warn_difference
from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap

# The operators that draw otherwise today, as a graph of TorchScript spells them.
_CHANGED_DRAWS = re.compile(r"aten::(\w*dropout|bernoulli|multinomial|lstm|gru|rnn_tanh|rnn_relu)_?\(")


def _is_seeded(generator: torch.Generator) -> bool:
    """`manual_seed` gives every device the same seed. One that torch chose itself has 53 random bits."""
    return generator.initial_seed() == torch.initial_seed() or generator.initial_seed() < 2**32


class _GpuWatch:
    """Looks at each step of an optimizer or a loader. A generator's seed and offset are on the host: nothing waits."""

    def __init__(self) -> None:
        self._has_warned = False

    def __call__(self, *_: Any) -> None:
        if torch.compiler.is_compiling() or self._has_warned or not torch.cuda.is_initialized():
            return
        if torch.cuda.is_current_stream_capturing():  # a generator refuses to be asked then
            return
        if any(each.get_offset() and _is_seeded(each) for each in torch.cuda.default_generators):
            self._has_warned = True
            warn_difference(
                "This seeded run draws random numbers on a GPU, as dropout does. Those numbers depend on the version "
                "of torch and on the model of the GPU, so the same seed may not repeat the original run exactly."
            )

    def before_batch(self, todays: Function, batches: Any) -> Any:
        """A run that only samples from a trained model has no optimizer."""
        if torch.cuda.is_initialized():
            self()
        return todays(batches)


def _call_scripted(seen: WeakSet[Any], todays: Function, module: Any, *args: Any, **kwargs: Any) -> Any:
    """A module is looked at once, in the first call that it gets in training."""
    if module in seen or not (getattr(module, "training", False) and torch.is_grad_enabled()):
        return todays(module, *args, **kwargs)
    seen.add(module)
    before = torch.get_rng_state()
    result = todays(module, *args, **kwargs)
    has_drawn = not torch.equal(before, torch.get_rng_state())
    if has_drawn and _CHANGED_DRAWS.search(str(getattr(module.forward, "inlined_graph", ""))):
        warn_difference(
            f"The scripted or traced {module.original_name} draws today's dropout masks or samples, which are not "
            "the old torch's. Train it without TorchScript to get those."
        )
    return result


def apply(changes: Changes) -> None:
    watch = _GpuWatch()
    changes.on_undo(register_optimizer_step_post_hook(watch).remove)
    changes.intercept(torch.utils.data.dataloader._BaseDataLoaderIter, "__next__", watch.before_batch)
    wrap(changes, torch.jit.ScriptModule, "__call__", partial(_call_scripted, WeakSet()))
