"""Letting a recorded script use its files as it always does, and afterwards putting them back.

Python announces each change to a file as an audit event, whichever library makes it. So nothing is redirected: the
script reads back what it saved, and a resume finds what it would have found.
"""

from __future__ import annotations

import atexit
import errno
import os
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import ModuleType
from typing import Any

from ...drift.patching import Changes
from . import undo
from .intercept import intercept
from .shell_commands import file_changes
from .writer import TraceError

_FOLDER = "COMPAT_UNDO_FOLDER"  # read by child/sitecustomize.py
_WRITES_RESULTS = "COMPAT_UNDO_RESULTS"  # "1" while new files are a run's results, not its data
_CHILD = os.path.join(os.path.dirname(os.path.realpath(__file__)), "child")
_WRITING = os.O_WRONLY | os.O_RDWR
_LARGEST_EDITED = 1 << 30  # np.memmap opens a data set for updating, by default
_IGNORED = re.compile(r"^/(proc|sys|dev(?!/shm))/|[/\\]__pycache__|\.lock$|lightning-compat.*trusted-\d+")
_LOGS = re.compile(r"[/\\](version_\d+[/\\]|events\.out\.tfevents)")
# These write from compiled code, which Python does not hear of. Each has the position and the name of its path.
_COMPILED_WRITERS = {
    "torch": [
        ("serialization._open_zipfile_writer", 0, "name_or_buffer"),
        ("jit.RecursiveScriptModule.save", 1, "f"),
    ],
    "safetensors.torch": [("save_file", 1, "filename")],
}

_journal: undo.Journal | None = None
_is_hooked = False
_thread = threading.local()


@contextmanager
def sparing_files(
    trace: str, unfinished: str, *, keeps_new: bool, until_exit: bool, scratch: str | None = None
) -> Iterator[None]:
    """Undo what the block does to files, but for the trace. `until_exit` also covers what runs as the process ends.

    Files in the folder `scratch` need no care. With one, new data goes too, so that the next run starts as this did.
    """
    if _journal is not None or os.path.isdir(os.environ.get(_FOLDER, "")):  # a rank of a script that records itself
        yield
        return
    parent = os.getcwd() if os.access(os.curdir, os.W_OK) else os.path.dirname(trace)
    undo.undo_abandoned(parent)
    try:
        journal = undo.Journal.create(
            parent, trace=trace, unfinished=unfinished, keeps_new=keeps_new, ends=until_exit, scratch=scratch
        )
    except OSError as error:
        raise TraceError(
            f"a recording backs up the files that the script changes in {parent}, which failed: {error.strerror}."
        ) from None
    guard = subprocess.Popen(
        [sys.executable, "-I", "-S", undo.__file__, journal.folder], stdin=subprocess.PIPE, start_new_session=True
    )
    changes, process = Changes(), os.getpid()
    changes.reach_children(_CHILD, {_FOLDER: journal.folder, _WRITES_RESULTS: ""})
    watch(journal.folder, changes)

    def finish() -> None:
        global _journal
        if os.getpid() == process:  # and not in a fork
            _journal = None
            changes.undo()
            journal.undo(quietly=not until_exit)
            with guard:
                guard.kill()

    with ExitStack() as stack:
        (atexit.register if until_exit else stack.callback)(finish)
        yield


def watch(folder: str, changes: Changes | None = None) -> None:
    """Note this process's changes in the journal in `folder`."""
    global _journal, _is_hooked
    changes = changes or Changes()
    _journal = undo.Journal(folder)
    _journal.refresh()
    if not _is_hooked:  # a hook cannot be removed
        _is_hooked = True
        sys.addaudithook(_hear)
    changes.when_imported(_COMPILED_WRITERS, partial(_watch_compiled_writers, changes))


def expect_results(expected: bool = True) -> None:
    """New files are results once a Trainer is at work. Those from before, and from the data hooks, are data."""
    if _journal is not None:
        os.environ[_WRITES_RESULTS] = "1" if expected else ""


@contextmanager
def preparing_data() -> Iterator[None]:
    before = bool(os.environ.get(_WRITES_RESULTS))
    expect_results(False)
    try:
        yield
    finally:
        expect_results(before)


def _watch_compiled_writers(changes: Changes, module: ModuleType) -> None:
    def announce(position: int, keyword: str, write: Any, /, *args: Any, **kwargs: Any) -> Any:
        _hear("open", (args[position] if len(args) > position else kwargs.get(keyword), "w", os.O_WRONLY | os.O_TRUNC))
        return write(*args, **kwargs)

    for dotted, position, keyword in _COMPILED_WRITERS[module.__name__]:
        *parents, name = dotted.split(".")
        owner: Any = module
        for part in parents:
            owner = getattr(owner, part, None)
        intercept(changes, owner, name, partial(announce, position, keyword))


def _hear(event: str, arguments: tuple[Any, ...]) -> None:
    """An error here stops the change, so a file whose original cannot be kept is left alone."""
    journal = _journal
    if journal is None or event not in _EVENTS or (event == "open" and not arguments[2] & (_WRITING | os.O_CREAT)):
        return
    if not getattr(_thread, "is_busy", False):
        _thread.is_busy = True
        try:
            _EVENTS[event](journal, *arguments)
        finally:
            _thread.is_busy = False


def _place(journal: undo.Journal, path: Any, *, follows: bool = False) -> str | None:
    """The full name of `path`, or None if it needs no care."""
    if not isinstance(path, (str, bytes, os.PathLike)) or _IGNORED.search(os.path.abspath(os.fsdecode(path))):
        return None
    follows = follows or os.fsdecode(path).endswith(os.sep)  # `rm -r link/` empties the folder behind the link
    folder, name = os.path.split(os.fsdecode(path).rstrip(os.sep))
    place = os.path.realpath(os.fsdecode(path)) if follows else os.path.join(os.path.realpath(folder), name)
    place = os.path.normpath(place)
    if place in (journal.header.get("trace"), journal.header.get("unfinished")):
        return None
    if (scratch := journal.header.get("scratch")) and place.startswith(os.path.join(scratch, "")):
        return None
    if os.path.exists(place) and not (os.path.isfile(place) or os.path.isdir(place) or os.path.islink(place)):
        return None  # a pipe, a socket or a device
    if journal.refresh():
        return place
    if journal.header.get("ends"):
        raise PermissionError(
            errno.EACCES,
            "The recording that started this process is over, so the process may no longer change files",
            place,
        )
    return None


def _note(journal: undo.Journal, place: str, *, is_result: bool = False) -> None:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    is_result = is_result or bool(os.environ.get(_WRITES_RESULTS) or _LOGS.search(place))
    is_cached = place.startswith(os.path.realpath(caches) + os.sep)
    journal.note(place, "cache" if is_cached else "result" if is_result else "data")


def _opening(journal: undo.Journal, path: Any, _mode: Any, flags: int) -> None:
    place = _place(journal, path, follows=True)
    if place is None or os.path.isdir(place):
        return
    if not os.path.exists(place):
        _note(journal, place)
        return
    is_edit = not flags & (os.O_TRUNC | os.O_APPEND)
    if flags & os.O_EXCL or not os.access(place, os.W_OK) or (is_edit and os.path.getsize(place) > _LARGEST_EDITED):
        return
    _note(journal, place)
    status = os.stat(place)
    if status.st_nlink > 1 and status.st_dev == os.stat(journal.folder).st_dev:  # it shares its bytes with an original
        copy = os.path.join(journal.folder, f"copy.{os.getpid()}.{threading.get_ident()}")
        shutil.copyfile(os.devnull if flags & os.O_TRUNC else place, copy)
        shutil.copymode(place, copy)
        os.replace(copy, place)


def _changing(journal: undo.Journal, path: Any, folder_descriptor: Any = None) -> None:
    """With a descriptor it is part of an `rmtree`, which has been heard of as a whole."""
    if folder_descriptor in (None, -1) and (place := _place(journal, path)) is not None:
        _note(journal, place)


def _tree(journal: undo.Journal, top: str) -> list[str]:
    if os.path.join(journal.folder, "").startswith(os.path.join(top, "")):
        raise PermissionError(
            errno.EACCES,
            "A recording keeps the originals of your files here, so the script may not move or delete this folder",
            journal.folder,
        )
    walk = () if os.path.islink(top) else os.walk(top)
    return [top, *(os.path.join(folder, name) for folder, folders, files in walk for name in folders + files)]


def _removing_tree(journal: undo.Journal, path: Any, *_: Any) -> None:
    if (top := _place(journal, path)) is not None:
        for place in _tree(journal, top):
            _note(journal, place)


def _renaming(journal: undo.Journal, source: Any, target: Any, *descriptors: Any) -> None:
    if any(each not in (None, -1) for each in descriptors):
        return
    old, new = _place(journal, source), _place(journal, target)
    if old is None:
        _changing(journal, target)
        return
    for place in _tree(journal, old):
        _note(journal, place)
        if new is not None:
            _note(journal, new + place[len(old) :], is_result=journal.entries[place]["was"] != "absent")


def _running(journal: undo.Journal, command: Any, folder: Any = None) -> None:
    for action, source, target in file_changes(command, folder):
        if action == "remove":
            _removing_tree(journal, target)
        elif action == "move":
            _renaming(journal, source, target)
        else:
            for place in _tree(journal, source) if action == "copy" else [source]:
                _opening(journal, target + place[len(source) :], "w", os.O_APPEND)


_EVENTS: dict[str, Callable[..., None]] = {
    "open": _opening,
    "os.truncate": lambda journal, path, _length: _opening(journal, path, "a", os.O_APPEND),
    "os.remove": _changing,
    "os.rmdir": _changing,
    "os.mkdir": lambda journal, path, _mode, descriptor: _changing(journal, path, descriptor),
    "os.symlink": lambda journal, _source, path, descriptor: _changing(journal, path, descriptor),
    "os.link": lambda journal, _source, path, _, descriptor: _changing(journal, path, descriptor),
    "os.rename": _renaming,
    "shutil.rmtree": _removing_tree,
    "os.system": _running,
    "subprocess.Popen": lambda journal, _program, command, folder, _: _running(journal, command, folder),
}
