"""Notes on what no rewrite keeps, at the first place where each applies."""

from __future__ import annotations

import ast

from compat.releases.libraries.torch import torch_behaviour
from compat.tools.analysis import Project
from compat.tools.analysis.facts.metrics import log_calls
from compat.tools.analysis.syntax import arguments_of, is_nothing, last_name, literal, texts_in
from compat.tools.constructs import trainer_arguments
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer


@fixer(Phase.TRAINER, after=[trainer_arguments.rewrite])
def rewrite(job: Job) -> None:
    project, release = job.project, job.release
    logs = [call for cls in project.modules for method in cls.methods.values() for call in log_calls(method)]
    if logs and (release.rows_count != "steps_done" or release.evaluation_rows_count == "batch_index"):
        job.note(
            "Lightning 2 writes logged values at other steps, so points on a curve may shift along its x axis.", logs[0]
        )
    if release.step_is_counted_late and (named := _checkpoints_named_by_step(project)):
        job.note("The `step` in a checkpoint's file name is now one higher. The file holds the same weights.", named[0])
    draws = ["dropout"] * any("dropout" in last_name(call).lower() for call in project.nodes(ast.Call))
    shuffles = any(each.arg == "shuffle" and literal(each.value) is not False for each in project.nodes(ast.keyword))
    draws += ["shuffling"] * (shuffles and torch_behaviour(release).shuffle != "own")
    if draws and (seeds := project.calls("seed_everything", "manual_seed")):
        job.note(
            f"Today's torch may draw other numbers for {' and '.join(draws)} from this seed, so a run is like one with "
            "another seed. `--prove` gives the old and the new code the same draws.",
            seeds[0],
        )


def _checkpoints_named_by_step(project: Project) -> list[ast.Call]:
    return [
        call
        for call in project.lightning_calls("ModelCheckpoint")
        if is_nothing(name := arguments_of(call).get("filename")) or (name and "{step" in "".join(texts_in(name)))
    ]
