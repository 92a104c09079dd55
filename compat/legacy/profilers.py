"""The old profilers, which time named actions and report when a fit ends."""

from __future__ import annotations

import cProfile
import io
import os
import pstats
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from compat.errors import user_error
from compat.io.files import PathLike, write_text
from compat.legacy.signatures import named_arguments
from compat.legacy.utilities.distributed import release_logger
from compat.releases import active_release

_Item = TypeVar("_Item")
_Stream = Callable[[str], Any]


class BaseProfiler(ABC):
    """A subclass defines `start` and `stop`, and either `summary` or `describe`."""

    write_streams: Sequence[_Stream] = ()
    dirpath: PathLike | None = None
    filename: str | None = None
    _stage: str | None = None
    _local_rank: int | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        """Takes `output_streams` or, from 1.3, `dirpath` and `filename`, or `output_filename` for both."""
        has_stages = active_release().profilers_report_each_stage
        order = ("dirpath", "filename", "output_filename") if has_stages else ("output_streams",)
        given = named_arguments(type(self).__name__, order, args, kwargs)
        streams = given.pop("output_streams", None)
        self.write_streams = [streams] if callable(streams) else list(streams or ())
        self.dirpath, self.filename = given.pop("dirpath", None), given.pop("filename", None)
        if has_stages and (path := given.pop("output_filename", None)) is not None:
            self.dirpath, self.filename = Path(path).parent, Path(path).stem
        if given:
            raise user_error(TypeError(f"{type(self).__name__} takes no {', '.join(given)}."))

    def setup(self, stage: str | None = None, local_rank: int | None = None, log_dir: PathLike | None = None) -> None:
        self._stage, self._local_rank = getattr(stage, "value", stage), local_rank
        self.dirpath = self.dirpath or log_dir

    def teardown(self, stage: str | None = None) -> None:  # noqa: B027
        pass

    @property
    def local_rank(self) -> int:
        return self._local_rank or 0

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
        """Send the summary to the file of this stage and rank, or to each stream, or else to the log."""
        streams = self.write_streams
        if self.filename:
            parts = [part for part in (self._stage, self.filename, self._local_rank) if part is not None]
            streams = [_ReportFile(os.path.join(self.dirpath or ".", "-".join(map(str, parts)) + ".txt"))]
        elif not streams and active_release().profilers_report_each_stage:
            streams = [_to_log]
        for stream in streams:
            stream(self.summary())


def _to_log(report: str) -> None:
    if report:
        release_logger().info(report)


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
        write_text(self._path, self._text)


class _ReportingProfiler(BaseProfiler):
    def _take(self, option: str, default: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Set the destination up, and return the one further argument, `option`."""
        has_stages = active_release().profilers_report_each_stage
        order = ("dirpath", "filename", option, "output_filename") if has_stages else ("output_filename", option)
        given = named_arguments(type(self).__name__, order, args, kwargs)
        self.output_fname = self.output_filename = path = given.pop("output_filename", None)
        value = given.pop(option, default)
        super().__init__(output_streams=_ReportFile(path) if path else _to_log, **given)
        return value


class SimpleProfiler(_ReportingProfiler):
    """Records how long each action takes, and reports means and totals."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.extended = self._take("extended", True, args, kwargs)
        self.current_actions: dict[str, float] = {}
        self.recorded_durations: defaultdict[str, list[float]] = defaultdict(list)

    def start(self, action_name: str) -> None:
        if action_name in self.current_actions:
            raise user_error(ValueError(f"`{action_name}` is being timed already. Stop it first, or use another name."))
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

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.line_count_restriction = self._take("line_count_restriction", 1.0, args, kwargs)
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


def profiler_for(given: BaseProfiler | str | bool | None) -> BaseProfiler:
    """What the Trainer's `profiler` argument stands for."""
    if not given:
        return PassThroughProfiler()
    if not isinstance(given, (bool, str)):
        return given
    name = "simple" if given is True else str(given).lower()
    if name == "pytorch":
        return import_module("compat.legacy.torch_profiler").PyTorchProfiler()
    if name not in ("simple", "advanced"):
        raise user_error(
            ValueError(f'profiler is {given!r}. Give True, "simple", "advanced", "pytorch" or a profiler.')
        )
    return SimpleProfiler() if name == "simple" else AdvancedProfiler()


def _not_started(action_name: str) -> ValueError:
    return user_error(ValueError(f"`{action_name}` cannot be stopped, because it has not been started."))
