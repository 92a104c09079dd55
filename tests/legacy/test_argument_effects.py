"""Each argument of the Trainer does its job, in each release that had it."""

import math
from pathlib import Path

import pytest
import torch
from legacy.support import BATCHES, RATE, RELEASES, Notebook, Scored, Slope, before, files, fitted, ones, quiet_trainer
from torch.utils.data import DataLoader
from traced import TRACED

from compat.legacy.callbacks.base import Callback
from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint
from compat.legacy.callbacks.early_stopping.v0 import EarlyStopping
from compat.legacy.profilers import SimpleProfiler
from compat.releases import active_release, find_release

pytestmark = pytest.mark.usefixtures("pl")

SHOWN = set()


def shows(*names):
    SHOWN.update(names)
    pairs = [(release, name) for name in names for release in having(name, RELEASES) or having(name, TRACED)[-1:]]
    return pytest.mark.parametrize(("release", "name"), pairs)


def having(name, releases):
    return [release for release in releases if name in find_release(release).signatures["Trainer"].names]


def stopping(**more):
    """Arguments under which each epoch after the first asks to stop."""
    stopper = EarlyStopping("val_loss", min_delta=10, patience=1)
    return {"max_epochs": 9, "early_stop_callback": stopper, **more}


@shows("max_epochs", "max_nb_epochs")
def test_most_epochs(name):
    assert fitted(**{name: 3}).seen["train"] == [0] * BATCHES + [1] * BATCHES + [2] * BATCHES


@shows("max_steps")
def test_most_steps(name):
    assert fitted(max_epochs=9, **{name: 6}).steps == 6


@shows("early_stop_callback")
def test_early_stopping(name):
    assert fitted(Scored(), **stopping()).seen["train"][-1] <= 3
    assert fitted(Scored(), **stopping(**{name: False})).seen["train"][-1] == 8


@shows("min_epochs", "min_nb_epochs")
def test_fewest_epochs(name):
    assert 4 <= fitted(Scored(), **stopping(**{name: 5})).seen["train"][-1] < 8  # early releases count only from then


@shows("min_steps")
def test_fewest_steps(name):
    assert 4 <= fitted(Scored(), **stopping(**{name: 5 * BATCHES})).seen["train"][-1] < 8


@shows("gradient_clip_val", "gradient_clip")
def test_clipping(name):
    assert fitted(**{name: 0.25}).steps == pytest.approx(BATCHES * 0.25, rel=1e-4)


@shows("accumulate_grad_batches")
def test_accumulation(name):
    assert fitted(**{name: 2}).steps == BATCHES / 2


@shows("limit_train_batches", "train_percent_check")
def test_share_of_training(name, release):
    assert len(fitted(**{name: 0.5}).seen["train"]) == (3 if release in ("0.4.9", "0.5.3.2") else 2)


@shows("limit_val_batches", "val_percent_check")
def test_share_of_validation(name):
    assert len(fitted(Scored(), **{name: 0.5}).seen["val"]) == 2


@shows("limit_test_batches", "test_percent_check")
def test_share_of_testing(name):
    module = Scored()
    quiet_trainer(**{name: 0.5}).test(module)
    assert len(module.seen["test"]) == 2


@shows("overfit_batches", "overfit_pct")
def test_overfitting(name):
    module = fitted(Scored(), **{name: 0.5})
    assert len(module.seen["train"]) < BATCHES
    assert len(module.seen["val"]) == 2


@shows("fast_dev_run")
def test_fast_dev_run(name, release):
    seen = fitted(Scored(), **{name: True}).seen
    assert (len(seen["train"]), len(seen["val"])) == ((BATCHES, BATCHES) if release == "0.4.9" else (1, 1))


@shows("check_val_every_n_epoch")
def test_epochs_between_validations(name):
    assert set(fitted(Scored(), max_epochs=4, **{name: 2}).seen["val"]) == {1, 3}


@shows("val_check_interval")
def test_validation_within_an_epoch(name):
    assert len(fitted(Scored(), **{name: 0.5}).seen["val"]) == 2 * BATCHES


@shows("num_sanity_val_steps", "nb_sanity_val_steps")
def test_sanity_check(name):
    assert [len(fitted(Scored(), **{name: steps}).seen["sanity"]) for steps in (0, 1)] == [0, 1]


@shows("reload_dataloaders_every_epoch")
def test_reloading(name):
    class Growing(Slope):
        size = 1

        def train_dataloader(self):
            return ones(self.size)

        def on_epoch_end(self):
            self.size += 1

    assert [fitted(Growing(), max_epochs=3, **{name: reloads}).steps for reloads in (False, True)] == [3, 6]


@shows("truncated_bptt_steps")
def test_truncation(name):
    class Recurrent(Slope):
        def train_dataloader(self):
            return [[torch.ones(1, 5)]]

        def training_step(self, batch, batch_idx, hiddens):
            self.seen["splits"].append((batch[0].shape[1], hiddens))
            return {"loss": self(batch[0]).mean(), "hiddens": torch.tensor(len(self.seen["splits"]))}

    assert fitted(Recurrent(), **{name: 2}).seen["splits"] == [(2, None), (2, 1), (1, 2)]


class Diverging(Slope):
    def training_step(self, batch, batch_idx):
        return {"loss": self.weight * math.nan}


@shows("terminate_on_nan")
def test_stopping_at_nan(name):
    assert math.isnan(fitted(Diverging()).steps)
    with pytest.raises(ValueError, match="loss"):
        fitted(Diverging(), **{name: True})


@shows("print_nan_grads")
def test_reporting_nan_gradients(name):
    with pytest.warns(RuntimeWarning, match="`weight` holds NaN"):
        fitted(Diverging(), **{name: True})


@shows("automatic_optimization")
def test_manual_optimization(name):
    class Manual(Slope):
        def training_step(self, batch, batch_idx):
            if batch_idx == 0:
                self.manual_backward(self(batch).mean(), self.optimizers())
                self.manual_optimizer_step(self.optimizers())

    assert fitted(Manual(), **{name: False}).steps == 1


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


@shows("callbacks")
def test_callbacks(name):
    class Marking(Callback):
        def on_epoch_end(self, trainer, pl_module):
            pl_module.seen["marks"].append(trainer.current_epoch)

    assert fitted(max_epochs=2, **{name: [Marking()]}).seen["marks"] == [0, 1]


@shows("checkpoint_callback")
def test_checkpoints(name, tmp_path):
    fitted(Scored(), max_epochs=2, **{name: ModelCheckpoint(tmp_path, "val_loss", save_top_k=-1)})
    assert len(files()) == 2


@shows("default_root_dir", "default_save_path", "weights_save_path")
def test_folders(name, release):
    if name == "weights_save_path" and release in before("0.9.0"):  # it counted beside a logger, if at all
        with pytest.warns(UserWarning, match="does not place checkpoints"):
            fitted(Scored(), checkpoint_callback=True, **{name: "chosen"})
        assert [Path(file).parts[0] for file in files()] == ["checkpoints"]
        return
    fitted(Scored(), checkpoint_callback=True, **{name: "chosen"})
    assert [Path(file).parts[:2] for file in files()] == [("chosen", "checkpoints")]


@shows("resume_from_checkpoint")
def test_resuming(name):
    fitted(max_epochs=2).trainer.save_checkpoint("two.ckpt")
    module = fitted(max_epochs=3, **{name: "two.ckpt"})
    assert module.seen["train"][0] > 0
    assert module.steps == 2 * BATCHES + len(module.seen["train"])


@shows("show_progress_bar", "progress_bar", "progress_bar_refresh_rate", "progress_bar_callback")
def test_the_bar(name, capsys):
    fitted(progress_bar_refresh_rate=1)
    assert "Epoch" in capsys.readouterr().out
    fitted(**{"progress_bar_refresh_rate": 1, name: False})
    assert not capsys.readouterr().out


@pytest.mark.parametrize("release", ["0.9.0"])
def test_the_sanity_checks_bar_counts_in_whole_numbers(pl):
    class Watched(pl.callbacks.ProgressBar):
        def on_sanity_check_end(self, trainer, pl_module):
            self.shown = str(self.val_progress_bar)

    bar = Watched()
    fitted(Scored(), callbacks=[bar], num_sanity_val_steps=2, progress_bar_refresh_rate=1)
    assert " 1/1 " in bar.shown


@shows("process_position")
def test_the_bars_row(name):
    assert abs(fitted(progress_bar_refresh_rate=1, **{name: 3}).trainer.main_progress_bar.pos) == 6


@shows("weights_summary", "print_weights_summary")
def test_summary(name, monkeypatch):
    shown = []
    monkeypatch.setattr(Slope, "summarize", lambda self, mode: shown.append(mode))
    fitted(weights_summary="top")
    fitted(**{"weights_summary": "top", name: None})
    assert shown == ["top"]


@shows("profiler")
def test_profiler(name):
    profiler = SimpleProfiler()
    fitted(**{name: profiler})
    assert len(profiler.recorded_durations["optimizer_step"]) == BATCHES


@shows("benchmark", "deterministic")
def test_cudnn_switches(name, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, name, False)
    quiet_trainer(**{name: True})
    assert getattr(torch.backends.cudnn, name)


@shows("nb_gpu_nodes")
def test_the_early_name_of_num_nodes(name):
    assert quiet_trainer(**{name: 2}).num_nodes == 2


class Tunable(Slope):
    learning_rate, batch_size = RATE, 2

    def training_step(self, batch, batch_idx):
        if len(batch) > 8:
            raise RuntimeError("CUDA out of memory.")
        return {"loss": (self(batch).mean() - 1) ** 2}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=self.learning_rate)

    def train_dataloader(self):
        return DataLoader(torch.ones(64, 1), self.batch_size)


@shows("auto_lr_find", "auto_scale_batch_size")
def test_tuning(name, monkeypatch):
    monkeypatch.setattr("gc.collect", int)  # it takes longer than the rest of the test
    module, trainer = Tunable(), quiet_trainer(max_epochs=9, **{name: True})
    (trainer.fit if "tune" in active_release().fit_stages else trainer.tune)(module)
    assert (module.learning_rate != RATE, module.batch_size) == ((True, 2) if name == "auto_lr_find" else (False, 8))
