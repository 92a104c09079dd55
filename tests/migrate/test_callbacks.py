"""The arguments of checkpoints and early stops."""

import pytest
from migrate.rewriting import (
    VALIDATES,
    fitting,
    leaves_todo,
    migrate,
    program,
    rewrites,
)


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


def test_validations_that_gave_no_checkpoint_matter_only_if_the_best_is_used():
    rewrites(fitting("val_check_interval=0.5"), "val_check_interval=0.5")
    leaves_todo(fitting("val_check_interval=0.5", after="trainer.test()"), "LC301", "first validation")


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
    leaves_todo(fitting(saver, after="Model.load_from_checkpoint('last.ckpt')"), "LC304", "last.ckpt", "1.7.7")
    result, _ = migrate(fitting(saver), "1.7.7")
    assert result.is_switched
    assert any("last.ckpt" in note for note in result.notes)
