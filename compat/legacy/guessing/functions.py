"""What one of the project's functions does, as far as its source tells."""

from __future__ import annotations

import ast
import linecache
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from types import CodeType

from torch import Tensor

from compat.io.parsing import try_parse

_LONGEST_WORD = 60
# What is handed to these leaves the run, so training cannot depend on it.
_OUTLETS = ("log", "print", "add_", "info", "debug", "warning", "write", "save", "rank_zero_")
_OUTLET_OWNERS = frozenset({"logger", "loggers", "experiment", "hparams", "callback_metrics", "logged_metrics"})
# A tensor's methods leave it as it is, but for these and those that end in `_`. Modules and sets have some of them too.
_AMBIGUOUS = {"to", "type", "cuda", "half", "double", "bfloat16", "backward", "add", "sort", "register_hook"}
_READERS = frozenset({*dir(Tensor), "items", "keys", "get", "format"} - _AMBIGUOUS)
_CHANGERS = frozenset({"setattr", "delattr", "shuffle", "seed", "manual_seed", "seed_everything", "exec", "eval"})
_WRAPPING = frozenset({"DataLoader", "dict", "list", "len", "super", "print", "cpu_count", "min", "max", "int"})


@dataclass
class Reading:
    words: set[str] = field(default_factory=set)
    used: set[str] = field(default_factory=set)  # those outside calls that only log
    changes_state: bool = False
    sets_attributes: bool = False
    # What it calls on its arguments, such as ("model", "eval") for `self.model.eval()`. That may change them.
    calls: set[tuple[str, ...]] = field(default_factory=set)
    outer_receivers: set[str] = field(default_factory=set)  # The names from outside it whose methods it calls.
    called_names: set[str] = field(default_factory=set)
    returns_none: bool = False  # in so many words
    returns_value: bool = False
    falls_off_end: bool = False

    @property
    def builds(self) -> set[str]:
        """What it calls beyond a loader's constructor."""
        return self.called_names - _WRAPPING


@cache
def read(code: CodeType) -> Reading:
    reading, is_found = Reading(), False
    for definition in _definitions(_tree(code.co_filename)).get(code.co_firstlineno, ()):
        if getattr(definition, "name", "<lambda>") == code.co_name:
            _read_into(reading, definition)
            is_found = True
    if is_found and reading.words >= {name for name in code.co_names if "__" not in name}:
        return reading
    # There is no source, or it has been edited since. So the function may do anything.
    words = set(_compiled_words(code))
    return Reading(words, words, True, True, set(), set(), words, True, True, True)


def tests_version(filename: str) -> bool:
    """Whether the file does more with Lightning's `__version__` than log it."""
    is_mentioned = any("__version__" in line for line in linecache.getlines(filename))
    nodes = list(_walk(_tree(filename))) if is_mentioned else []
    imports = (node for node, _ in nodes if isinstance(node, ast.alias) and node.name == "pytorch_lightning")
    spellings = {"pl", "pytorch_lightning", *(each.asname for each in imports)}
    for node, is_logged in nodes:
        match node:
            case ast.Attribute(value=ast.Name(id=name), attr="__version__") if name in spellings and not is_logged:
                return True
            case ast.ImportFrom(module="pytorch_lightning", names=names) if any(n.name == "__version__" for n in names):
                return True
    return False


def _tree(filename: str) -> ast.AST:
    linecache.checkcache(filename)
    return _parsed("".join(linecache.getlines(filename)))


@cache
def _parsed(text: str) -> ast.AST:
    return try_parse(text) or ast.Pass()


@cache
def _definitions(tree: ast.AST) -> dict[int, list[ast.FunctionDef | ast.Lambda]]:
    """The functions in `tree`, by their first line. For a decorated function, that is the decorator's line."""
    found: dict[int, list[ast.FunctionDef | ast.Lambda]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            found.setdefault(first, []).append(node)
    return found


def _compiled_words(code: CodeType) -> Iterator[str]:
    yield from (*code.co_names, *code.co_varnames, *code.co_freevars)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _compiled_words(constant)
        else:
            yield from (each for each in (constant if type(constant) is tuple else [constant]) if type(each) is str)


def _read_into(reading: Reading, definition: ast.FunctionDef | ast.Lambda) -> None:
    parameters = {node.arg for node in ast.walk(definition.args) if isinstance(node, ast.arg)}
    own = {node.id for node in ast.walk(definition) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own -= parameters | _aliases(definition)
    is_lambda = isinstance(definition, ast.Lambda)
    reading.returns_value |= is_lambda
    reading.falls_off_end |= isinstance(definition, ast.FunctionDef) and not _always_returns(definition.body)
    for node, is_logged in _walk(definition):
        if word := _word(node):
            reading.words.add(word)
            reading.used.update([] if is_logged else [word])
        match node:
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                reading.changes_state = reading.sets_attributes = True
            case ast.Global() | ast.Nonlocal():
                reading.changes_state = True
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                reading.changes_state |= _path(node)[0] not in own
            case ast.AugAssign(target=ast.Name(id=name)):  # which changes a tensor in place
                reading.changes_state |= name not in own
            case ast.Return(value=value):
                choices = [value.body, value.orelse] if isinstance(value, ast.IfExp) else [value]
                nothing = [each is None or (isinstance(each, ast.Constant) and each.value is None) for each in choices]
                reading.returns_none |= any(nothing)
                reading.returns_value |= not all(nothing)
            case ast.Call(func=function):
                root, *path = _path(function)
                name = path[-1] if path else root
                reading.called_names.add(name)
                reading.changes_state |= name in _CHANGERS or (name.endswith("_") and not name.endswith("__"))
                is_inert = _is_outlet(function) or name in _READERS
                if not is_inert and (root in parameters or root in _aliases(definition)):
                    reading.calls.add(tuple(path))
                elif not is_inert and path and root and root not in own:
                    reading.outer_receivers.add(root)


@cache
def _aliases(definition: ast.AST) -> set[str]:
    """The local names that may stand for a part of the module or the Trainer, as after `model = self.model`."""
    found = set()
    for node in ast.walk(definition):
        match node:
            case ast.Assign(targets=[target], value=value) | ast.For(target=target, iter=value):
                inner = value.args if isinstance(node, ast.For) and isinstance(value, ast.Call) else [value]
                parts = (_path(each) for each in inner if isinstance(each, ast.Attribute | ast.Subscript))
                if any(len(path) > 1 and _OUTLET_OWNERS.isdisjoint(path) for path in parts):
                    found |= {each.id for each in ast.walk(target) if isinstance(each, ast.Name)}
    return found


def _always_returns(body: list[ast.stmt]) -> bool:
    match body[-1] if body else None:
        case ast.If(body=then, orelse=otherwise):
            return _always_returns(then) and _always_returns(otherwise)
        case ast.With(body=inner):
            return _always_returns(inner)
        case last:
            return isinstance(last, ast.Return | ast.Raise)


def _walk(top: ast.AST) -> Iterator[tuple[ast.AST, bool]]:
    """Each node, and whether it lies in a call that only logs."""
    waiting = [(top, False)]
    while waiting:
        node, is_logged = waiting.pop()
        yield node, is_logged
        logs = is_logged or (
            isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and _is_outlet(node.value.func)
        )
        waiting += [(child, logs) for child in ast.iter_child_nodes(node)]


def _is_outlet(function: ast.expr) -> bool:
    path = _path(function)
    is_named_so = path[-1].startswith(_OUTLETS) and path[-1] not in ("add_", "add_param_group", "add_module")
    return is_named_so or not _OUTLET_OWNERS.isdisjoint(path[:-1])


def _path(node: ast.expr) -> list[str]:
    """`self.layers[0].reset` gives self, layers and reset."""
    names = []
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        names += [node.attr] if isinstance(node, ast.Attribute) else []
        node = node.func if isinstance(node, ast.Call) else node.value
    return [node.id if isinstance(node, ast.Name) else "", *reversed(names)]


def _word(node: ast.AST) -> str | None:
    match node:
        case ast.Name(id=word) | ast.Attribute(attr=word) | ast.keyword(arg=str(word)):
            return word
        case ast.alias(name=word) | ast.ImportFrom(module=str(word)):
            return word
        case ast.Constant(value=str(word)) if len(word) <= _LONGEST_WORD:
            return word
    return None
