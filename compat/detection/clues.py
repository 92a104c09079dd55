"""What a project's use of the API says about its release."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from compat.detection.syntax import PACKAGE, Source, literal_keys, methods
from compat.releases import Release, history
from compat.releases.names import span_of
from compat.releases.versions import PUBLISHED, Span, find_release

_WITH_SIGNATURES = ("Trainer", "ModelCheckpoint", "EarlyStopping")
_EPOCH_ENDS = ("training_epoch_end", "validation_epoch_end", "test_epoch_end")


@dataclass(frozen=True)
class Clue:
    """A use of the API. A firm clue works only in `versions`. Any other was usually written for them."""

    what: str
    path: Path
    versions: frozenset[str]
    is_firm: bool = True


class _Use(NamedTuple):
    what: str
    name: str
    versions: frozenset[str]


def clues_in(sources: list[Source]) -> list[Clue]:
    own_attributes = {name for source in sources for name in source.own_attributes()}
    clues = []
    for source in sources:
        uses = [use for node in source.unconditional_nodes(source.tree) for use in _uses(node, source)]
        uses += [use for module in source.modules for use in _module_uses(module, source, own_attributes)]
        for callback in source.callbacks:
            uses += [use for method in methods(callback) for use in _hook_uses(method, "callback_hooks")]
        for what, name, versions in dict.fromkeys(uses):
            if len(versions) < len(PUBLISHED):
                clues.append(Clue(what, source.path, versions))
            if name in history.IN_FASHION:
                clues.append(Clue(what, source.path, _within(history.IN_FASHION[name]), is_firm=False))
    return clues + list(_returning_without_logging(sources))[:1]


def _returning_without_logging(sources: list[Source]) -> Iterator[Clue]:
    """Since 1.0 a module logs, and its steps seldom return a dict."""
    nodes = [(source, node) for source in sources if source.modules for node in source.nodes]
    if any(_is_logging(node) for _, node in nodes):
        return
    for source, node in nodes:
        if isinstance(node, ast.Return) and node.value and "loss" in literal_keys(node.value):
            versions = _within(history.IN_FASHION[history.RETURNED_METRICS])
            yield Clue("a returned loss without self.log", source.path, versions, is_firm=False)


def _is_logging(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(value=ast.Name(id="self"), attr="log" | "log_dict"):
            return True
    return False


def _uses(node: ast.AST, source: Source) -> Iterator[_Use]:
    match node:
        case ast.Import(names=aliases):
            for alias in aliases:
                yield from _path_uses(alias.name)
        case ast.ImportFrom(module=str(module), names=aliases, level=0):
            for alias in aliases:
                yield from _path_uses(f"{module}.{alias.name}".removesuffix(".*"))
        case ast.Attribute(value=owner, attr=name):
            yield from _path_uses(source.dotted(node))
            yield from _listed(name, name, history.DISTINCT_ATTRIBUTES)
            if source.looks_like_trainer(owner):
                yield from _listed(f"Trainer.{name}", name, history.TRAINER_ATTRIBUTES)
        case ast.Call(func=function) if called := _called(function, source):
            for keyword in source.keywords(node):
                yield from _keyword_uses(called, keyword)
            for each in node.keywords if called == "Trainer" else ():
                if isinstance(each.value, ast.Constant):
                    setting = f"{each.arg}={each.value.value!s}"
                    yield from _listed(f"Trainer({setting})", setting, history.VALUES)


def _called(function: ast.expr, source: Source) -> str:
    if isinstance(function, ast.Attribute) and source.looks_like_trainer(function.value):
        return "Trainer" if function.attr == "from_argparse_args" else function.attr
    return source.lightning_name(function)


def _path_uses(dotted: str) -> Iterator[_Use]:
    """The longest start of `dotted` that is a module of the package, and the name after it."""
    top, *parts = dotted.split(".")
    if top != PACKAGE:
        return
    length = 0
    while length < len(parts) and span_of(".".join(parts[: length + 1])):
        length += 1
    module = ".".join(parts[:length])
    if module:
        parent, _, last = module.rpartition(".")  # `accuracy` and `__version__` were names before they were modules
        yield _Use(f"{PACKAGE}.{module}", parts[0], _within(span_of(module)) | _within(span_of(parent, last)))
    for name in parts[length:][:1]:
        span = span_of(module, name)
        if span or not (module or name.startswith("_")):
            yield _Use(name if span else f"{PACKAGE}.{name}", name, _within(span))


def _keyword_uses(function: str, keyword: str) -> Iterator[_Use]:
    what = f"{function}({keyword}=)"
    if span := history.KEYWORDS.get(f"{function}:{keyword}"):
        yield _Use(what, keyword, _within(span))
    elif function in _WITH_SIGNATURES:
        taking = (release.version for release in _releases() if keyword in release.signatures[function].names)
        yield _Use(what, keyword, frozenset(taking))


def _module_uses(module: ast.ClassDef, source: Source, own_attributes: set[str]) -> Iterator[_Use]:
    for method in methods(module):
        yield from _listed(method.name, method.name, history.MODULE_METHODS) or _hook_uses(method, "module_hooks")
        for node in source.unconditional_nodes(method):
            match node:
                case ast.Attribute(value=ast.Name(id="self"), attr=name, ctx=ast.Store()):
                    yield from _listed(f"self.{name} = ...", name, history.ASSIGNED_IN_MODULE)
                case ast.Call(func=ast.Attribute(value=ast.Name(id="self"), attr=name)) if name not in own_attributes:
                    yield from (use for each in node.keywords for use in _keyword_uses(name, each.arg or ""))
                case ast.Return(value=ast.expr() as value) if method.name in _EPOCH_ENDS and literal_keys(value):
                    yield _Use(f"a dict returned by {method.name}", history.RETURNED_METRICS, frozenset(PUBLISHED))
                case ast.Attribute(value=ast.Name(id="self"), attr=name) if name not in own_attributes:
                    yield from _listed(f"self.{name}", name, history.MODULE_ATTRIBUTES)
                case ast.arg(arg=name) if method.name == "optimizer_step":
                    yield from _listed(f"optimizer_step({name})", name, history.OPTIMIZER_STEP_PARAMETERS)
            for key in literal_keys(node) if method.name.endswith(("_step", "_end")) else ():
                for use in _listed(f'the key "{key}"', key, history.OUTPUT_KEYS):
                    yield use._replace(name=history.RETURNED_METRICS)


def _hook_uses(method: ast.FunctionDef, table: Literal["module_hooks", "callback_hooks"]) -> list[_Use]:
    """The versions that called the hook, with a number of arguments that this override takes."""
    most = len(method.args.posonlyargs) + len(method.args.args) - 1
    least = most - len(method.args.defaults)
    versions = set()
    for release in _releases():
        hooks = getattr(release, table)
        if method.name in hooks:
            given = hooks[method.name]
            is_lenient = method.name in history.LENIENT_HOOKS and release in history.LENIENT_HOOKS[method.name]
            if given is None or is_lenient or (least <= len(given) and (method.args.vararg or len(given) <= most)):
                versions.add(release.version)
    return [_Use(method.name, method.name, frozenset(versions))] if versions else []


def _listed(what: str, name: str, table: Mapping[str, Span]) -> list[_Use]:
    return [_Use(what, name, _within(table[name]))] if name in table else []


@cache
def _releases() -> tuple[Release, ...]:
    return tuple(map(find_release, PUBLISHED))


@cache
def _within(span: Span | None) -> frozenset[str]:
    return frozenset(release.version for release in _releases() if span and release in span)
