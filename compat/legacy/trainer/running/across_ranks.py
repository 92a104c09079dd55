"""The part of a fit or a test that each rank runs, and what comes back from ranks that were spawned."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import torch
from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor
from tqdm import tqdm

from compat.diagnostics import summary, warn_difference, warn_user
from compat.diagnostics.warn import are_warnings_tidy, tidy_warnings
from compat.legacy.callbacks.checkpoint.ranking import RankingCheckpoint
from compat.legacy.trainer.running.requeue import leaving_signals_to_ranks
from compat.legacy.trainer.running.runs import joining_run
from compat.legacy.utilities import seed
from compat.loop.context import RunContext
from compat.loop.hooks.dispatch import defines, drop_extra_args
from compat.runtime import launchers, ranks
from compat.runtime.batch_norm import share_statistics
from compat.runtime.distributed import Distributed

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

Work = Callable[[RunContext["Trainer"]], Any]


def spawns_ranks(trainer: Trainer) -> bool:
    return trainer._hardware.rank.started_by is None and trainer._hardware.plan.spawns


def on_each_rank(run: RunContext[Trainer], work: Work) -> Any:
    """Start the ranks if nothing has, and return what `work` gives on this node's first. It must be picklable."""
    trainer, release = run.trainer, run.release
    plan, rank_info = trainer._hardware.plan, trainer._hardware.rank
    meeting_point = partial(ranks.meeting_point, trainer._hardware.environment, rank_info, plan.nodes)
    if spawns_ranks(trainer):
        for logger in _loggers(trainer):
            logger._version = logger.version  # once, or each rank would count the folders for itself
        if not trainer.num_gpus and plan.processes > 1 and release.cpu_ranks_share_weights and not trainer.testing:
            warn_difference(
                f"Under ddp_cpu, the ranks of Lightning {release.version} raced to update one shared copy of the "
                "weights, so no two runs agreed. In this run each rank has its own copy."
            )
        rng_states = seed._collect_rng_states() if release.spawned_ranks_inherit_rng else None
        handed, forks = (trainer, work, rng_states, are_warnings_tidy()), plan.backend == "ddp_fork"
        with leaving_signals_to_ranks(trainer):
            returned = launchers.spawn(
                _spawned, handed, rank_info, plan.processes, meeting_point(), forks=forks, on_gpu=trainer.on_gpu
            )
        return _take_back(run, returned)
    if rank_info.started_by is None and plan.processes > 1:
        if launchers.rerun_script(rank_info, plan.processes, meeting_point()) and release.rank_launch_draws_delays:
            np.random.uniform(size=plan.processes - 1)  # noqa: NPY002 (the releases drew a delay for each child)
    elif not torch.distributed.is_initialized():
        os.environ.update(meeting_point())
    return _as_rank(run, work)


def _as_rank(run: RunContext[Trainer], work: Work, rng_states: dict[str, Any] | None = None) -> Any:
    hardware = run.trainer._hardware
    try:
        if run.release.rank_is_known_after != "optimizers":
            hardware.show_rank()
        if rng_states is not None:
            seed._set_rng_states(rng_states)
        elif run.release.ranks_are_reseeded and not reseeds_after_setup(run):
            seed.reset_seed()
        _connect(run)
        with cast(Distributed, run.runtime).ending_shards(lambda: run.trainer.interrupted):
            result = work(run)
        if run.trainer.interrupted:
            launchers.expect_stuck_reruns()
        _agree_on_checkpoints(run)
    except BaseException as error:
        launchers.record_failure(hardware.rank.rank, error)
        launchers.end_reruns(error)
        raise
    return result


def reseeds_after_setup(run: RunContext[Trainer]) -> bool:
    return run.release.reseeding_follows_setup and not run.is_mixed


def _connect(run: RunContext[Trainer]) -> None:
    trainer, runtime, rank_info = run.trainer, cast(Distributed, run.runtime), run.trainer._hardware.rank
    if not trainer.is_global_zero and trainer.progress_bar_callback is not None:
        trainer.progress_bar_callback.disable()
    if defines(run.module, "init_ddp_connection") and not (trainer.use_horovod or torch.distributed.is_initialized()):
        connect = drop_extra_args(run.module.init_ddp_connection, 3)
        connect(rank_info.rank, rank_info.world_size, trainer.is_slurm_managing_tasks)
    runtime.connect()
    if trainer.logger is not None and not run.release.has_agg_and_log_metrics:
        trainer.logger.rank = rank_info.rank
    for logger in _loggers(trainer):
        logger._version = runtime.broadcast(logger.version if trainer.is_global_zero else None)


def _loggers(trainer: Trainer) -> list[Any]:
    """The loggers that number their folders."""
    return [logger for logger in trainer.loggers if "_version" in getattr(logger, "__dict__", ())]


def join_module(run: RunContext[Trainer]) -> None:
    """Once the optimizers exist: make the ranks' modules equal, and keep them so."""
    trainer, runtime = run.trainer, cast(Distributed, run.runtime)
    trainer._hardware.show_rank()
    runtime.copy_from_first_rank(run.module)
    # These would see, or clip, one rank's share of a half-accumulated gradient.
    looks = run.hooks["on_after_backward"] or run.hooks["backward"] or run.release.clips_each_backward == "always"
    runtime.exchanges_each_backward = bool(looks)
    if not trainer.automatic_optimization:
        runtime.follow(trainer.optimizers)
    if trainer.use_horovod:
        runtime.shares_buffers = False
        _scale_rates(run)
    elif trainer.automatic_optimization and not trainer.testing:
        runtime.wrap(run.module, run.module.configure_ddp if defines(run.module, "configure_ddp") else None)
        trainer._hardware.wrapper = runtime.wrapper
    if trainer._is_fitting:
        runtime.add_communication_hook()
        runtime.shard(trainer.optimizers, run.module)


def convert_batch_norm(run: RunContext[Trainer]) -> None:
    if run.runtime.device.type == "cuda" or defines(run.module, "configure_sync_batchnorm"):
        run.module.configure_sync_batchnorm(run.module)
    else:
        share_statistics(run.module)


def _scale_rates(run: RunContext[Trainer]) -> None:
    trainer, runtime = run.trainer, cast(Distributed, run.runtime)
    for optimizer in trainer.optimizers:
        for group in optimizer.param_groups:
            group["lr"] *= trainer.world_size
        optimizer.load_state_dict(runtime.broadcast(optimizer.state_dict()))
    for entry in trainer._schedulers if run.release.horovod_scales_schedulers else ():
        if hasattr(entry["scheduler"], "base_lrs"):
            entry["scheduler"].base_lrs = [rate * trainer.world_size for rate in entry["scheduler"].base_lrs]


def _savers(trainer: Trainer) -> list[RankingCheckpoint]:
    return trainer._callback_setup.named_or_listed(RankingCheckpoint)


def _kept_files(trainer: Trainer) -> list[dict[str, Any]]:
    names = ("dirpath", "best_model_path", "best_model_score", "last_model_path")
    return [{name: getattr(saver, name) for name in names} for saver in _savers(trainer)]


def _agree_on_checkpoints(run: RunContext[Trainer]) -> None:
    """Give all ranks the first rank's best checkpoints, since only its files exist. This also waits for those files."""
    runtime = cast(Distributed, run.runtime)
    if not run.trainer.interrupted:  # else the ranks may have stopped at different steps
        for saver, kept in zip(_savers(run.trainer), runtime.broadcast(_kept_files(run.trainer)), strict=False):
            vars(saver).update(kept)


def _spawned(
    local_rank: int, trainer: Trainer, work: Work, rng_states: dict[str, Any] | None, is_tidy: bool
) -> dict[str, Any]:
    if is_tidy:
        tidy_warnings()
    tqdm.set_lock(threading.RLock())  # its default is a semaphore, which a rank that is killed would leak
    module, hardware = trainer.get_model(), trainer._hardware
    for tensor in chain(module.parameters(), module.buffers()):
        tensor.data = tensor.data.clone()  # they arrive in memory that all ranks share
    for optimizer in trainer.optimizers:
        for state in getattr(optimizer, "state", {}).values():
            if isinstance(state, dict):
                state.update(apply_to_collection(state, Tensor, Tensor.clone))
    module.trainer, trainer._active_run = trainer, None  # a forked rank still has the run of its parent
    hardware.take_rank(hardware.rank.sibling(local_rank))
    hardware.set_cudnn()
    with joining_run(trainer) as run, torch.autograd.set_detect_anomaly(bool(trainer.detect_anomaly)):
        run.self_log.start_run(str(trainer._function))
        result = _as_rank(run, work, rng_states)
    return {
        "result": result,
        "weights": module.state_dict(),
        "files": _kept_files(trainer),
        "new_callbacks": trainer._callback_setup.modern.states(),
        "metrics": trainer.callback_metrics,
        "interrupted": trainer.interrupted,
        "summary": summary.contents(),
    }


def _take_back(run: RunContext[Trainer], returned: dict[str, Any]) -> Any:
    """Take a spawned fit's results.

    As in the releases, the counters stay as they were: a second fit starts at epoch 0.
    """
    trainer = run.trainer
    unknown = run.module.load_state_dict(returned["weights"], strict=False).unexpected_keys
    if unknown:
        warn_user(
            f"The spawned ranks created `{unknown[0]}` during the fit, so the module in the main process lacks it. "
            "Load a checkpoint to get it."
        )
    for saver, kept in zip(_savers(trainer), returned["files"], strict=False):
        vars(saver).update(kept)
    trainer.callback_metrics, trainer.interrupted = returned["metrics"], returned["interrupted"]
    trainer._callback_setup.modern.load_states(returned["new_callbacks"])
    summary.absorb(returned["summary"])
    return returned["result"]
