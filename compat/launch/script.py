"""Running a script or a module as `python` itself would."""

from __future__ import annotations

import builtins
import io
import linecache
import os
import runpy
import sys
import traceback
import zipfile
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType

from compat.errors import is_refusal
from compat.rules import is_library_file, is_users_frame

_launcher_main: list[ModuleType] = []  # kept alive while its functions are on the stack


def run_as_main(target: str, arguments: Sequence[str], *, is_module: bool) -> int:
    """The exit status, unless the program raises SystemExit or is interrupted."""
    sys.argv = [target, *arguments]
    try:
        if is_module:
            _set_first_path(os.getcwd())
            runpy.run_module(target, run_name="__main__", alter_sys=True)
        elif os.path.isdir(target) or zipfile.is_zipfile(target):
            runpy.run_path(target, run_name="__main__")
        else:
            _run_file(target)
    except KeyboardInterrupt as interrupt:
        _report(interrupt)
        sys.excepthook = lambda *_: None  # raised again only so that Python ends by the signal, as a shell expects
        raise
    except Exception as error:
        _report(error)
        return 1
    return 0


def _set_first_path(folder: str) -> None:
    if not getattr(sys.flags, "safe_path", False):
        sys.path[0] = folder


def _run_file(script: str) -> None:
    # Not runpy.run_path, which puts the launcher back as __main__ while threads and atexit functions still run.
    path = os.path.abspath(script)
    _set_first_path(os.path.dirname(os.path.realpath(path)))
    main = ModuleType("__main__")
    vars(main).update(__file__=path, __cached__=None, __builtins__=builtins, __loader__=SourceFileLoader("__main__", path))
    _launcher_main.append(sys.modules["__main__"])
    sys.modules["__main__"] = main
    with io.open_code(path) as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    exec(code, vars(main))


def _report(error: BaseException) -> None:
    frames = _from_users_code(error.__traceback__)
    if not is_refusal(error) or os.environ.get("COMPAT_TRACEBACK"):
        sys.excepthook(type(error), error.with_traceback(frames), frames)
        return
    own = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(frames) if is_users_frame(frame)]
    for filename, line in [vars(error)["place"]] if "place" in vars(error) else own[-1:]:
        print(f'  File "{filename}", line {line}\n    {linecache.getline(filename, line).strip()}', file=sys.stderr)
    print(f"{type(error).__name__}: {error}", file=sys.stderr)


def _from_users_code(frames: TracebackType | None) -> TracebackType | None:
    while frames is not None and (
        is_library_file(frames.tb_frame.f_code.co_filename) or frames.tb_frame.f_globals is vars(runpy)
    ):
        frames = frames.tb_next
    return frames
