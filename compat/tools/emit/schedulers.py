"""The lines that step a module's schedulers under manual optimization."""

from __future__ import annotations

import ast

from compat.tools.analysis import Class
from compat.tools.analysis.facts.optimizers import returned_optimizers
from compat.tools.analysis.facts.scheduler_plans import scheduler_plan
from compat.tools.editing.job import Job


def scheduler_steps(job: Job, cls: Class) -> tuple[list[str], list[str]]:
    """What steps the schedulers after each batch, and after each epoch. A module without a plan has a base for that."""
    plan, lines = scheduler_plan(job.project, cls) or (), {"step": list[str](), "epoch": list[str]()}
    nodes = [scheduler.node for each in returned_optimizers(job.project, cls) for scheduler in each.schedulers or ()]
    if len(plan) == 1 and not isinstance(job.project.parent(nodes[0]), ast.ListComp):
        lines[plan[0].interval] = [f"self.lr_schedulers().{plan[0].code}"]
    elif len(set(plan)) == 1:
        lines[plan[0].interval] = ["for scheduler in self.lr_schedulers():", f"    scheduler.{plan[0].code}"]
    else:
        for place, call in enumerate(plan):
            lines[call.interval].append(f"self.lr_schedulers()[{place}].{call.code}")
    return lines["step"], lines["epoch"]
