"""In 1.0 a training step's outputs were copied, and with them the metric objects that it had logged.

The release knew nothing of torchmetrics' objects, so those are left to behave as their users expect.
"""

from __future__ import annotations

from copy import copy
from typing import Any

from compat.core.closure_result import FX
from compat.core.collection import ResultCollection
from compat.core.result import Result
from compat.core.values import is_metric_object
from compat.diagnostics import add_to_summary, warn_user


def _is_bundled(value: Any) -> bool:
    return is_metric_object(value) and not hasattr(value, "metric_state")


def copy_metric_objects(results: ResultCollection) -> None:
    """Log copies of the metric objects.

    In the releases whose copies had their own state, the original was never reset.
    """
    for entry in results.values():
        if _is_bundled(entry.value):
            entry.value = copy(entry.value)
            add_to_summary(
                "quirk",
                f"Logging never reset the metric object `{entry.name}`, so each epoch's value also covers the earlier "
                "epochs.",
            )


class SharingCopies:
    """Imitates the releases whose copies of a metric object shared its state: computing one copy reset the others."""

    def __init__(self, results: ResultCollection) -> None:
        self._results = results
        self._objects: dict[str, Any] = {}

    def note(self, logged: Result) -> None:
        self._objects.update({name: value for name, value in logged.items() if _is_bundled(value)})

    def compute(self) -> None:
        """Compute a copy for each name, even for one that has no value for the epoch."""
        emptied = {id(metric) for metric in self._objects.values() if metric._computed is not None}
        for name, metric in self._objects.items():
            twin = copy(metric)
            twin._computed = None
            twin.compute()
            if (entry := self._results.get(f"{FX}.{name}")) is not None:
                entry.value = twin
                if id(metric) in emptied and (entry.options.logger or entry.options.prog_bar):
                    warn_user(
                        f"`{name}` is computed from no data, as in the original Lightning: its metric object had "
                        "already been computed, which resets it. Log the object once, with on_step=False."
                    )
            emptied.add(id(metric))
