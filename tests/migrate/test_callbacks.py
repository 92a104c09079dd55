"""The arguments of checkpoints and early stops."""

import inspect

import pytest
from migrate.rewriting import (
    VALIDATES,
    fitting,
    leaves_todo,
    migrate,
    program,
    rewrites,
)
from migrate.running_both import assert_same, toy

from compat.tools.constructs import subclasses
from compat.tools.editing.helpers import stock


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
        ("0.5.3.2", "'out', save_best_only=False", "LegacyModelCheckpoint('out', save_best_only=False)"),
    ],
)
def test_checkpoint_arguments(release, old, new):
    rewrites(program(VALIDATES, f"pl.callbacks.ModelCheckpoint({old})"), new, release=release)


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        ("0.7.1", "'val_acc'", "('val_acc', patience=0, mode=\"max\", check_finite=False)"),
        ("0.9.0", "'val_acc'", "('val_acc', mode=\"min\", check_finite=False)"),
        ("0.7.6", "patience=5", '(patience=2, monitor="val_loss", check_finite=False)'),
        ("1.3.8", "'val_loss', patience=5", "('val_loss', patience=5)"),
    ],
)
def test_early_stopping_arguments(release, old, new):
    rewrites(program(VALIDATES, f"pl.callbacks.EarlyStopping({old})"), f"EarlyStopping{new}", release=release)


def test_an_early_stop_before_min_epochs_is_taken_back():
    text = fitting("min_epochs=9, callbacks=[pl.callbacks.EarlyStopping('val_loss')]")
    rewrites(text, "def on_train_epoch_start(self): self.trainer.should_stop = False", release="1.5.10")


@pytest.mark.parametrize(
    ("release", "old", "new"),
    [
        ("1.1.8", 'ModelCheckpoint(filepath="out/")', 'ModelCheckpoint(dirpath="out/", monitor="val_loss")'),
        ("1.2.10", 'ModelCheckpoint(monitor="val_acc")', 'ModelCheckpoint(monitor="val_acc", mode="max")'),
        ("1.2.10", 'EarlyStopping("val_acc")', 'EarlyStopping("val_acc", mode="max", check_finite=False)'),
        ("1.3.8", 'EarlyStopping("val_acc")', 'EarlyStopping("val_acc")'),
        ("1.3.8", "ModelCheckpoint(save_top_k=-1, period=2)", "save_top_k=-1, every_n_epochs=2"),
        ("1.5.10", "ModelCheckpoint(every_n_val_epochs=2)", "ModelCheckpoint(every_n_epochs=2)"),
    ],
)
def test_a_monitor_keeps_its_meaning(release, old, new):
    rewrites(fitting(f"callbacks=[pl.callbacks.{old}]"), new, release=release)


def test_only_a_last_checkpoint_that_would_go_stale_gets_another_class():
    saver = "callbacks=[pl.callbacks.ModelCheckpoint({}save_last=True)]"
    ranked = fitting(saver.format("monitor='val_loss', "))
    rewrites(ranked, "[ModelCheckpointWithLast(", without=["stand_in"], release="1.7.7")
    rewrites(fitting(saver.format("")), without=["WithLast"], release="1.7.7")
    result, after = migrate(ranked, "1.7.7", is_idiomatic=True)
    assert "WithLast" not in after
    assert any("last.ckpt" in each for each in result.differences)


@pytest.mark.parametrize(
    ("building", "wanted"),
    [
        ("def build():\n    best = ModelCheckpoint(monitor='val_acc')\n    return [best]\nmine = build()", "=mine"),
        ("mine = []\nmine += [ModelCheckpoint(monitor='val_acc')]", "=mine"),
        ("mine = [pl.callbacks.LearningRateMonitor()]", '=[ModelCheckpoint(monitor="val_loss"), *mine]'),
        ("mine = []\nif keep:\n    mine.append(ModelCheckpoint(monitor='val_acc'))", "_options(callbacks=mine)"),
        ("mine = []\nfill(mine)", "_options(callbacks=mine)"),
    ],
)
def test_the_default_checkpoint_is_added_only_where_the_list_has_none(building, wanted):
    text = fitting("callbacks=mine", f"from pytorch_lightning.callbacks import ModelCheckpoint\n{building}")
    rewrites(text, wanted if "options" in wanted else f"callbacks{wanted}", release="1.3.8")


def test_two_checkpoints_that_lightning_2_cannot_tell_apart_get_a_todo():
    savers = "callbacks=[pl.callbacks.ModelCheckpoint('a'), pl.callbacks.ModelCheckpoint('b'{})]"
    leaves_todo(fitting(savers.format("")), "LC304", "one monitor", "1.5.10")
    rewrites(fitting(savers.format(", monitor='val_loss'")), release="1.5.10")


@pytest.mark.parametrize(
    ("release", "base", "member", "name"),
    [
        (
            "0.9.0",
            "ModelCheckpoint",
            "def format_checkpoint_name(self, epoch, metrics): pass",
            "format_checkpoint_name",
        ),
        ("1.4.9", "ModelCheckpoint", "def _is_valid_monitor_key(self, metrics): pass", "_is_valid_monitor_key"),
        ("1.4.9", "ProgressBar", "def show(self): return self._format(1)", "_format"),
        ("0.7.6", "EarlyStopping", "def on_epoch_end(self, trainer, module): return True", "on_epoch_end"),
    ],
)
def test_a_subclass_that_leans_on_the_old_insides_gets_a_todo(release, base, member, name):
    leaves_todo(program(script=f"class Mine(pl.callbacks.{base}):\n    {member}"), "LC307", f"`{name}`", release)


def test_a_plain_subclass_of_a_bar_gets_the_new_names():
    bar = (
        "class Mine(pl.callbacks.ProgressBar):\n    def show(self): self.main_progress_bar.write(self.train_batch_idx)"
    )
    wanted = "self.train_progress_bar.write(self.trainer.fit_loop.epoch_loop.batch_progress.current.processed)"
    rewrites(program(script=bar), "Mine(pl.callbacks.TQDMProgressBar)", wanted, release="1.2.10")


def test_lightning_2_has_the_members_that_subclasses_may_use():
    import lightning.pytorch as pl

    callbacks = pl.callbacks
    built = {
        "ProgressBar": callbacks.TQDMProgressBar(),
        "EarlyStopping": callbacks.EarlyStopping("a"),
        "GradientAccumulationScheduler": callbacks.GradientAccumulationScheduler({0: 1}),
    }
    for name, members in subclasses.KEPT.items():
        assert set(members) - set(dir(built.get(name) or getattr(callbacks, name)())) == set()
    for name, parameters in subclasses.METHODS.items():
        method = getattr(callbacks.ModelCheckpoint, name, None) or getattr(callbacks.EarlyStopping, name)
        assert tuple(inspect.signature(method).parameters)[1:] == parameters


SAVING = "trainer = TRAINER({})\ntrainer.fit(model)\nnote(saved())\n"
SUBCLASSES = """
class Late(EarlyStopping):
    def on_validation_end(self, trainer, pl_module):
        if trainer.current_epoch > 3:
            self._run_early_stopping_check(trainer, pl_module)

class Saver(ModelCheckpoint):
    def on_validation_end(self, trainer, pl_module):
        if trainer.current_epoch > 3:
            super().on_validation_end(trainer, pl_module)

saver = Saver(filepath="out/{epoch}", monitor="val_loss")
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "before", "arguments", "after"),
    [
        ("0.9.0", "", "max_epochs=6, checkpoint_callback=ModelCheckpoint('out/{epoch}', period=2, save_top_k=2)", ""),
        ("0.8.5", "", "max_epochs=4, val_check_interval=0.5, default_root_dir='out'", "trainer.test()"),
        ("1.5.10", "", "max_steps=22, callbacks=[ModelCheckpoint('out', monitor='val_loss', save_last=True)]", ""),
        (
            "1.1.8",
            "options = read({'filepath': 'out/{epoch}', 'monitor': 'val_acc', 'save_top_k': 2, 'prefix': 'a'})",
            "max_epochs=6, checkpoint_callback=ModelCheckpoint(**options)",
            "note(sorted(os.listdir('out')))",
        ),
        (
            "1.3.1",
            "def build():\n    return [ModelCheckpoint('out', monitor='val_acc', mode='max')]",
            "max_epochs=6, default_root_dir='out', callbacks=build()",
            "trainer.test()",
        ),
        ("1.3.8", "", "max_epochs=6, default_root_dir='out', callbacks=read([])", "trainer.test()"),
        ("0.7.6", "", "max_epochs=12, val_check_interval=0.5, min_epochs=2, early_stop_callback=read(True)", ""),
        ("1.2.10", "", "max_epochs=12, callbacks=[EarlyStopping(**read({'monitor': 'val_acc'}))]", ""),
        ("0.9.0", SUBCLASSES, "max_epochs=12, callbacks=[Late(patience=2)], checkpoint_callback=saver", ""),
    ],
)
def test_the_same_weights_are_saved_and_tested_and_the_fit_stops_as_it_did(
    release, before, arguments, after, forks, tmp_path
):
    assert_same(forks, tmp_path, release, toy(release, f"{before}\n{SAVING.format(arguments)}{after}"))


@pytest.mark.slow
def test_a_configuration_names_a_class_that_takes_its_old_arguments(forks, tmp_path):
    script = """
import importlib, yaml
options = yaml.safe_load(open("saver.yaml"))
module, _, name = options.pop("_target_").rpartition(".")
saver = getattr(importlib.import_module(module), name)(**options)
"""
    config = "_target_: pytorch_lightning.callbacks.ModelCheckpoint\ndirpath: out\nmonitor: val_acc\nperiod: 2\n"
    text = toy("1.2.10", script + SAVING.format("max_epochs=5, callbacks=[saver]"))
    assert_same(forks, tmp_path, "1.2.10", text, {"saver.yaml": config})


@pytest.mark.slow
def test_averaging_keeps_the_rate_and_a_callback_keeps_its_state(forks, tmp_path):
    script = """
class Counter(pl.Callback):
    def on_save_checkpoint(self, trainer, pl_module, checkpoint):
        return {"epoch": trainer.current_epoch}

    def on_load_checkpoint(self, trainer, pl_module, state):
        note(state)

TRAINER(max_epochs=2, default_root_dir="out", callbacks=[Counter()]).fit(model)
averaging = pl.callbacks.StochasticWeightAveraging(swa_epoch_start=4)
path = glob.glob("out/**/*.ckpt", recursive=True)[0]
TRAINER(max_epochs=6, callbacks=[Counter(), averaging]).fit(model, ckpt_path=path)
"""
    assert_same(forks, tmp_path, "1.5.10", toy("1.5.10", script, schedulers="StepLR(optimizer, 1, 0.5)"))


@pytest.mark.slow
def test_a_name_that_is_logged_twice_keeps_its_later_value(forks, tmp_path):
    methods = """
    def parts(self, split):
        return {"{}/error".format(split): self.weight.sum() * 2}

    def validation_step(self, batch, batch_idx):
        parts = self.parts("val")
        self.log("val/error", self.weight.sum(), prog_bar=True, on_step=True, on_epoch=True)
        self.log("size", self.weight.sum())
        self.log_dict(parts)
        self.log("size", self.weight.sum() * 3)
    """
    script = """
    trainer = TRAINER(max_epochs=1, checkpoint_callback=False)
    trainer.fit(model)
    note([float(trainer.callback_metrics[name]) for name in ("val/error", "val/error_epoch", "size")])
    """
    text = toy("1.0.8", script, methods=methods).replace("def validation_step", "def unused", 1)
    assert_same(forks, tmp_path, "1.0.8", text)


@pytest.mark.parametrize(("arguments", "wanted"), [("gpus=2, ", "save_without_waiting(trainer, 'a')"), ("", ".save_c")])
def test_a_save_on_one_of_several_ranks_does_not_wait_for_the_others(arguments, wanted):
    saving = "if trainer.global_rank == 0:\n    trainer.save_checkpoint('a')"
    rewrites(fitting(f"{arguments}accelerator='ddp'" if arguments else "", after=saving), wanted, release="1.2.10")


@pytest.mark.parametrize(
    "saving",
    [
        "if trainer.is_global_zero:\n    trainer.save_checkpoint(filepath='a')",
        "def save(trainer):\n    if trainer.global_rank:\n        return\n    trainer.save_checkpoint(filepath='a')",
        "def save(trainer):\n    trainer.save_checkpoint(filepath='a')\nif trainer.is_global_zero:\n    save(trainer)",
    ],
)
def test_each_way_to_save_on_one_rank_is_seen(saving):
    text = fitting("gpus=2, accelerator='ddp'", after=saving)
    rewrites(text, "save_without_waiting(trainer, filepath='a')", release="1.2.10")


@pytest.mark.slow
def test_the_first_of_two_ranks_saves_by_itself(forks, tmp_path):
    methods = """
    def on_train_epoch_end(self):
        if self.global_rank == 0:
            save_without_waiting(self.trainer, f"out/{self.current_epoch}.ckpt")
    """
    script = """
    from datetime import timedelta
    strategy = pl.strategies.DDPStrategy(start_method="fork", timeout=timedelta(seconds=60))
    TRAINER(max_epochs=2, accelerator="cpu", devices=2, strategy=strategy, enable_checkpointing=False).fit(model)
    assert saved() == [5, 10], saved()
    """
    text = toy("1.9.5", script, methods=methods).replace("pytorch_lightning", "lightning.pytorch")
    (tmp_path / "train.py").write_text(stock("trainer_state") + text)
    forks.run(tmp_path / "train.py")


def test_pruning_and_freezing_keep_what_they_did_to_the_weights():
    script = """
    class Thaw(pl.callbacks.BaseFinetuning):
        def freeze_before_training(self, module):
            self.freeze(module.backbone, train_bn=False)

        def finetune_function(self, module, epoch, optimizer, opt_idx):
            pass

    pl.callbacks.ModelPruning("l1_unstructured")
    """
    wanted = "freeze_parameters(module.backbone, train_bn=False)", "opt_idx=0)", "use_lottery_ticket_hypothesis=False"
    rewrites(program(script=script), *wanted, release="1.5.10")
    rewrites(program(script=script), without=["freeze_parameters"], release="1.8.6")


def test_a_monitor_that_the_old_run_never_saw_either_needs_no_person():
    rewrites(program(VALIDATES, "pl.callbacks.EarlyStopping('other')"), "LegacyEarlyStopping('other')", release="0.6.0")
    named = VALIDATES + "\ndef names(self):\n    return {'other': 1}"
    leaves_todo(program(named, "pl.callbacks.EarlyStopping('other')"), "LC307", "nothing logs")


@pytest.mark.slow
def test_the_default_checkpoint_keeps_the_last_epoch_where_its_metric_turns_out_to_be_missing(forks, tmp_path):
    text = toy("1.1.8", SAVING.format("max_epochs=3, default_root_dir='out'"))
    text = text.replace("return loader(1)", "return [loader(1), loader(1)]", 1)  # each name gets a suffix
    text = text.replace(
        "def validation_step(self, batch, batch_idx)", "def validation_step(self, batch, batch_idx, loader)"
    )
    assert_same(forks, tmp_path, "1.1.8", text)
