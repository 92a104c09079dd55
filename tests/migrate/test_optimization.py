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


@pytest.mark.parametrize(
    ("methods", "script"),
    [
        (GAN.format(""), FIT.format("gradient_clip_val=1")),
        (GAN.format(""), FIT.format("accumulate_grad_batches=factor")),
        (GAN.format("*self.made()"), ""),
        (GAN.format("") + "\ndef fix(self):\n    self.g.bias.requires_grad = False", ""),
        (OPTIMIZER_STEP + "if batch_nb % 2:\n        opt.step()", ""),
        ("def configure_optimizers(self):\n    return torch.optim.LBFGS(self.parameters())", ""),
    ],
)
def test_what_no_hook_keeps_is_left_to_a_base_class(methods, script):
    rewrites(
        program(methods, script), "class Model(OptimizerLoop, pl.LightningModule)", "def loss_for_optimizer(self, b"
    )


def test_heirs_share_the_base_class_and_follow_the_steps_new_name():
    heir = "class Heir(Model):\n    def training_step(self, *given):\n        return super().training_step(*given)"
    wanted = "class Heir(Model): def loss_for_optimizer(self, *given): return super().loss_for_optimizer(*given)"
    assert rewrites(program(GAN.format(""), heir), wanted, release="1.4.9").count("class OptimizerLoop(") == 1


def test_the_base_class_has_only_the_parts_that_the_project_needs():
    text = program(GAN.format(""), FIT.format("max_steps=9"))
    rewrites(text, "toggle_optimizer", without=["step_schedulers", "frequenc", "hiddens", "SEVERAL"], release="1.5.10")


def test_a_module_must_leave_the_base_class_its_names():
    text = program(GAN.format("") + "\ndef zero_optimizer(self): ...", FIT.format("max_steps=9"))
    leaves_todo(text, "LC203", "Rename yours", "1.5.10")


def test_idiomatic_code_has_no_base_class_for_a_mere_quirk():
    text = program(
        "def configure_optimizers(self):\n    return LBFGS(self.parameters())", FIT.format("accumulate_grad_batches=2")
    )
    result, after = migrate(text, "0.8.5", is_idiomatic=True)
    assert result.is_switched
    assert "OptimizerLoop" not in after
    assert "OldAccumulation" not in after
    assert [any(word in each for each in result.differences) for word in ("LBFGS", "left over")] == [True, True]


def test_a_copy_of_the_choice_between_backends_becomes_one_step():
    body = (
        "if self.trainer.use_tpu:\n        xm.optimizer_step(opt)\n    else:\n        opt.step()\n    opt.zero_grad()"
    )
    text = program(OPTIMIZER_STEP + body + "\n    self.scheduler.step()")
    rewrites(text, "): opt.step(closure=optimizer_closure) self.scheduler.step()", without=["tpu"], release="0.8.1")


def test_a_hook_that_followed_the_step_still_does():
    text = program("def on_before_zero_grad(self, optimizer):\n    self.ema()")
    rewrites(text, "optimizer.step(closure=optimizer_closure) self.after_optimizer_step(", release="1.2.1")
    rewrites(text, "def on_before_zero_grad", release="1.2.10")


def test_several_streams_whose_epoch_never_ended_get_a_todo():
    text = program("def train_dataloader(self):\n    return [a, b]", "class Rows(IterableDataset):\n    pass")
    leaves_todo(text, "LC206", "without ending the epoch", "1.3.8")
    rewrites(text, release="1.5.10")


def test_only_a_hook_that_reads_the_outputs_of_several_optimizers_gets_a_todo():
    hook = GAN.format("") + "\ndef on_train_batch_end(self, outputs, batch, batch_idx):\n    {}"
    leaves_todo(program(hook.format("show(outputs[1])")), "LC203", "passes only the last", "1.7.7")
    rewrites(program(hook.format("super().on_train_batch_end(outputs, batch, batch_idx)")), release="1.7.7")


@pytest.mark.parametrize("options", ["", ", gradient_clip_val=1"])
def test_buffers_go_to_every_rank_only_where_there_may_be_several(options):
    methods = GAN.format("") + VALIDATES
    after = rewrites(program(methods, FIT.format(f'gpus=2, strategy="ddp"{options}')), release="1.6.5")
    assert after.count("share_buffers(") == 3  # its definition, each turn, and the start of a validation
    rewrites(program(methods, FIT.format(f"gpus=1{options}")), without=["share_buffers"], release="1.6.5")


def test_a_checkpoint_by_the_clock_gets_a_todo_under_manual_optimization():
    script = FIT.format("callbacks=[pl.callbacks.ModelCheckpoint(train_time_interval=hour)]")
    leaves_todo(program(GAN.format(""), script), "LC203", "never saves", "1.6.5")
    rewrites(program("", script), release="1.6.5")


def test_a_missing_validation_loader_becomes_an_empty_list():
    rewrites(program(VALIDATES + "\ndef val_dataloader(self):\n    return None"), "def val_dataloader(self): return []")


@pytest.mark.parametrize(
    ("test", "keeps_zeros"), [("self.current_epoch > 2", True), ("x.sum() > 0", True), ("self.hparams.deep", False)]
)
def test_zeros_are_kept_where_a_parameter_may_be_idle(test, keeps_zeros):
    forward = f"def loss(self, x):\n    if {test}:\n        x = self.extra(x)\n    return x"
    assert ("set_to_none=False" in rewrites(program(forward))) == keeps_zeros


@pytest.mark.parametrize(
    ("line", "keeps_zeros"),
    [
        ("if mask is not None:\n            x = self.masked(x, mask)", False),
        ("if x.dim() == 3 and self.training:\n            x = self.flatten(x)", False),
        ("for index in range(3):\n            x = self.blocks[index](x)", False),
        ("if random.random() < self.rate:\n            return x", True),
        ("if mask.any():\n            x = self.masked(x)", True),
        ('if mask == "mean":\n            x = self.pool(x)', False),
        ("x = self.blocks[task](x)", True),
    ],
)
def test_only_a_layer_that_may_skip_a_part_needs_zeros(line, keeps_zeros):
    init = "def __init__(self):\n        self.blocks = nn.ModuleList()"
    forward = f"def forward(self, x, mask, task):\n        {line}\n        return self.last(x)"
    layer = f"class Layer(nn.Module):\n    {init}\n\n    {forward}"
    result, after = migrate(program(script=layer))
    assert ("set_to_none=False" in after) == keeps_zeros
    assert not [each for each in result.notes if "zero_grad" in each]


def test_clipping_is_overridden_only_for_an_optimizer_of_some_parameters():
    fit = "pl.Trainer(gradient_clip_val=1).fit(Model())"
    rewrites(program("", fit), without=["configure_gradient_clipping"])
    rewrites(
        program("def configure_optimizers(self):\n    return Adam(self.head.parameters())", fit), "clip_grad_norm_"
    )
    rewrites(program("", fit), "gradients[-1].norm()", release="0.7.1")


def test_leftover_batches_get_a_step_only_if_they_did():
    fit = "pl.Trainer(accumulate_grad_batches=2).fit(Model())"
    rewrites(program("", fit), "get no step of their own", release="0.8.5")
    rewrites(program("", fit), without=["OldAccumulation"])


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
    for setting in "gradient_clip_val=1", "max_steps=9":
        rewrites(program(MANUAL, FIT.format(setting)), setting, "class Model(OptimizerLoop,", release="1.3.8")


def test_a_manual_step_zeroes_only_where_it_did():
    zeroing = "optimizer.step() optimizer.zero_grad(set_to_none=False)"
    rewrites(program(MANUAL), zeroing, release="1.1.1")
    rewrites(program(MANUAL, FIT.format("enable_pl_optimizer=True")), zeroing, release="1.1.2")
    rewrites(program(MANUAL), without=["zero_grad"], release="1.1.2")


def test_what_two_idle_optimizers_shared_stays_frozen_only_where_it_did():
    three = TWO_OPTIMIZERS.format("").replace("return [", "return [torch.optim.SGD(self.parameters(), 1), ")
    rewrites(program(three), "stays frozen for good", release="1.1.7")
    rewrites(program(three), without=["for good"], release="1.1.8")
    rewrites(program(TWO_OPTIMIZERS.format("")), without=["for good"], release="1.1.7")


def test_schedulers_that_the_trainer_stepped_under_manual_optimization_are_stepped():
    rewrites(program(MANUAL + STEP_LR), "self.lr_schedulers().step()", release="1.2.10")
    rewrites(program(MANUAL + STEP_LR), without=["lr_schedulers"], release="1.3.8")


def test_schedulers_that_waited_for_a_validation_still_do():
    text = program(VALIDATES + STEP_LR, FIT.format("check_val_every_n_epoch=2"))
    for release in "1.2.10", "1.3.1":
        rewrites(text, "if scheduler_is_due(self.trainer, scheduler):", release=release)
    for release in "1.1.7", "1.3.8", "1.4.9":
        rewrites(text, without=["scheduler_is_due"], release=release)


def test_a_module_that_may_have_one_optimizer_or_two_works_with_either():
    optimizers = "def configure_optimizers(self):\n    return [Adam(a), Adam(b)] if self.is_adversarial else Adam(a)"
    step = "def training_step(self, batch, batch_idx, optimizer_idx=0):\n    return self.loss(batch, optimizer_idx)"
    rewrites(program(f"{step}\n\n{optimizers}"), "if len(optimizers) == 1:", release="1.7.7")


def test_accumulating_over_a_stream_takes_a_last_step_only_if_it_did():
    text = program(script="class Rows(IterableDataset):\n    pass\n" + FIT.format("accumulate_grad_batches=2"))
    rewrites(text, "return [OldAccumulation()]", release="1.4.9")
    rewrites(text, without=["OldAccumulation"], release="1.5.10")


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
    rewrites(text, "if scheduler_is_due(", release="1.2.10")


def test_a_monitor_that_only_some_paths_set_is_not_overwritten():
    hook = """
def configure_optimizers(self):
    entry = {"scheduler": ReduceLROnPlateau(self.sgd)}
    if self.classifies:
        entry["monitor"] = "val_acc"
    return [self.sgd], [entry]
"""
    rewrites(program(VALIDATES + hook), 'return with_monitor(([self.sgd], [entry]), "val_loss")')
