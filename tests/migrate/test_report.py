"""What `migrate` says, and which unreadable files it minds."""

import json
from pathlib import Path

import pytest
from migrate.rewriting import fitting

from compat.cli import main


def migrated(capsys, **files):
    for name, text in {"model_py": fitting(""), **files}.items():
        Path(name.replace("_", ".")).write_text(text)
    return main(["migrate", "--release", "1.0.8", "--write"]), capsys.readouterr().err


def notebook(cell):
    return json.dumps({"cells": [{"cell_type": "code", "source": each} for each in ("import lightning", cell)]})


@pytest.mark.parametrize(
    "files",
    [
        {"tool_py": "print 'old'"},
        {"broken_py": "import pytorch_lightning\ndef training_step(self:"},
        {"notes_ipynb": notebook("Some prose, with: commas")},
    ],
)
def test_code_that_never_ran_or_has_no_lightning_is_only_a_note(files, capsys):
    status, said = migrated(capsys, **files)
    assert (status, "was skipped" in said) == (0, True)
    assert "import lightning.pytorch as pl" in Path("model.py").read_text()


@pytest.mark.parametrize(
    "files", [{"model_py": "import pytorch_lightning\nprint 'old'"}, {"notes_ipynb": notebook("pl.Trainer(gpus=")}]
)
def test_unreadable_code_that_may_be_what_trains_is_an_error(files, capsys):
    status, said = migrated(capsys, **files)
    assert (status, "error: " in said) == (2, True)


def test_a_broken_file_that_is_named_is_an_error():
    Path("tool.py").write_text("print 'old'")
    assert main(["migrate", "--release", "1.0.8", "tool.py"]) == 2


def test_a_message_is_given_once_with_all_its_places(capsys):
    stuck = "import pytorch_lightning as pl\n\npl.Trainer(truncated_bptt_steps=2)\n"
    status, said = migrated(capsys, a_py=stuck, b_py=stuck, c_py=stuck)
    lines = said.partition("Left for you:\n")[2].partition("\n\n")[0].splitlines()
    assert status == 1
    assert lines[0].startswith("  a.py:3: LC")
    assert lines[1].strip() == "Also at b.py:3, c.py:3."
    assert len(set(lines[::2])) == len(lines) // 2
