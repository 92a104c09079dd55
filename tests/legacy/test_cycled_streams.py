"""Several training loaders of which one has no length."""

import warnings

import pytest
from legacy.support import Slope, ones, quiet_trainer
from torch.utils.data import DataLoader, IterableDataset


class Stream(IterableDataset):
    def __iter__(self):
        return iter(range(2))


@pytest.mark.parametrize(
    ("release", "second", "mode", "warns"),
    [
        ("1.4.3", Stream(), "max_size_cycle", True),
        ("1.4.9", Stream(), "max_size_cycle", True),
        ("1.4.9", Stream(), "min_size", False),
        ("1.4.9", [0, 1], "max_size_cycle", False),
        ("1.4.2", Stream(), "max_size_cycle", False),
        ("1.5.1", Stream(), "max_size_cycle", False),
    ],
)
def test_a_warning_comes_where_the_release_trained_one_epoch_only(pl, second, mode, warns):
    class OnFirstLoader(Slope):
        def training_step(self, batch, batch_idx):
            return super().training_step(batch[0], batch_idx)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        quiet_trainer(max_epochs=2, max_steps=4, multiple_trainloader_mode=mode).fit(
            OnFirstLoader(), [ones(2), DataLoader(second)]
        )
    assert any("gave no more batches" in str(each.message) for each in caught) == warns
