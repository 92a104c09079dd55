"""After the switch there are no drift patches. docs/drift-migrate.md says what takes the place of each."""

import re
import shutil
import textwrap
from pathlib import Path

import pytest
import torch
from migrate.drift_examples import NOTES, REWRITTEN, TODOS, UNTOUCHED
from migrate.rewriting import migrate

import compat
from compat import drift

pytestmark = pytest.mark.filterwarnings("ignore")
PAGE = (Path(__file__).parents[2] / "docs/drift-migrate.md").read_text(encoding="utf-8")
ROWS = [[cell.strip() for cell in row.split("|")] for row in re.findall(r"^\| (`.*)\|$", PAGE, flags=re.MULTILINE)]
HEAD = """\
import numpy as np
import pytorch_lightning as pl
import torch
from torch import nn

pl.Callback
torch.manual_seed(0)
x = torch.randn(4, 6)
"""
ELSEWHERE = {"zero_grad": "Rewritten"}  # test_optimization.py trains it


def migrated(example):
    """An example's first line has its patch, and may have a release and a requirement."""
    first, _, code = textwrap.dedent(example).strip().partition("\n")
    _, release, pin = [*first.split(), "", ""][:3]
    Path("requirements.txt").write_text(pin)
    release = release or "0.8.5"
    return HEAD + code + "\n", release, pin, *migrate(HEAD + code + "\n", release)


def outcome(text):
    exec(text, names := {"__name__": __name__})
    return names["result"]


def assert_same(new, old):
    if isinstance(old, list | tuple):
        for pair in zip(new, old, strict=True):
            assert_same(*pair)
    elif isinstance(old, torch.Tensor | float):
        torch.testing.assert_close(new, old)
    else:
        assert new == old


def named(examples):
    return pytest.mark.parametrize("example", examples, ids=[each.split()[0] for each in examples])


def test_each_patch_has_a_rule_with_an_example_or_a_reason():
    listed = [(patch, cells[1], cells[2]) for cells in ROWS for patch in re.findall(r"`(\w+)`", cells[0])]
    assert sorted(patch for patch, *_ in listed) == sorted(drift.PATCHES)
    kinds = {"Rewritten": REWRITTEN, "TODO": TODOS, "Note": NOTES}
    shown = {(each.split()[0], kind) for kind, examples in kinds.items() for each in examples} | set(ELSEWHERE.items())
    claimed = {(patch, kind) for patch, outcomes, _ in listed for kind in outcomes.split(", ") if kind != "No rule"}
    assert claimed == shown
    assert all(len(reason.split()) > 2 for _, outcomes, reason in listed if outcomes == "No rule")


@named(REWRITTEN)
def test_the_rewrite_gives_without_the_patches_what_the_old_code_gave_with_them(example):
    before, release, pin, plan, after = migrated(example)
    assert (plan.is_switched, plan.left) == (True, []), after
    new = outcome(after)
    with compat.installed(release, torch=pin.partition("torch==")[2] or None):
        old = outcome(before)
    assert_same(new, old)
    with pytest.raises(Exception):  # noqa: B017, PT011  (the old code needed the rewrite)
        assert_same(outcome(before.replace("pytorch_lightning", "lightning.pytorch")), old)


@named(TODOS)
def test_what_is_likely_to_differ_gets_a_todo(example):
    *_, plan, after = migrated(example)
    assert not plan.is_switched
    assert {each.code for each in plan.left} <= {"LC502", "LC503", "LC606"}
    assert re.search(r"# TODO\(compat .*\n.*# here", after), after


@named(NOTES)
def test_what_may_differ_gets_a_note_at_its_line(example):
    *_, plan, after = migrated(example)
    assert (plan.is_switched, plan.left) == (True, []), after
    assert any(after.splitlines()[note.line - 1].endswith("# here") for note in plan.remarks)


@named(UNTOUCHED)
def test_a_near_miss_stays_as_it_is(example):
    before, *_, plan, after = migrated(example)
    assert after == before.replace("pytorch_lightning", "lightning.pytorch")
    assert all(note.line <= HEAD.count("\n") for note in plan.remarks)


@pytest.mark.skipif(not shutil.which("sox"), reason="it needs the program sox")
def test_sox_effects_give_their_old_samples():
    test_the_rewrite_gives_without_the_patches_what_the_old_code_gave_with_them(
        """
        audio_files 1.5.10
        import torchaudio
        chains = [["norm", "-3"]], [["speed", "0.8"], ["rate", "8000"]], [["rate", "4000"], ["channels", "1"]]
        result = [torchaudio.sox_effects.apply_effects_tensor(torch.rand(2, 400) / 2, 8000, each) for each in chains]
        """
    )
