"""Without a best checkpoint, `test()` once only warned. Lightning 2 raises an error, so the call gets a condition."""

from __future__ import annotations

import ast
import textwrap

from compat.diagnostics import codes
from compat.tools.analysis import Project
from compat.tools.analysis.facts.trainers import run_arguments, trainer_calls
from compat.tools.analysis.syntax import is_plain, last_name, receiver_of, text_of, within
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_HELPER = "has_weights_to_test"
_CODE = f'''def {_HELPER}(trainer):
    """Whether the fit saved a best checkpoint, or would have but for `fast_dev_run`. If not, the test is skipped."""
    if not trainer.fast_dev_run:
        return bool(trainer.checkpoint_callback.best_model_path)
    has_tested = trainer.state.fn == "test"  # which replaces the fit's metrics
    return has_tested or {{}}trainer.checkpoint_callback.monitor in trainer.callback_metrics
'''


@fixer(Phase.TRAINER)
def rewrite(job: Job) -> None:
    """By now `fit_calls` has said in `ckpt_path` which weights each test uses."""
    project, edit, release = job.project, job.edit, job.release
    if not release.test_loads_best_checkpoint or release.test_rebuilds_module:
        return
    for call in () if release.test_refuses_without_best_checkpoint else trainer_calls(project, "test"):
        with job.attempt(codes.FIT_ARGUMENT, call):
            if _is_guarded(project, call) or (condition := _condition(job, call)) is None:
                continue
            parent = project.parent(call)
            if isinstance(parent, ast.Expr):
                edit.instead(parent, f"if {condition}:\n{textwrap.indent(edit.code(call), '    ')}")
                continue
            whole = parent if isinstance(parent, ast.Subscript) and release.test_returns == "dict" else call
            is_bare = isinstance(project.parent(whole), ast.Assign | ast.Return)
            edit.wrap(whole, "(" * (not is_bare), f" if {condition} else {{}}" + ")" * (not is_bare))


def _is_guarded(project: Project, call: ast.Call) -> bool:
    statement = project.statement_of(call)
    choices = [*within(statement, ast.IfExp), project.parent(statement)]
    tests = [each.test for each in choices if isinstance(each, ast.If | ast.IfExp)]
    return any(last_name(test) in (_HELPER, "best_model_path") for test in tests)


def _condition(job: Job, call: ast.Call) -> str | None:
    path, trainer = run_arguments(call).get("ckpt_path"), job.edit.code(receiver_of(call))
    if path is None:
        return None
    if text_of(path) == "best":
        return f"{trainer}.checkpoint_callback.best_model_path"
    if isinstance(path, ast.IfExp) and last_name(path.test) == "fast_dev_run":
        code = _CODE.format("trainer.enable_validation and " * (job.release.dev_run_saves == "nothing"))
        return f"{job.edit.helper(_HELPER, code, call)}({trainer})"
    return job.edit.code(path) if last_name(path) == "best_model_path" and is_plain(path) else None
