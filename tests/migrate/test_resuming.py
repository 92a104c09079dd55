"""Resuming, a second fit, and the weights that a test runs on."""

import pytest
from migrate.rewriting import fitting, leaves_todo, program, rewrites
from migrate.running_both import assert_same, toy

EACH_EPOCH = "StepLR(optimizer, 1, 0.5)"
BOTH = EACH_EPOCH + ', {"scheduler": StepLR(optimizer, 1, 0.9), "interval": "step"}'
PLATEAU = '{"scheduler": ReduceLROnPlateau(optimizer, factor=0.5, patience=0, mode="max"), "monitor": "val_loss"}'
NAMED = "filename='{epoch}', monitor='val_loss'"
RESUMING = """
{scores}
TRAINER({arguments}max_epochs=2, {saver}).fit(model)

def build(path):
    return TRAINER({arguments}max_epochs=5, resume_from_checkpoint=path)

model = Model()
trainer = build(glob.glob("out/*")[0])
trainer.fit(model)
trainer.test(model)
"""


def resuming(release, schedulers, arguments):
    saver = "checkpoint_callback=ModelCheckpoint('out/{epoch}', monitor='val_loss')"
    if release.startswith("1."):
        saver = "callbacks=[ModelCheckpoint(dirpath='out', monitor='val_loss')]"
    scores = "SCORES[:3] = [9, 8, 1]" * ("val_check_interval" in arguments)  # the best is in the middle of an epoch
    return toy(release, RESUMING.format(scores=scores, arguments=arguments, saver=saver), schedulers=schedulers)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "schedulers", "arguments"),
    [
        ("0.7.6", BOTH, ""),
        ("1.0.8", BOTH, "val_check_interval=0.5, max_steps=17, "),
        ("1.3.8", BOTH, "val_check_interval=0.5, max_steps=17, "),
        ("1.3.8", PLATEAU, ""),
        ("1.9.5", BOTH, "max_steps=17, "),
        ("1.9.5", BOTH, "val_check_interval=0.5, "),
    ],
)
def test_a_resumed_fit_has_the_same_batches_and_rates(release, schedulers, arguments, forks, tmp_path):
    assert_same(forks, tmp_path, release, resuming(release, schedulers, arguments))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "script"),
    [
        (
            "0.9.0",
            "trainer = TRAINER(max_epochs=2)\nnote(trainer.fit(model))\ntrainer.max_epochs = 3\ntrainer.fit(model)",
        ),
        (
            "1.9.5",
            "trainer = TRAINER(max_epochs=12, callbacks=[EarlyStopping('val_loss')])\n" + "trainer.fit(model)\n" * 2,
        ),
    ],
)
def test_a_second_fit_trains_the_same_epochs(release, script, forks, tmp_path):
    assert_same(forks, tmp_path, release, toy(release, script, schedulers=EACH_EPOCH))


@pytest.mark.parametrize(
    ("between", "wanted"),
    [("", "trainer.fit(model, ckpt_path=path)"), ("path = None", "callbacks=[ResumeFrom(path, once=True)]")],
)
def test_the_path_moves_to_fit_only_if_it_is_still_the_same(between, wanted):
    script = f"model = Model()\ntrainer = pl.Trainer(resume_from_checkpoint=path)\n{between}\ntrainer.fit(model)"
    rewrites(program(script=script), wanted, release="1.5.10")


def test_a_trainer_that_only_tests_gets_the_path_there():
    script = "trainer = pl.Trainer(resume_from_checkpoint=path)\ntrainer.test(Model())"
    rewrites(program(script=script), "trainer.test(Model(), ckpt_path=path)")


@pytest.mark.parametrize(
    ("release", "arguments", "about"),
    [
        ("1.3.8", "max_steps=9", "past max_steps"),
        ("1.3.8", "callbacks=[pl.callbacks.EarlyStopping('val_loss')]", "should_stop = False"),
        ("1.1.8", "", "optimizers of the first"),
    ],
)
def test_a_second_fit_that_lightning_2_cannot_repeat_gets_a_todo(release, arguments, about):
    leaves_todo(fitting(arguments, after="trainer.fit(model)"), "LC308", about, release)


def test_a_fit_is_repeated_only_if_its_trainer_is_the_same():
    loop = "{}\nfor fold in folds:\n    {}\n    trainer.fit(model)"
    build = "model, trainer = Model(), pl.Trainer()"
    rewrites(program(script=loop.format(build, "pass")), "repeat_last_epoch(trainer)", release="1.3.8")
    rewrites(program(script=loop.format("", build)), without=["repeat_last_epoch"], release="1.3.8")


def test_taking_the_stop_back_settles_that_todo():
    stop = "callbacks=[pl.callbacks.EarlyStopping('val_loss')]"
    text = fitting(stop, after="trainer.should_stop = False\ntrainer.fit(model)")
    rewrites(text, "repeat_last_epoch(trainer) trainer.fit(model)", release="1.3.8")


@pytest.mark.parametrize(
    ("release", "after", "wanted"),
    [
        ("1.2.10", "trainer.test(model, ckpt_path='a')", "trainer.test(model)"),
        ("1.2.10", "path = 'a' if b else None\ntrainer.test(ckpt_path=path)", "(ckpt_path=path, model=model)"),
        ("0.8.4", "trainer.test()", 'trainer.test(ckpt_path="best")'),
        ("0.8.4", "trainer.test()\nprint(model)", "trainer.test(type(model).load_from_checkpoint("),
    ],
)
def test_a_test_runs_on_the_weights_that_it_did(release, after, wanted):
    rewrites(fitting("", after=after), wanted, release=release)


def test_a_test_in_another_function_keeps_the_data_of_the_fit():
    script = (
        "def evaluate(trainer):\n    trainer.test()\n\ntrainer = pl.Trainer()\ntrainer.fit(Model(), datamodule=data)"
    )
    rewrites(program(script=script), "datamodule=trainer.datamodule", release="1.2.10")


@pytest.mark.slow
def test_a_fit_resumes_with_a_nested_scheduler_though_the_script_replaces_its_callbacks(forks, tmp_path):
    script = """
    import numpy

    class Warm(torch.optim.lr_scheduler._LRScheduler):
        def __init__(self, optimizer):
            self.after_scheduler = StepLR(optimizer, 1)
            super().__init__(optimizer)

        def get_lr(self):
            return [numpy.cos(self.last_epoch / 4)]

    def train(*flags):
        parser = pl.Trainer.add_argparse_args(argparse.ArgumentParser())
        trainer = pl.Trainer.from_argparse_args(parser.parse_args(flags), num_sanity_val_steps=0)
        trainer.callbacks = [ModelCheckpoint(dirpath="out")]
        trainer.fit(model)

    train("--max_epochs", "2")
    model = Model()
    train("--max_epochs", "3", "--resume_from_checkpoint", glob.glob("out/*")[0])
    """
    text = toy("1.7.7", script, schedulers="Warm(optimizer)").replace("lr=1.0", "lr=1.0, momentum=0.5")
    assert_same(forks, tmp_path, "1.7.7", text)


def test_a_fit_without_data_is_handed_the_modules_own_data_module():
    init = "def __init__(self, data):\n    self.datamodule = data"
    text = program(init, "model = Model(data)\ntrainer = pl.Trainer()\ntrainer.fit(model)\ntrainer.test()")
    rewrites(text, "fit(model, datamodule=model.datamodule)", '"best", datamodule=model.datamodule)', release="1.1.4")


@pytest.mark.slow
def test_a_fit_resumes_with_a_rate_that_numpy_computed(forks, tmp_path):
    text = (
        resuming("1.5.10", "", "").replace("lr=1.0", "lr=numpy.sqrt(2)").replace("import torch", "import numpy, torch")
    )
    assert_same(forks, tmp_path, "1.5.10", text)


def monitors(release, folder="out", options="", stop=""):
    if release.startswith("1."):
        return f"callbacks=[ModelCheckpoint(dirpath='{folder}', {NAMED}{options}), {stop}]"
    stopping = f", early_stop_callback={stop}" * bool(stop)
    return f"checkpoint_callback=ModelCheckpoint('{folder}/{{epoch}}', monitor='val_loss'{options}){stopping}"


@pytest.mark.slow
@pytest.mark.parametrize(("release", "folder"), [("0.7.6", "out"), ("1.3.8", "out"), ("1.5.10", "other")])
def test_a_resumed_fit_keeps_and_tests_the_same_checkpoint(release, folder, forks, tmp_path):
    script = f"""
    TRAINER(max_epochs=2, {monitors(release)}).fit(model)
    model = Model()
    model.validations = 4
    trainer = TRAINER(max_epochs=5, {monitors(release, folder)}, resume_from_checkpoint="out/epoch=1.ckpt")
    trainer.fit(model)
    note(saved("{folder}"))
    trainer.test()
    """
    assert_same(forks, tmp_path, release, toy(release, script))


@pytest.mark.slow
@pytest.mark.parametrize("release", ["0.7.6", "1.1.8"])
def test_a_resumed_fit_stops_early_in_the_same_epoch(release, forks, tmp_path):
    given = monitors(release, options=", save_top_k=-1", stop="EarlyStopping('val_loss', patience=4)")
    script = f"""
    TRAINER(max_epochs=3, {given}).fit(model)
    model = Model()
    model.validations = 4
    TRAINER(max_epochs=20, {given}, resume_from_checkpoint="out/epoch=2.ckpt").fit(model)
    """
    assert_same(forks, tmp_path, release, toy(release, script))


@pytest.mark.slow
@pytest.mark.parametrize(("release", "limit"), [("0.9.0", "max_epochs=2"), ("1.5.10", "max_steps=6")])
def test_a_file_that_was_saved_after_the_fit_resumes_at_the_same_counts(release, limit, forks, tmp_path):
    script = f"""
    trainer = TRAINER({limit})
    trainer.fit(model)
    trainer.save_checkpoint("final.ckpt")
    model = Model()
    trainer = TRAINER(max_epochs=4, resume_from_checkpoint="final.ckpt")
    trainer.fit(model)
    note(trainer.global_step, trainer.current_epoch)
    """
    assert_same(forks, tmp_path, release, toy(release, script))


@pytest.mark.slow
def test_the_last_file_is_that_of_the_latest_run_that_was_no_dev_run(forks, tmp_path):
    script = """
    for limit in dict(max_epochs=1), dict(max_epochs=3), dict(fast_dev_run=True):
        TRAINER(**limit, callbacks=[ModelCheckpoint(dirpath="out", save_last=True)]).fit(Model())
    note(Model.load_from_checkpoint("out/last.ckpt").weight.item())
    """
    assert_same(forks, tmp_path, "1.5.10", toy("1.5.10", script))


@pytest.mark.slow
def test_a_dev_run_is_tested_and_the_checkpoints_folder_is_there_at_once(forks, tmp_path):
    script = f"""
    trainer = TRAINER(max_epochs=5, fast_dev_run=bool(SCORES), {monitors("0.9.0")})
    open("out/settings.txt", "w").close()
    trainer.fit(model)
    trainer.test()
    """
    assert_same(forks, tmp_path, "0.9.0", toy("0.9.0", script))


def test_any_configuration_may_ask_for_a_dev_run():
    text = fitting("**config['trainer']", after="trainer.test()")
    rewrites(text, 'trainer.test(model, ckpt_path=None if trainer.fast_dev_run else "best")')


def test_before_0_8_only_a_test_that_was_given_a_model_loads_the_resumed_file():
    start = "model = Model()\ntrainer = pl.Trainer(resume_from_checkpoint=path)\n"
    either = "if only_test:\n    trainer.test(model)\nelse:\n    trainer.fit(model)\n    trainer.test()"
    rewrites(program(script=start + either), "ResumeFrom(path, once=True, in_tests=True)", release="0.7.6")
    both = "trainer.fit(model)\ntrainer.test()\ntrainer.test(model)"
    leaves_todo(program(script=start + both), "LC308", "Build a second Trainer", "0.7.6")


@pytest.mark.slow
def test_a_script_reads_and_sets_the_file_that_its_trainer_resumes_from(forks, tmp_path):
    script = f"""
    TRAINER(max_epochs=2, {monitors("0.9.0", options=", save_top_k=-1")}).fit(model)
    trainer = TRAINER(max_epochs=3, resume_from_checkpoint="out/epoch=1.ckpt")
    note(trainer.resume_from_checkpoint)
    trainer.fit(model)
    trainer.resume_from_checkpoint = "out/epoch=0.ckpt"
    note(trainer.resume_from_checkpoint)
    trainer.test(model)
    trainer.resume_from_checkpoint = None
    note(trainer.resume_from_checkpoint)
    """
    assert_same(forks, tmp_path, "0.9.0", toy("0.9.0", script))
