"""What the loop tells a recording. An observer adds itself to a list, and must change nothing."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

#: Each is given what a training batch has for the logger, whether or not a row is due. That may come in parts.
on_batch: list[Callable[[Mapping[str, Any]], None]] = []
#: Each is given a row that bypasses a Trainer's `log_metrics`, and its context lasts while the loggers take it.
on_row: list[Callable[[Mapping[str, Any]], AbstractContextManager[None]]] = []


def report_batch(metrics: Mapping[str, Any]) -> None:
    for observer in on_batch:
        observer(metrics)


@contextmanager
def reporting_row(row: Mapping[str, Any]) -> Iterator[None]:
    with ExitStack() as contexts:
        for observer in on_row:
            contexts.enter_context(observer(row))
        yield
