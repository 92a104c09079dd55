"""Files that the first release wrote, which every later one has to read.

traces/test_reading.py holds a trace, and core/test_collection_state.py the state of a ResultCollection.
"""

import json
from pathlib import Path

import pytest
import torch
from checkpoint_files.upgrading import Ported, stock_fit, upgrade

from compat.cli import main

BASELINE = Path(__file__).with_name("samples") / "baseline_format_1.json"
UPGRADED = BASELINE.with_name("upgraded_from_0.9.0.ckpt")
ORIGINAL = Path(__file__).parents[1] / "conformance" / "files" / "0.9.0-zip.ckpt"
CHECK = ["check", "--release", "0.9.0"]


@pytest.fixture
def _project():
    Path(".git").mkdir()
    Path("train.py").write_text("import pytorch_lightning as pl\npl.Trainer(gpus=1, row_log_interval=5)\n")


@pytest.mark.usefixtures("_project")
def test_a_stored_baseline_still_accepts_its_findings_and_is_written_alike():
    Path("stored.json").write_bytes(BASELINE.read_bytes())
    assert main(CHECK) == 1
    assert main([*CHECK, "--baseline", "stored.json"]) == 0
    assert main([*CHECK, "--write-baseline", "new.json"]) == 0
    assert Path("new.json").read_text() == BASELINE.read_text()


@pytest.mark.usefixtures("_project")
def test_the_json_report_keeps_its_fields(capsys):
    main([*CHECK, "--format", "json"])
    report = json.loads(capsys.readouterr().out)
    assert list(report) == ["release", "findings", "errors"]
    assert list(report["findings"][0]) == ["code", "path", "line", "column", "message", "silent", "fixable"]


def test_a_stored_upgrade_resumes_to_the_weights_that_todays_does():
    today = upgrade(ORIGINAL)
    assert today.keys() == torch.load(UPGRADED, weights_only=True).keys()
    stored, fresh = Ported(), Ported()
    stock_fit(stored, UPGRADED)
    stock_fit(fresh)
    assert stored.epoch_starts == fresh.epoch_starts == [[2, 6, 0.025], [3, 9, 0.0125]]
    torch.testing.assert_close(stored.state_dict(), fresh.state_dict(), rtol=0, atol=0)
