"""The cluster environments: Fabric's classes, with the names and the ways of detection that the releases had."""

from __future__ import annotations

import os
import signal
from typing import Any

from lightning.fabric.plugins import environments as fabric

from compat.releases import active_release


class ClusterEnvironment(fabric.ClusterEnvironment):
    """Its methods came and went over the releases, so none is abstract. None leaves an answer to the usual variables.

    We ask by the old names, which pass the question on to the new ones, so a subclass may override either.
    """

    _world_size: Any = None
    _global_rank: Any = None

    def creates_children(self) -> bool:
        return self.creates_processes_externally

    def master_address(self) -> Any:
        return self.main_address

    def master_port(self) -> Any:
        return self.main_port

    @property
    def creates_processes_externally(self) -> bool:
        return False

    @property
    def main_address(self) -> Any:
        return None

    @property
    def main_port(self) -> Any:
        return None

    @staticmethod
    def detect() -> bool:
        return False

    def world_size(self) -> Any:
        return self._world_size

    def set_world_size(self, size: int) -> None:
        self._world_size = size

    def global_rank(self) -> Any:
        return self._global_rank

    def set_global_rank(self, rank: int) -> None:
        self._global_rank = rank

    def local_rank(self) -> Any:
        return None

    def node_rank(self) -> Any:
        return None


class LightningEnvironment(fabric.LightningEnvironment, ClusterEnvironment):
    pass


class TorchElasticEnvironment(fabric.TorchElasticEnvironment, ClusterEnvironment):
    @staticmethod
    def is_using_torchelastic() -> bool:
        return _are_set("RANK GROUP_RANK LOCAL_RANK LOCAL_WORLD_SIZE")


class KubeflowEnvironment(fabric.KubeflowEnvironment, ClusterEnvironment):
    @staticmethod
    def detect() -> bool:
        has_launcher = any(map(_are_set, ("GROUP_RANK", "LOCAL_RANK", "LOCAL_WORLD_SIZE")))
        return _are_set("KUBERNETES_PORT MASTER_ADDR MASTER_PORT WORLD_SIZE RANK") and not has_launcher

    is_using_kubeflow = detect


class LSFEnvironment(fabric.LSFEnvironment, ClusterEnvironment):
    @staticmethod
    def detect() -> bool:
        hosts = active_release().lsf_hosts_variable
        return hosts is not None and _are_set(f"{hosts} LSB_JOBID JSM_NAMESPACE_LOCAL_RANK JSM_NAMESPACE_SIZE")

    is_using_lsf = detect

    @staticmethod
    def _read_hosts() -> list[str]:
        if active_release().lsf_hosts_variable == "LSB_HOSTS" and "LSB_HOSTS" in os.environ:
            return os.environ["LSB_HOSTS"].split()[1:]  # the first one only launches the job
        return fabric.LSFEnvironment._read_hosts()


class SLURMEnvironment(fabric.SLURMEnvironment, ClusterEnvironment):
    def __init__(self, auto_requeue: bool = True, requeue_signal: signal.Signals | None = None) -> None:
        """Skip Fabric's constructor, which refuses a job that was submitted with `--ntasks`."""
        self.auto_requeue = auto_requeue
        self.requeue_signal = requeue_signal or getattr(signal, "SIGUSR1", None)  # Windows has none

    @property
    def main_address(self) -> str:
        """The job's first node, even if MASTER_ADDR names another."""
        nodes = os.environ.get("SLURM_NODELIST")
        return self.resolve_root_node_address(nodes) if nodes else os.environ.get("MASTER_ADDR", "127.0.0.1")

    @staticmethod
    def detect() -> bool:
        return "SLURM_NTASKS" in os.environ and (is_batch_job() or not active_release().slurm_takes_any_task_count)

    @staticmethod
    def job_id() -> int | None:
        release, job, name = active_release(), os.environ.get("SLURM_JOB_ID", ""), SLURMEnvironment.job_name()
        is_shell = name in release.slurm_shell_names
        counts = {"all": True, "named_jobs": name is not None and not is_shell, "all_but_shells": not is_shell}
        return int(job) if job.isdigit() and counts[release.job_id_is_version_in] else None


def is_batch_job() -> bool:
    """Whether the current SLURM job is a batch job, and not an interactive shell."""
    release, name = active_release(), SLURMEnvironment.job_name()
    return not release.slurm_job_needs_name if name is None else name not in release.slurm_shell_names


def detected_environment(devices: int) -> ClusterEnvironment:
    """`devices` counts those of all nodes. Scripts switch a scheduler off by replacing its class's `detect`."""
    release = active_release()
    has_task_for_each = os.environ.get("SLURM_NTASKS") == str(devices)
    if SLURMEnvironment.detect() and is_batch_job() and (has_task_for_each or release.slurm_takes_any_task_count):
        return SLURMEnvironment()
    if TorchElasticEnvironment.detect():
        return TorchElasticEnvironment()
    if release.detects_kubeflow and KubeflowEnvironment.detect():
        return KubeflowEnvironment()
    return LSFEnvironment() if LSFEnvironment.detect() else LightningEnvironment()


def is_scheduler(environment: object) -> bool:
    return isinstance(environment, (fabric.SLURMEnvironment, fabric.KubeflowEnvironment, fabric.LSFEnvironment))


def is_users_own(environment: object) -> bool:
    return not type(environment).__module__.startswith((__name__, fabric.__name__))


def ask(environment: fabric.ClusterEnvironment, old_name: str) -> Any:
    """Call a method that became a property. Lightning 2's own classes have only the property."""
    if not hasattr(type(environment), old_name):
        return getattr(ClusterEnvironment, old_name)(environment)
    answer = getattr(environment, old_name)
    return answer() if callable(answer) else answer


def _are_set(names: str) -> bool:
    return os.environ.keys() >= set(names.split())
