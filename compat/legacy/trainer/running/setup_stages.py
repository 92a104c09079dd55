"""The stages around a loop: data, hooks, optimizers, checkpoints and the logger made ready, and put away."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from compat.diagnostics import add_to_summary, warn_difference
from compat.errors import MisconfigurationException
from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint
from compat.legacy.module.hparams import to_log
from compat.legacy.trainer.checkpoints import resuming
from compat.legacy.trainer.running import across_ranks, placement
from compat.legacy.trainer.running.handing_over import OptimizersInTransit
from compat.legacy.utilities.distributed import rank_zero_info
from compat.legacy.utilities.seed import reset_seed
from compat.loop import limits
from compat.loop.context import RunContext
from compat.loop.data import loading
from compat.loop.hooks.dispatch import drop_extra_args
from compat.loop.optimization import optimizers

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


class SetupStages:
    def __init__(self, run: RunContext[Trainer], ckpt_path: Any) -> None:
        self._run, self._trainer, self._ckpt_path = run, run.trainer, ckpt_path
        self._checkpoint: dict[str, Any] | None = None
        self._logger_is_started = self._is_placed = False
        self._precedes_ranks = False  # This process prepares the fit for ranks that it has yet to spawn.

    def _prepare_data(self) -> None:
        trainer, release, datamodule = self._trainer, self._run.release, self._trainer.datamodule
        is_another_ranks_job = trainer.local_rank != 0 or (trainer.node_rank != 0 and not trainer.prepare_data_per_node)
        # Before there was that argument, every process that reached `fit` prepared the data.
        if is_another_ranks_job and not release.prepares_data_on_every_rank:
            return
        is_prepared = _has_done(datamodule, "prepare_data", None) and trainer.is_overridden("prepare_data", datamodule)
        if is_prepared and release.prepared_data_module_skips_module:
            return  # and the module's own is skipped with it
        if datamodule is not None and not is_prepared:
            datamodule.prepare_data()
        if self._run.hooks.module_override("prepare_data"):
            self._run.module.prepare_data()

    def _tune(self) -> None:
        if self._trainer.auto_lr_find or self._trainer.auto_scale_batch_size:
            self._trainer.tuner.tune(self._run.module)
            self._run.hooks.refresh()

    def _setup(self) -> None:
        stage, datamodule = self._stage_argument(), self._trainer.datamodule
        if self._run.release.selects_gpu_before_setup:
            placement.select_gpu(self._run)
        if datamodule is not None and not _has_done(datamodule, "setup", stage):
            datamodule.setup(stage)
        self._run.announce("setup", stage)

    def _setup_for_fit(self) -> None:
        self._run.announce("setup", "fit")

    def _move_for_evaluation(self) -> None:
        if not placement.moves_late(self._run):
            placement.move_module(self._run)

    def _stage_argument(self) -> str:
        """What `setup` and `teardown` are told."""
        trainer = self._trainer
        return str(trainer._function) if self._run.release.has_validate else "test" if trainer.testing else "fit"

    def _configure_sharded_model(self) -> None:
        if own := self._run.hooks.module_override("configure_sharded_model"):
            own()
        self._run.announce("on_configure_sharded_model")

    def _restore_module(self) -> None:
        self._run.file_being_restored = self._ckpt_path
        self._checkpoint = self._trainer._checkpointing.restore_module(self._ckpt_path)
        self._run.file_being_restored = self._trainer.ckpt_path
        if self._trainer.testing:
            self._trainer.tested_ckpt_path = self._trainer.ckpt_path

    def _restore_progress(self) -> None:
        checkpoint, self._checkpoint = self._checkpoint, None
        run, trainer = self._run, self._trainer
        if checkpoint is not None and run.release.lightning_optimizer_misses_resume:
            for optimizer in trainer.optimizers:
                trainer._wrapped(optimizer).hold_groups()
        trainer._checkpointing.restore_progress(checkpoint)
        run.file_being_restored = None
        if trainer._counters.resumed_epoch is not None and checkpoint is not None:
            run.counters.current_epoch = checkpoint["loops"]["fit_loop"]["epoch_progress"]["current"]["completed"]

    def _restore(self) -> None:
        trainer = self._trainer
        if resuming.newest_hpc_checkpoint(trainer.weights_save_path) is not None:
            trainer.hpc_load(trainer.weights_save_path, trainer.on_gpu)
        elif trainer.resume_from_checkpoint is not None:
            if trainer.testing:
                add_to_summary(
                    "quirk", "test() loaded resume_from_checkpoint again, so the test ran on that file's weights."
                )
            trainer.restore(trainer.resume_from_checkpoint, trainer.on_gpu)
        elif self._run.release.resumes_unasked:
            newest = resuming.newest_epoch_checkpoint(getattr(trainer.checkpoint_callback, "filepath", None))
            if newest is not None:
                rank_zero_info(f"Resuming from {newest[1]}")
                add_to_summary(
                    "quirk",
                    f"The fit resumed unasked from {newest[1]}, the newest checkpoint in ModelCheckpoint's folder.",
                )
                trainer.restore(newest[1], trainer.on_gpu)
                if isinstance(trainer.checkpoint_callback, ModelCheckpoint):
                    trainer.checkpoint_callback._adopt_resumed_file(newest[1])

    def _optimizers(self) -> None:
        run, trainer = self._run, self._trainer
        if not self._precedes_ranks:
            self._convert_batch_norm()
        run.runtime.setup(run.module)
        if not placement.moves_late(run):
            placement.move_module(run)
        if trainer.automatic_optimization and not run.module.automatic_optimization:  # as `setup` may have said
            trainer.automatic_optimization = False
            run.steps_schedulers = run.release.steps_manual_schedulers
        if not trainer.testing or trainer.is_overridden("configure_optimizers"):
            configured = optimizers.configure(run.module, run.release)
            trainer.optimizers, trainer._schedulers, trainer.optimizer_frequencies = configured
            if not trainer.testing:
                self._hold_optimizers()

    def _convert_batch_norm(self) -> None:
        if self._trainer.sync_batchnorm and self._trainer.use_ddp:
            across_ranks.convert_batch_norm(self._run)

    def _hold_optimizers(self) -> None:
        trainer, release = self._trainer, self._run.release
        if release.lightning_optimizer_outlives_fit and trainer._data_sources.fits_module_again:
            trainer._held_optimizers.outlive_fit(trainer.optimizers)
            return
        trainer._held_optimizers.start_fit(trainer.optimizers, release)
        if release.lightning_optimizer_outlives_fit and trainer._data_sources.fits_another_module:
            warn_difference(
                f"This fit trains the module it was given. Lightning {release.version} went on with the optimizers of "
                "the Trainer's earlier fit, and so left this module untrained. Use a new Trainer for each module to "
                "get the same numbers from both."
            )

    def _place_module(self) -> None:
        if self._is_placed or self._precedes_ranks:
            return
        self._is_placed = True
        run, is_distributed = self._run, self._trainer._hardware.plan.is_distributed
        run.runtime.setup(run.module)
        if not run.has_moved_module or (is_distributed and self._trainer.on_gpu):  # ranks exchange each layer there is
            placement.move_module(run)
        if run.release.overwrites_on_gpu:
            vars(run.module).pop("on_gpu", None)
        if is_distributed:
            across_ranks.join_module(run)
            if across_ranks.reseeds_after_setup(run):
                reset_seed()
        placement.move_optimizer_state(self._trainer.optimizers)  # of which a sharded one has now kept its share

    def _start_logger(self) -> None:
        self._run.trainer._hardware.renew_scaler()  # The releases did both in one routine.
        run, trainer, logger = self._run, self._trainer, self._trainer._logging.held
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
        if not self._precedes_ranks:
            self._start_profiler()
        if trainer._is_fitting:
            trainer._checkpointing.batches_before_fit = trainer.total_batch_idx
            trainer._tuning.start_fit(trainer)
        trainer._callback_setup.prepare_checkpointing()

    def _start_profiler(self) -> None:
        trainer, profiler = self._trainer, self._run.profiler
        if profiler is not None and hasattr(profiler, "setup"):
            profiler.setup(trainer._function, trainer.local_rank if trainer.world_size > 1 else None, trainer.log_dir)

    def _take_over_from_parent(self, optimizers_in_transit: OptimizersInTransit) -> None:
        """On a spawned rank, do what the stages in the script's own process have left undone."""
        self._convert_batch_norm()
        if optimizers_in_transit.arrive(self._run):
            self._hold_optimizers()
        self._place_module()
        self._logger_is_started = True
        self._start_profiler()

    def _finish_logger(self, status: str) -> None:
        if self._logger_is_started:
            self._logger_is_started = False
            if self._trainer.experiment is not None and self._trainer.is_global_zero:
                self._trainer.experiment.save()
            if self._trainer.logger is not None:
                self._trainer._logging.log_last_row()
                self._trainer._logging.held.finalize(status)
            if self._trainer._function != "fit" and self._run.release.profilers_report_each_stage:
                self._trainer.profiler.describe()

    def _loaders(self) -> None:
        loading.load_everything(self._run)

    def _training_loaders(self) -> None:
        run, trainer, release = self._run, self._trainer, self._run.release
        if release.checks_limits_first:  # and so announces the start itself
            run.module.train()
        if run.counters.resumed_epoch is not None:
            run.counters.current_epoch, run.counters.resumed_epoch = run.counters.resumed_epoch, None
        if release.finished_fit_loads_nothing and limits.is_finished(run):
            return
        reloads = trainer.reload_dataloaders_every_epoch
        is_due = release.loads_training_up_front or not (reloads and release.reloads_training != "after_hooks")
        keeps = "train" in release.second_fit_keeps_loaders or (reloads and release.reloading_fit_keeps_loader)
        if trainer._data_sources.fits_again and keeps and trainer.train_dataloader is not None:
            add_to_summary("quirk", "A Trainer's second fit went on with the loaders of its first.")
        elif is_due and not (release.keeps_early_training_loader and "train" in trainer._loaded_in_epoch):
            loading.load_training(run)
        is_wanted = {
            "unless_reloaded": not reloads,
            "always": True,
            "if_enabled": run.validates,
            "if_due": run.validates and loading.is_validation_epoch(run),
        }
        is_stale = release.reloads_in == "elapsed" and loading.is_stale(run, "val")
        is_missing = trainer.val_dataloaders is None or is_stale
        if release.loader_requests == "each_use" or (is_missing and is_wanted[release.loads_validation_up_front]):
            loading.load_evaluation(run, "val")

    def _summary(self) -> None:
        mode = self._trainer.weights_summary
        if mode not in (None, "top", "full"):
            raise MisconfigurationException(f'weights_summary must be "top", "full" or None; got {mode!r}.')
        if mode is not None and self._trainer.is_global_zero:
            self._run.module.summarize(mode=mode)

    def _teardown(self) -> None:
        stage, datamodule = self._stage_argument(), self._trainer.datamodule
        if datamodule is not None and not _has_done(datamodule, "teardown", stage):
            datamodule.teardown(stage)
        self._trainer._data_sources.take_loaders_back(self._run.module)
        self._run.announce("teardown", stage if self._run.release.has_validate else "fit")

    def _teardown_test(self) -> None:
        if hook := self._run.hooks.module_override("teardown"):
            drop_extra_args(hook, 1)("test")
        self._run.hooks.of_callbacks("teardown")("test")


def _has_done(datamodule: Any, hook: str, stage: str | None) -> bool:
    """Lightning 2's data modules keep no track."""
    return hasattr(datamodule, "_skips") and bool(datamodule._skips(hook, stage))
