"""The callbacks of 1.x, where a trace from the real release cannot judge: refusals, warnings and faults."""

import os
import pickle
from datetime import timedelta

import pytest
import torch
from conformance import probe

from compat.errors import MisconfigurationException


def model_of(pl, scores=(0.5, 0.25, 0.125, 0.0625)):
    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.net, self.lr, self.batch_size = probe.init(torch.nn.Linear(4, 1)), 0.1, 4

        def train_dataloader(self):
            return probe.loader(8, self.batch_size)

        def val_dataloader(self):
            return probe.loader(4)

        def training_step(self, batch, batch_idx):
            return torch.nn.functional.mse_loss(self.net(batch[0]), batch[1])

        def validation_step(self, batch, batch_idx):
            self.log("score", scores[min(self.current_epoch, len(scores) - 1)])

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=self.lr)

    return Model()


def fit(pl, *callbacks, model=None, ckpt_path=None, **options):
    trainer = pl.Trainer(**{"max_epochs": 2, "logger": False, "callbacks": list(callbacks)} | options)
    trainer.fit(model or model_of(pl), ckpt_path=ckpt_path)
    return trainer


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("ModelCheckpoint", {"every_n_epochs": 1, "every_n_train_steps": 2}, "a callback for each"),
        ("ModelCheckpoint", {"every_n_train_steps": -1}, "negative"),
        ("ModelCheckpoint", {"save_top_k": 2}, "needs a `monitor`"),
        ("EarlyStopping", {"monitor": "score", "mode": "auto"}, "mode is 'auto'"),
        ("Timer", {"duration": "10 minutes"}, "DD:HH:MM:SS"),
        ("Timer", {"interval": "batch"}, "interval"),
        ("StochasticWeightAveraging", {"swa_lrs": -0.1}, "above 0"),
        ("StochasticWeightAveraging", {"swa_lrs": 0.1, "swa_epoch_start": 0}, "swa_epoch_start"),
        ("GradientAccumulationScheduler", {"scheduling": {0: 0}}, "at least 1"),
        ("BasePredictionWriter", {"write_interval": "step"}, "write_interval"),
        ("ModelPruning", {"pruning_fn": "shears"}, "shears"),
        ("QuantizationAwareTraining", {}, "QuantizationAwareTraining is not served"),
    ],
)
def test_bad_options_are_refused_with_their_cause(use_release, name, options, cause):
    with pytest.raises(MisconfigurationException, match=cause):
        getattr(use_release("1.7.7").callbacks, name)(**options)


def test_a_misspelt_hook_of_a_lambda_callback_is_refused(use_release):
    with pytest.raises(TypeError, match="on_train_stat"):
        use_release("1.5.10").callbacks.LambdaCallback(on_train_stat=print)


@pytest.mark.parametrize("release", ["1.2.10", "1.5.10", "1.9.5"])
def test_a_monitor_that_validation_never_logs_is_an_error(use_release, release):
    pl = use_release(release)
    with pytest.raises(MisconfigurationException, match=r"`scor`.*'score'"):
        fit(pl, pl.callbacks.ModelCheckpoint(monitor="scor"))


@pytest.mark.parametrize("monitor", [None, "score"])
def test_a_failed_save_keeps_the_earlier_file_and_its_rank(use_release, monitor):
    pl = use_release("1.7.7")
    model, saver = model_of(pl), pl.callbacks.ModelCheckpoint("saved", "{epoch}", monitor)

    def fail_later(checkpoint):
        if checkpoint["epoch"]:
            raise OSError("No space left on device")

    model.on_save_checkpoint = fail_later
    with pytest.raises(OSError, match="No space"):
        fit(pl, saver, model=model)
    assert os.listdir("saved") == [os.path.basename(saver.best_model_path)] == ["epoch=0.ckpt"]


def test_a_resumed_fit_deletes_nothing_in_the_earlier_folder(use_release):
    pl = use_release("1.5.10")
    fit(pl, first := pl.callbacks.ModelCheckpoint("first", "{epoch}"))
    fit(pl, pl.callbacks.ModelCheckpoint("second", "{epoch}"), max_epochs=4, ckpt_path=first.best_model_path)
    assert (os.listdir("first"), os.listdir("second")) == (["epoch=1.ckpt"], ["epoch=3.ckpt"])


def test_saving_by_time(use_release):
    pl = use_release("1.6.5")
    for folder, seconds in (("often", 1e-6), ("rarely", 1e6)):
        interval = timedelta(seconds=seconds)
        fit(pl, pl.callbacks.ModelCheckpoint(folder, "{step}", save_top_k=-1, train_time_interval=interval))
    assert sorted(os.listdir("often")) == [f"step={step}.ckpt" for step in (1, 2, 3, 4)]
    assert not os.path.exists("rarely")


def test_last_is_found_in_the_folder_and_its_absence_is_told(use_release):
    pl = use_release("1.9.5")
    with pytest.warns(UserWarning, match="no last checkpoint"):
        fit(pl, pl.callbacks.ModelCheckpoint("saved", save_last=True), ckpt_path="last")
    trainer = fit(pl, pl.callbacks.ModelCheckpoint("saved", save_last=True), max_epochs=3, ckpt_path="last")
    assert (os.path.relpath(trainer.ckpt_path), trainer.global_step) == (os.path.join("saved", "last.ckpt"), 6)


def test_a_missing_file_starts_afresh_only_up_to_1_2(use_release):
    with pytest.warns(UserWarning, match="no checkpoint at absent.ckpt"):
        assert fit(use_release("1.2.10"), resume_from_checkpoint="absent.ckpt").global_step == 4
    with pytest.raises(FileNotFoundError):
        fit(use_release("1.3.8"), resume_from_checkpoint="absent.ckpt")


def test_a_callback_given_as_the_switch_is_ignored_aloud_from_1_5(use_release):
    pl = use_release("1.5.10")
    saver = pl.callbacks.ModelCheckpoint(monitor="score")
    with pytest.warns(UserWarning, match="ignores a callback in checkpoint_callback"):
        assert pl.Trainer(checkpoint_callback=saver).checkpoint_callback is not saver


def test_the_checkpoint_callback_follows_the_list(use_release):
    pl = use_release("1.6.5")
    trainer = pl.Trainer(enable_checkpointing=False)
    trainer.callbacks.append(saver := pl.callbacks.ModelCheckpoint())
    assert (trainer.checkpoint_callback, trainer.early_stopping_callback) == (saver, None)
    assert pickle.loads(pickle.dumps(saver)).state_key == saver.state_key


def test_state_that_no_callback_takes_up_is_named(use_release):
    pl = use_release("1.7.7")
    fit(pl, pl.callbacks.EarlyStopping("score")).save_checkpoint("saved.ckpt")
    with pytest.warns(UserWarning, match="saved state of EarlyStopping"):
        fit(pl, max_epochs=3, ckpt_path="saved.ckpt")


def test_1_8_refuses_state_from_the_hook_and_1_9_a_shared_key(use_release):
    pl = use_release("1.9.5")
    with pytest.raises(ValueError, match="state_dict"):
        fit(pl, pl.callbacks.LambdaCallback(on_save_checkpoint=lambda *_: {"count": 1}))
    with pytest.raises(RuntimeError, match="state_key"):
        pl.Trainer(callbacks=[pl.callbacks.ModelCheckpoint("a"), pl.callbacks.ModelCheckpoint("b")])


@pytest.mark.parametrize("release", ["1.3.8", "1.9.5"])
def test_a_timer_counts_on_after_a_resume(use_release, release):
    pl = use_release(release)
    fit(pl, first := pl.callbacks.Timer()).save_checkpoint("saved.ckpt")
    fit(pl, second := pl.callbacks.Timer(), max_epochs=3, resume_from_checkpoint="saved.ckpt")
    own = second.end_time() - second.start_time()
    assert second.time_elapsed() == pytest.approx(first.time_elapsed() + own)


def test_our_own_callbacks_are_not_blamed_for_their_hooks(use_release, recwarn):
    pl = use_release("1.5.10")
    fit(pl, pl.callbacks.Timer(), pl.callbacks.ModelPruning("l1_unstructured"), pl.callbacks.EarlyStopping("score"))
    assert [str(each.message) for each in recwarn if "LC20" in str(each.message)] == []


def test_device_stats_get_the_names_of_the_release(use_release, monkeypatch):
    pl = use_release("1.7.7")
    monkeypatch.setattr("compat.legacy.callbacks.device_stats.get_cpu_stats", lambda: {"cpu_percent": 3.0})
    logger, rows = pl.loggers.CSVLogger("logs"), []
    logger.log_metrics = lambda metrics, step: rows.append((step, metrics))
    fit(pl, pl.callbacks.DeviceStatsMonitor(), logger=logger, log_every_n_steps=2, max_epochs=1)
    assert rows[:2] == [
        (1, {f"DeviceStatsMonitor.on_train_batch_{edge}/cpu_percent": 3.0}) for edge in ("start", "end")
    ]


def test_the_sweep_that_1_6_leaves_behind_is_told_and_spares_a_new_trainer(use_release):
    pl = use_release("1.6.5")
    model, trainer = model_of(pl), pl.Trainer(max_epochs=2, logger=False)
    trainer.tuner.lr_find(model, num_training=3)
    with pytest.warns(RuntimeWarning, match="new Trainer"):
        trainer.fit(model)
    assert fit(pl, model=model).optimizers[0].param_groups[0]["lr"] == 0.1


def test_a_tuner_of_the_scripts_own_and_the_finder_scale_alike(use_release):
    pl = use_release("1.9.5")
    tuner = pl.tuner.tuning.Tuner(pl.Trainer(max_epochs=2, logger=False))
    assert tuner.scale_batch_size(model_of(pl), max_trials=2) == 8
    trainer = fit(pl, finder := pl.callbacks.BatchSizeFinder(max_trials=2))
    assert (finder.optimal_batch_size, trainer.global_step) == (8, 2)
    with pytest.raises(MisconfigurationException, match='method="fit"'):
        tuner.lr_find(model_of(pl), method="test")
