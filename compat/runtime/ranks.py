"""This process's place among the ranks, as the launcher that started it has written it into the environment."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from lightning.fabric.plugins.environments import ClusterEnvironment, SLURMEnvironment
from lightning.fabric.plugins.environments.lightning import find_free_network_port

from compat.diagnostics import warn_difference
from compat.errors import MisconfigurationException
from compat.releases import Release
from compat.runtime import environments
from compat.runtime.environments import ask, is_scheduler, is_users_own

RANK_FOLDER = "COMPAT_RANK_FOLDER"  # where the ranks that we start leave their errors and results
_DEFAULT_PORT = "12910"
# The variables for a rank, the world's size and the rank on its machine.
_HOROVOD = (
    ("HOROVOD_RANK", "HOROVOD_SIZE", "HOROVOD_LOCAL_RANK"),
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
)
_OTHER_LAUNCHERS = (("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"), ("RANK", "WORLD_SIZE", "LOCAL_RANK"))


@dataclass(frozen=True)
class RankInfo:
    rank: int = 0
    world_size: int = 1
    local_rank: int = 0
    node_rank: int = 0
    #: None where this process has to start the others of its node. "cluster" is any environment but SLURM's.
    started_by: Literal["slurm", "cluster", "launcher", "horovod"] | None = None

    def sibling(self, local_rank: int) -> RankInfo:
        """Another rank of this node."""
        return replace(self, rank=self.rank - self.local_rank + local_rank, local_rank=local_rank)


def started_by_horovod() -> bool:
    return any(names[0] in os.environ for names in _HOROVOD)


def horovod_rank() -> RankInfo:
    for rank, size, local in (*_HOROVOD, *_OTHER_LAUNCHERS):
        if rank in os.environ and size in os.environ:
            return RankInfo(_number(rank), _number(size), _number(local), _number("HOROVOD_CROSS_RANK"), "horovod")
    return RankInfo(started_by="horovod")


def ddp_rank(environment: ClusterEnvironment, processes: int, nodes: int, release: Release) -> RankInfo:
    """`processes` is the number of ranks on each node."""
    if is_users_own(environment) and not is_scheduler(environment):
        return _rank_in_own(environment, processes, nodes, release)
    world_size, tasks = processes * nodes, _task_count(environment)
    # Ranks that we or torchrun started have only inherited the variables of a task.
    if tasks == world_size and not (RANK_FOLDER in os.environ or environments.TorchElasticEnvironment.detect()):
        with suppress(KeyError):  # a shell that only holds the allocation has no task's variables
            return _rank_of_task(environment)
    if _has_launcher(release):
        return _launched_rank(_node_rank(environment, nodes), processes, nodes)
    if tasks not in (None, world_size):
        warn_difference(
            f"The job has {tasks} tasks, and the Trainer asks for {world_size} ranks. Lightning {release.version} made "
            f"one rank of each task, which left data out or failed. In this run each task starts {processes} ranks. "
            "Give the job one task for each device."
        )
    return _first_rank_of(_node_rank(environment, nodes), processes, nodes)


def _task_count(environment: ClusterEnvironment) -> int | None:
    """The number of tasks in the job, or None if no scheduler started this process."""
    with suppress(KeyError):
        if is_scheduler(environment) and ask(environment, "creates_children"):
            return environment.world_size()
    return None


def _rank_of_task(environment: ClusterEnvironment) -> RankInfo:
    return RankInfo(
        int(environment.global_rank()),
        int(environment.world_size()),
        int(environment.local_rank()),
        int(environment.node_rank()),
        "slurm" if isinstance(environment, SLURMEnvironment) else "cluster",
    )


def _rank_in_own(environment: ClusterEnvironment, processes: int, nodes: int, release: Release) -> RankInfo:
    world_size = processes * nodes
    if not release.environment_gives_ranks:
        usual = ddp_rank(environments.detected_environment(world_size), processes, nodes, release)
        node_rank = _answer_or(environment.node_rank(), usual.node_rank)
        local_rank = _answer_or(environment.local_rank(), usual.local_rank) if usual.started_by else 0
        return RankInfo(node_rank * processes + local_rank, world_size, local_rank, node_rank, usual.started_by)
    node_rank = _answer_or(environment.node_rank(), _node_rank(environment, nodes))
    if not ask(environment, "creates_children"):
        return (_launched_rank if _has_launcher(release) else _first_rank_of)(node_rank, processes, nodes)
    environment.set_global_rank(node_rank * processes + int(environment.local_rank()))
    environment.set_world_size(world_size)
    _require_agreement(type(environment).__name__, int(environment.world_size()), processes, nodes)
    return _rank_of_task(environment)


def _answer_or(answer: int | str | None, default: int) -> int:
    return default if answer is None else int(answer)


def _has_launcher(release: Release) -> bool:
    """Some scripts set LOCAL_RANK to 0 themselves, from the default of a `--local_rank` flag."""
    is_alone = os.environ.get("LOCAL_RANK") == "0" and os.environ.keys().isdisjoint(("RANK", "WORLD_SIZE"))
    return "LOCAL_RANK" in os.environ and (release.local_rank_implies_launcher or not is_alone)


def _launched_rank(node_rank: int, processes: int, nodes: int) -> RankInfo:
    world_size, local_rank = processes * nodes, _number("LOCAL_RANK")
    _require_agreement("The launcher", _number("WORLD_SIZE", world_size), processes, nodes)
    return RankInfo(_number("RANK", node_rank * processes + local_rank), world_size, local_rank, node_rank, "launcher")


def _require_agreement(starter: str, started: int, processes: int, nodes: int) -> None:
    if started != processes * nodes:
        raise MisconfigurationException(
            f"{starter} started {started} ranks, but the Trainer asks for {processes} on each "
            f"of {nodes} nodes. Make them agree: change the launcher's count, num_nodes, or --devices."
        )


def _first_rank_of(node_rank: int, processes: int, nodes: int) -> RankInfo:
    if node_rank >= nodes:
        raise MisconfigurationException(
            f"This machine's node rank is {node_rank}, but num_nodes is {nodes}. Set NODE_RANK to a number from 0 to "
            f"{nodes - 1}, or raise num_nodes."
        )
    return RankInfo(node_rank * processes, processes * nodes, 0, node_rank)


def _node_rank(environment: ClusterEnvironment, nodes: int) -> int:
    """A Trainer for one node is on its own there, whichever of the job's nodes that is."""
    in_job = _number("SLURM_NODEID") if environments.is_batch_job() else 0
    if _task_count(environment) is not None and not isinstance(environment, SLURMEnvironment):
        in_job = environment.node_rank()
    return _number("NODE_RANK", _number("GROUP_RANK", in_job if nodes > 1 else 0))


def meeting_point(environment: ClusterEnvironment, rank_info: RankInfo, nodes: int) -> dict[str, str]:
    """The variables that say where the ranks find each other."""
    address, port = os.environ.get("MASTER_ADDR"), os.environ.get("MASTER_PORT")
    is_task = rank_info.started_by in ("slurm", "cluster")
    if rank_info.world_size > 1 and (is_task or (is_users_own(environment) and not is_scheduler(environment))):
        address, port = ask(environment, "master_address") or address, ask(environment, "master_port") or port
    if (nodes > 1 or rank_info.started_by == "slurm") and "SLURM_NODELIST" in os.environ and rank_info.world_size > 1:
        slurm = environments.SLURMEnvironment()
        address, port = address or slurm.main_address, port or str(slurm.main_port)
    if rank_info.started_by == "horovod":
        address = address or os.environ.get("HOROVOD_GLOO_RENDEZVOUS_ADDR")
    if nodes > 1 and address is None:
        raise MisconfigurationException(
            f"num_nodes is {nodes}, but nothing says where the nodes meet. On each node, set MASTER_ADDR and "
            "MASTER_PORT to the first node's address and a free port, and NODE_RANK to the node's number, from 0."
        )
    if port is None and nodes == 1 and (rank_info.started_by is None or rank_info.world_size == 1):
        address, port = None, str(find_free_network_port())
    return {"MASTER_ADDR": str(address or "127.0.0.1"), "MASTER_PORT": str(port or _DEFAULT_PORT)}


def _number(variable: str, default: int = 0) -> int:
    text = os.environ.get(variable) or str(default)
    if not text.strip().isdigit():
        raise MisconfigurationException(f"The environment variable {variable} must be a number; it is {text!r}.")
    return int(text)
