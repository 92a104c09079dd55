"""Running trials in parallel processes. On a SLURM cluster it is not served."""

from __future__ import annotations

import multiprocessing
import os
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException

Train = Callable[..., Any]


class SlurmCluster:
    """Importable, since scripts import it and use it only on a cluster."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        raise MisconfigurationException(
            "test-tube's SlurmCluster is not supported. Submit each trial with an sbatch script of your own that runs "
            "`srun lightning-compat run train.py ...`; `hparams.trials(n)` lists the trials."
        )


def run_on_cpus(train: Train, trials: Sequence[Any], workers: int) -> list[list[Any]]:
    """`[trial, train(trial)]` for each trial."""
    with ProcessPoolExecutor(workers) as pool:
        return _paired(trials, list(pool.map(train, trials)))


def run_on_gpus(train: Train, trials: Sequence[Any], gpu_ids: Sequence[str]) -> list[list[Any]]:
    """`[trial, train(trial, ids)]` for each trial, with one worker for each entry of `gpu_ids`."""
    free = multiprocessing.get_context().SimpleQueue()
    for ids in gpu_ids:
        free.put(str(ids))
    with ProcessPoolExecutor(len(gpu_ids), initializer=_take_gpus, initargs=(free,)) as pool:
        return _paired(trials, list(pool.map(partial(_train_or_report, train), trials)))


def run_in_forks(train: Train, trials: Sequence[Any], at_once: int) -> None:
    """`train(trial, slot)` for each trial. Forks, so that `train` may be a closure."""
    forking = multiprocessing.get_context("fork")
    for first in range(0, len(trials), at_once):
        group = trials[first : first + at_once]
        processes = [forking.Process(target=train, args=(trial, slot)) for slot, trial in enumerate(group)]
        for process in processes:
            process.start()
        for number, process in enumerate(processes, first):
            process.join()
            if process.exitcode:
                warn_user(f"Trial {number} failed with exit status {process.exitcode}.")


def _paired(trials: Sequence[Any], results: Sequence[Any]) -> list[list[Any]]:
    return [[trial, result] for trial, result in zip(trials, results, strict=True)]


def _take_gpus(free: Any) -> None:
    os.environ["CUDA_VISIBLE_DEVICES"] = free.get()  # for the worker's life, since CUDA reads it only once


def _train_or_report(train: Train, trial: Any) -> Any:
    try:
        return train(trial, os.environ["CUDA_VISIBLE_DEVICES"])
    except Exception:  # one trial that runs out of memory does not end the search
        traceback.print_exc()
        return None
