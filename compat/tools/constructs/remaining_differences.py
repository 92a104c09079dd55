"""Notes on what no rewrite keeps, for the projects to which each applies."""

from __future__ import annotations

import ast

from compat.releases.libraries.torch import torch_behaviour
from compat.tools.analysis.facts.metrics import log_calls
from compat.tools.constructs import trainer_arguments
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

# Those whose old numbers `run` restores, and not only their old names.
_PATCHED = ("torch", "torchvision", "torchaudio", "torchtext", "torchmetrics")


@fixer(Phase.TRAINER, after=[trainer_arguments.rewrite])
def rewrite(job: Job) -> None:
    project, release = job.project, job.release
    if patched := [name for name in _PATCHED if any(each.partition(".")[0] == name for each in project.imports)]:
        job.note(
            f"Under `lightning-compat run`, {', '.join(patched)} computed as in the release's time. Now today's rules "
            "hold, such as for ties, integer division and some defaults. `verify` shows whether that matters here."
        )
    logs = any(log_calls(source.tree) for source in project.sources)
    if logs and (release.rows_count != "steps_done" or release.evaluation_rows_count == "batch_index"):
        job.note("Curves may get other x values, and rows of other steps.")
    forks = any(each.arg in ("on_step", "on_epoch") for each in project.nodes(ast.keyword))
    if logs and forks and release.shows_bare_forked_name:
        job.note(
            "A value that is logged on step and on epoch loses the curve under its bare name, which mixed the two. "
            "Those ending in _step and _epoch stay; `verify --skip-metric` passes over the lost one."
        )
    if release.step_is_counted_late and project.lightning_calls("Trainer", "ModelCheckpoint"):
        job.note("Checkpoint files may get other names, since `step` in a name now counts the step that was just made.")
    if seeds := project.calls("seed_everything", "manual_seed"):
        drawing = (
            "Dropout may now draw" if torch_behaviour(release).shuffle == "own" else "Shuffling and dropout now draw"
        )
        job.note(f"{drawing} other random numbers from this seed, so a run may take another course.", seeds[0])
