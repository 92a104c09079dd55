import pickle
from pathlib import Path

import fsspec
import pytest
from bridge.parts import loader
from utilities.support import linear

from compat.legacy.profilers import AdvancedProfiler, BaseProfiler, PassThroughProfiler, SimpleProfiler

REPORTING = pytest.mark.parametrize("kind", [SimpleProfiler, AdvancedProfiler])


def test_durations_are_recorded_and_summed(monkeypatch):
    profiler = SimpleProfiler()
    with monkeypatch.context() as patch:
        patch.setattr("time.monotonic", iter([0.0, 1.0, 5.0, 8.0]).__next__)
        for _ in range(2):
            with profiler.profile("step"):
                pass
    assert profiler.recorded_durations == {"step": [1.0, 3.0]}
    assert profiler.summary().split()[-5:] == ["step", "|", "2.0", "|", "4.0"]


def test_each_fetch_is_timed_and_a_failing_one_is_stopped():
    profiler = SimpleProfiler()
    with pytest.raises(ZeroDivisionError):
        list(profiler.profile_iterable((1 / n for n in [0]), "fetch"))
    assert list(profiler.profile_iterable("ab", "fetch")) == ["a", "b"]
    assert len(profiler.recorded_durations["fetch"]) == 1 + 3


@REPORTING
def test_stopping_what_never_started_is_refused(kind):
    with pytest.raises(ValueError, match="has not been started"):
        kind().stop("step")


def test_starting_twice_is_refused():
    profiler = SimpleProfiler()
    with profiler.profile("step"), pytest.raises(ValueError, match="already"):
        profiler.start("step")


@REPORTING
def test_the_file_keeps_the_last_run_until_there_are_reports(kind):
    path = Path("report.txt")
    path.write_text("last run")
    profiler = kind(path)
    with profiler.profile("step"):
        assert path.read_text() == "last run"
    profiler.describe()
    profiler.describe()
    assert "last run" not in path.read_text()
    assert path.read_text().count("Profiler Report") == 2


def test_a_report_goes_to_an_fsspec_url_also_after_pickling():
    pickle.loads(pickle.dumps(SimpleProfiler("memory://profilers/report.txt"))).describe()
    assert b"Profiler Report" in fsspec.filesystem("memory").cat("profilers/report.txt")


def test_an_action_goes_on_after_one_inside_it():
    def inner_work(): ...

    def later_work(): ...

    profiler = AdvancedProfiler()
    with profiler.profile("outer"):
        with profiler.profile("inner"):
            inner_work()
        later_work()
    profiler.summary()
    assert "inner_work" in profiler.recorded_stats["inner"]
    assert "later_work" in profiler.recorded_stats["outer"]


def test_a_subclass_writes_to_its_streams():
    class Mine(PassThroughProfiler):
        def summary(self):
            return "all well"

    lines = []
    Mine(lines.append).describe()
    assert lines == ["all well"]
    with pytest.raises(TypeError, match="abstract"):
        BaseProfiler()


def test_the_torch_profiler_reports_operators(use_release, tmp_path):
    pl = use_release("1.7.7")
    profiler = pl.profilers.PyTorchProfiler(dirpath="profiles", filename="operators", schedule=None)
    pl.Trainer(max_epochs=1, profiler=profiler, logger=False).fit(linear(pl)(), loader())
    assert "aten::" in (tmp_path / "profiles" / "fit-operators.txt").read_text()


def test_the_idle_profiler_takes_an_output_filename(use_release):
    profiler = use_release("1.3.8").profiler.PassThroughProfiler(output_filename="reports/first.txt")
    assert (str(profiler.dirpath), profiler.filename) == ("reports", "first")
