"""`TrainResult` and `EvalResult` in the project's code."""

from __future__ import annotations

import ast

from compat.tools.analysis import Function, Project
from compat.tools.analysis.facts.hooks import epoch_end_names

CONSTRUCTORS = {
    "TrainResult": ("minimize", "early_stop_on", "checkpoint_on", "hiddens"),
    "EvalResult": ("early_stop_on", "checkpoint_on", "hiddens"),
}
MONITORS = ("checkpoint_on", "early_stop_on")
LOG_OPTIONS = ("prog_bar", "logger", "on_step", "on_epoch", "reduce_fx")


def epoch_ends_around(project: Project, call: ast.Call) -> list[Function]:
    """The epoch ends of evaluation that get this Result from their step, or that build it themselves.

    There are none if a step without an epoch end returns it too.
    """
    cls, function = project.class_of(call), project.function_of(call)
    found = []
    for stage in ("validation", "test") if cls in project.modules else ():
        assert cls is not None
        ends = epoch_end_names(stage)
        if any(each is function for each in cls.reached_from(f"{stage}_step", *ends)):
            if not cls.definitions(*ends):
                return []
            found += cls.definitions(*ends)
    return found
