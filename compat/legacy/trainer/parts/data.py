"""Tying a module, its loaders and its data module to a Trainer, and what its earlier calls were given."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

import lightning.pytorch

from compat.bridge.adapt.adapter import Adapted
from compat.diagnostics import warn_difference
from compat.errors import MisconfigurationException, user_error
from compat.legacy.utilities.parsing import clean_namespace
from compat.loop.data.loading import ROLES
from compat.loop.hooks.dispatch import defines

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


@dataclass
class _GivenLoader:
    """Takes the place of a module's `*_dataloader` method."""

    dataloader: Any
    replaced: Any = None  # what the module's instance held under that name
    patch_loader_code = ""  # the mark by which old code knows such a stand-in

    def __call__(self) -> Any:
        return self.dataloader


class Data:
    def __init__(self, trainer: Trainer) -> None:
        self._trainer, self._release = trainer, trainer._release
        self._last_fitted: tuple[Any, ...] = ()  # the module and the data that `fit` was last given
        self._last_validated: tuple[Any, ...] = ()  # the same for validation, in a fit or alone
        self._sources: dict[str, Any] = {}  # by split: the loader, data module or module that was last given
        self.fits_again = False  # with the same module and data
        self.fits_module_again = self.fits_another_module = False

    def attach(self, model: Any, datamodule: Any, loaders: Mapping[str, Any]) -> None:
        """`loaders` has a key for each split that the call uses."""
        trainer, release = self._trainer, self._release
        if not isinstance(model, lightning.pytorch.LightningModule):
            raise user_error(
                TypeError(f"{model!r:.60} is not a LightningModule. Pass an instance of your LightningModule subclass.")
            )
        if isinstance(model, Adapted):
            raise MisconfigurationException(
                "compat.adapt is for Lightning 2's Trainer. Pass the module itself to the old Trainer."
            )
        was_automatic = trainer.automatic_optimization is not False
        trainer.automatic_optimization = trainer._optimizes_automatically and model.automatic_optimization
        if release.step_counts == "optimizer_steps" and was_automatic != bool(trainer.automatic_optimization):
            trainer._counters.optimization_mode_changed()
        if not trainer.automatic_optimization and len(trainer._hardware.plan.devices_of(trainer.local_rank)) > 1:
            raise MisconfigurationException(
                "Manual optimization does not work under dp, where each replica would step the optimizers itself. Use "
                "ddp instead."
            )
        self._attach_data(model, datamodule, loaders)
        self._warn_of_ignored_data(model, datamodule, loaders)
        if "train" in loaders:
            # The releases also kept what they had when given something new. That was an ignored request.
            given, before = (model, datamodule, *loaders.values()), self._last_fitted
            self._last_fitted = () if trainer.tuner.is_running else given
            is_refit = bool(before and self._last_fitted)
            self.fits_again = is_refit and all(map(operator.is_, given, before))
            self.fits_module_again = is_refit and before[0] is model
            self.fits_another_module = is_refit and before[0] is not model
            trainer._loaded_in_epoch.pop("train", None)

        trainer._module, model.trainer = model, cast(Any, trainer)
        if not trainer.tuner.is_running:
            trainer._callback_setup.take_from_module(model)
        if release.callbacks_can_log:
            for callback in trainer.callbacks:
                vars(callback).update(log=model.log, log_dict=model.log_dict)
        if "val" in loaders:
            self._drop_validation_loaders((model, datamodule, loaders["val"]), is_fit="train" in loaders)
        vars(model).pop("logger", None)  # from here on it is the Trainer's
        if release.strips_unpicklable_hparams and hasattr(model, "hparams"):
            clean_namespace(model.hparams)

    def take_loaders_back(self, model: Any) -> None:
        """Give the module its own `*_dataloader` methods back, if the release did."""
        if self._release.given_loaders_replace_methods != "until_teardown":
            return
        for name in (f"{split}_dataloader" for split in ROLES):
            if isinstance(given := vars(model).get(name), _GivenLoader):
                del vars(model)[name]
                if given.replaced is not None:
                    vars(model)[name] = given.replaced

    def _drop_validation_loaders(self, given: tuple[Any, ...], *, is_fit: bool) -> None:
        """Forget the validation loaders, unless the release kept them and this call brings no new data."""
        trainer = self._trainer
        before, self._last_validated = self._last_validated, given
        if is_fit and trainer.train_dataloader is not None:
            is_same = self.fits_again
        else:
            is_same = bool(before) and all(new is None or new is old for new, old in zip(given, before, strict=True))
        is_kept = is_same and "val" in self._release.second_fit_keeps_loaders
        if not is_kept and (self._release.each_fit_loads_validation or not is_fit):
            trainer.val_dataloaders = None

    def _attach_data(self, model: Any, datamodule: Any, loaders: Mapping[str, Any]) -> None:
        trainer = self._trainer
        sources: dict[str, Any] = {split: _GivenLoader(each) for split, each in loaders.items() if each is not None}
        if sources and datamodule is not None:
            raise MisconfigurationException("Give either loaders or a datamodule, not both.")
        own = getattr(model, "datamodule", None)
        if datamodule is None and not sources and isinstance(own, lightning.pytorch.LightningDataModule):
            datamodule = own
        if datamodule is not None:
            names = {split: f"{split}_dataloader" for split in ROLES}
            sources = {split: getattr(datamodule, name) for split, name in names.items() if defines(datamodule, name)}
            if defines(datamodule, "transfer_batch_to_device"):
                vars(model)["transfer_batch_to_device"] = datamodule.transfer_batch_to_device
            trainer.datamodule, datamodule.trainer = datamodule, trainer

        replaces = self._release.given_loaders_replace_methods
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
                    f"With overfit_batches, Lightning {self._release.version} could not find a training loader that "
                    "was passed to fit, and so evaluated nothing. This run evaluates on that loader."
                )
            trainer._loader_sources = (earlier if trainer.tuner.is_running else kept) | sources

    def _warn_of_ignored_data(self, model: Any, datamodule: Any, loaders: Mapping[str, Any]) -> None:
        """Warn of new data that the release would have ignored. Call this before the last call's data is replaced."""
        trainer = self._trainer
        if trainer.tuner.is_running:
            return
        for split in ("train", "val", "test"):
            if split not in loaders:
                continue
            source = next((each for each in (loaders[split], datamodule) if each is not None), model)
            earlier = self._sources.get(split)
            if source is trainer._module and earlier is not None:
                continue  # nothing was given
            self._sources = self._sources | {split: source}
            is_new = earlier is not None and source is not earlier
            if is_new and self._release_kept(split, is_fit="train" in loaders, is_argument=source is loaders[split]):
                warn_difference(
                    f"This call brings other {ROLES[split]} data than the Trainer's earlier call, and this run uses "
                    f"the new data. Lightning {self._release.version} could go on with the earlier loader instead, so "
                    "its numbers may differ. Use a new Trainer for each call to get the same numbers from both."
                )
            if is_new and split == "test":
                trainer.test_dataloaders = None

    def _release_kept(self, split: str, *, is_fit: bool, is_argument: bool) -> bool:
        trainer, release = self._trainer, self._release
        if split == "test":
            reloads_first = trainer.reload_dataloaders_every_epoch and release.reloads_before_evaluation
            return release.keeps_test_loaders and trainer.test_dataloaders is not None and not reloads_first
        held = trainer.train_dataloader if split == "train" else trainer.val_dataloaders
        is_reset = is_argument and release.new_loaders_reset_cached_ones
        if held is None or is_reset or not release.second_fit_keeps_loaders:
            return False
        if trainer.reload_dataloaders_every_epoch:
            return split == "train" and release.reloading_fit_keeps_loader  # for the first epoch
        sanity_check_reloads = is_fit and trainer.num_sanity_val_steps and not release.sanity_loads_after_its_hook
        return split in release.second_fit_keeps_loaders and not (split == "val" and sanity_check_reloads)
