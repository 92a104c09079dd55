"""`trainer.tuner`: the two searches, and acting on `auto_scale_batch_size` and `auto_lr_find`."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from compat.diagnostics import warn_difference
from compat.errors import MisconfigurationException, user_error
from compat.legacy.tuning.batch_size import scale_batch_size
from compat.legacy.tuning.lr_finder import LRFinder, lr_find
from compat.legacy.tuning.trial import attach
from compat.legacy.utilities.seed import isolate_rng
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

__all__ = ["Tuner"]

_DATA = ("train_dataloader", "val_dataloaders", "datamodule")
Options = dict[str, Any]


class Tuner:
    """Arguments by position are in the order of the active release."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self._release = active_release()

    @property
    def is_running(self) -> bool:
        """True during a trial fit. Scripts make tuners of their own, so the trainer keeps this."""
        return self.trainer._tuning.is_in_trial

    def lr_find(self, model: Any, *args: Any, **kwargs: Any) -> LRFinder | None:
        options = _by_name("lr_find", self._release.sweep_parameters, args, kwargs)
        if self._release.searches_go_through_tune:
            return self._tune_with("auto_lr_find", "lr_find", model, {"update_attr": False} | options)
        with self._random_state("lr_find"):
            return lr_find(self.trainer, model, **options)

    def scale_batch_size(self, model: Any, *args: Any, **kwargs: Any) -> int | None:
        options = _by_name("scale_batch_size", self._release.scaling_parameters, args, kwargs)
        if self._release.searches_go_through_tune:
            return self._tune_with("auto_scale_batch_size", "scale_batch_size", model, {"mode": "power"} | options)
        return scale_batch_size(self.trainer, model, **options)

    def _tune_with(self, switch: str, search: str, model: Any, options: Options) -> Any:
        data = {name: options.pop(name, None) for name in _DATA}
        setattr(self.trainer, switch, getattr(self.trainer, switch) or True)
        try:
            return self._tune(model, **data, **{f"{search}_kwargs": options})[search]
        finally:
            setattr(self.trainer, switch, False)

    def tune(self, model: Any, *args: Any, **kwargs: Any) -> Options | None:
        """Set the batch size and then the learning rate, as far as the Trainer's `auto_*` arguments ask."""
        results = self._tune(model, **_by_name("tune", self._release.tune_parameters, args, kwargs))
        return results if self._release.tune_returns_results else None

    def _tune(
        self,
        model: Any,
        scale_batch_size_kwargs: Options | None = None,
        lr_find_kwargs: Options | None = None,
        **data: Any,
    ) -> Options:
        trainer = self.trainer
        results: Options = {}
        with self._random_state("tune"):
            if trainer._active_run is None:  # a fit that tunes has seen to the data
                attach(trainer, model, **data)
                trainer._prepare_data()
            if trainer.auto_scale_batch_size and trainer.auto_lr_find and self._release.swept_within_scaling:
                warn_difference(
                    f"Lightning {active_release().version} swept the rate within each trial of a batch size, and "
                    "could leave that sweep running in the fit. In this run the rate is swept once, with the size "
                    "that was found."
                )
            if mode := trainer.auto_scale_batch_size:
                options: Options = {"mode": mode if isinstance(mode, str) else "power"}
                options |= scale_batch_size_kwargs or {}
                results["scale_batch_size"] = scale_batch_size(trainer, model, **data, **options)
            if trainer.auto_lr_find:
                results["lr_find"] = lr_find(trainer, model, **data, **{"update_attr": True, **(lr_find_kwargs or {})})
        return results

    def _random_state(self, call: str) -> AbstractContextManager[None]:
        return isolate_rng() if call in self._release.tuning_calls_that_restore_rng else nullcontext()


def _by_name(function: str, names: tuple[str, ...], args: tuple[Any, ...], kwargs: Options) -> Options:
    if len(args) > len(names):
        raise user_error(TypeError(f"{function} got too many arguments. After the model it takes {', '.join(names)}."))
    options = dict(**dict(zip(names, args, strict=False)), **kwargs)
    if (loaders := options.pop("train_dataloaders", None)) is not None:  # its name from 1.4
        options["train_dataloader"] = loaders
    evaluation = {name: options.pop(name) for name in ("method", "dataloaders") if name in options}
    if function == "scale_batch_size" and evaluation.get("method", "fit") != "fit":
        return options | evaluation
    if evaluation.get("method", "fit") != "fit" and function == "tune":
        return options | {"scale_batch_size_kwargs": {**(options.get("scale_batch_size_kwargs") or {}), **evaluation}}
    if evaluation.get("method", "fit") != "fit" or evaluation.get("dataloaders") is not None:
        raise MisconfigurationException(
            f'{function} works only on the training data here. Pass method="fit", and leave out `dataloaders`.'
        )
    return options
