"""Calls that today's torch, PyYAML or Python refuses or reads in another way, and that `run` still takes."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases.libraries.torch import torch_behaviour
from compat.tools.analysis import Class, Project, RawFinding, scope_of
from compat.tools.analysis.index import Meaning
from compat.tools.analysis.syntax import last_name, spreads
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, finder, fixer

REMEDIES[codes.LIBRARY_NAME] |= {
    "torch.load": (
        "`weights_only=True` for tensors and plain values; `weights_only=False` only for a file that you trust"
    ),
    "verbose": "no such argument; `LearningRateMonitor` shows the rates",
    "get_lr": "a subclass whose `get_lr` returns the groups' current rates while `last_epoch` is 0",
    "torch.linspace torch.logspace": "`steps=100`",
    "betas": "floats, as in `betas=(0.0, 0.9)`",
    "torch.fft": "`fftn`, `ifftn`, `rfftn` or `irfftn` of `torch.fft`, with `view_as_real` and `view_as_complex`",
    "torch.stft": "`torch.view_as_real(torch.stft(..., return_complex=True))`",
    "_LRScheduler": "`LRScheduler`, which also takes in `ReduceLROnPlateau`",
    "next": "`next(iterator)`",
    "yaml.load yaml.load_all": "`Loader=yaml.SafeLoader`, or `Loader=yaml.FullLoader` as before",
}
_SCHEDULERS = "torch.optim.lr_scheduler."
_SCALING = frozenset(f"{_SCHEDULERS}{name}LR" for name in ("CosineAnnealing", "Exponential", "Multiplicative"))
_PLATEAU_VERBOSE = 4  # its position
_STFT_ARGUMENTS = 9  # ahead of return_complex
_CHANGED = ("yaml.load", "torch.load", "torch.linspace", "torch.logspace", "torch.stft", "torch.fft", "torch.optim.")


def _verbose_keywords(project: Project) -> list[tuple[ast.Call, ast.keyword]]:
    return [(call, each) for call in project.calls_from(_SCHEDULERS) for each in call.keywords if each.arg == "verbose"]


@finder
def find(project: Project) -> Iterator[RawFinding]:
    rule = codes.LIBRARY_NAME
    for call in project.calls_from(*_CHANGED):
        yield from _changed_call(project, call)
    for _, keyword in _verbose_keywords(project):
        yield RawFinding(rule, keyword, "verbose", "Today's schedulers do not take `verbose`")
    # A warm-up ends by asking `get_lr()` of a scheduler that has never stepped, which today scales the rate.
    for call in project.calls_where(_SCALING.__contains__):
        if any(_looks_like_warm_up(each, project.meaning(each.func)) for each in scope_of(call).nodes(ast.Call)):
            message = f"Today's {last_name(call)} takes over from a warm-up wrapper at another rate"
            yield RawFinding(rule, call, "get_lr", message, silent=True)
    for call in project.calls("isinstance"):
        names = {last_name(each) for kinds in call.args[1:] for each in getattr(kinds, "elts", [kinds])}
        if "_LRScheduler" in names and "LRScheduler" not in names:
            message = "None of today's schedulers is an instance of `_LRScheduler`"
            yield RawFinding(rule, call, "_LRScheduler", message, silent=True)
    for call in project.calls("next"):
        if isinstance(call.func, ast.Attribute) and _is_iterator(call.func.value):
            yield RawFinding(rule, call, "next", "Today's iterators have no `.next()`")


@fixer()
def rewrite(job: Job) -> None:
    for call, keyword in _verbose_keywords(job.project):
        with job.attempt(codes.LIBRARY_NAME, keyword):
            job.edit.arguments(call, {keyword.value: ()})


def _looks_like_warm_up(call: ast.Call, called: Meaning) -> bool:
    if not isinstance(called, Class):
        is_known = isinstance(called, str) and called.startswith("warmup_scheduler.")
        return is_known or any(each.arg == "after_scheduler" for each in call.keywords)
    methods = [each.methods["get_lr"] for each in called.lineage() if "get_lr" in each.methods]
    asked = [node for method in methods for node in ast.walk(method) if isinstance(node, ast.Attribute)]
    return any(node.attr == "get_lr" and isinstance(node.value, ast.Attribute | ast.Subscript) for node in asked)


def _is_iterator(node: ast.expr) -> bool:
    values = scope_of(node).bindings.get(node.id, ()) if isinstance(node, ast.Name) else [node]
    return any(isinstance(each, ast.Call) and last_name(each.func) == "iter" for each in values)


def _changed_call(project: Project, call: ast.Call) -> Iterator[RawFinding]:
    called, release, is_whole = project.dotted(call.func), project.likely_release, not spreads(call)
    rule, named, count = codes.LIBRARY_NAME, {each.arg: each for each in call.keywords}, len(call.args)

    def lacks(keyword: str, position: int) -> bool:
        return is_whole and keyword not in named and count <= position

    if called == "torch.load" and is_whole and "weights_only" not in named:
        message = "Today's `torch.load` refuses a file that holds more than tensors and plain values"
        yield RawFinding(rule, call, called, message, only_if_old=True)
    elif called in ("yaml.load", "yaml.load_all") and lacks("Loader", 1):
        yield RawFinding(rule, call, called, f"Today's `{called}` needs a `Loader`")
    elif called in ("torch.linspace", "torch.logspace") and lacks("steps", 2):
        yield RawFinding(rule, call, called, f"Today's `{called}` needs `steps`")
    elif called == "torch.stft" and lacks("return_complex", _STFT_ARGUMENTS):
        yield RawFinding(rule, call, called, f"Today's `{called}` needs `return_complex`")
    elif called == "torch.fft":
        yield RawFinding(rule, call, called, "Today's `torch.fft` is a module, and cannot be called")
    elif called == f"{_SCHEDULERS}ReduceLROnPlateau" and count > _PLATEAU_VERBOSE:
        fifth = call.args[_PLATEAU_VERBOSE]
        is_flag = isinstance(fifth, ast.Constant) and isinstance(fifth.value, bool)
        message = "Today's ReduceLROnPlateau reads its fifth argument as `threshold`, not `verbose`"
        if is_flag or release is None or torch_behaviour(release).plateau_takes_verbose_fifth:
            yield RawFinding(rule, fifth, "verbose", message, silent=True, only_if_old=not is_flag)
    elif called in ("torch.optim.Adam", "torch.optim.AdamW") and "betas" in named:
        betas = getattr(named["betas"].value, "elts", ())
        if any(isinstance(beta, ast.Constant) and type(beta.value) is int for beta in betas):
            yield RawFinding(rule, named["betas"], "betas", "Today's Adam refuses an integer among its `betas`")
