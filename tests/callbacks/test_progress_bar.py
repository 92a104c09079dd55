"""What the progress bars show."""

import pytest
from bridge.parts import loader
from legacy.support import BATCHES, Scored, fitted
from utilities.support import linear


@pytest.mark.parametrize("release", ["0.9.0"])
def test_the_sanity_checks_bar_counts_in_whole_numbers(pl):
    class Watched(pl.callbacks.ProgressBar):
        def on_sanity_check_end(self, trainer, pl_module):
            self.shown = str(self.val_progress_bar)

    bar = Watched()
    fitted(Scored(), callbacks=[bar], num_sanity_val_steps=2, progress_bar_refresh_rate=1)
    assert " 1/1 " in bar.shown


@pytest.mark.parametrize(("release", "shown"), [("0.6.0", []), ("0.7.1", ["old"]), ("0.9.0", ["new"])])
def test_the_bar_asks_the_method_of_its_release(pl, shown, capsys):
    hooks = {"get_tqdm_dict": lambda self: {"mood": "old"}, "get_progress_bar_dict": lambda self: {"mood": "new"}}
    fitted(type("Mine", (Scored,), hooks)(), progress_bar_refresh_rate=1)
    output = capsys.readouterr().out
    assert [mood for mood in ("old", "new") if f"mood={mood}" in output] == shown


@pytest.mark.parametrize("release", ["0.7.1", "1.0.8"])
def test_a_bar_that_is_seldom_drawn_still_reaches_its_end(pl):
    bar = fitted(Scored(), progress_bar_refresh_rate=3).trainer.main_progress_bar
    assert bar.n == bar.total == 2 * BATCHES


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_rich_bar_without_options_is_no_cause_for_a_warning(use_release):
    assert use_release("1.6.5").callbacks.RichProgressBar(refresh_rate=5).refresh_rate == 5


def test_the_rich_callbacks_draw_plainly(use_release, capsys):
    pl = use_release("1.8.6")
    with pytest.warns(UserWarning, match="plain bar"):
        callbacks = [pl.callbacks.RichProgressBar(leave=True), pl.callbacks.RichModelSummary()]
    pl.Trainer(max_epochs=1, callbacks=callbacks, logger=False).fit(linear(pl)(), loader())
    assert "Epoch 0: 100%" in capsys.readouterr().out


def test_the_bar_shows_the_split_of_a_module_that_truncates(use_release):
    pl = use_release("1.9.5")
    trainer, module = pl.Trainer(max_epochs=1, logger=False), linear(pl)()
    trainer.fit(module, loader())
    assert "split_idx" not in trainer.progress_bar_callback.get_metrics(trainer, module)
    module.truncated_bptt_steps = 2
    assert "split_idx" in trainer.progress_bar_callback.get_metrics(trainer, module)
