"""A logger of the user's own has to fit Lightning 2's base class."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Role, base_name
from compat.tools.analysis.facts.owners import call_of, on_super, read_of
from compat.tools.analysis.syntax import CannotRewrite, calls_in, is_name, last_name, parameter_names, uses_of
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_class_attribute
from compat.tools.registry import fixer

_KEYWORDS = ("metrics", "step")  # by which Lightning 2 calls `log_metrics`
_ABSTRACT_METHODS = {"log_metrics": "metrics, step=None", "log_hyperparams": "params"}
# Methods of the old base class that are now functions of `lightning.fabric.utilities.logger`.
_NOW_FUNCTIONS = ("_convert_params", "_flatten_dict", "_sanitize_params", "_sanitize_callable_params", "_add_prefix")
_AGGREGATING = ("agg_and_log_metrics", "_aggregate_metrics", "_reduce_agg_metrics", "_finalize_agg_metrics")


@fixer()
def rewrite(job: Job) -> None:
    project, edit, rule = job.project, job.edit, codes.LOGGER_ARGUMENT
    for cls in project.with_role(Role.LOGGER):
        with job.attempt(rule, cls.node):
            _complete(job, cls)
        for _, method in project.methods("log_metrics", of=[cls]):
            with job.attempt(rule, method):
                _name_parameters(job, cls, method)
        for _, method in project.methods("log_hyperparams", of=[cls]):
            with job.attempt(rule, method):
                _read_as_dict(job, method)
        for _, method in project.methods(*_AGGREGATING, of=[cls]):
            job.todo(rule, method, f"Lightning 2 never calls `{method.name}`. Move its code into `log_metrics`")
        for node in on_super(project, cls, "close"):
            with job.attempt(rule, node):
                edit.rename("save", node)
    for node in read_of(project, Role.LOGGER, *_NOW_FUNCTIONS, "rank"):
        with job.attempt(rule, node):
            if node.attr == "rank":
                edit.replace(node, f"{edit.lightning_name('utilities.rank_zero_only', node)}.rank")
                continue
            edit.add_import(f"from lightning.fabric.utilities.logger import {node.attr}", node)
            edit.replace(node, node.attr)
            if node.attr == "_add_prefix" and (call := call_of(project, node)):
                edit.arguments(call, {}, [f"{edit.code(node.value)}._prefix", '"-"'])


def _complete(job: Job, cls: Class) -> None:
    """The oldest base classes let a subclass leave out what Lightning 2's requires."""
    if cls.subclasses or base_name(cls) not in ("LightningLoggerBase", "Logger"):
        return
    for name, value in ("name", '"default"'), ("version", "0"):
        if not cls.declares(name):
            add_class_attribute(job, cls, f"{name} = {value}")
    for name, parameters in _ABSTRACT_METHODS.items():
        if not cls.declares(name):
            job.edit.add_method(cls, f"def {name}(self, {parameters}):\n    pass")


def _name_parameters(job: Job, cls: Class, method: Function) -> None:
    names = parameter_names(method)
    renamed = {old: new for old, new in zip(names, _KEYWORDS, strict=False) if old != new}
    if not renamed and (len(names) >= len(_KEYWORDS) or method.args.kwarg):
        return
    callers = [call for call in job.project.calls("log_metrics") if any(each.arg in renamed for each in call.keywords)]
    if callers or len(names) < len(_KEYWORDS) or any(uses_of(new, method) or new in names for new in renamed.values()):
        raise CannotRewrite("Lightning 2 passes `metrics` and `step` by keyword. Give the parameters those names")
    parameters = ast.parse(ast.unparse(method)).body[0]
    assert isinstance(parameters, Function)
    for each in parameters.args.args:
        each.arg = renamed.get(each.arg, each.arg)
    job.edit.set_parameters(method, ast.unparse(parameters.args))
    for old, new in renamed.items():
        for use in uses_of(old, method):
            job.edit.replace(use, new)


def _read_as_dict(job: Job, method: Function) -> None:
    """The hyperparameters came as the module's own Namespace. Now they are a dict, in which `vars` finds nothing."""
    for name in parameter_names(method)[:1] if job.release.hparams_style != "attribute_dict" else ():
        for use in [] if calls_in(method, "isinstance") else uses_of(name, method):
            view = job.project.parent(use)
            if isinstance(view, ast.expr) and (
                is_name(getattr(view, "func", None), "vars") or last_name(view) == "__dict__"
            ):
                job.edit.replace(view, f"dict({name})")
