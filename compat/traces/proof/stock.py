"""The side of a proof that runs the migrated code on Lightning 2, where it cannot import this package."""

from __future__ import annotations

import builtins
import importlib
import os
import runpy
import sys
from collections.abc import Sequence
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec
from types import ModuleType
from typing import Any

from ...drift.patching import Changes
from .following import follow
from .one_device import Asked, confine_stock_trainer
from .orders import Orders

_PACKAGE = "compat"
_OURS = os.path.join("traces", "proof", "stock.py")  # by this file, any copy of this package is known
_HOME = os.path.dirname(os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__)))))


def main(orders_file: str) -> int:
    orders, changes, asked = Orders.load(orders_file), Changes(), list[Asked]()
    options = orders.options
    if options["accelerator"] == "cpu" or options["local_loggers"] or "lacks_patches" in options:
        _borrow_stand_ins(changes, options)
    else:
        for name in [name for name in sys.modules if name.partition(".")[0] == _PACKAGE]:
            del sys.modules[name]
    changes.add_finder(_Hiding())
    confine_stock_trainer(changes, asked, options["accelerator"], options["precision"])
    return follow(orders, partial(_run, is_module=orders.is_module), {"asked": asked}, looks=False)


def _run(words: list[str], *, is_module: bool) -> int:
    sys.argv = words
    sys.path.insert(0, os.getcwd() if is_module else os.path.dirname(os.path.realpath(words[0])))
    if is_module:
        runpy.run_module(words[0], run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(os.path.abspath(words[0]), run_name="__main__")
    return 0


class _Hiding:
    """Finds any `compat` but this package, such as the project's own."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != _PACKAGE:
            return None
        found = PathFinder.find_spec(name)
        if found and not any(
            os.path.exists(os.path.join(each, _OURS)) for each in found.submodule_search_locations or ()
        ):
            return found
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def _borrow_stand_ins(changes: Changes, options: dict[str, Any]) -> None:
    """Those for a GPU and for hosted loggers, and in a search for a cause the drift patches.

    They stay loaded, out of the project's reach.
    """

    def ours(name: str) -> Any:
        return importlib.import_module(f"{_PACKAGE}.{name}")

    def import_for_us_alone(
        original: Any, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        if name.startswith(f"{_PACKAGE}.") and not level:
            if str((globals or {}).get("__name__")).startswith(f"{_PACKAGE}."):
                with registry.under_our_name():
                    return original(name, globals, locals, fromlist, level)
            importlib.import_module(_PACKAGE)  # which fails, unless the project has its own
        return original(name, globals, locals, fromlist, level)

    if _PACKAGE not in sys.modules and (spec := PathFinder.find_spec(_PACKAGE, [_HOME])) and spec.loader:
        sys.modules[_PACKAGE] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[_PACKAGE])
    if options["local_loggers"]:
        ours("launch.local_clients").serve(changes)
    if "lacks_patches" in options:
        release = ours("releases").find_release(options["release"])
        ours("releases").activate(release)
        ours("releases.libraries.pinned").set_pins(options["pins"])
        ours("drift").apply(release, torch=options["imitated_torch"], without=options["lacks_patches"])
    registry = ours("registry")
    ours("launch.name_clashes").offer_our_name()
    if options["accelerator"] == "cpu":
        changes.when_imported(["torch"], lambda _: registry.lookup("keep_on_cpu")(changes))
    changes.intercept(builtins, "__import__", import_for_us_alone)
