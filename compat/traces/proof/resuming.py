"""Keeping the first checkpoint that a run writes, and making another run of the script go on from it."""

from __future__ import annotations

import inspect
import json
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from ...drift.patching import Changes
from ..observer.intercept import intercept, intercept_hook
from ..observer.recorder import TRAINER_MODULES
from ..observer.trainers import AnyTrainer
from .orders import Orders

CHECKPOINT = "first.ckpt"

_HELPER = "ResumeFrom"  # the callback that `migrate` writes in the place of `resume_from_checkpoint`


class Resumer:
    def __init__(self, orders: Orders, answers: dict[str, Any]) -> None:
        """It answers with "saved_in_fit", the number of that call of `fit`, or "has_resumed" and "resumed_steps"."""
        self._orders, self._answers = orders, answers
        self._fits, self._is_fitting = 0, False
        earlier = orders.resumes_from and json.loads(Path(orders.resumes_from, orders.answers.name).read_bytes())
        self._resumed_fit = earlier["saved_in_fit"] if earlier else None

    def watch(self, changes: Changes) -> None:
        def imported(module: ModuleType) -> None:
            intercept(changes, module.Trainer, "fit", self._fit)
            intercept(changes, module.Trainer, "save_checkpoint", self._save)

        changes.when_imported(TRAINER_MODULES, imported)

    def _fit(self, fit: Any, trainer: AnyTrainer, /, *args: Any, **kwargs: Any) -> Any:
        if self._answers.get("has_resumed"):  # the script caught its end
            self._end()
        if self._is_fitting:
            return fit(trainer, *args, **kwargs)
        self._fits += 1
        if self._fits == self._resumed_fit:
            self._resume(fit, inspect.signature(fit).bind(trainer, *args, **kwargs))
        self._is_fitting = True
        try:
            return fit(trainer, *args, **kwargs)
        except SystemExit:  # `--steps` has ended it
            if self._wants_checkpoint and getattr(trainer, "checkpoint_callback", None) is not None:
                with suppress(Exception):  # the run is then proved without a resume, and the report says so
                    trainer.save_checkpoint(os.path.join(self._orders.tree, CHECKPOINT))
            raise
        finally:
            self._is_fitting = False

    @property
    def _wants_checkpoint(self) -> bool:
        return self._is_fitting and self._resumed_fit is None and "saved_in_fit" not in self._answers

    def _save(self, save: Any, trainer: AnyTrainer, /, *args: Any, **kwargs: Any) -> Any:
        answer = save(trainer, *args, **kwargs)
        given = inspect.signature(save).bind(trainer, *args, **kwargs).arguments
        path = str(given["filepath"])
        is_tuners = os.path.basename(path).startswith((".lr_find", ".scale_batch_size", "lr_find_temp", "temp_model"))
        if self._wants_checkpoint and not given.get("weights_only") and not is_tuners and os.path.isfile(path):
            shutil.copyfile(path, os.path.join(self._orders.folder, CHECKPOINT))
            self._answers["saved_in_fit"] = self._fits
        return answer

    def _resume(self, fit: Any, call: inspect.BoundArguments) -> None:
        """Ends the script once that fit is over, or has made the ordered steps."""

        def step(original: Any, /, *args: Any, **kwargs: Any) -> Any:
            if self._answers["resumed_steps"] == self._orders.steps:
                self._end()
            self._answers["resumed_steps"] += 1
            return original(*args, **kwargs)

        _point_at(os.path.join(str(self._orders.resumes_from), CHECKPOINT), call)
        self._answers["resumed_steps"], self._is_fitting = 0, True
        intercept_hook(Changes(), call.arguments["model"], "training_step", step)
        fit(*call.args, **call.kwargs)
        self._end()

    def _end(self) -> NoReturn:
        self._answers["has_resumed"] = True
        raise SystemExit(0)


def _point_at(checkpoint: str, call: inspect.BoundArguments) -> None:
    """Make a call of `fit` resume, in the way that the project itself would."""
    if "ckpt_path" not in call.arguments and "weights_only" in call.signature.parameters:
        callbacks = call.args[0].callbacks
        kinds = [each for each in _callback_classes() if each.__name__ == _HELPER]
        if kinds:
            callbacks[:] = [kinds[0](checkpoint), *(each for each in callbacks if type(each).__name__ != _HELPER)]
            return
        call.arguments["weights_only"] = False  # The code has no way to resume, and whoever added one would add this.
    call.arguments["ckpt_path"] = checkpoint


def _callback_classes() -> list[type]:
    package = sys.modules.get("lightning.pytorch")
    return [] if package is None else list(package.Callback.__subclasses__())
