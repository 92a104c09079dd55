"""Command-line flags that reach the Trainer or a data module."""

from argparse import ArgumentParser
from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest
from migrate.rewriting import (
    DATA,
    VALIDATES,
    program,
    rewrites,
)

from compat.cli import main

FLAGGED = """
parser = argparse.ArgumentParser()
{}
args = parser.parse_args()
trainer = pl.Trainer.from_argparse_args(args)
trainer.fit(Model())
"""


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


@pytest.mark.parametrize("release", ["0.7.3", "0.8.5", "0.9.0", "1.0.8", "1.2.10", "1.5.10", "1.9.5"])
def test_each_of_the_trainers_flags_is_read_as_it_was(release, use_release):
    after = rewrites(
        "import pytorch_lightning as pl\n\n\ndef add(parser):\n    return pl.Trainer.add_argparse_args(parser)\n",
        release=release,
    )
    exec(after, migrated := {})
    old, new = use_release(release).Trainer.add_argparse_args(ArgumentParser()), migrated["add"](ArgumentParser())
    defaults = {name: None if callable(value) else value for name, value in vars(old.parse_args([])).items()}
    assert vars(new.parse_args([])) == defaults
    assert len(defaults) > 25
    for name, text in product(defaults, ["1", "0.5", "0,1", "true", "ddp"]):
        with suppress(SystemExit, ValueError):
            expected = vars(old.parse_args([f"--{name}", text]))[name]
            if name != "fast_dev_run" or text in ("1", "true"):  # the Trainer refused other text
                value = vars(new.parse_args([f"--{name}", text]))[name]
                assert (value, isinstance(value, float)) == (expected, isinstance(expected, float)), (name, text)


def test_two_scripts_share_one_helper_and_change_by_two_lines():
    text = program(VALIDATES, FLAGGED.format("parser = pl.Trainer.add_argparse_args(parser)"))
    for name in "train.py", "tune.py":
        Path(name).write_text(text)
    assert main(["migrate", "--release", "1.5.10", "--write"]) == 0
    after = Path("train.py").read_text()
    assert "parser = add_trainer_arguments(parser)\n" in after
    assert "trainer = pl.Trainer(**trainer_arguments(args))\n" in after
    assert "def add_trainer_arguments" not in after
    assert Path("lightning_helpers.py").read_text().count("def trainer_arguments") == 1
    assert main(["check", "--release", "1.5.10"]) == 0


@pytest.mark.parametrize(
    ("name", "content", "is_used"),
    [
        ("run.sh", "n=4\npython train.py \\\n  --gpus=${n} --accelerator=dp", True),
        ("Makefile", "train:\n\tpython train.py --accelerator dp --gpus 0,1\n", True),
        ("README.md", "```\npython train.py --gpus 2 --accelerator 'dp'\n```", True),
        ("README.md", "python train.py --accelerator dp --gpus 0 1 2", True),
        ("sweep.json", '{"gpus": [0, 1], "accelerator": "dp"}', True),
        ("run.sh", "python train.py --gpus 1 --accelerator dp\n# python train.py --gpus 2", False),
        ("README.md", "usage: train.py [--gpus GPUS] [--accelerator ACCELERATOR]", False),
    ],
)
def test_a_command_line_of_the_project_that_would_fail_holds_the_switch(name, content, is_used, capsys):
    Path("train.py").write_text(program(VALIDATES, FLAGGED.format("parser = pl.Trainer.add_argparse_args(parser)")))
    Path(name).write_text(content)
    assert main(["migrate", "--release", "1.3.8", "--write"]) == is_used
    assert ("no dp" in capsys.readouterr().err) == is_used


def test_a_parser_is_parsed_first():
    script = "parser = pl.Trainer.add_argparse_args(ArgumentParser())\npl.Trainer.from_argparse_args(parser)"
    rewrites(program(script=script), "pl.Trainer(**trainer_arguments(parser.parse_args()))")


def test_a_data_module_gets_the_helpers_that_it_inherited():
    script = DATA.format("pass") + "parser = Data.add_argparse_args(parser)\ndata = Data.from_argparse_args(args)"
    after = rewrites(program(script=script), 'parser.add_argument("--rows", type=int, default=12)', release="1.7.7")
    assert '"--hparams"' not in after
