"""`add_argparse_args` and `from_argparse_args` are spelled out, under the flags' old names."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, RawFinding, Role, Scope, parameters, scope_of
from compat.tools.analysis.facts.flags import flags_in, is_set_in_code
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.optimizers import has_several_optimizers, is_manual, scheduler_intervals
from compat.tools.analysis.facts.trainers import EVALUATIONS, RENAMED, trainer_calls
from compat.tools.analysis.kinds import is_lightnings
from compat.tools.analysis.project import with_imported
from compat.tools.analysis.syntax import (
    CannotRewrite,
    arguments_of,
    calls_in,
    is_plain,
    is_set,
    last_name,
    quoted,
    receiver_of,
    same,
    spreads,
    text_of,
    unused_name,
)
from compat.tools.editing.job import Job
from compat.tools.emit.flags import declaration, parser_function, reader_for
from compat.tools.registry import Phase, finder, fixer

HELPERS = """add_argparse_args from_argparse_args parse_argparser default_attributes get_init_arguments_and_types
    get_deprecated_arg_names match_env_arguments""".split()  # noqa: SIM905
_ADDER = "add_trainer_arguments"
# Kept even where the project never names them, since its users' command lines may.
_USUAL = """max_epochs min_epochs max_steps gpus precision accumulate_grad_batches gradient_clip_val
    limit_train_batches limit_val_batches limit_test_batches val_check_interval check_val_every_n_epoch
    num_sanity_val_steps log_every_n_steps progress_bar_refresh_rate default_root_dir fast_dev_run deterministic
    benchmark accelerator devices strategy num_nodes resume_from_checkpoint""".split()  # noqa: SIM905


_TYPES = {kind.__name__: kind for kind in (str, int, float, bool)}
_BUILDER = """@classmethod
def from_argparse_args(cls, args, **overrides):
    names = [{}]
    return cls(**{{name: getattr(args, name) for name in names if hasattr(args, name)}} | overrides)"""


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for node in project.attributes(*HELPERS):
        if is_lightnings(project, node, Role.TRAINER, Role.DATAMODULE):
            yield RawFinding(codes.ARGPARSE, node, node.attr)


@fixer(Phase.SPELL_OUT)
def rewrite(job: Job) -> None:
    adders, builders = (_helper_calls(job, name) for name in ("add_argparse_args", "from_argparse_args"))
    kept = _kept_flags(job) if adders else []
    defined = set()
    for call in adders:
        with job.attempt(codes.ARGPARSE, call):
            source = job.project.source_of(call)
            _add_flags(job, call, kept, define=source not in defined)
            defined.add(source)
    for call in builders:
        with job.attempt(codes.ARGPARSE, call):
            _build(job, call, adders, kept)
    if adders and "resume_from_checkpoint" not in kept:
        job.note(
            "The parser now refuses --resume_from_checkpoint. To resume, add it and pass it to `fit` as ckpt_path."
        )
    if adders:
        job.note(
            f"Of the Trainer's flags, `{_ADDER}` keeps the usual ones and those that the code names. Add any other."
        )


def _helper_calls(job: Job, name: str) -> list[ast.Call]:
    """Those on Lightning's own class."""
    return [call for call in job.project.calls(name) if job.project.lightning_name(receiver_of(call)) == "Trainer"]


def _is_discarded(job: Job, call: ast.Call) -> bool:
    return isinstance(job.project.parent(call), ast.Expr) and not job.release.flags_form_a_group


def _kept_flags(job: Job) -> list[str]:
    project, release = job.project, job.release
    roots = trained_roots(project)
    steps_itself = any(has_several_optimizers(project, cls) or is_manual(cls) for cls in roots)
    steps_schedulers = any("step" in scheduler_intervals(project, cls) for cls in roots)
    overrides_step = bool(project.methods("optimizer_step", "optimizer_zero_grad"))
    # A flag that would now train other weights is better refused by the parser.
    unfaithful = {
        "accumulate_grad_batches": steps_itself
        or release.accumulation_delay
        or (not release.steps_on_leftover_batches and (steps_schedulers or overrides_step)),
        "gradient_clip_val": steps_itself or release.clips_by_last_parameter,
        "max_steps": steps_itself and job.release.step_counts != "optimizer_steps",
        "resume_from_checkpoint": not all(_fits_nearby(job, call) for call in _helper_calls(job, "from_argparse_args")),
    }
    read = {node.attr for node in project.nodes(ast.Attribute) if last_name(node.value) not in ("trainer", "self")}
    read |= {text_of(node.slice) or "" for node in project.nodes(ast.Subscript)}
    if any(len(call.args) > 1 and text_of(call.args[1]) is None for call in project.calls("getattr")):
        texts = [node for node in project.nodes(ast.Constant) if not isinstance(project.parent(node), ast.Expr)]
        read |= {word for node in texts for word in (text_of(node) or "").split()}
    read -= {"logger", "callbacks", "profiler"}
    read |= {each.arg for _, hook in project.methods("__init__") for each in hook.args.args}

    names, kept = release.signatures["Trainer"].names, []
    for name in (each for each in names if each in release.flag_types):
        setting = RENAMED.get(name, name)
        is_usual = setting in _USUAL and not unfaithful.get(setting) and (name == setting or setting not in names)
        if is_usual or name in read or is_set_in_code(project, name):
            kept.append(name)
    return kept


def _fits_nearby(job: Job, builder: ast.Call) -> bool:
    """So that the path can move from this Trainer to its `fit`."""
    project = job.project
    runs = trainer_calls(project, "fit", *EVALUATIONS)
    own = [run for run in runs if builder in project.values_of(receiver_of(run))]
    fits = [run for run in own if last_name(run) == "fit" and "ckpt_path" not in arguments_of(run)]
    if not fits:
        return bool(own) and "restore" not in job.release.test_stages and all(last_name(run) != "fit" for run in own)
    return all(scope_of(run) is scope_of(builder) for run in own)


def _add_flags(job: Job, call: ast.Call, kept: list[str], define: bool) -> None:
    project = job.project
    if _is_discarded(job, call):  # it returned a new parser, and left this one as it was
        job.edit.instead(project.statement_of(call))
        return
    if len(call.args) + len(call.keywords) != 1 or (define and scope_of(call).holder_of(_ADDER)):
        raise CannotRewrite("Add the Trainer's flags that you use to the parser")
    job.edit.replace(call.func, _ADDER)
    job.edit.arguments(call, {each.value: [job.edit.code(each.value)] for each in call.keywords})
    if define:
        own = {flag.name for flag in flags_in(project) if project.source_of(flag.call) is project.source_of(call)}
        declarations = [_declaration(job, name) for name in kept if name not in own]
        job.edit.define_above(project.top_statement(call), parser_function(_ADDER, declarations))


def _declaration(job: Job, name: str) -> str:
    types, default = job.release.flag_types[name], job.release.signatures["Trainer"].defaults[name]
    if name == "gpus":
        return declaration(name, "count_or_list", default)
    if name == "progress_bar_refresh_rate" and default is None:
        return declaration(name, "int", 1)
    if name == "precision" and str in types:
        return declaration(name, "number_or_text", default)
    return declaration(name, reader_for(types, job.release.flags_keep_counts_whole), default)


def _build(job: Job, call: ast.Call, adders: list[ast.Call], kept: list[str]) -> None:
    project, edit = job.project, job.edit
    namespace = arguments_of(call, ("args",)).get("args")
    if namespace is None or len(call.args) > 1 or spreads(call) or not isinstance(call.func, ast.Attribute):
        raise CannotRewrite("Pass the Trainer each argument by name")
    own = project.source_of(call)
    reached = with_imported([own], project.sources)

    def is_seen(node: ast.AST) -> bool:
        function = project.function_of(node)
        return project.source_of(node) is own or (
            project.source_of(node) in reached and getattr(function, "name", "main") != "main"
        )

    flags = [flag.name for flag in flags_in(project) if is_seen(flag.call)]
    adds = any(is_seen(each) and not _is_discarded(job, each) for each in adders)
    values = project.values_of(namespace)
    is_parsed = all(
        last_name(each) in ("parse_args", "ArgumentParser") or is_plain(each) or _parses(job, each) for each in values
    )
    is_parser = "parser" in last_name(namespace).lower() or "Parser" in last_name(values[0])
    if not (flags or adds) or not is_parsed or is_parser:
        raise CannotRewrite("Which settings this holds cannot be told. Pass the Trainer each argument by name")
    assigned = [
        node.attr for node in scope_of(call).nodes(ast.Attribute) if is_set(node) and same(node.value, namespace)
    ]
    defaults = [each.arg for setter in project.calls("set_defaults") if is_seen(setter) for each in setter.keywords]
    held = {*flags, *assigned, *defaults, *(kept if adds else ())}
    overridden = {RENAMED.get(each.arg or "", each.arg) for each in call.keywords}
    names = [
        name
        for name in job.release.signatures["Trainer"].names
        if name in held and RENAMED.get(name, name) not in overridden
    ]

    holder = edit.code(namespace)
    if not is_plain(namespace):
        edit.before(project.statement_of(call), f"{(name := unused_name('args', own.tree))} = {holder}")
        holder = name
    edit.replace(call.func, edit.code(call.func.value))
    edit.arguments(call, {namespace: [f"{name}={holder}.{name}" for name in names]})


def _parses(job: Job, node: ast.expr) -> bool:
    """It calls a function of the project's own that parses the command line."""
    scope = job.project.meaning(node.func) if isinstance(node, ast.Call) else None
    return isinstance(scope, Scope) and bool(calls_in(scope.node, "parse_args"))


@fixer(Phase.SPELL_OUT, after=[rewrite])
def rewrite_data_modules(job: Job) -> None:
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
    if constructor is None or cls.descendants() or _is_discarded(job, call) or len(call.args) != 1:
        raise CannotRewrite("Add this data module's flags to the parser, and pass it each argument by name")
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
