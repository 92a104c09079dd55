"""The outputs of training steps, where they are dicts that only the user's own hooks read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor

from compat.core.values import detached_items
from compat.diagnostics import add_to_summary, warn_difference
from compat.errors import MisconfigurationException
from compat.loop.context import RunContext
from compat.loop.hooks.dispatch import errors_located_at
from compat.loop.outputs.offloading import offloaded_training_item
from compat.loop.outputs.training_v0 import StepRecord

_BATCH, _SPLIT, _OPTIMIZER = range(3)
_Cell = tuple[tuple[int, int, int], dict[str, Any]]  # an output, and its place on those three axes


class PlainOutputs:
    def __init__(self, run: RunContext, *, is_truncated: bool) -> None:
        self._run = run
        trainer, hooks, layout = run.trainer, run.hooks, run.release.training_outputs
        self._optimizers = len(trainer.optimizers) if trainer.automatic_optimization else 1
        self._is_listed = layout == "listed"
        is_split_first = layout == "batch_first_unless_split" and is_truncated and self._optimizers > 1
        leads = layout in ("listed", "optimizer_first") or is_split_first
        self._axes = (_OPTIMIZER, _BATCH, _SPLIT) if leads else (_BATCH, _SPLIT, _OPTIMIZER)
        module_listens = hooks["on_train_epoch_end"].takes_outputs and hooks.module_override("on_train_epoch_end")
        self._keeps = bool(hooks.module_override("training_epoch_end") or module_listens)
        self._cells: list[_Cell] = []
        self._batches = 0
        self._last_item: dict[str, Any] = {}
        self._was_automatic = trainer.automatic_optimization
        self.for_listeners: list[Any] = []  # the `outputs` of `on_train_epoch_end`

    def add(self, records: list[StepRecord]) -> Any:
        """Take in one batch, and return the `outputs` of `on_train_batch_end`."""
        is_heard = self._run.hooks["on_train_batch_end"].takes_outputs
        if not (self._keeps or is_heard):
            return []
        if self._run.trainer.automatic_optimization != self._was_automatic:
            self._change_mode()
        cells: list[_Cell] = []
        splits: dict[int, int] = {}
        for opt_idx, _, output, *_ in records:
            if output is not None and (item := self._item(output)):
                splits[opt_idx] = splits.get(opt_idx, -1) + 1
                # The lists held only the optimizers that had an output, so those with frequencies shared one.
                slot = [*splits].index(opt_idx) if self._is_listed else opt_idx
                cells.append(((self._batches, splits[opt_idx], slot), item))
                self._last_item = item
        self._batches += 1
        if self._keeps:
            self._cells += cells
        return self._arranged(cells, 1, [axis for axis in self._axes if axis != _BATCH]) if is_heard else []

    def _change_mode(self) -> None:
        """From 1.5 an epoch's outputs were read in the mode of optimization that it ended in."""
        trainer, release = self._run.trainer, self._run.release
        self._was_automatic = trainer.automatic_optimization
        self._optimizers = len(trainer.optimizers) if trainer.automatic_optimization else 1
        if self._cells and not self._is_listed and trainer.automatic_optimization:
            self._cells = []
            add_to_summary(
                "quirk",
                "In an epoch that switched from manual to automatic optimization, training_epoch_end lacked the "
                "outputs of the manual steps.",
            )
        elif self._cells and not self._is_listed:
            warn_difference(
                f"This epoch switched to manual optimization. Lightning {release.version} then gave "
                "training_epoch_end the outputs from before the switch as dicts by optimizer. In this run they have "
                "the same layout as the outputs from after the switch."
            )

    def forget_batch(self) -> None:
        """Leave the last batch out of what the epoch's hooks get."""
        self._batches -= 1
        while self._cells and self._cells[-1][0][_BATCH] == self._batches:
            self._cells.pop()

    def _item(self, output: Any) -> dict[str, Any]:
        item = detached_items(output if isinstance(output, Mapping) else {"loss": output})
        item.pop("hiddens", None)
        if self._run.release.outputs_always_hold_loss:
            item.setdefault("loss", None)
        trainer = self._run.trainer
        if trainer.automatic_optimization and not self._is_listed and isinstance(item.get("loss"), Tensor):
            item["loss"] = item["loss"] / trainer.accumulate_grad_batches
        return offloaded_training_item(item, self._run.release) if trainer.move_metrics_to_cpu else item

    def _arranged(self, cells: list[_Cell], batches: int, axes: Sequence[int]) -> Any:
        if not cells:
            return []
        if self._is_listed:
            nested = _nested(cells, axes, unwraps=_SPLIT)
            return nested[0] if len(nested) == 1 else nested
        sizes = (batches, 1 + max(place[_SPLIT] for place, _ in cells), self._optimizers)
        return _unpadded(cells, [(axis, sizes[axis]) for axis in axes if sizes[axis] > 1])

    def finish(self) -> None:
        run = self._run
        if run.release.outputs_repeat_the_last and self._cells:
            add_to_summary(
                "quirk", "Every item in training_epoch_end's `outputs` was the output of the epoch's last step."
            )
            self._cells = [(place, self._last_item) for place, _ in self._cells]
        outputs = self._arranged(self._cells, self._batches, self._axes)
        outputs = outputs if isinstance(outputs, list) else [outputs]
        self._cells, self.for_listeners = [], [each for each in outputs if each or self._is_listed]
        if not (self._batches and run.hooks.module_override("training_epoch_end")):
            return
        if run.call_epoch_end("training_epoch_end", self.for_listeners) is not None:
            with errors_located_at(run.module.training_epoch_end):
                raise MisconfigurationException("training_epoch_end must return None. Log its values with self.log.")


def _unpadded(cells: list[_Cell], axes: Sequence[tuple[int, int]]) -> Any:
    """A list for each of `axes`, given with its size. Only the innermost lists leave out their empty places."""
    if not axes:
        return cells[0][1]
    (axis, size), *inner = axes
    groups: list[list[_Cell]] = [[] for _ in range(size)]
    for cell in cells:
        groups[cell[0][axis]].append(cell)
    return [_unpadded(group, inner) for group in groups if group or inner]


def _nested(cells: list[_Cell], axes: Sequence[int], unwraps: int) -> Any:
    """A list for each of `axes`, without the places that have no output."""
    if not axes:
        return cells[0][1]
    groups: dict[int, list[_Cell]] = {}
    for cell in cells:
        groups.setdefault(cell[0][axes[0]], []).append(cell)
    parts = [_nested(groups[place], axes[1:], unwraps) for place in sorted(groups)]
    return parts[0] if axes[0] == unwraps and len(parts) == 1 else parts
