"""What a real run of the old code showed under `migrate --prove`. `traces/proof/sights.py` writes it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

# None, a bool, a number, a string, a list, tuple or dict of values, a `Tensor` or an `Object`.
# A Namespace and a Hydra configuration are dicts, and a path is a string.
Value = Any


class Tensor(NamedTuple):
    shape: tuple[int, ...]
    is_float: bool
    least: float | None = None  # only for what a metric was given: the range over all the batches that were looked at
    most: float | None = None


@dataclass
class Object:
    name: str  # of its class, or of the function or class that it is
    bases: Sequence[str] = ()  # the names of its class and of all that class's ancestors
    arguments: Mapping[str, Value] = field(default_factory=dict)  # those that Lightning's constructor was given
    attributes: Mapping[str, Value] = field(default_factory=dict)  # its public ones that are plain values


class Task(NamedTuple):
    """What a classification metric's inputs were, in the words of today's torchmetrics."""

    kind: str  # "binary", "multiclass" or "multilabel"
    classes: int | None  # or labels; None for "binary", and where only labels were given
    highest_label: int  # among those that the run met
    has_scores: bool  # the predictions were floats
    has_more_dimensions: bool  # as in segmentation


@dataclass
class Call:
    """One way in which the project's code called Lightning or a metric, perhaps through a library such as Hydra."""

    path: Path
    line: int
    span: tuple[int, ...] | None  # where the call ends, as a line and a column. Python 3.10 does not tell
    callee: str  # such as "Trainer", "fit", "log" or "accuracy"
    arguments: Mapping[str, Value]  # by name. One that was given its default value may be missing
    inputs: Sequence[Sequence[Value]] = ()  # for a metric: each kind of (predictions, targets, ...) that it got

    @property
    def tasks(self) -> list[Task | None]:
        return [_task_of(*each[:2]) if len(each) > 1 else None for each in self.inputs]


@dataclass
class Fit:
    """A call of `fit`, `validate` or `test`, as things stood at its first batch."""

    method: str
    call: Call | None  # of that method
    trainer: Call | None  # the one that built the Trainer
    module: Object
    callbacks: Sequence[Object]  # with those that the Trainer added by itself
    loggers: Sequence[Object]
    optimizers: Sequence[Object]  # `attributes` has their defaults, such as "lr"
    frequencies: Sequence[int]
    schedulers: Sequence[Mapping[str, Value]]  # with "scheduler", "interval", "frequency", "monitor" and so on


class Returned(NamedTuple):
    path: Path
    owner: str  # the class whose text has the method
    method: str
    line: int  # at which it returned
    value: Value


@dataclass
class Run:
    """Its paths are absolute, and its lines are those of the files before the migration."""

    lines: Mapping[Path, frozenset[int]]  # those that ran
    calls: Sequence[Call]
    fits: Sequence[Fit]
    returns: Sequence[Returned]

    @classmethod
    def from_json(cls, seen: Mapping[str, Any]) -> Run:
        calls = [
            Call(
                Path(each["path"]),
                each["line"],
                each["span"] and tuple(each["span"]),
                each["callee"],
                _values(each["arguments"]),
                [_value(inputs) for inputs in each["inputs"]],
            )
            for each in seen["calls"]
        ]
        fits = []
        for each in map(_values, seen["fits"]):
            each |= {key: None if each[key] is None else calls[each[key]] for key in ("call", "trainer")}
            fits.append(Fit(**each))
        returns = [
            Returned(**each | {"path": Path(each["path"]), "value": _value(each["value"])}) for each in seen["returns"]
        ]
        return cls({Path(path): frozenset(lines) for path, lines in seen["lines"].items()}, calls, fits, returns)


def _values(named: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _value(each) for name, each in named.items()}


def _value(stored: Any) -> Value:
    match stored:
        case list():
            return [_value(each) for each in stored]
        case {"tuple": items}:
            return tuple(_value(items))
        case {"dict": pairs}:
            return dict(map(_value, pairs))
        case {"tensor": shape}:
            return Tensor(tuple(shape), stored["is_float"], *stored.get("range", ()))
        case {"object": name}:
            return Object(name, stored["bases"], _values(stored["arguments"]), _values(stored["attributes"]))
    return stored


def _task_of(predictions: Value, targets: Value) -> Task | None:
    """The old metrics told the task from the inputs' shapes and types, leaving out dimensions of size one."""
    if not (isinstance(predictions, Tensor) and isinstance(targets, Tensor) and predictions.shape and targets.shape):
        return None
    ours, theirs = ([size for size in each.shape[1:] if size != 1] for each in (predictions, targets))
    highest = _highest([targets] if predictions.is_float else [predictions, targets])
    if predictions.is_float and len(ours) == len(theirs) + 1:
        return Task("multiclass", ours[0], highest, True, bool(theirs))
    if len(ours) != len(theirs):
        return None
    if not predictions.is_float:
        return Task("multiclass", None, highest, False, bool(theirs))
    if not ours:
        return Task("binary", None, highest, True, False)
    return Task("multilabel", math.prod(ours), highest, True, len(ours) > 1)


def _highest(labels: Iterable[Tensor]) -> int:
    return int(max(each.most or 0 for each in labels))
