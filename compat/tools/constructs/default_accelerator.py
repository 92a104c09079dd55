"""A Trainer that names no devices ran on the CPU."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding
from compat.tools.analysis.facts.spreads import all_entries
from compat.tools.analysis.facts.trainers import HARDWARE, Trainer, trainers_in
from compat.tools.analysis.syntax import spreads
from compat.tools.constructs import trainer_arguments
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer, release_finder


def _calls(project: Project) -> list[ast.Call]:
    return [each.call for each in trainers_in(project) if not (each.names_hardware or _may_name_hardware(each))]


def _may_name_hardware(trainer: Trainer) -> bool:
    """Through a `*` or a `**`."""
    dicts = [all_entries(trainer.project, each.value) for each in trainer.call.keywords if each.arg is None]
    return spreads(trainer.call) and not (dicts and all(x is not None and HARDWARE.isdisjoint(x) for x in dicts))


@release_finder
def find(project: Project) -> Iterator[RawFinding]:
    return (RawFinding(codes.DEFAULT_DEVICE, call, "Trainer", only_if_old=True) for call in _calls(project))


@fixer(Phase.TRAINER, after=[trainer_arguments.rewrite])
def rewrite(job: Job) -> None:
    for call in _calls(job.project):
        with job.attempt(codes.DEFAULT_DEVICE, call):
            job.edit.arguments(call, {}, ['accelerator="cpu"'])
