"""The rows that training sends to the logger."""

from __future__ import annotations

from typing import Any

from compat.core.epoch_end import EpochMetrics
from compat.diagnostics import warn_user
from compat.loop import observers
from compat.loop.batch import TrainingBatch
from compat.loop.context import RunContext


def log_batch(run: RunContext, batch: TrainingBatch, is_forced: bool) -> None:
    release, is_due, grad_norms = run.release, run.row_is_due(), batch.optimization.grad_norms
    if observers.on_batch:
        observers.report_batch(run.self_log.read()["log"])
    waits = release.rows_wait_for_step and not batch.ends_accumulation and run.trainer.automatic_optimization
    row = run.self_log.end_training_batch(batch.row, waits)
    if waits or not (is_due or is_forced):
        return
    if not (row or grad_norms or release.logs_empty_training_rows):
        return
    if release.rows_hold_the_bar:
        row = _beside_the_bar(run, row) | grad_norms
        run.hooks["on_tng_metrics"](row)
        run.hooks["on_training_metrics"](row)
        row = {name: float(value) for name, value in row.items() if name not in ("batch_nb", "v_nb")}
    counts_batches = release.step_rows_count_batches and "step" not in row
    step = (run.counters.total_batch_idx,) if counts_batches else ()  # an override may take no `step`
    run.trainer.log_metrics(row, grad_norms, *step)
    if grad_norms and release.callback_metrics_hold_grad_norms:
        run.metrics.callback.update(grad_norms)


def _beside_the_bar(run: RunContext, logged: dict[str, Any]) -> dict[str, Any]:
    bar = run.trainer.progress_bar_dict
    if run.is_mixed:
        return bar | logged
    if logged.keys() - bar.keys():
        warn_user(
            f"Lightning {run.release.version} logs what the progress bar shows, and ignores a training step's `log`. "
            "So does this run. To log a value, return it in the dict for the progress bar."
        )
    return bar


def log_training_epoch(run: RunContext) -> None:
    """One row of the epoch's logged values and the returned ones, at the x of the epoch's last step."""
    logged, returned, run.returned_epoch_metrics = run.self_log.show(), run.returned_epoch_metrics, EpochMetrics()
    # Of a name in both, the logger got the logged value and callbacks the returned one. [v1_shared_names]
    if run.release.returned_dicts_reach_callbacks:
        for name in returned.callback.keys() - logged["pbar"].keys():
            run.metrics.callback[name] = returned.callback[name]
    if row := returned.log | logged["log"]:
        run.counters.current_epoch += run.release.epoch_rows_lead
        try:
            with run.counters.as_of_last_step(not run.release.counts_last_step_late):
                run.trainer.log_metrics(row, {})
        finally:
            run.counters.current_epoch -= run.release.epoch_rows_lead
    run.self_log.end_training_epoch()
