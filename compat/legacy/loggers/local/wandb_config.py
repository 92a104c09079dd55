"""A W&B run's `config`, from which scripts read their settings back, and its `summary`."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, MutableMapping
from fnmatch import fnmatchcase
from itertools import filterfalse
from pathlib import Path
from typing import Any

import yaml

from compat.diagnostics import warn_user
from compat.legacy.loggers.local.folder import RunFolder, as_number
from compat.legacy.loggers.params import as_dict, plain_number


def settings_in(source: Any) -> dict[str, Any]:
    """The entries of a mapping, an object, absl's flags, or a YAML file in W&B's format."""
    if isinstance(source, str | os.PathLike):
        entries = yaml.safe_load(Path(source).read_bytes()) or {}
        entries.pop("wandb_version", None)
        return {name: e["value"] if isinstance(e, dict) and "value" in e else e for name, e in entries.items()}
    if hasattr(type(source), "flag_values_dict"):
        return source.flag_values_dict()
    if isinstance(source, type) or type(source).__name__ == "module":
        return {name: value for name, value in vars(source).items() if not name.startswith("_")}
    return as_dict(source)


def _as_the_client_gave_back(value: Any) -> Any:
    """Convert a value as W&B did. Scripts count on that, as in `config.folder + "/a"` or `config.sizes + [1]`."""
    if isinstance(value, dict):
        return {name: _as_the_client_gave_back(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_as_the_client_gave_back(each) for each in value]
    return os.fspath(value) if isinstance(value, os.PathLike) else plain_number(value)


class _Values(MutableMapping[str, Any]):
    """A mapping whose entries are attributes too."""

    _items: dict[str, Any]
    _folder: RunFolder
    _FILE: str

    def __init__(self, folder: RunFolder, items: dict[str, Any]) -> None:
        vars(self).update(_folder=folder, _items=items)

    def as_dict(self) -> dict[str, Any]:
        return dict(self._items)

    def _as_dict(self) -> dict[str, Any]:
        return self.as_dict()

    def __getitem__(self, name: str) -> Any:
        return self._items[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self.update({name: value})

    def __delitem__(self, name: str) -> None:
        del self._items[name]
        self._folder.remove(self._FILE, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.as_dict())

    def __len__(self) -> int:
        return len(self.as_dict())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_items" not in vars(self) or name not in self:
            raise AttributeError(f"The run's {type(self).__name__.lower()} has no entry {name!r}.")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __repr__(self) -> str:
        return repr(self.as_dict())


class Config(_Values):
    _FILE = "hparams.json"

    def update(self, d: Any = None, allow_val_change: Any = None, **more: Any) -> None:  # type: ignore[override]
        values = _as_the_client_gave_back(settings_in(d) | more)
        self._items.update(values)
        self._folder.add_hparams(values)

    def setdefaults(self, d: Any) -> None:
        self.update({name: value for name, value in settings_in(d).items() if name not in self})


class _Statistics:
    KINDS = ("min", "max", "mean", "first", "last", "best")

    def __init__(self) -> None:
        self._count, self._sum = 0, 0.0
        self._values: dict[str, float] = {}

    def add(self, numbers: Iterable[float]) -> None:
        values = self._values
        for number in filterfalse(math.isnan, numbers):
            self._count, self._sum = self._count + 1, self._sum + number
            values.update(min=min(values.get("min", number), number), max=max(values.get("max", number), number))
            values.update(first=values.get("first", number), last=number, mean=self._sum / self._count)

    def chosen(self, kinds: set[str], goal: str | None) -> dict[str, float]:
        values = self._values | {"best": self._values.get("max" if str(goal).startswith("max") else "min", math.nan)}
        return {kind: values.get(kind, math.nan) for kind in sorted(kinds)}


class Summary(_Values):
    """What was last logged or assigned under each name, or what `define_metric` has asked for."""

    _FILE = "summary.json"
    _statistics: dict[str, _Statistics]
    _rules: dict[str, list[Any]]  # The kinds and the goal, for each name or pattern.

    def __init__(self, folder: RunFolder, items: dict[str, Any]) -> None:
        super().__init__(folder, items)
        vars(self).update(_statistics={}, _rules=folder.description().get("summaries", {}))

    def _define(self, name: str, kinds: str, goal: str | None) -> None:
        self._rules[name] = [[kind.strip() for kind in kinds.lower().split(",")], goal]
        if unknown := set(self._rules[name][0]) - {*_Statistics.KINDS, "none", "copy"}:
            warn_user(
                f"--local-loggers cannot compute `define_metric({name!r}, summary={min(unknown)!r})`, so summary.json "
                "leaves that statistic out. The logged values are still in metrics.csv."
            )
        self._folder.describe(summaries=self._rules)

    def _follow(self, logged: dict[str, Any]) -> None:
        """Update the summary with values that have just been written to the folder."""
        summed_up = {}
        for name, value in logged.items():
            patterns = (rule for pattern, rule in self._rules.items() if fnmatchcase(name, pattern))
            kinds, goal = self._rules.get(name) or next(patterns, ((), None))
            if (number := as_number(value)) is not None and (kinds := set(kinds) & set(_Statistics.KINDS)):
                if name in self._statistics:
                    self._statistics[name].add([number])
                else:
                    self._statistics[name] = _Statistics()
                    self._statistics[name].add(
                        each for _, logged_as, each in self._folder.history() if logged_as == name
                    )
                summed_up[name] = self._statistics[name].chosen(kinds, goal)
            elif name in self._items:
                del self[name]
        self.update(summed_up)

    def update(self, d: Any = None, **more: Any) -> None:  # type: ignore[override]
        values = as_dict(d) | more
        self._items.update(values)
        self._folder.add_summary(values)

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, (_, value) in self._folder.latest().items()} | self._items

    def __getitem__(self, name: str) -> Any:
        return self.as_dict()[name]
