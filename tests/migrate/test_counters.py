"""`global_step`, `current_epoch`, and the limits on steps."""

import pytest
from migrate.rewriting import FIT, GAN, TWO_OPTIMIZERS, VALIDATES, migrate, program, rewrites

VALIDATES_BY_STEP = "def validation_step(self, batch, batch_idx):\n    {}"


def test_two_optimizers_keep_their_count_of_steps():
    text = program(TWO_OPTIMIZERS.format(""), FIT.format(""))
    rewrites(text, "min(1, old_global_step(self) / 100)", without=["OptimizerLoop"], release="1.5.10")
    rewrites(text, "min(1, self.global_step / 100)", release="1.6.5")


def test_a_limit_of_steps_stays_as_it_is_written():
    text = program(TWO_OPTIMIZERS.format(""), FIT.format("max_steps=2 * steps()"))
    rewrites(text, "max_steps=2 * steps()", "class Model(OptimizerLoop,", "self.global_step / 100", release="1.5.10")
    rewrites(text, "max_steps=2 * steps()", without=["OptimizerLoop"], release="1.6.5")


def test_checkpoints_that_go_by_the_step_keep_its_count():
    script = FIT.format("callbacks=[pl.callbacks.ModelCheckpoint(every_n_train_steps=100)]")
    rewrites(program(GAN.format(""), script), "every_n_train_steps=100", "OptimizerLoop", release="1.5.10")


def test_the_step_that_a_batchs_end_saw_is_kept():
    text = program("def on_train_batch_end(self, outputs, batch, batch_idx):\n    self.tau = 1 / self.global_step")
    rewrites(text, "1 / (self.global_step - 1)", release="1.5.10")
    rewrites(text + FIT.format("accumulate_grad_batches=2"), "1 / old_global_step(self)", release="1.5.10")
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
    rewrites(text, "self.last = old_global_step(self)", release="1.3.8")
    rewrites(text, without=["old_global_step"], release="1.4.9")


def test_a_read_is_followed_to_the_hooks_that_reach_it():
    function = "def name_of(pl_module):\n    return f'{pl_module.global_step}.png'"
    validating = program(VALIDATES_BY_STEP.format("draw(name_of(self))"), function)
    rewrites(validating, "f'{old_global_step(pl_module)}.png'", release="1.5.10")
    training = program("def training_step(self, batch, batch_idx):\n    return self.loss(name_of(self))", function)
    rewrites(training, without=["old_global_step"], release="1.5.10")


def test_a_schedule_that_reads_the_step_gets_the_old_one():
    hook = "def configure_optimizers(self):\n    return [a], [LambdaLR(a, lambda _: 1 / (1 + self.global_step))]"
    rewrites(program(hook), "1 + old_global_step(self)", release="1.4.9")


def test_idiomatic_code_keeps_the_old_step_only_where_it_is_more_than_a_label():
    lines = "self.logger.experiment.add_image('a', batch, self.global_step)\n    self.log('b', 1 / self.warm)"
    result, after = migrate(program(VALIDATES_BY_STEP.format(lines)), "1.5.10", is_idiomatic=True)
    assert "old_global_step" not in after
    assert any("labelled" in each for each in result.differences)
    steering = program(VALIDATES_BY_STEP.format("self.scale = self.global_step"))
    assert "old_global_step(self)" in migrate(steering, "1.5.10", is_idiomatic=True)[1]


def test_the_epoch_after_a_fit_is_kept():
    script = "trainer = pl.Trainer()\nfirst = trainer.current_epoch\ntrainer.fit(Model())\nlast = trainer.current_epoch"
    text = program(VALIDATES + "    self.best = self.current_epoch", script)
    wanted = "first = trainer.current_epoch", "last = old_current_epoch(trainer)", "self.best = self.current_epoch"
    rewrites(text, *wanted, release="1.5.10")
    rewrites(text, without=["old_current_epoch"], release="1.6.5")


def test_a_counter_of_the_projects_own_is_left_alone():
    text = program(script="class Meter:\n    def tick(self):\n        self.global_step = self.global_step + 1")
    rewrites(text, without=["old_global_step"], release="1.3.8")


def test_an_estimate_of_steps_that_stopped_at_one_epoch_still_does():
    hook = "def on_train_start(self):\n    self.total = self.trainer.estimated_stepping_batches"
    by_steps = program(hook, script=FIT.format("max_steps=100"))
    rewrites(by_steps, "self.total = old_estimated_steps(self.trainer)", release="1.7.4")
    rewrites(by_steps, without=["old_estimated"], release="1.7.5")
    by_epochs = program(hook, script=FIT.format("max_steps=100, max_epochs=5"))
    rewrites(by_epochs, without=["old_estimated"], release="1.7.4")
