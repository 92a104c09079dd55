"""Changing a module as soon as it is imported, and changing it back."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from functools import wraps
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable  # noqa: UP035  (a recording loads this file on Python 3.8)

Function = Callable[..., Any]

_ABSENT = object()


def around(original: Function, replacement: Function) -> Function:
    """A function under the name of `original` that calls `replacement(original, ...)`."""

    @wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        return replacement(original, *args, **kwargs)

    return wrapper


def renaming(**todays_names: str) -> Function:
    """A replacement that passes each old keyword on under today's name."""
    return lambda todays, /, *args, **kwargs: todays(*args, **{todays_names.get(k, k): v for k, v in kwargs.items()})


def followed_by(adjust: Callable[[Any], object]) -> Function:
    """A replacement for `__init__` that hands the finished object to `adjust`."""

    def construct(todays: Function, self: Any, /, *args: Any, **kwargs: Any) -> None:
        todays(self, *args, **kwargs)
        adjust(self)

    return construct


class Changes:
    """Everything that the patches did, so that `undo` can take it back."""

    def __init__(self) -> None:
        self._undo = ExitStack()

    def replace(self, owner: Any, name: str, value: Any) -> None:
        """Set an attribute of a module or a class."""
        before = vars(owner).get(name, _ABSENT)
        setattr(owner, name, value)

        def restore() -> None:
            if vars(owner).get(name, _ABSENT) is not value:
                return  # someone has patched it since, and may be relying on that
            if before is _ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, before)

        self.on_undo(restore)

    def add(self, owner: Any, name: str, value: Any) -> None:
        """Set an attribute, unless this version still has it or has it again."""
        if name not in vars(owner):
            self.replace(owner, name, value)

    def intercept(self, owner: Any, name: str, replacement: Function) -> None:
        """Route calls of `owner.name` to `replacement(original, ...)`.

        What TorchScript may compile needs more: `wrapping.wrap` for a function, and `rerouting.reroute` for a method.
        """
        self.replace(owner, name, around(getattr(owner, name), replacement))

    def rebind(self, package: str, replacements: Mapping[Any, Any]) -> None:
        """Wherever a loaded module of `package` holds one of the keys, as after `from ... import`, put its value."""
        by_identity = {id(original): replacement for original, replacement in replacements.items()}
        for module_name, module in list(sys.modules.items()):
            if module is not None and (module_name == package or module_name.startswith(f"{package}.")):
                for name, value in list(vars(module).items()):
                    if id(value) in by_identity:
                        self.replace(module, name, by_identity[id(value)])

    def add_module(self, name: str, **attributes: Any) -> None:
        module = ModuleType(name)
        vars(module).update(attributes, __spec__=ModuleSpec(name, None))
        self.alias_module(name, module)

    def alias_module(self, name: str, module: ModuleType) -> None:
        if name not in sys.modules:
            sys.modules[name] = module
            self.on_undo(lambda: sys.modules.pop(name, None))
            parent, _, last = name.rpartition(".")
            self.add(sys.modules[parent], last, module)

    def add_finder(self, finder: Any, *, last: bool = False) -> None:
        sys.meta_path.insert(len(sys.meta_path) if last else 0, finder)
        self.on_undo(lambda: sys.meta_path.remove(finder) if finder in sys.meta_path else None)

    def when_imported(self, names: Iterable[str], on_import: Callable[[ModuleType], None]) -> None:
        """Call `on_import` once for each of these modules: now if it is loaded, and else as soon as it has run."""
        watcher = _ImportWatcher(set(names), on_import)
        self.add_finder(watcher)
        self.on_undo(watcher.awaited.clear)
        for name in sorted(watcher.awaited):
            if (module := sys.modules.get(name)) is not None:
                watcher.imported(module)

    def reach_children(self, folder: str, variables: Mapping[str, str]) -> None:
        """Have each child process run the `sitecustomize.py` in `folder`, which reads `variables`."""

        def other_folders() -> list[str]:
            path = os.environ.get("PYTHONPATH")
            return [entry for entry in path.split(os.pathsep) if entry != folder] if path else []

        def stop() -> None:
            others = other_folders()
            for name in ("PYTHONPATH", *variables):
                os.environ.pop(name, None)
            if others:
                os.environ["PYTHONPATH"] = os.pathsep.join(others)

        os.environ.update(variables, PYTHONPATH=os.pathsep.join([folder, *other_folders()]))
        self.on_undo(stop)

    def on_undo(self, action: Callable[[], object]) -> None:
        self._undo.callback(action)

    def undo(self) -> None:
        self._undo.close()


class _ImportWatcher:
    """A finder that finds nothing itself: it calls `on_import` once one of `awaited` has been executed."""

    def __init__(self, awaited: set[str], on_import: Callable[[ModuleType], None]) -> None:
        self.awaited = awaited
        self._on_import = on_import
        self._asking: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.awaited or name in self._asking:
            return None
        self._asking.add(name)  # another watcher may ask every finder in turn, as this one does
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self._asking.discard(name)
        if spec is not None and spec.loader is not None:
            spec.loader = _WatchedLoader(spec.loader, self.imported)  # type: ignore[assignment]
        return spec

    def imported(self, module: ModuleType) -> None:
        if module.__name__ in self.awaited:
            self.awaited.remove(module.__name__)
            self._on_import(module)


class _WatchedLoader:
    def __init__(self, loader: Any, on_import: Callable[[ModuleType], None]) -> None:
        self._loader = loader
        self._on_import = on_import

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        module.__loader__ = self._loader  # leave no trace on the module
        if module.__spec__ is not None:
            module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._on_import(module)
