"""Under SLURM, a signal warns that the job's time is nearly up: save, and put the job back in the queue."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any

from lightning.fabric.plugins.environments import SLURMEnvironment

from compat.diagnostics import warn_difference, warn_user
from compat.legacy.utilities.distributed import rank_zero_info
from compat.runtime.environments import is_batch_job

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


class _Handler:
    """Acts only in the process that installed it. A loader's forked workers hold an outdated copy of the Trainer."""

    def __init__(self, action: Callable[[], None] | None) -> None:
        self._action, self._process = action, os.getpid()

    def __call__(self, number: int, frame: Any) -> None:
        if os.getpid() == self._process:
            if self._action is not None:
                self._action()
        elif number == signal.SIGTERM:  # which is how a pool ends its workers
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)


def requeueing(trainer: Trainer) -> AbstractContextManager[None]:
    """Handle the cluster's signals during a fit, so that the job saves and is requeued."""
    release, requeue = trainer._release, partial(_save_and_requeue, trainer)
    actions = {number: requeue if is_warning else None for number, is_warning in _signals(trainer).items()}
    return _handling(actions, release.replaced_signal_handlers, restores=release.restores_signal_handlers)


def leaving_signals_to_ranks(trainer: Trainer) -> AbstractContextManager[None]:
    """Ignore the job's signals while waiting for spawned ranks. They get them too, and would die with this process."""
    return _handling(dict.fromkeys(_signals(trainer)), "none", restores=True)


@contextmanager
def _handling(actions: Mapping[int, Callable[[], None] | None], replaced: str, *, restores: bool) -> Iterator[None]:
    before = {
        number: signal.signal(number, _Handler(action))
        for number, action in actions.items()
        if _may_replace(signal.getsignal(number), replaced)
    }
    try:
        yield
    finally:
        for number, handler in before.items() if restores else ():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


def _signals(trainer: Trainer) -> dict[int, bool]:
    """The signals to handle, each with whether it is the warning. The other is ignored."""
    release, environment = trainer._release, trainer._hardware.environment
    if "SLURM_JOB_ID" not in os.environ or threading.current_thread() is not threading.main_thread():
        return {}
    is_slurm = isinstance(environment, SLURMEnvironment)
    if release.environment_decides_requeueing and trainer._hardware.is_environment_given:
        requeues = is_slurm
    else:
        requeues = is_batch_job()
    if not (requeues and getattr(environment, "auto_requeue", True)):
        return {}
    # Where the release had not noticed SLURM, the warning killed the job. Here it is requeued all the same.
    ignores_sigterm = release.slurm_job_ignores_sigterm and (is_slurm or not release.environment_decides_requeueing)
    warning = getattr(environment, "requeue_signal", None) or signal.SIGUSR1
    return {signal.SIGTERM: False, warning: True} if ignores_sigterm else {warning: True}


def _may_replace(handler: Any, replaced: str) -> bool:
    if handler in (None, signal.SIG_DFL) or isinstance(handler, _Handler):
        return True
    return replaced == "all" or (replaced == "all_but_functions" and not isinstance(handler, FunctionType))


def _save_and_requeue(trainer: Trainer) -> None:
    if not trainer.is_global_zero:
        return
    loggers = trainer._logging.held
    path = trainer.hpc_save(trainer.weights_save_path, loggers)
    if loggers is not None and trainer._release.requeue_finalizes_loggers:
        loggers.finalize("finished")
    try:
        subprocess.run(["scontrol", "requeue", _own_job(trainer)], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        warn_user(f"The job could not be requeued ({error}). Submit it again: it goes on from {path}.")
    else:
        rank_zero_info(f"The job is requeued, and will go on from {path}")


def _own_job(trainer: Trainer) -> str:
    job, array, task = (os.environ.get(f"SLURM_{name}_ID", "") for name in ("JOB", "ARRAY_JOB", "ARRAY_TASK"))
    if job == array and trainer._release.requeues_whole_array:
        warn_difference(
            f"Lightning {trainer._release.version} requeued every task of job array {array} here. This run requeues "
            "only its own."
        )
    return f"{array}_{task}" if array and task else job
