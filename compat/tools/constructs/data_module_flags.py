"""A data module's `add_argparse_args` and `from_argparse_args`, which it inherited from Lightning."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Role, parameters
from compat.tools.analysis.syntax import CannotRewrite, last_name, quoted, receiver_of
from compat.tools.editing.job import Job
from compat.tools.emit.flags import declaration, parser_function, reader_for
from compat.tools.registry import Phase, fixer

_TYPES = {kind.__name__: kind for kind in (str, int, float, bool)}
_BUILDER = """@classmethod
def from_argparse_args(cls, args, **overrides):
    names = [{}]
    return cls(**{{name: getattr(args, name) for name in names if hasattr(args, name)}} | overrides)"""


@fixer(Phase.SPELL_OUT)
def rewrite(job: Job) -> None:
    """A data module gets the helpers that it used to inherit."""
    project, done = job.project, set[tuple[Class, str]]()
    for call in project.calls("add_argparse_args", "from_argparse_args"):
        cls, name = project.meaning(receiver_of(call)), last_name(call)
        if isinstance(cls, Class) and cls.role is Role.DATAMODULE and not cls.method(name) and (cls, name) not in done:
            done.add((cls, name))
            with job.attempt(codes.ARGPARSE, call):
                _define(job, cls, call)


def _define(job: Job, cls: Class, call: ast.Call) -> None:
    constructor = cls.methods.get("__init__")
    is_discarded = isinstance(job.project.parent(call), ast.Expr) and not job.release.flags_form_a_group
    if constructor is None or cls.descendants() or is_discarded or len(call.args) != 1:
        raise CannotRewrite(
            f"Lightning 2's data modules have no `{last_name(call)}`, and it cannot be written for this one. "
            "Add its flags with parser.add_argument, and pass its constructor each argument by name"
        )
    if last_name(call) == "from_argparse_args":
        names = [each.arg for each in (*parameters(constructor)[1:], *constructor.args.kwonlyargs)]
        job.edit.add_method(cls, _BUILDER.format(", ".join(map(quoted, names))), constructor)
    else:
        code = parser_function("add_argparse_args", _declarations(job, constructor))
        job.edit.add_method(cls, f"@staticmethod\n{code}", constructor)


def _declarations(job: Job, constructor: Function) -> list[str]:
    own, given = parameters(constructor)[1:], constructor.args.defaults
    defaults = [*[None] * (len(own) - len(given)), *given, *constructor.args.kw_defaults]
    return [
        declaration(each.arg, reader_for(types), None, job.edit.code(default) if default else None)
        for each, default in zip([*own, *constructor.args.kwonlyargs], defaults, strict=True)
        if (types := _plain_types(each.annotation))
    ]


def _plain_types(annotation: ast.expr | None) -> list[type]:
    """As the release read them: the annotation itself, or what it is subscripted with."""
    inner = annotation.slice if isinstance(annotation, ast.Subscript) else annotation
    return [
        _TYPES[each.id] for each in getattr(inner, "elts", [inner]) if isinstance(each, ast.Name) and each.id in _TYPES
    ]
