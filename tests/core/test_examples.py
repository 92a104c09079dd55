"""The examples, and those in the core's manual, run and print what they should."""

import doctest
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import compat

ROOT = Path(__file__).parents[2]
MANUAL = ROOT / "docs" / "core.md"


def test_the_manuals_examples_are_true():
    outcome = doctest.testfile(str(MANUAL), module_relative=False, encoding="utf-8")
    assert outcome.attempted
    assert not outcome.failed


def test_the_manual_names_the_whole_core():
    exported = [name for name in compat.__all__ if getattr(compat, name).__module__.startswith("compat.core")]
    assert set(exported) <= set(re.findall(r"`(\w+)", MANUAL.read_text(encoding="utf-8")))


def test_the_plain_loop_shows_a_bar_and_the_means_of_each_epoch(capsys):
    runpy.run_path(str(ROOT / "examples" / "plain_loop.py"), run_name="__main__")
    printed = capsys.readouterr()
    assert re.search(r"16/16 .*error_step=.*decay_step=", printed.err)
    rows = re.findall(r"epoch \d: error_epoch=(\S+) decay_epoch=(\S+) val_mae=(\S+)", printed.out)
    expected = [6.1092, 0.0041, 0.6059, 0.1592, 0.0119, 0.1010, 0.0046, 0.0138, 0.0192]
    assert [float(value) for row in rows for value in row] == pytest.approx(expected, abs=2e-4)


@pytest.mark.slow
def test_the_2020_script_ends_as_it_did_on_the_real_0_9_0():
    command = [sys.executable, "-m", "compat", "run", "--release", "0.9.0", str(ROOT / "examples" / "train_2020.py")]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)
    assert done.returncode == 0, done.stderr

    score, path = re.search(r"Best val_loss (\S+), saved in (.+)", done.stdout).groups()
    assert float(score) == pytest.approx(0.1008, abs=2e-4)
    assert Path(path).samefile("lightning_logs/version_0/checkpoints/epoch=4.ckpt")
    assert re.search(r"test_acc.*0\.992", done.stdout)
    assert re.search(r"Epoch 4.*val_acc=", done.stdout + done.stderr)
    warned = re.findall(r"  (LC\d+) train_2020\.py:\d+: ", done.stderr)
    assert {"LC101", "LC102", "LC201", "LC207", "LC301"} <= set(warned)
