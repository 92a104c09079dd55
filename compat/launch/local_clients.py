"""`--local-loggers`: stand-ins take the names of the hosted loggers' clients, so no real client is ever imported."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from compat.drift.callers import is_own_file
from compat.drift.patching import Changes
from compat.errors import user_error
from compat.registry import lookup


class _Client(NamedTuple):
    stand_in: str  # a module of `compat.legacy.loggers.local`
    version: str  # for code that asks
    parts: str  # of the names of its submodules, each of which has all the stand-in's names


_NEPTUNE = "types utils exceptions experiments sessions projects run handler metadata_containers integrations"
CLIENTS = {
    "wandb": _Client(
        "wandb",
        "0.13.11",
        """sdk wandb_sdk lib disabled wandb_run wandb_config wandb_settings wandb_artifacts data_types util runid errors
        apis public plot plots sklearn tensorboard""",
    ),
    "comet_ml": _Client("comet", "3.31.0", "api papi config experiment offline integration pytorch sklearn"),
    "neptune": _Client("neptune", "0.16.18", f"new {_NEPTUNE} pytorch_lightning"),
    "neptunecontrib": _Client(
        "neptune", "0.28.1", "api chart table utils monitoring metrics versioning data pytorch_lightning"
    ),
    "trains": _Client("clearml", "0.16.4", "task logger"),
    "clearml": _Client("clearml", "1.9.3", "task logger"),
    "mlflow": _Client(
        "mlflow",
        "2.8.0",
        "tracking client fluent context entities exceptions utils mlflow_tags models artifacts pytorch sklearn pyfunc",
    ),
}
_MARKS = ("sdk", "wandb_run.py", "connection.py", "internal", "backend_api", "tracking")  # each client has one
# The clients' own switches, for a child process that the option does not reach, such as one of `python -I`.
_OFFLINE = {
    "WANDB_MODE": "offline",
    "NEPTUNE_MODE": "offline",
    "CLEARML_OFFLINE_MODE": "1",
    "TRAINS_OFFLINE_MODE": "1",
    "COMET_OFFLINE": "1",
    "COMET_START_ONLINE": "0",
}


def are_served() -> bool:
    return any(isinstance(finder, _Finder) for finder in sys.meta_path)


def refuse_imported_clients() -> None:
    for name in CLIENTS:
        module = sys.modules.get(name)
        file = None if isinstance(module, StandIn) else getattr(module, "__file__", None)
        if file and not is_projects_own(name, file):
            raise user_error(
                RuntimeError(
                    f"The real {name} is already imported, so local_loggers could not stop it from sending data. Call "
                    "compat.install() before that import (in a notebook, restart the kernel first)."
                )
            )


def serve(changes: Changes) -> None:
    for name in CLIENTS:
        if name in sys.modules and not getattr(sys.modules[name], "__file__", None):
            del sys.modules[name]  # a folder of logs, which passed for a package
    changes.add_finder(_Finder())
    changes.on_undo(_forget_stand_ins)
    for name, value in _OFFLINE.items():
        changes.on_undo(partial(_put_back, name, os.environ.get(name)))
        os.environ[name] = value


def _put_back(variable: str, value: str | None) -> None:
    if value is None:
        os.environ.pop(variable, None)
    else:
        os.environ[variable] = value


class StandIn(ModuleType):
    """A view of one of ours, which is imported on first use, since it needs torch."""

    def __getattr__(self, name: str) -> Any:
        root = self.__name__.partition(".")[0]
        if name == "__all__":
            return [each for each in dir(self._behind()) if not each.startswith("_")]
        if name in CLIENTS[root].parts.split():
            return import_module(f"{self.__name__}.{name}")
        if name.startswith("__") or not hasattr(self._behind(), name):
            raise AttributeError(f"The {self.__name__} that --local-loggers provides has no attribute {name!r}.")
        return getattr(self._behind(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        """Scripts assign `wandb.config`, and the next `wandb.init` has to replace that."""
        if name in ("run", "config", "summary") and not isinstance(value, StandIn):
            setattr(self._behind(), name, value)
        else:
            super().__setattr__(name, value)

    def _behind(self) -> ModuleType:
        root, *parts = self.__name__.split(".")
        return lookup("local_client")("neptune_v1" if parts[:1] == ["new"] else CLIENTS[root].stand_in)


class _Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        root, *parts = name.split(".")
        if root not in CLIENTS or not set(parts) <= set(CLIENTS[root].parts.split()):
            return None
        found = PathFinder.find_spec(name, path)
        if found and is_projects_own(root, found.origin):
            return None
        if parts and not isinstance(sys.modules.get(root), StandIn):
            return None
        # Nothing of an installed client shows through, but the project's folder without an __init__.py does.
        spec = ModuleSpec(name, self, origin=__file__, is_package=True)  # type: ignore[arg-type]
        if found and found.origin is None:
            spec.submodule_search_locations = list(filter(is_own_file, found.submodule_search_locations or ()))
        return spec

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return StandIn(spec.name)

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(__version__=CLIENTS[module.__name__.partition(".")[0]].version, __file__=__file__)

    def find_distributions(self, context: Any = None) -> Iterator[Any]:
        """Lightning 2's loggers ask `importlib.metadata` for their client."""
        name = (getattr(context, "name", None) or "").replace("-", "_").lower()
        if name in CLIENTS and "path" not in vars(context):
            yield lookup("local_client")("metadata").Installed(name, CLIENTS[name].version)


def is_projects_own(name: str, file: str | None) -> bool:
    """Whether `file` is the project's own module of that name, such as a `trains`, and not a copy of the client."""
    if file is None:
        return False
    folder = Path(file).parent
    return is_own_file(file) and not (folder.name == name and any((folder / each).exists() for each in _MARKS))


def _forget_stand_ins() -> None:
    for name in [name for name, module in sys.modules.items() if isinstance(module, StandIn)]:
        del sys.modules[name]
