"""Hooks that become one keep their release's order, and those that change places get a TODO."""

import lightning.pytorch as L
import pytest
from migrate.rewriting import (
    EPOCH_MEAN,
    STEP_LR,
    VALIDATES,
    leaves_todo,
    migrate,
    program,
    rewrites,
)
from traced import TRACED

from compat.releases import find_release

CLOSING = """
def training_epoch_end(self, outputs):
    self.seen.append("epoch_end")

def on_epoch_end(self):
    self.seen.append("on_epoch_end")
"""
THIRD = """
def on_train_epoch_end(self):
    self.seen.append("on_train_epoch_end")
"""
WATCHER = """
class Watcher(pl.Callback):
    def {}(self, trainer, pl_module):
        {}
"""


def migrated_module(text, release):
    names = {}
    exec(rewrites(text, release=release), names)
    module = names["Model"]()
    assert isinstance(module, L.LightningModule)
    module.seen = []
    return module


@pytest.mark.parametrize("release", ["0.8.5", "0.9.0", "1.0.8", "1.1.0", "1.1.8", "1.2.10", "1.3.8", "1.7.7"])
@pytest.mark.parametrize("third", ["", THIRD], ids=["two", "three"])
def test_an_epochs_closing_hooks_keep_the_order_of_the_loop(release, third):
    behaviour = find_release(release)
    third *= "on_train_epoch_end" in behaviour.module_hooks
    module = migrated_module(program(CLOSING + third), release)
    module.on_train_epoch_end()
    assert module.seen == [stage for stage in behaviour.after_epoch if f'"{stage}"' in CLOSING + third]


def test_the_hooks_that_open_a_fit_keep_their_order():
    names = ["on_fit_start", "on_pretrain_routine_start"]
    module = migrated_module(program("".join(f"def {n}(self):\n    self.seen.append('{n}')\n" for n in names)), "1.3.8")
    module.on_fit_start()
    assert module.seen == names


def test_every_releases_order_can_be_read():
    for release in TRACED:
        assert migrate(program("def on_epoch_start(self):\n    self.count = 1"), release)[0].changes


@pytest.mark.parametrize(
    ("release", "methods", "script", "code", "about"),
    [
        (
            "0.9.0",
            "def on_fit_start(self):\n    self.rate = 1\ndef setup(self, stage):\n    print(self.rate)",
            "",
            "LC204",
            "`self.rate`",
        ),
        (
            "1.1.8",
            "def on_fit_start(self):\n    self.net.weight.data.zero_()\ndef test_step(self, batch, batch_idx): ...",
            "pl.Trainer().test(Model())",
            "LC204",
            "ran for a test too",
        ),
    ],
)
def test_what_would_run_at_another_moment_gets_a_todo(release, methods, script, code, about):
    leaves_todo(program(methods, script), code, about, release)


def test_hooks_that_share_nothing_may_change_places():
    methods = "def training_epoch_end(self, outputs):\n    self.scale = 2"
    rewrites(program(methods, WATCHER.format("on_epoch_end", "print(pl_module.scale_2)")))


def test_a_hook_that_the_release_lacked_stays_asleep_or_holds_every_rewrite_of_a_guess():
    methods = """
    def training_step(self, batch, batch_idx):
        return {"loss": self.loss(batch), "log": {"a": 1}}

    def on_train_epoch_end(self):
        self.scale = 2
    """
    rewrites(program(methods), "def _unused_on_train_epoch_end(self)", release="0.8.5")
    marked = program(methods).rstrip() + "\n# compat: written for Lightning 0.8.5\n"
    result, after = migrate(marked, "0.8.5", is_guess=True)
    assert "never called `on_train_epoch_end`" in result.left[0].message
    assert "self.log" not in after


@pytest.mark.parametrize(
    ("release", "text", "said"),
    [
        ("1.9.5", program("def training_batch_end(self, outputs): ..."), "`training_batch_end` looks like a hook"),
    ],
)
def test_what_is_not_kept_gets_a_note_and_no_todo(release, text, said):
    result, _ = migrate(text, release)
    assert (result.is_switched, result.left) == (True, [])
    assert any(said in note for note in result.notes), result.notes


def test_a_callback_that_read_what_an_epoch_end_logged_still_follows_it():
    reader = (
        "class Watch(pl.Callback):\n    def on_train_epoch_end(self, trainer, _):\n        f(trainer.callback_metrics)"
    )
    rewrites(program(EPOCH_MEAN, reader), 'call_before_callbacks(self, "on_train_epoch_end", ', release="1.7.7")
    rewrites(
        program('def on_train_epoch_end(self):\n    self.log("a", 1.0)', reader), without=["before"], release="1.7.7"
    )


@pytest.mark.parametrize("line", ["self.accuracy.reset()", "self.net.weight.data.mul_(0.5)"])
def test_an_epoch_end_that_validation_used_to_follow_moves_ahead_of_it(line):
    text = program(f"{VALIDATES}\ndef training_epoch_end(self, outputs):\n    {line}")
    rewrites(text, "if self.trainer.is_last_batch:", release="1.3.8")
    rewrites(text, without=["is_last_batch"], release="1.4.9")
    leaves_todo(text.replace(line, f"{line}; print(self.trainer.callback_metrics)"), "LC201", "cannot move", "1.3.8")


def test_a_branch_that_a_literal_argument_rules_out_shares_nothing():
    methods = """
def close(self, is_training):
    if not is_training:
        self.accuracy.reset()

def training_epoch_end(self, outputs):
    self.close({})
"""
    rewrites(program(VALIDATES + methods.format(True)), without=["is_last_batch"], release="1.3.8")
    rewrites(program(VALIDATES + methods.format(False)), "is_last_batch", release="1.3.8")


def test_a_rate_that_is_only_reported_is_a_quirk():
    hook = 'def training_epoch_end(self, outputs):\n    self.log("lr", self.optimizer.param_groups[0]["lr"])'
    rewrites(program(hook + STEP_LR), 'noted_groups(self.optimizer)[0]["lr"]', release="1.2.10")
    result, after = migrate(program(hook + STEP_LR), "1.2.10", is_idiomatic=True)
    assert "noted_groups" not in after
    assert any("rate of the next step" in each for each in result.differences)
