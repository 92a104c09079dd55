"""The Trainer's `fit`, `test`, `validate` and `predict`, and the run that each starts."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from types import MappingProxyType
from typing import Any

import lightning.pytorch
import torch

from compat.bridge.new_parts.callbacks import Newcomers
from compat.bridge.new_parts.mixing import mix_in
from compat.bridge.optimizer import LightningOptimizer
from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException
from compat.launch.library_numbers import mention_changed_numbers
from compat.legacy.callbacks.early_stopping.base import Patience
from compat.legacy.module import plain
from compat.legacy.profilers import PassThroughProfiler
from compat.legacy.trainer import attaching, inspection
from compat.legacy.trainer.progress import Progress
from compat.legacy.trainer.routine import Routine
from compat.loop.context import RunContext
from compat.loop.evaluation import Evaluation
from compat.loop.fit import note_interrupt

_UNSAID = type("Default", (str,), {})("best")  # equal to the old default, but known from a "best" that was written out


class Calls(Progress):
    _active_run: RunContext | None = None
    _last_fitted: tuple[Any, ...] = ()  # the module and the data that `fit` was last given
    _last_validated: tuple[Any, ...] = ()  # the same for validation, in a fit or alone
    _release_would_test = False  # in place of a fit
    _fits_again = False  # with those same ones
    _fits_module_again = _fits_another_module = False
    _data_sources: Mapping[str, Any] = MappingProxyType({})  # by split: the loader, data module or module last given
    tuner: Any

    def fit(
        self,
        model: Any,
        train_dataloader: Any = None,
        val_dataloaders: Any = None,
        datamodule: Any = None,
        test_dataloaders: Any = None,
        *,
        train_dataloaders: Any = None,
        ckpt_path: Any = None,
    ) -> int | None:
        """Train `model`. Loaders given here take the place of its methods. The last two names came with 1.x."""
        train_dataloader = train_dataloaders if train_dataloader is None else train_dataloader
        if isinstance(train_dataloader, lightning.pytorch.LightningDataModule):
            train_dataloader, datamodule = None, train_dataloader
        if isinstance(test_dataloaders, (str, os.PathLike)):
            test_dataloaders, ckpt_path = None, test_dataloaders  # the fifth parameter from 1.6
        if (
            datamodule is not None
            and not self._release.has_data_modules
            and not hasattr(datamodule, "train_dataloader")
        ):
            test_dataloaders, datamodule = datamodule, None  # the fourth parameter of 0.7.1
        self._attach(model, datamodule, train=train_dataloader, val=val_dataloaders, test=test_dataloaders)
        if self._release_would_test:
            warn_difference(
                f"After a test, `fit` of release {self._release.version} only tested again. Here it trains."
            )
        if self.interrupted and self._release.interrupted_logs_stay:
            warn_difference(
                f"Release {self._release.version} mixed what an interrupted epoch had logged into the Trainer's next "
                "fit. Here that fit's values are its own."
            )
        self.interrupted = False
        self.should_stop = self.should_stop and self._release.stop_outlives_fit and not self.tuner.is_running
        if self.should_stop:
            warn_user(
                f"This Trainer was stopped before, so under {self._release.version} this fit ends as soon as it may. "
                "To train on, set trainer.should_stop = False first."
            )
        always_resumes_from = self.resume_from_checkpoint
        self.resume_from_checkpoint: Any = always_resumes_from if ckpt_path is None else ckpt_path
        try:
            with self._running("fit") as run:
                Routine(run, ckpt_path=self.resume_from_checkpoint).go(run.release.fit_stages)
        finally:
            self.should_stop = self.should_stop and not self.tuner.is_running
            if ckpt_path is not None:
                self.resume_from_checkpoint = always_resumes_from
        return 1 if self._release.fit_returns_one else None

    def test(
        self,
        model: Any = None,
        test_dataloaders: Any = None,
        ckpt_path: Any = _UNSAID,
        verbose: bool = True,
        datamodule: Any = None,
        *,
        dataloaders: Any = None,
    ) -> Any:
        """Test `model`, or else the one last fitted: from 0.8 with the weights of `ckpt_path`."""
        release, loaders = self._release, dataloaders if test_dataloaders is None else test_dataloaders
        if model is None and self._module is not None and release.test_rebuilds_module:
            best = getattr(self.checkpoint_callback, "best_model_path", "")
            if saved := best if ckpt_path in (_UNSAID, "best") else ckpt_path:
                model, ckpt_path = self._module.load_from_checkpoint(saved), None
        path = self._prepare("test", model, loaders, datamodule, ckpt_path)
        self._release_would_test |= (
            release.stays_in_test_mode if model is None else release.stays_in_test_mode_with_module
        )
        with self._running("test") as run:
            stages = run.release.test_stages if model is not None or release.test_loads_best_checkpoint else ("test",)
            if model is None and path is None and release.test_rebuilds_module:  # it did not go through fit
                stages = ("setup", "test", "teardown_test")
            loads = "best_weights" in stages or "restore_module" in stages
            return Routine(run, ckpt_path=path, verbose=verbose).go(stages if loads else ("best_weights", *stages))

    def validate(
        self,
        model: Any = None,
        dataloaders: Any = None,
        ckpt_path: Any = _UNSAID,
        verbose: bool = True,
        datamodule: Any = None,
        *,
        val_dataloaders: Any = None,
    ) -> Any:
        """One validation, as `test` does a test. Before 1.3, which added it, it takes the model as it stands."""
        has_stages = self._release.has_validate
        ckpt_path = None if ckpt_path is _UNSAID and not has_stages else ckpt_path
        loaders = dataloaders if val_dataloaders is None else val_dataloaders
        path = self._prepare("val", model, loaders, datamodule, ckpt_path)
        with self._running("validate") as run:
            stages = run.release.test_stages if has_stages else ("best_weights", "prepare_data", "setup", "test")
            return Routine(run, ckpt_path=path, verbose=verbose and has_stages).go(_with("validate", stages))

    def predict(
        self,
        model: Any = None,
        dataloaders: Any = None,
        datamodule: Any = None,
        return_predictions: bool | None = None,
        ckpt_path: Any = _UNSAID,
    ) -> Any:
        """What `predict_step` gives for each batch: a list, or one for each of several loaders."""
        release = self._release
        if not release.prediction_stages:
            raise MisconfigurationException(
                f"Trainer.predict came with 1.2, and this is {release.version}. Name the code's release with --release."
            )
        ckpt_path = None if ckpt_path is _UNSAID and not release.prediction_loads_best_checkpoint else ckpt_path
        path = self._prepare("predict", model, dataloaders, datamodule, ckpt_path)
        with self._running("predict") as run:
            stages = [stage for stage in _with("predict", run.release.test_stages) if stage != "teardown_test"]
            predictions = Routine(run, ckpt_path=path, returns=return_predictions is not False).go(stages)
            return None if return_predictions is False else predictions

    def run_evaluation(self, test_mode: bool = False, *, test: bool = False) -> tuple[list[Any], list[Any]]:
        """Validate, or test, the model as it stands."""
        with self._joining_run() as run:
            results = Evaluation(run, "test" if test_mode or test else "validation").go().returned
        return results, results

    def _prepare(self, split: str, model: Any, loaders: Any, datamodule: Any, ckpt_path: Any) -> Any:
        """Attach what an evaluation was given. Returns the checkpoint that it is to load, if any."""
        release = self._release
        if isinstance(loaders, lightning.pytorch.LightningDataModule):
            loaders, datamodule = None, loaders
        self._attach(self._require_model() if model is None else model, datamodule, **{split: loaders})
        is_unsaid = ckpt_path is _UNSAID or (ckpt_path is None and release.test_restores_checkpoint)
        if is_unsaid:
            return "best" if model is None and release.test_loads_best_checkpoint else None
        is_ignored = release.test_loads_best_checkpoint and not release.test_restores_checkpoint
        if model is not None and ckpt_path is not None and is_ignored and not self._newcomers.savers:
            warn_user(f"Release {release.version} ignores ckpt_path when it is given a model too.")
            return None
        return ckpt_path

    def _attach(self, model: Any, datamodule: Any, **loaders: Any) -> None:
        attaching.attach(self, model, datamodule, loaders)

    def _new_run(self, model: Any) -> RunContext:
        profiler = None if isinstance(self.profiler, PassThroughProfiler) else self.profiler
        plain.lend_old_base(model)
        run = RunContext(self, model, self._release, self._make_runtime(), self._board, profiler)
        if self.progress_bar_callback is not None and "on_validation_batch_end" not in self._release.callback_hooks:
            run.hooks.silent_listeners.append(self.progress_bar_callback)
        newcomers = Newcomers(self) if self.tuner.is_running else self._newcomers  # a trial has no callbacks
        mix_in(run, newcomers, is_plain_module=plain.is_plain(model))
        return run

    @contextmanager
    def _running(self, function: str) -> Iterator[RunContext]:
        """Tuning, and callbacks that test, start a run inside another."""
        outer, module = (self._active_run, self.testing, self._running_stage, self._board.catch_up), self._module
        outer_function = self._function
        try:
            run = self._new_run(module)
            inspection.require_parts(run, function)
            inspection.warn_of_old_hooks(run)
            mention_changed_numbers(at_once=True)
            inspection.warn_of_patched_loop(self, self._release)
            self._active_run, self.testing, self._status = run, function == "test", "running"
            self._function, self._running_stage = function, "train" if function == "fit" else function
            if run.journal is not None:
                run.journal.start_run(function)
            try:
                with torch.autograd.set_detect_anomaly(True) if self.detect_anomaly else nullcontext():
                    yield run
            except BaseException as error:
                with suppress(Exception):  # the first error is the one to report
                    if run.journal is not None and run.release.hook_log_counts == "live":
                        run.journal.show()
                is_survived = isinstance(error, KeyboardInterrupt) and self._release.interrupt_skips == "call"
                if is_survived:
                    note_interrupt(run)
                self._status = "interrupted" if self._release.state_has_parts else self._status
                run.hooks.on_exception(error)
                if not is_survived:
                    raise
        finally:
            self._active_run, self.testing, self._running_stage, self._board.catch_up = outer
            if self._active_run is None:
                plain.take_old_base_back(module)
            else:
                self._function = outer_function
        if self._active_run is None:
            self._status = "interrupted" if self.interrupted else "finished"

    @contextmanager
    def _joining_run(self, model: Any = None) -> Iterator[RunContext]:
        outer, catch_up = self._active_run, self._board.catch_up
        self._active_run = outer or self._new_run(self._require_model() if model is None else model)
        try:
            yield self._active_run
        finally:
            if outer is None:
                plain.take_old_base_back(self._active_run.module)
            self._active_run, self._board.catch_up = outer, catch_up

    def _wrapped(self, optimizer: Any) -> LightningOptimizer:
        known = vars(self).setdefault("_wrapped_optimizers", {})
        if isinstance(optimizer, LightningOptimizer):
            return optimizer
        if id(optimizer) not in known:
            known = self._wrapped_optimizers = {
                id(each): known[id(each)] for each in self.optimizers if id(each) in known
            }
            known[id(optimizer)] = LightningOptimizer(optimizer)
            known[id(optimizer)]._trainer = self
        return known[id(optimizer)]

    @property
    def lightning_optimizers(self) -> dict[int, LightningOptimizer]:
        return dict(enumerate(map(self._wrapped, self.optimizers)))

    def _agree_to_stop(self, wants_to: bool) -> bool:
        """Early stopping needed every rank's vote. Anything else may well have asked on one rank alone."""
        if self.world_size == 1 or self._active_run is None:
            return bool(wants_to)
        stops_early = self.enable_early_stop or any(isinstance(each, Patience) for each in self.callbacks)
        return self._active_run.runtime.agree(wants_to, unanimous=stops_early)


def _with(function: str, test_stages: tuple[str, ...]) -> list[str]:
    return [function if stage == "test" else stage for stage in test_stages]
