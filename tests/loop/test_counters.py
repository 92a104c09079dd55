"""Scripts read and write a Trainer's counters, and a checkpoint brings them back."""

import copy
import pickle
from unittest import mock

import pytest
from legacy.support import BATCHES, Slope, ones

from compat.diagnostics import ReleaseDifferenceWarning

QUIET = {"logger": False, "num_sanity_val_steps": 0}


@pytest.mark.parametrize("release", ["0.7.6", "1.0.8", "1.5.10"])
def test_a_fit_goes_on_from_counters_that_the_script_has_set(use_release, release):
    trainer, module = use_release(release).Trainer(max_epochs=3, checkpoint_callback=False, **QUIET), Slope()
    trainer.current_epoch, trainer.global_step = 2, 100
    trainer.fit(module)
    assert (module.seen["train"], trainer.global_step) == ([2] * BATCHES, 100 + BATCHES)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda trainer: pickle.loads(pickle.dumps(trainer))])
@pytest.mark.parametrize("release", ["0.9.0", "1.9.5"])
def test_a_copy_of_a_trainer_trains_without_moving_the_original(use_release, release, duplicate):
    original = use_release(release).Trainer(max_epochs=1, **QUIET)
    if duplicate is copy.copy:  # which would share the original's bar
        original.callbacks, original.progress_bar_callback = [], None
    trainer = duplicate(original)
    trainer.fit(Slope())
    assert (trainer.global_step, original.global_step, original.get_model()) == (BATCHES, 0, None)


@pytest.mark.parametrize("release", ["0.9.0", "1.9.5"])
def test_a_subclass_may_give_the_counters_defaults_of_its_own(use_release, release):
    class Defaults:
        global_step = 0

    class Own(Defaults, use_release(release).Trainer):
        def __init__(self, **options):
            self.current_epoch, self.ckpt_path = 0, None
            super().__init__(**options)

    trainer = Own(max_epochs=2, **QUIET)
    trainer.fit(Slope())
    assert trainer.global_step == 2 * BATCHES


def test_a_patched_counter_gets_its_value_back(use_release):
    trainer = use_release("0.9.0").Trainer(**QUIET)
    trainer.global_step = 3
    with mock.patch.object(trainer, "global_step", 7):
        assert trainer.global_step == 7
    assert trainer.global_step == 3


class Announced(Slope):
    def on_train_start(self):
        self.seen["hooks"].append("start")

    def on_train_end(self):
        self.seen["hooks"].append("end")


@pytest.mark.parametrize(("release", "hooks"), [("1.2.10", ["start", "end"]), ("1.3.2", ["start"])])
def test_a_fit_with_no_epoch_left_announces_its_end_only_where_the_release_did(use_release, release, hooks):
    module = Announced()
    use_release(release).Trainer(max_epochs=0, **QUIET).fit(module)
    assert module.seen["hooks"] == hooks


class SavingMidway(Slope):
    saves = False

    def val_dataloader(self):
        return ones(3)

    def validation_step(self, batch, batch_idx):
        self.seen["val"].append(self.current_epoch)
        if self.saves and (self.current_epoch, batch_idx) == (1, 1):
            self.trainer.save_checkpoint("midway.ckpt")


@pytest.mark.parametrize("release", ["1.6.5", "1.9.5"])
def test_a_resume_from_the_middle_of_a_validation_takes_all_its_batches_and_says_so(use_release, release):
    pl, first, resumed = use_release(release), SavingMidway(), SavingMidway()
    first.saves = True
    pl.Trainer(max_epochs=3, **QUIET).fit(first)
    with pytest.warns(ReleaseDifferenceWarning, match="middle of a validation"):
        pl.Trainer(max_epochs=3, **QUIET).fit(resumed, ckpt_path="midway.ckpt")
    assert (resumed.seen["val"], resumed.seen["train"]) == ([1, 1, 1, 2, 2, 2], [2] * BATCHES)
