"""Finding each Trainer as it is imported, and writing what its calls do to one trace."""

from __future__ import annotations

import os
import random
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from types import ModuleType
from typing import Any, NoReturn

from ...drift.patching import Changes
from . import sparing, trainers
from .intercept import intercept
from .writer import TraceError, Writer

TRAINER_MODULES = {
    "compat.legacy.trainer.trainer",
    "lightning.pytorch.trainer.trainer",
    "pytorch_lightning.models.trainer",
    "pytorch_lightning.trainer.trainer",
}
_TRAINING_CALLS = ("fit", "tune", "lr_find", "scale_batch_size")
_EVALUATING_CALLS = ("test", "validate")
_FIRST_SEED = 0

_active: list[Recorder] = []


class _EnoughSteps(SystemExit):
    """Ends the script. No Trainer swallows a SystemExit."""


class _Refusal(SystemExit):
    """Ends the script too, and becomes a TraceError."""


def recording(path: str | os.PathLike[str], *, steps: int | None = None) -> AbstractContextManager[None]:
    """Write to `path` what every Trainer does in the block, which ends early after `steps` training batches.

    The random generators are seeded on entry. If the block fails or runs no batch, `path` stays as it was.
    Files that the block replaces, changes or deletes are put back as it ends.
    """
    return recorded(path, steps, keeps_new=True, until_exit=False)


@contextmanager
def recorded(
    path: str | os.PathLike[str], steps: int | None, *, keeps_new: bool, until_exit: bool, scratch: str | None = None
) -> Iterator[None]:
    """`recording`, with the choices of `sparing_files`."""
    if _active:
        raise TraceError("a recording is already running. End it before starting another.")
    if steps is not None and steps < 1:
        raise TraceError(f"steps must be at least 1, not {steps}.")
    writer = Writer(path)
    recorder = Recorder(writer, steps)
    _active.append(recorder)
    try:
        own_files = str(writer.target), str(writer.partial)
        with sparing.sparing_files(*own_files, keeps_new=keeps_new, until_exit=until_exit, scratch=scratch):
            recorder.start()
            try:
                yield
            except (_EnoughSteps, _Refusal):
                pass
            except (SystemExit, Exception) as stop:
                if not recorder.is_cut_short:  # or else the script's handlers have stumbled over that early end
                    if isinstance(stop, SystemExit) and not stop.code:
                        recorder.finish()
                    raise
            recorder.finish()
    finally:
        _active.clear()
        recorder.stop()


class Recorder:
    def __init__(self, writer: Writer, most_steps: int | None) -> None:
        self.writer = writer
        self.steps = 0
        self.saw_batches = self.missed_processes = self.uses_global_step = False
        self.remote_folders: set[str] = set()  # those that held nothing when they were first seen
        self._refusal: str | None = None
        self._most_steps = most_steps
        self.is_cut_short = self._is_in_call = False
        self._changes = Changes()
        self._watched: set[type] = set()

    def start(self) -> None:
        random.seed(_FIRST_SEED)
        # Nothing is imported here: a script may have to set variables before torch loads.
        self._changes.when_imported({"torch", "numpy.random", *TRAINER_MODULES}, self._imported)

    def _imported(self, module: ModuleType) -> None:
        if module.__name__ == "torch":
            module.manual_seed(_FIRST_SEED)
        elif module.__name__ == "numpy.random":
            module.seed(_FIRST_SEED)
        elif (kind := vars(module).get("Trainer")) is not None and kind not in self._watched:
            self._watched.add(kind)
            for name in _TRAINING_CALLS + _EVALUATING_CALLS:
                intercept(self._changes, kind, name, partial(self._call, name in _TRAINING_CALLS))

    def _call(self, trains: bool, method: Any, trainer: trainers.AnyTrainer, /, *args: Any, **kwargs: Any) -> Any:
        if self.is_cut_short:  # the script caught the first one
            raise _EnoughSteps
        if self._refusal is not None:
            self.refuse(self._refusal)
        given = [*args, *kwargs.values(), trainers.module_of(trainer), getattr(trainer, "datamodule", None)]
        module = next((each for each in given if hasattr(each, "training_step")), None)
        if self._is_in_call or module is None:  # the old `test` calls `fit`
            return method(trainer, *args, **kwargs)
        from .session import Session  # which imports torch

        others = [each for each in given if hasattr(each, "prepare_data") and not hasattr(each, "training_step")]
        changes, returned = Changes(), None
        session = Session(self, changes, trainer, module, trains=trains)
        self._is_in_call = True
        sparing.expect_results()
        try:
            session.watch([module, *others[:1]])
            returned = method(trainer, *args, **kwargs)
        except BaseException:
            trainers.flush_loggers(trainer)
            raise
        finally:
            self._is_in_call = False
            changes.undo()
            if not self.is_cut_short:
                session.finish(returned)
        if getattr(trainer, "interrupted", False):  # the old Trainers swallow Ctrl-C, and the trace would look whole
            raise KeyboardInterrupt
        return returned

    def refuse(self, reason: str) -> NoReturn:
        """Stop before the script does work that cannot be recorded, or undone."""
        self._refusal = reason
        raise _Refusal(2)

    def count_step(self) -> None:
        if self.steps == self._most_steps:
            self.is_cut_short = True
            raise _EnoughSteps
        self.steps += 1

    def finish(self) -> None:
        if not self.writer.is_ours:
            return
        if self._refusal is not None or self.missed_processes:
            raise TraceError(self._refusal or trainers.SPAWNS_PROCESSES)
        if not self.saw_batches:
            raise TraceError(
                "no Trainer ran a batch in this process, so no trace was written. "
                "Record code that calls fit, validate or test."
            )
        self.writer.write("end", steps=self.steps, cut_short=self.is_cut_short)
        self.writer.keep()

    def stop(self) -> None:
        self._changes.undo()
        if self.writer.is_ours:
            self.writer.discard()
