"""Hooks, hyperparameters and optimization."""

import pytest
from migrate.rewriting import HEAD, VALIDATES, doubts, program, rewrites

INIT = "def __init__(self, hparams):\n    super().__init__()\n    self.hparams = hparams\n    "
SCHEDULED = "def configure_optimizers(self):\n    optimizer = Adam(self.parameters())\n    return [optimizer], [{}]\n\n"
GAN = """
def training_step(self, batch, batch_idx, optimizer_idx):
    return self.losses[optimizer_idx](batch).mean()

def configure_optimizers(self):
    return [Adam(self.g.parameters()), Adam(self.d.parameters())], [{}]
"""
STEP = "def optimizer_step(self, epoch, batch_nb, opt, index, second_order_closure=None):\n    "


def callback(method):
    return f"{HEAD}class Mine(pl.Callback):\n    {method}\n"


def test_hparams_are_saved_and_read_from_the_copy():
    text = program(INIT + "self.net = Net(hparams.width, **vars(self.hparams))")
    rewrites(
        text, "self.save_hyperparameters(hparams) self.net = Net(self.hparams.width, **self.hparams)", release="0.7.6"
    )


@pytest.mark.parametrize(
    ("methods", "script", "about"),
    [
        ("def reset(self, new):\n    self.hparams = new", "", "Outside the constructor"),
        (INIT, "model = Model(args)\nargs.lr = 1", "becomes a copy"),
        (INIT, "class Config: pass\nModel(Config())", "takes a Namespace"),
        (INIT + "print(self.hparams.items)", "", "hides this entry"),
    ],
)
def test_hparams_that_a_dict_cannot_stand_for_stay(methods, script, about):
    assert "self.hparams = " in doubts(program(methods, script), "LC207", about, release="0.7.6")


def test_loading_is_done_on_the_class_and_reads_a_dict():
    init = "def __init__(self, conf):\n    self.save_hyperparameters(conf)\n    print(conf.width)"
    text = program(init, "pl.Trainer()\nmodel = Model(1)\nmodel.load_from_checkpoint('a')")
    rewrites(text, "type(model).load_from_checkpoint", "print(self.hparams.width)")


def test_the_loader_decorator_goes_unless_its_list_is_used():
    loader = "@pl.data_loader\ndef val_dataloader(self):\n    return load()\n\n"
    rewrites(program(loader), without=["data_loader"], release="0.6.0")
    doubts(program(loader + "def size(self):\n    return len(self.val_dataloader())"), "LC206", "list", release="0.6.0")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("on_epoch_start(self)", "on_train_epoch_start(self)"),
        ("on_batch_start(self, data)", "on_train_batch_start(self, data, batch_idx)"),
        ("on_batch_end(self)", "on_train_batch_end(self, outputs, batch, batch_idx)"),
        ("on_train_batch_end(self, b, i, loader)", "on_train_batch_end(self, outputs, b, i)"),
        ("backward(self, trainer, loss, optimizer, optimizer_idx)", "backward(self, loss)"),
        (
            "transfer_batch_to_device(self, batch, device)",
            "transfer_batch_to_device(self, batch, device, dataloader_idx)",
        ),
        ("tng_dataloader(self)", "train_dataloader(self)"),
        ("setup(self, step)", "setup(self, stage)"),
        ("setup(self, stage=None)", "setup(self, stage=None)"),
        ("training_step(self, batch, batch_idx, optimizer_idx=0)", "training_step(self, batch, batch_idx)"),
    ],
)
def test_a_hook_gets_its_new_name_and_parameters(old, new):
    rewrites(program(f"def {old}:\n    return work()"), f"def {new}: return work()")


def test_a_parameter_that_is_gone_keeps_its_value():
    text = callback("def on_train_batch_start(self, t, m, batch, i, loader):\n        print(loader)")
    rewrites(text, "(self, t, m, batch, i): loader = 0 print(loader)")


def test_a_callback_stays_out_of_the_sanity_check_only_if_it_did():
    text = callback("def on_validation_end(self, trainer, model):\n        save(model)")
    rewrites(text, "if trainer.sanity_checking: return save(model)")
    rewrites(text, without=["sanity"], release="0.10.0")


@pytest.mark.parametrize(
    ("methods", "code", "about", "release"),
    [
        ("def on_batch_end(self):\n    work()", "LC204", "never called", "1.0.8"),
        ("def on_batch_start(self, batch):\n    return -1", "LC204", "after -1", "0.7.6"),
        (
            SCHEDULED.format("StepLR()") + "def on_epoch_end(self):\n    self.decay(self.o.param_groups)",
            "LC204",
            "next epoch's rate",
            "0.9.0",
        ),
        ("def on_before_zero_grad(self, optimizer):\n    self.ema()", "LC205", "now runs before", "0.9.0"),
        ("def configure_optimizers(self):\n    return torch.optim.LBFGS(self.parameters())", "LC205", "LBFGS", "0.9.0"),
        ("def training_step(self, batch, i):\n    return None", "LC205", "After None", "0.10.0"),
        ("on_epoch_end = print", "LC205", "by assignment", "0.9.0"),
        (VALIDATES + "\ndef val_dataloader(self):\n    return None", "LC206", "refuses None", "0.9.0"),
        (STEP + "if batch_nb % 2:\n        opt.step()", "LC205", "on every path", "0.9.0"),
        (STEP + "opt.step()", "LC205", "left the gradients", "0.7.6"),
        (STEP + "opt.step()\n    warm(self.global_step)", "LC205", "one more", "0.9.0"),
        (SCHEDULED.format("ReduceLROnPlateau(optimizer)"), "LC209", "nothing logs", "0.9.0"),
        (GAN.format("") + "\ndef warm(self):\n    self.scale = self.global_step", "LC305", "every optimizer", "0.9.0"),
        (GAN.format("") + "\ndef fix(self):\n    self.g.bias.requires_grad = False", "LC203", "requires_grad", "0.9.0"),
        (GAN.format("*self.made()"), "LC203", "schedulers", "0.9.0"),
    ],
)
def test_a_hook_that_would_act_differently_gets_a_todo(methods, code, about, release):
    doubts(program(methods), code, about, release)


def test_optimizer_step_runs_the_closure():
    rewrites(
        program(STEP + "warm(opt)\n    opt.step()\n    opt.zero_grad()"),
        "warm(opt) opt.step(closure=optimizer_closure) def",
    )
    rewrites(program(STEP + "clip_grad_norm_(opt)\n    opt.step()"), "optimizer_closure): optimizer_closure() # the")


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
    doubts(program(GAN.format(""), "pl.Trainer(gradient_clip_val=1).fit(Model())"), "LC203", "gradient_clip_val")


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
    doubts(program("", fit), "LC301", "last parameter", release="0.7.1")


def test_leftover_batches_get_a_step_only_if_they_did():
    fit = "pl.Trainer(accumulate_grad_batches=2).fit(Model())"
    rewrites(program("", fit), "get no step of their own", release="0.8.5")
    rewrites(program("", fit), without=["optimizer_step"])


def test_a_pretrained_part_is_put_into_training_mode():
    init = "def __init__(self):\n    self.bert = Bert.from_pretrained('a')"
    rewrites(program(init + VALIDATES), "def on_train_start(self): self.train()", "on_validation_model_train")
    rewrites(program(script="model.eval()"), without=["self.train()"])


def test_a_training_mean_stays_plain():
    step = (
        'def training_step(self, batch, i):\n    self.log("a", 1, on_epoch=True)\n    self.log("b", 1)\n    return loss'
    )
    rewrites(program(step), 'on_epoch=True, batch_size=1) self.log("b", 1)', release="1.0.8")


def test_attributes_get_their_new_names():
    method = """
    def report(self, other):
        if self.trainer.use_dp or self.trainer.use_ddp2:
            mean()
        print(self.trainer.proc_rank, not self.use_ddp, self.trainer.get_model(), other.proc_rank)
    """
    wanted = "other): print(self.trainer.global_rank, not (self.trainer.world_size > 1), self.trainer.lightning_module"
    rewrites(program(method), wanted, "other.proc_rank")
    doubts(program("def report(self):\n    print(self.trainer.avg_loss)"), "LC305", "avg_loss")


def test_hparams_are_saved_before_a_loaded_module_reads_them():
    init = INIT.replace("self.hparams", "self.net = Net(hparams.width)\n    self.hparams")
    rewrites(
        program(init, "pl.Trainer()\nModel.load_from_checkpoint('a')"),
        "self.save_hyperparameters(hparams) self.net = Net(self.hparams.width) def",
    )


@pytest.mark.parametrize(
    ("methods", "code", "about"),
    [
        ("def on_validation_end(self):\n    self.reset()", "LC210", "never called"),
        ("def report(self):\n    if self.trainer is None:\n        work()", "LC208", "RuntimeError"),
        ("def report(self):\n    self.logger.experiment[0].add_text()", "LC208", "`loggers`"),
        (
            'def log(self):\n    pass\n\ndef training_step(self, b, i):\n    return {"loss": b, "log": i}',
            "LC101",
            "hides",
        ),
    ],
)
def test_a_name_that_means_something_else_now_gets_a_todo(methods, code, about):
    doubts(program(methods), code, about)


def test_the_sanity_checks_draws_are_kept_only_where_the_run_can_be_repeated():
    methods = "def loss(self, batch):\n    return self(torch.randn(3))\n" + VALIDATES
    script = "pl.seed_everything(1)\npl.Trainer().fit(Model(), DataLoader(data, shuffle={}))"
    rewrites(program(methods, script.format(False)), "torch.set_rng_state")
    rewrites(program(methods, script.format(True)), without=["rng_state"])


@pytest.mark.parametrize(
    ("script", "code", "about"),
    [
        ("setattr(Model, name, print)", "LC205", "attached"),
        ("Model.load_from_checkpoint('old.ckpt')", "LC502", "upgrade-checkpoint"),
        ("pl.Trainer()\nprint(torch.load(path)['hparams'])", "LC502", "no `hparams`"),
        ("pl.Trainer()\nsaved = torch.load(path)\nsaved['callbacks'][key]", "LC502", "state_key"),
        ("pl.Trainer()\ndef read(path):\n    return torch.load(path)\nread(1)['hparams']", "LC502", "no `hparams`"),
        ("pl.Trainer()\ndef show(ckpt):\n    print(ckpt['hparams'])\nshow(torch.load(path))", "LC502", "no `hparams`"),
    ],
)
def test_what_is_done_to_a_module_from_outside(script, code, about):
    doubts(program(script=script), code, about)


def test_another_dict_with_a_checkpoints_keys_is_left_alone():
    rewrites(program(script="pl.Trainer()\ntorch.load(path)\nprint(runs[0]['hparams'], config['callbacks']['early'])"))
