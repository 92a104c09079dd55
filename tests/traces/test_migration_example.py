import runpy
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

import compat
from compat.cli import main
from compat.traces import recording

EXAMPLE = Path(__file__).parents[2] / "examples" / "migration"
FIRST, *LATER = sorted(EXAMPLE.glob("step*.py"))


def record(script, trace):
    is_old = "import pytorch_lightning" in script.read_text()
    with pytest.MonkeyPatch.context() as patch, compat.installed("0.7.6") if is_old else nullcontext():
        patch.syspath_prepend(EXAMPLE)
        patch.chdir(trace.parent)
        patch.setenv("PL_GLOBAL_SEED", "0")  # the scripts set both, and this puts them back
        patch.setenv("PL_SEED_WORKERS", "0")
        with recording(trace):
            runpy.run_path(str(script), run_name="__main__")
    del sys.modules["rings"]
    return str(trace)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return record(FIRST, tmp_path_factory.mktemp("original") / "step1.trace")


@pytest.mark.parametrize("script", LATER, ids=lambda script: script.stem)
def test_each_step_verifies_against_the_first(original, script, tmp_path, capsys):
    trace = record(script, tmp_path / "step.trace")
    capsys.readouterr()
    status, report = main(["verify", original, trace]), capsys.readouterr().out
    assert status == 0, report
    assert "match over 40 steps" in report
    assert "on both sides at only" not in report


def test_the_last_of_five_steps_needs_nothing_old():
    code = LATER[3].read_text().partition("\n")[2]
    assert "compat" not in code
    assert "pytorch_lightning" not in code


def test_the_slip_that_the_readme_suggests_is_caught(original, tmp_path, capsys):
    slip = tmp_path / "slip.py"
    slip.write_text(LATER[-1].read_text().replace("acc}, batch_size=1", "acc}"))
    assert main(["verify", original, record(slip, tmp_path / "slip.trace")]) == 1
    assert "Likely cause: an epoch mean weighted differently." in capsys.readouterr().out
