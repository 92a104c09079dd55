"""Hyperparameters, and loading a module from a checkpoint."""

import pytest
from migrate.rewriting import (
    DATA,
    leaves_todo,
    program,
    rewrites,
)

INIT = "def __init__(self, hparams):\n    super().__init__()\n    self.hparams = hparams\n    "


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
    assert "self.hparams = " in leaves_todo(program(methods, script), "LC207", about, release="0.7.6")


def test_loading_is_done_on_the_class_and_reads_a_dict():
    init = "def __init__(self, conf):\n    self.save_hyperparameters(conf)\n    print(conf.width)"
    text = program(init, "pl.Trainer()\nmodel = Model(1)\nmodel.load_from_checkpoint('a')")
    rewrites(text, "type(model).load_from_checkpoint", "print(self.hparams.width)")


def test_hparams_are_saved_before_a_loaded_module_reads_them():
    init = INIT.replace("self.hparams", "self.net = Net(hparams.width)\n    self.hparams")
    rewrites(
        program(init, "pl.Trainer()\nModel.load_from_checkpoint('a')"),
        "self.save_hyperparameters(hparams) self.net = Net(self.hparams.width) def",
    )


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
    leaves_todo(program(script=script), code, about)


def test_another_dict_with_a_checkpoints_keys_is_left_alone():
    rewrites(program(script="pl.Trainer()\ntorch.load(path)\nprint(runs[0]['hparams'], config['callbacks']['early'])"))


def test_a_data_modules_hparams_get_another_name():
    script = DATA.format("self.hparams = hparams") + "data = Data(args)\nprint(data.hparams.rows, Model().hparams)"
    rewrites(program(script=script), "self.settings = hparams", "data.settings.rows, Model().hparams", release="1.2.10")
    leaves_todo(program(script=f"{script}\nprint(trainer.datamodule.hparams)"), "LC207", "another name", "1.2.10")
