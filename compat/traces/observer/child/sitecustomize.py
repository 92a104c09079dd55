"""Runs as a child of a recording starts, so that its changes to files are undone too. It may be any Python 3."""

import importlib.machinery
import importlib.util
import os
import runpy
import sys

_HERE = os.path.dirname(os.path.realpath(__file__))


def _run_hidden_sitecustomize() -> None:
    """Only one that comes later on the path: an earlier one may be what has run this."""
    places = [os.path.realpath(entry) for entry in sys.path]
    position = places.index(_HERE)
    del sys.path[position]
    spec = importlib.machinery.PathFinder.find_spec(__name__, sys.path[position:])
    if spec is not None and spec.loader is not None:
        sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


def _watch() -> None:
    folder = os.environ.get("COMPAT_UNDO_FOLDER")
    if folder and sys.hexversion >= 0x03080000:
        load = runpy.run_path(os.path.join(_HERE, os.pardir, "standalone.py"))["load"]
        load("sparing").watch(folder)


try:
    _run_hidden_sitecustomize()
finally:
    _watch()
