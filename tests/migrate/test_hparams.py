"""Hyperparameters, and loading a module from a checkpoint."""

import pytest
from migrate.rewriting import (
    DATA,
    leaves_todo,
    migrate,
    program,
    rewrites,
)
from migrate.running_both import assert_same, toy

INIT = "def __init__(self, hparams):\n    super().__init__()\n    self.hparams = hparams\n    "


def test_hparams_are_saved_and_read_from_the_copy():
    text = program(INIT + "self.net = Net(hparams.width, **vars(self.hparams))")
    rewrites(
        text, "self.save_hyperparameters(hparams) self.net = Net(self.hparams.width, **self.hparams)", release="0.7.6"
    )


@pytest.mark.parametrize(
    ("methods", "script", "about"),
    [
        (INIT, "models = [Model(args)]\nargs.lr = 1", "self.hparams is a copy"),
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
        "self.save_hyperparameters(hparams) allow_in_checkpoints(self.hparams) self.net = Net(self.hparams.width) def",
    )


@pytest.mark.parametrize(
    ("script", "code", "about"),
    [
        ("setattr(Model, name, print)", "LC205", "attached"),
        ("Model.load_from_checkpoint('old.ckpt')", "LC502", "upgrade-checkpoint"),
        ("pl.Trainer()\nsaved = torch.load(path)\nsaved['callbacks'][key]", "LC502", "state_key"),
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


@pytest.mark.parametrize(
    ("methods", "script", "wanted"),
    [
        ("def reset(self, new):\n    self.hparams = new", "", "self._set_hparams(new)"),
        (INIT, "model = Model(args)\nargs.lr = 1", "args.lr = 1 model.hparams.lr = args.lr"),
        (
            INIT.replace("= hparams", "= vars(hparams)"),
            "Model.load_from_checkpoint(a)",
            "save_hyperparameters(hparams)",
        ),
        ("", "print(torch.load(path)['hparams'])", '["hyper_parameters"]'),
        ("", "def read(path):\n    return torch.load(path)\nread(1)['hparams']", '["hyper_parameters"]'),
        ("", "net = build()\nnet.load_from_checkpoint(a)", "(net if isinstance(net, type) else type(net))."),
        (
            "def __init__(self, opt): pass",
            "Model.load_from_metrics(a, 'meta_tags.csv')",
            'opt=read_hyperparameters("hparams.yaml")',
        ),
        ("", "Model.load_from_checkpoint('a')", "('a', map_location=\"cpu\")"),
        (
            "",
            "Model.load_from_metrics('a', 'b', map_location=c)",
            "checkpoint('a', hparams_file='b', map_location=c, on_gpu=False)",
        ),
    ],
)
def test_hparams_are_set_and_loaded_in_lightning_2s_way(methods, script, wanted):
    rewrites(program(methods, f"pl.Trainer()\n{script}"), wanted, without=["weights_only"], release="0.7.6")


def test_plain_hyperparameters_need_no_leave_to_be_loaded():
    init = "def __init__(self, width: int, rate=0.1):\n    self.save_hyperparameters()"
    rewrites(program(init, "pl.Trainer().fit(Model(1), ckpt_path=path)"), without=["allow_in"], release="1.7.7")


@pytest.mark.slow
def test_a_program_loads_and_resumes_its_own_checkpoints_and_no_strangers(forks, tmp_path):
    script = """
    import numpy, pathlib, pickle

    class Stranger:
        pass

    values = dict(net=torch.nn.Linear(1, 1), most=numpy.float32(2), where=pathlib.Path("a"))
    values["flags"] = argparse.Namespace(rate=1)
    values["options"] = pl.utilities.parsing.AttributeDict(depth=3)
    TRAINER(max_epochs=1, default_root_dir="out", logger=False).fit(Model(values))
    path = glob.glob("out/**/*.ckpt", recursive=True)[0]
    TRAINER(max_epochs=2, logger=False).fit(model := Model(values), ckpt_path=path)
    loaded = Model.load_from_checkpoint(path).hparams["hparams"]
    note(loaded["options"].depth, loaded["flags"].rate, float(loaded["most"]))
    if "compat" not in str(type(model).__mro__):
        torch.save(Stranger(), "other.pt")
        try:
            torch.load("other.pt")
        except pickle.UnpicklingError:
            pass
        else:
            note("a stranger was loaded")
    """
    migrated = assert_same(forks, tmp_path, "1.7.7", toy("1.7.7", script, init="self.save_hyperparameters()"))
    assert migrated.count("weights_only=False") == 1  # the toy's own


@pytest.mark.slow
def test_a_loaded_module_reads_attributes_of_the_argument_that_it_kept(forks, tmp_path):
    script = """
    TRAINER(max_epochs=1, default_root_dir="out").fit(model)
    note(Model.load_from_checkpoint(glob.glob("out/**/*.ckpt", recursive=True)[0]).args.width)
    """
    text = toy("0.8.5", script, init="self.args = hparams\n        self.hparams = self.args")
    assert_same(forks, tmp_path, "0.8.5", text.replace("Model()", "Model(argparse.Namespace(width=3))"))


def test_further_arguments_of_a_load_get_the_constructors_names():
    init = INIT.replace("hparams):", "hparams, vocabulary):")
    rewrites(program(init, "pl.Trainer()\nModel.load_from_checkpoint(path, words)"), "(path, vocabulary=words,")


@pytest.mark.slow
def test_hparams_may_be_an_object_of_any_class(forks, tmp_path):
    script = """
    TRAINER(max_epochs=1, default_root_dir="out").fit(model)
    model.hparams.width += 1
    note(model.hparams.area(), model.hparams.depth)
    note(Model.load_from_checkpoint(glob.glob("out/**/*.ckpt", recursive=True)[0]).hparams.width)
    """
    config = """
class Config:
    depth = 2

    def __init__(self):
        self.width = 3

    def area(self):
        return self.width * self.depth

def read_config():
    return Config()

model = Model(read_config())"""
    text = toy("0.7.6", script, init="self.hparams = hparams")
    assert_same(forks, tmp_path, "0.7.6", text.replace("model = Model()", config))


def test_parsed_flags_are_saved_as_they_are():
    script = "def main(args):\n    Model(args)\n\nmain(parser.parse_args())"
    rewrites(program(INIT, script), "self.save_hyperparameters(hparams)", release="0.7.6")


@pytest.mark.parametrize("pin", ["hydra_core==0.11.3", "omegaconf==1.4.1", "hydra-core==1.3.2"])
def test_omegaconf_1_has_to_be_upgraded(tmp_path, monkeypatch, pin):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "requirements.txt").write_text(pin)
    text = "import hydra\n" + program(INIT, "@hydra.main(config_path='.')\ndef main(config):\n    Model(config)")
    result, _ = migrate(text, "0.6.0")
    assert (
        any("OmegaConf 1" in each.message for each in result.left) == (not result.is_switched) == ("1.3.2" not in pin)
    )
