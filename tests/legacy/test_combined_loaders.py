"""Several training loaders, with and without a length."""

import warnings

import pytest
from legacy.linear import loader
from legacy.support import Slope, ones, quiet_trainer
from torch.utils.data import DataLoader, IterableDataset

from compat.errors import MisconfigurationException
from compat.loop.data.combined import CombinedLoader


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
    assert any("got no more batches" in str(each.message) for each in caught) == warns


class Numbers:
    def __init__(self, count):
        self.count = count

    def __iter__(self):
        return iter(range(self.count))


@pytest.mark.parametrize(
    ("mode", "batches"),
    [
        ("min_size", [{"a": 0, "b": [0]}, {"a": 1, "b": [1]}]),
        ("max_size_cycle", [{"a": 0, "b": [0]}, {"a": 1, "b": [1]}, {"a": 0, "b": [2]}]),
    ],
)
def test_combined_loaders_without_a_length(mode, batches):
    assert [*iter(CombinedLoader({"a": Numbers(2), "b": [Numbers(3)]}, mode))] == batches


def test_combined_loaders_show_their_parts():
    short, long = loader(2), loader(6)
    combined = CombinedLoader([short, long], "max_size_cycle")
    assert (len(combined), len(combined.dataset)) == (3, 6)
    assert combined.dataset.datasets == [short.dataset, long.dataset]
    assert combined.sampler == [short.sampler, long.sampler]
    with pytest.raises(MisconfigurationException, match="min_size or max_size_cycle"):
        CombinedLoader([short], "longest")
