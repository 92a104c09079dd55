"""The stock `CheckpointIO` plugins, through which a Trainer writes, reads and deletes its files. [v1_checkpoint_io]"""

from __future__ import annotations

import copy
import pickle
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from lightning.fabric.plugins import CheckpointIO
from torch import Tensor

from compat.checkpoints.loading import load_checkpoint
from compat.checkpoints.writing import write_checkpoint
from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.legacy.utilities.cloud_io import get_filesystem
from compat.legacy.utilities.parsing import is_picklable

_HPARAMS_KEYS = ("hparams", "hyper_parameters", "datamodule_hyper_parameters")
_LONGEST_QUEUE = 4  # the best and the last file, and the two that they replace


class TorchCheckpointIO(CheckpointIO):
    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        """Hyperparameters that cannot be pickled are left out, so that the weights are not lost with them."""
        if storage_options is not None:
            raise user_error(
                TypeError(
                    "storage_options works only with a CheckpointIO plugin of your own. Give the Trainer such a "
                    "plugin, or leave out storage_options."
                )
            )
        try:
            write_checkpoint(checkpoint, path)
        except (AttributeError, TypeError, pickle.PicklingError):
            keys = [key for key in _HPARAMS_KEYS if not is_picklable(checkpoint.get(key))]
            if not keys:
                raise
            for key in keys:
                lost = [name for name, value in checkpoint[key].items() if not is_picklable(value)]
                checkpoint[key] = {name: value for name, value in checkpoint[key].items() if name not in lost}
                warn_user(f"The hyperparameters {lost} cannot be pickled, so the checkpoint goes without them.")
            write_checkpoint(checkpoint, path)

    def load_checkpoint(self, path: Any, map_location: Any = "cpu", weights_only: Any = None) -> dict[str, Any]:
        return load_checkpoint(path, map_location, trust=weights_only is False)

    def remove_checkpoint(self, path: Any) -> None:
        storage = get_filesystem(path)
        if storage.isdir(path):  # a subclass has saved a folder
            storage.rm(str(path), recursive=True)
        elif storage.exists(path):
            storage.rm_file(path)


class WrappingCheckpointIO(CheckpointIO):
    """The base of plugins that leave the work to another."""

    def __init__(self, checkpoint_io: CheckpointIO | None = None) -> None:
        self.checkpoint_io = TorchCheckpointIO() if checkpoint_io is None else checkpoint_io

    def save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        self.checkpoint_io.save_checkpoint(*args, **kwargs)

    def load_checkpoint(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return self.checkpoint_io.load_checkpoint(*args, **kwargs)

    def remove_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        self.checkpoint_io.remove_checkpoint(*args, **kwargs)


class AsyncCheckpointIO(WrappingCheckpointIO):
    """Writes and deletes on a thread, in the order of the calls. After `teardown` it does so at once.

    The releases' thread read tensors that training went on changing. This one is given a copy.
    """

    def __init__(self, checkpoint_io: CheckpointIO | None = None) -> None:
        super().__init__(checkpoint_io)
        self._thread: ThreadPoolExecutor | None = None
        self._queue: deque[Future[None]] = deque()
        self._is_torn_down = False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_thread": None, "_queue": deque()}

    def save_checkpoint(self, checkpoint: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        self._submit(partial(self.checkpoint_io.save_checkpoint, _snapshot(checkpoint, {}), *args, **kwargs))

    def load_checkpoint(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        self._wait()
        return super().load_checkpoint(*args, **kwargs)

    def remove_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        self._submit(partial(self.checkpoint_io.remove_checkpoint, *args, **kwargs))

    def teardown(self) -> None:
        self._is_torn_down = True
        if self._thread is not None:
            self._thread.shutdown()
        self._wait()

    def _submit(self, job: Callable[[], None]) -> None:
        self._wait(leaving=_LONGEST_QUEUE - 1)
        if self._is_torn_down:
            job()
            return
        earlier = self._queue[-1] if self._queue else None
        self._thread = self._thread or ThreadPoolExecutor(1, "compat-checkpoints")
        self._queue.append(self._thread.submit(_after, earlier, job))

    def _wait(self, leaving: int = 0) -> None:
        """Raises the error of a job that has failed."""
        while self._queue and (len(self._queue) > leaving or self._queue[0].done()):
            if (error := self._queue.popleft().exception()) is not None:
                self._queue.clear()
                raise error


def _after(earlier: Future[None] | None, job: Callable[[], None]) -> None:
    """A job fails with the one before it, so a file whose successor could not be written is not deleted."""
    if earlier is not None:
        earlier.result()
    job()


def _snapshot(value: Any, copies: dict[Any, Any]) -> Any:
    """A deep copy, with the tensors of its containers on the CPU. Tied weights stay one tensor."""
    if isinstance(value, Tensor):
        is_dense = type(value) is Tensor and not value.is_sparse
        place = (value.device, value.data_ptr(), value.dtype, value.shape, value.stride()) if is_dense else id(value)
        if place not in copies:
            copies[place] = value.detach().to("cpu", copy=True)
        return copies[place]
    if isinstance(value, dict):
        twin = copy.copy(value)  # which keeps a state dict's `_metadata`
        twin.update({key: _snapshot(item, copies) for key, item in value.items()})
        return twin
    if type(value) in (list, tuple):
        return type(value)(_snapshot(item, copies) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(_snapshot(item, copies) for item in value)
    if id(value) not in copies:
        try:
            copies[id(value)] = copy.deepcopy(value)
        except Exception:  # Whatever it is, the writer says so if it cannot be pickled either.
            return value
    return copies[id(value)]
