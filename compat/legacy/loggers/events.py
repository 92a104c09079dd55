"""Writing TensorBoard's event files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from lightning.pytorch.utilities import rank_zero_only
from torch.nn import Module

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.legacy.loggers.base import LightningLoggerBase
from compat.legacy.loggers.params import plain_number
from compat.legacy.utilities.examples import placed_example
from compat.releases import active_release


def add_metric(writer: Any, name: str, value: Any, step: int | None, **options: Any) -> None:
    """One scalar, or a dict of them that share a chart."""
    try:
        if isinstance(value, Mapping):
            writer.add_scalars(name, {key: plain_number(inner) for key, inner in value.items()}, step, **options)
        else:
            writer.add_scalar(name, plain_number(value), step, **options)
    except (NotImplementedError, AssertionError, TypeError, ValueError) as error:
        raise MisconfigurationException(
            f"The metric {name!r} is a {type(value).__name__} that TensorBoard cannot chart. Log one number or a "
            "dict of numbers, or write it through `logger.experiment`."
        ) from error


class GraphLogger(LightningLoggerBase):
    """For a logger whose `experiment` is a `SummaryWriter`."""

    def _take_graph_option(self, log_graph: bool | None) -> None:
        default = active_release().signatures["TensorBoardLogger"].defaults["log_graph"]  # test-tube's always agreed
        self._log_graph = default if log_graph is None else log_graph
        self._graph_was_asked_for = bool(log_graph)

    @rank_zero_only
    def log_graph(self, model: Module, input_array: Any = None) -> None:
        """Trace `model` into the events. The graph is only a picture, so no failure stops a run."""
        if not self._log_graph:
            return
        example = getattr(model, "example_input_array", None) if input_array is None else input_array
        if example is None:
            if self._graph_was_asked_for:
                warn_user("No graph is logged: set the module's `example_input_array`, or pass an `input_array`.")
            return
        try:
            if hasattr(model, "transfer_batch_to_device"):
                example = placed_example(model, example)
            self.experiment.add_graph(model, example)
        except Exception as error:
            warn_user(f"No graph is logged, because torch cannot trace the module: {error}. Pass log_graph=False.")
