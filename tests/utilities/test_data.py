"""What kind of loader this is."""

import pytest
from torch.utils.data import DataLoader, IterableDataset

from compat.legacy.utilities.data import has_len


def test_has_len():
    class Stream(IterableDataset):
        def __iter__(self):
            yield 1

    assert has_len(DataLoader([1]))
    assert not has_len(DataLoader(Stream()))
    with pytest.raises(ValueError, match="no batches"):
        has_len(DataLoader([]))
