"""The results that a test or a validation prints. Scripts parse them, so each release keeps its layout."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from pprint import pformat
from typing import Any

from torch import Tensor

from compat.loop.context import RunContext

Results = Sequence[Mapping[str, Any]]  # one for each loader
_LEAST_COLUMN_WIDTH = 25


def print_results(run: RunContext, results: Results, stage: str) -> None:
    """`stage` is "test" or "validate"."""
    layout, title = run.release.printed_results, f"{stage.upper()} RESULTS"
    if run.release.prints_results_as_numbers:
        results = [{name: _number(value) for name, value in each.items()} for each in results]
    if not results:
        return
    if layout == "table":
        lines = list(_tables(results, stage))
    elif layout == "bar":
        shown = {name: value for name, value in results[-1].items() if name in run.metrics.bar}
        lines = ["-" * 100, title, str(shown), "-" * 100]
    elif layout == "dict":
        lines = ["-" * 80, title, pformat(results[-1]), "-" * 80]
    else:
        lines = ["-" * 80]
        for index, each in enumerate(results):
            lines += [f"DATALOADER:{index} {title}", pformat(each), "-" * 80]
    if lines:
        print("\n".join(lines))


def _number(value: Any) -> Any:
    if not isinstance(value, Tensor):
        return value
    return value.item() if value.numel() == 1 else value.tolist()


def _cells(result: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in result.items():
        name = prefix + name.partition("/dataloader_idx_")[0]
        if isinstance(value, Mapping):
            yield from _cells(value, f"{name}:")
        else:
            yield name, str(_number(value))


def _tables(results: Results, stage: str) -> Iterator[str]:
    """A row for each metric and a column for each loader, in as many tables as the terminal's width needs."""
    columns = {f"DataLoader {index}": dict(_cells(each)) for index, each in enumerate(results)}
    names = sorted({name for column in columns.values() for name in column})
    if not names:
        return
    terminal = shutil.get_terminal_size((120, 30)).columns
    width = min(max(_LEAST_COLUMN_WIDTH, *map(len, names)), terminal // 2) or 1
    rule = ("\N{BOX DRAWINGS LIGHT HORIZONTAL}" if "utf" in (sys.stdout.encoding or "utf").lower() else "-") * terminal
    headings, per_table = list(columns), max(1, terminal // width - 1)

    def line(*cells: str) -> str:
        return "".join(f"{cell:^{width}}" for cell in cells).rstrip()

    for start in range(0, len(headings), per_table):
        shown = headings[start : start + per_table]
        yield from (rule, line(f"{stage.capitalize()} metric", *shown), rule)
        yield from (line(name, *(columns[heading].get(name, "") for heading in shown)) for name in names)
        yield rule
