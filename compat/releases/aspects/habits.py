"""All that is known of a release's behaviour, in one namespace."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from types import SimpleNamespace
from typing import Any

from compat.releases.behaviours import Release
from compat.releases.callback_habits import callback_habits
from compat.releases.defaults import defaults_of
from compat.releases.file_habits import file_habits
from compat.releases.hardware_habits import hardware_habits
from compat.releases.hparams_habits import hparams_habits
from compat.releases.logger_habits import logger_habits
from compat.releases.logging_habits import logging_habits
from compat.releases.metrics import metric_rules
from compat.releases.monitor_habits import monitor_habits
from compat.releases.saver_habits import saver_habits
from compat.releases.toolbox import toolbox_of
from compat.releases.tuning_habits import tuning_habits

Habits = SimpleNamespace

TABLES: tuple[Callable[[Release], Any], ...] = (
    *(callback_habits, defaults_of, file_habits, hardware_habits, hparams_habits, logger_habits, logging_habits),
    *(metric_rules, monitor_habits, saver_habits, toolbox_of, tuning_habits),
)


@cache
def habits_of(release: Release) -> Habits:
    """It has each behaviour by its name, and the record as `release`."""
    tables = [release, *(table(release) for table in TABLES)]
    return Habits(
        release=release, **{each.name: getattr(table, each.name) for table in tables for each in fields(table)}
    )


@cache
def groups_of(release: Release) -> dict[str, tuple[str, ...]]:
    """The names of the behaviours, under that of the class that declares them."""
    classes = [*Release.__bases__, *(type(table(release)) for table in TABLES)]
    return {kind.__name__: tuple(each.name for each in fields(kind)) for kind in classes}
