"""The Trainer, its callbacks, its flags and the imports, as 1.1 to 1.9 wrote them."""

import pytest
from migrate.rewriting import VALIDATES, doubts, fitting, migrate, program, rewrites

FLAGGED = """
parser = argparse.ArgumentParser()
{}
args = parser.parse_args()
trainer = pl.Trainer.from_argparse_args(args)
trainer.fit(Model())
"""
DATA = """
class Data(pl.LightningDataModule):
    def __init__(self, hparams, rows: int = 12, shuffle: bool = False):
        super().__init__()
        {}

    def setup(self, stage=None):
        self.train, self.val = random_split(load(), [8, 4])
"""


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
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


@pytest.mark.parametrize(
    ("release", "old", "code", "about"),
    [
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
    doubts(fitting(old), code, about, release)


@pytest.mark.parametrize("release", ["1.5.7", "1.9.5"])
def test_a_resumed_fit_that_asks_for_its_loader_once_more_is_named(release):
    script = "pl.Trainer(reload_dataloaders_every_n_epochs=1).fit(Model(), ckpt_path='a.ckpt')"
    counting = "def train_dataloader(self):\n    self.shard += 1\n    return load(self.shard)"
    doubts(program(counting, script), "LC308", "counts its calls", release)
    result, _ = migrate(program(VALIDATES, script), release)
    assert result.is_switched
    assert any("once more" in note for note in result.notes)


def test_an_early_stop_before_min_epochs_is_taken_back():
    text = fitting("min_epochs=9, callbacks=[pl.callbacks.EarlyStopping('val_loss')]")
    rewrites(text, "def on_train_epoch_start(self): self.trainer.should_stop = False", release="1.5.10")


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        ("1.1.8", 'ModelCheckpoint(filepath="out/")', 'ModelCheckpoint(dirpath="out/", monitor="val_loss")'),
        ("1.2.10", 'ModelCheckpoint(monitor="val_acc")', 'ModelCheckpoint(monitor="val_acc", mode="max")'),
        ("1.2.10", 'EarlyStopping("val_acc")', 'EarlyStopping("val_acc", mode="max")'),
        ("1.3.8", 'EarlyStopping("val_acc")', 'EarlyStopping("val_acc")'),
        ("1.3.8", "ModelCheckpoint(save_top_k=-1, period=2)", "save_top_k=-1, every_n_epochs=2"),
        ("1.5.10", "ModelCheckpoint(every_n_val_epochs=2)", "ModelCheckpoint(every_n_epochs=2)"),
    ],
)
def test_a_monitor_keeps_its_meaning(release, old, new):
    rewrites(fitting(f"callbacks=[pl.callbacks.{old}]"), new, release=release)


def test_a_last_checkpoint_that_would_go_stale_is_a_todo_only_where_it_is_read():
    saver = "callbacks=[pl.callbacks.ModelCheckpoint(monitor='val_loss', save_last=True)]"
    doubts(fitting(saver, after="Model.load_from_checkpoint('last.ckpt')"), "LC304", "last.ckpt", "1.7.7")
    result, _ = migrate(fitting(saver), "1.7.7")
    assert result.is_switched
    assert any("last.ckpt" in note for note in result.notes)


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


def test_a_list_of_loaders_that_is_now_one_loader_gets_a_todo():
    doubts(fitting("", after="print(trainer.val_dataloaders[0])"), "LC305", "not a list", "1.7.7")


@pytest.mark.parametrize("release", ["1.3.8", "1.9.5"])
def test_the_trainers_flags_join_the_parser_that_was_given(release):
    rewrites(
        program(VALIDATES, FLAGGED.format("pl.Trainer.add_argparse_args(parser)")),
        "add_trainer_arguments(parser) args =",
        '"--accelerator"',
        "trainer.fit(Model(), ckpt_path=args.resume_from_checkpoint)",
        release=release,
    )


def test_a_flag_for_resuming_that_cannot_reach_the_fit_is_named():
    script = FLAGGED.format("parser = pl.Trainer.add_argparse_args(parser)").replace(
        "trainer.fit(Model())", "run(trainer)"
    )
    result, after = migrate(program(VALIDATES, script), "1.5.10")
    assert "resume_from_checkpoint" not in after
    assert any("refuses --resume_from_checkpoint" in note for note in result.notes)


def test_a_data_module_gets_the_helpers_that_it_inherited():
    script = DATA.format("pass") + "parser = Data.add_argparse_args(parser)\ndata = Data.from_argparse_args(args)"
    after = rewrites(program(script=script), 'parser.add_argument("--rows", type=int, default=12)', release="1.7.7")
    assert '"--hparams"' not in after


def test_a_data_modules_hparams_get_another_name():
    script = DATA.format("self.hparams = hparams") + "data = Data(args)\nprint(data.hparams.rows, Model().hparams)"
    rewrites(program(script=script), "self.settings = hparams", "data.settings.rows, Model().hparams", release="1.2.10")
    doubts(program(script=f"{script}\nprint(trainer.datamodule.hparams)"), "LC207", "another name", "1.2.10")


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


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        ("1.5.10", "plugins import DDPPlugin as name", "lightning.pytorch.strategies import DDPStrategy as name"),
        ("1.7.7", "utilities.seed import seed_everything as name", "lightning.pytorch import seed_everything as name"),
        ("1.7.7", "profiler import Profiler as name", "lightning.pytorch.profilers import Profiler as name"),
        ("1.7.7", "utilities.apply_func import apply_to_collection as name", "lightning_utilities.core.apply_func"),
        ("1.2.10", "metrics import Metric as name", "from torchmetrics import Metric as name"),
    ],
)
def test_a_moved_name_is_found(release, old, new):
    rewrites(f"from pytorch_lightning.{old}\n\nprint(name)\n", new, release=release)


@pytest.mark.parametrize(
    ("release", "line", "code", "about"),
    [
        ("1.1.8", "print(pl.metrics.Metric)", "LC403", "torchmetrics"),
        ("1.5.10", "import torchmetrics; torchmetrics.Accuracy()", "LC503", "task"),
        ("1.5.10", "from pl_bolts.datamodules import CIFAR10DataModule", "LC402", "pl_bolts"),
        ("1.7.7", "pl.cli.LightningCLI(Model)", "LC301", "flags and files"),
    ],
)
def test_what_today_s_packages_lack_gets_a_todo(release, line, code, about):
    doubts(program(script=line), code, about, release)


def test_settings_move_into_the_call_unless_something_between_may_change_them():
    settings = "options = dict(gpus=args.gpus, callbacks=[pl.callbacks.LearningRateMonitor()])"
    rewrites(fitting("**options", settings), "devices=args.gpus or 1", without=["options"], release="1.5.10")
    doubts(fitting("**options", f"{settings}\nargs.gpus = 2"), "LC301", "cannot be told", "1.5.10")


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
