"""How each of a module's schedulers was stepped, where the text tells."""

from __future__ import annotations

from typing import NamedTuple

from compat.tools.analysis import Class, Project
from compat.tools.analysis.facts.optimizers import PLATEAU, Scheduler, returned_optimizers


class SchedulerCall(NamedTuple):
    interval: str
    code: str  # such as "step()"


def scheduler_plan(project: Project, cls: Class) -> tuple[SchedulerCall, ...] | None:
    """One call for each scheduler. None unless every `return` of `configure_optimizers` asks for the same calls."""
    plans = set()
    for returned in returned_optimizers(project, cls):
        calls = [_call_of(project, each) for each in returned.schedulers or ()]
        if returned.schedulers is None or None in calls:
            return None
        plans.add(tuple(filter(None, calls)))
    return plans.pop() if len(plans) == 1 else None


def _call_of(project: Project, scheduler: Scheduler) -> SchedulerCall | None:
    """None for a plateau too, since that followed an epoch's checkpoint, and no hook of a module does."""
    interval, is_unread = scheduler.option("interval", "epoch"), "" in scheduler.kinds
    may_be_plateau = PLATEAU in scheduler.kinds or (is_unread and bool(project.calls(PLATEAU)))
    may_be_dict = is_unread and scheduler.options is None
    if interval not in ("step", "epoch") or may_be_plateau or may_be_dict or scheduler.option("frequency", 1) != 1:
        return None
    return SchedulerCall(interval, "step(self.current_epoch)" if project.release.schedulers_get_epoch else "step()")
