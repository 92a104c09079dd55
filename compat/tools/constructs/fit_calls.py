"""`trainer.fit`, `test`, `validate` and `predict`: their arguments, and the weights and data that each uses."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding, Role, scope_of
from compat.tools.analysis.facts.calls import find_removed_keywords
from compat.tools.analysis.facts.monitors import is_own_checkpoint
from compat.tools.analysis.facts.trainers import (
    EVALUATIONS,
    OLD_RUN_KEYWORDS,
    Trainer,
    owners_of,
    run_arguments,
    trainer_calls,
)
from compat.tools.analysis.kinds import has_role
from compat.tools.analysis.syntax import (
    UNKNOWN,
    CannotRewrite,
    arguments_of,
    called_in,
    is_nothing,
    is_on_self,
    is_plain,
    is_set,
    last_name,
    literal,
    receiver_of,
    same,
    spreads,
    words_in,
)
from compat.tools.constructs import checkpoint_arguments, checkpoint_loading
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, finder, fixer

REMEDIES[codes.FIT_ARGUMENT] |= {
    "train_dataloader": "`train_dataloaders`",
    "test_dataloaders": "`trainer.test(model, dataloaders=...)`",
    "val_dataloaders": "`trainer.validate(model, dataloaders=...)`",
}


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for method, gone in OLD_RUN_KEYWORDS.items():
        yield from find_removed_keywords(project, Role.TRAINER, method, *gone)


def _renamed_keywords(job: Job, call: ast.Call) -> dict[ast.expr, list[str]]:
    new = OLD_RUN_KEYWORDS[last_name(call)]
    return {old: [f"{new[name]}={job.edit.code(old)}"] for name, old in arguments_of(call).items() if new.get(name)}


@fixer(after=[checkpoint_loading.rewrite, checkpoint_arguments.rewrite])
def rewrite(job: Job) -> None:
    fits = trainer_calls(job.project, "fit")
    for call in fits:
        with job.attempt(codes.FIT_ARGUMENT, call):
            _fit(job, call, fits)
    for call in trainer_calls(job.project, *EVALUATIONS):
        with job.attempt(codes.FIT_ARGUMENT, call):
            _evaluate(job, call, _fits_before(job, call, fits))
    if job.release.given_loaders_replace_methods != "never":
        _find_patched_loaders(job, fits)


def _fits_before(job: Job, call: ast.Call, fits: list[ast.Call]) -> list[ast.Call]:
    """Those that the same Trainer may have run by then."""
    project = job.project
    owners = set(owners_of(project, call))
    above = [each for each in fits if each.lineno < call.lineno and scope_of(each) is scope_of(call)]
    return [
        each
        for each in above
        if same(receiver_of(each), receiver_of(call))
        and (not owners or owners.intersection(owners_of(project, each)))
        and (call not in fits or project.statement_of(each) in project.blocks_around(call))
    ]


def _fit(job: Job, call: ast.Call, fits: list[ast.Call]) -> None:
    project, edit = job.project, job.edit
    owners = owners_of(project, call)
    loops = [each for each in project.ancestors(call) if isinstance(each, ast.For | ast.While)]
    is_repeated = (
        bool(loops)
        and len(owners) == 1
        and loops[0] not in project.ancestors(owners[0])
        and owners[0] in project.values_of(receiver_of(call))
    )
    if _fits_before(job, call, fits) or is_repeated:
        _require_same_second_fit(job)
    if not isinstance(project.parent(call), ast.Expr | ast.Assign | ast.Return):
        raise CannotRewrite("`fit` returned 1, and now returns None")

    arguments = run_arguments(call)
    if not job.release.has_data_modules and "datamodule" in arguments:
        raise CannotRewrite("Give the test loaders to `trainer.test`")

    added = []
    for trainer in (Trainer(project, each) for each in owners):
        if (path := trainer.given("resume_from_checkpoint")) is not None and not is_nothing(path):
            if len(owners) > 1 or "ckpt_path" in arguments or not _is_same_at(job, path, call):
                raise CannotRewrite("Pass the Trainer's `resume_from_checkpoint` here, as ckpt_path")
            added.append(f"ckpt_path={edit.code(path)}")
    edit.arguments(call, _renamed_keywords(job, call), added)


def _require_same_second_fit(job: Job) -> None:
    project = job.project
    if not job.release.counts_finished_epochs:
        raise CannotRewrite(
            "A second fit trained the last epoch again; in Lightning 2 it trains nothing. Build a new Trainer"
        )
    if job.release.stop_outlives_fit and (
        project.attributes("should_stop") or project.lightning_calls("EarlyStopping")
    ):
        raise CannotRewrite(
            "After an early stop, a second fit trained nothing. In Lightning 2 it goes on. Skip it, or accept that"
        )


def _is_same_at(job: Job, path: ast.expr, call: ast.Call) -> bool:
    if literal(path) is not UNKNOWN:
        return True
    scope = scope_of(call)
    is_reassigned = any(
        is_set(name) and name.id in words_in(path) and path.lineno < name.lineno < call.lineno
        for name in scope.nodes(ast.Name)
    )
    is_repeatable = called_in(path) <= {"get", "join", "str", "exists", "isfile"}
    return scope_of(path) is scope and is_repeatable and not is_reassigned


def _find_patched_loaders(job: Job, fits: list[ast.Call]) -> None:
    """What `fit` was given took the place of the module's own loader methods."""
    project = job.project
    given = {name for call in fits for name in run_arguments(call)}
    has_data_module = [_data_module_in(job, call) for call in fits]
    replaced = [name for name in ("train_dataloader", "val_dataloader") if f"{name}s" in given or any(has_data_module)]
    for use in filter(is_on_self, project.attributes(*replaced)):
        if (cls := project.class_of(use)) is not None and cls in project.modules:
            with job.attempt(codes.FIT_ARGUMENT, use):
                if cls.definitions(use.attr) or not all(has_data_module):
                    raise CannotRewrite(
                        "The loaders given to `fit` no longer replace the module's methods. Ask self.trainer for them"
                    )
                job.edit.replace(use, f"self.trainer.datamodule.{use.attr}")


def _data_module_in(job: Job, fit: ast.Call) -> bool:
    given = run_arguments(fit)
    data = given.get("train_dataloaders")
    return "datamodule" in given or (data is not None and has_role(job.project, data, Role.DATAMODULE))


def _evaluate(job: Job, call: ast.Call, fits: list[ast.Call]) -> None:
    project, edit = job.project, job.edit
    if spreads(call):
        raise CannotRewrite("Pass these arguments by name, so that they can be rewritten")
    given = run_arguments(call)
    for trainer in (Trainer(project, each) for each in owners_of(project, call)):
        may_resume = not is_nothing(trainer.given("resume_from_checkpoint")) and "restore" in job.release.test_stages
        if may_resume and (not fits or trainer.sets("resume_from_checkpoint")):
            raise CannotRewrite("This tested the weights of `resume_from_checkpoint`. Pass that file as ckpt_path")

    added = _weights(job, call, given, run_arguments(fits[-1]) if fits else {})
    has_data = given.keys() & {"dataloaders", "datamodule"}
    if fits and not has_data and job.release.given_loaders_replace_methods != "never":
        added += _fitted_data(job, call, fits[-1])
    edit.arguments(call, _renamed_keywords(job, call), added)
    if job.release.test_returns == "dict" and not isinstance(project.parent(call), ast.Expr):
        edit.take_first(call)


def _weights(job: Job, call: ast.Call, given: dict[str, ast.expr], fitted: dict[str, ast.expr]) -> list[str]:
    """The arguments that choose the weights which the release would have used."""
    release, path = job.release, given.get("ckpt_path")
    # Such a file is this run's own, and its hyperparameters may be any objects.
    trusted = ["weights_only=False"] * bool(job.project.calls("save_hyperparameters"))
    if "model" in given:
        if not is_nothing(path) and not release.test_restores_checkpoint:
            raise CannotRewrite(
                "With a model given, this release ignored `ckpt_path`. Lightning 2 loads it. Keep one of them"
            )
        return trusted * is_own_checkpoint(job.project, path)
    loads = release.test_loads_best_checkpoint and (
        last_name(call) != "predict" or release.prediction_loads_best_checkpoint
    )
    if not loads or (path is not None and is_nothing(path) and not release.test_restores_checkpoint):
        model = fitted.get("model")
        code = model.id if isinstance(model, ast.Name) else f"{job.edit.code(receiver_of(call))}.lightning_module"
        return [f"model={code}" if call.args or call.keywords else code]
    if release.test_rebuilds_module and path is None:
        raise CannotRewrite(
            'This tested a copy of the module. Pass ckpt_path="best", which loads into the module itself'
        )
    return ['ckpt_path="best"'] * (path is None) + trusted * (is_nothing(path) or is_own_checkpoint(job.project, path))


def _fitted_data(job: Job, call: ast.Call, fit: ast.Call) -> list[str]:
    """What `fit` was given outlasted it."""
    fitted, edit = run_arguments(fit), job.edit
    if last_name(call) == "validate" and (loaders := fitted.get("val_dataloaders")):
        if job.release.given_loaders_replace_methods == "until_teardown":  # unlike a data module's methods
            return []
        if not is_plain(loaders):
            raise CannotRewrite("This used the loaders that `fit` was given. Pass them as `dataloaders`")
        return [f"dataloaders={edit.code(loaders)}"]
    data = fitted.get("datamodule") or fitted.get("train_dataloaders")
    has_own = job.project.methods(f"{last_name(call).replace('validate', 'val')}_dataloader")
    if data is None or not job.release.has_data_modules or (has_own and not _data_module_in(job, fit)):
        return []
    return [f"datamodule={edit.code(data) if is_plain(data) else f'{edit.code(receiver_of(call))}.datamodule'}"]
