"""`trainer.fit` and `trainer.test`: their arguments, and the weights that a test uses."""

from __future__ import annotations

import ast

from compat.rules import table
from compat.tools.migrate.facts.trainers import FIT_PARAMETERS, Trainer, owners_of, trainer_calls
from compat.tools.migrate.job import Job
from compat.tools.migrate.syntax import (
    Argument,
    Unsure,
    arguments_of,
    is_nothing,
    is_on_self,
    is_plain,
    literal,
    receiver_of,
    spreads,
    value_in,
)

_TEST_PARAMETERS = ("model", "test_dataloaders", "ckpt_path", "verbose", "datamodule")


def rewrite(job: Job) -> None:
    fits = trainer_calls(job.project, "fit")
    for call in fits:
        with job.attempt(table.FIT_ARGUMENT, call):
            _fit(job, call, fits)
    for call in trainer_calls(job.project, "test"):
        with job.attempt(table.FIT_ARGUMENT, call):
            _test(job, call, _fits_before(job, call, fits))


def _fits_before(job: Job, call: ast.Call, fits: list[ast.Call]) -> list[ast.Call]:
    """Those that the same Trainer may have run by then."""
    project = job.project
    owners = set(owners_of(project, call))
    same = [each for each in fits if each is not call and owners.intersection(owners_of(project, each))]
    same = [each for each in same if ast.dump(receiver_of(each)) == ast.dump(receiver_of(call))]
    blocks = [
        project.block_of(each)
        for each in (project.statement_of(call), *project.ancestors(call))
        if isinstance(each, ast.stmt)
    ]
    return [
        each
        for each in same
        if each.lineno < call.lineno
        and project.scope_of(each) is project.scope_of(call)
        and (call not in fits or any(project.statement_of(each) in block for block in blocks))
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
        raise Unsure("A second fit trained the last epoch again; in Lightning 2 it trains nothing. Build a new Trainer")
    if not isinstance(project.parent(call), ast.Expr | ast.Assign | ast.Return):
        raise Unsure("`fit` returned 1, and now returns None")

    arguments = arguments_of(call, FIT_PARAMETERS)
    changes: dict[Argument, list[str]] = {}
    if isinstance(loader := arguments.get("train_dataloader"), ast.keyword):
        changes[loader] = [f"train_dataloaders={edit.code(loader.value)}"]
    if not job.release.has_data_modules and "datamodule" in arguments:
        raise Unsure("Give the test loaders to `trainer.test`")
    if arguments.keys() & {"train_dataloader", "val_dataloaders", "datamodule"} and not project.methods(
        "train_dataloader"
    ):
        for use in filter(is_on_self, project.attributes("train_dataloader", "val_dataloader")):
            if project.class_of(use) in project.modules:
                raise Unsure(
                    "The loaders given to `fit` no longer replace the module's methods. Ask self.trainer for them", use
                )

    added = []
    for trainer in (Trainer(project, each) for each in owners):
        if (path := trainer.given("resume_from_checkpoint")) is not None and not is_nothing(path):
            if len(owners) > 1 or project.scope_of(path) is not project.scope_of(call) or not is_plain(path):
                raise Unsure("Pass the Trainer's `resume_from_checkpoint` here, as ckpt_path")
            added.append(f"ckpt_path={edit.code(path)}")
    edit.arguments(call, changes, added)


def _test(job: Job, call: ast.Call, fits: list[ast.Call]) -> None:
    project, edit, release = job.project, job.edit, job.release
    if spreads(call):
        raise Unsure("Pass these arguments by name, so that they can be rewritten")
    arguments = arguments_of(call, _TEST_PARAMETERS)
    fitted = {name: value_in(each) for name, each in arguments_of(fits[-1], FIT_PARAMETERS).items()} if fits else {}
    changes: dict[Argument, list[str]] = {}
    added = []
    if isinstance(loaders := arguments.get("test_dataloaders"), ast.keyword):
        changes[loaders] = [f"dataloaders={edit.code(loaders.value)}"]
    for trainer in (Trainer(project, each) for each in owners_of(project, call)):
        if not fits and not is_nothing(trainer.given("resume_from_checkpoint")):
            raise Unsure("This tested the weights of `resume_from_checkpoint`. Pass that file as ckpt_path")

    path = arguments.get("ckpt_path")
    if "model" in arguments:
        if path is not None and not is_nothing(value_in(path)):
            raise Unsure("With a model given, this release ignored `ckpt_path`. Lightning 2 loads it. Keep one of them")
    elif not release.test_loads_best_checkpoint or (path is not None and is_nothing(value_in(path))):
        model = fitted.get("model")
        code = edit.code(model) if isinstance(model, ast.Name) else f"{edit.code(receiver_of(call))}.lightning_module"
        added.append(f"model={code}" if call.args or call.keywords else code)
    elif path is None or literal(value_in(path)) == "best":
        if release.test_rebuilds_module and path is None:
            raise Unsure('This tested a copy of the module. Pass ckpt_path="best", which loads into the module itself')
        added += ['ckpt_path="best"'] * (path is None)
        # The file is this run's own, and its hyperparameters may be any objects.
        added += ["weights_only=False"] * bool(project.calls("save_hyperparameters"))

    data = fitted.get("datamodule") or fitted.get("train_dataloader")
    is_data_module = release.has_data_modules and ("datamodule" in fitted or not project.methods("test_dataloader"))
    if data is not None and is_data_module and not arguments.keys() & {"test_dataloaders", "datamodule"}:
        kept = f"{edit.code(receiver_of(call))}.datamodule"
        added.append(f"datamodule={edit.code(data) if is_plain(data) else kept}")
    edit.arguments(call, changes, added)
    if release.test_returns == "dict" and not isinstance(project.parent(call), ast.Expr):
        edit.take_first(call)
