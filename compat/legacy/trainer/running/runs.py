"""Starting a run of a Trainer, or joining the one that is under way, and leaving it again."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any

import torch

from compat.bridge.new_parts.callbacks import ModernCallbacks
from compat.bridge.new_parts.mixing import mix_in
from compat.launch.library_numbers import mention_changed_numbers
from compat.legacy.module import plain
from compat.legacy.profilers import PassThroughProfiler
from compat.legacy.trainer.running import inspection, placement
from compat.loop.context import RunContext
from compat.loop.fit import note_interrupt

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


def _new_run(trainer: Trainer, model: Any) -> RunContext[Trainer]:
    profiler = None if isinstance(trainer.profiler, PassThroughProfiler) else trainer.profiler
    plain.lend_old_base(model)
    run = RunContext(trainer, model, trainer._hardware.make_runtime(), profiler)
    if trainer.progress_bar_callback is not None and "on_validation_batch_end" not in trainer._release.callback_hooks:
        run.hooks.silent_listeners.append(trainer.progress_bar_callback)
    # A tuner's trial has no callbacks.
    modern_callbacks = ModernCallbacks(trainer) if trainer.tuner.is_running else trainer._callback_setup.modern
    mix_in(run, modern_callbacks, is_plain_module=plain.is_plain(model))
    return run


@contextmanager
def running(trainer: Trainer, function: str) -> Iterator[RunContext[Trainer]]:
    """The context of one run. Runs can nest, since tuning and callbacks that test start one inside another."""
    outer = trainer._active_run, trainer.testing, trainer._running_stage, trainer._metric_store.read_live
    module, outer_function = trainer._module, trainer._function
    try:
        run = _new_run(trainer, module)
        run.outer = trainer._active_run
        inspection.require_parts(run, function)
        inspection.warn_of_old_hooks(run)
        mention_changed_numbers(at_once=True)
        inspection.warn_of_patched_loop(trainer)
        trainer._active_run, trainer.testing, trainer._status = run, function == "test", "running"
        trainer._function, trainer._running_stage = function, "train" if function == "fit" else function
        run.self_log.start_run(function)
        try:
            with torch.autograd.set_detect_anomaly(True) if trainer.detect_anomaly else nullcontext():
                yield run
        except BaseException as error:
            with suppress(Exception):  # the first error is the one to report
                run.self_log.end_with_error()
            is_survived = isinstance(error, KeyboardInterrupt) and trainer._release.interrupt_skips == "call"
            if is_survived:
                note_interrupt(run)
            trainer._status = "interrupted" if trainer._release.state_has_parts else trainer._status
            run.hooks["on_exception"](error)
            trainer._checkpointing.tear_plugin_down()
            if not is_survived:
                if run.release.offloads_after_error_in == "call":
                    placement.offload_after_error(run)
                raise
    finally:
        trainer._active_run, trainer.testing, trainer._running_stage, trainer._metric_store.read_live = outer
        if trainer._active_run is None:
            plain.take_old_base_back(module)
        else:
            trainer._function = outer_function
    if trainer._active_run is None:
        trainer._status = "interrupted" if trainer.interrupted else "finished"


@contextmanager
def joining_run(trainer: Trainer, model: Any = None) -> Iterator[RunContext[Trainer]]:
    outer, read_live = trainer._active_run, trainer._metric_store.read_live
    trainer._active_run = outer or _new_run(trainer, trainer._require_model() if model is None else model)
    try:
        yield trainer._active_run
    finally:
        if outer is None:
            plain.take_old_base_back(trainer._active_run.module)
        trainer._active_run, trainer._metric_store.read_live = outer, read_live
