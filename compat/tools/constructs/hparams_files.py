"""Loading a module with the hyperparameters of a file that a logger wrote."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class
from compat.tools.analysis.syntax import (
    CannotRewrite,
    arguments_of,
    calls_in,
    parameter_names,
    quoted,
    receiver_of,
    text_of,
    within,
)
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_OLD_FILE, _NEW_FILE = "meta_tags.csv", "hparams.yaml"
# What takes the place of each keyword, up to its value.
_NEW_KEYWORDS = {
    "weights_path": ["checkpoint_path="],
    "map_location": ["map_location="],
    "hparam_overrides": ["**"],
    "on_gpu": [],
}


def _loads(job: Job) -> list[tuple[ast.Call, ast.Attribute]]:
    calls = job.project.calls("load_from_checkpoint", "load_from_metrics")
    methods = [(call, call.func) for call in calls if isinstance(call.func, ast.Attribute)]
    return [(call, method) for call, method in methods if not job.project.methods(method.attr, of=job.project.classes)]


def _arguments(job: Job, call: ast.Call, method: ast.Attribute) -> dict[str, ast.expr]:
    return arguments_of(call, job.release.signatures[method.attr].names)


@fixer(Phase.SPELL_OUT)
def rename_files(job: Job) -> None:
    """Lightning 2's loggers write the same values into a file of another name and format."""
    project = job.project
    mentions = [node for node in project.nodes(ast.Constant) if (text_of(node) or "").endswith(_OLD_FILE)]
    files = [_arguments(job, *each).get(name) for each in _loads(job) for name in ("tags_csv", "hparams_file")]
    values = [value for file in files if file for value in project.values_of(file)]
    loaded = {node for value in values for node in within(value, ast.Constant)}
    for node in mentions if project.lightning_calls("Trainer") else ():
        with job.attempt(codes.LOGGER_ARGUMENT, node):
            if node not in loaded or isinstance(project.parent(node), ast.JoinedStr):
                raise CannotRewrite(f"Lightning 2's loggers write no {_OLD_FILE}. Read {_NEW_FILE} instead")
            job.edit.replace(node, quoted(str(node.value).removesuffix(_OLD_FILE) + _NEW_FILE))


@fixer(Phase.SPELL_OUT, after=[rename_files])
def rewrite(job: Job) -> None:
    for call, method in _loads(job):
        with job.attempt(codes.FIT_ARGUMENT, call):
            given, changes, added = _arguments(job, call, method), dict[ast.expr, list[str]](), list[str]()
            if further := call.args[len(job.release.signatures[method.attr].names) :]:
                changes |= _by_name(job, call, further)
            for name, value in given.items():
                if name in _NEW_KEYWORDS and value not in call.args[:1]:
                    changes[value] = [each + job.edit.code(value) for each in _NEW_KEYWORDS[name]]
            if (file := given.get("tags_csv") or given.get("hparams_file")) is not None:
                changes[file], added = _from_file(job, call, file)
            job.edit.arguments(call, changes, added)
            job.edit.rename("load_from_checkpoint", method)


def _by_name(job: Job, call: ast.Call, further: list[ast.expr]) -> dict[ast.expr, list[str]]:
    """Further arguments by position went to the constructor, behind the saved hyperparameters if those were one."""
    owner = job.project.instance_of(receiver_of(call)) or job.project.meaning(receiver_of(call))
    found = owner.method("__init__") if isinstance(owner, Class) else None
    names = parameter_names(found[1]) if found else []
    saves = calls_in(found[1], "save_hyperparameters") if found else []
    is_first_taken = any(each.args for each in saves) and len(names) > len(further)
    if len(names) < len(further) or any(isinstance(each, ast.Starred) for each in further):
        raise CannotRewrite("Lightning 2 hands the constructor only keywords. Pass these arguments by name")
    return {
        value: [f"{name}={job.edit.code(value)}"] for name, value in zip(names[is_first_taken:], further, strict=False)
    }


def _from_file(job: Job, call: ast.Call, file: ast.expr) -> tuple[list[str], list[str]]:
    """What takes the place of the file's argument, and the arguments that go with it."""
    project, release, code = job.project, job.release, job.edit.code(file)
    owner = project.meaning(receiver_of(call))
    classes = [owner] if isinstance(owner, Class) else project.modules
    constructors = [found[1] for cls in classes if (found := cls.method("__init__"))]
    unsaved = [each for each in constructors if parameter_names(each) and not calls_in(each, "save_hyperparameters")]
    if unsaved and release.hparams_passed_as != "keywords":  # the file became the first argument
        names = {name for each in constructors for name in parameter_names(each)[:1]}
        if len(names) > 1:
            raise CannotRewrite(
                "Lightning 2 passes this file's values by their names, and no longer as one object. Read the file "
                "yourself, and pass the result as the constructor's argument, by name"
            )
        return [
            f"{names.pop()}={job.edit.helper('read_hyperparameters', stock('hyperparameter_files'), call)}({code})"
        ], []
    has_flag = release.hparams_file_adds_on_gpu and not any(each.args.kwarg for each in constructors)
    has_flag = has_flag and job.keeps_quirk("The loaded hyperparameters no longer hold `on_gpu`.", call)
    return [f"hparams_file={code}"], ["on_gpu=False"] * has_flag
