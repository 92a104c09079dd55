"""Lightning 2's names for what the old Trainer knows, for code that is half way there."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from compat.bridge.new_parts import arguments as modern_arguments
from compat.bridge.new_parts.callbacks import Newcomers
from compat.bridge.schedulers import SchedulerConfigs
from compat.diagnostics import add_to_summary, warn_difference
from compat.legacy.renamed import also_named
from compat.legacy.trainer import arguments
from compat.legacy.trainer.callback_setup import CallbackSetup


class ModernNames(CallbackSetup):
    max_time: Any
    detect_anomaly: bool
    weights_summary: str | None

    sanity_checking = also_named("running_sanity_check")
    lightning_module = also_named("_module")

    def _settle_arguments(self, given: dict[str, Any]) -> None:
        release = self._release
        given = {name: arguments.as_plain(value) for name, value in given.items()}
        settings: dict[str, Any] = {}
        new_names = given.keys() & modern_arguments.modern_names() - release.signatures["Trainer"].defaults.keys()
        self._has_new_arguments = bool(new_names) and modern_arguments.is_written_out(given, release)
        if release.has_v1_arguments:
            given, settings = modern_arguments.translate_foreign(given, release)
        elif modern_arguments.is_written_out(given, release):
            later = sorted(given.keys() & modern_arguments.modern_names() - set(release.signatures["Trainer"].names))
            given, settings = modern_arguments.translate(given)
            if release.ignores_unknown_trainer_arguments and given.keys() <= _served_names(release):
                release = replace(release, ignores_unknown_trainer_arguments=False)
                if later:
                    warn_difference(
                        f"{', '.join(later)}: {release.version} ignored that, but here it has its later effect."
                    )
        vars(self).update(modern_arguments.NEW_SETTINGS | arguments.settle(given, release) | settings)

    def _sort_out_callbacks(self) -> None:
        """Lightning 2's callbacks are kept apart from `callbacks`, and take the place of the defaults of their kind."""
        self._newcomers = newcomers = Newcomers(self)
        newcomers.has_new_arguments = self._has_new_arguments
        given = self.callbacks if isinstance(self.callbacks, (list, tuple)) else [self.callbacks]
        self.callbacks = newcomers.take_from(each for each in given if each is not None)
        for name in ("checkpoint_callback", "early_stop_callback"):
            if not newcomers.take_from([getattr(self, name)]):
                setattr(self, name, False)
        if "max_time" not in self._release.signatures["Trainer"].names:
            newcomers.limit_time(self.max_time)
        if newcomers.savers and self.checkpoint_callback is True:
            self.checkpoint_callback = None
        if newcomers.stops_early and "early_stop_callback" not in self._given_arguments:
            self.early_stop_callback = False
        if newcomers.draws_a_bar:
            self.progress_bar_refresh_rate = 0
        if newcomers.shows_a_summary:
            self.weights_summary = None

    def _take_modules_callbacks(self, module: Any) -> None:
        kinds, old_style = set(map(type, self.callbacks)), self._newcomers.take_from_module(module)
        if "configure_callbacks" in self._release.module_hooks:
            self._merge_modules_callbacks(old_style)
        else:
            self.callbacks += [each for each in old_style if type(each) not in kinds]
        if self._newcomers.savers and (self._has_default_checkpoint or not self._has_old_checkpoint_callback()):
            self.callbacks = [each for each in self.callbacks if each is not self.checkpoint_callback]
            self.checkpoint_callback, self._has_default_checkpoint = self._newcomers.savers[0], False

    @property
    def log_dir(self) -> Any:
        first = next(iter(self.loggers), None)
        return getattr(first, "log_dir", None) or getattr(first, "save_dir", None) or self.default_root_dir

    @property
    def lr_scheduler_configs(self) -> SchedulerConfigs:
        return SchedulerConfigs(self)

    @property
    def estimated_stepping_batches(self) -> float:
        limit = math.inf if self.max_steps in (None, 0, -1) else self.max_steps or math.inf
        if self.max_epochs in (None, -1) and (limit == math.inf or not self._release.estimates_one_epoch):
            return limit
        if "train" not in self._loaded_in_epoch:  # by this fit
            self.reset_train_dataloader()  # type: ignore[attr-defined]
        if self.num_training_batches == math.inf:
            return self.max_steps or math.inf  # -1 where there is no limit
        rounded = math.ceil if self._release.steps_on_leftover_batches else math.floor
        steps = rounded(self.num_training_batches / self.accumulate_grad_batches) * max(self.max_epochs or 0, 1)
        if self.max_epochs in (None, -1) and steps < limit:
            add_to_summary(
                "quirk", f"estimated_stepping_batches gave one epoch's {steps} steps, not max_steps={limit}."
            )
        return min(steps, limit)


def _served_names(release: Any) -> set[str]:
    """What a release that ignored unknown names still takes: its own, and those that Lightning 2 has."""
    return {*release.signatures["Trainer"].names, *modern_arguments.modern_names()}
