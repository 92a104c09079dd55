"""Whether a program resumes, and from which moments of a fit."""

from __future__ import annotations

import ast
from functools import lru_cache

from compat.tools.analysis import Project, scope_of
from compat.tools.analysis.facts.configs import configured_arguments
from compat.tools.analysis.facts.trainers import Trainer, owners_of, run_arguments, trainer_calls, trainers_in
from compat.tools.analysis.syntax import (
    is_nothing,
    is_plain,
    is_set,
    last_name,
    receiver_of,
    same,
    spreads,
    within,
    words_in,
)

_BY_STEPS = ("every_n_train_steps", "train_time_interval")
RESUME = "resume_from_checkpoint"


def resumed_files(trainer: Trainer) -> list[ast.expr]:
    fits = [run_arguments(run) for run in trainer.runs if last_name(run) == "fit"]
    paths = [trainer.given(RESUME), *(each.get("ckpt_path") for each in fits)]
    return [each for each in paths if each is not None and not is_nothing(each)]


@lru_cache(maxsize=1)
def may_resume(project: Project) -> bool:
    is_given = any(spreads(each.call) or resumed_files(each) for each in trainers_in(project))
    is_passed = any("ckpt_path" in run_arguments(fit) for fit in trainer_calls(project, "fit"))
    is_assigned = any(map(is_set, project.attributes(RESUME)))
    is_unasked = project.release.resumes_unasked and bool(project.lightning_calls("ModelCheckpoint"))
    return is_given or is_passed or is_unasked or is_assigned or bool(project.calls("ResumeFrom", "set_resume_file"))


def loads_resumed_file(project: Project, run: ast.Call) -> bool:
    """This `test` ran on the weights in `resume_from_checkpoint`.

    Before 0.8, only one that was given a model did. Where the switch has added the model, it has also added
    `ckpt_path=None`, which those releases did not take.
    """
    release, given = project.release, run_arguments(run)
    if last_name(run) != "test" or "restore" not in release.test_stages:
        return False
    return release.test_loads_best_checkpoint or ("model" in given and "ckpt_path" not in given)


def fits_before(project: Project, call: ast.Call) -> list[ast.Call]:
    """Those in the same function that the Trainer of this `fit` or evaluation may have run by then."""
    owners, fits = set(owners_of(project, call)), trainer_calls(project, "fit")
    above = [each for each in fits if each.lineno < call.lineno and scope_of(each) is scope_of(call)]
    renewals = _assignments(receiver_of(call), scope_of(call).node)
    return [
        each
        for each in above
        if same(receiver_of(each), receiver_of(call))
        and (not owners or owners.intersection(owners_of(project, each)))
        and (call not in fits or not any(each.lineno < x.lineno <= call.lineno for x in renewals))
        and (call not in fits or project.statement_of(each) in project.blocks_around(call))
    ]


def is_repeated_fit(project: Project, fit: ast.Call) -> bool:
    """The same Trainer has fitted before, further up or in an earlier pass of a loop."""
    loop = next((each for each in project.ancestors(fit) if isinstance(each, ast.For | ast.While)), None)
    trainer = receiver_of(fit)
    is_looped = loop is not None and is_plain(trainer) and not _assignments(trainer, loop)
    return is_looped or bool(fits_before(project, fit))


def _assignments(trainer: ast.expr, block: ast.AST) -> list[ast.expr]:
    """The places in `block` that may give the expression another Trainer."""
    targets: list[ast.expr] = [*within(block, ast.Name), *within(block, ast.Attribute)]
    return [each for each in targets if is_set(each) and last_name(each) in words_in(trainer) - {"self"}]


def saves_by_steps(project: Project) -> str | None:
    """The option of a `ModelCheckpoint` by which it may save after any batch."""
    given = {each.arg for each in project.nodes(ast.keyword) if not is_nothing(each.value)}
    given |= {item.key for item in configured_arguments(project, "ModelCheckpoint") if item.value != "null"}
    return next((name for name in _BY_STEPS if name in given), None)


def saves_within_epochs(trainer: Trainer) -> bool:
    """A file may be written before Lightning 2's loop has closed the epoch."""
    project = trainer.project
    is_set = any(map(trainer.may_set, ("max_steps", "val_check_interval", "check_val_every_n_epoch")))
    is_by_hand = bool(project.calls("save_checkpoint"))
    is_after_validation = any(
        each.arg in ("stand_in", "save_on_train_epoch_end") for each in project.nodes(ast.keyword)
    )
    return is_set or is_by_hand or is_after_validation or saves_by_steps(project) is not None
