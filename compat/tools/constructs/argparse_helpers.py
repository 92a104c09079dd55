"""The Trainer's `add_argparse_args`, `from_argparse_args` and their kin. The flags keep their old names."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding, Role, Scope, Source, scope_of
from compat.tools.analysis.facts.flags import ADDER, Flag, adders_in, own_flags, trainer_helper_calls
from compat.tools.analysis.facts.trainers import RENAMED
from compat.tools.analysis.kinds import is_lightnings
from compat.tools.analysis.project import with_imported
from compat.tools.analysis.syntax import (
    CannotRewrite,
    arguments_of,
    calls_in,
    is_plain,
    is_set,
    last_name,
    receiver_of,
    same,
    spreads,
    text_of,
)
from compat.tools.editing.job import Job
from compat.tools.emit.flags import adder_code, defaults_code
from compat.tools.emit.spelling_out import spell_out
from compat.tools.registry import Phase, finder, fixer

HELPERS = """add_argparse_args from_argparse_args parse_argparser default_attributes get_init_arguments_and_types
    get_deprecated_arg_names match_env_arguments""".split()  # noqa: SIM905


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for node in project.attributes(*HELPERS):
        if is_lightnings(project, node, Role.TRAINER, Role.DATAMODULE):
            yield RawFinding(codes.ARGPARSE, node, node.attr)


@fixer(Phase.SPELL_OUT)
def parse_first(job: Job) -> None:
    """A parser, where a parsed command line is needed."""
    project, edit = job.project, job.edit
    for call in trainer_helper_calls(project, "parse_argparser"):
        if len(given := [*call.args, *(each.value for each in call.keywords)]) == 1:
            with job.attempt(codes.ARGPARSE, call):
                edit.replace(call, edit.operand(given[0]) + ".parse_args()" * _is_parser(project, given[0]))
    for call in trainer_helper_calls(project, "from_argparse_args"):
        if (namespace := _namespace_of(call)) and _is_parser(project, namespace):
            with job.attempt(codes.ARGPARSE, call):
                edit.wrap(namespace, "", ".parse_args()")


def _namespace_of(call: ast.Call) -> ast.expr | None:
    return arguments_of(call, ("args",)).get("args")


def _is_parser(project: Project, node: ast.expr) -> bool:
    names = {last_name(each) for each in project.values_of(node)}
    is_named_so = isinstance(node, ast.Name) and node.id.lower().endswith("parser") and "parse_args" not in names
    return is_named_so or any(name.endswith(("Parser", "add_argparse_args")) for name in names)


@fixer(Phase.SPELL_OUT, after=[parse_first])
def rewrite(job: Job) -> None:
    project, edit = job.project, job.edit
    for call in trainer_helper_calls(project, "add_argparse_args"):
        with job.attempt(codes.ARGPARSE, call):
            _add_flags(job, call)
    for call in trainer_helper_calls(project, "from_argparse_args"):
        with job.attempt(codes.ARGPARSE, call):
            _build(job, call)
    for call in trainer_helper_calls(project, "default_attributes"):
        with job.attempt(codes.ARGPARSE, call):
            edit.replace(call, f"dict({edit.helper('TRAINER_DEFAULTS', defaults_code(job.release), call)})")


def _is_discarded(job: Job, call: ast.Call) -> bool:
    """It returned a new parser, and left the given one as it was."""
    return isinstance(job.project.parent(call), ast.Expr) and not job.release.flags_form_a_group


def _add_flags(job: Job, call: ast.Call) -> None:
    parser = arguments_of(call, ("parent_parser",)).get("parent_parser")
    if parser is None:
        raise CannotRewrite(
            "`migrate` cannot tell which parser gets the Trainer's flags. Pass the parser as the only argument"
        )
    if _is_discarded(job, call):
        job.edit.instead(job.project.statement_of(call))
        return
    job.edit.replace(call.func, job.edit.helper(ADDER, adder_code(job.release), call))
    if call.keywords:
        job.edit.set_arguments(call, job.edit.code(parser))


def _build(job: Job, call: ast.Call) -> None:
    project, edit, namespace = job.project, job.edit, _namespace_of(call)
    if namespace is None or len(call.args) > 1:
        raise CannotRewrite(
            "`migrate` cannot tell which argument is the parsed command line. Pass it as the first argument, and the "
            "others by name"
        )
    edit.replace(call.func, edit.code(receiver_of(call)))
    held = None if spreads(call) else _names_held(job, call, namespace)
    if held is None:
        is_whole = _is_parsed(project, namespace) and any(not _is_discarded(job, x) for x in adders_in(project))
        holder = edit.operand(namespace)
        edit.arguments(call, {namespace: ()})
        spell_out(job, call, {"flags": edit.code(namespace)}, holder if is_whole else f"vars({holder})", is_whole)
        return
    overridden = {RENAMED.get(each.arg or "", each.arg) for each in call.keywords}
    names = [name for name in job.release.signatures["Trainer"].names if name in held]
    holder = edit.code(namespace)
    edit.arguments(call, {namespace: [f"{x}={holder}.{x}" for x in names if RENAMED.get(x, x) not in overridden]})


def _names_held(job: Job, call: ast.Call, namespace: ast.expr) -> set[str] | None:
    """All that it holds, if it comes from a parser to which the project adds each flag by name. Else None."""
    project, own = job.project, job.project.source_of(call)
    reached = with_imported([own], project.sources)

    def is_seen(node: ast.AST) -> bool:
        function = project.function_of(node)
        return project.source_of(node) is own or (
            project.source_of(node) in reached and getattr(function, "name", "main") != "main"
        )

    flags = [flag for flag in own_flags(project) if is_seen(flag.call)]
    has_others = any(not _is_discarded(job, each) for each in adders_in(project)) or any(
        not flag.name or last_name(arguments_of(flag.call).get("default")) == "SUPPRESS" for flag in flags
    )
    is_edited = any(
        call.args and same(call.args[0], namespace) and text_of(call.args[-1]) is None and not _is_read(project, call)
        for call in project.calls("vars", "setattr")
    ) or any(same(each.value, namespace) for each in project.attributes("__dict__"))
    if not flags or has_others or is_edited or not is_plain(namespace) or not _is_parsed(project, namespace):
        return None
    if project.calls("add_subparsers") or len(_declaring_sources(job, flags)) > 1:  # it may hold only some of them
        return None
    defaults = [each.arg for setter in project.calls("set_defaults") if is_seen(setter) for each in setter.keywords]
    names = job.release.signatures["Trainer"].names
    stores = [x for x in project.attributes(*names) if is_set(x) and last_name(x.value) == last_name(namespace)]
    is_sure = all(
        scope_of(x) is scope_of(call) and project.statement_of(x) in project.blocks_around(call) for x in stores
    )
    if None in defaults or not is_sure:
        return None
    return {*(flag.name for flag in flags), *filter(None, defaults), *(each.attr for each in stores)}


def _declaring_sources(job: Job, flags: list[Flag]) -> set[Source]:
    names = job.release.signatures["Trainer"].names
    return {job.project.source_of(flag.call) for flag in flags if flag.name in names}


def _is_read(project: Project, call: ast.Call) -> bool:
    """`vars(args)` is only passed on."""
    return last_name(call) == "vars" and isinstance(project.parent(call), ast.keyword | ast.Call)


def _is_parsed(project: Project, namespace: ast.expr) -> bool:
    def parses(node: ast.expr) -> bool:
        scope = project.meaning(node.func) if isinstance(node, ast.Call) else None
        return last_name(node) == "parse_args" or (
            isinstance(scope, Scope) and bool(calls_in(scope.node, "parse_args"))
        )

    return all(is_plain(each) or parses(each) for each in project.values_of(namespace))
