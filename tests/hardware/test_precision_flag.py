"""`--precision` takes Lightning 2's spellings, in each command that has the flag."""

import argparse

import pytest

from compat.commands import record, run
from compat.commands.arguments import precision


def parsed(command, spelling):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    output = ["-o", "run.trace"] if command is record else []
    return parser.parse_args([*output, "--precision", spelling, "train.py"]).precision


@pytest.mark.parametrize("command", [run, record])
@pytest.mark.parametrize(("new", "old"), [("32-true", "32"), ("16-mixed", "16"), ("bf16-mixed", "bf16")])
def test_both_spellings_mean_the_same(command, new, old):
    assert parsed(command, new) == parsed(command, old) == old


def test_a_spelling_is_taken_only_if_its_precision_is_offered():
    assert precision(["32", "64"])("64-true") == "64"
    with pytest.raises(argparse.ArgumentTypeError, match="Give one of 32, or"):
        precision(["32"])("64-true")


def test_true_half_precision_is_not_mistaken_for_mixed(capsys):
    with pytest.raises(SystemExit):
        parsed(run, "16-true")
    assert "'16-true' is not a supported precision" in capsys.readouterr().err
