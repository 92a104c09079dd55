"""Running a script or a module as `python` itself would."""

from __future__ import annotations

import builtins
import io
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader, SourcelessFileLoader
from importlib.util import find_spec, module_from_spec
from types import CodeType, ModuleType
from typing import Any

from compat.diagnostics import summary
from compat.diagnostics.warn import tidy_warnings
from compat.errors import UsageError
from compat.launch.failures import give_hint, report
from compat.launch.name_clashes import offer_our_name

_launcher_main: list[ModuleType] = []  # kept alive while its functions are on the stack


def run_as_main(target: str, arguments: Sequence[str], *, is_module: bool) -> int:
    """Run the program and return its exit status, unless it raises SystemExit or is interrupted.

    Not with runpy, which puts the launcher back as `__main__` while threads and atexit functions still run.
    """
    sys.argv = ["-m" if is_module else target, *arguments]
    offer_our_name()
    if summary.is_promised():
        tidy_warnings()
    usual_hook = sys.excepthook
    try:
        main, code = _module(target) if is_module else _script(target)
        vars(main).update(__name__="__main__", __builtins__=builtins, __annotations__={})
        _launcher_main.append(sys.modules["__main__"])
        sys.modules["__main__"] = main
        exec(code, vars(main))
    except SystemExit as stop:
        if stop.code and stop.__context__:  # as when Hydra has printed the error
            give_hint(stop.__context__)
        raise
    except UsageError:
        raise
    except BaseException as error:
        report(error, in_full=sys.excepthook is not usual_hook)  # the script's own hook hears of every error
        if not isinstance(error, KeyboardInterrupt):
            return 1
        sys.excepthook = lambda *_: None  # raised again only so that Python ends by the signal, as a shell expects
        raise
    return 0


def _script(script: str) -> tuple[ModuleType, CodeType]:
    path = os.path.abspath(script)
    if spec := PathFinder.find_spec("__main__", [path]):  # a folder or a zip file
        _set_first_path(path, is_needed=True)
        return _from_spec(spec)
    if os.path.isdir(path):
        raise UsageError(f"{script!r} is a folder with no __main__.py. Name the script in it that is to be run.")
    _set_first_path(os.path.dirname(os.path.realpath(path)))
    loader: Any
    if path.endswith(".pyc"):
        loader = SourcelessFileLoader("__main__", path)
        code = loader.get_code("__main__")
    else:
        loader = SourceFileLoader("__main__", path)
        with io.open_code(path) as file:  # not through the loader, which would write a .pyc
            code = compile(file.read(), path, "exec", dont_inherit=True)
    main = ModuleType("__main__")
    vars(main).update(__file__=path, __loader__=loader)
    if sys.version_info < (3, 15):
        vars(main)["__cached__"] = None
    return main, code


def _module(name: str) -> tuple[ModuleType, CodeType]:
    _set_first_path(os.getcwd())
    if name.endswith(".py") and os.path.isfile(name):  # Python would run it as a package, and fail only afterwards
        raise UsageError(f"{name!r} is a file. To run it, leave out -m: lightning-compat run {name}")
    spec = _find(name)
    if spec is None:
        hint = "Check its name, and start from the folder that holds its package"
        raise UsageError(f"there is no module {name!r} in {os.getcwd()} or among the installed packages. {hint}.")
    if spec.submodule_search_locations is not None:
        spec = _find(f"{name}.__main__")
        if spec is None:
            raise UsageError(f"{name!r} is a package with no __main__.py. Name the module in it that is to be run.")
    sys.argv[0] = spec.origin or name
    return _from_spec(spec)


def _find(name: str) -> ModuleSpec | None:
    if "" in name.split("."):
        return None
    try:
        return find_spec(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):  # an import in one of its packages failed
            raise
        return None


def _from_spec(spec: ModuleSpec) -> tuple[ModuleType, CodeType]:
    loader: Any = spec.loader
    code = loader.get_code(spec.name) if hasattr(loader, "get_code") else None
    if code is None:
        raise UsageError(f"the module {spec.name!r} has no Python code to run.")
    return module_from_spec(spec), code


def _set_first_path(folder: str, *, is_needed: bool = False) -> None:
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = folder
    elif is_needed:
        sys.path.insert(0, folder)
