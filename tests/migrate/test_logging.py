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


def test_a_log_in_a_hook_that_now_refuses_it_goes_if_the_release_threw_it_away():
    text = program('def on_train_end(self):\n    self.log("a", 1.0)')
    rewrites(text, without=["self.log"], release="1.0.8")
    leaves_todo(text, "LC308", "refuses self.log", "1.3.8")


@pytest.mark.parametrize(
    ("hook", "levels", "wanted"),
    [
        ("training_epoch_end(self, outputs)", "on_epoch=self.current_epoch", "on_epoch=True"),
        ("on_train_epoch_start(self)", "on_step=True", "on_step=False"),
        ("on_validation_start(self)", "False, True, None, False", "False, True, None, True"),
    ],
)
def test_a_level_that_an_epochs_hook_now_refuses_is_corrected(hook, levels, wanted):
    method = f'def {hook}:\n    self.log("a", 1.0, {levels})'
    rewrites(program(method), wanted, release="1.2.1")
    leaves_todo(program(method, 'pl.callbacks.EarlyStopping("a_epoch")'), "LC308", "without `_step`", "1.2.1")


@pytest.mark.parametrize(
    ("script", "is_weighed"),
    [
        ("", False),
        ("DataLoader(rows, collate_fn=tokenize)", True),
        ("def stack(rows):\n    return torch.stack(rows), 1\nDataLoader(rows, collate_fn=stack)", False),
        ("class Rows:\n    def __getitem__(self, i):\n        return {'path': self.paths[i], 'x': 1}", True),
        ("class Rows:\n    def __getitem__(self, i):\n        return self.images[i], self.paths[i]", False),
    ],
)
def test_a_mean_gets_the_old_weight_where_a_batch_may_not_begin_with_a_tensor(script, is_weighed):
    assert ("weigh_by_first_item(self, batch)" in rewrites(program(VALIDATES, script), release="1.4.9")) is is_weighed
    rewrites(program(VALIDATES, script), without=["weigh_by"], release="1.6.5")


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
