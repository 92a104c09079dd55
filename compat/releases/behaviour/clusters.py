"""What a release made of the variables and the signals of SLURM and other schedulers."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since, words


@behaviours
class Clusters:
    """SLURM and other clusters."""

    #: On import, `rank_zero_only` takes its rank from the first of these environment variables that is set.
    rank_variables: tuple[str, ...] = changes(
        (),
        {
            "0.8.0": words("LOCAL_RANK"),
            "1.2.8": words("RANK SLURM_PROCID LOCAL_RANK"),
            "1.6.0": words("RANK LOCAL_RANK SLURM_PROCID"),
            "1.6.1": words("RANK LOCAL_RANK SLURM_PROCID JSM_NAMESPACE_RANK"),
        },
        case="cluster_rank_zero",
        harmless=True,
    )
    #: Each new Trainer gives `rank_zero_only` the rank in LOCAL_RANK, if that is set.
    trainer_rereads_local_rank: bool = between("0.8.0", "1.2.8", case="cluster_rank_zero", harmless=True)
    #: `ModelCheckpoint` deletes old checkpoints only if `rank_zero_only.rank` is 0, even in a process that does save
    #: them.
    pruning_needs_rank_zero: bool = between("0.10.0", "1.4.0", case="cluster_rank_zero", harmless=True)
    #: The Trainer mistakes SLURM's job id for its rank, and so neither logs nor saves. lightning-compat does not
    #: reproduce this.
    job_id_is_taken_for_rank: bool = between("0.8.1", "0.8.2", case="job_id_was_taken_for_a_rank", harmless=True)
    #: Under `ddp`, `global_rank` and `world_size`:
    #: - "construction": are right as soon as the Trainer is built.
    #: - "launch": are 0 and 1 until the ranks have started.
    #: - "optimizers": are 0 and 1 until the ranks have called `setup`, `configure_optimizers` and `on_fit_start`.
    rank_is_known_after: Literal["construction", "launch", "optimizers"] = changes(
        "launch", {"1.2.0": "optimizers", "1.2.8": "construction"}, case="cluster_ranks", harmless=True
    )

    #: With LOCAL_RANK=0 in the environment, the Trainer assumes that a launcher has started the ranks, even without
    #: WORLD_SIZE.
    local_rank_implies_launcher: bool = since("1.4.0", case="local_rank_of_the_scripts_own", harmless=True)
    #: A `ClusterEnvironment` tells the Trainer who starts the processes and which rank this one has, besides the main
    #: address and port.
    environment_gives_ranks: bool = since("1.2.8", case="cluster_ranks", harmless=True)
    #: The environment variables of a Kubeflow PyTorchJob set the rank.
    detects_kubeflow: bool = since("1.4.0", case="cluster_detection", harmless=True)
    #: - None: A job of the LSF scheduler is not recognised.
    #: - "LSB_HOSTS": Under LSF's `jsrun`, the rank comes from the environment, and the job's hosts from LSB_HOSTS.
    #: - "LSB_DJOB_RANKFILE": Under LSF's `jsrun`, the rank comes from the environment, and the job's hosts from
    #:   LSB_DJOB_RANKFILE.
    lsf_hosts_variable: Literal["LSB_HOSTS", "LSB_DJOB_RANKFILE"] | None = changes(
        None, {"1.4.0": "LSB_HOSTS", "1.5.9": "LSB_DJOB_RANKFILE"}, case="cluster_detection", harmless=True
    )

    #: A SLURM job with one of these names is taken for an interactive shell, so its tasks are not used as ranks and it
    #: is not requeued.
    slurm_shell_names: tuple[str, ...] = changes(
        ("bash",), {"1.9.5": ("bash", "interactive")}, case="cluster_detection", harmless=True
    )
    #: A SLURM job without SLURM_JOB_NAME is taken for an interactive shell.
    slurm_job_needs_name: bool = before("1.6.0", case="cluster_detection", harmless=True)
    #: Any SLURM job that has tasks and is not an interactive shell gets a `SLURMEnvironment`, even if it does not have
    #: one task for each device.
    slurm_takes_any_task_count: bool = since("1.8.0", case="cluster_detection", harmless=True)
    #: The default logger's version is SLURM's job id:
    #: - "all": in every SLURM job.
    #: - "named_jobs": if the job has a name and is not an interactive shell.
    #: - "all_but_shells": unless the job is an interactive shell.
    job_id_is_version_in: Literal["all", "named_jobs", "all_but_shells"] = changes(
        "all", {"0.7.4": "named_jobs", "1.2.0": "all_but_shells"}, case="cluster_detection", harmless=True
    )

    #: A SLURM job is requeued only if the Trainer's cluster environment is a `SLURMEnvironment` with `auto_requeue`.
    environment_decides_requeueing: bool = since("1.6.0", case="cluster_requeue", harmless=True)
    #: A SLURM job that can be requeued ignores SIGTERM, which a preempted job receives before the signal to requeue.
    slurm_job_ignores_sigterm: bool = since("0.4.9", case="cluster_requeue", harmless=True)
    #: Under SLURM, a fit:
    #: - "none": keeps the signal handlers that the script has installed.
    #: - "all": replaces the signal handlers that the script has installed.
    #: - "all_but_functions": replaces the signal handlers that the script has installed, unless they are plain
    #:   functions.
    replaced_signal_handlers: Literal["none", "all", "all_but_functions"] = changes(
        "none", {"0.4.9": "all", "1.5.0": "all_but_functions", "1.5.5": "none"}, case="cluster_requeue", harmless=True
    )
    #: After a fit, the signal handlers are those from before the fit.
    restores_signal_handlers: bool = outside("0.4.9", "1.5.5", case="cluster_requeue", harmless=True)
    #: The loggers are finalized as "finished" when a SLURM job is requeued.
    requeue_finalizes_loggers: bool = since("1.5.0", case="cluster_requeue", harmless=True)
    #: In a SLURM job array, the task that has the array's own id requeues the whole array, which loses the other tasks'
    #: work.
    requeues_whole_array: bool = before("1.8.0", case="one_task_of_an_array", harmless=True)
    #: `test`, `validate` and `predict` load `hpc_ckpt_N.ckpt` automatically whenever `fit` would.
    evaluation_loads_hpc_checkpoint: bool = since("1.5.0", case="cluster_requeue", harmless=True)
