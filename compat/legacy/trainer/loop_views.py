"""The loops and connectors of 1.x's Trainer that scripts reach into. Each shows attributes of the Trainer itself."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from compat.errors import MisconfigurationException, user_error
from compat.loop.descriptors import forwarded

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

_NO_LOOPS = "Lightning's loops are replaced as a whole, and cannot be customised. Use a module's hooks or a callback."
_LIMITS = "max_epochs min_epochs max_steps min_steps global_step current_epoch batch_idx total_batch_idx split_idx"
_METRICS = "callback_metrics logged_metrics progress_bar_metrics"


class _View:
    """Each of its `names` is an attribute of the Trainer itself."""

    def __init__(self, trainer: Trainer, path: str, names: dict[str, str], **fixed: Any) -> None:
        vars(self).update(fixed, _trainer=trainer, _path=path, _names=names)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_names" not in vars(self):
            raise AttributeError(name)
        if name not in self._names:
            raise user_error(AttributeError(f"trainer.{self._path}.{name} is not served. {_NO_LOOPS}"))
        return attrgetter(self._names[name])(self._trainer)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in self._names:
            raise MisconfigurationException(f"trainer.{self._path}.{name} cannot be set. {_NO_LOOPS}")
        forwarded(self._names[name]).__set__(self._trainer, value)


def _same(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


def loop_property(name: str, read: Callable[[Trainer], Any] | None = None) -> property:
    """No loop can be replaced, and one without `read` cannot be seen either."""

    def refuse_write(trainer: Trainer, loop: Any) -> None:
        raise MisconfigurationException(f"trainer.{name} cannot be set. {_NO_LOOPS}")

    def refuse_read(trainer: Trainer) -> None:
        raise user_error(AttributeError(f"trainer.{name} is not served. {_NO_LOOPS}"))

    return property(read or refuse_read, refuse_write)


def fit_loop(trainer: Trainer) -> _View:
    epochs = _View(trainer, "epoch_progress", {"completed": "current_epoch", "processed": "_counters.epochs_done"})
    batches = SimpleNamespace(
        current=_View(trainer, "fit_loop.epoch_loop.batch_progress.current", {"completed": "_counters.batches_done"}),
        total=_View(trainer, "fit_loop.epoch_loop.batch_progress.total", {"completed": "total_batch_idx"}),
        is_last_batch=trainer.is_last_batch,
    )
    of_epoch = _same(f"{_LIMITS} is_last_batch") | {"_batches_that_stepped": "_counters.accumulated_steps"}
    return _View(
        trainer,
        "fit_loop",
        _same(f"{_LIMITS} running_loss") | {"_skip_backward": "skips_backward"},
        epoch_loop=_View(trainer, "fit_loop.epoch_loop", of_epoch, batch_progress=batches),
        epoch_progress=_View(trainer, "fit_loop.epoch_progress", {}, current=epochs, total=epochs),
    )


def train_loop(trainer: Trainer) -> _View:
    return _View(trainer, "train_loop", _same(f"{_LIMITS} running_loss automatic_optimization"))


def logger_connector(trainer: Trainer) -> _View:
    is_due = (trainer._counters.accumulated_steps + 1) % trainer.row_log_interval == 0 or trainer.should_stop
    return _View(trainer, "logger_connector", _same(_METRICS), should_update_logs=is_due)
