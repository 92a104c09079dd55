"""Each argument of the Trainer about logs, files or the display does its job, in each release that had it."""

from pathlib import Path

import pytest
from legacy.arguments_shown import shows, shows_at_both_ends
from legacy.linear import fit
from legacy.support import BATCHES, Notebook, Scored, Slope, before, files, fitted

from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint
from compat.legacy.profilers import SimpleProfiler
from compat.releases import active_release

pytestmark = pytest.mark.usefixtures("pl")


@shows("logger", "row_log_interval", "add_row_log_interval", "add_log_row_interval", "log_every_n_steps")
def test_rows_of_the_logger(name):
    logger = Notebook()
    fitted(logger=logger, **{"row_log_interval" if name == "logger" else name: 2})
    assert len(logger.rows) == BATCHES / 2


@shows("log_save_interval", "flush_logs_every_n_steps")
def test_saves_of_the_logger(name):
    often, seldom = (fitted(logger=Notebook(), **{name: interval}).logger.saves for interval in (1, 99))
    assert often - seldom == BATCHES


@shows("track_grad_norm")
def test_gradient_norms(name):
    rows = fitted(logger=Notebook(), row_log_interval=1, **{name: 2}).logger.rows
    norm = 0.0 if active_release().version == "0.4.9" else 1.0  # which measured after zeroing
    assert [value for row in rows for key, value in row.items() if key.endswith("norm_total")] == [norm] * BATCHES


@shows("experiment")
def test_experiment(name):
    from test_tube import Experiment

    fitted(**{name: Experiment(save_dir=".", name="run")})
    assert "loss" in Path("run/version_0/metrics.csv").read_text()


@shows("checkpoint_callback")
def test_checkpoints(name, tmp_path):
    fitted(Scored(), max_epochs=2, **{name: ModelCheckpoint(tmp_path, "val_loss", save_top_k=-1)})
    assert len(files()) == 2


@shows("default_root_dir", "default_save_path", "weights_save_path")
def test_folders(name, release):
    if name == "weights_save_path" and release in before("0.9.0"):  # it counted beside a logger, if at all
        with pytest.warns(UserWarning, match="ignores weights_save_path"):
            fitted(Scored(), checkpoint_callback=True, **{name: "chosen"})
        assert [Path(file).parts[0] for file in files()] == ["checkpoints"]
        return
    fitted(Scored(), checkpoint_callback=True, **{name: "chosen"})
    assert [Path(file).parts[:2] for file in files()] == [("chosen", "checkpoints")]


@shows_at_both_ends("enable_checkpointing")
def test_checkpointing_can_be_turned_off(pl):
    fit(pl, enable_checkpointing=False)
    assert not list(Path().rglob("*.ckpt"))
    fit(pl)
    assert list(Path().rglob("*.ckpt"))


@shows("show_progress_bar", "progress_bar", "progress_bar_refresh_rate", "progress_bar_callback")
def test_the_bar(name, capsys):
    fitted(progress_bar_refresh_rate=1)
    assert "Epoch" in capsys.readouterr().out
    fitted(**{"progress_bar_refresh_rate": 1, name: False})
    assert not capsys.readouterr().out


@shows("process_position")
def test_the_bars_row(name):
    assert abs(fitted(progress_bar_refresh_rate=1, **{name: 3}).trainer.main_progress_bar.pos) == 6


@shows_at_both_ends("enable_progress_bar")
def test_the_bar_can_be_turned_off(pl):
    assert [pl.Trainer(enable_progress_bar=on).progress_bar_callback is None for on in (True, False)] == [False, True]


@shows("weights_summary", "print_weights_summary")
def test_summary(name, monkeypatch):
    shown = []
    monkeypatch.setattr(Slope, "summarize", lambda self, mode: shown.append(mode))
    fitted(weights_summary="top")
    fitted(**{"weights_summary": "top", name: None})
    assert shown == ["top"]


@shows_at_both_ends("enable_model_summary")
def test_the_summary_can_be_turned_off(pl):
    kinds = [{type(each).__name__ for each in pl.Trainer(enable_model_summary=on).callbacks} for on in (True, False)]
    assert kinds[0] - kinds[1] == {"ModelSummary"}


@shows("profiler")
def test_profiler(name):
    profiler = SimpleProfiler()
    fitted(**{name: profiler})
    assert len(profiler.recorded_durations["optimizer_step"]) == BATCHES
