"""Where to find today what a file of version 0.1.0 names. A pickle names each class and function by its module."""

from __future__ import annotations

from types import SimpleNamespace


class Leftover(SimpleNamespace):
    """Holds the state of an inner part that is gone, such as one of the Trainer that a stored callback was tied to."""


_CALLBACKS, _METRICS = "compat.legacy.callbacks", "compat.legacy.metrics"

# The longest of these that a dotted name starts with counts.
_MOVED = {
    "compat.drift.fourier": "compat.drift.pytorch.fourier",
    "compat.drift.linear_algebra": "compat.drift.pytorch.linear_algebra",
    "compat.drift.scheduler_base": "compat.drift.training.scheduler_base",
    "compat.drift.transformer_layers": "compat.drift.training.transformer_layers",
    f"{_CALLBACKS}.displays": f"{_CALLBACKS}.model_summary",
    f"{_CALLBACKS}.displays.RichProgressBar": f"{_CALLBACKS}.progress.RichProgressBar",
    f"{_CALLBACKS}.functions": f"{_CALLBACKS}.lambda_function",
    f"{_CALLBACKS}.later.learning_rates": f"{_CALLBACKS}.lr_monitor",
    f"{_CALLBACKS}.learning_rates": f"{_CALLBACKS}.lr_monitor",
    f"{_CALLBACKS}.ranking": f"{_CALLBACKS}.checkpoint.ranking",
    f"{_CALLBACKS}.refused": f"{_CALLBACKS}.unserved",
    "compat.legacy.loggers.later_wandb": "compat.legacy.loggers.wandb_v1",
    f"{_METRICS}.functional.class_scores": f"{_METRICS}.functional.classification_v0_8",
    f"{_METRICS}.functional.pooled_scores": f"{_METRICS}.functional.classification_v0_10",
    f"{_METRICS}.functional.thresholded": f"{_METRICS}.functional.classification_v1_0",
    f"{_METRICS}.stateless": f"{_METRICS}.v0_8",
    f"{_METRICS}.stateless.candidates": f"{_METRICS}.v0_8.release_candidates",
    f"{_METRICS}.stateful": f"{_METRICS}.v1_0",
    f"{_METRICS}.inferring": f"{_METRICS}.v1_1",
    f"{_METRICS}.inferring.bundled": f"{_METRICS}.v1_1.lightning_names",
    f"{_METRICS}.inferring.counted": f"{_METRICS}.v1_1.stat_scores",
    f"{_METRICS}.inferring.early": f"{_METRICS}.v1_1.fbeta_v1_1",
    f"{_METRICS}.inferring.measured": f"{_METRICS}.v1_1.regression",
    f"{_METRICS}.inferring.measured.SSIM": f"{_METRICS}.v1_1.ssim.SSIM",
    f"{_METRICS}.inferring.ranked": f"{_METRICS}.v1_1.curves",
    "compat.legacy.test_tube.cluster": "compat.legacy.test_tube.workers",
    "compat.loop.board.as_scalars": "compat.loop.metrics.store.as_scalars",
    "compat.loop.combined": "compat.loop.data.combined",
}
_GONE = (
    "compat.bridge.newcomers.Newcomers",
    "compat.bridge.view.TrainerView",
    "compat.loop.board.Board",
    "compat.loop.board.RunningLoss",
    "compat.releases.behaviours.Release",
    "compat.releases.logger_habits.LoggerHabits",
    "compat.releases.tuning_habits.TuningHabits",
    "compat.runtime.ranks.Seat",
)


def todays_name(dotted: str) -> str:
    if dotted in _GONE:
        return f"{__name__}.{Leftover.__name__}"
    old = max((each for each in _MOVED if f"{dotted}.".startswith(f"{each}.")), key=len, default=None)
    return dotted if old is None else _MOVED[old] + dotted.removeprefix(old)
