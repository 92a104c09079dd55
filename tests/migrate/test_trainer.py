"""The Trainer's arguments, and the calls of `fit` and its like."""

from pathlib import Path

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

from compat.diagnostics import RULES
from compat.releases import find_release
from compat.tools.analysis.sources import Source
from compat.tools.migrate import plan


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        ("0.9.0", "", 'accelerator="cpu"'),
        ("0.9.0", 'gpus="0"', 'accelerator="gpu", devices=[0]'),
        ("0.9.0", "gpus=args.gpus", "**device_arguments(gpus=args.gpus)"),
        ("0.9.0", "gpus=int(torch.cuda.is_available())", 'if int(torch.cuda.is_available()) else "cpu"'),
        ("0.9.0", 'gpus=2, distributed_backend="ddp"', 'devices=2, strategy="ddp_find_unused_parameters_true"'),
        ("0.7.6", "use_amp=True, amp_level='O1'", 'precision="16-mixed"'),
        ("0.7.6", "val_percent_check=1", "limit_val_batches=1.0"),
        ("0.7.6", "max_nb_epochs=3", "max_epochs=3"),
        ("0.7.6", "", "log_every_n_steps=10"),
        ("0.7.6", "early_stop_callback=True", 'EarlyStopping(monitor="val_loss", patience=1'),
        ("0.6.0", "", 'EarlyStopping(monitor="val_loss", patience=3'),
        ("0.7.6", "", 'ModelCheckpoint(filename="{epoch}", monitor="val_loss")'),
        ("0.9.0", "", 'ModelCheckpoint(filename="{epoch}", monitor="loss")'),
        ("0.7.6", "accumulate_grad_batches={2: 4}", "GradientAccumulationScheduler({1: 4})"),
        ("0.9.0", "max_steps=5", "max_epochs=1000"),
        ("0.9.0", "max_steps=args.steps", "max_steps=args.steps or -1"),
        ("0.9.0", "profiler=True, weights_summary=None", 'profiler="simple", enable_model_summary=False'),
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
        ("1.5.10", "checkpoint_callback=keep", "enable_checkpointing=bool(keep)"),
        ("1.4.9", "deterministic=True", "torch.backends.cudnn.deterministic = True trainer ="),
        (
            "1.4.9",
            "gpus=1 if torch.cuda.is_available() else None, logger=own if logs else None",
            'accelerator="gpu" if torch.cuda.is_available() else "cpu", devices=1, logger=own if logs else False',
        ),
        ("1.4.9", "terminate_on_nan=True", "callbacks=[StopOnNaN()]"),
        ("1.7.7", "track_grad_norm=2", "callbacks=[LogGradientNorms(2)]"),
        ("1.7.7", 'gpus=2, strategy="ddp_sharded"', 'devices=2, strategy="ddp_find_unused_parameters_true"'),
        ("1.5.10", "max_steps=args.steps", "max_steps=-1 if args.steps is None else args.steps"),
        ("1.4.9", "deterministic=ask()", 'deterministic="warn" if ask() else False'),
        ("0.7.3", "", "StopOnNaN()"),
        ("1.7.7", "overfit_batches=2", "Trainer(overfit_batches=2,"),
        ("1.5.10", "stochastic_weight_avg=True", "callbacks=[LegacyWeightAveraging("),
        (
            "1.4.9",
            "gpus=2, plugins=pl.plugins.DDPSpawnPlugin()",
            'strategy=DDPStrategy(start_method="spawn", find_unused_parameters=True)',
        ),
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
        ("0.7.1", "gpus=2", "LC301", "no dp"),
        ("0.9.0", "auto_lr_find=True", "LC301", "Tuner"),
        ("0.5.3.2", "early_stop_callback=None, train_percent_check=0.5", "LC301", "one batch more"),
        ("1.7.7", 'gpus=2, strategy="ddp_sharded", gradient_clip_val=1', "LC301", "own share"),
        ("1.7.7", 'gpus=2, strategy="dp"', "LC301", "no dp"),
        ("1.3.8", 'gpus=2, plugins="deepspeed"', "LC301", "deepspeed"),
        ("1.2.5", "min_epochs=9, callbacks=[pl.callbacks.EarlyStopping('val_loss')]", "LC307", "min_epochs"),
    ],
)
def test_a_trainer_argument_that_cannot_be_kept_gets_a_todo(release, old, code, about):
    after = leaves_todo(fitting(old), code, about, release)
    assert f"pl.Trainer({old})" in after


@pytest.mark.parametrize(
    ("script", "code", "about"),
    [
        ("pl.Trainer(callbacks=[pl.callbacks.EarlyStopping()])", "LC307", "never let an EarlyStopping"),
        ("make('pytorch_lightning.callbacks')", "LC402", "Write its path"),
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
    rewrites(fitting("profiler=n == 1, deterministic=True"), 'profiler="simple" if (n == 1) else None,')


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
    rewrites(fitting("**options", settings), "(gpus=args.gpus)", without=["options ="], release="1.5.10")
    rewrites(fitting("**options", f"{settings}\nargs.gpus = 2"), "trainer_arguments(**options)", release="1.5.10")


@pytest.mark.parametrize(
    ("arguments", "strategy"),
    [
        ("gpus=-1", '"ddp_spawn_find_unused_parameters_true" if torch.cuda.device_count() > 1 else "auto"'),
        ('gpus=-1, accelerator="ddp_spawn"', '"ddp_spawn_find_unused_parameters_true",'),
        ('gpus=-1, accelerator="ddp"', '"ddp_find_unused_parameters_true",'),
    ],
)
def test_all_gpus_may_be_one(arguments, strategy):
    rewrites(fitting(arguments), f"strategy={strategy}", release="1.2.10")


@pytest.mark.parametrize("argument", ["overfit_pct", "train_percent_check", "limit_train_batches"])
def test_a_share_of_the_batches_needs_no_person(argument):
    """0.7.6 had no `limit_train_batches`, and took it without effect."""
    result, after = migrate(f"import pytorch_lightning as pl\n\ntrainer = pl.Trainer({argument}=0.1)\n", "0.7.6")
    assert result.is_switched
    assert ("0.1" not in after) == any("ignored" in note for note in result.notes) == argument.startswith("limit")


def test_an_argument_that_a_guessed_release_ignored_is_not_dropped():
    source = Source(Path("model.py"), fitting("limit_train_batches=3").encode())
    result = plan([source], find_release("0.7.6"), set(RULES), is_guess=True)
    assert any("--release" in each.message for each in result.left)


def test_a_flag_that_cannot_be_kept_is_refused_when_it_is_given():
    script = 'parser.add_argument("--tune", action="store_true")\nargs = parser.parse_args()'
    text = fitting("auto_lr_find=args.tune", script)
    rewrites(text, 'if args.tune: raise ValueError( "`auto_lr_find` is on.')
    leaves_todo(text.replace("args = ", "parser.set_defaults(tune=True)\nargs = "), "LC301", "Tuner")


def test_preparing_data_on_one_node_moves_to_the_data_module():
    data = DATA.format("self.rows = rows") + "\n    def prepare_data(self):\n        download()\n"
    text = fitting("prepare_data_per_node=False", data)
    rewrites(text, "super().__init__() self.prepare_data_per_node = False self.rows = rows", release="1.1.8")


def test_a_checkpoint_plugin_takes_the_keywords_that_it_is_now_given():
    plugin = "class Files(pl.plugins.CheckpointIO):\n    def load_checkpoint(self, path, storage_options=None): ..."
    wanted = "load_checkpoint(self, path, storage_options=None, weights_only=None)", "plugins=Files()"
    rewrites(fitting("plugins=Files()", plugin), *wanted, release="1.6.5")


def test_a_missing_seed_is_still_drawn():
    flag = 'parser.add_argument("--seed", type=int)\n'
    rewrites(program(script="pl.seed_everything()"), "pl.seed_everything(seed_or_random())")
    rewrites(program(script=f"{flag}pl.seed_everything(args.seed)"), "pl.seed_everything(seed_or_random(args.seed))")
    rewrites(program(script=f"{flag}if args.seed:\n    pl.seed_everything(args.seed)"), without=["seed_or_random"])


def test_the_comments_of_a_dict_and_of_merged_arguments_stay_where_they_belong():
    script = """
    # the paper's settings
    options = dict(
        gpus=count,
        max_epochs=3,  # no more
        # faster than spawning
        distributed_backend="ddp",
    )
    trainer = pl.Trainer(**options)
    """
    wanted = "max_epochs=3, # no more # faster than spawning **device_arguments(gpus=count, distributed_backend="
    rewrites(program(script=script), "# the paper's settings trainer = pl.Trainer(", wanted)


@pytest.mark.parametrize(
    ("default", "passed", "is_several"),
    [("[0, 1]", "", True), ("1", "2", True), ("1", "0", False), ("-1", "", False)],
)
def test_dp_needs_a_person_only_on_several_gpus(default, passed, is_several):
    script = f"def train(gpus={default}):\n    pl.Trainer(gpus=gpus, distributed_backend='dp')\ntrain({passed})"
    assert migrate(program(script=script))[0].is_switched != is_several


def test_a_setting_that_needs_a_callback_is_not_lost_with_the_list_of_callbacks():
    leaves_todo(fitting("overfit_batches=2", after="trainer.callbacks = []"), "LC301", "would drop", "1.5.10")
