"""What the loop knows of `self.log`: where a value goes, and the moments at which values are read."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Literal

import torch

from compat.core.distributed import floating
from compat.core.reducers import as_tensor
from compat.core.result import Result
from compat.core.routing import Metrics
from compat.core.values import is_metric_object
from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException
from compat.loop.state import LoopState
from compat.releases import STANDALONE, OutputStyle

Scope = Literal["training", "evaluation", "epoch"]
_ByName = dict[str, tuple[list[Any], dict[str, Any]]]  # each replica's value, and the options


class SelfLog:
    """`ResultLog` serves the releases up to 1.0, `BatchLog` 1.1 to 1.3, and `LiveLog` the later ones.

    Each overrides the moments that it needs.
    """

    def __init__(self, trainer: LoopState) -> None:
        self._trainer, self._release, self._metric_store = trainer, trainer._release, trainer._metric_store
        self._metric_store.read_live = None
        # A release that had no self.log has no rules for it either.
        self.style: OutputStyle = self._release if self._release.has_self_log else STANDALONE
        self.drops_as_release = self._release.has_self_log  # what the release lost is lost here too
        self.gpu: torch.device | None = None  # the run's
        self.scope: Scope = "epoch"
        self.hook = ""  # the one that is running
        self.turn: int | None = None  # the optimizer whose step ran last
        self.loader_idx: int | None = None  # the one that is running, of several
        self.steps_run = 0  # each split counts, and each call of a closure
        self.pending: Result | None = None  # what waits to join a step's or a hook's output
        self._from_replicas: _ByName | None = None

    # Writing

    @abstractmethod
    def log(self, name: str, value: Any, positional: Sequence[Any], named: dict[str, Any]) -> None: ...

    @abstractmethod
    def _record(self, name: str, value: Any, options: dict[str, Any]) -> None:
        """Take in a value that stands for all replicas."""

    def averaging(self, step: Callable[..., Any]) -> Callable[..., Any]:
        """`step`, whose replicas' values are averaged. In the old releases their threads raced, and the last won."""

        def averaged(*arguments: Any) -> Any:
            logged: _ByName = {}
            self._from_replicas = logged
            try:
                output = step(*arguments)
            finally:
                self._from_replicas = None
            for name, (values, options) in logged.items():
                self._record(name, _mean(name, values), options)
            return output

        return averaged

    # The moments of a run

    def start_run(self, function: str) -> None:
        """`function` is the Trainer's method that runs."""

    def end_with_error(self) -> None: ...

    def offload(self) -> None:
        """The module has gone back to the CPU."""

    def end_hook(self) -> None:
        """Called after each hook that lies outside the batches."""

    def expect_batches(self) -> None:
        """From here on a step's values are read, and no longer those of the epoch or evaluation that has ended."""

    def start_batch(self, batch: Any, is_first: bool) -> None: ...

    def start_split(self, split: Any, is_first: bool) -> None: ...

    def leave_step(self) -> None:
        """Make the rest of this `training_step` log as if it had returned."""

    def end_training_batch(self, returned: dict[str, Any], row_waits: bool) -> dict[str, Any]:
        """The batch's row for the logger. `returned` is what its steps returned as `log`."""
        return returned

    def end_batches(self) -> None: ...

    def end_training_epoch(self) -> None: ...

    def checking_sanity(self) -> AbstractContextManager[None]:
        return nullcontext()

    def evaluating(self) -> AbstractContextManager[None]:
        return nullcontext()

    def end_evaluation_batch(self, is_sanity: bool) -> dict[str, Any]:
        """The batch's row for the logger."""
        return {}

    def end_loader(self) -> None:
        """Called after the batches of each evaluation loader."""

    def end_evaluation(self) -> None:
        """Called after `on_validation_end` or `on_test_end`."""

    # Reading

    def take(self) -> Result | None:
        pending, self.pending = self.pending, None
        return pending

    def take_for(self, output: Any) -> Result | None:
        """What is pending for the training step that returned `output`."""
        return self.take()

    def drop(self, when: str) -> None:
        names = [f"`{name}`" for name in self.take() or () if name != "meta"]
        if names:
            warn_user(
                f"Lightning {self._release.version} drops what self.log is given {when}, and so does this run. No "
                f"logger or callback gets {names[0]}."
            )

    def read(self) -> Metrics:
        """What is kept apart from any output: the step's values, or the epoch's once its batches have ended."""
        return {"callback": {}, "log": {}, "pbar": {}}

    def show(self) -> Metrics:
        """Read those values, and put them among the Trainer's metrics."""
        return self.read()

    def report(self, metrics: dict[str, Any]) -> None:
        """Add to what `test` and `validate` return, in the releases that read an evaluation's returned dicts."""

    def sum_up_evaluation(self, loaders: Sequence[int | None]) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        """The row for the logger, and the result of each loader."""
        return {}, []


def note_lost(name: str, hook: str) -> None:
    where = f"in {hook}" if hook else "outside a step or a hook"
    warn_user(
        f"`{name}` reaches no logger and no callback, because the original Lightning drops what is logged {where}. "
        "Log it in a step."
    )


def _mean(name: str, values: list[Any]) -> Any:
    if is_metric_object(values[0]):
        raise MisconfigurationException(
            f"`{name}` is a metric object, whose state a replica loses under dp. Update and log it in the step end "
            "hook, such as training_step_end."
        )
    if isinstance(values[0], Mapping):
        return {key: _mean(name, [value[key] for value in values]) for key in values[0]}
    tensors = [floating(as_tensor(name, value)).mean() for value in values]
    return sum(tensor.to(tensors[0].device) for tensor in tensors) / len(tensors)
