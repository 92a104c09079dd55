"""Reading a trace, and refusing one that cannot prove anything."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator
from typing import Any, TextIO

from compat.io.files import PathLike
from compat.io.text import encoding_of
from compat.traces.observer.writer import FORMAT, VERSION, TraceError
from compat.traces.trace import Checkpoints, Curves, Evaluation, Sketch, Step, Trace

LONGEST_LINE = 1 << 22
_AGAIN = "Record it again with `lightning-compat record`."
_DAMAGE = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)


def read_trace(path: PathLike) -> Trace:
    try:
        with open(path, "rb") as raw, io.TextIOWrapper(raw, encoding_of(raw.peek(4)), errors="replace") as file:
            return _read(str(path), _lines(str(path), file))
    except OSError as error:
        raise TraceError(f"the trace {path} cannot be read: {error.strerror}.") from None


def _lines(name: str, file: TextIO) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), ""), start=1):
        if len(line) > LONGEST_LINE:
            raise TraceError(f"{name} is not a trace: line {number} has more than {LONGEST_LINE} characters.")
        if line.strip():
            yield number, line


def _read(name: str, lines: Iterator[tuple[int, str]]) -> Trace:
    _check_header(name, next(lines, (0, ""))[1])
    builder = _Builder(name)
    for number, line in lines:
        try:
            builder.add(json.loads(line))
        except _DAMAGE:
            if builder.has_ended or line.endswith("\n"):
                raise TraceError(f"{name} is damaged at line {number}. {_AGAIN}") from None
    trace = builder.trace
    if not builder.has_ended:
        raise TraceError(f"{name} is truncated: it breaks off after step {len(trace.steps)}. {_AGAIN}")
    if not trace.steps and not trace.evaluations:
        raise TraceError(f"{name} is empty: it holds no batch. Record code that calls fit, validate or test.")
    return trace


def _check_header(name: str, line: str) -> None:
    if not line:
        raise TraceError(f"{name} is empty. {_AGAIN}")
    try:
        header = json.loads(line)
        version = header["version"] if header["format"] == FORMAT else None
    except _DAMAGE:
        version = None
    if type(version) is not int or version < 1:
        raise TraceError(f"{name} is not a trace. `lightning-compat record -o TRACE SCRIPT` writes one.")
    if version > VERSION:
        raise TraceError(
            f"{name} is in trace format {version}, and this lightning-compat reads up to {VERSION}. Upgrade it."
        )


class _Builder:
    """Has a method for each kind of event. Whatever does not fit raises one of `_DAMAGE`."""

    def __init__(self, name: str) -> None:
        self.trace = Trace(name)
        self.has_ended = False
        self._checkpoints: Checkpoints | None = None

    @property
    def _now(self) -> int:
        return len(self.trace.steps)

    def add(self, event: dict[str, Any]) -> None:
        if self.has_ended:
            raise ValueError("the trace goes on after its end")
        getattr(self, f"_on_{event['event']}")(event)

    def _on_start(self, event: dict[str, Any]) -> None:
        trace = self.trace
        trace.stack = trace.stack or str(event["stack"])
        trace.processes = max(trace.processes, int(event["processes"]))
        trace.epsilon = max(trace.epsilon, float(event["epsilon"]))
        if event["weights"] is not None:
            trace.first_weights[self._now + 1] = _sketch(event["weights"])

    def _on_step(self, event: dict[str, Any]) -> None:
        if event["step"] != self._now + 1:
            raise ValueError("a step is missing")
        metrics = event.get("metrics")
        step = Step(
            epoch=int(event["epoch"]),
            batch=int(event["batch"]),
            global_step=int(event["global_step"]),
            schedulers=[int(count) for count in event["schedulers"]],
            data=[_sketch(part, 4) for part in event["data"]],
            losses=_floats(event["losses"]),
            rates=[_floats(rates) for rates in event["rates"]],
            weights=_sketch(event["weights"]),
            metrics=None if metrics is None else frozenset(metrics),
        )
        self.trace.steps.append(step)
        _extend(self.trace.metrics, self._now, metrics or {})

    def _on_global_step_used(self, event: dict[str, Any]) -> None:
        self.trace.global_step_used_from = self._now

    def _on_evaluation(self, event: dict[str, Any]) -> None:
        done = Evaluation(
            str(event["stage"]), int(event["batches"]), _sketch(event["data"], 3), _sketch(event["weights"])
        )
        self.trace.evaluations.setdefault(self._now, []).append(done)

    def _on_logged(self, event: dict[str, Any]) -> None:
        _extend(self.trace.metrics, int(event["after"]), event["values"])
        if event.get("by_monitor"):
            self.trace.monitored.update(event["values"])

    def _on_results(self, event: dict[str, Any]) -> None:
        _extend(self.trace.results, self._now, event["values"])

    def _on_uneven(self, event: dict[str, Any]) -> None:
        means = [(float(plain), float(weighted)) for plain, weighted in event["means"]]
        self.trace.uneven.setdefault(int(event["after"]), []).extend(means)

    def _on_checkpoints(self, event: dict[str, Any]) -> None:
        if not self._now:
            raise ValueError("a checkpoint precedes the first step")
        earlier = None if self._checkpoints is None else self._checkpoints.best_step
        kept = [str(name) for name in event["kept"]]
        best, score = self._now if event["new_best"] else earlier, event.get("score")
        self._checkpoints = Checkpoints(best, event["monitor"], kept, score and float(score), event.get("mode"))

    def _on_trained(self, event: dict[str, Any]) -> None:
        self.trace.last_weights[self._now] = _sketch(event["weights"])
        self.trace.checkpoints[self._now] = self._checkpoints or Checkpoints(None, None, [])
        self._checkpoints = None

    def _on_end(self, event: dict[str, Any]) -> None:
        if event["steps"] != self._now:
            raise ValueError("the last steps are missing")
        self.trace.is_cut_short = bool(event["cut_short"])
        if self.trace.is_cut_short and self._checkpoints is not None and self._checkpoints.monitor is not None:
            self.trace.checkpoints[self._now] = self._checkpoints  # one that is saved by the step may still be due
        self.has_ended = True


def _floats(values: list[Any]) -> list[float]:
    return [float(value) for value in values]


def _sketch(values: list[Any], length: int = 5) -> Sketch:
    if len(values) != length:
        raise ValueError("a sketch has the wrong length")
    return _floats(values)


def _extend(curves: Curves, step: int, values: dict[str, Any]) -> None:
    for name, value in values.items():
        curves.setdefault(name, {}).setdefault(step, []).append(float(value))
