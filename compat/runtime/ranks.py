"""This process's place among the ranks, as the launcher that started it has written it into the environment."""

from __future__ import annotations

import os
from dataclasses import dataclass

from lightning.fabric.plugins.environments import SLURMEnvironment

from compat.errors import MisconfigurationException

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
    started_by: str | None = None  # None where this process has to start the others of its node


def started_by_horovod() -> bool:
    return any(names[0] in os.environ for names in _HOROVOD)


def horovod_rank() -> RankInfo:
    for rank, size, local in (*_HOROVOD, *_OTHER_LAUNCHERS):
        if rank in os.environ and size in os.environ:
            return RankInfo(_number(rank), _number(size), _number(local), _number("HOROVOD_CROSS_RANK"), "horovod")
    return RankInfo(started_by="horovod")


def ddp_rank(processes: int, nodes: int, *, heeds_slurm: bool = True) -> RankInfo:
    world_size = processes * nodes
    if "LOCAL_RANK" in os.environ:
        if _number("WORLD_SIZE", world_size) != world_size:
            raise MisconfigurationException(
                f"The launcher started {_number('WORLD_SIZE')} ranks, but the Trainer asks for {processes} on each "
                f"of {nodes} nodes. Make them agree: change the launcher's count, num_nodes, or --devices."
            )
        local_rank, node_rank = _number("LOCAL_RANK"), _node_rank()
        rank = _number("RANK", node_rank * processes + local_rank)
        return RankInfo(rank, world_size, local_rank, node_rank, "launcher")
    is_slurm_task = heeds_slurm and "SLURM_PROCID" in os.environ and is_slurm_job()
    if world_size > 1 and is_slurm_task and _number("SLURM_NTASKS") == world_size:
        return RankInfo(_number("SLURM_PROCID"), world_size, _number("SLURM_LOCALID"), _number("SLURM_NODEID"), "slurm")
    if _node_rank() >= nodes:
        raise MisconfigurationException(f"This is node {_node_rank()}, but num_nodes is {nodes}. Nodes count from 0.")
    return rank_on_this_node(0, processes, nodes)


def rank_on_this_node(local_rank: int, processes: int, nodes: int) -> RankInfo:
    return RankInfo(_node_rank() * processes + local_rank, processes * nodes, local_rank, _node_rank())


def is_slurm_job() -> bool:
    return os.environ.get("SLURM_JOB_NAME", "bash") not in ("bash", "interactive")


def meeting_point(rank_info: RankInfo, nodes: int) -> dict[str, str] | None:
    """Where the ranks find each other. None means that any free port on this machine will do."""
    address, port = os.environ.get("MASTER_ADDR"), os.environ.get("MASTER_PORT")
    if is_slurm_job() and "SLURM_NODELIST" in os.environ and (rank_info.started_by == "slurm" or nodes > 1):
        address = address or SLURMEnvironment.resolve_root_node_address(os.environ["SLURM_NODELIST"])
        port = port or str(15000 + _number("SLURM_JOB_ID") % 10000)
    if rank_info.started_by == "horovod":
        address = address or os.environ.get("HOROVOD_GLOO_RENDEZVOUS_ADDR")
    if nodes > 1 and address is None:
        raise MisconfigurationException(
            f"num_nodes is {nodes}: set MASTER_ADDR, MASTER_PORT and NODE_RANK on each node."
        )
    if port is None and nodes == 1 and (rank_info.started_by is None or rank_info.world_size == 1):
        return None
    return {"MASTER_ADDR": address or "127.0.0.1", "MASTER_PORT": port or _DEFAULT_PORT}


def _node_rank() -> int:
    return _number("NODE_RANK", _number("GROUP_RANK", _number("SLURM_NODEID") if is_slurm_job() else 0))


def _number(variable: str, default: int = 0) -> int:
    text = os.environ.get(variable) or str(default)
    if not text.strip().isdigit():
        raise MisconfigurationException(f"The environment variable {variable} must be a number; it is {text!r}.")
    return int(text)
