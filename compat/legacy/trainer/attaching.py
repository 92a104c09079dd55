"""Tying a module, its loaders and its data module to a Trainer."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import lightning.pytorch

from compat.bridge.adapt.adapter import Adapted
from compat.diagnostics import warn_difference
from compat.errors import MisconfigurationException, user_error
from compat.legacy.trainer.changed_data import note_data
from compat.legacy.utilities.parsing import clean_namespace
from compat.loop.hooks.dispatch import defines

_SPLITS = ("train", "val", "test", "predict")


@dataclass
class _GivenLoader:
    """Takes the place of a module's `*_dataloader` method."""

    dataloader: Any
    replaced: Any = None  # what the module's instance held under that name
    patch_loader_code = ""  # the mark by which old code knows such a stand-in

    def __call__(self) -> Any:
        return self.dataloader


def attach(trainer: Any, model: Any, datamodule: Any, loaders: Mapping[str, Any]) -> None:
    """`loaders` has a key for each split that the call uses."""
    release = trainer._release
    if not isinstance(model, lightning.pytorch.LightningModule):
        raise user_error(TypeError(f"{model!r:.60} is no LightningModule. Pass an instance of a subclass of that."))
    if isinstance(model, Adapted):
        raise MisconfigurationException("compat.adapt is for Lightning 2's Trainer. Give this one the module itself.")
    trainer.automatic_optimization = trainer._optimizes_automatically and model.automatic_optimization
    if not trainer.automatic_optimization and len(trainer._plan.devices_of(trainer.local_rank)) > 1:
        raise MisconfigurationException("Under dp each replica would step the optimizers itself. Use ddp instead.")
    _attach_data(trainer, model, datamodule, loaders)
    note_data(trainer, model, datamodule, loaders)
    if "train" in loaders:
        # The releases also kept what they had when given something new. That was an ignored request.
        given, before = (model, datamodule, *loaders.values()), trainer._last_fitted
        trainer._last_fitted = () if trainer.tuner.is_running else given
        trainer._fits_again = bool(before and trainer._last_fitted) and all(map(operator.is_, given, before))
        trainer._fits_module_again = bool(before and trainer._last_fitted) and before[0] is model
        trainer._fits_another_module = bool(before and trainer._last_fitted) and before[0] is not model
        trainer._loaded_in_epoch.pop("train", None)

    trainer._module, model.trainer = model, trainer
    if not trainer.tuner.is_running:
        trainer._take_modules_callbacks(model)
    if release.callbacks_can_log:
        for callback in trainer.callbacks:
            vars(callback).update(log=model.log, log_dict=model.log_dict)
    if "val" in loaders:
        _drop_validation_loaders(trainer, (model, datamodule, loaders["val"]), is_fit="train" in loaders)
    vars(model).pop("logger", None)  # from here on it is the Trainer's
    if release.strips_unpicklable_hparams and hasattr(model, "hparams"):
        clean_namespace(model.hparams)


def take_loaders_back(trainer: Any, model: Any) -> None:
    """Where the release gave the module its own methods again."""
    if trainer._release.given_loaders_replace_methods != "until_teardown":
        return
    for name in (f"{split}_dataloader" for split in _SPLITS):
        if isinstance(given := vars(model).get(name), _GivenLoader):
            del vars(model)[name]
            if given.replaced is not None:
                vars(model)[name] = given.replaced


def _drop_validation_loaders(trainer: Any, given: tuple[Any, ...], *, is_fit: bool) -> None:
    """Unless the release kept them from the last call, and this one brings nothing new. [v1_rare_meetings]"""
    before, trainer._last_validated = trainer._last_validated, given
    if is_fit and trainer.train_dataloader is not None:
        is_same = trainer._fits_again
    else:
        is_same = bool(before) and all(new is None or new is old for new, old in zip(given, before, strict=True))
    is_kept = is_same and "val" in trainer._release.second_fit_keeps_loaders
    if not is_kept and (trainer._release.each_fit_loads_validation or not is_fit):
        trainer.val_dataloaders = None


def _attach_data(trainer: Any, model: Any, datamodule: Any, loaders: Mapping[str, Any]) -> None:
    sources: dict[str, Any] = {split: _GivenLoader(each) for split, each in loaders.items() if each is not None}
    if sources and datamodule is not None:
        raise MisconfigurationException("Give either loaders or a datamodule, not both.")
    own = getattr(model, "datamodule", None)
    if datamodule is None and not sources and isinstance(own, lightning.pytorch.LightningDataModule):
        datamodule = own
    if datamodule is not None:
        names = {split: f"{split}_dataloader" for split in _SPLITS}
        sources = {split: getattr(datamodule, name) for split, name in names.items() if defines(datamodule, name)}
        if defines(datamodule, "transfer_batch_to_device"):
            vars(model)["transfer_batch_to_device"] = datamodule.transfer_batch_to_device
        trainer.datamodule, datamodule.trainer = datamodule, trainer

    replaces = trainer._release.given_loaders_replace_methods
    if replaces != "never":
        for split, source in sources.items():
            if replaces == "until_teardown" and isinstance(source, _GivenLoader):
                earlier = vars(model).get(f"{split}_dataloader")
                source.replaced = earlier.replaced if isinstance(earlier, _GivenLoader) else earlier
            vars(model)[f"{split}_dataloader"] = source
    if replaces == "for_good":
        return
    if "train" in loaders and not (trainer.tuner.is_running and not sources):
        trainer._loader_sources = sources
    else:  # a later call may lean on what the fit was given, where the module has nothing of its own
        earlier = trainer._loader_sources
        kept = {split: each for split, each in earlier.items() if not defines(model, f"{split}_dataloader")}
        overfits_on_it = trainer.overfit_batches > 0 and isinstance(kept.get("train"), _GivenLoader)
        if overfits_on_it and replaces == "until_teardown" and not trainer.tuner.is_running:
            warn_difference(
                f"With overfit_batches, release {trainer._release.version} looked in vain for the training loader that "
                "the fit was given, and could evaluate nothing. Here that loader is used."
            )
        trainer._loader_sources = (earlier if trainer.tuner.is_running else kept) | sources
