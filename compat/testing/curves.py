"""Recording the metrics that a logger is given."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

Curves = dict[str, list[tuple[int, float]]]


@contextmanager
def watching_logger(logger: Any, folder: str) -> Iterator[Curves]:
    """The curves are filled in as the block ends. Rows pass through a file, since a spawned rank logs to a copy."""
    watched = next(iter(logger)) if isinstance(logger, Iterable) else logger
    rows, curves = Path(folder, "rows.jsonl"), Curves()
    rows.touch()
    watched.log_metrics = partial(_log_metrics, watched, rows)
    try:
        yield curves
    finally:
        del watched.log_metrics
    for step, row in map(json.loads, rows.read_text().splitlines()):
        for name, value in row.items():
            curves.setdefault(name, []).append((step, value))


def _log_metrics(
    logger: Any, rows: Path, /, metrics: Mapping[str, Any], step: Any = None, step_num: Any = None
) -> None:
    step = step if step_num is None else step_num  # its name up to 0.5
    numbers = {str(name): float(value) for name, value in metrics.items() if _is_number(value)}
    with rows.open("a") as file:
        print(json.dumps([step, numbers], default=int), file=file)
    type(logger).log_metrics(logger, metrics, step)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) or getattr(value, "ndim", None) == 0
