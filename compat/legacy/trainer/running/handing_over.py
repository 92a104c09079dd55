"""Sending optimizers that the script's own process has configured to the ranks that it spawns."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import TYPE_CHECKING, Any

import torch

from compat.legacy.trainer.checkpoints.saving import schedulers_of
from compat.legacy.utilities.parsing import is_picklable
from compat.legacy.utilities.seed import isolate_rng
from compat.loop.context import RunContext
from compat.loop.optimization import optimizers
from compat.loop.optimization.held_optimizers import HeldOptimizers

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


class OptimizersInTransit:
    """They are pickled with the Trainer, as in the releases, which failed where that loses or cannot hold something.

    In that case each rank configures its own, and loads the states of the parent's.
    """

    def __init__(self) -> None:
        self._states: list[Any] | None = None

    @contextmanager
    def leaving(self, trainer: Trainer) -> Iterator[None]:
        if not trainer._is_fitting or _survive_pickling(trainer):
            yield
            return
        self._states = [each.state_dict() for each in _stateful(trainer)]
        kept = trainer.optimizers, trainer._schedulers, trainer._held_optimizers
        trainer.optimizers, trainer._schedulers, trainer._held_optimizers = [], [], HeldOptimizers()
        try:
            yield
        finally:
            trainer.optimizers, trainer._schedulers, trainer._held_optimizers = kept

    def arrive(self, run: RunContext[Trainer]) -> bool:
        """Take the optimizers over in a spawned rank. Returns True if they had to be configured anew."""
        if self._states is None:
            return False
        trainer = run.trainer
        with isolate_rng():
            configured = optimizers.configure(run.module, run.release)
        trainer.optimizers, trainer._schedulers, trainer.optimizer_frequencies = configured
        for each, state in zip(_stateful(trainer), self._states, strict=True):
            each.load_state_dict(deepcopy(state))  # It arrives in memory that all ranks share.
        return True


def _stateful(trainer: Trainer) -> list[Any]:
    return [each for each in (*trainer.optimizers, *schedulers_of(trainer)) if hasattr(each, "state_dict")]


def _survive_pickling(trainer: Trainer) -> bool:
    """torch pickles none of the attributes that an optimizer's subclass adds, and no `LambdaLR` with a lambda."""
    stock = vars(torch.optim.SGD([torch.zeros(1)], lr=1)).keys() | {"step", "_opt_called"}
    for optimizer in trainer.optimizers:
        if vars(optimizer).keys() - stock and not type(optimizer).__module__.startswith("torch."):
            return False
    return is_picklable(trainer._schedulers)
