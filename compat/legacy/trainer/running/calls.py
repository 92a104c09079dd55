"""The Trainer's methods that start a run: `fit`, `test`, `validate` and `predict`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import lightning.pytorch

from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException
from compat.legacy.trainer.checkpoints.choosing_files import unasked_file
from compat.legacy.trainer.running.foresight import announce_refusals
from compat.legacy.trainer.running.runs import joining_run, running
from compat.legacy.trainer.running.stages import StageRunner
from compat.loop.evaluation import Evaluation
from compat.releases.behaviour.stages import RunStage

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

_UNSAID = type("Default", (str,), {})("best")  # equal to the old default, but known from a "best" that was written out
_BARE_VALIDATION: tuple[RunStage, ...] = ("best_weights", "prepare_data", "setup", "validate")


def fit(
    self: Trainer,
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
    if datamodule is not None and not self._release.has_data_modules and not hasattr(datamodule, "train_dataloader"):
        test_dataloaders, datamodule = datamodule, None  # the fourth parameter of 0.7.1
    self._data_sources.attach(
        model, datamodule, {"train": train_dataloader, "val": val_dataloaders, "test": test_dataloaders}
    )
    if self._release_would_test:
        warn_difference(
            f"After a test, `fit` of Lightning {self._release.version} only tested again, and trained nothing. In "
            "this run it trains."
        )
    if self.interrupted and self._release.interrupted_logs_stay:
        warn_difference(
            f"Lightning {self._release.version} mixed what an interrupted epoch had logged into the Trainer's next "
            "fit. This run keeps the two fits' metrics apart."
        )
    self.interrupted = False
    self.should_stop = self.should_stop and self._release.stop_outlives_fit and not self.tuner.is_running
    if self.should_stop:
        warn_user(
            f"This Trainer was stopped before, so under Lightning {self._release.version} this fit ends as soon as "
            "min_epochs and min_steps allow. To train on, set trainer.should_stop = False first."
        )
    always_resumes_from = self.resume_from_checkpoint
    self.resume_from_checkpoint = always_resumes_from if ckpt_path is None else ckpt_path
    try:
        with running(self, "fit") as run:
            announce_refusals(run)
            StageRunner(run, ckpt_path=self.resume_from_checkpoint).run(run.release.fit_stages)
    finally:
        self.should_stop = self.should_stop and not self.tuner.is_running
        if ckpt_path is not None:
            self.resume_from_checkpoint = always_resumes_from
    return 1 if self._release.fit_returns_one else None


def test(
    self: Trainer,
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
    path = _prepare(self, "test", model, loaders, datamodule, ckpt_path)
    self._release_would_test |= release.stays_in_test_mode if model is None else release.stays_in_test_mode_with_module
    with running(self, "test") as run:
        is_bare = model is None and not release.test_loads_best_checkpoint
        stages: Sequence[RunStage] = ("test",) if is_bare else run.release.test_stages
        if model is None and path is None and release.test_rebuilds_module:  # it did not go through fit
            stages = ("setup", "test", "teardown_test")
        loads = "best_weights" in stages or "restore_module" in stages
        return StageRunner(run, ckpt_path=path, verbose=verbose).run(stages if loads else ("best_weights", *stages))


def validate(
    self: Trainer,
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
    path = _prepare(self, "val", model, loaders, datamodule, ckpt_path)
    with running(self, "validate") as run:
        stages = _in_place_of_test("validate", run.release.test_stages) if has_stages else _BARE_VALIDATION
        return StageRunner(run, ckpt_path=path, verbose=verbose and has_stages).run(stages)


def predict(
    self: Trainer,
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
            f"Trainer.predict came with 1.2, and this run imitates Lightning {release.version}. Name the release that "
            "the code was written for with --release."
        )
    ckpt_path = None if ckpt_path is _UNSAID and not release.prediction_loads_best_checkpoint else ckpt_path
    path = _prepare(self, "predict", model, dataloaders, datamodule, ckpt_path)
    with running(self, "predict") as run:
        stages = [stage for stage in _in_place_of_test("predict", run.release.test_stages) if stage != "teardown_test"]
        predictions = StageRunner(run, ckpt_path=path, returns=return_predictions is not False).run(stages)
        return None if return_predictions is False else predictions


def run_evaluation(self: Trainer, test_mode: bool = False, *, test: bool = False) -> tuple[list[Any], list[Any]]:
    """Validate, or test, the model as it stands."""
    with joining_run(self) as run:
        results = Evaluation(run, "test" if test_mode or test else "validation").run().returned
    return results, results


def _prepare(self: Trainer, split: str, model: Any, loaders: Any, datamodule: Any, ckpt_path: Any) -> Any:
    """Attach what an evaluation was given. Returns the checkpoint that it is to load, if any."""
    release = self._release
    if isinstance(loaders, lightning.pytorch.LightningDataModule):
        loaders, datamodule = None, loaders
    self._data_sources.attach(self._require_model() if model is None else model, datamodule, {split: loaders})
    is_unsaid = ckpt_path is _UNSAID or (ckpt_path is None and release.test_restores_checkpoint)
    if is_unsaid and unasked_file(self, None, is_fit=False):
        return None
    if is_unsaid:
        return "best" if model is None and release.test_loads_best_checkpoint else None
    is_ignored = release.test_loads_best_checkpoint and not release.test_restores_checkpoint
    if model is not None and ckpt_path is not None and is_ignored and not self._callback_setup.modern.savers:
        warn_user(
            f"Lightning {release.version} ignores ckpt_path when it is given a model too, and so does this run. The "
            "model's current weights are used. To use the checkpoint's, load the model with load_from_checkpoint."
        )
        return None
    return ckpt_path


def _in_place_of_test(function: RunStage, test_stages: Sequence[RunStage]) -> list[RunStage]:
    return [function if stage == "test" else stage for stage in test_stages]
