"""Following a script with Python's trace function, to learn which of the project's lines run."""

from __future__ import annotations

import json
import os
import sys
import threading
from collections import Counter
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from types import CodeType, FrameType, ModuleType
from typing import Any, Protocol

from ...drift import patching
from ...drift.patching import Changes

PATCH_MARK = "\0"  # a line that used a drift patch is also logged under the patch's name, this, and its file's

_PATCHES = os.path.dirname(os.path.realpath(patching.__file__))
_MOST_LOOKS = 2000  # at the callers of one function of a patch

Tracer = Callable[[FrameType, str, Any], Any]


class Listener(Protocol):
    def listens_to(self, filename: str) -> bool:
        """Whether it wants to hear of the calls into that file of a library."""

    def library_called(self, frame: FrameType) -> None: ...

    def project_called(self, frame: FrameType) -> bool:
        """Whether it wants to hear what the frame returns."""

    def returned(self, frame: FrameType, value: Any) -> None: ...


class LineLog:
    """Appends each line to a file when it first runs, so a loader's forked workers and a crashed run count too."""

    def __init__(self, path: str, name_of: Callable[[str], str | None], listener: Listener | None = None) -> None:
        """`name_of` gives the name under which a file's lines are logged, or None if it is not the project's."""
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._name_of, self._listener = name_of, listener
        self._handlers: dict[str, Callable[[FrameType], Tracer | None] | None] = {}
        self._waiting: dict[tuple[str, CodeType], set[int | None]] = {}
        self._patch_calls: Counter[CodeType] = Counter()
        self._patch_uses: set[tuple[str, str, int]] = set()

    def start(self, changes: Changes) -> None:
        changes.on_undo(lambda: os.close(self._file))
        changes.intercept(SourceFileLoader, "exec_module", self._importing)
        before = sys.gettrace(), threading.gettrace()
        changes.on_undo(lambda: (sys.settrace(before[0]), threading.settrace(before[1])))  # type: ignore[func-returns-value]
        threading.settrace(self._called)
        sys.settrace(self._called)

    def hear_of_files(self) -> None:
        """Log line 0 of each configuration that is opened. This cannot be undone."""

        def hear(event: str, arguments: tuple[Any, ...]) -> None:
            if event == "open" and str(arguments[0]).endswith((".yaml", ".yml")):
                self._log(os.path.abspath(str(arguments[0])), 0)

        sys.addaudithook(hear)

    def _log(self, filename: str, line: int, prefix: str = "") -> None:
        if name := self._name_of(filename):
            os.write(self._file, f"{json.dumps([prefix + name, line])}\n".encode())

    def _importing(self, execute: Any, loader: SourceFileLoader, module: ModuleType) -> None:
        """Importing torch would take twice as long under a trace function."""
        before = sys.gettrace()
        sys.settrace(self._called if self._name_of(loader.path) else None)
        try:
            execute(loader, module)
        finally:
            sys.settrace(before)

    def _called(self, frame: FrameType, _event: str, _argument: Any) -> Tracer | None:
        filename = frame.f_code.co_filename
        try:
            handler = self._handlers[filename]
        except KeyError:
            handler = self._handlers[filename] = self._handler_for(filename)
        return None if handler is None else handler(frame)

    def _handler_for(self, filename: str) -> Callable[[FrameType], Tracer | None] | None:
        if self._name_of(filename):
            return self._entered
        if self._listener and os.path.dirname(os.path.dirname(filename)) == _PATCHES:
            return self._patch_called
        return self._listener.library_called if self._listener and self._listener.listens_to(filename) else None

    def _patch_called(self, frame: FrameType) -> None:
        self._patch_calls[frame.f_code] += 1
        caller = frame.f_back if self._patch_calls[frame.f_code] <= _MOST_LOOKS else None
        while caller is not None and not self._name_of(caller.f_code.co_filename):
            caller = caller.f_back
        if caller is not None:
            patch = os.path.basename(frame.f_code.co_filename).removesuffix(".py")
            if (use := (patch, caller.f_code.co_filename, caller.f_lineno)) not in self._patch_uses:
                self._patch_uses.add(use)
                self._log(caller.f_code.co_filename, caller.f_lineno, patch + PATCH_MARK)

    def _entered(self, frame: FrameType) -> Tracer | None:
        code, listener = frame.f_code, self._listener
        if (waiting := self._waiting.get(key := (code.co_filename, code))) is None:
            lines = [line for _, _, line in code.co_lines() if line]
            # The line of a `def` starts no statement in its own code, unless that has no other line.
            is_apart = not code.co_name.startswith("<") and len(set(lines)) > 1
            waiting = self._waiting[key] = {line for line in lines if not is_apart or line != code.co_firstlineno}
        if "locals" in code.co_names and sys.version_info < (3, 11):  # each event would refill the dict that it gave
            self._log(code.co_filename, min(filter(None, waiting), default=0))
            return None
        hears_return = listener is not None and listener.project_called(frame)

        def follow(frame: FrameType, event: str, argument: Any) -> Tracer:
            if event == "line" and frame.f_lineno in waiting:
                waiting.discard(frame.f_lineno)
                self._log(code.co_filename, frame.f_lineno)
                frame.f_trace_lines = bool(waiting)
            elif event == "return" and hears_return and listener is not None:
                listener.returned(frame, argument)
            return follow

        return follow if waiting or hears_return else None


def read_lines(path: str | os.PathLike[str]) -> dict[str, list[int]]:
    lines: dict[str, list[int]] = {}
    with open(path, encoding="ascii") as file:
        for name, line in map(json.loads, file):
            lines.setdefault(name, []).append(line)
    return lines
