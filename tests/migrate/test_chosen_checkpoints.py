"""Which checkpoints a fit saves between optimizer steps and in a dev run, and a test that finds none."""

import pytest
from migrate.rewriting import fitting, rewrites
from migrate.running_both import assert_same, notes_of_both, toy

BETWEEN_STEPS = "max_epochs=2, default_root_dir='out', accumulate_grad_batches=2, val_check_interval=0.25"
NO_SCORE = "        if SCORES:\n            return {}"
RANKED = "callbacks=[ModelCheckpoint(dirpath='out', monitor='val_loss', save_top_k=2)]"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "saver"),
    [
        ("0.7.1", "checkpoint_callback=ModelCheckpoint('out/{epoch}', save_top_k=-1)"),
        ("0.9.0", ""),
        ("1.2.10", ""),
        ("1.5.10", RANKED),
        ("1.5.10", "callbacks=[ModelCheckpoint(dirpath='out', every_n_train_steps=2, save_top_k=-1)]"),
    ],
)
def test_validations_between_optimizer_steps_save_the_same_weights(forks, tmp_path, release, saver):
    script = f"""
    SCORES[:8] = [2, 1, 5, 1, 3, 1, 4, 0]
    trainer = TRAINER({BETWEEN_STEPS}, {saver})
    trainer.fit(model)
    note(saved())
    trainer.test()
    """
    assert_same(
        forks,
        tmp_path,
        release,
        toy(release, script, methods="def test_epoch_end(self, outputs): return {}" * release.startswith("0.")),
    )


def test_lightnings_own_checkpoint_serves_where_each_validation_follows_a_step():
    for release, arguments in ("1.2.10", "accumulate_grad_batches=2"), ("1.6.5", BETWEEN_STEPS):
        rewrites(fitting(arguments, after="trainer.test()"), without=["LegacyModelCheckpoint"], release=release)
    rewrites(fitting("**config['trainer']", after="trainer.test()"), "checked_step", release="1.4.9")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "arguments", "test"),
    [
        ("0.9.0", "limit_val_batches=0", "trainer.test()"),
        ("0.8.5", "check_val_every_n_epoch=3", "note(trainer.test(ckpt_path='best'))"),
        ("0.9.0", "fast_dev_run=True, checkpoint_callback=ModelCheckpoint('out')", "trainer.test(ckpt_path='best')"),
    ],
)
def test_a_test_without_a_best_checkpoint_is_skipped(forks, tmp_path, release, arguments, test):
    text = toy(release, f"trainer = TRAINER(max_epochs=1, {arguments})\ntrainer.fit(model)\n{test}")
    if "fast_dev_run" in arguments:  # the watched metric is then missing
        text = text.replace("validation_epoch_end(self, outputs):", "validation_epoch_end(self, outputs):\n" + NO_SCORE)
    before, after, _ = notes_of_both(forks, tmp_path, release, text)
    assert after == before
    assert "tested" not in str(after)


def test_only_releases_that_skipped_the_test_get_a_condition():
    guarded = 'if trainer.checkpoint_callback.best_model_path: trainer.test(ckpt_path="best")'
    rewrites(fitting("", after="trainer.test()"), guarded)
    rewrites(fitting("", after="trainer.test()"), without=["best_model_path"], release="1.0.8")


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", ", monitor='val_loss'"])
def test_a_dev_run_writes_no_last_file(forks, tmp_path, options):
    script = f"""
    TRAINER(fast_dev_run=True, callbacks=[ModelCheckpoint("out", save_last=True{options})]).fit(model)
    note(saved())
    """
    assert_same(forks, tmp_path, "1.7.7", toy("1.7.7", script))
