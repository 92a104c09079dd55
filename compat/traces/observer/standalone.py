"""Recording in an interpreter that lacks this package.

python standalone.py TRACE STEPS (keep|remove) (script|module) TARGET ...
"""

import importlib
import os
import runpy
import sys
from types import ModuleType

_ALIAS = "_lightning_compat"  # the project may have a `compat` of its own
_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
_USAGE_ERROR = 2


def load(name: str) -> ModuleType:
    """A module of this folder, without running the `__init__` files above it, which need today's Python."""
    for parts in (), ("drift",), ("traces",):
        package = ModuleType(".".join((_ALIAS, *parts)))
        package.__path__ = [os.path.join(_ROOT, *parts)]
        sys.modules.setdefault(package.__name__, package)
    return importlib.import_module(_ALIAS + ".traces.observer." + name)


def _refuse(reason: object) -> None:
    print("lightning-compat: error:", reason, file=sys.stderr)
    sys.exit(_USAGE_ERROR)


def _main() -> None:
    if sys.hexversion < 0x03080000:
        _refuse("recording needs Python 3.8 or newer, and this is " + sys.version.split()[0] + ".")
    trace, steps, new_files, kind, target = sys.argv[1:6]
    del sys.argv[:5]
    if os.path.realpath(sys.path[0]) == os.path.dirname(os.path.realpath(__file__)):
        del sys.path[0]
    recorder = load("recorder")
    sys.path.insert(0, os.getcwd() if kind == "module" else os.path.dirname(os.path.realpath(target)))
    try:
        with recorder.recorded(trace, int(steps) or None, keeps_new=new_files == "keep", until_exit=True):
            if kind == "module":
                runpy.run_module(target, run_name="__main__", alter_sys=True)
            else:
                runpy.run_path(target, run_name="__main__")
    except recorder.TraceError as error:
        _refuse(error)


if __name__ == "__main__":
    _main()
