"""The import hook: it serves `pytorch_lightning` with the modules and names that one release had."""

from __future__ import annotations

import importlib.util
import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes
from compat.errors import user_error
from compat.launch.name_clashes import reach_past_their_lightning
from compat.launch.python_logger import logger_of
from compat.registry import lookup, under_our_name
from compat.releases import Release, names

_ROOT = "pytorch_lightning"
_TEST_TUBE = ("test_tube", "test_tube.log", "test_tube.argparse_hopt", "test_tube.hpc")
_METADATA = "compat.launch.served_metadata"  # imported on demand, since importlib.metadata is slow to load
_ORIGIN = str(Path(__file__).resolve().parents[1] / "legacy" / "__init__.py")


class _OldModule(ModuleType):
    _own_names: frozenset[str] = frozenset()

    def __setattr__(self, name: str, value: Any) -> None:
        """Importing the submodule `psnr` must not hide the function `psnr` that its package took from it."""
        if not (isinstance(value, _OldModule) and name in self._own_names):
            super().__setattr__(name, value)


@contextmanager
def _keeping_log_level() -> Iterator[None]:
    """Lightning 2 sets it when first imported, which here is later than the script's own setting."""
    logger = logging.getLogger("lightning")
    level = logger.level
    try:
        yield
    finally:
        logger.setLevel(level or logger.level)


def _is_from_import() -> bool:
    """Whether the finder is asked about the `b` of `from a import b`."""
    frame = sys._getframe(3)
    while frame.f_back is not None and frame.f_code.co_filename.startswith("<frozen importlib"):
        if frame.f_code.co_name == "_handle_fromlist":
            return True
        frame = frame.f_back
    return False


class OldPathFinder:
    def __init__(self, release: Release) -> None:
        self._release = release

    def add(self, changes: Changes) -> None:
        version = self._release.version
        changes.on_undo(self._forget_modules)
        changes.add_finder(self)
        changes.when_imported(["pkg_resources"], lambda module: import_module(_METADATA).add_to(module, version))

    def find_distributions(self, context: Any = None) -> Iterator[Any]:
        """What `importlib.metadata` asks of every finder."""
        return import_module(_METADATA).distributions(self._release.version, context)

    def _forget_modules(self) -> None:
        for name in [name for name in sys.modules if name.partition(".")[0] in (_ROOT, _TEST_TUBE[0])]:
            if getattr(sys.modules[name], "__loader__", None) is self:
                del sys.modules[name]

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        root, _, below = fullname.partition(".")
        if root != _ROOT and fullname not in _TEST_TUBE:
            return None
        if root == _ROOT and not names.has_module(self._release, below):
            if sys._getframe(2).f_code is not importlib.util.find_spec.__code__:  # which only asks, and expects None
                self._explain_missing(below)
            return None
        # As a package with no folders, so that none of the real 2.x package shows through.
        spec = ModuleSpec(fullname, self, origin=_ORIGIN, is_package=True)  # type: ignore[arg-type]
        spec.has_location = True
        return spec

    def _explain_missing(self, path: str) -> None:
        """`from a import b` hides the AttributeError for `b` and looks for a module, so the reason is given here."""
        parent, _, name = path.rpartition(".")
        # `pydoc.locate` and its kin go on to the attribute if the error has the module's name. `from` would hide it.
        missing = None if _is_from_import() else f"{_ROOT}.{path}"
        if names.span_of(path) is not None:
            raise user_error(ModuleNotFoundError(self._absence(f"{_ROOT}.{path}", names.span_of(path)), name=missing))
        is_served = missing and hasattr(sys.modules.get(missing.rpartition(".")[0]), name)
        if names.span_of(parent, name) is not None and not is_served:
            kind = ModuleNotFoundError if missing else ImportError
            raise user_error(kind(self._why_not(parent, name), name=missing))

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        path = spec.name.partition(".")[2]
        module = _OldModule(spec.name)
        if path:
            vars(module)["_own_names"] = frozenset(names.names_in(self._release, path))
        return module

    def exec_module(self, module: ModuleType) -> None:
        root, _, path = module.__name__.partition(".")
        attributes = vars(module)
        if not path:
            reach_past_their_lightning()
            if self._release.checks_gpus_through_nvml:
                os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
            logger_of(self._release)
        if root != _ROOT:
            served = lookup("test_tube")
            attributes.update({name: getattr(served, name) for name in served.__all__})
            return
        attributes["__getattr__"] = lambda name: attributes.setdefault(name, self._attribute(path, name))
        attributes["__dir__"] = lambda: sorted({*attributes, *self._attribute(path, "__all__")})

    def _attribute(self, path: str, name: str) -> Any:
        release, submodule = self._release, f"{path}.{name}".lstrip(".")
        if name == "__version__" and not path:
            return release.version
        if name == "__all__":
            listed = [each for each in names.names_in(release, path) if not each.startswith("_")]
            return [each for each in listed if hasattr(sys.modules[f"{_ROOT}.{path}".rstrip(".")], each)]
        # Only the top of the package is exact about which submodules are loaded with it.
        if names.has_module(release, submodule) and bool(path) != names.has_name(release, path, name):
            return import_module(f"{_ROOT}.{submodule}")
        if names.has_name(release, path, name):
            with suppress(LookupError), _keeping_log_level(), under_our_name():
                return lookup("resolve")(path, name)
        raise user_error(AttributeError(self._why_not(path, name)))

    def _why_not(self, path: str, name: str) -> str:
        dotted = ".".join(filter(None, (_ROOT, path, name)))
        if names.has_name(self._release, path, name):
            return f"{dotted} is not supported. {lookup('why_unserved')(path, name)}"
        span = names.span_of(path, name)
        if span is None:
            return f"Lightning {self._release.version} has no {dotted}."
        return self._absence(dotted, span)

    def _absence(self, dotted: str, span: object) -> str:
        return (
            f"Lightning {self._release.version} has no {dotted}; it is in {span}. If the code was written for one of "
            "those releases, name that release with --release."
        )
