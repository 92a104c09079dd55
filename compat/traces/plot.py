"""Two runs' curves, one over the other."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from compat.io.files import PathLike, replacing
from compat.traces.distances import sketch_gap
from compat.traces.trace import Trace
from compat.traces.verdict import Verdict

Points = list[tuple[int, float]]

_COLUMNS = 3
_MOST_METRICS = 12
_MOST_MARKED_POINTS = 30
# Wide and pale under thin and dashed, so that both show where they coincide.
_BEFORE = {"color": "#7fb2dd", "linewidth": 3.5, "markersize": 9}
_AFTER = {"color": "#c44e00", "linewidth": 1.3, "linestyle": "--", "markersize": 4}


def save_plot(verdict: Verdict, path: PathLike) -> None:
    """The file's extension chooses the format."""
    with replacing(path, durable=False) as file:
        draw(verdict).savefig(file, format=Path(path).suffix[1:].lower() or "png", dpi=110)


def draw(verdict: Verdict) -> Figure:
    runs = verdict.before, verdict.after
    panels = [("loss", [[_losses(run)] for run in runs]), ("learning rate", [_rates(run) for run in runs])]
    names = list(dict.fromkeys(name for run in runs for name in (*run.metrics, *run.results)))
    names.sort(key=lambda name: verdict.difference is None or name != verdict.difference.name)
    panels += [(name, [[_metric(run, name)] for run in runs]) for name in names[:_MOST_METRICS]]

    rows = math.ceil((len(panels) + 1) / _COLUMNS)
    figure = Figure(figsize=(4.2 * _COLUMNS, 2.8 * rows + 1), layout="constrained")
    every = [figure.add_subplot(rows, _COLUMNS, place + 1) for place in range(len(panels) + 1)]
    _draw_gap(every[2], verdict)
    for axes, (title, curves) in zip(every[:2] + every[3:], panels, strict=True):
        _overlay(axes, title, curves)
    last = max(1, *(len(run.steps) for run in runs))
    for axes in every:
        axes.set(xlabel="step", xlim=(-0.03 * last, 1.03 * last))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        if verdict.difference is not None:
            axes.axvline(verdict.difference.step, color="0.3", linewidth=0.8, linestyle=":")

    title = verdict.headline + (f"\nLikely cause: {verdict.cause.value}." if verdict.cause else "")
    if len(names) > _MOST_METRICS:
        title += f"\n{_MOST_METRICS} of {len(names)} metrics are shown."
    figure.suptitle(_literal(title))
    labels = [_literal(f"before: {runs[0].name}"), _literal(f"after: {runs[1].name}")]
    figure.legend(every[0].lines[:2], labels, loc="outside lower center", ncols=2, frameon=False)
    return figure


def _overlay(axes: Any, title: str, curves: list[list[Points]]) -> None:
    for side, lines, style in zip(("before", "after"), curves, (_BEFORE, _AFTER), strict=True):
        for points in lines:
            marker = "o" if len(points) <= _MOST_MARKED_POINTS else None
            axes.plot([step for step, _ in points], [value for _, value in points], marker=marker, **style)
        if not any(lines):
            title += f" (none {side})"
    axes.set_title(_literal(title))


def _draw_gap(axes: Any, verdict: Verdict) -> None:
    pairs = zip(verdict.before.steps, verdict.after.steps, strict=False)
    gaps = [sketch_gap(ours.weights, theirs.weights) for ours, theirs in pairs]
    axes.set_title("relative gap between the weights")
    if not any(0 < gap < math.inf for gap in gaps):
        axes.text(0.5, 0.5, "not finite" if any(gaps) else "none", ha="center", transform=axes.transAxes)
        axes.set_yticks([])
        return
    axes.semilogy(range(1, len(gaps) + 1), [gap or math.nan for gap in gaps], ".-", color="0.2", markersize=3)
    if verdict.rtol:
        axes.axhline(verdict.rtol, color="0.6", linewidth=0.8, label="rtol")
        axes.legend(frameon=False)


def _losses(trace: Trace) -> Points:
    return [(number, step.loss) for number, step in enumerate(trace.steps, start=1) if step.losses]


def _rates(trace: Trace) -> list[Points]:
    lines: dict[int, Points] = {}
    for number, step in enumerate(trace.steps, start=1):
        for index, rate in enumerate(rate for rates in step.rates for rate in rates):
            lines.setdefault(index, []).append((number, rate))
    return list(lines.values())


def _metric(trace: Trace, name: str) -> Points:
    curve = trace.metrics.get(name) or trace.results.get(name, {})
    return [(step, value) for step in sorted(curve) for value in dict.fromkeys(curve[step])]


def _literal(text: str) -> str:
    return text.replace("$", r"\$")  # or matplotlib reads it as a formula
