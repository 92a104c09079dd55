"""The Trainer's arguments, and the calls of `fit` and its like."""

import pytest
from migrate.rewriting import (
    DATA,
    VALIDATES,
    fitting,
    leaves_todo,
    migrate,
    program,
    rewrites,
)


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        ("0.9.0", "", 'accelerator="cpu"'),
        ("0.9.0", 'gpus="0"', 'accelerator="gpu", devices=[0]'),
        ("0.9.0", "gpus=args.gpus", 'accelerator="gpu" if args.gpus else "cpu", devices=args.gpus or 1'),
        ("0.9.0", 'gpus=2, distributed_backend="ddp"', 'devices=2, strategy="ddp_find_unused_parameters_true"'),
        ("0.7.6", "use_amp=True, amp_level='O1'", 'precision="16-mixed"'),
        ("0.7.6", "val_percent_check=1", "limit_val_batches=1.0"),
        ("0.7.6", "max_nb_epochs=3", "max_epochs=3"),
        ("0.7.6", "", "log_every_n_steps=10"),
        ("0.7.6", "early_stop_callback=True", 'EarlyStopping(monitor="val_loss", patience=1)'),
        ("0.6.0", "", 'EarlyStopping(monitor="val_loss", patience=3)'),
        ("0.7.6", "", 'ModelCheckpoint(filename="{epoch}", monitor="val_loss")'),
        ("0.9.0", "", 'ModelCheckpoint(filename="{epoch}", monitor="loss")'),
        ("0.7.6", "accumulate_grad_batches={2: 4}", "GradientAccumulationScheduler({1: 4})"),
        ("0.9.0", "max_steps=5", "max_epochs=1000"),
        ("0.9.0", "max_steps=args.steps", "max_steps=args.steps or -1"),
        ("0.9.0", "profiler=True, weights_summary=None", 'profiler="simple", enable_model_summary=False'),
        (
            "0.9.0",
            "checkpoint_callback=False, callbacks=mine, progress_bar_refresh_rate=5",
            "(refresh_rate=5), *(mine or [])]",
        ),
        ("0.9.0", "**dict(row_log_interval=3)", "log_every_n_steps=3"),
        ("1.9.5", "devices=2", 'accelerator="cpu", devices=2, strategy="ddp_spawn_find_unused_parameters_true"'),
        ("1.4.9", 'gpus="1"', 'accelerator="gpu", devices=[1]'),
        ("1.5.10", 'gpus="0"', 'Trainer(accelerator="cpu")'),
        ("1.3.8", 'gpus=2, accelerator="ddp"', 'devices=2, strategy="ddp_find_unused_parameters_true"'),
        ("1.7.7", 'gpus=2, strategy="ddp_find_unused_parameters_false"', 'devices=2, strategy="ddp"'),
        ("1.7.7", 'accelerator="gpu", devices=n, strategy="ddp" if n > 1 else None', 'if n > 1 else "auto"'),
        ("1.7.7", 'accelerator="gpu", devices=1, strategy="dp"', 'Trainer(accelerator="gpu", devices=1)'),
        (
            "1.4.9",
            'gpus=2, accelerator="ddp", plugins=[pl.plugins.DDPPlugin(find_unused_parameters=False, num_nodes=1)]',
            "strategy=pl.strategies.DDPStrategy(find_unused_parameters=False)",
        ),
        ("1.8.6", "gpus=2, strategy=pl.strategies.DDPStrategy()", "DDPStrategy(find_unused_parameters=True)"),
        ("1.8.6", 'precision="bf16"', 'precision="bf16-mixed"'),
        ("1.3.8", "", 'ModelCheckpoint(monitor="val_loss")'),
        ("1.5.10", "checkpoint_callback=keep", "enable_checkpointing=keep"),
        ("1.4.9", "deterministic=True", 'deterministic="warn"'),
        ("1.4.9", "terminate_on_nan=True", "def on_before_backward(self, loss): if not loss.isfinite().all():"),
        ("1.7.7", "track_grad_norm=2", "self.log_dict(grad_norm(self, 2))"),
        ("1.1.8", "max_steps=5", "max_epochs=1000"),
        ("1.5.10", "auto_lr_find=True, move_metrics_to_cpu=True", 'Trainer(accelerator="cpu")'),
        ("1.5.10", 'resume_from_checkpoint="a.ckpt"', 'trainer.fit(model, ckpt_path="a.ckpt")'),
        ("1.5.10", "accumulate_grad_batches=2, val_check_interval=3", "def on_validation_start(self): self.zero_grad("),
    ],
)
def test_a_trainer_argument_or_default_is_kept(release, old, new):
    rewrites(fitting(old), new, release=release)


@pytest.mark.parametrize(
    ("release", "old", "code", "about"),
    [
        ("0.9.0", 'gpus=2, distributed_backend="dp"', "LC301", "no dp"),
        ("0.7.1", "gpus=2", "LC301", "meant dp"),
        ("0.9.0", "**options", "LC301", "cannot be told"),
        ("0.9.0", "checkpoint_callback=make()", "LC301", "cannot be told"),
        ("0.9.0", "auto_lr_find=True", "LC301", "Tuner"),
        ("0.9.0", "overfit_batches=2", "LC301", "overfits"),
        ("0.9.0", "resume_from_checkpoint='a.ckpt'", "LC301", "upgrade-checkpoint"),
        ("0.9.0", "early_stop_callback=True, min_epochs=9", "LC301", "min_epochs"),
        ("0.8.5", "accumulate_grad_batches=2, val_check_interval=3", "LC301", "half-accumulated"),
        ("0.5.3.2", "", "LC301", "passed over"),
        ("0.5.3.2", "early_stop_callback=None, train_percent_check=0.5", "LC301", "one batch more"),
        ("0.7.6", "limit_train_batches=3", "LC301", "ignored"),
        ("1.7.7", 'gpus=2, strategy="dp"', "LC301", "no dp"),
        ("1.7.7", 'gpus=2, strategy="ddp_sharded"', "LC301", "`strategy`"),
        ("1.3.8", 'gpus=2, plugins="deepspeed"', "LC301", "plugin"),
        ("1.5.10", "terminate_on_nan=is_careful", "LC301", "not finite"),
        ("1.5.10", "stochastic_weight_avg=True", "LC301", "swa_lrs"),
        ("1.5.10", "callbacks=[pl.callbacks.StochasticWeightAveraging()]", "LC307", "swa_lrs"),
        ("1.7.7", "multiple_trainloader_mode='min_size'", "LC301", "CombinedLoader"),
        ("1.2.5", "min_epochs=9, callbacks=[pl.callbacks.EarlyStopping('val_loss')]", "LC307", "min_epochs"),
        ("1.1.1", "resume_from_checkpoint='a.ckpt'", "LC308", "momentum"),
        ("1.9.5", "max_steps=9, resume_from_checkpoint='a.ckpt'", "LC308", "another batch"),
    ],
)
def test_a_trainer_argument_that_cannot_be_kept_gets_a_todo(release, old, code, about):
    after = leaves_todo(fitting(old), code, about, release)
    assert f"pl.Trainer({old})" in after


@pytest.mark.parametrize(
    ("script", "code", "about"),
    [
        ("pl.callbacks.ModelCheckpoint(period=2)", "LC304", "every_n_epochs"),
        ("pl.callbacks.ModelCheckpoint(monitor='f1')", "LC304", "nothing logs"),
        ("pl.Trainer(callbacks=[pl.callbacks.EarlyStopping()])", "LC307", "never let it stop"),
        ("class Mine(pl.callbacks.ModelCheckpoint): pass", "LC307", "Port this class"),
        ("class Mine(pl.loggers.LightningLoggerBase): pass", "LC306", "`log_metrics`"),
        ("trainer = pl.Trainer()\ntrainer.fit(a)\ntrainer.fit(a)", "LC308", "second fit"),
        ("pl.Trainer.from_argparse_args(load())", "LC302", "cannot be told"),
        ("from pytorch_lightning.metrics import Accuracy\nAccuracy()", "LC403", "torchmetrics"),
        ("make('pytorch_lightning.callbacks')", "LC402", "old package"),
    ],
)
def test_what_needs_a_person(script, code, about):
    leaves_todo(program(VALIDATES, script), code, about, release="0.7.6")


def test_a_new_trainer_may_fit_again():
    rewrites(fitting("", after="trainer = pl.Trainer()\ntrainer.fit(model)"))


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        ("0.7.6", "trainer.test()", "trainer.test(model)"),
        ("0.9.0", "trainer.test()", 'trainer.test(ckpt_path="best")'),
        ("0.9.0", "trainer.test(ckpt_path=None)", "trainer.test(ckpt_path=None, model=model)"),
        ("0.8.5", "scores = trainer.test(model, test_dataloaders=a)", "trainer.test(model, dataloaders=a)[0]"),
        ("0.9.0", "other.test(test_dataloaders=a)", "other.test(test_dataloaders=a)"),
    ],
)
def test_a_test_uses_the_same_weights(release, old, new):
    rewrites(fitting("", after=old), new, release=release)


def test_switches_whose_values_changed():
    rewrites(
        fitting("profiler=n == 1, deterministic=True"), 'profiler="simple" if (n == 1) else None, deterministic="warn"'
    )


@pytest.mark.parametrize(
    ("release", "arguments"),
    [
        ("1.5.10", "accelerator='gpu', devices=1, deterministic=True, gradient_clip_val=1.0, max_steps=5"),
        ("1.7.7", "accelerator='cpu', check_val_every_n_epoch=None, val_check_interval=9, profiler=args.profiler"),
        ("1.9.5", "accelerator='auto', min_epochs=9, callbacks=[pl.callbacks.EarlyStopping('val_acc')]"),
        ("1.8.6", "accelerator='cpu', callbacks=[pl.callbacks.ModelCheckpoint(**config.saving)]"),
        ("1.6.5", "accelerator='cpu', logger=pl.loggers.TensorBoardLogger('logs')"),
        ("1.4.9", "accelerator='cpu', callbacks=[pl.callbacks.ModelCheckpoint('out', monitor='val_acc')]"),
    ],
)
def test_code_that_means_the_same_in_lightning_2_only_gets_the_new_import(release, arguments):
    text = fitting(arguments)
    assert rewrites(text, release=release) == text.replace("pytorch_lightning", "lightning.pytorch")


@pytest.mark.parametrize("release", ["1.5.7", "1.9.5"])
def test_a_resumed_fit_that_asks_for_its_loader_once_more_is_named(release):
    script = "pl.Trainer(reload_dataloaders_every_n_epochs=1).fit(Model(), ckpt_path='a.ckpt')"
    counting = "def train_dataloader(self):\n    self.shard += 1\n    return load(self.shard)"
    leaves_todo(program(counting, script), "LC308", "counts its calls", release)
    result, _ = migrate(program(VALIDATES, script), release)
    assert result.is_switched
    assert any("once more" in note for note in result.notes)


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        ("1.3.8", "trainer.validate(model, val_dataloaders=rows)", "trainer.validate(model, dataloaders=rows)"),
        ("1.4.9", "trainer.test(ckpt_path=None)", "trainer.test(ckpt_path=None, model=model)"),
        ("1.5.10", "trainer.test(ckpt_path=None)", "trainer.test(ckpt_path=None)"),
        ("1.5.10", "trainer.test(model, ckpt_path='best')", "trainer.test(model, ckpt_path='best')"),
        ("1.3.8", "trainer.predict(dataloaders=rows)", "trainer.predict(dataloaders=rows, model=model)"),
        ("1.6.5", "trainer.fit(model)", "trainer.fit(model) trainer.fit(model)"),
        ("1.5.10", "print(trainer.lr_schedulers[0]['scheduler'])", "trainer.lr_scheduler_configs[0].scheduler"),
        ("1.5.10", "print(trainer.train_dataloader.loaders)", "print(trainer.train_dataloader)"),
    ],
)
def test_a_call_of_the_trainer_keeps_its_meaning(release, old, new):
    rewrites(fitting("", after=old), new, release=release)


def test_a_data_module_that_the_script_has_set_up_is_not_split_anew():
    script = DATA.format("pass") + "data = Data(args)\ndata.setup()"
    rewrites(program(script=script), "if stage in self.stages_set_up or None in self.stages_set_up:", release="1.5.10")
    rewrites(program(script=script), without=["stages_set_up"], release="1.6.5")
    rewrites(program(script=DATA.format("pass") + "setup(name='package')"), without=["stages_set_up"], release="0.9.0")


def test_a_loader_that_a_data_module_lent_to_the_module_is_asked_of_the_data_module():
    text = program(
        "def steps(self):\n    return len(self.train_dataloader())", "pl.Trainer().fit(Model(), datamodule=d)"
    )
    rewrites(text, "len(self.trainer.datamodule.train_dataloader())", release="1.3.8")


def test_settings_move_into_the_call_unless_something_between_may_change_them():
    settings = "options = dict(gpus=args.gpus, callbacks=[pl.callbacks.LearningRateMonitor()])"
    rewrites(fitting("**options", settings), "devices=args.gpus or 1", without=["options"], release="1.5.10")
    leaves_todo(fitting("**options", f"{settings}\nargs.gpus = 2"), "LC301", "cannot be told", "1.5.10")


@pytest.mark.parametrize(
    ("arguments", "strategy"),
    [
        ("gpus=-1", '"ddp_spawn_find_unused_parameters_true" if torch.cuda.device_count() > 1 else "auto"'),
        (
            'gpus=-1, accelerator="ddp_spawn"',
            '"ddp_spawn_find_unused_parameters_true" if torch.cuda.device_count() > 1',
        ),
        ('gpus=-1, accelerator="ddp"', '"ddp_find_unused_parameters_true",'),
    ],
)
def test_all_gpus_may_be_one(arguments, strategy):
    rewrites(fitting(arguments), f"strategy={strategy}", release="1.2.10")


def test_a_path_to_resume_from_moves_to_fit_only_if_it_is_still_the_same():
    script = "trainer = pl.Trainer(resume_from_checkpoint=path)\n{}\ntrainer.fit(Model())"
    rewrites(program(script=script.format("")), "ckpt_path=path", release="1.5.10")
    leaves_todo(program(script=script.format("path = None")), "LC308", "as ckpt_path", "1.5.10")


@pytest.mark.parametrize("keyword", ["train_dataloader", "train_dataloaders"])
def test_a_loader_replaced_the_modules_method_under_either_keyword(keyword):
    reads = "def on_train_start(self):\n    self.size = len(self.train_dataloader())"
    text = program(f"def train_dataloader(self): ...\n{reads}", f"pl.Trainer().fit(Model(), {keyword}=loader)")
    leaves_todo(text, "LC308", "no longer replace", "1.4.9")
