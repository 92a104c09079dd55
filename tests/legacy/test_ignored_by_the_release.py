"""What a release left unread, and what becomes of it here."""

from types import SimpleNamespace

import pytest
import torch
from legacy.support import BATCHES, RATE, Slope, quiet_trainer
from torch.utils.data import DataLoader, IterableDataset


def test_log_entries_add_no_curves_to_a_release_that_had_no_log(use_release):
    class Logging(Slope):
        def training_step(self, batch, batch_idx):
            return {"loss": self(batch).mean(), "log": {"loss": 9.0, "index": batch_idx, "note": "text"}}

    use_release("0.4.9")
    rows = []
    experiment = SimpleNamespace(log=lambda row, global_step: rows.append(row), save=lambda: None, version=0)
    with pytest.warns(UserWarning, match="ignores a training step's `log`"):
        quiet_trainer(experiment=experiment, max_epochs=1, row_log_interval=1).fit(Logging())
    assert rows[2]["loss"] == -RATE  # the bar's running mean, as in the release
    assert [row.keys() for row in rows] == [{"loss", "epoch"}] * BATCHES


def test_a_limit_that_0_8_ignored_is_warned_of(use_release):
    class Stream(IterableDataset):
        def __iter__(self):
            return iter(torch.ones(BATCHES, 1))

    use_release("0.8.5")
    module = Slope()
    with pytest.warns(UserWarning, match="ignores limit_train_batches=2"):
        quiet_trainer(max_epochs=1, limit_train_batches=2).fit(module, DataLoader(Stream()))
    assert module.steps == BATCHES
