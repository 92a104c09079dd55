"""`global_step`, and the limits on steps."""

import pytest
from migrate.rewriting import (
    FIT,
    TWO_OPTIMIZERS,
    leaves_todo,
    program,
    rewrites,
)


def test_two_optimizers_keep_their_count_of_steps():
    text = program(TWO_OPTIMIZERS.format(""), FIT.format("max_steps=8"))
    turn = "optimizer.zero_grad(set_to_none=False) self.manual_backward(loss) optimizer.step()"
    rewrites(text, "max_steps=2 * 8", "self.trainer.fit_loop.total_batch_idx / 100", turn, release="1.5.10")
    rewrites(text, "max_steps=8", "self.global_step / 100", release="1.6.5")
    leaves_todo(program(TWO_OPTIMIZERS.format(""), FIT.format("max_steps=steps()")), "LC601", "Multiply", "1.5.10")


def test_the_step_that_a_batchs_end_saw_is_kept():
    text = program("def on_train_batch_end(self, outputs, batch, batch_idx):\n    self.tau = 1 / self.global_step")
    rewrites(text, "1 / (self.global_step - 1)", release="1.5.10")
    rewrites(text, "1 / self.global_step", release="1.6.5")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("9 if self.trainer.max_steps else 1", "9 if self.trainer.max_steps > 0 else 1"),
        ("self.trainer.max_steps is not None", "self.trainer.max_steps != -1"),
        ("self.trainer.max_steps or 9", "max(self.trainer.max_steps, 0) or 9"),
    ],
)
def test_a_test_for_a_limit_of_steps_still_tells(old, new):
    text = program(f"def steps(self):\n    return {old}")
    rewrites(text, new, release="1.4.9")
    rewrites(text, old, release="1.5.10")


def test_the_step_that_an_epochs_end_saw_is_kept():
    text = program("def on_train_epoch_end(self):\n    self.last = self.global_step")
    rewrites(text, "self.last = self.global_step - 1", release="1.3.8")
    rewrites(text, without=["- 1"], release="1.4.9")


def test_an_estimate_of_steps_that_stopped_at_one_epoch_gets_a_todo():
    hook = "def on_train_start(self):\n    self.total = self.trainer.estimated_stepping_batches"
    by_steps = program(hook, script=FIT.format("max_steps=100"))
    leaves_todo(by_steps, "LC301", "one epoch's steps", "1.7.4")
    rewrites(by_steps, release="1.7.5")
    rewrites(program(hook, script=FIT.format("max_steps=100, max_epochs=5")), release="1.7.4")
