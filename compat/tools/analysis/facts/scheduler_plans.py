"""How each of a module's schedulers was stepped, where the text tells."""

from __future__ import annotations

from typing import NamedTuple

from compat.tools.analysis import Class, Project
from compat.tools.analysis.facts.optimizers import PLATEAU, Scheduler, returned_optimizers
from compat.tools.analysis.syntax import quoted, text_of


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
    release = project.release
    interval, monitor = scheduler.option("interval", "epoch"), scheduler.option("monitor", release.plateau_monitor)
    monitor = text_of(scheduler.monitor_beside) or monitor if release.plateau_monitor is None else monitor
    is_plateau = scheduler.kinds == {PLATEAU} and interval == "epoch" and isinstance(monitor, str)
    may_be_dict = "" in scheduler.kinds and scheduler.options is None
    may_be_plateau = PLATEAU in scheduler.kinds or ("" in scheduler.kinds and bool(project.calls(PLATEAU)))
    is_plain = scheduler.option("frequency", 1) == 1 and scheduler.option("strict", True) is True and not may_be_dict
    if interval not in ("step", "epoch") or may_be_plateau != is_plateau or not is_plain:
        return None
    if is_plateau:
        return SchedulerCall(interval, f"step(self.trainer.callback_metrics[{quoted(monitor)}])")
    return SchedulerCall(interval, "step(self.current_epoch)" if release.schedulers_get_epoch else "step()")
