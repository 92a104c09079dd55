"""What a script reads of the Trainer's limits and progress."""

import pytest
import torch
from legacy.linear import QUIET, loader, module_of
from legacy.support import fitted

from compat.errors import MisconfigurationException


def test_state_follows_the_run(use_release):
    pl, seen = use_release("1.5.10"), []

    def note(self, *_):
        state = self.trainer.state
        seen.append((state.fn, state.stage, self.trainer.training, self.trainer.validating))

    trainer = pl.Trainer(max_epochs=1, num_sanity_val_steps=1, limit_val_batches=1, **QUIET)
    assert trainer.state.status == "initializing"
    trainer.fit(module_of(pl, validation_step=note, on_train_start=note), loader(), loader())
    assert seen == [
        ("fit", "sanity_check", False, False),
        ("fit", "train", True, False),
        ("fit", "validate", False, True),
    ]
    assert (trainer.state.finished, trainer.state.stage) == (True, None)


def test_fit_loop_sets_the_limits_and_refuses_custom_loops(use_release):
    pl = use_release("1.7.7")
    trainer, module = pl.Trainer(max_epochs=1, **QUIET), module_of(pl)
    trainer.fit(module, loader())
    trainer.fit_loop.max_epochs += 2
    trainer.fit(module, loader())
    assert trainer.fit_loop.epoch_progress.current.completed == 3
    assert trainer.fit_loop.epoch_loop._batches_that_stepped == trainer.global_step == 9
    with pytest.raises(MisconfigurationException, match="cannot be customised"):
        trainer.fit_loop = object()
    with pytest.raises(AttributeError, match=r"fit_loop\.connect is not supported"):
        trainer.fit_loop.connect()


@pytest.mark.parametrize(
    ("release", "options", "limits"),
    [
        ("1.1.8", {"max_steps": 5}, (1000, 5)),
        ("1.2.10", {"max_steps": 5}, (None, 5)),
        ("1.2.10", {}, (1000, None)),
        ("1.5.10", {"max_steps": 5}, (-1, 5)),
        ("1.9.5", {"max_time": "00:00:01:00"}, (-1, -1)),
        ("1.9.5", {"fast_dev_run": 4}, (1, 4)),
    ],
)
def test_limits_left_unset(use_release, release, options, limits):
    trainer = use_release(release).Trainer(**options)
    assert (trainer.max_epochs, trainer.max_steps) == limits


@pytest.mark.usefixtures("pl")
@pytest.mark.parametrize("release", ["0.9.0", "1.0.8"])
def test_the_running_loss_offers_its_window():
    running = fitted().trainer.running_loss
    assert (running.min(), running.max(), running.last(), running.window_length) == (-0.375, 0, -0.375, 20)
    running.reset()
    running.append(torch.tensor(2.0))
    assert running.mean() == 2
