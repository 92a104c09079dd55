"""Running the user's script once, in the scratch copy, and reading what came of it."""

from __future__ import annotations

import glob
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from compat.errors import UsageError
from compat.launch import gpus
from compat.tools.progress import status_line
from compat.traces import proof
from compat.traces.observer.undo import PREFIX
from compat.traces.proof.lines import read_lines
from compat.traces.proof.mirror import Mirror
from compat.traces.proof.one_device import Asked
from compat.traces.proof.orders import SCRIPT_ENDED, Orders

ON_ITS_RELEASE = Path(__file__).with_name("start_old.py")
ON_LIGHTNING_2 = Path(proof.__file__).with_name("start_stock.py")

_SECONDS_A_LOOK = 0.1
_SECONDS_TO_TIDY_UP = 10
_LOG_BYTES_READ = 1 << 18
_MOST_MESSAGE_LINES = 12
_LINES_OF_AN_ERROR = 80
_FRAME = re.compile(r'\s*File "(?P<file>.+)", line (?P<line>\d+)')
_PROGRESS_BAR = re.compile(r"\d+%\||\dit \[|it/s|s/it")
_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


class Crash(NamedTuple):
    message: list[str]
    frames: list[tuple[Path, int]]  # those in the project, outermost first


@dataclass(frozen=True)
class Attempt:
    orders: Orders
    status: int

    @property
    def has_failed(self) -> bool:
        """A trace is kept once the script has succeeded. What a library then does as Python ends is not its fault."""
        return not self.orders.trace.exists()

    @property
    def lacks_gpu(self) -> bool:
        """A script may have caught the error and printed it, without the advice that `run` adds."""
        text = " ".join(list(self._last_lines())[-_LINES_OF_AN_ERROR:])
        return self.has_failed and ("--accelerator cpu" in text or bool(gpus.hint_for(RuntimeError(text), None)))

    @property
    def has_resumed(self) -> bool:
        return bool(self.answers.get("has_resumed"))

    @cached_property
    def answers(self) -> dict[str, Any]:
        return dict(json.loads(self.orders.answers.read_bytes())) if self.orders.answers.exists() else {}

    @cached_property
    def lines(self) -> dict[str, list[int]]:
        return read_lines(self.orders.lines) if self.orders.lines.exists() else {}

    @property
    def asked(self) -> list[Asked]:
        return list(dict.fromkeys(Asked(*each) for each in self.answers.get("asked", ())))

    @cached_property
    def crash(self) -> Crash:
        """From the log, since a script or Hydra may catch the error, print it and exit."""
        mirror, lines = Mirror(self.orders.tree), list(self._last_lines())
        frames = [(number, found) for number, line in enumerate(lines) if (found := _FRAME.match(line))]
        start = max((number for number, line in enumerate(lines) if "Traceback (most recent" in line), default=0)
        frames = [(number, found) for number, found in frames if number >= start]
        message = lines[-_MOST_MESSAGE_LINES // 2 :]
        if frames:
            rest = lines[frames[-1][0] + 1 :]
            message = rest[next((number for number, line in enumerate(rest) if line[0] != " "), 0) :]
        if self.status < 0:
            message = [f"The process was ended by the signal {signal.Signals(-self.status).name}."]
        elif self.status == 0 and not self.answers:
            message = ["The script left its process by `os._exit` or `os.exec`, so its recording was not finished."]
        own = [(mirror.original_of(found["file"]), int(found["line"])) for _, found in frames]
        return Crash(
            [line.replace(mirror.tree, "") for line in message[:_MOST_MESSAGE_LINES]],
            [(Path(path), line) for path, line in own if path],
        )

    def _last_lines(self) -> Iterator[str]:
        with self.orders.log.open("rb") as log:
            log.seek(max(self.orders.log.stat().st_size - _LOG_BYTES_READ, 0))
            text = log.read().decode(errors="replace").partition(SCRIPT_ENDED)[0]
        for line in re.split(r"[\r\n]", text):
            line = _COLOUR.sub("", line).rstrip()
            if line and (not _PROGRESS_BAR.search(line) or "Traceback" in line):
                yield line


def attempt(python: str, starter: Path, orders: Orders, doing: str, steps: int | None) -> Attempt:
    """`doing` is shown meanwhile, with the count of the steps out of `steps`."""
    os.mkdir(orders.folder)
    others = set(glob.glob(f"{PREFIX}*"))
    with orders.log.open("wb") as log:
        command = [python, str(starter), str(orders.save())]
        try:
            child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=subprocess.STDOUT, env=_variables(python)
            )
        except OSError as error:
            raise UsageError(f"{python} cannot be run: {error.strerror}. Name a Python interpreter.") from None
    try:
        with status_line() as show:
            _wait_for(child, orders, lambda progress: show(f"{doing}: {progress}"), steps)
    finally:
        _stop(child)
        due = time.monotonic() + _SECONDS_TO_TIDY_UP  # for the guard of a recording that was killed
        while child.returncode < 0 and not others.issuperset(glob.glob(f"{PREFIX}*")) and time.monotonic() < due:
            time.sleep(_SECONDS_A_LOOK)
    return Attempt(orders, child.returncode)


def _variables(python: str) -> dict[str, str]:
    variables = {"PYTHONHASHSEED": "0", "MPLBACKEND": "Agg", **os.environ}  # the order of a set must be one in all runs
    variables |= {"HYDRA_FULL_ERROR": "1", "PYTHONUNBUFFERED": "1"}
    variables.pop("COMPAT_INSTALL", None)
    if python != sys.executable and os.path.dirname(python):
        variables["PATH"] = os.pathsep.join([os.path.dirname(python), os.environ.get("PATH", os.defpath)])
    return variables


def _wait_for(child: subprocess.Popen[bytes], orders: Orders, show: Callable[[str], None], steps: int | None) -> None:
    start, read, done = time.monotonic(), 0, 0
    while True:
        with suppress(subprocess.TimeoutExpired):
            child.wait(_SECONDS_A_LOOK)
            return
        with suppress(OSError, StopIteration), next(Path(orders.folder).glob("*.trace.*")).open("rb") as trace:
            trace.seek(read)
            news = trace.read().rpartition(b"\n")[0]
            read, done = read + len(news), done + news.count(b'{"event":"step"')
        minutes, seconds = divmod(int(time.monotonic() - start), 60)
        count = f"step {done}" + (f" of {steps}" if steps else " (--steps N would end it sooner)")
        show(f"{minutes}:{seconds:02}, {count if done else 'starting'}")


def _stop(child: subprocess.Popen[bytes]) -> None:
    """It has to put the user's files back first. Ctrl-C has reached it too, but a signal to this process has not."""
    try:
        for ask, seconds in (None, _SECONDS_TO_TIDY_UP / 4), (signal.SIGINT, _SECONDS_TO_TIDY_UP):
            with suppress(subprocess.TimeoutExpired, ValueError):  # Windows cannot send that signal
                if ask is not None:
                    child.send_signal(ask)
                child.wait(seconds)
    finally:
        child.kill()  # the recording's guard then puts them back
        child.wait()
