"""What Python, NumPy, torch, PyYAML and Pillow have removed, and `run` puts back."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache

from compat.diagnostics import codes
from compat.releases.libraries.torch import torch_behaviour
from compat.tools.check.findings import Sighting
from compat.tools.check.project import Project
from compat.tools.check.syntax import last_name
from compat.tools.check.uses import Use, missing
from compat.tools.classes import Class
from compat.tools.index import Meaning
from compat.tools.outline import Scope
from compat.tools.sources import Source

_GONE = {
    "numpy": """int float complex object str unicode Inf Infinity infty PINF NINF NaN NAN PZERO NZERO math warnings
        alltrue sometrue mat bool8 string_ bytes0 clongfloat longcomplex complex_ cfloat singlecomplex cumproduct
        AxisError ComplexWarning ModuleDeprecationWarning RankWarning TooHardError VisibleDeprecationWarning float_
        int0 longfloat object0 product round_ typeDict unicode_ str0 trapz uint0 void0 asscalar alen asfarray msort
        in1d sctypes""",
    "collections": """Awaitable Coroutine AsyncIterable AsyncIterator AsyncGenerator Hashable Iterable Iterator
        Generator Reversible Sized Container Callable Collection Set MutableSet Mapping MutableMapping MappingView
        KeysView ItemsView ValuesView Sequence MutableSequence""",
    "inspect": "getargspec ArgSpec",
    "fractions": "gcd",
    "time": "clock",
    "base64": "encodestring decodestring",
    "yaml": "YAMLLoadWarning",
    "PIL.Image": "ANTIALIAS LINEAR CUBIC",
    "torch": "_six ifft rfft irfft symeig eig solve lstsq matrix_rank set_deterministic",
    "torch._utils": "_accumulate",
}
GONE = frozenset(f"{module}.{name}" for module, names in _GONE.items() for name in names.split())
GOING = frozenset({"torch.cholesky", "torch.qr", "numpy.row_stack"})  # only the newest versions lack these
_CHANGED = frozenset({
    *("yaml.load", "yaml.load_all", "torch.load", "torch.linspace", "torch.logspace", "torch.stft", "torch.fft"),
    *("torch.optim.Adam", "torch.optim.AdamW"),
})  # fmt: skip
_SCHEDULERS = "torch.optim.lr_scheduler."
_SCALING = frozenset(f"{_SCHEDULERS}{name}LR" for name in ("CosineAnnealing", "Exponential", "Multiplicative"))
_PLATEAU_VERBOSE = 4  # its position
_STFT_ARGUMENTS = 9  # ahead of return_complex


def detect(source: Source, project: Project) -> Iterator[Sighting]:
    for scope in project.index.scopes(source):
        yield from map(_gone_name, missing(project.uses(scope), scope, _gone_part))
        yield from _handed_over(project.calls(scope))
        for call, called in project.calls(scope):
            if isinstance(called, str):
                if called in _CHANGED or called.startswith(_SCHEDULERS):
                    yield from _changed_call(called, call, project)
            elif last_name(call.func) == "isinstance" and "_LRScheduler" in source.text:
                yield from _scheduler_tests(call)
            elif (
                isinstance(call.func, ast.Attribute)
                and call.func.attr == "next"
                and _is_iterator(call.func.value, scope)
            ):
                yield Sighting(codes.LIBRARY_NAME, call, "next", "Today's iterators have no `.next()`")


def _handed_over(calls: list[tuple[ast.Call, Meaning]]) -> Iterator[Sighting]:
    """A warm-up ends by asking `get_lr()` of a scheduler that has never stepped, which today scales the rate."""
    scaling = [call for call, called in calls if isinstance(called, str) and called in _SCALING]
    if scaling and any(_looks_like_warm_up(call, called) for call, called in calls):
        for call in scaling:
            message = f"Today's {last_name(call.func)} takes over from a warm-up wrapper at another rate"
            yield Sighting(codes.LIBRARY_NAME, call, "get_lr", message, silent=True)


def _looks_like_warm_up(call: ast.Call, called: Meaning) -> bool:
    if not isinstance(called, Class):
        is_known = isinstance(called, str) and called.startswith("warmup_scheduler.")
        return is_known or any(each.arg == "after_scheduler" for each in call.keywords)
    methods = [each.methods["get_lr"] for each in called.lineage() if "get_lr" in each.methods]
    asked = [node for method in methods for node in ast.walk(method) if isinstance(node, ast.Attribute)]
    return any(node.attr == "get_lr" and isinstance(node.value, ast.Attribute | ast.Subscript) for node in asked)


def _gone_name(use: Use) -> Sighting:
    name = _gone_part(use.dotted)
    library = name.partition(".")[0]
    if library == "numpy":
        return Sighting(codes.NUMPY_NAME, use.node, name)
    remedy = f"`{name.replace('.', '.abc.')}`" if library == "collections" else ""
    return Sighting(codes.LIBRARY_NAME, use.node, name, f"Today's {library} has no `{name}`", remedy)


@cache
def _gone_part(dotted: str) -> str:
    parts = dotted.split(".", 3)
    return next((name for name in (".".join(parts[:2]), ".".join(parts[:3])) if name in GONE or name in GOING), "")


def _is_iterator(node: ast.expr, scope: Scope) -> bool:
    values = scope.bindings.get(node.id, ()) if isinstance(node, ast.Name) else [node]
    return any(isinstance(each, ast.Call) and last_name(each.func) == "iter" for each in values)


def _scheduler_tests(call: ast.Call) -> Iterator[Sighting]:
    names = {last_name(each) for kinds in call.args[1:] for each in getattr(kinds, "elts", [kinds])}
    if "_LRScheduler" in names and "LRScheduler" not in names:
        message = "None of today's schedulers is an instance of `_LRScheduler`"
        yield Sighting(codes.LIBRARY_NAME, call, "_LRScheduler", message, silent=True)


def _changed_call(called: str, call: ast.Call, project: Project) -> Iterator[Sighting]:
    rule, named, count = codes.LIBRARY_NAME, {each.arg: each for each in call.keywords}, len(call.args)
    is_whole = None not in named and not any(isinstance(each, ast.Starred) for each in call.args)

    def lacks(keyword: str, position: int) -> bool:
        return is_whole and keyword not in named and count <= position

    if called == "torch.load" and is_whole and "weights_only" not in named:
        message = "Today's `torch.load` refuses a file that holds more than tensors and plain values"
        yield Sighting(rule, call, called, message, only_if_old=True)
    elif called in ("yaml.load", "yaml.load_all") and lacks("Loader", 1):
        yield Sighting(rule, call, called, f"Today's `{called}` needs a `Loader`")
    elif called in ("torch.linspace", "torch.logspace") and lacks("steps", 2):
        yield Sighting(rule, call, called, f"Today's `{called}` needs `steps`")
    elif called == "torch.stft" and lacks("return_complex", _STFT_ARGUMENTS):
        yield Sighting(rule, call, called, f"Today's `{called}` needs `return_complex`")
    elif called == "torch.fft":
        yield Sighting(rule, call, called, "Today's `torch.fft` is a module, and cannot be called")
    elif called.startswith(_SCHEDULERS) and "verbose" in named:
        yield Sighting(rule, named["verbose"], "verbose", "Today's schedulers do not take `verbose`")
    elif called == f"{_SCHEDULERS}ReduceLROnPlateau" and count > _PLATEAU_VERBOSE:
        fifth = call.args[_PLATEAU_VERBOSE]
        is_flag = isinstance(fifth, ast.Constant) and isinstance(fifth.value, bool)
        message = "Today's ReduceLROnPlateau reads its fifth argument as `threshold`, not `verbose`"
        if is_flag or project.release is None or torch_behaviour(project.release).plateau_takes_verbose_fifth:
            yield Sighting(rule, fifth, "verbose", message, silent=True, only_if_old=not is_flag)
    elif called in ("torch.optim.Adam", "torch.optim.AdamW") and "betas" in named:
        betas = getattr(named["betas"].value, "elts", ())
        if any(isinstance(beta, ast.Constant) and type(beta.value) is int for beta in betas):
            yield Sighting(rule, named["betas"], "betas", "Today's Adam refuses an integer among its `betas`")
