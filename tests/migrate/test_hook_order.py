"""Hooks that become one keep their release's order, and those that change places get a TODO."""

import lightning.pytorch as L
import pytest
from migrate.rewriting import (
    EPOCH_MEAN,
    STEP_LR,
    VALIDATES,
    fitting,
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
            "def training_epoch_end(self, outputs):\n    self.scale = 2",
            WATCHER.format("on_epoch_end", "print(pl_module.scale)"),
            "LC201",
            "before `Watcher.on_epoch_end`",
        ),
        (
            "1.2.10",
            VALIDATES + "def forward(self, x):\n    return self.net(x)",
            WATCHER.format("on_train_epoch_end", "pl_module.average.weight.data.copy_(1)"),
            "LC201",
            "the weights",
        ),
        (
            "0.9.0",
            "def on_fit_start(self):\n    self.rate = 1\ndef setup(self, stage):\n    print(self.rate)",
            "",
            "LC204",
            "`self.rate`",
        ),
        (
            "1.5.10",
            "def on_validation_end(self):\n    self.loss = self.losses[self.global_step]\n" + VALIDATES,
            "",
            "LC601",
            "one more during a validation",
        ),
        (
            "1.1.8",
            "def on_fit_start(self):\n    self.net.weight.data.zero_()\ndef test_step(self, batch, batch_idx): ...",
            "pl.Trainer().test(Model())",
            "LC204",
            "ran for a test too",
        ),
        (
            "0.9.0",
            "def configure_optimizers(self):\n    return [self.sgd], [ReduceLROnPlateau(self.sgd)]",
            "pl.Trainer(check_val_every_n_epoch=2).fit(Model())",
            "LC209",
            "followed the sanity check",
        ),
        (
            "1.4.9",
            "def train_dataloader(self): ...\ndef on_train_start(self):\n    self.size = len(self.train_dataloader())",
            "pl.Trainer().fit(Model(), loader)",
            "LC308",
            "no longer replace",
        ),
    ],
)
def test_what_would_run_at_another_moment_gets_a_todo(release, methods, script, code, about):
    leaves_todo(program(methods, script), code, about, release)


def test_hooks_that_share_nothing_may_change_places():
    methods = "def training_epoch_end(self, outputs):\n    self.scale = 2"
    rewrites(program(methods, WATCHER.format("on_epoch_end", "print(pl_module.scale_2)")))


def test_a_hook_that_the_release_lacked_holds_every_rewrite():
    methods = """
    def training_step(self, batch, batch_idx):
        return {"loss": self.loss(batch), "log": {"a": 1}}

    def on_train_epoch_end(self):
        self.scale = 2
    """
    after = leaves_todo(program(methods), "LC210", "never called `on_train_epoch_end`", "0.8.5")
    assert "self.log" not in after


@pytest.mark.parametrize(
    ("release", "text", "said"),
    [
        ("1.9.5", program("def training_batch_end(self, outputs): ..."), "`training_batch_end` looks like a hook"),
        ("1.9.5", program(), "torch computed as in the release's time"),
        ("0.9.0", fitting("checkpoint_callback=False"), "other x values"),
        ("1.5.10", fitting(""), "other names"),
        ("1.9.5", fitting("", after="trainer.test(model, ckpt_path='old.ckpt')"), "refuse most old checkpoints"),
    ],
)
def test_what_is_not_kept_gets_a_note_and_no_todo(release, text, said):
    result, _ = migrate(text, release)
    assert (result.is_switched, result.left) == (True, [])
    assert any(said in note for note in result.notes), result.notes


def test_a_callback_that_read_what_an_epoch_end_logged_gets_a_todo():
    reader = (
        "class Watch(pl.Callback):\n    def on_train_epoch_end(self, trainer, _):\n        f(trainer.callback_metrics)"
    )
    leaves_todo(program(EPOCH_MEAN, reader), "LC204", "has logged", "1.7.7")
    rewrites(program('def on_train_epoch_end(self):\n    self.log("a", 1.0)', reader), release="1.7.7")


@pytest.mark.parametrize(
    ("line", "about"), [("self.accuracy.reset()", "`self.accuracy`"), ("self.net.weight.data.mul_(0.5)", "weights")]
)
def test_an_epoch_end_that_validation_used_to_follow_gets_a_todo(line, about):
    text = program(f"{VALIDATES}\ndef training_epoch_end(self, outputs):\n    {line}")
    leaves_todo(text, "LC201", about, "1.3.8")
    rewrites(text, release="1.4.9")


def test_a_rate_that_is_only_reported_needs_no_person():
    hook = 'def training_epoch_end(self, outputs):\n    self.log("lr", self.optimizer.param_groups[0]["lr"])'
    result, _ = migrate(program(hook + STEP_LR), "1.2.10")
    assert result.is_switched
    assert any("next epoch's rate" in note for note in result.notes)
