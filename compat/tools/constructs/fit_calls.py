"""`trainer.fit`, `test`, `validate` and `predict`: their arguments, and the weights and data that each uses."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding, Role, scope_of
from compat.tools.analysis.dicts import keyword_entries, possible_entries
from compat.tools.analysis.facts.calls import find_removed_keywords
from compat.tools.analysis.facts.checkpoints import may_be_dev_run
from compat.tools.analysis.facts.flags import may_be_none
from compat.tools.analysis.facts.monitors import is_own_checkpoint, saves_objects
from compat.tools.analysis.facts.resumes import fits_before, may_resume
from compat.tools.analysis.facts.trainers import (
    EVALUATIONS,
    OLD_RUN_KEYWORDS,
    Trainer,
    owners_of,
    run_arguments,
    trainer_calls,
    trainers_in,
)
from compat.tools.analysis.kinds import has_role
from compat.tools.analysis.syntax import (
    CannotRewrite,
    arguments_of,
    is_nothing,
    is_on_self,
    is_plain,
    is_set,
    last_name,
    receiver_of,
    spreads,
    text_of,
    uses_of,
)
from compat.tools.constructs import checkpoint_arguments, checkpoint_loading
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, finder, fixer

REMEDIES[codes.FIT_ARGUMENT] |= {
    "train_dataloader": "`train_dataloaders`",
    "test_dataloaders": "`trainer.test(model, dataloaders=...)`",
    "val_dataloaders": "`trainer.validate(model, dataloaders=...)`",
}
_IGNORED_PATH = "The file in `ckpt_path` is loaded, where the release ignored it beside a model."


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
            _fit(job, call)
    for call in trainer_calls(job.project, *EVALUATIONS):
        with job.attempt(codes.FIT_ARGUMENT, call):
            _evaluate(job, call, fits_before(job.project, call) or _fits_elsewhere(job, call, fits))
    if job.release.given_loaders_replace_methods != "never":
        _ask_for_given_loaders(job, fits)


def _fits_elsewhere(job: Job, call: ast.Call, fits: list[ast.Call]) -> list[ast.Call]:
    """A call without a model can only follow a fit, though that is in another function."""
    owners = set(owners_of(job.project, call))
    is_after_fit = "model" not in run_arguments(call)
    return [each for each in fits if is_after_fit and (not owners or owners.intersection(owners_of(job.project, each)))]


def _fit(job: Job, call: ast.Call) -> None:
    project, edit, arguments = job.project, job.edit, run_arguments(call)
    changes = _renamed_keywords(job, call)
    tests = arguments.get("test_dataloaders" if job.release.has_data_modules else "datamodule")
    if (tests := tests or arguments.get("test_dataloaders")) is not None:
        followers = [each for each in trainer_calls(project, "test") if call in fits_before(project, each)]
        if not is_plain(tests) or len(followers) < len(trainer_calls(project, "test")):
            raise CannotRewrite("Lightning 2's `fit` takes no test loaders. Give them to `trainer.test`")
        changes[tests] = []
    edit.arguments(call, changes)
    parent = project.parent(call)
    names = [each.id for each in getattr(parent, "targets", ()) if isinstance(each, ast.Name)]
    is_unread = bool(names) and all(len(uses_of(name, scope_of(call).node)) == 1 for name in names)
    if job.release.fit_returns_one and not isinstance(parent, ast.Expr | ast.Return) and not is_unread:
        edit.wrap(call, "(", " or 1)")  # it now returns None


def _ask_for_given_loaders(job: Job, fits: list[ast.Call]) -> None:
    """What `fit` was given took the place of the module's own loader methods."""
    project = job.project
    given = {name for call in fits for name in run_arguments(call)}
    has_data_module = [_data_module_in(job, call) for call in fits]
    replaced = [name for name in ("train_dataloader", "val_dataloader") if f"{name}s" in given or any(has_data_module)]
    for use in filter(is_on_self, project.attributes(*replaced)):
        cls, function, outer = project.class_of(use), project.function_of(use), project.parent(use)
        if cls is None or cls not in project.modules or is_set(use) or getattr(function, "name", "") == "__init__":
            continue
        with job.attempt(codes.FIT_ARGUMENT, use):
            if all(has_data_module) and not cls.shadows(use.attr):
                job.edit.replace(use, f"self.trainer.datamodule.{use.attr}")
            elif isinstance(outer, ast.Call | ast.Attribute) and last_name(outer) in (use.attr, "dataloader"):
                helper = job.edit.helper(f"given_{use.attr.split('_')[0]}_loader", stock("trainer_state"), use)
                job.edit.replace(outer, f"{helper}(self.trainer)")
            elif not cls.assignments(use.attr):
                raise CannotRewrite(
                    "In Lightning 2, the loaders that `fit` is given no longer replace the module's methods. Read "
                    "them from the Trainer, as in self.trainer.train_dataloader"
                )


def _data_module_in(job: Job, fit: ast.Call) -> bool:
    given = run_arguments(fit)
    data = given.get("train_dataloaders")
    return "datamodule" in given or (data is not None and has_role(job.project, data, Role.DATAMODULE))


def _evaluate(job: Job, call: ast.Call, fits: list[ast.Call]) -> None:
    project, edit, release = job.project, job.edit, job.release
    given, changes = run_arguments(call), _renamed_keywords(job, call)
    if spreads(call) and ("model" not in given or not release.test_restores_checkpoint):
        spread = possible_entries(project, keyword_entries(call))
        if "model" not in given or any(each.key == "ckpt_path" for each in spread):
            raise CannotRewrite(
                "`migrate` cannot tell which weights this call uses. Pass `model` and `ckpt_path` by name"
            )
    path = given.get("ckpt_path")
    is_ignored = "model" in given and not is_nothing(path) and not release.test_restores_checkpoint
    if path is not None and is_ignored and job.keeps_quirk(_IGNORED_PATH, call):
        changes[path] = [] if path not in call.args else ["None"]
        job.note(
            f"Beside a model, Lightning {job.release.version} ignored `ckpt_path`, so the argument is removed. "
            "Put it back to load that file.",
            call,
        )
        added = []
    else:
        added = _weights(job, call, given, fits[-1] if fits else None)
    has_data = given.keys() & {"dataloaders", "datamodule"} or spreads(call)
    if fits and not has_data and release.given_loaders_replace_methods != "never":
        added += _fitted_data(job, call, fits[-1])
    edit.arguments(call, changes, added)
    if release.test_returns == "dict" and not isinstance(project.parent(call), ast.Expr):
        edit.take_first(call)


def _weights(job: Job, call: ast.Call, given: dict[str, ast.expr], fit: ast.Call | None) -> list[str]:
    """The arguments that choose the weights which the release would have used."""
    project, release, path = job.project, job.release, given.get("ckpt_path")
    # Such a file is this run's own, so it may be trusted with any objects.
    trusted = ["weights_only=False"] * saves_objects(project)
    if "model" in given:
        return trusted * is_own_checkpoint(project, path)
    trainer = job.edit.code(receiver_of(call))
    model = run_arguments(fit).get("model") if fit and scope_of(fit) is scope_of(call) else None
    module = model.id if isinstance(model, ast.Name) else f"{trainer}.lightning_module"
    keyword = "model=" * bool(call.args or call.keywords)
    loads = release.test_loads_best_checkpoint and (
        last_name(call) != "predict" or release.prediction_loads_best_checkpoint
    )
    means_current = path is not None and not release.test_restores_checkpoint  # by None
    if not release.test_loads_best_checkpoint and may_resume(project):
        return [keyword + module, *["ckpt_path=None"] * (path is None)]  # see `loads_resumed_file`
    if not loads or (means_current and is_nothing(path)):
        return [keyword + module]
    is_used_later = any(use.lineno > call.lineno for use in uses_of(module, scope_of(call).node))
    if release.test_rebuilds_module and is_used_later:  # it tested a copy, and the module kept its last weights
        if path is not None:
            raise CannotRewrite(
                "This call tested a copy of the module, and Lightning 2 would load the checkpoint into the module "
                "itself. Load a copy with load_from_checkpoint, and pass that"
            )
        arguments = ", ".join([f"{trainer}.checkpoint_callback.best_model_path", *trusted])
        return [f"{keyword}type({module}).load_from_checkpoint({arguments})"]
    if (path is None or text_of(path) == "best") and _saved_in_dev_runs(job, call):
        choice = f"None if {trainer}.fast_dev_run else "
        if path is not None:
            job.edit.wrap(path, choice, "")
        return [keyword + module, *[f'ckpt_path={choice}"best"'] * (path is None), *trusted]
    added = [keyword + module] * (means_current and path is not None and may_be_none(project, path))
    return (
        added + ['ckpt_path="best"'] * (path is None) + trusted * (is_nothing(path) or is_own_checkpoint(project, path))
    )


def _saved_in_dev_runs(job: Job, call: ast.Call) -> bool:
    """Under `fast_dev_run` the best file held the weights of its one step. Lightning 2 saves none, and raises."""
    trainers = [Trainer(job.project, each) for each in owners_of(job.project, call)] or trainers_in(job.project)
    return any(map(may_be_dev_run, trainers)) and not job.release.fast_dev_run_is_dry


def _fitted_data(job: Job, call: ast.Call, fit: ast.Call) -> list[str]:
    """What `fit` was given outlasted it."""
    fitted, edit, release = run_arguments(fit), job.edit, job.release
    trainer, is_near = edit.code(receiver_of(call)), scope_of(fit) is scope_of(call)
    if not release.has_data_modules:
        tests = fitted.get("test_dataloaders") or fitted.get("datamodule")
        return [] if tests is None else [f"dataloaders={edit.code(tests)}"]
    if last_name(call) == "validate" and (loaders := fitted.get("val_dataloaders")):
        if release.given_loaders_replace_methods == "until_teardown":  # unlike a data module's methods
            return []
        return [f"dataloaders={edit.code(loaders) if is_near and is_plain(loaders) else f'{trainer}.val_dataloaders'}"]
    data = fitted.get("datamodule") or fitted.get("train_dataloaders")
    has_own = job.project.methods(f"{last_name(call).replace('validate', 'val')}_dataloader")
    if data is None or (has_own and not _data_module_in(job, fit)):
        return []
    return [f"datamodule={edit.code(data) if is_near and is_plain(data) else f'{trainer}.datamodule'}"]
