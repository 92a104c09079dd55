"""`Trainer.add_argparse_args` and `from_argparse_args` are spelled out, under the flags' old names."""

from __future__ import annotations

import ast

from compat.releases.toolbox import toolbox_of
from compat.rules import table
from compat.tools.migrate.facts.flags import flags_in, is_set_in_code
from compat.tools.migrate.facts.hooks import trained_roots
from compat.tools.migrate.facts.optimizers import has_several_optimizers, scheduler_intervals
from compat.tools.migrate.facts.trainers import RENAMED
from compat.tools.migrate.job import Job
from compat.tools.migrate.project import with_imported
from compat.tools.migrate.syntax import Unsure, is_plain, last_name, quoted, spreads, text_of, unused_name

_ADDER = "add_trainer_arguments"
# Kept even where the project never names them, since its users' command lines may.
_USUAL = """max_epochs min_epochs max_steps gpus precision accumulate_grad_batches gradient_clip_val
    limit_train_batches limit_val_batches limit_test_batches val_check_interval check_val_every_n_epoch
    num_sanity_val_steps log_every_n_steps progress_bar_refresh_rate default_root_dir fast_dev_run deterministic
    benchmark""".split()  # noqa: SIM905
_READERS = {
    "number": "return int(text) if text.isdigit() else float(text)",
    "truth": 'return text.lower() in ("y", "yes", "t", "true", "on", "1")',
    "count_or_list": 'return text if "," in text else int(text)',
}


def rewrite(job: Job) -> None:
    adders, builders = (_helper_calls(job, name) for name in ("add_argparse_args", "from_argparse_args"))
    kept = _kept_flags(job) if adders else []
    defined = set()
    for call in adders:
        with job.attempt(table.ARGPARSE, call):
            source = job.project.source_of(call)
            _add_flags(job, call, kept, define=source not in defined)
            defined.add(source)
    for call in builders:
        with job.attempt(table.ARGPARSE, call):
            _build(job, call, adders, kept)
    if adders:
        job.note(
            f"Of the Trainer's flags, `{_ADDER}` keeps the usual ones and those that the code names. Add any other."
        )


def _helper_calls(job: Job, name: str) -> list[ast.Call]:
    return [call for call in job.project.calls(name) if job.project.dotted(call.func).endswith(f".Trainer.{name}")]


def _kept_flags(job: Job) -> list[str]:
    project, release = job.project, job.release
    roots = trained_roots(project)
    is_manual = any(has_several_optimizers(project, cls) for cls in roots)
    steps_schedulers = any("step" in scheduler_intervals(project, cls) for cls in roots)
    overrides_step = bool(project.methods("optimizer_step", "optimizer_zero_grad"))
    # A flag that would now train other weights is better refused by the parser.
    unfaithful = {
        "accumulate_grad_batches": is_manual
        or release.accumulation_delay
        or (not release.steps_on_leftover_batches and (steps_schedulers or overrides_step)),
        "gradient_clip_val": is_manual or release.clips_by_last_parameter,
        "max_steps": is_manual,
    }
    read = {node.attr for node in project.nodes(ast.Attribute) if last_name(node.value) not in ("trainer", "self")}
    read |= {text_of(node.slice) or "" for node in project.nodes(ast.Subscript)}
    read -= {"logger", "callbacks", "profiler"}
    read |= {each.arg for _, hook in project.methods("__init__") for each in hook.args.args}

    names, kept = release.signatures["Trainer"].names, []
    for name in (each for each in names if each in toolbox_of(release).flags.types):
        setting = RENAMED.get(name, name)
        is_usual = setting in _USUAL and not unfaithful.get(setting) and (name == setting or setting not in names)
        if is_usual or name in read or is_set_in_code(project, name):
            kept.append(name)
    return kept


def _add_flags(job: Job, call: ast.Call, kept: list[str], define: bool) -> None:
    project = job.project
    if isinstance(project.parent(call), ast.Expr):  # it returned a new parser, and left this one as it was
        job.edit.instead(project.statement_of(call))
        return
    if len(call.args) != 1 or call.keywords or (define and project.scope_of(call).holder_of(_ADDER)):
        raise Unsure("Add the Trainer's flags that you use to the parser")
    job.edit.replace(call.func, _ADDER)
    if define:
        own = {flag.name for flag in flags_in(project) if project.source_of(flag.call) is project.source_of(call)}
        declarations = [_declaration(job, name) for name in kept if name not in own]
        readers = [name for name in _READERS if any(f"type={name}" in line for line in declarations)]
        lines = [line for name in readers for line in (f"def {name}(text):", f"    {_READERS[name]}", "")]
        body = "".join(f"\n    {line}".rstrip(" ") for line in (*lines, *declarations, "return parser"))
        *_, top, _ = call, *project.ancestors(call)
        job.edit.define_above(project.statement_of(top), f"def {_ADDER}(parser):{body}")


def _declaration(job: Job, name: str) -> str:
    flags = toolbox_of(job.release).flags
    types, default = flags.types[name], job.release.signatures["Trainer"].defaults[name]
    if name == "gpus":
        reader = "count_or_list"
    elif types == (bool,):
        return f'parser.add_argument("--{name}", type=truth, nargs="?", const=True, default={default})'
    elif {int, float} <= set(types):
        reader = "number" if flags.counts_stay_whole else "float"
    else:
        reader = next(kind for kind in (str, float, int) if kind in types).__name__
    return f'parser.add_argument("--{name}", type={reader}{"" if default is None else f", default={quoted(default)}"})'


def _build(job: Job, call: ast.Call, adders: list[ast.Call], kept: list[str]) -> None:
    project, edit = job.project, job.edit
    if len(call.args) != 1 or spreads(call) or not isinstance(call.func, ast.Attribute):
        raise Unsure("Pass the Trainer each argument by name")
    own = project.source_of(call)
    reached = with_imported([own], project.index, project.sources)

    def is_seen(node: ast.AST) -> bool:
        function = project.function_of(node)
        return project.source_of(node) is own or (
            project.source_of(node) in reached and getattr(function, "name", "main") != "main"
        )

    flags = [flag.name for flag in flags_in(project) if is_seen(flag.call)]
    adds = any(is_seen(each) and not isinstance(project.parent(each), ast.Expr) for each in adders)
    namespace, values = call.args[0], project.values_of(call.args[0])
    is_parsed = all(last_name(each) in ("parse_args", "ArgumentParser") or is_plain(each) for each in values)
    if (
        not (flags or adds)
        or not is_parsed
        or "parser" in last_name(namespace).lower()
        or "Parser" in last_name(values[0])
    ):
        raise Unsure("Which settings this holds cannot be told. Pass the Trainer each argument by name")
    assigned = [
        node.attr
        for node in project.scope_of(call).nodes(ast.Attribute)
        if isinstance(node.ctx, ast.Store) and ast.dump(node.value) == ast.dump(namespace)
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
