"""Teaching jsonargparse, from 3.9 to its last 4.x, to see our classes as the release's."""

from __future__ import annotations

import inspect
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import torch
from packaging.specifiers import SpecifierSet

from compat.drift.patching import Changes, around
from compat.legacy.cli import class_paths
from compat.legacy.cli.shown_signatures import signature_for, takes_more_keywords
from compat.legacy.cli.todays_argparse import fit_todays_argparse

Function = Callable[..., Any]
SUPPORTED = SpecifierSet(">=3.9,<5", prereleases=True)


@cache
def adapt(jsonargparse: Any) -> None:
    """Patch jsonargparse for the rest of the process. Classes that are neither ours nor torch's are read as before."""
    if getattr(jsonargparse, "__version__", "0") not in SUPPORTED:
        return
    changes = Changes()

    def wrap(name: str, replacement: Function) -> None:
        if original := _inner(name):
            changes.rebind("jsonargparse", {original: around(original, replacement)})

    if _inner("get_signature_parameters"):  # from 4.10
        wrap("get_signature_parameters", _reading_shown_signature)
        wrap("get_parameters_by_assumptions", _reading_shown_signature)
        wrap("adapt_class_type", _passing_on_unknown_arguments)
        for name in ("check_lazy_kwargs", "_check_lazy_kwargs"):
            wrap(name, lambda original, kind, named: original(kind, _without(named, _unknown(kind, named))))
    else:
        changes.intercept(_inner("SignatureArguments"), "_add_signature_arguments", _adding_shown_signatures)
    wrap("get_import_path", lambda original, value: class_paths.public_path(value) or original(value))
    wrap("get_all_subclass_paths", _listing_subclasses)
    fit_todays_argparse(jsonargparse.ArgumentParser, changes)

    if category := _inner("JsonargparseDeprecationWarning"):  # The releases use its deprecated interface.
        warnings.filterwarnings("ignore", category=category)
    if hasattr(jsonargparse, "register_unresolvable_import_paths"):
        jsonargparse.register_unresolvable_import_paths(torch)  # such as `torch.tanh`, which names no module
    if hasattr(jsonargparse, "set_config_read_mode"):
        jsonargparse.set_config_read_mode(fsspec_enabled=True)


def _inner(name: str) -> Any:
    """Find a private name in any of jsonargparse's modules, which were renamed more than once."""
    modules = [module for each, module in list(sys.modules.items()) if each.startswith("jsonargparse.")]
    return next((vars(module)[name] for module in modules if name in vars(module)), None)


def _reading_shown_signature(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    call = inspect.signature(original).bind(*args, **kwargs)
    call.apply_defaults()
    subject, method, *rest = call.args
    return original(signature_for(subject, getattr(method, "__name__", method) or "__init__"), method, *rest)


def _adding_shown_signatures(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    """jsonargparse's `sign_func` finds the constructor of a class or, from 4.4, of each of several."""
    call = inspect.signature(original).bind(*args, **kwargs)
    if find := call.arguments.get("sign_func"):
        call.arguments["sign_func"] = lambda given: find(
            [signature_for(each) for each in given] if isinstance(given, list | tuple) else signature_for(given)
        )
    return original(*call.args, **call.kwargs)


def _listing_subclasses(original: Function, /, *args: Any, **kwargs: Any) -> list[str]:
    return class_paths.nameable(original(*args, **kwargs))


def _passing_on_unknown_arguments(original: Function, value: Any, /, *args: Any, **kwargs: Any) -> Any:
    earlier = {"prev_val": _with_dict_kwargs(kwargs["prev_val"])} if "prev_val" in kwargs else {}
    return original(_with_dict_kwargs(value), *args, **kwargs | earlier)


def _with_dict_kwargs(value: Any) -> Any:
    """Move such `init_args` as `entity` or `find_unused_parameters` to `dict_kwargs`, which are not checked.

    jsonargparse found these by following `**kwargs` through the release's source, and saved the unset ones as null.
    Those are left out, since today's library may no longer take them.
    """
    given = value.get("init_args") if hasattr(value, "get") else None
    kind = None
    with suppress(ImportError, AttributeError, ValueError, KeyError):  # it reports a wrong path itself
        kind = _inner("import_object")(value["class_path"]) if given else None
    if given and isinstance(kind, type) and takes_more_keywords(kind):
        is_one_flag = isinstance(given, tuple)
        named = dict([given]) if is_one_flag else given if isinstance(given, dict) else given.as_dict()
        if more := _unknown(kind, named):
            value = value.clone() if hasattr(value, "clone") else dict(value)
            value["init_args"] = _inner("Namespace")() if is_one_flag else _without(given, more)
            more = {name: item for name, item in more.items() if item is not None}
            value["dict_kwargs"] = {**(value.get("dict_kwargs") or {}), **more}
    return value


def _unknown(kind: type, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that `kind` passes on to another library."""
    if not takes_more_keywords(kind):
        return {}
    known = {each.name for each in _inner("get_signature_parameters")(kind)}
    return {name: value for name, value in arguments.items() if name.partition(".")[0] not in known}


def _without(arguments: Any, names: dict[str, Any]) -> Any:
    kept = arguments.clone() if hasattr(arguments, "clone") else dict(arguments)
    for name in names:
        del kept[name]
    return kept
