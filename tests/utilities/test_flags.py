import json
import pickle
from argparse import ArgumentParser, Namespace
from pathlib import Path

import pytest

from compat.legacy.argparse_helpers import parse_env_variables
from compat.legacy.default_flags import add_default_args
from compat.legacy.utilities.cloud_io import atomic_save, load

# What the real parsers gave, each release as its changes from the one before. A row holds a flag's default,
# then its value after each of VALUES.
MEASURED = json.loads(Path(__file__).with_name("measured_flags.json").read_text())
VALUES = ([], ["2"], ["0.5"], ["false"], ["0,1"])


def measured(function, release):
    flags = {}
    for version, changes in MEASURED[function].items():
        flags |= changes
        if version == release:
            return {name: row for name, row in flags.items() if row is not None}
    raise LookupError(release)


def behaviour(parser):
    def refuse(message):
        raise ValueError(message)

    def shown(name, words):
        try:
            value = getattr(parser.parse_args(words), name)
        except ValueError:
            return "refused"
        return "function" if callable(value) else repr(value)

    parser.error = refuse
    return {
        name: " ".join(shown(name, words) for words in [[], *([f"--{name}", *value] for value in VALUES)])
        for name in vars(parser.parse_args([])).keys() - {"kwargs"}
    }


def parse(cls, line=""):
    return cls.add_argparse_args(ArgumentParser()).parse_args(line.split())


@pytest.mark.filterwarnings("ignore:Lightning .* reads a flag")
@pytest.mark.parametrize("release", MEASURED["add_argparse_args"])
def test_trainer_flags_are_those_of_the_real_release(use_release, release):
    parser = use_release(release).Trainer.add_argparse_args(ArgumentParser())
    assert behaviour(parser) == measured("add_argparse_args", release)


@pytest.mark.parametrize("release", MEASURED["add_default_args"])
def test_default_flags_are_those_of_the_real_release(use_release, release):
    use_release(release)
    parser = ArgumentParser()
    add_default_args(parser, "root", 3, ["a"])
    assert behaviour(parser) == measured("add_default_args", release)


def test_false_read_as_true_is_kept_and_reported(use_release):
    pl = use_release("0.7.3")
    with pytest.warns(UserWarning, match="'false' as True"):
        assert parse(pl.Trainer, "--fast_dev_run false").fast_dev_run is True


def test_numbers_from_untyped_flags_reach_the_trainer_as_numbers(use_release):
    pl = use_release("0.7.1")
    trainer = pl.Trainer.from_argparse_args(parse(pl.Trainer, "--max_epochs 2 --val_check_interval 0.5"))
    assert (trainer.max_epochs, trainer.val_check_interval) == (2, 0.5)


@pytest.mark.parametrize("release", ["0.7.6", "0.9.0", "1.0.8"])
def test_a_lone_switch_is_true_and_unset_flags_stay_unset(use_release, release, monkeypatch):
    pl = use_release(release)
    monkeypatch.setattr("sys.argv", ["train.py", "--terminate_on_nan"])
    trainer = pl.Trainer.from_argparse_args(pl.Trainer.add_argparse_args(ArgumentParser()))
    assert (trainer.terminate_on_nan, trainer.max_steps) == (True, None)


@pytest.mark.parametrize(("release", "in_namespace"), [("0.7.6", 3), ("0.8.5", 1000)])
def test_keywords_win_and_early_releases_wrote_them_into_the_namespace(use_release, release, in_namespace):
    pl = use_release(release)
    args = parse(pl.Trainer)
    args.batch_size = 4
    assert pl.Trainer.from_argparse_args(args, max_epochs=3, callbacks=[pl.Callback()]).max_epochs == 3
    assert args.max_epochs == in_namespace
    assert "callbacks" not in args


@pytest.mark.parametrize(("release", "max_epochs"), [("0.7.6", 7), ("0.9.0", 1000)])
def test_a_subclass_has_the_flags_of_its_own_constructor(use_release, release, max_epochs):
    class Trainer(use_release(release).Trainer):
        DEPRECATED_IN_2 = ("old",)

        def __init__(self, warmup: int = 1, old: int = 0, gpus=None, **kwargs):
            super().__init__(**kwargs)
            self.warmup = warmup

    assert vars(parse(Trainer, "--warmup 5")) == {"warmup": 5}
    trainer = Trainer.from_argparse_args(Namespace(warmup=5, max_epochs=7))
    assert (trainer.warmup, trainer.max_epochs) == (5, max_epochs)
    assert Trainer.default_attributes()["max_epochs"] == 1000


def test_a_subclass_without_a_constructor_has_every_flag(use_release):
    pl = use_release("0.9.0")
    assert parse(type("Mine", (pl.Trainer,), {})) == parse(pl.Trainer)


def test_the_defaults_survive_pickle_and_a_checkpoint(use_release):
    args = parse(use_release("0.9.0").Trainer)
    atomic_save({"hparams": args}, "args.ckpt")
    assert load("args.ckpt")["hparams"] == pickle.loads(pickle.dumps(args)) == args


def test_environment_variables_are_literals_and_never_code(use_release, monkeypatch):
    pl = use_release("1.0.8")
    for name, text in {"MAX_EPOCHS": "3", "GPUS": "[0, 1]", "AMP_LEVEL": "str(1)", "MAX_STEPS": ""}.items():
        monkeypatch.setenv(f"PL_TRAINER_{name}", text)
    assert vars(parse_env_variables(pl.Trainer)) == {"max_epochs": 3, "gpus": [0, 1], "amp_level": "str(1)"}


@pytest.mark.parametrize(("release", "in_place"), [("1.2.10", False), ("1.3.8", True)])
def test_flags_join_the_given_parser_from_1_3(use_release, release, in_place):
    parser = ArgumentParser()
    assert (use_release(release).Trainer.add_argparse_args(parser) is parser) == in_place


def test_the_flags_of_1_5_take_words(use_release):
    parser = use_release("1.5.10").Trainer.add_argparse_args(ArgumentParser())
    args = parser.parse_args(["--fast_dev_run", "true", "--precision", "bf16", "--devices", "2"])
    assert (args.fast_dev_run, args.precision, args.devices) == (True, "bf16", "2")
    assert parser.parse_args(["--precision", "16"]).precision == 16
