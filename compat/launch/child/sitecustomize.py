"""Runs as a child process starts, and installs the parent's release.

The child may be any Python 3, in an environment that has neither Lightning nor this package.
"""

import importlib.machinery
import importlib.util
import json
import os
import sys

_HERE = os.path.dirname(os.path.realpath(__file__))


def _load(spec: importlib.machinery.ModuleSpec) -> None:
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    if spec.loader is not None:
        spec.loader.exec_module(module)


def _run_hidden_sitecustomize() -> None:
    spec = importlib.machinery.PathFinder.find_spec(__name__, [p for p in sys.path if os.path.realpath(p) != _HERE])
    if spec is not None:
        _load(spec)


def _install() -> None:
    settings = os.environ.get("COMPAT_INSTALL")
    if not settings or sys.hexversion < 0x030A0000 or importlib.util.find_spec("lightning") is None:
        return
    if "compat" not in sys.modules:  # the parent's own copy, which need not be on the child's path
        spec = importlib.machinery.PathFinder.find_spec("compat", [os.path.normpath(os.path.join(_HERE, "../../.."))])
        if spec is not None:
            _load(spec)
    install = importlib.import_module("compat.launch.install")
    install.switch_to(install.Settings(**json.loads(settings)))
    importlib.import_module("compat.launch.name_clashes").offer_our_name()


try:
    _run_hidden_sitecustomize()
finally:
    _install()
