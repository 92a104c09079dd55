"""What is the same on both sides of a proof: recording a script in the scratch copy."""

from __future__ import annotations

import json
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...drift.patching import Changes
from ..observer.recorder import recorded
from ..observer.writer import TraceError
from .lines import LineLog
from .mirror import Mirror
from .one_device import steady_lone_rank
from .orders import SCRIPT_ENDED, Orders
from .resuming import Resumer
from .sights import Sights

_FAILED, _INTERRUPTED = 1, 130


def follow(orders: Orders, run_script: Callable[[list[str]], int], answers: dict[str, Any], *, looks: bool) -> int:
    """The exit status. `run_script` gets the words of the command, and `answers` are saved as it ends.

    With `looks`, it gathers what `job.seen` tells.
    """
    mirror, changes, process = Mirror(orders.tree), Changes(), os.getpid()
    sights = Sights(mirror.original_of) if looks else None
    steady_lone_rank(changes)
    Resumer(orders, answers).watch(changes)
    status: Any = 0
    try:
        # The originals of files outside the copy wait in the real working folder, where the next run would find them.
        steps = None if orders.resumes_from else orders.steps
        with recorded(orders.trace, steps, keeps_new=False, until_exit=True, scratch=os.path.dirname(mirror.tree)):
            words = _enter(mirror, orders.words, orders.is_module)
            lines = LineLog(str(orders.lines), mirror.original_of, sights)
            lines.hear_of_files()
            lines.start(changes)
            mirror.keep_imports_inside(changes)
            raise SystemExit(run_script(words))
    except SystemExit as stop:
        status = stop.code or 0
    except TraceError as error:
        status = f"The run could not be recorded: {error}"
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except BaseException:
        status = _FAILED
        traceback.print_exc(file=sys.__stderr__)
    sys.settrace(None)
    if os.getpid() == process:
        orders.answers.write_text(json.dumps(answers | (sights.as_json() if sights else {})), "ascii")
        with suppress(OSError, ValueError):  # the script may have closed it
            sys.stdout.flush()
        os.write(2, f"{'' if isinstance(status, int) else status}\n{SCRIPT_ENDED}\n".encode(errors="replace"))
    return status if isinstance(status, int) else _FAILED


def _enter(mirror: Mirror, words: list[str], is_module: bool) -> list[str]:
    """Move to the copy's working folder, and point the script's arguments and variables into the copy."""
    target, *arguments = words
    if not is_module and (os.path.isabs(target) or os.path.realpath(target) != os.path.abspath(target)):
        target = mirror.copy_of(os.path.abspath(target))
    arguments = [mirror.with_copies(each) for each in arguments]
    for name, value in os.environ.items():
        if not name.startswith(("COMPAT_", "XDG_")) and name not in ("HOME", "TMPDIR", "PATH"):
            os.environ[name] = mirror.with_copies(value)
    os.chdir(mirror.place_of(os.curdir))
    os.environ["PWD"] = os.getcwd()
    return [target, *arguments]
