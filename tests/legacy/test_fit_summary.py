"""What a fit reports as it ends, and what it must not."""

import warnings

import pytest
import torch
from legacy.support import BATCHES, Scored, Slope, fitted, place_of, quiet_trainer, since

from compat import LegacyDeprecationWarning
from compat.diagnostics import summary
from compat.legacy.callbacks.base import Callback
from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint
from compat.legacy.callbacks.early_stopping.v0 import EarlyStopping

pytestmark = pytest.mark.usefixtures("pl")


def remarks(topic):
    return [text for each, text in summary.contents()[1] if each == topic]


@pytest.fixture
def _no_alarm():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", LegacyDeprecationWarning)
        warnings.filterwarnings("ignore", ".* ignores a training step's `log`")  # which the shared module returns
        yield
    assert remarks("uncalled") == remarks("unseen") == []


@pytest.mark.parametrize(
    ("release", "hook", "reason"),
    [
        ("0.7.1", "training_epoch_end", "has no such hook"),
        ("0.8.5", "on_train_batch_end", "has no such hook"),
        ("0.9.0", "on_epoch_ends", "has no such hook"),
        ("0.9.0", "val_epoch_end", "has no such hook"),
        ("0.10.0", "validation_end", "has no such hook"),
        ("0.7.6", "validation_epoch_end", "calls validation_end instead"),
    ],
)
def test_a_hook_that_nothing_called_is_reported_where_it_stands(release, hook, reason):
    def idle(self, *_):
        raise AssertionError

    with pytest.warns(UserWarning, match=f"Nothing called Mine.{hook}: Lightning {release} {reason}") as caught:
        fitted(type("Mine", (Scored,), {hook: idle})())
    assert [(each.filename, each.lineno) for each in caught if each.category is UserWarning] == [place_of(idle)]
    assert len(remarks("uncalled")) == 1


@pytest.mark.parametrize("release", ["0.9.0", "1.0.8"])
@pytest.mark.parametrize("method", [lambda self, sample: sample, lambda self, batch, batch_idx: batch])
@pytest.mark.usefixtures("_no_alarm")
def test_ordinary_methods_are_not_reported_as_hooks(method):
    fitted(type("Mine", (Scored,), dict.fromkeys(["predict", "predict_step", "on_click", "on_device"], method))())


@pytest.mark.parametrize(("release", "hook"), [("0.8.5", "on_train_epoch_end"), ("0.9.0", "on_save_checkpoint")])
def test_a_callbacks_uncalled_hook_is_reported(hook):
    with pytest.warns(UserWarning, match=f"Nothing called Mine.{hook}"):
        fitted(callbacks=[type("Mine", (Callback,), {hook: lambda *_: None})()])


@pytest.mark.parametrize("release", ["0.5.3.2", "0.7.6", "0.9.0"])
def test_a_checkpoint_monitor_that_never_saw_its_key():
    with pytest.warns(RuntimeWarning, match="val_los`"):
        fitted(Scored(), checkpoint_callback=ModelCheckpoint("kept", monitor="val_los"))
    (remark,) = remarks("unseen")
    assert remark.startswith("ModelCheckpoint never saw `val_los`, so it saved no best checkpoint")
    assert "`val_loss`" in remark


@pytest.mark.parametrize("release", ["0.6.0", "0.7.6"])
def test_a_callback_that_the_user_never_made_is_called_the_default():
    class Averaged(Scored):
        def validation_end(self, outputs):
            return {"avg_val_loss": torch.ones(())}

        validation_epoch_end = validation_end

    with pytest.warns(RuntimeWarning, match="val_loss`"):
        fitted(Averaged(), checkpoint_callback=True)
    assert remarks("unseen")[0].startswith("The default ModelCheckpoint never saw `val_loss`")


@pytest.mark.parametrize("release", since("0.7.1"))
def test_a_lenient_early_stopping_that_never_saw_its_key():
    with pytest.warns(RuntimeWarning, match="EarlyStopping never saw `val_los`"):
        fitted(Scored(), early_stop_callback=EarlyStopping("val_los", strict=False))


@pytest.mark.usefixtures("_no_alarm")
class TestNoFalseAlarm:
    def test_for_a_plain_fit(self):
        fitted(Scored(), max_epochs=2, checkpoint_callback=True, early_stop_callback=EarlyStopping("val_loss"))

    @pytest.mark.parametrize("release", ["0.7.6"])
    def test_for_hooks_that_the_users_own_code_calls(self):
        class Mine(Slope):
            def on_epoch_end(self):
                self.on_milestone()

            def on_milestone(self):
                self.seen["own"].append("module")

            def on_news(self):
                self.seen["own"].append("callback")

            def setup(self):
                self.seen["own"].append("script")

            def on_save_checkpoint(self, checkpoint):
                raise AssertionError

        class Messenger(Callback):
            def on_train_end(self, trainer, pl_module):
                pl_module.on_news()

        module = Mine()
        module.setup()
        quiet_trainer(callbacks=[Messenger()]).fit(module)
        assert module.seen["own"] == ["script", "module", "callback"]

    @pytest.mark.parametrize("release", ["0.9.0"])
    def test_for_a_subclass_that_saves_in_its_own_way(self):
        class Own(ModelCheckpoint):
            def on_validation_end(self, trainer, pl_module):
                trainer.save_checkpoint(f"{trainer.callback_metrics[self.monitor]}.ckpt")

        fitted(Scored(), checkpoint_callback=Own())

    @pytest.mark.parametrize("release", ["0.9.0"])
    def test_for_a_fit_that_was_not_meant_to_save(self):
        fitted(Scored(), checkpoint_callback=ModelCheckpoint(save_top_k=0))
        fitted(Scored(), checkpoint_callback=ModelCheckpoint(), max_epochs=0)


class Scheduled(Slope):
    def configure_optimizers(self):
        optimizer = super().configure_optimizers()
        return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1)]


class TwoOptimizers(Slope):
    def training_step(self, batch, batch_idx, optimizer_idx):
        return super().training_step(batch, batch_idx)

    def configure_optimizers(self):
        return [Slope.configure_optimizers(self) for _ in range(2)]


class WithEpochEnd(Slope):
    def training_epoch_end(self, outputs):
        return {}


def lenient(monitor="val_loss"):
    return EarlyStopping(monitor, patience=9, strict=False)


QUIRKS = {
    "twice an epoch": ("0.7.6", "0.8.5", lambda: fitted(Scored(), early_stop_callback=lenient())),
    "never stops a fit": ("0.7.6", "0.8.5", lambda: fitted(Scored(), callbacks=[lenient()])),
    "lower `val_acc`": ("0.9.0", "0.7.1", lambda: fitted(Scored(), early_stop_callback=lenient("val_acc"))),
    "last training batch": ("0.9.0", "0.10.0", lambda: fitted(Scored(), checkpoint_callback=True)),
    "adds 1 to global_step": ("0.9.0", "0.10.0", lambda: fitted(WithEpochEnd())),
    "left over": ("0.8.5", "0.9.0", lambda: fitted(accumulate_grad_batches=3)),
    "last parameter alone": ("0.7.1", "0.7.6", lambda: fitted(gradient_clip_val=1)),
    "other optimizers' parameters": ("0.5.3.2", "0.6.0", lambda: fitted(TwoOptimizers())),
    "one epoch late": ("0.6.0", "0.7.1", lambda: fitted(Scheduled())),
}


@pytest.mark.filterwarnings("ignore:EarlyStopping never saw")
@pytest.mark.parametrize(
    ("words", "release", "applies"),
    [(words, release, release == row[0]) for words, row in QUIRKS.items() for release in row[:2]],
)
def test_a_quirk_is_named_only_where_it_shaped_the_fit(words, applies):
    QUIRKS[words][2]()
    assert any(words in text for text in remarks("quirk")) == applies


@pytest.mark.parametrize(("release", "steps"), [("1.7.4", BATCHES), ("1.7.5", 50)])
def test_an_estimate_of_steps_that_stops_at_one_epoch(pl, steps):
    trainer = pl.Trainer(max_steps=50, logger=False, enable_checkpointing=False, enable_progress_bar=False)
    trainer.fit(Slope())
    assert trainer.estimated_stepping_batches == steps
    assert any("not max_steps=50" in text for text in remarks("quirk")) == (steps != 50)


@pytest.mark.parametrize("release", ["0.6.0"])
def test_early_stopping_that_nobody_asked_for(pl):
    pl.Trainer(max_epochs=9, logger=False, show_progress_bar=False).fit(Scored())
    assert remarks("quirk") == [
        "Early stopping is on by default, and ended the fit in epoch 4. To turn it off, pass early_stop_callback=False."
    ]


def test_a_fit_that_no_quirk_touched_has_none():
    fitted(Scored(), max_epochs=2)
    assert remarks("quirk") == []
