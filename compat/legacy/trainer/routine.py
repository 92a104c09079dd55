"""A fit or a test from start to end, in the order of stages that the release's record gives."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor

from compat.checkpoints.loading import load_checkpoint
from compat.errors import MisconfigurationException
from compat.legacy.callbacks.model_checkpoint import ModelCheckpoint
from compat.legacy.module.hparams import to_log
from compat.legacy.module.rebuilding import weights_of
from compat.legacy.trainer import across_ranks, resuming
from compat.legacy.trainer.requeue import requeueing
from compat.legacy.trainer.review import review
from compat.legacy.utilities.apply_func import move_data_to_device
from compat.legacy.utilities.distributed import rank_zero_info
from compat.legacy.utilities.seed import isolate_rng, reset_seed
from compat.loop import data, limits, optimizers
from compat.loop.evaluation import Evaluation, sanity_check
from compat.loop.hooks import taking_prefix
from compat.loop.prediction import Prediction
from compat.loop.run import Run
from compat.loop.training import Training
from compat.releases.toolbox import toolbox_of
from compat.rules import notify, remark

_BEFORE_RANKS = ("best_weights", "prepare_data", "tune")


class Routine:
    def __init__(self, run: Run, *, ckpt_path: Any = None, verbose: bool = True, returns: bool = True) -> None:
        self._run = run
        self._trainer: Any = run.trainer
        self._ckpt_path, self._verbose, self._returns = ckpt_path, verbose, returns
        self._options = {"ckpt_path": ckpt_path, "verbose": verbose, "returns": returns}
        self._checkpoint: Any = None
        self._finishes_late = False
        self._logger_is_started = self._is_placed = False
        self.results: Any = None

    def go(self, stages: Sequence[str]) -> Any:
        """Returns the results."""
        if not self._trainer._plan.is_distributed:
            self._walk(stages)
            return self.results
        # Ranks start once the data is prepared, and spawned ones end with the loop.
        start = max((index + 1 for index, stage in enumerate(stages) if stage in _BEFORE_RANKS), default=0)
        end = next(index for index, stage in enumerate(stages) if stage in ("train", "test", "validate", "predict")) + 1
        if self._walk(stages[:start]):
            self.results = across_ranks.on_each_rank(
                self._run, partial(_walk_on_rank, stages[start:end], self._options)
            )
            self._walk(stages[end:])
        return self.results

    def _walk(self, stages: Sequence[str]) -> bool:
        """False if a stage found that there is nothing to do."""
        self._finishes_late = "finish" in stages
        try:
            for stage in stages:
                if stage.startswith("on_"):
                    self._announce(stage)
                elif getattr(self, f"_{stage}")() is False:
                    return False
        except BaseException:
            with suppress(Exception):  # the first error is the one to report
                self._finish_logger("failed")
            raise
        return True

    def _announce(self, hook: str) -> None:
        run, trainer = self._run, self._trainer
        if hook == "on_train_start":
            if run.release.starts_in_train_mode:
                run.module.train()
            if run.release.monitor_calls == "direct" and trainer.enable_early_stop:
                trainer.early_stop_callback.on_train_start(trainer, run.module)
        run.announce(hook)
        run.hooks.refresh()

    def _prepare_data(self) -> None:
        trainer, datamodule = self._trainer, self._trainer.datamodule
        is_another_ranks_job = trainer.local_rank != 0 or (trainer.node_rank != 0 and not trainer.prepare_data_per_node)
        # Before there was that argument, every process that reached `fit` prepared the data.
        release = self._run.release
        if is_another_ranks_job and not release.prepares_data_on_every_rank:
            return
        is_prepared = _has_done(datamodule, "prepare_data", None) and trainer.is_overridden("prepare_data", datamodule)
        if is_prepared and release.prepared_data_module_skips_module:
            return  # and the module's own is skipped with it
        if datamodule is not None and not is_prepared:
            datamodule.prepare_data()
        if self._run.hooks.own("prepare_data"):
            self._run.module.prepare_data()

    def _tune(self) -> None:
        if self._trainer.auto_lr_find or self._trainer.auto_scale_batch_size:
            self._trainer.tuner.tune(self._run.module)
            self._run.hooks.refresh()

    def _setup(self) -> None:
        stage, datamodule = self._stage(), self._trainer.datamodule
        if datamodule is not None and not _has_done(datamodule, "setup", stage):
            datamodule.setup(stage)
        self._run.announce("setup", stage)

    def _stage(self) -> str:
        """What `setup` and `teardown` are told."""
        trainer = self._trainer
        return trainer._function if self._run.release.has_validate else "test" if trainer.testing else "fit"

    def _configure_sharded_model(self) -> None:
        (self._run.hooks.own("configure_sharded_model") or bool)()
        self._run.announce("on_configure_sharded_model")

    def _restore_module(self) -> None:
        self._checkpoint = self._trainer._restore_module(self._ckpt_path)
        if self._trainer.testing:
            self._trainer.tested_ckpt_path = self._trainer.ckpt_path

    def _restore_progress(self) -> None:
        checkpoint, self._checkpoint = self._checkpoint, None
        trainer = self._trainer
        if checkpoint is not None and self._run.release.wrapper_misses_resume:
            for optimizer in trainer.optimizers:
                trainer._wrapped(optimizer).hold_groups()
        trainer._restore_progress(checkpoint)
        if trainer._resumed_epoch is not None and checkpoint is not None:
            trainer.current_epoch = checkpoint["loops"]["fit_loop"]["epoch_progress"]["current"]["completed"]

    def _setup_for_fit(self) -> None:
        self._run.announce("setup", "fit")

    def _optimizers(self) -> None:
        run, trainer = self._run, self._trainer
        if trainer.sync_batchnorm and trainer.use_ddp:
            across_ranks.convert_batch_norm(run)
        run.runtime.setup(run.module)
        if trainer.automatic_optimization and not run.module.automatic_optimization:  # as `setup` may have said
            trainer.automatic_optimization = False
            run.steps_schedulers = run.release.steps_manual_schedulers
        if not trainer.testing or trainer.is_overridden("configure_optimizers"):
            earlier, configured = trainer.optimizers, optimizers.configure(run.module, run.release)
            trainer.optimizers, trainer.lr_schedulers, trainer.optimizer_frequencies = configured
            if trainer._fits_again and run.release.wrapper_outlives_fit and len(earlier) == len(trainer.optimizers):
                remark("quirk", "A Trainer's second fit stepped the optimizers of its first, without schedulers.")
                trainer.optimizers = earlier

    def _place_module(self) -> None:
        if not self._is_placed:
            self._is_placed = True
            self._run.runtime.setup(self._run.module)
            if self._trainer._plan.is_distributed:
                across_ranks.join_module(self._run)

    def _start_logger(self) -> None:
        run, trainer, logger = self._run, self._trainer, self._trainer._all_loggers
        self._place_module()
        self._logger_is_started = True
        if trainer.experiment is not None and trainer.is_global_zero:
            trainer.experiment.save()
        if logger is not None:
            is_initial = run.release.logs_initial_hparams
            hparams = to_log(run.module, trainer.datamodule) if is_initial else getattr(run.module, "hparams", None)
            if hparams is not None:
                logger.log_hyperparams(hparams)
            if run.release.logs_graph:
                logger.log_graph(run.module)
            logger.save()
        if run.profiler is not None and hasattr(run.profiler, "setup"):
            run.profiler.setup(
                trainer._function, trainer.local_rank if trainer.world_size > 1 else None, trainer.log_dir
            )
        trainer._prepare_checkpoint_callback()

    def _finish_logger(self, status: str) -> None:
        if self._logger_is_started:
            self._logger_is_started = False
            if self._trainer.experiment is not None and self._trainer.is_global_zero:
                self._trainer.experiment.save()
            if self._trainer.logger is not None:
                # A logger that overrides both `save` and `finalize` would keep its last row to itself.
                getattr(self._trainer._all_loggers, "_finalize_agg_metrics", bool)()
                self._trainer._all_loggers.finalize(status)
            if self._trainer._function != "fit" and toolbox_of(self._run.release).profiles_have_stages:
                self._trainer.profiler.describe()

    def _loaders(self) -> None:
        data.load_everything(self._run)

    def _training_loaders(self) -> None:
        run, trainer, release = self._run, self._trainer, self._run.release
        if release.checks_limits_first:  # and so announces the start itself
            run.module.train()
        if trainer._resumed_epoch is not None:
            trainer.current_epoch, trainer._resumed_epoch = trainer._resumed_epoch, None
        if release.finished_fit_loads_nothing and limits.is_finished(run):
            return
        reloads = trainer.reload_dataloaders_every_epoch
        if trainer._fits_again and "train" in release.second_fit_keeps_loaders and trainer.train_dataloader is not None:
            remark("quirk", "A Trainer's second fit went on with the loaders of its first.")
        elif release.loads_training_up_front or not (reloads and release.reloads_training != "after_hooks"):
            data.load_training(run)
        is_wanted = {
            "unless_reloaded": not reloads,
            "always": True,
            "if_enabled": run.validates,
            "if_due": run.validates and data.is_validation_epoch(run),
        }
        is_missing = trainer.val_dataloaders is None or (release.reloads_in == "elapsed" and data.is_stale(run, "val"))
        if release.loader_requests == "each_use" or (is_missing and is_wanted[release.loads_validation_up_front]):
            data.load_evaluation(run, "val")

    def _summary(self) -> None:
        mode = self._trainer.weights_summary
        if mode not in (None, "top", "full"):
            raise MisconfigurationException(f'weights_summary must be "top", "full" or None; got {mode!r}.')
        if mode is not None and self._trainer.is_global_zero:
            self._run.module.summarize(mode=mode)

    def _restore(self) -> None:
        trainer = self._trainer
        if resuming.newest_hpc_checkpoint(trainer.weights_save_path) is not None:
            trainer.hpc_load(trainer.weights_save_path, trainer.on_gpu)
        elif trainer.resume_from_checkpoint is not None:
            if trainer.testing:
                remark("quirk", "The test ran on the weights in resume_from_checkpoint, which it loads again.")
            trainer.restore(trainer.resume_from_checkpoint, trainer.on_gpu)
        elif self._run.release.resumes_unasked:
            newest = resuming.newest_epoch_checkpoint(getattr(trainer.checkpoint_callback, "filepath", None))
            if newest is not None:
                rank_zero_info(f"Resuming from {newest[1]}")
                remark("quirk", f"It resumed unasked from {newest[1]}, the newest checkpoint in the callback's folder.")
                trainer.restore(newest[1], trainer.on_gpu)
                if isinstance(trainer.checkpoint_callback, ModelCheckpoint):
                    trainer.checkpoint_callback._go_on_from(newest[1])

    def _sanity_check(self, announced: bool = False) -> None:
        run, trainer = self._run, self._trainer
        if trainer.resumed_batches is not None:
            return
        with isolate_rng() if run.release.sanity_random_state == "restored" else nullcontext():
            metrics = sanity_check(run, announced=announced)
        if metrics is not None and run.release.sanity_random_state == "reseeded":
            reset_seed()
        is_direct = run.release.early_stop_checks_sanity and run.release.monitor_calls == "direct"
        if metrics is not None and is_direct and run.new_hooks is None and trainer.enable_early_stop:
            getattr(trainer.early_stop_callback, "check_metrics", bool)(metrics)

    def _announced_sanity_check(self) -> None:
        self._sanity_check(announced=True)

    def _train(self) -> None:
        with requeueing(self._trainer):
            Training(self._run).go()
        self._end_loop()
        if self._trainer.is_global_zero and not self._trainer.tuner.is_running:
            self._trainer.profiler.describe()
            review(self._run)
        self._run.runtime.teardown(self._run.module)

    def _end_loop(self) -> None:
        if not self._finishes_late:
            self._finish()

    def _finish(self) -> None:
        self._finish_logger("success")

    def _best_weights(self) -> bool:
        """False if there are none to test."""
        trainer, path = self._trainer, self._ckpt_path
        if path == "best":
            callback = trainer.checkpoint_callback
            path = getattr(callback, "best_model_path", "")
            advice = "Pass the model itself, or ckpt_path=None, to test the last weights."
            keeps_best = callback is not None and (callback.save_top_k is None or callback.save_top_k > 0)
            if not path if self._run.release.test_refuses_without_best_checkpoint else not keeps_best:
                raise MisconfigurationException(
                    f"test() loads the best checkpoint, and this Trainer keeps none. {advice}"
                )
            if not path:
                notify(f"test() loads the best checkpoint, and none was saved, so nothing was tested. {advice}")
                self.results = {}
                return False
        if path is not None and trainer.is_global_zero:  # the others may not see its disk, and are sent the weights
            self._run.module.load_state_dict(weights_of(load_checkpoint(path, "cpu")))
        trainer.tested_ckpt_path = path
        return True

    def _test(self) -> None:
        run = self._run
        self._place_module()
        self._logger_is_started = True
        results = [_plain(each) for each in Evaluation(run, "test").go().returned]
        if self._verbose and self._trainer.is_global_zero:
            _show(results, "Test")
        if run.release.test_returns == "list":
            self.results = results or (1 if run.release.fit_returns_one else [])
        elif run.release.test_returns == "dict":
            self.results = results[-1] if results else 1
        if run.new_hooks is not None and run.release.test_returns == "nothing":  # half way to Lightning 2's list
            self.results = results
        self._end_loop()

    def _validate(self) -> None:
        self._place_module()
        self._logger_is_started = True
        self.results = [_plain(each) for each in Evaluation(self._run, "validation").go().returned]
        if self._verbose and self._trainer.is_global_zero:
            _show(self.results, "Validation")
        self._end_loop()

    def _predict(self) -> None:
        run = self._run
        self._place_module()
        is_written = any(getattr(getattr(each, "interval", None), "on_epoch", False) for each in run.trainer.callbacks)
        settle = _as_arrays if run.release.predictions_are_arrays else partial(move_data_to_device, device="cpu")
        prediction = Prediction(run, settle if self._returns or is_written else None)
        prediction.go()
        self.results = prediction.predictions[0] if len(prediction.predictions) == 1 else prediction.predictions
        self._end_loop()

    def _teardown(self) -> None:
        datamodule = self._trainer.datamodule
        if datamodule is not None and not _has_done(datamodule, "teardown", self._stage()):
            datamodule.teardown(self._stage())
        self._run.announce("teardown", self._stage() if self._run.release.has_validate else "fit")

    def _teardown_test(self) -> None:
        hook = self._run.hooks.own("teardown")
        if hook is not None:
            taking_prefix(hook, 1)("test")
        self._run.hooks.of_callbacks("teardown")("test")


def _has_done(datamodule: Any, hook: str, stage: str | None) -> bool:
    """Lightning 2's data modules keep no track."""
    return hasattr(datamodule, "_skips") and bool(datamodule._skips(hook, stage))


def _as_arrays(output: Any) -> Any:
    return apply_to_collection(output, Tensor, lambda tensor: tensor.cpu().numpy())


def _walk_on_rank(stages: Sequence[str], options: dict[str, Any], run: Run) -> Any:
    routine = Routine(run, **options)
    routine._walk(stages)
    return routine.results


def _plain(result: dict[str, Any]) -> dict[str, Any]:
    return {name: v.item() if isinstance(v, Tensor) and v.numel() == 1 else v for name, v in result.items()}


def _show(results: list[dict[str, Any]], kind: str) -> None:
    for index, result in enumerate(results):
        width = max((len(str(name)) for name in result), default=0)
        rows = [f"  {name!s:<{width}}  {value}" for name, value in result.items()]
        print("\n".join([f"{kind} results" + f" ({index + 1} of {len(results)})" * (len(results) > 1), *rows]))
