"""Optimizers, schedulers, gradients and the training mode."""

from textwrap import indent

import pytest
from migrate.rewriting import (
    FIT,
    GAN,
    MANUAL,
    OPTIMIZER_STEP,
    SCHEDULED,
    STEP_LR,
    TWO_OPTIMIZERS,
    VALIDATES,
    leaves_todo,
    migrate,
    program,
    rewrites,
)


def test_optimizer_step_runs_the_closure():
    rewrites(
        program(OPTIMIZER_STEP + "warm(opt)\n    opt.step()\n    opt.zero_grad()"),
        "warm(opt) opt.step(closure=optimizer_closure) def",
    )
    rewrites(
        program(OPTIMIZER_STEP + "clip_grad_norm_(opt)\n    opt.step()"),
        "optimizer_closure): optimizer_closure() # the",
    )


def test_a_plateau_is_given_its_monitor_and_no_other_scheduler_is():
    text = program(SCHEDULED.format("ReduceLROnPlateau(optimizer), StepLR(optimizer)") + VALIDATES)
    rewrites(text, '[{"scheduler": ReduceLROnPlateau(optimizer), "monitor": "val_loss"}, StepLR(optimizer)]')


def test_only_the_releases_whose_schedulers_lagged_keep_the_lag():
    text = program(SCHEDULED.format("StepLR(optimizer)"))
    rewrites(text, "scheduler.step(self.current_epoch)", release="0.6.0")
    rewrites(text, without=["lr_scheduler_step"])


def test_optimizers_take_turns_and_step_their_schedulers():
    text = program(GAN.format('StepLR(a), {"scheduler": StepLR(b), "interval": "step", "frequency": 1}'))
    wanted = (
        "self.lr_schedulers()[1].step() return loss.detach()",
        "def on_train_epoch_end(self): self.lr_schedulers()[0].step()",
    )
    rewrites(text, "automatic_optimization = False", "self.toggle_optimizer(optimizer)", *wanted)
    rewrites(program(GAN.format("")), without=["toggle"], release="0.5.3.2")
    leaves_todo(program(GAN.format(""), "pl.Trainer(gradient_clip_val=1).fit(Model())"), "LC203", "gradient_clip_val")


@pytest.mark.parametrize(
    ("test", "keeps_zeros"), [("self.current_epoch > 2", True), ("x.sum() > 0", True), ("self.hparams.deep", False)]
)
def test_zeros_are_kept_where_a_parameter_may_be_idle(test, keeps_zeros):
    forward = f"def loss(self, x):\n    if {test}:\n        x = self.extra(x)\n    return x"
    assert ("set_to_none=False" in rewrites(program(forward))) == keeps_zeros


def test_clipping_is_overridden_only_for_an_optimizer_of_some_parameters():
    fit = "pl.Trainer(gradient_clip_val=1).fit(Model())"
    rewrites(program("", fit), without=["configure_gradient_clipping"])
    rewrites(
        program("def configure_optimizers(self):\n    return Adam(self.head.parameters())", fit), "clip_grad_norm_"
    )
    leaves_todo(program("", fit), "LC301", "last parameter", release="0.7.1")


def test_leftover_batches_get_a_step_only_if_they_did():
    fit = "pl.Trainer(accumulate_grad_batches=2).fit(Model())"
    rewrites(program("", fit), "get no step of their own", release="0.8.5")
    rewrites(program("", fit), without=["optimizer_step"])


def test_a_pretrained_part_is_put_into_training_mode():
    init = "def __init__(self):\n    self.bert = Bert.from_pretrained('a')"
    rewrites(program(init + VALIDATES), "def on_train_start(self): self.train()", "on_validation_model_train")
    rewrites(program(script="model.eval()"), without=["self.train()"])


def test_the_sanity_checks_draws_are_kept_only_where_the_run_can_be_repeated():
    methods = "def loss(self, batch):\n    return self(torch.randn(3))\n" + VALIDATES
    script = "pl.seed_everything(1)\npl.Trainer().fit(Model(), DataLoader(data, shuffle={}))"
    rewrites(program(methods, script.format(False)), "torch.set_rng_state")
    rewrites(program(methods, script.format(True)), without=["rng_state"])


def test_an_optimizer_may_sit_out_a_batch():
    rewrites(program(TWO_OPTIMIZERS.format(" and batch_idx % 5")), "if loss is not None:", release="1.7.7")
    rewrites(program(TWO_OPTIMIZERS.format("")), without=["is not None"], release="1.7.7")


def test_manual_optimization_loses_its_indices():
    calls = "self.toggle_optimizer(optimizer) self.manual_backward(self.loss(batch))"
    rewrites(program(MANUAL), calls, "untoggle_optimizer(self.trainer.optimizers[0])", release="1.3.8")
    leaves_todo(program(MANUAL), "LC203", "also zeroed", "1.1.8")
    leaves_todo(program(MANUAL, FIT.format("gradient_clip_val=1")), "LC203", "refuses", "1.3.8")
    leaves_todo(program(MANUAL, FIT.format("max_steps=9")), "LC601", "counted batches", "1.5.10")


def test_a_wrapper_that_was_asked_for_gets_a_todo_for_its_zeroing():
    leaves_todo(program(MANUAL), "LC203", "also zeroed", "1.1.1")
    leaves_todo(program(MANUAL, FIT.format("enable_pl_optimizer=True")), "LC203", "also zeroed", "1.1.2")
    assert "also zeroed" not in migrate(program(MANUAL), "1.1.2")[1]


def test_three_optimizers_get_a_todo_where_what_they_shared_stayed_frozen():
    three = TWO_OPTIMIZERS.format("").replace("return [", "return [torch.optim.SGD(self.parameters(), 1), ")
    leaves_todo(program(three), "LC203", "for good", "1.1.7")
    assert "for good" not in migrate(program(three), "1.1.8")[1]
    assert "for good" not in migrate(program(TWO_OPTIMIZERS.format("")), "1.1.7")[1]


def test_schedulers_that_the_trainer_stepped_under_manual_optimization_are_stepped():
    rewrites(program(MANUAL + STEP_LR), "self.lr_schedulers().step()", release="1.2.10")
    rewrites(program(MANUAL + STEP_LR), without=["lr_schedulers"], release="1.3.8")


def test_schedulers_that_waited_for_a_validation_get_a_todo():
    text = program(VALIDATES + STEP_LR, FIT.format("check_val_every_n_epoch=2"))
    for release in "1.2.10", "1.3.1":
        leaves_todo(text, "LC301", "did not step", release)
    for release in "1.1.7", "1.3.8", "1.4.9":
        rewrites(text, release=release)


def test_a_module_that_may_have_one_optimizer_or_two_gets_a_todo():
    optimizers = "def configure_optimizers(self):\n    return [Adam(a), Adam(b)] if self.is_adversarial else Adam(a)"
    step = "def training_step(self, batch, batch_idx, optimizer_idx=0):\n    return self.loss(batch, optimizer_idx)"
    leaves_todo(program(f"{step}\n\n{optimizers}"), "LC203", "one optimizer or several", "1.7.7")


def test_accumulating_over_a_stream_that_had_no_last_step_gets_a_todo():
    text = program(script="class Rows(IterableDataset):\n    pass\n" + FIT.format("accumulate_grad_batches=2"))
    leaves_todo(text, "LC301", "left over", "1.4.9")
    rewrites(text, release="1.5.10")


@pytest.mark.parametrize(
    "lines",
    [
        'config = {"optimizer": sgd}\nconfig["lr_scheduler"] = StepLR(sgd, 1)',
        'config = {"optimizer": sgd}\nif self.decays:\n    config.update(lr_scheduler=StepLR(sgd, 1))',
        'config = {"optimizer": sgd, "lr_scheduler": StepLR(sgd, 1)}\nif self.is_flat:\n    config.pop("lr_scheduler")',
        'entry = {"scheduler": StepLR(sgd, 1), "name": "a"}\nentry.pop("name")\nconfig = [sgd], [entry]',
    ],
)
def test_a_scheduler_is_seen_in_a_dict_that_changes_before_it_is_returned(lines):
    hook = "def configure_optimizers(self):\n" + indent(f"sgd = SGD(self.parameters())\n{lines}\nreturn config", "    ")
    text = program(VALIDATES + hook, FIT.format("check_val_every_n_epoch=2"))
    leaves_todo(text, "LC301", "did not step the schedulers", "1.2.10")


def test_a_monitor_that_only_some_paths_set_is_not_overwritten():
    hook = """
def configure_optimizers(self):
    entry = {"scheduler": ReduceLROnPlateau(self.sgd)}
    if self.classifies:
        entry["monitor"] = "val_acc"
    return [self.sgd], [entry]
"""
    assert '["monitor"] = "val_loss"' not in leaves_todo(program(VALIDATES + hook), "LC209", "If this returns", "0.9.0")
