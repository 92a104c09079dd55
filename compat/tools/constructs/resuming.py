"""`resume_from_checkpoint` moves to `fit`, and a resumed or a second fit goes on as it did."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import scope_of
from compat.tools.analysis.facts.monitors import is_own_checkpoint
from compat.tools.analysis.facts.optimizers import PLATEAU, has_loop_base
from compat.tools.analysis.facts.owners import of_trainer
from compat.tools.analysis.facts.resumes import (
    RESUME,
    fits_before,
    is_repeated_fit,
    loads_resumed_file,
    may_resume,
    resumed_files,
    saves_within_epochs,
)
from compat.tools.analysis.facts.trainers import (
    Trainer,
    may_enable_wrapper,
    owners_of,
    run_arguments,
    trainer_calls,
    trainers_in,
    training_loader_counts_calls,
)
from compat.tools.analysis.syntax import (
    UNKNOWN,
    CannotRewrite,
    called_in,
    is_nothing,
    is_set,
    last_name,
    literal,
    parameter_names,
    receiver_of,
    same,
    spreads,
    texts_in,
    within,
    words_in,
)
from compat.tools.constructs import fit_calls
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import block
from compat.tools.emit.resuming import resume_arguments
from compat.tools.registry import Phase, fixer

_RELOADING = ("reload_dataloaders_every_n_epochs", "reload_dataloaders_every_epoch")
_ACCEPT = "To accept that, add `# compat: ignore[LC308]` here"


@fixer(Phase.REVIEW)
def review(job: Job) -> None:
    project = job.project
    for trainer in trainers_in(project):
        for path in resumed_files(trainer):
            is_own = is_own_checkpoint(project, path) and not any(map(is_nothing, project.values_of(path)))
            known = [project.constant(path), *trainer.known_values(RESUME)]
            is_certain = is_own or any(isinstance(each, str) for each in known)
            for change in _changes(job, trainer):
                if is_certain:
                    job.todo(codes.FIT_ARGUMENT, path, f"{change}. {_ACCEPT}")
                else:
                    job.note(f"{change}.", path)
            if _tests_both_ways(job, trainer):
                message = (
                    f"In Lightning {job.release.version}, `test(model)` ran on the weights of this file, and `test()` "
                    "on the trained ones. Build a second Trainer with this file for the calls that come after the fit"
                )
                job.todo(codes.FIT_ARGUMENT, path, message)
            if _reloads_once_more(job, trainer):
                change = "A resumed fit may now call `train_dataloader` once more"
                if training_loader_counts_calls(project):
                    job.todo(
                        codes.FIT_ARGUMENT,
                        path,
                        f"{change}, and your `train_dataloader` counts its calls. Use self.current_epoch there "
                        "instead of a counter",
                    )
                else:
                    job.note(f"{change}, which matters only if that draws random numbers.", path)


def _tests_both_ways(job: Job, trainer: Trainer) -> bool:
    """After a fit, some calls load the file again and some tests do not."""
    project = job.project
    loading = [run for run in trainer.runs if last_name(run) == "fit" or loads_resumed_file(project, run)]
    has_both = "test" in map(last_name, loading) and len(loading) < len(trainer.runs)
    return has_both and "restore" in job.release.test_stages and any(fits_before(project, run) for run in loading)


def _reloads_once_more(job: Job, trainer: Trainer) -> bool:
    """Lightning 2 loads ahead of restoring the epoch, and then finds the loader stale."""
    asked_once = not job.release.resumed_epoch_reloads or job.release.reloads_in == "elapsed"
    return asked_once and any(map(trainer.sets, _RELOADING))


def _changes(job: Job, trainer: Trainer) -> Iterator[str]:
    project, release = job.project, job.release
    if release.lightning_optimizer_swallows_resume and may_enable_wrapper(project):
        yield f"Lightning {release.version} resumed with fresh optimizers. Lightning 2 restores their state"
    has_plateau = any(PLATEAU in source.text for source in project.sources)
    if release.resumed_epoch_steps_schedulers_again and has_plateau and trainer.sets("val_check_interval"):
        yield "An epoch that was resumed midway did not step ReduceLROnPlateau. In Lightning 2 it does"
    steps = [step for cls in trainer.modules for step in cls.definitions("training_step")]
    setups = [hook for cls in trainer.modules for hook in cls.reached_from("configure_optimizers")]
    is_by_step = any("step" in texts_in(hook) for hook in setups) and any(len(parameter_names(x)) > 2 for x in steps)
    is_by_step = is_by_step and not all(map(has_loop_base, trainer.modules))  # which knows each one's interval
    if release.resumed_epoch_steps_schedulers_again and is_by_step and saves_within_epochs(trainer):
        yield "With several optimizers, a scheduler that steps after each batch is one step further after a resume"
    hooks = [hook for cls in trainer.modules for hook in cls.definitions("optimizer_step")]
    if release.lightning_optimizer_misses_resume and any("param_groups" in words_in(hook) for hook in hooks):
        yield "After a resume, the rates that `optimizer_step` set were lost. In Lightning 2 they take effect"


@fixer(after=[fit_calls.rewrite])
def rewrite(job: Job) -> None:
    project = job.project
    for trainer in trainers_in(project):
        if (path := trainer.given(RESUME)) is not None and not is_nothing(path) and _can_move(job, trainer, path):
            with job.attempt(codes.FIT_ARGUMENT, path):
                job.edit.arguments(trainer.call, {path: []})
                job.edit.arguments(trainer.runs[0], {}, [f"ckpt_path={job.edit.code(path)}"])
    for node in of_trainer(project, RESUME):
        with job.attempt(codes.TRAINER_ATTRIBUTE, node):
            (_assign if is_set(node) else _read)(job, node)
    for node in filter(is_set, of_trainer(project, "callbacks")) if may_resume(project) else ():
        with job.attempt(codes.TRAINER_ATTRIBUTE, node):
            _keep_resuming(job, node)
    for fit in trainer_calls(project, "fit"):
        if is_repeated_fit(project, fit) and is_nothing(run_arguments(fit).get("ckpt_path")):
            with job.attempt(codes.FIT_ARGUMENT, fit):
                _fit_again(job, fit)


def _can_move(job: Job, trainer: Trainer, path: ast.expr) -> bool:
    """Only the Trainer's first call loaded the file. Otherwise a callback takes the argument's place."""
    project, release, runs = job.project, job.release, trainer.runs
    if not runs or spreads(trainer.call) or path in trainer.call.args or release.missing_checkpoint_starts_afresh:
        return False
    first, loaders = runs[0], [run for run in runs if last_name(run) == "fit" or loads_resumed_file(project, run)]
    given = run_arguments(first)
    is_sole = loaders == [first] and owners_of(project, first) == [trainer.call] and not is_repeated_fit(project, first)
    is_open = "model" in given and "ckpt_path" not in given and not spreads(first)
    return is_sole and is_open and not of_trainer(project, RESUME) and _is_same_at(path, first)


def _is_same_at(path: ast.expr, call: ast.Call) -> bool:
    if literal(path) is not UNKNOWN:
        return True
    scope = scope_of(call)
    is_reassigned = any(
        is_set(name) and last_name(name) in words_in(path) and path.lineno < name.lineno < call.lineno
        for name in (*scope.nodes(ast.Name), *scope.nodes(ast.Attribute))
    )
    is_repeatable = called_in(path) <= {"get", "join", "str", "exists", "isfile"}
    return scope_of(path) is scope and is_repeatable and not is_reassigned


def _assign(job: Job, node: ast.Attribute) -> None:
    statement, edit = job.project.parent(node), job.edit
    if not isinstance(statement, ast.Assign) or len(statement.targets) > 1:
        raise CannotRewrite(f"Lightning 2 ignores `{RESUME}`. Pass this file to `fit` or `test` as ckpt_path")
    helper = edit.helper("set_resume_file", stock("resuming"), node)
    arguments = resume_arguments(job.project, edit.code(statement.value), trainer_calls(job.project, "test"))
    edit.instead(statement, f"{helper}({edit.code(node.value)}, {arguments})")


def _read(job: Job, node: ast.Attribute) -> None:
    """`trainer.ckpt_path` will not do, as it is None until the fit has started."""
    job.edit.replace(node, f"{job.edit.helper('resume_file', stock('resuming'), node)}({job.edit.code(node.value)})")


def _keep_resuming(job: Job, target: ast.Attribute) -> None:
    """`trainer.callbacks = [...]` would drop the callbacks that now do the resuming."""
    statement = job.project.parent(target)
    if isinstance(statement, ast.Assign) and not any(
        same(x.value, target.value) for x in within(statement.value, ast.Attribute) if x.attr == "callbacks"
    ):
        helper = job.edit.helper("resuming_callbacks", stock("resuming"), target)
        job.edit.replace(
            statement.value, f"{job.edit.operand(statement.value)} + {helper}({job.edit.code(target.value)})"
        )


def _fit_again(job: Job, fit: ast.Call) -> None:
    project, release, edit = job.project, job.release, job.edit
    trainers = [Trainer(project, each) for each in owners_of(project, fit)]
    statement, trainer = project.statement_of(fit), edit.code(receiver_of(fit))
    is_reset = any(
        is_set(node)
        and literal(getattr(project.parent(node), "value", None)) is False
        and scope_of(node) is scope_of(fit)
        for node in of_trainer(project, "should_stop")
    )
    may_stop = bool(project.attributes("should_stop") or project.lightning_calls("EarlyStopping"))
    may_stop = may_stop or any(each.may_set("early_stop_callback") for each in trainers)
    stays_stopped = release.stop_outlives_fit and may_stop and not is_reset
    has_minimum = any(each.sets(name) for each in trainers for name in ("min_epochs", "min_steps"))
    if stays_stopped and (not release.checks_limits_first or has_minimum or not isinstance(statement, ast.Expr)):
        raise CannotRewrite(
            "After an early stop, this fit ended as soon as it could, and in Lightning 2 it trains on. "
            "To train on in both, set trainer.should_stop = False first"
        )
    lines = [edit.code(fit)] if stays_stopped else []
    if not release.counts_finished_epochs:
        if why := _why_second_fit_differs(job, trainers):
            raise CannotRewrite(
                f"In Lightning {release.version}, a Trainer's second fit {why}. In Lightning 2 it does not. "
                "Build a new Trainer for this fit"
            )
        if job.keeps_quirk("A second fit starts after the last epoch of the first, and does not repeat it.", fit):
            lines.insert(0, f"{edit.helper('repeat_last_epoch', stock('trainer_state'), fit)}({trainer})")
    if not stays_stopped:
        edit.before(statement, *lines)
    else:
        edit.instead(statement, block(f"if not {trainer}.should_stop", *lines))


def _why_second_fit_differs(job: Job, trainers: list[Trainer]) -> str | None:
    project, release = job.project, job.release
    if any(each.sets("max_steps") for each in trainers) or any(map(is_set, of_trainer(project, "max_steps"))):
        return "could train past max_steps"
    if release.lightning_optimizer_outlives_fit:
        return "stepped the optimizers of the first"
    given = {
        ast.dump(each) for x in trainers for run in x.runs if (each := run_arguments(run).get("train_dataloaders"))
    }
    has_new_data = len(given) > 1 and not release.new_loaders_reset_cached_ones
    if "train" in release.second_fit_keeps_loaders and (has_new_data or training_loader_counts_calls(project)):
        return "kept the training loader of the first"
    return None
