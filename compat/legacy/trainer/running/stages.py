"""A fit or a test from start to end, in the order of stages that the release gives."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor

from compat.checkpoints.loading import load_checkpoint
from compat.diagnostics import warn_difference, warn_user
from compat.errors import MisconfigurationException
from compat.legacy.guessing import GuessWatcher
from compat.legacy.module.rebuilding import weights_of
from compat.legacy.trainer.running import across_ranks, placement
from compat.legacy.trainer.running.fit_summary import summarize_fit
from compat.legacy.trainer.running.handing_over import OptimizersInTransit
from compat.legacy.trainer.running.printed_results import print_results
from compat.legacy.trainer.running.requeue import requeueing
from compat.legacy.trainer.running.setup_stages import SetupStages
from compat.legacy.utilities.apply_func import move_data_to_device
from compat.legacy.utilities.seed import isolate_rng, reset_seed
from compat.loop.context import RunContext
from compat.loop.data import loading
from compat.loop.evaluation import Evaluation, sanity_check
from compat.loop.fit import Fit
from compat.loop.hooks.names import Hook, Mode
from compat.loop.outputs.evaluation import EvaluationOutputs
from compat.loop.prediction import Prediction
from compat.loop.stages import StageWalk, perform
from compat.releases.behaviour.stages import RunStage

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

_BEFORE_RANKS = ("best_weights", "prepare_data", "tune")
_BEFORE_LATE_SPAWNING = ("start_logger", "restore_progress")


class StageRunner(SetupStages):
    def __init__(
        self, run: RunContext[Trainer], *, ckpt_path: Any = None, verbose: bool = True, returns: bool = True
    ) -> None:
        super().__init__(run, ckpt_path)
        self._verbose, self._returns = verbose, returns
        self._options = {"ckpt_path": ckpt_path, "verbose": verbose, "returns": returns}
        self._finishes_late = False
        self.results: Any = None
        self._guess_watcher = GuessWatcher(run)

    def run(self, stages: Sequence[RunStage]) -> Any:
        """Returns the results."""
        if not self._trainer._hardware.plan.is_distributed:
            self._walk(stages)
        else:
            self._walk_with_ranks(stages)
        self._guess_watcher.call_ends()
        return self.results

    def _walk_with_ranks(self, stages: Sequence[RunStage]) -> None:
        # Ranks start once the data is prepared, and spawned ones end with the loop.
        run = self._run
        is_late = run.release.spawning_follows_setup and across_ranks.spawns_ranks(run.trainer) and not run.is_mixed
        self._precedes_ranks = is_late = is_late and "start_logger" in stages
        ahead = _BEFORE_LATE_SPAWNING if is_late else _BEFORE_RANKS
        start = max((index + 1 for index, stage in enumerate(stages) if stage in ahead), default=0)
        is_early = run.release.ranks_follow_fit_start and not (run.is_mixed or run.trainer.use_horovod)
        if is_early and "on_fit_start" in stages[start:]:
            stages = (*stages[:start], "on_fit_start", *(each for each in stages[start:] if each != "on_fit_start"))
            start += 1
        end = next(index for index, stage in enumerate(stages) if stage in ("train", "test", "validate", "predict")) + 1
        if self._walk(stages[:start]):
            in_transit = OptimizersInTransit() if is_late else None
            work = partial(_walk_on_rank, stages[start:end], self._options, in_transit)
            with nullcontext() if in_transit is None else in_transit.leaving(run.trainer):
                self.results = across_ranks.on_each_rank(run, work)
            self._logger_is_started = False  # The ranks have finished it.
            self._walk(stages[end:])

    def _walk(self, stages: Sequence[RunStage]) -> bool:
        """Perform `stages` in order. Returns False if one found that there is nothing to do."""
        self._finishes_late = "finish" in stages
        try:
            return StageWalk(stages, partial(perform, self)).finish()
        except BaseException:
            with suppress(Exception):  # the first error is the one to report
                self._finish_logger("failed")
            raise

    def _announce(self, hook: Hook) -> None:
        run, trainer = self._run, self._trainer
        if hook == "on_train_start":
            if run.release.starts_in_train_mode:
                run.module.train()
            if run.release.monitor_calls == "direct" and trainer.enable_early_stop:
                trainer.early_stop_callback.on_train_start(trainer, run.module)
        if hook == "on_pretrain_routine_start" and run.release.skips_pretrain_hook and run.hooks.module_override(hook):
            warn_difference(
                f"Lightning {run.release.version} never called the module's {hook}. In this run it is called."
            )
        run.announce(hook)
        run.hooks.refresh()

    def _sanity_check(self, announced: bool = False) -> None:
        run, trainer = self._run, self._trainer
        if trainer._counters.resumed_batches is not None:
            return
        with self._guess_watcher.sanity_check():
            with isolate_rng() if run.release.sanity_random_state == "restored" else nullcontext():
                metrics = self._empty_check() if self._checks_no_data() else sanity_check(run, announced=announced)
            if metrics is not None and run.release.sanity_random_state == "reseeded":
                reset_seed()
        is_direct = run.release.early_stop_checks_sanity and run.release.monitor_calls == "direct"
        if metrics is not None and is_direct and trainer.enable_early_stop:
            getattr(trainer.early_stop_callback, "check_metrics", bool)(metrics)

    def _checks_no_data(self) -> bool:
        run, trainer = self._run, self._trainer
        is_given_step = run.release.double_precision_adds_steps and str(trainer.precision) == "64"
        has_step = run.has_validation_step or is_given_step
        is_on = has_step and trainer.num_sanity_val_steps > 0 and trainer.limit_val_batches > 0
        return is_on and run.release.sanity_runs_without_loader and not loading.has_loader(run, "val")

    def _empty_check(self) -> dict[str, Any]:
        self._trainer.running_sanity_check = True
        try:
            with self._run.self_log.checking_sanity():
                self._run.announce("on_sanity_check_start")
                self._run.announce("on_sanity_check_end")
        finally:
            self._trainer.running_sanity_check = False
        return {}

    def _announced_sanity_check(self) -> None:
        self._sanity_check(announced=True)

    def _train(self) -> None:
        with placement.offloading_after_training(self._run), requeueing(self._trainer), self._guess_watcher.training():
            Fit(self._run).run()
        self._end_loop()
        if self._trainer.is_global_zero and not self._trainer.tuner.is_running:
            self._trainer.profiler.describe()
            summarize_fit(self._run)
            self._guess_watcher.fit_ends()

    def _end_loop(self) -> None:
        self._trainer._checkpointing.tear_plugin_down()
        if not self._finishes_late:
            self._finish()

    def _finish(self) -> None:
        self._finish_logger("success")

    def _best_weights(self) -> bool:
        """Load the weights to test. Returns False if there are none."""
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
                warn_user(f"test() loads the best checkpoint, and none was saved, so nothing was tested. {advice}")
                self.results = {}
                return False
        if path is not None and trainer.is_global_zero:  # the others may not see its disk, and are sent the weights
            self._run.module.load_state_dict(weights_of(load_checkpoint(path, "cpu")))
        trainer.tested_ckpt_path = path
        return True

    def _test(self) -> None:
        run = self._run
        outputs = self._evaluate("test")
        results = [_plain(each) for each in outputs.returned]
        if run.release.test_returns == "list":
            self.results = results or (1 if run.release.fit_returns_one else [])
        elif run.release.test_returns == "dict":
            self.results = results[-1] if results else 1
        if run.is_mixed and run.release.test_returns == "nothing":  # half way to Lightning 2's list
            self.results = results
        self._end_evaluation(outputs)

    def _validate(self) -> None:
        outputs = self._evaluate("validation")
        self.results = [_plain(each) for each in outputs.returned]
        self._end_evaluation(outputs)

    def _evaluate(self, mode: Mode) -> EvaluationOutputs:
        self._place_module()
        self._logger_is_started = True
        outputs = Evaluation(self._run, mode).run()
        if self._verbose and self._trainer.is_global_zero:
            print_results(self._run, outputs.returned, "test" if mode == "test" else "validate")
        return outputs

    def _end_evaluation(self, outputs: EvaluationOutputs) -> None:
        if outputs.was_skipped and self._run.release.skipped_evaluation_returns_pair:
            self.results = ([], [])
        self._end_call()

    def _end_call(self) -> None:
        self._end_loop()
        if self._run.release.offloads_after == "each_call":
            placement.offload(self._run)

    def _predict(self) -> None:
        run = self._run
        self._place_module()
        is_written = any(getattr(getattr(each, "interval", None), "on_epoch", False) for each in run.trainer.callbacks)
        prediction = Prediction(run, self._kept_prediction if self._returns or is_written else None)
        run.kept_predictions, run.returns_predictions = prediction.predictions, self._returns
        prediction.run()
        self.results = prediction.predictions[0] if len(prediction.predictions) == 1 else prediction.predictions
        if not prediction.predictions and run.release.skipped_prediction_returns_none:
            self.results = None
        self._end_call()

    def _kept_prediction(self, output: Any) -> Any:
        if self._run.release.predictions_are_arrays:
            return apply_to_collection(output, Tensor, lambda tensor: tensor.cpu().numpy())
        return move_data_to_device(output, "cpu") if self._run.release.offloads_predictions else output


def _walk_on_rank(
    stages: Sequence[RunStage],
    options: dict[str, Any],
    in_transit: OptimizersInTransit | None,
    run: RunContext[Trainer],
) -> Any:
    runner = StageRunner(run, **options)
    if in_transit is not None:
        runner._take_over_from_parent(in_transit)
    runner._walk(stages)
    return runner.results


def _plain(result: dict[str, Any]) -> dict[str, Any]:
    return {name: v.item() if isinstance(v, Tensor) and v.numel() == 1 else v for name, v in result.items()}
