"""What a fit is told when it ends: hooks that nothing called, idle monitors, and the quirks that shaped it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from compat.diagnostics import add_to_summary, warn_user
from compat.legacy.callbacks.checkpoint.ranking import RankingCheckpoint
from compat.legacy.callbacks.early_stopping.base import BaseEarlyStopping
from compat.loop.context import RunContext
from compat.loop.hooks.uncalled import report_uncalled_hooks
from compat.loop.optimization.optimizers import scheduler_entry

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


def summarize_fit(run: RunContext[Trainer]) -> None:
    report_uncalled_hooks(run)
    if _trained_nothing(run.trainer):
        warn_user("training_step returned None for every batch, so no weight changed. Return the loss.", RuntimeWarning)
    for text in _idle_monitors(run.trainer):
        warn_user(f"{text}.", RuntimeWarning)
        add_to_summary("unseen", text)
    for text in (*_monitor_quirks(run), *_optimization_quirks(run)):
        add_to_summary("quirk", text)


def _trained_nothing(trainer: Trainer) -> bool:
    was_due_a_step = trainer.total_batch_idx >= trainer.accumulate_grad_batches
    return trainer.automatic_optimization and was_due_a_step and not trainer._metric_store.running_loss.steps


def _idle_monitors(trainer: Trainer) -> Iterator[str]:
    if trainer.fast_dev_run or trainer.interrupted or not trainer.total_batch_idx:
        return
    outcomes = {RankingCheckpoint: "saved no best checkpoint", BaseEarlyStopping: "could not stop the fit"}
    for kind, outcome in outcomes.items():
        for callback in trainer._callback_setup.named_or_listed(kind):
            is_idle = callback.monitor and not callback._saw_monitor and getattr(callback, "save_top_k", 1) != 0
            # A subclass may have read the metric in a hook of its own.
            is_ours = kind is RankingCheckpoint and type(callback).__module__.startswith("pytorch_lightning.")
            is_certain = is_ours or callback.monitor not in trainer._metric_store.callback
            if is_idle and is_certain:
                seen = ", ".join(f"`{name}`" for name in trainer._metric_store.callback) or "none"
                yield (
                    f"{_title(trainer, callback)} never saw `{callback.monitor}`, so it {outcome}. Log that metric, "
                    f"or change `monitor` (logged metrics: {seen})"
                )


def _title(trainer: Trainer, callback: Any) -> str:
    is_default_saver = callback is trainer.checkpoint_callback and trainer._callback_setup.has_default_checkpoint
    is_default = is_default_saver or _is_unasked(trainer, callback)
    return f"{'The default ' if is_default else ''}{type(callback).__name__}"


def _is_unasked(trainer: Trainer, stopper: Any) -> bool:
    return stopper is trainer.early_stop_callback and "early_stop_callback" not in trainer._given_arguments


def _monitor_quirks(run: RunContext[Trainer]) -> Iterator[str]:
    trainer = run.trainer
    for stopper in trainer._callback_setup.named_or_listed(BaseEarlyStopping):
        if run.release.monitor_calls == "direct" and stopper is not trainer.early_stop_callback:
            yield "An EarlyStopping in `callbacks` never stops a fit; only `early_stop_callback` does."
        elif "count_patience" in run.release.after_batch and stopper._saw_monitor:
            yield "Early stopping was checked twice an epoch, which about halves `patience`."
        if getattr(stopper, "_guessed_mode", False) and stopper.mode == "min" and "acc" in stopper.monitor:
            yield f'EarlyStopping took a lower `{stopper.monitor}` for better. If higher is better, pass mode="max".'
        if _is_unasked(trainer, stopper) and stopper.stopped_epoch:
            yield (
                f"Early stopping is on by default, and ended the fit in epoch {stopper.stopped_epoch}. To turn it "
                "off, pass early_stop_callback=False."
            )
    saver = trainer.checkpoint_callback if trainer._callback_setup.has_default_checkpoint else None
    if saver is not None and getattr(saver, "monitor", None) == "loss" and saver.best_model_path:
        yield (
            "The default ModelCheckpoint chose the best checkpoint by the loss of each epoch's last training batch, "
            "not by validation."
        )


def _optimization_quirks(run: RunContext[Trainer]) -> Iterator[str]:
    trainer, release = run.trainer, run.release
    if release.training_epoch_end_adds_step and run.hooks.module_override("training_epoch_end"):
        yield "Defining training_epoch_end adds 1 to global_step in each epoch."
    if not release.steps_on_leftover_batches and trainer.num_training_batches % trainer.accumulate_grad_batches > 0:
        yield (
            "Batches left over from accumulation at the end of an epoch got no optimizer step. Their gradient was "
            "carried into the next epoch, or zeroed by validation."
        )
    if release.clips_by_last_parameter and trainer.gradient_clip_val:
        yield "Gradient clipping measured the norm of the last parameter alone, not of all parameters."
    if not release.freezes_idle_optimizers and len(trainer.optimizers) > 1:
        yield "One optimizer's loss also left gradients on the other optimizers' parameters."
    has_epoch_scheduler = any(scheduler_entry(each, release)["interval"] == "epoch" for each in trainer._schedulers)
    if has_epoch_scheduler and release.schedulers_get_epoch:
        yield (
            "Schedulers were given the number of the epoch that had ended, so each decay of the learning rate came "
            "one epoch late."
        )
    elif has_epoch_scheduler and trainer.resume_from_checkpoint and release.schedulers_follow_epoch:
        yield (
            "The checkpoint was written before its epoch's scheduler step, so the learning rate after the resume lags "
            "one epoch."
        )
