"""Several loaders that are read as one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from compat.errors import MisconfigurationException

_MODES = ("min_size", "max_size_cycle")


def each_loader(loaders: Any, function: Callable[[Any], Any]) -> Any:
    """`function` of each loader, in the same lists and dicts."""
    if isinstance(loaders, Mapping):
        return {name: each_loader(part, function) for name, part in loaders.items()}
    if isinstance(loaders, (list, tuple)):
        parts = [each_loader(part, function) for part in loaders]
        return getattr(loaders, "_make", type(loaders))(parts)
    return function(loaders)


def length_of(loader: Any) -> float:
    try:
        return len(loader)
    except (TypeError, NotImplementedError):
        return math.inf


def _combined_length(parts: Any, mode: str) -> int:
    lengths: list[float] = []
    each_loader(parts, lambda part: lengths.append(length_of(part)))
    length = (min if mode == "min_size" else max)(lengths, default=0)
    if length == math.inf:
        raise NotImplementedError(
            "One of the combined loaders has no length, so len() of the CombinedLoader is unknown."
        )
    return int(length)


class CombinedDataset:
    def __init__(self, datasets: Any, mode: str = "min_size") -> None:
        self.datasets, self.mode = datasets, mode

    def __len__(self) -> int:
        return _combined_length(self.datasets, self.mode)


class CombinedLoader:
    """Gives a batch of each loader. It ends with the shortest, or in "max_size_cycle" repeats those that end early."""

    _cycles_for_ever = False  # if a loader has no length; else it ends once each has been read through
    _has_read_a_stream = False  # to its end, in "max_size_cycle"

    def __init__(self, loaders: Any, mode: str = "min_size") -> None:
        if mode not in _MODES:
            raise MisconfigurationException(
                f"The mode of several loaders (multiple_trainloader_mode) is {mode!r}. Give {' or '.join(_MODES)}."
            )
        self.loaders, self.mode = loaders, mode

    @property
    def dataset(self) -> CombinedDataset:
        return CombinedDataset(self._each("dataset"), self.mode)

    @property
    def sampler(self) -> Any:
        return self._each("sampler")

    @property
    def batch_sampler(self) -> Any:
        return self._each("batch_sampler")

    def _each(self, attribute: str) -> Any:
        return each_loader(self.loaders, lambda loader: getattr(loader, attribute, None))

    def __len__(self) -> int:
        return _combined_length(self.loaders, self.mode)

    def __iter__(self) -> Iterator[Any]:
        if not isinstance(self.loaders, (Mapping, Sequence)):
            return iter(self.loaders)
        unfinished: set[_Reader] = set()
        cycles = self.mode == "max_size_cycle"
        readers = each_loader(self.loaders, lambda loader: _Reader(loader, unfinished, cycles, self._cycles_for_ever))
        return self._side_by_side(readers, unfinished)

    def _side_by_side(self, readers: Any, unfinished: set[_Reader]) -> Iterator[Any]:
        count, length = 0, length_of(self) if self.mode == "max_size_cycle" else math.inf
        while count < length and unfinished:
            try:
                batch = each_loader(readers, _Reader.read)
            except _Ended:
                self._has_read_a_stream = self.mode == "max_size_cycle" and length == math.inf
                return
            yield batch
            count += 1


class _Ended(Exception):
    pass


class _Reader:
    def __init__(self, loader: Iterable[Any], unfinished: set[_Reader], cycles: bool, for_ever: bool) -> None:
        self._loader, self._unfinished, self._cycles, self._for_ever = loader, unfinished, cycles, for_ever
        self._batches = iter(loader)
        unfinished.add(self)

    def read(self) -> Any:
        for batch in self._batches:
            return batch
        if not self._for_ever:
            self._unfinished.discard(self)
        if self._cycles and self._unfinished:
            self._batches = iter(self._loader)
            for batch in self._batches:
                return batch
        raise _Ended
