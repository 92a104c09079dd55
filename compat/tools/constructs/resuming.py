"""A resumed fit that goes on with other batches, or other rates, than it did."""

from __future__ import annotations

from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis.facts.monitors import is_own_checkpoint
from compat.tools.analysis.facts.trainers import (
    Trainer,
    may_enable_wrapper,
    run_arguments,
    trainers_in,
    training_loader_counts_calls,
)
from compat.tools.analysis.syntax import arguments_of, is_nothing, last_name, words_in
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_WITHIN_EPOCHS = ("every_n_train_steps", "train_time_interval")
_RELOADING = ("reload_dataloaders_every_n_epochs", "reload_dataloaders_every_epoch")


@fixer(Phase.REVIEW)
def rewrite(job: Job) -> None:
    project = job.project
    for trainer in trainers_in(project):
        fits = [run_arguments(run) for run in trainer.runs if last_name(run) == "fit"]
        paths = [trainer.given("resume_from_checkpoint"), *(each.get("ckpt_path") for each in fits)]
        for path in (each for each in paths if each is not None and not is_nothing(each)):
            is_own = is_own_checkpoint(project, path) and not any(map(is_nothing, project.values_of(path)))
            is_certain = is_own or isinstance(project.constant(path), str)
            for change in _changes(job, trainer):
                if is_certain:
                    job.todo(codes.FIT_ARGUMENT, path, f"{change}. Check that this will do")
                else:
                    job.note(f"{change}.")
            if _reloads_once_more(job, trainer):
                change = "A resumed fit may now call `train_dataloader` once more"
                if training_loader_counts_calls(project):
                    job.todo(codes.FIT_ARGUMENT, path, f"{change}, and that counts its calls. Go by the epoch instead")
                else:
                    job.note(f"{change}, which matters only if that draws random numbers.")


def _reloads_once_more(job: Job, trainer: Trainer) -> bool:
    """Lightning 2 loads ahead of restoring the epoch, and then finds the loader stale."""
    asked_once = not job.release.resumed_epoch_reloads or job.release.reloads_in == "elapsed"
    return asked_once and any(map(trainer.sets, _RELOADING))


def _changes(job: Job, trainer: Trainer) -> Iterator[str]:
    project = job.project
    if job.release.lightning_optimizer_swallows_resume and may_enable_wrapper(project):
        yield "A resume left the optimizers' rates and momentum behind. Now they are restored"
    if job.release.schedulers_follow_epoch:
        return
    given = {name for call in project.lightning_calls("ModelCheckpoint") for name in arguments_of(call)}
    causes = [*filter(trainer.sets, ("max_steps", "val_check_interval")), *sorted(given.intersection(_WITHIN_EPOCHS))]
    if causes:
        yield f"A fit that resumes with `{causes[0]}` may start at another batch than it did"
    hooks = [hook for cls in trainer.modules for hook in cls.definitions("optimizer_step")]
    if job.release.lightning_optimizer_misses_resume and any("param_groups" in words_in(hook) for hook in hooks):
        yield "After a resume, the rates that `optimizer_step` set were lost. Now they take effect"
