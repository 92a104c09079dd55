"""`load_from_checkpoint` is called on the class, and hands the constructor a plain dict."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function, Project, RawFinding, Role, scope_of
from compat.tools.analysis.dicts import DICT_METHODS
from compat.tools.analysis.facts.calls import find_removed_keywords, method_calls
from compat.tools.analysis.facts.monitors import is_own_checkpoint, saves_objects
from compat.tools.analysis.facts.resumes import resumed_files
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.kinds import kind_of
from compat.tools.analysis.syntax import (
    arguments_of,
    calls_in,
    is_on_self,
    is_plain,
    is_set,
    last_name,
    parameter_names,
    receiver_of,
    returns_of,
    spreads,
    text_of,
    texts_in,
    uses_of,
    within,
    words_in,
)
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, finder, fixer

_OLD_KEYS = ("hparams", "checkpoint_callback_", "early_stop_callback_")
_CHECKPOINT_NAME = re.compile("ckpt|checkpoint|state", re.IGNORECASE)
_REFUSED = "Lightning 2 and today's torch refuse most checkpoints that the old release wrote"
_WAY_OUT = "Convert them with `lightning-compat upgrade-checkpoint`, or pass weights_only=False if you trust them"


REMEDIES[codes.FIT_ARGUMENT] |= {
    "tags_csv": "`hparams_file`",
    "hparam_overrides": "each override as a keyword",
    "load_from_metrics": "`load_from_checkpoint(weights_path, hparams_file=tags_csv)`",
    "load_from_checkpoint": "`type(model).load_from_checkpoint(...)`",
}


def _loads_on_instances(project: Project) -> list[ast.Call]:
    calls = method_calls(project, Role.MODULE, "load_from_checkpoint")
    return [call for call in calls if kind_of(project, receiver_of(call))]


@finder
def find(project: Project) -> Iterator[RawFinding]:
    rule, name = codes.FIT_ARGUMENT, "load_from_checkpoint"
    yield from find_removed_keywords(project, Role.MODULE, name, "tags_csv", "hparam_overrides")
    for call in method_calls(project, Role.MODULE, "load_from_metrics"):
        yield RawFinding(rule, call.func, "load_from_metrics", "Lightning 2 has no `load_from_metrics`")
    for call in _loads_on_instances(project):
        yield RawFinding(rule, call.func, name, f"Lightning 2 refuses `{name}` on an instance")


@fixer()
def rewrite(job: Job) -> None:
    project = job.project
    loads = [call for call in project.calls("load_from_checkpoint") if isinstance(call.func, ast.Attribute)]
    on_instances, foreign = _loads_on_instances(project), []
    for call in loads:
        owner, given = receiver_of(call), arguments_of(call, ("checkpoint_path", "map_location"))
        is_own = is_own_checkpoint(project, given.get("checkpoint_path"))
        foreign += [call] * (not is_own and "weights_only" not in given)
        with job.attempt(codes.FIT_ARGUMENT, call):
            if call in on_instances or project.instance_of(owner):
                job.edit.wrap(owner, "type(", ")")
            elif _may_be_instance(project, owner):
                code = job.edit.code(owner)
                job.edit.replace(owner, f"{code} if isinstance({code}, type) else type({code})")
            if not spreads(call) and not project.methods("load_from_checkpoint", of=project.classes):
                # The module stayed on the CPU. Now it follows the file's tensors to their device.
                added = ['map_location="cpu"'] * ("map_location" not in given)
                is_trusted = is_own and saves_objects(project) and "weights_only" not in given
                job.edit.arguments(call, {}, added + ["weights_only=False"] * is_trusted)
    if loads and not job.release.hparams_are_plain_dict:
        for cls, constructor in project.methods("__init__"):
            _find_attribute_reads(job, cls, constructor)
    raw = [call for call in project.calls("load") if project.dotted(call.func) == "torch.load"]
    _find_old_keys(job, raw)
    foreign += [call for call in raw if "weights_only" not in arguments_of(call) and reads_checkpoint(call)]
    if project.lightning_calls("Trainer") or project.calls("from_argparse_args", "fit") or not project.modules:
        paths = [path for trainer in trainers_in(project) for path in resumed_files(trainer)]
        for place in [*foreign, *(path for path in paths if not is_own_checkpoint(project, path))][:1]:
            job.note(f"{_REFUSED}. {_WAY_OUT}.", place)
    else:  # a program that trains nothing can only be reading what the old release wrote
        for call in foreign:
            job.todo(codes.LIBRARY_NAME, call, f"{_REFUSED}. {_WAY_OUT}")


def _may_be_instance(project: Project, owner: ast.expr) -> bool:
    """Lightning 2 refuses the call on one, and nothing tells whether this holds a class."""
    name = last_name(owner)
    is_named_as_class = not name.islower() or bool(re.search("class|cls|type", name))
    return is_plain(owner) and project.meaning(owner) is None and not is_named_as_class


def reads_checkpoint(load: ast.Call) -> bool:
    """This `torch.load` looks as if it opened one of Lightning's files, by its path or by what is read near it."""
    keys = texts_in(scope_of(load).node) & {"state_dict", "hyper_parameters", "hparams", "global_step"}
    return bool(keys) or bool(re.search("ckpt|checkpoint", ast.unparse(load), re.IGNORECASE))


def _find_old_keys(job: Job, loads: list[ast.Call]) -> None:
    project = job.project
    hooks = [hook for _, hook in project.methods("on_load_checkpoint", "on_save_checkpoint")]
    has_same_keys = job.release.callback_states_use_state_key
    for source in dict.fromkeys(map(project.source_of, (*loads, *hooks))):
        for node in project.nodes(ast.Subscript, source):
            if isinstance(node.value, ast.Attribute) or not _looks_like_checkpoint(job, node.value, {*loads, *hooks}):
                continue
            if (key := text_of(node.slice) or "") == "hparams" and not _sets_key(project, key):
                with job.attempt(codes.LIBRARY_NAME, node):
                    job.edit.replace(node.slice, '"hyper_parameters"')
            elif isinstance(node.ctx, ast.Load) and key.startswith(_OLD_KEYS) and not _sets_key(project, key):
                message = f"Lightning 2's checkpoints have no `{key}`. Read it from `hyper_parameters` or `callbacks`"
                job.todo(codes.LIBRARY_NAME, node, message)
            elif text_of(getattr(node.value, "slice", None)) == "callbacks" and not has_same_keys:
                job.todo(
                    codes.LIBRARY_NAME,
                    node,
                    "A checkpoint now holds each callback's state under `callback.state_key`. Use that key",
                )


def _sets_key(project: Project, key: str) -> bool:
    """The project puts that entry into its checkpoints itself."""
    stores = (node for _, hook in project.methods("on_save_checkpoint") for node in within(hook, ast.Subscript))
    return any(is_set(node) and text_of(node.slice) == key for node in stores)


def _looks_like_checkpoint(job: Job, node: ast.expr, origins: set[ast.AST]) -> bool:
    """By its name, or as a part of what was loaded, of what a function that loads returns, or of a hook's argument."""
    project = job.project
    if any(_CHECKPOINT_NAME.search(word) for word in words_in(node)) or project.function_of(node) in origins:
        return True
    while isinstance(node, ast.Subscript):
        node = node.value
    loaders = {function.name for each in origins if (function := project.function_of(each)) and _returns(job, each)}
    return any(
        value in origins or (isinstance(value, ast.Call) and last_name(value) in loaders)
        for value in project.values_of(node)
    )


def _returns(job: Job, load: ast.AST) -> bool:
    function = job.project.function_of(load)
    returned = [each.value for each in returns_of(function) if each.value] if function else []
    return any(load in job.project.values_of(each) for each in returned)


def _find_attribute_reads(job: Job, cls: Class, constructor: Function) -> None:
    constructors = job.project.methods("__init__", of=cls.lineage())
    saves = [call for _, each in constructors for call in calls_in(each, "save_hyperparameters")]
    saved = {last_name(call.args[0]) for call in saves if len(call.args) == 1 and is_on_self(call.func)}
    if calls_in(constructor, "isinstance"):
        return  # it tells a dict from a Namespace itself
    for name in saved.intersection(parameter_names(constructor)):
        done = calls_in(constructor, "save_hyperparameters") or calls_in(constructor, "__init__")
        uses = [use for use in uses_of(name, constructor) if not any(use in call.args for call in saves + done)]
        reads = [use for use in uses if _reads_attribute(job.project.parent(use))]
        is_saved_first = all(
            done and use.lineno > done[0].lineno and not is_set(job.project.parent(use)) for use in reads
        )
        is_handed_on = any(isinstance(job.project.parent(use), ast.Assign | ast.Call | ast.keyword) for use in uses)
        with job.attempt(codes.HPARAMS, constructor):
            if is_handed_on or not is_saved_first:
                kind = job.edit.lightning_name("utilities.AttributeDict", constructor)
                test = f"if type({name}) is dict:  # as load_from_checkpoint passes it"
                job.edit.prepend(constructor, f"{test}\n    {name} = {kind}({name})")
            else:
                for use in reads:
                    job.edit.replace(use, "self.hparams")


def _reads_attribute(parent: ast.AST) -> bool:
    return isinstance(parent, ast.Attribute) and parent.attr not in DICT_METHODS
