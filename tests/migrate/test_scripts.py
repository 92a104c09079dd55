"""The Trainer, its callbacks, its flags and the imports."""

import pytest
from migrate.rewriting import VALIDATES, doubts, fitting, migrate, program, rewrites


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
    ],
)
def test_a_trainer_argument_or_default_is_kept(release, old, new):
    rewrites(fitting(old), new, release=release)


@pytest.mark.parametrize(
    ("release", "old", "about"),
    [
        ("0.9.0", 'gpus=2, distributed_backend="dp"', "no dp"),
        ("0.7.1", "gpus=2", "meant dp"),
        ("0.9.0", "**options", "cannot be told"),
        ("0.9.0", "checkpoint_callback=make()", "cannot be told"),
        ("0.9.0", "auto_lr_find=True", "Tuner"),
        ("0.9.0", "overfit_batches=2", "overfits"),
        ("0.9.0", "resume_from_checkpoint='a.ckpt'", "upgrade-checkpoint"),
        ("0.9.0", "early_stop_callback=True, min_epochs=9", "min_epochs"),
        ("0.8.5", "accumulate_grad_batches=2, val_check_interval=3", "half-accumulated"),
        ("0.5.3.2", "", "passed over"),
        ("0.5.3.2", "early_stop_callback=None, train_percent_check=0.5", "one batch more"),
        ("0.7.6", "limit_train_batches=3", "ignored"),
    ],
)
def test_a_trainer_argument_that_cannot_be_kept_gets_a_todo(release, old, about):
    assert f"pl.Trainer({old})" in doubts(fitting(old), "LC301", about, release)


def test_a_callback_that_may_be_absent_stays_optional():
    before = "saver = pl.callbacks.ModelCheckpoint() if keep else None"
    rewrites(fitting("checkpoint_callback=saver", before), "enable_checkpointing=bool(saver)", "*filter(None, [saver])")


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        (
            "0.9.0",
            '"out/{epoch}-{val_acc}", "val_acc"',
            'dirpath="out", filename="{epoch}-{val_acc}", monitor="val_acc", mode="max"',
        ),
        ("0.9.0", "filepath=folder, period=0, prefix='a_'", 'dirpath=folder, filename="a_{epoch}", monitor="val_loss"'),
        ("0.9.0", "filepath=root + '/{epoch}'", "filename=os.path.basename(root + '/{epoch}')"),
        ("0.10.0", "period=2", "every_n_epochs=2"),
        ("0.5.3.2", "'out', save_best_only=False", "save_top_k=-1"),
    ],
)
def test_checkpoint_arguments(release, old, new):
    rewrites(program(VALIDATES, f"pl.callbacks.ModelCheckpoint({old})"), new, release=release)


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        ("0.7.1", "'val_acc'", "('val_acc', patience=0, mode=\"max\")"),
        ("0.9.0", "'val_acc'", "('val_acc', mode=\"min\")"),
        ("0.7.6", "patience=5", '(patience=2, monitor="val_loss")'),
        ("0.9.0", "'val_loss', patience=5", "('val_loss', patience=5)"),
    ],
)
def test_early_stopping_arguments(release, old, new):
    rewrites(program(VALIDATES, f"pl.callbacks.EarlyStopping({old})"), f"EarlyStopping{new}", release=release)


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
    doubts(program(VALIDATES, script), code, about, release="0.7.6")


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


def test_a_scripts_own_flags_reach_the_trainer():
    script = """
    parser.add_argument("--gradient_clip_val", type=float, default=0.5)
    parser.add_argument("--strategy")
    args = parser.parse_args()
    pl.Trainer.from_argparse_args(args, max_epochs=2)
    """
    rewrites(
        program(script=script), "gradient_clip_val=args.gradient_clip_val, max_epochs=2", without=["args.strategy"]
    )


def test_the_trainers_flags_keep_their_old_names():
    script = "parser = pl.Trainer.add_argparse_args(parser)\npl.Trainer.from_argparse_args(parser.parse_args())"
    declared = 'parser.add_argument("--row_log_interval", type=int, default=50)'
    rewrites(program(script=script), declared, "args = parser.parse_args()", "log_every_n_steps=args.row_log_interval")


def test_loggers_keep_their_folder():
    rewrites(program(script="pl.loggers.TensorBoardLogger('a')"), "('a', name=\"default\")")
    rewrites(
        program(script="pl.loggers.TestTubeLogger('a', 'b', debug=True)"), "pl.loggers.TensorBoardLogger('a', 'b')"
    )
    doubts(program(script="pl.loggers.TestTubeLogger('a').experiment.tag({})"), "LC404", "SummaryWriter")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "from pytorch_lightning import (\n    Trainer,  # ours\n)\n",
            "from lightning.pytorch import (\n    Trainer,  # ours\n)\n",
        ),
        (
            "from pytorch_lightning.core.lightning import LightningModule\n",
            "from lightning.pytorch import LightningModule\n",
        ),
        ("from pytorch_lightning import Callback, TrainResult\n", "from lightning.pytorch import Callback\n"),
        (
            "from pytorch_lightning.callbacks import LearningRateLogger\nLearningRateLogger()\n",
            "from lightning.pytorch.callbacks import LearningRateMonitor\nLearningRateMonitor()\n",
        ),
        (
            "import pytorch_lightning as p\np.logging.WandbLogger\n",
            "import lightning.pytorch as p\np.loggers.WandbLogger\n",
        ),
        ("from pytorch_lightning import logging\n", "from lightning.pytorch import loggers as logging\n"),
        ("import pytorch_lightning_extras\n", "import pytorch_lightning_extras\n"),
    ],
)
def test_imports(old, new):
    assert migrate(old)[1] == new


def test_what_is_written_for_lightning_2_already_stays():
    rewrites(fitting('accelerator="gpu", devices=2'), 'accelerator="gpu", devices=2', without=['"cpu"'])
    rewrites(program(script="import lightning.pytorch as new\nnew.Trainer()"), "new.Trainer()")


def test_switches_whose_values_changed():
    rewrites(
        fitting("profiler=n == 1, deterministic=True"), 'profiler="simple" if (n == 1) else None, deterministic="warn"'
    )


def test_validations_that_gave_no_checkpoint_matter_only_if_the_best_is_used():
    rewrites(fitting("val_check_interval=0.5"), "val_check_interval=0.5")
    doubts(fitting("val_check_interval=0.5", after="trainer.test()"), "LC301", "first validation")


def test_a_removed_library_name_becomes_its_twin():
    script = "import collections\nimport numpy as np\nprint(np.int, np.NaN, collections.Mapping, torch.int)"
    rewrites(program(script=script), "import collections.abc", "print(int, np.nan, collections.abc.Mapping, torch.int)")
    doubts(program(script=f"{script}\nint = 3"), "LC501", "numpy.int")
