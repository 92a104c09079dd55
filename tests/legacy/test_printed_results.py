"""What a test prints, which scripts parse. The expected lines are those of the real releases."""

import pytest
import torch
from legacy.support import Slope, ones, quiet_trainer

RULE = "-" * 80


class Returning(Slope):
    def test_step(self, batch, batch_idx):
        return {}

    def test_epoch_end(self, outputs):
        return {"progress_bar": {"acc": torch.tensor(0.5)}, "log": {"f1": torch.tensor(0.25)}}


class Logging(Slope):
    def test_step(self, batch, batch_idx):
        self.log_dict({"f1": 0.25, "acc": 0.5})


@pytest.mark.parametrize(
    ("release", "kind", "lines"),
    [
        ("0.7.1", Returning, ["-" * 100, "TEST RESULTS", "{'acc': tensor(0.5000)}", "-" * 100]),
        ("0.8.5", Returning, [RULE, "TEST RESULTS", "{'acc': tensor(0.5000), 'f1': tensor(0.2500)}", RULE]),
        (
            "0.9.0",
            Returning,
            [RULE, "DATALOADER:0 TEST RESULTS", "{'acc': tensor(0.5000), 'f1': tensor(0.2500)}", RULE],
        ),
        ("1.5.10", Logging, [RULE, "DATALOADER:0 TEST RESULTS", "{'acc': 0.5, 'f1': 0.25}", RULE]),
        (
            "1.9.5",
            Logging,
            [
                "─" * 80,
                "       Test metric             DataLoader 0",
                "─" * 80,
                "           acc                      0.5",
                "           f1                      0.25",
                "─" * 80,
            ],
        ),
    ],
)
def test_results_are_printed_in_the_releases_layout(pl, capsys, monkeypatch, kind, lines):
    monkeypatch.setenv("COLUMNS", "80")
    module = kind()
    module.test_dataloader = ones
    quiet_trainer().test(module)
    assert capsys.readouterr().out.splitlines() == lines
