"""The lines that step a module's schedulers under manual optimization."""

from __future__ import annotations

import ast

from compat.tools.analysis import Class
from compat.tools.analysis.facts.optimizers import PLATEAU, Scheduler, returned_optimizers
from compat.tools.analysis.syntax import CannotRewrite, quoted, text_of
from compat.tools.editing.job import Job


def scheduler_steps(job: Job, cls: Class) -> tuple[list[str], list[str]]:
    """What steps the schedulers after each batch, and after each epoch."""
    returned = returned_optimizers(job.project, cls)
    listed = [each.schedulers for each in returned if each.schedulers is not None]
    plans = {tuple(_call_of(job, scheduler) for scheduler in schedulers) for schedulers in listed}
    if len(plans) != 1 or len(listed) < len(returned):
        raise CannotRewrite(
            "Which schedulers there are cannot be told. Under manual optimization, step each one yourself"
        )
    plan, lines = plans.pop(), {"step": list[str](), "epoch": list[str]()}
    is_single = len(plan) == 1 and not isinstance(job.project.parent(listed[0][0].node), ast.ListComp)
    if is_single:
        lines[plan[0][0]] = [f"self.lr_schedulers().{plan[0][1]}"]
    elif len(set(plan)) == 1:
        lines[plan[0][0]] = ["for scheduler in self.lr_schedulers():", f"    scheduler.{plan[0][1]}"]
    else:
        for place, (interval, call) in enumerate(plan):
            lines[interval].append(f"self.lr_schedulers()[{place}].{call}")
    return lines["step"], lines["epoch"]


def _call_of(job: Job, scheduler: Scheduler) -> tuple[str, str]:
    interval, monitor = scheduler.option("interval", "epoch"), scheduler.option("monitor", job.release.plateau_monitor)
    monitor = text_of(scheduler.monitor_beside) or monitor if job.release.plateau_monitor is None else monitor
    may_be_plateau = PLATEAU in scheduler.kinds or ("" in scheduler.kinds and bool(job.project.calls(PLATEAU)))
    is_plateau = scheduler.kinds == {PLATEAU} and interval == "epoch" and isinstance(monitor, str)
    if interval not in ("step", "epoch") or may_be_plateau != is_plateau:
        raise CannotRewrite(
            "How this scheduler is stepped cannot be told. Under manual optimization, step it yourself", scheduler.node
        )
    if is_plateau:
        return interval, f"step(self.trainer.callback_metrics[{quoted(monitor)}])"
    return interval, "step(self.current_epoch)" if job.release.schedulers_get_epoch else "step()"
