"""Modules and callbacks, as 1.1 to 1.9 wrote them."""

import pytest
from migrate.rewriting import VALIDATES, doubts, migrate, program, rewrites

FIT = "pl.Trainer({}).fit(Model())"
MEAN = """
def training_epoch_end(self, outputs):
    self.log("mean", sum(each["loss"] for each in outputs))
"""
TWO = """
def training_step(self, batch, batch_idx, optimizer_idx):
    if optimizer_idx == 0:
        return self.generator_loss(batch) * min(1, self.global_step / 100)
    if optimizer_idx == 1{}:
        return self.critic_loss(batch)

def configure_optimizers(self):
    return [torch.optim.Adam(self.generator.parameters()), torch.optim.Adam(self.critic.parameters())]
"""
MANUAL = """
def __init__(self):
    super().__init__()
    self.automatic_optimization = False

def training_step(self, batch, batch_idx):
    optimizer = self.optimizers()
    self.toggle_optimizer(optimizer, 0)
    self.manual_backward(self.loss(batch), optimizer)
    optimizer.step()
    self.untoggle_optimizer(0)
"""
SCHEDULED = """
def configure_optimizers(self):
    optimizer = torch.optim.Adam(self.parameters())
    return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1)]
"""


def callback(methods):
    return program(VALIDATES, f"class Watch(pl.Callback):\n{methods}")


def test_a_returned_log_that_the_release_ignored_is_not_logged():
    step = (
        'def training_step(self, batch, batch_idx):\n    loss = f(batch)\n    return {"loss": loss, "log": {"a": loss}}'
    )
    rewrites(program(step), 'self.log("a", loss)', release="1.2.10")
    rewrites(program(step), without=["self.log"], release="1.3.8")


def test_a_val_loss_that_no_checkpoint_saw_is_not_shown_to_one_in_silence():
    end = 'def validation_epoch_end(self, outputs):\n    return {"log": {"val_loss": mean(outputs)}}'
    steps = f"def validation_step(self, batch, batch_idx):\n    return f(batch)\n\n{end}"
    text = program(steps, "trainer = pl.Trainer()\ntrainer.fit(Model())\ntrainer.test()")
    doubts(text, "LC101", "did not see", "1.2.10")
    rewrites(text, 'ModelCheckpoint(monitor="val_loss")', release="1.1.8")


def test_outputs_keep_the_loss_that_accumulation_divided():
    text = program(MEAN, FIT.format("accumulate_grad_batches=2"))
    rewrites(text, "def on_train_batch_end(self, outputs, batch, batch_idx): if outputs:", release="1.5.10")
    rewrites(text, without=["on_train_batch_end"], release="1.4.9")


@pytest.mark.parametrize(("release", "nested"), [("1.5.10", "outputs[i::count]"), ("1.6.5", "outputs[i : i + count]")])
def test_the_outputs_of_two_optimizers_keep_their_nesting(release, nested):
    rewrites(program(TWO.format("") + MEAN), nested, release=release)


def test_a_step_end_keeps_its_default_and_the_steps_output():
    text = program('def training_step_end(self, output):\n    self.log("a", output["loss"])')
    rewrites(text, "on_step=False, on_epoch=True", release="1.3.8")
    rewrites(text, "self.finish_training_step(output) return output", without=["on_epoch"], release="1.4.9")


def test_a_callback_that_read_what_an_epoch_end_logged_gets_a_todo():
    reader = (
        "class Watch(pl.Callback):\n    def on_train_epoch_end(self, trainer, _):\n        f(trainer.callback_metrics)"
    )
    doubts(program(MEAN, reader), "LC204", "has logged", "1.7.7")
    rewrites(program('def on_train_epoch_end(self):\n    self.log("a", 1.0)', reader), release="1.7.7")


@pytest.mark.parametrize(
    ("line", "about"), [("self.accuracy.reset()", "`self.accuracy`"), ("self.net.weight.data.mul_(0.5)", "weights")]
)
def test_an_epoch_end_that_validation_used_to_follow_gets_a_todo(line, about):
    text = program(f"{VALIDATES}\ndef training_epoch_end(self, outputs):\n    {line}")
    doubts(text, "LC201", about, "1.3.8")
    rewrites(text, release="1.4.9")


def test_on_epoch_end_also_ran_for_validation():
    text = callback("    def on_epoch_end(self, trainer, pl_module):\n        report()")
    calls = [
        f"def on_{stage}_epoch_end(self, trainer, pl_module): self._on_epoch_end(" for stage in ("train", "validation")
    ]
    rewrites(text, *calls, without=["on_test"], release="1.5.10")
    rewrites(text, without=["on_validation"], release="1.1.8")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("on_train_batch_end(self, outputs, batch, batch_idx, dataloader_idx)", "(self, outputs, batch, batch_idx):"),
        ("on_before_optimizer_step(self, optimizer, optimizer_idx)", "on_before_optimizer_step(self, optimizer):"),
        ("lr_scheduler_step(self, scheduler, optimizer_idx, metric=None)", "(self, scheduler, metric):"),
        (
            "configure_gradient_clipping(self, optimizer, i, gradient_clip_val=None, gradient_clip_algorithm=None)",
            "(self, optimizer, gradient_clip_val=None, gradient_clip_algorithm=None):",
        ),
        (
            "optimizer_step(self, epoch, i, optimizer, optimizer_idx, closure, **kwargs)",
            "optimizer, optimizer_closure):",
        ),
    ],
)
def test_a_hook_loses_the_arguments_that_are_gone(old, new):
    rewrites(program(f"def {old}:\n    report()"), new, release="1.6.5")


def test_a_hook_hands_its_new_arguments_on_to_its_base():
    hook = "def optimizer_step(self, epoch, i, optimizer, *args, **kwargs):\n    super().optimizer_step({})"
    text = program(hook.format("epoch, i, optimizer, *args, **kwargs"))
    rewrites(text, "super().optimizer_step(epoch, i, optimizer, optimizer_closure)", release="1.7.7")
    doubts(program(hook.format("epoch, i, wrap(optimizer), *args")), "LC205", "Rewrite it", "1.7.7")


def test_a_callbacks_state_goes_through_state_dict():
    hooks = """
    def on_save_checkpoint(self, trainer, pl_module, checkpoint):
        return {{"best": {}}}

    def on_load_checkpoint(self, trainer, pl_module, state):
        self.best = state["best"]"""
    text = callback(hooks.format("self.best"))
    rewrites(text, "def state_dict(self):", "def load_state_dict(self, state):", release="1.5.10")
    doubts(callback(hooks.format("trainer.current_epoch")), "LC205", "state_dict", "1.5.10")
    listener = "    def on_save_checkpoint(self, trainer, pl_module, checkpoint):\n        checkpoint['a'] = 1"
    rewrites(callback(listener), without=["state_dict"], release="1.5.10")


def test_two_optimizers_keep_their_count_of_steps():
    text = program(TWO.format(""), FIT.format("max_steps=8"))
    turn = "optimizer.zero_grad(set_to_none=False) self.manual_backward(loss) optimizer.step()"
    rewrites(text, "max_steps=2 * 8", "self.trainer.fit_loop.total_batch_idx / 100", turn, release="1.5.10")
    rewrites(text, "max_steps=8", "self.global_step / 100", release="1.6.5")
    doubts(program(TWO.format(""), FIT.format("max_steps=steps()")), "LC601", "Multiply", "1.5.10")


def test_an_optimizer_may_sit_out_a_batch():
    rewrites(program(TWO.format(" and batch_idx % 5")), "if loss is not None:", release="1.7.7")
    rewrites(program(TWO.format("")), without=["is not None"], release="1.7.7")


def test_the_step_that_a_batchs_end_saw_is_kept():
    text = program("def on_train_batch_end(self, outputs, batch, batch_idx):\n    self.tau = 1 / self.global_step")
    rewrites(text, "1 / (self.global_step - 1)", release="1.5.10")
    rewrites(text, "1 / self.global_step", release="1.6.5")


def test_manual_optimization_loses_its_indices():
    calls = "self.toggle_optimizer(optimizer) self.manual_backward(self.loss(batch))"
    rewrites(program(MANUAL), calls, "untoggle_optimizer(self.trainer.optimizers[0])", release="1.3.8")
    doubts(program(MANUAL), "LC203", "also zeroed", "1.1.8")
    doubts(program(MANUAL, FIT.format("gradient_clip_val=1")), "LC203", "refuses", "1.3.8")
    doubts(program(MANUAL, FIT.format("max_steps=9")), "LC601", "counted batches", "1.5.10")


def test_a_wrapper_that_was_asked_for_gets_a_todo_for_its_zeroing():
    doubts(program(MANUAL), "LC203", "also zeroed", "1.1.1")
    doubts(program(MANUAL, FIT.format("enable_pl_optimizer=True")), "LC203", "also zeroed", "1.1.2")
    assert "also zeroed" not in migrate(program(MANUAL), "1.1.2")[1]


def test_three_optimizers_get_a_todo_where_what_they_shared_stayed_frozen():
    three = TWO.format("").replace("return [", "return [torch.optim.SGD(self.parameters(), 1), ")
    doubts(program(three), "LC203", "for good", "1.1.7")
    assert "for good" not in migrate(program(three), "1.1.8")[1]
    assert "for good" not in migrate(program(TWO.format("")), "1.1.7")[1]


def test_schedulers_that_the_trainer_stepped_under_manual_optimization_are_stepped():
    rewrites(program(MANUAL + SCHEDULED), "self.lr_schedulers().step()", release="1.2.10")
    rewrites(program(MANUAL + SCHEDULED), without=["lr_schedulers"], release="1.3.8")


def test_schedulers_that_waited_for_a_validation_get_a_todo():
    text = program(VALIDATES + SCHEDULED, FIT.format("check_val_every_n_epoch=2"))
    for release in "1.2.10", "1.3.1":
        doubts(text, "LC301", "did not step", release)
    for release in "1.1.7", "1.3.8", "1.4.9":
        rewrites(text, release=release)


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
    doubts(program(f"def {hook}"), "LC308", about, "1.3.8")


def test_a_bar_dict_that_only_hid_the_version_goes():
    hook = "def get_progress_bar_dict(self):\n    items = super().get_progress_bar_dict()\n    {}\n    return items"
    rewrites(program(hook.format('items.pop("v_num")')), without=["get_progress_bar_dict"], release="1.4.9")
    doubts(program(hook.format('items["a"] = 1')), "LC204", "never calls", "1.4.9")


def test_rewrites_for_earlier_quirks_do_not_fire():
    hooks = """
def training_step(self, batch, batch_idx):
    self.log("a", self.loss(batch), on_epoch=True)
    return self.loss(batch)

def on_validation_end(self):
    report()

def on_before_zero_grad(self, optimizer):
    report()

def configure_optimizers(self):
    return torch.optim.LBFGS(self.head.parameters())
"""
    text = program(hooks, FIT.format("accelerator='cpu', gradient_clip_val=1.0, accumulate_grad_batches=2"))
    assert migrate(text, "1.5.10")[1] == text.replace("pytorch_lightning", "lightning.pytorch")


def test_a_second_name_for_a_step_becomes_a_method():
    text = program(f"{VALIDATES}\ntest_step = validation_step")
    rewrites(
        text, "def test_step(self, batch, batch_idx): return self.validation_step(batch, batch_idx)", release="1.7.7"
    )
    doubts(program(f"{VALIDATES}\ntest_step = shared"), "LC205", "by assignment", "1.7.7")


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


def test_a_module_that_may_have_one_optimizer_or_two_gets_a_todo():
    optimizers = "def configure_optimizers(self):\n    return [Adam(a), Adam(b)] if self.is_adversarial else Adam(a)"
    step = "def training_step(self, batch, batch_idx, optimizer_idx=0):\n    return self.loss(batch, optimizer_idx)"
    doubts(program(f"{step}\n\n{optimizers}"), "LC203", "one optimizer or several", "1.7.7")


def test_the_step_that_an_epochs_end_saw_is_kept():
    text = program("def on_train_epoch_end(self):\n    self.last = self.global_step")
    rewrites(text, "self.last = self.global_step - 1", release="1.3.8")
    rewrites(text, without=["- 1"], release="1.4.9")


def test_accumulating_over_a_stream_that_had_no_last_step_gets_a_todo():
    text = program(script="class Rows(IterableDataset):\n    pass\n" + FIT.format("accumulate_grad_batches=2"))
    doubts(text, "LC301", "left over", "1.4.9")
    rewrites(text, release="1.5.10")


def test_an_estimate_of_steps_that_stopped_at_one_epoch_gets_a_todo():
    hook = "def on_train_start(self):\n    self.total = self.trainer.estimated_stepping_batches"
    by_steps = program(hook, script=FIT.format("max_steps=100"))
    doubts(by_steps, "LC301", "one epoch's steps", "1.7.4")
    rewrites(by_steps, release="1.7.5")
    rewrites(program(hook, script=FIT.format("max_steps=100, max_epochs=5")), release="1.7.4")


def test_an_argument_that_a_default_would_replace_in_silence_gets_a_todo():
    hook = "    def on_train_epoch_end(self, trainer, pl_module, outputs=None):\n        report({})"
    doubts(callback(hook.format("outputs")), "LC205", "does not pass `outputs`", "1.3.8")
    rewrites(callback(hook.format("trainer")), release="1.3.8")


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
    doubts(program(method.format(levels)), "LC308", f"any `{refused}`", "1.2.1")
    rewrites(program(method.format("on_step=False, on_epoch=True")), release="1.2.1")


def test_a_rate_that_is_only_reported_needs_no_person():
    hook = 'def training_epoch_end(self, outputs):\n    self.log("lr", self.optimizer.param_groups[0]["lr"])'
    result, _ = migrate(program(hook + SCHEDULED), "1.2.10")
    assert result.is_switched
    assert any("next epoch's rate" in note for note in result.notes)
