"""How far a Trainer has come. Nothing else writes `global_step`, but for a script that assigns to it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from torch import nn

from compat.loop.hooks.names import Mode
from compat.releases import Release


class Counters:
    def __init__(self, release: Release) -> None:
        self._rule = release.step_counts
        self.global_step = 0
        self._accumulated_steps = 0
        self.steps_in_other_mode = 0  # of optimization, automatic or manual
        self.current_epoch = self.epochs_started = self.epochs_done = 0
        self.further_epochs: Mapping[str, int] = {}  # by how much `epoch_progress.total` exceeds each of those three
        self.batch_idx = self.total_batch_idx = 0
        self.batches_done = 0  # in the current epoch
        self.is_in_batch = False  # from a training batch's first hook until `total_batch_idx` has counted it
        self.has_validated = False
        self.open_validation_loader: int | None = None  # the index of the one whose batches a fit is validating
        self.evaluated_batches: dict[Mode, int] = {}  # of the latest loader
        self.validated_in_epoch = 0  # the batches of all loaders and all validations

        # Where a checkpoint of 1.6 or later left off.
        self.resumed_batches: int | None = None  # of the epoch that a resumed fit goes on with
        self.resumed_epoch: int | None = None  # `current_epoch` becomes this once the sanity check is over
        self.resumed_validated_loaders = 0  # as the file had it, until this Trainer validates
        self.owes_validation = False  # a fit that restarts ahead of its first one may begin with it

    @property
    def accumulated_steps(self) -> int:
        """The x of the curves. It is `global_step`, until that came to count each optimizer's steps."""
        return self._accumulated_steps if self._rule == "optimizer_steps" else self.global_step

    @accumulated_steps.setter
    def accumulated_steps(self, count: int) -> None:
        if self._rule == "optimizer_steps":
            self._accumulated_steps = count
        else:
            self.global_step = count

    # What the loop reports. The release decides which of these moves `global_step`.

    def batch_fetched(self) -> None:
        self.global_step += self._rule == "fetches"

    def optimizer_stepped(self) -> None:
        self.global_step += self._rule == "optimizer_steps"

    def batch_done(self, ends_accumulation: bool) -> None:
        if self._rule == "optimizer_steps":
            self._accumulated_steps += ends_accumulation
        elif self._rule != "fetches":
            self.global_step += ends_accumulation or self._rule == "batches"

    def batch_evaluated(self, mode: Mode) -> None:
        self.evaluated_batches[mode] = self.evaluated_batches.get(mode, 0) + 1
        self.validated_in_epoch += mode == "validation"

    def step_after_batch(self, ends_accumulation: bool) -> int:
        """What `batch_done` will make of `global_step`."""
        return self.global_step + (self._rule == "batches" or (self._rule == "accumulated_steps" and ends_accumulation))

    def epoch_started(self, epoch: int) -> None:
        self.current_epoch, self.epochs_started, self.is_in_batch = epoch, epoch + 1, False
        self.batches_done, self.open_validation_loader = self.resumed_batches or 0, None
        self.validated_in_epoch = 0

    def optimization_mode_changed(self) -> None:
        """Manual and automatic optimization each have a count of their own."""
        self.global_step, self.steps_in_other_mode = self.steps_in_other_mode, self.global_step

    def copy_to(self, module: nn.Module) -> None:
        vars(module)["global_step"] = self.global_step  # nn.Module.__setattr__ is slow

    # Going on from a checkpoint or a tuner's trial

    def move_to_step(self, step: int, accumulated: int | None = None) -> None:
        """`accumulated` is `step` unless it is given, and counts only where the two can differ."""
        self.global_step, self._accumulated_steps = step, step if accumulated is None else accumulated

    def move_to_epoch(self, epoch: int) -> None:
        self.current_epoch = self.epochs_started = self.epochs_done = epoch

    # Showing hooks and files another moment

    @contextmanager
    def as_of_last_step(self, is_counted: bool) -> Iterator[None]:
        """If the last step `is_counted` already, the block sees the count that its batch saw."""
        self.accumulated_steps -= is_counted
        try:
            yield
        finally:
            self.accumulated_steps += is_counted

    @contextmanager
    def as_of_step(self, step: int) -> Iterator[None]:
        now, self.global_step = self.global_step, step
        try:
            yield
        finally:
            self.global_step = now
