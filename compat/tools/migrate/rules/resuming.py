"""A fit that resumes inside an epoch, or with a limit of steps, goes on with other batches than it did."""

from __future__ import annotations

from compat.rules import table
from compat.tools.migrate.facts.monitors import is_own_checkpoint
from compat.tools.migrate.facts.trainers import FIT_PARAMETERS, trainers_in
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import is_nothing, last_name, values_by_name

_CHANGE = "A fit that resumes with `{}` may start at another batch than it did"
_WITHIN_EPOCHS = ("every_n_train_steps", "train_time_interval")


def rewrite(job: Job) -> None:
    project = job.project
    given = {name for call in project.lightning_calls("ModelCheckpoint") for name in values_by_name(call, ())}
    for trainer in trainers_in(project) if job.porting.checkpoint_follows_schedulers else ():
        causes = [
            *filter(trainer.sets, ("max_steps", "val_check_interval")),
            *sorted(given.intersection(_WITHIN_EPOCHS)),
        ]
        paths = [
            values_by_name(run, FIT_PARAMETERS).get("ckpt_path") for run in trainer.runs if last_name(run) == "fit"
        ]
        paths = [each for each in (*paths, trainer.given("resume_from_checkpoint")) if not is_nothing(each)]
        for path in filter(None, paths) if causes else ():
            if isinstance(project.constant(path), str) or is_own_checkpoint(project, path):
                job.doubt(table.FIT_ARGUMENT, path, f"{_CHANGE.format(causes[0])}. Check that this will do")
            else:
                job.note(f"{_CHANGE.format(causes[0])}.")
