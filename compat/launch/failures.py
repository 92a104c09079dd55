"""Showing the error that ended a script."""

from __future__ import annotations

import importlib.util
import linecache
import os
import sys
import traceback
from types import TracebackType

from compat.diagnostics import is_library_file, is_users_frame
from compat.errors import is_user_error
from compat.launch import client_errors, gpus
from compat.launch.install import current_settings
from compat.releases import find_release


def report(error: BaseException, *, in_full: bool) -> None:
    """Python's traceback without the launcher's frames. A user's mistake gets only its line, unless `in_full`."""
    frames = _from_users_code(error.__traceback__)
    if in_full or not is_user_error(error) or os.environ.get("COMPAT_TRACEBACK"):
        sys.excepthook(type(error), error.with_traceback(frames), frames)
    else:
        own = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(frames) if is_users_frame(frame)]
        for filename, line in [vars(error)["place"]] if "place" in vars(error) else own[-1:]:
            print(f'  File "{filename}", line {line}\n    {linecache.getline(filename, line).strip()}', file=sys.stderr)
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
    give_hint(error)


def give_hint(error: BaseException) -> None:
    from compat.launch import library_errors  # a run that succeeds need not pay for it

    settings = current_settings()
    hint = gpus.hint_for(error, None if settings is None else settings.accelerator)
    if hint is None and settings is not None:
        if not client_errors.lacks_access(error):  # which no other version of the client would mend
            hint = library_errors.hint_for(error, find_release(settings.release))
        hint = " ".join(filter(None, [hint, client_errors.hint_for(error)]))
    if hint:
        print(f"lightning-compat: {hint}", file=sys.stderr)


def _from_users_code(frames: TracebackType | None) -> TracebackType | None:
    while frames is not None and (
        is_library_file(frames.tb_frame.f_code.co_filename) or frames.tb_frame.f_globals is vars(importlib.util)
    ):
        frames = frames.tb_next
    return frames
