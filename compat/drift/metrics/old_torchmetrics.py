"""torchmetrics as it was in the project's own version. docs/metrics.md has the list."""

from __future__ import annotations

from types import ModuleType

from compat.drift.metrics import bleu_texts, metric_arguments, metric_names, metric_values, result_shapes
from compat.drift.patching import Changes
from compat.releases.libraries.torchmetrics import serves_old_torchmetrics, torchmetrics_behaviour


def apply(torchmetrics: ModuleType, changes: Changes) -> None:
    is_itself_old = not hasattr(torchmetrics.Metric, "plot")
    if serves_old_torchmetrics() and not is_itself_old:
        # The names come last, since some of them stand for what the others have patched.
        for part in (metric_values, metric_arguments, result_shapes, bleu_texts, metric_names):
            part.restore(torchmetrics, changes, torchmetrics_behaviour())
