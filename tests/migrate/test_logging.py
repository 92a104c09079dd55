"""Calls of `self.log`, and loggers."""

import pytest
from migrate.rewriting import (
    FIT,
    VALIDATES,
    leaves_todo,
    program,
    rewrites,
)


def test_a_training_mean_stays_plain():
    step = (
        'def training_step(self, batch, i):\n    self.log("a", 1, on_epoch=True)\n    self.log("b", 1)\n    return loss'
    )
    rewrites(program(step), 'on_epoch=True, batch_size=1) self.log("b", 1)', release="1.0.8")


def test_a_mean_over_all_ranks_stays_one():
    text = program(VALIDATES, FIT.format("gpus=2"))
    rewrites(text, "self.loss(batch), sync_dist=True)", release="1.5.10")
    rewrites(text, without=["sync_dist"], release="1.7.7")
    rewrites(program(VALIDATES, FIT.format("gpus=1")), without=["sync_dist"], release="1.5.10")


@pytest.mark.parametrize(
    ("hook", "about"),
    [
        ('on_train_end(self):\n    self.log("a", 1.0)', "refuses self.log"),
        ('on_train_start(self):\n    self.log("a", {"b": 1.0})', "no dict"),
    ],
)
def test_a_log_that_lightning_2_refuses_gets_a_todo(hook, about):
    leaves_todo(program(f"def {hook}"), "LC308", about, "1.3.8")


@pytest.mark.parametrize(
    ("hook", "levels", "refused"),
    [
        ("training_epoch_end(self, outputs)", "on_epoch=self.current_epoch", "on_epoch"),
        ("on_train_epoch_start(self)", "on_step=True", "on_step"),
        ("on_validation_start(self)", "False, True, None, False", "on_epoch"),
    ],
)
def test_a_level_that_an_epochs_hook_now_refuses_gets_a_todo(hook, levels, refused):
    method = f'def {hook}:\n    self.log("a", 1.0, {{}})'
    leaves_todo(program(method.format(levels)), "LC308", f"any `{refused}`", "1.2.1")
    rewrites(program(method.format("on_step=False, on_epoch=True")), release="1.2.1")


def test_loggers_keep_their_folder():
    rewrites(program(script="pl.loggers.TensorBoardLogger('a')"), "('a', name=\"default\")")
    rewrites(
        program(script="pl.loggers.TestTubeLogger('a', 'b', debug=True)"), "pl.loggers.TensorBoardLogger('a', 'b')"
    )


@pytest.mark.parametrize(
    ("hook", "options", "wanted"),
    [
        ("on_validation_epoch_end(self)", "", '"a", 1.0, sync_dist=True)'),
        ("validation_step(self, batch, batch_idx)", ", sync_dist=False", '"a", 1.0, sync_dist=True)'),
        ("validation_step(self, batch, batch_idx)", ", on_step=True, on_epoch=False", "on_epoch=False)"),
        ("validation_step(self, batch, batch_idx)", ", rank_zero_only=True", "rank_zero_only=True)"),
    ],
)
def test_each_mean_that_covered_all_ranks_is_synced_and_nothing_else(hook, options, wanted):
    text = program(f'def {hook}:\n    self.log("a", 1.0{options})', FIT.format("gpus=2"))
    rewrites(text, wanted, release="1.5.10")
