"""Writing TensorBoard's event files."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from torch.nn import Module

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.legacy.loggers.base import LightningLoggerBase
from compat.legacy.loggers.params import plain_number
from compat.legacy.utilities.examples import placed_example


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


def add_graph(logger: LightningLoggerBase, model: Module, input_array: Any, *, was_asked_for: bool) -> None:
    """Trace `model` into the logger's events. The graph is only a picture, so no failure stops a run."""
    example = getattr(model, "example_input_array", None) if input_array is None else input_array
    if example is None:
        if was_asked_for:
            warn_user("No graph is logged: set the module's `example_input_array`, or give log_graph an `input_array`.")
        return
    try:
        if hasattr(model, "transfer_batch_to_device"):
            example = placed_example(model, example)
        logger.experiment.add_graph(model, example)
    except Exception as error:
        warn_user(f"No graph is logged, because torch cannot trace the module: {error}. Pass log_graph=False.")
