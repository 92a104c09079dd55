"""What kind of loader this is."""

from __future__ import annotations

import math
from typing import Any

from lightning.fabric.utilities.data import has_iterable_dataset, sized_len

from compat.diagnostics import warn_user
from compat.errors import user_error


def has_len(dataloader: Any) -> bool:
    """Whether the loader knows how many batches it has. One with none is refused."""
    length = sized_len(dataloader)
    if length == 0:
        raise user_error(ValueError("The loader has no batches. Check its data set, batch_size and drop_last."))
    if length is not None and has_iterable_dataset(dataloader):
        warn_user(
            "This IterableDataset has a length. If several workers each yield every sample, that length is too small "
            "and samples are repeated. With num_workers > 1, split the samples by torch.utils.data.get_worker_info()."
        )
    return length is not None


def has_len_all_ranks(dataloader: Any, *_: Any, **__: Any) -> bool:
    return has_len(dataloader)


def get_len(dataloader: Any) -> float:
    return len(dataloader) if has_len(dataloader) else math.inf
