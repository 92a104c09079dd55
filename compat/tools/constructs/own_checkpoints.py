"""Today's torch loads only plain values unasked, so a program has to name the classes of its hyperparameters."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Project, Role, parameters
from compat.tools.analysis.facts.monitors import has_objects_in_state, is_own_checkpoint, own_schedulers
from compat.tools.analysis.facts.resumes import fits_before, may_resume
from compat.tools.analysis.facts.trainers import EVALUATIONS, run_arguments, trainer_calls
from compat.tools.analysis.syntax import UNKNOWN, arguments_of, is_nothing, is_on_self, literal, words_in
from compat.tools.constructs import checkpoint_loading, resuming
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.registry import fixer

_PLAIN_TYPES = frozenset(
    {"int", "float", "str", "bool", "list", "tuple", "List", "Tuple", "Sequence", "Optional", "Union"}
)


@fixer(after=[resuming.rewrite])
def rewrite(job: Job) -> None:
    project, edit = job.project, job.edit
    saves = [call for call in project.calls("save_hyperparameters") if _may_save_objects(project, call)]
    raw = [call for call in project.calls("load") if project.dotted(call.func) == "torch.load"]
    loads = [*project.calls("load_from_checkpoint"), *filter(checkpoint_loading.reads_checkpoint, raw)]
    loads = [call for call in loads if "weights_only" not in arguments_of(call)]
    paths = [run_arguments(run).get("ckpt_path") for run in trainer_calls(project, *EVALUATIONS)]
    is_evaluated = any(not is_nothing(path) and not is_own_checkpoint(project, path) for path in paths)
    is_loaded, has_objects = loads or is_evaluated or may_resume(project), has_objects_in_state(project)
    if not is_loaded or not (saves or has_objects):
        return
    for call in {project.function_of(each): each for each in saves}.values():  # the last of each constructor
        with job.attempt(codes.FIT_ARGUMENT, call):
            edit.after(project.statement_of(call), _allow(job, "allow_in_checkpoints", call, "self.hparams"))
    runs = trainer_calls(project, "fit", *EVALUATIONS) if has_objects else []
    runs = [run for run in runs if not fits_before(project, run)]
    is_nested = any("sched" in name for cls in own_schedulers(project) for name in cls.own_assignments)
    for statement in dict.fromkeys(map(project.statement_of, (*loads, *runs))):  # no module may have been built by then
        if isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr | ast.Return):
            with job.attempt(codes.FIT_ARGUMENT, statement):
                names = ["allow_in_checkpoints", *["allow_schedulers_in_checkpoints"] * is_nested]
                edit.before(statement, *(_allow(job, name, statement) for name in names))


def _allow(job: Job, name: str, user: ast.expr | ast.stmt, argument: str = "") -> str:
    return f"{job.edit.helper(name, stock('hyperparameters'), user)}({argument})"


def _may_save_objects(project: Project, call: ast.Call) -> bool:
    """False if the constructor shows that it takes only numbers, strings and lists."""
    cls, constructor = project.class_of(call), project.function_of(call)
    if (
        cls is None
        or constructor is None
        or cls.role not in (Role.MODULE, Role.DATAMODULE)
        or not is_on_self(call.func)
    ):
        return False
    arguments = constructor.args
    own = parameters(constructor)[1:]
    defaults = dict(zip(reversed(own), reversed(arguments.defaults), strict=False))
    defaults |= {name: value for name, value in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True) if value}
    ignored = literal(arguments_of(call).get("ignore"), ())
    ignored = () if ignored is UNKNOWN else [ignored] if isinstance(ignored, str) else ignored or ()
    named = [literal(each) for each in call.args]
    if UNKNOWN in named or (arguments.kwarg and not named):
        return True
    saved = [x for x in (*own, *arguments.kwonlyargs) if x.arg not in ignored and (not named or x.arg in named)]
    return not all(
        words_in(each.annotation) <= _PLAIN_TYPES
        if each.annotation
        else isinstance(literal(defaults.get(each), None), int | float | str | tuple | list)
        for each in saved
    )
