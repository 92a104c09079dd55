"""The old profilers, which time named actions and report when a fit ends."""

from __future__ import annotations

import cProfile
import io
import pstats
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import fsspec

from compat.errors import refusal
from compat.files import PathLike, write_text
from compat.legacy.utilities.distributed import _logger

__all__ = ["AdvancedProfiler", "BaseProfiler", "PassThroughProfiler", "Profiler", "SimpleProfiler"]

_Item = TypeVar("_Item")
_Stream = Callable[[str], Any]


class BaseProfiler(ABC):
    """A subclass defines `start` and `stop`, and either `summary` or `describe`."""

    write_streams: Sequence[_Stream] = ()

    def __init__(self, output_streams: _Stream | Sequence[_Stream] | None = None) -> None:
        self.write_streams = [output_streams] if callable(output_streams) else list(output_streams or ())

    @abstractmethod
    def start(self, action_name: str) -> None: ...

    @abstractmethod
    def stop(self, action_name: str) -> None: ...

    def summary(self) -> str:
        return ""

    @contextmanager
    def profile(self, action_name: str) -> Iterator[str]:
        self.start(action_name)
        try:
            yield action_name
        finally:
            self.stop(action_name)

    def profile_iterable(self, iterable: Iterable[_Item], action_name: str) -> Iterator[_Item]:
        """The items of `iterable`. Each fetch is one action, the last, empty one too."""
        items = iter(iterable)
        while True:
            with self.profile(action_name):
                try:
                    item = next(items)
                except StopIteration:
                    return
            yield item

    def describe(self) -> None:
        """Send the summary to each stream."""
        for stream in self.write_streams:
            stream(self.summary())


class PassThroughProfiler(BaseProfiler):
    """Measures nothing, so that `trainer.profiler.profile(...)` works in every run."""

    def start(self, action_name: str) -> None:
        pass

    def stop(self, action_name: str) -> None:
        pass


class _ReportFile:
    """A file of one profiler's reports. An earlier run's stays until there is a report to replace it."""

    def __init__(self, path: PathLike) -> None:
        self._path = path
        self._text = ""

    def __call__(self, report: str) -> None:
        self._text += report
        if "://" in str(self._path):
            with fsspec.open(self._path, "w", encoding="utf-8") as file:
                file.write(self._text)
        else:
            write_text(self._path, self._text)


class _ReportingProfiler(BaseProfiler):
    def __init__(self, output_filename: PathLike | None) -> None:
        super().__init__(_ReportFile(output_filename) if output_filename else _logger.info)
        self.output_fname = self.output_filename = output_filename


class SimpleProfiler(_ReportingProfiler):
    """Records how long each action takes, and reports means and totals."""

    def __init__(self, output_filename: PathLike | None = None) -> None:
        super().__init__(output_filename)
        self.current_actions: dict[str, float] = {}
        self.recorded_durations: defaultdict[str, list[float]] = defaultdict(list)

    def start(self, action_name: str) -> None:
        if action_name in self.current_actions:
            raise refusal(ValueError(f"`{action_name}` is being timed already. Stop it first, or use another name."))
        self.current_actions[action_name] = time.monotonic()

    def stop(self, action_name: str) -> None:
        now = time.monotonic()
        if action_name not in self.current_actions:
            raise _not_started(action_name)
        self.recorded_durations[action_name].append(now - self.current_actions.pop(action_name))

    def summary(self) -> str:
        timed = [(name, sum(each), len(each)) for name, each in self.recorded_durations.items() if each]
        rows = [("Action", "Mean duration (s)", "Total time (s)")]
        rows += [(name, f"{total / count:.5}", f"{total:.5}") for name, total, count in timed]
        header, *lines = ["{:<20}\t|  {:<15}\t|  {:<15}".format(*row) for row in rows]
        return "\n".join(["", "", "Profiler Report", "", header, "-" * 65, *lines, ""])


Profiler = SimpleProfiler


class AdvancedProfiler(_ReportingProfiler):
    """Runs `cProfile` on each action. `line_count_restriction` is a count of lines to report, or a share of them."""

    def __init__(self, output_filename: PathLike | None = None, line_count_restriction: float = 1.0) -> None:
        super().__init__(output_filename)
        self.line_count_restriction = line_count_restriction
        self.profiled_actions: dict[str, cProfile.Profile] = {}
        self.recorded_stats: dict[str, str] = {}
        # Python runs one profile at a time, so an action pauses while another runs inside it.
        self._running: list[str] = []

    def start(self, action_name: str) -> None:
        self._pause()
        if action_name not in self.profiled_actions:
            self.profiled_actions[action_name] = cProfile.Profile()
        self._running.append(action_name)
        self._resume()

    def stop(self, action_name: str) -> None:
        if action_name not in self.profiled_actions:
            raise _not_started(action_name)
        self._pause()
        self._running = [name for name in self._running if name != action_name]
        self._resume()

    def _pause(self) -> None:
        if self._running:
            self.profiled_actions[self._running[-1]].disable()

    def _resume(self) -> None:
        if self._running:
            self.profiled_actions[self._running[-1]].enable()

    def summary(self) -> str:
        self._pause()
        self.recorded_stats = {name: self._table(profile) for name, profile in self.profiled_actions.items()}
        self._resume()
        sections = (f"\nProfile stats for: {name}\n{table}" for name, table in self.recorded_stats.items())
        return "\nProfiler Report\n" + "".join(sections)

    def _table(self, profile: cProfile.Profile) -> str:
        text = io.StringIO()
        statistics = pstats.Stats(profile, stream=text).strip_dirs()
        statistics.sort_stats(pstats.SortKey.CUMULATIVE).print_stats(self.line_count_restriction)
        return text.getvalue()


def _not_started(action_name: str) -> ValueError:
    return refusal(ValueError(f"`{action_name}` cannot be stopped, because it has not been started."))
