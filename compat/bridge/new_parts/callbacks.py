"""The Lightning 2 callbacks of an old Trainer."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping, Sequence
from types import UnionType
from typing import Any

from lightning.pytorch import callbacks as stock

from compat.bridge.new_parts.trainer_view import TrainerView
from compat.errors import MisconfigurationException
from compat.loop.hooks.dispatch import defines
from compat.loop.state import LoopState

_STEPS_KEY = "optimizer_steps"
# Each of these drives or rewrites the stock loops.
_NEED_THE_STOCK_LOOP = (
    stock.StochasticWeightAveraging,
    stock.BatchSizeFinder,
    stock.LearningRateFinder,
    stock.BasePredictionWriter,
    stock.ThroughputMonitor,
    stock.SpikeDetection,
)


class ModernCallbacks:
    def __init__(self, trainer: LoopState) -> None:
        self.view = TrainerView(trainer)
        self.callbacks: list[stock.Callback] = []
        self.has_new_arguments = False

    def take_from(self, given: Iterable[Any]) -> list[Any]:
        """Keep the Lightning 2 callbacks among `given`, and return the rest."""
        rest = []
        for callback in given:
            if isinstance(callback, _NEED_THE_STOCK_LOOP):
                raise MisconfigurationException(
                    f"Lightning 2's {type(callback).__name__} cannot work under the old Trainer. "
                    "Give it to Lightning 2's Trainer, with compat.adapt(module)."
                )
            if isinstance(callback, type | Iterable) and not hasattr(type(callback), "on_train_start"):
                raise MisconfigurationException(
                    f"{callback!r} is not a callback, so none of its hooks would run. Pass `callbacks` a flat list of "
                    "instances, as in callbacks=[MyCallback()]."
                )
            if not isinstance(callback, stock.Callback):
                rest.append(callback)
            elif not any(callback is each for each in self.callbacks):
                self.callbacks.append(callback)
        self.callbacks.sort(key=lambda callback: isinstance(callback, stock.Checkpoint))
        return rest

    def take_from_module(self, module: Any) -> list[Any]:
        """Keep Lightning 2's callbacks from `configure_callbacks`, replacing any of their class.

        Return the old ones.
        """
        given = (module.configure_callbacks() if defines(module, "configure_callbacks") else None) or []
        given = list(given) if isinstance(given, Sequence) else [given]
        self.callbacks = [each for each in self.callbacks if type(each) not in map(type, given)]
        return self.take_from(given)

    def states(self) -> list[dict[str, Any]]:
        return [callback.state_dict() for callback in self.callbacks]

    def load_states(self, states: Iterable[dict[str, Any]]) -> None:
        for callback, state in zip(self.callbacks, states, strict=False):
            if state:
                vars(callback).update({name: state[name] for name in ("dirpath",) if name in state})
                callback.load_state_dict(state)

    def of_kind(self, kind: type | UnionType) -> list[Any]:
        return [each for each in self.callbacks if isinstance(each, kind)]

    @property
    def savers(self) -> list[Any]:
        return self.of_kind(stock.ModelCheckpoint)

    def save(self, checkpoint: dict[str, Any], module: Any, datamodule: Any, *, weights_only: bool) -> None:
        if hasattr(datamodule, "state_dict") and datamodule.state_dict():
            checkpoint[type(datamodule).__qualname__] = datamodule.state_dict()
        if self.callbacks and not weights_only:
            states = {each.state_key: state for each in self.callbacks if (state := each.state_dict())}
            checkpoint["callbacks"] = {**checkpoint.get("callbacks", {}), **states}
            checkpoint[_STEPS_KEY] = self.view.optimizer_steps
            for callback in self.callbacks:
                callback.on_save_checkpoint(self.view, module, checkpoint)  # type: ignore[arg-type]

    def restore(self, checkpoint: Mapping[str, Any], module: Any, datamodule: Any) -> None:
        if datamodule is not None and type(datamodule).__qualname__ in checkpoint:
            datamodule.load_state_dict(checkpoint[type(datamodule).__qualname__])
        self.view.optimizer_steps = checkpoint.get(_STEPS_KEY, checkpoint["global_step"])
        for callback in self.callbacks:
            callback.on_load_checkpoint(self.view, module, checkpoint)  # type: ignore[arg-type]
            state = (checkpoint.get("callbacks") or {}).get(callback.state_key)
            if state:
                callback.load_state_dict(copy.deepcopy(state))
