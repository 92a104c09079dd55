"""Under SLURM, SIGUSR1 warns that the job's time is nearly up: save, and put the job back in the queue."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from compat.diagnostics import warn_user

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


@contextmanager
def requeueing(trainer: Trainer) -> Iterator[None]:
    is_main_thread = threading.current_thread() is threading.main_thread()
    if trainer.slurm_job_id is None or not (trainer._hardware.requeues and is_main_thread):
        yield
        return

    def save_and_requeue(*_: Any) -> None:
        if trainer.is_global_zero:
            path = trainer.hpc_save(trainer.weights_save_path, trainer.logger)
            try:
                subprocess.run(["scontrol", "requeue", os.environ["SLURM_JOB_ID"]], check=True)
            except (OSError, subprocess.CalledProcessError) as error:
                warn_user(f"The job could not be requeued ({error}). Submit it again: it goes on from {path}.")

    before = signal.signal(signal.SIGUSR1, save_and_requeue)
    try:
        yield
    finally:
        signal.signal(signal.SIGUSR1, signal.SIG_DFL if before is None else before)
