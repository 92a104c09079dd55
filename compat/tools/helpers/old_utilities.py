"""Small utilities that Lightning has removed."""

import argparse
import functools
from typing import Any

import torch
from lightning.pytorch.plugins import TorchCheckpointIO
from lightning.pytorch.utilities import move_data_to_device


def distributed_available() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized()


def sync_ddp_if_available(result: torch.Tensor, group: Any = None, reduce_op: Any = None) -> torch.Tensor:
    """The sum over all processes, in place, unless `reduce_op` is "mean" or another of torch's operations."""
    if not distributed_available():
        return result
    operation = torch.distributed.ReduceOp.SUM if isinstance(reduce_op, str | None) else reduce_op
    if isinstance(reduce_op, str) and reduce_op.lower() not in ("mean", "avg"):
        operation = getattr(torch.distributed.ReduceOp, reduce_op.upper())
    torch.distributed.all_reduce(result.data, operation, group)
    return result / torch.distributed.get_world_size(group) if str(reduce_op).lower() in ("mean", "avg") else result


def gather_all_tensors_if_available(result: torch.Tensor, group: Any = None) -> Any:
    """A list with the tensor of each process. Where there is only one, the tensor itself."""
    if not distributed_available():
        return result
    parts = [torch.empty_like(result.contiguous()) for _ in range(torch.distributed.get_world_size(group))]
    torch.distributed.all_gather(parts, result.detach().contiguous(), group)
    return parts


def load_checkpoint_file(path_or_url: Any, map_location: Any = None) -> Any:
    """Like `torch.load`, but also from an address or a remote file system."""
    if not isinstance(path_or_url, str) or "://" not in path_or_url:
        return torch.load(path_or_url, map_location)
    if path_or_url.startswith("http"):
        return torch.hub.load_state_dict_from_url(path_or_url, map_location=map_location, weights_only=True)
    return TorchCheckpointIO().load_checkpoint(path_or_url, map_location, weights_only=True)


def atomic_save(checkpoint: Any, filepath: Any) -> None:
    TorchCheckpointIO().save_checkpoint(checkpoint, filepath)


def auto_move_data(method: Any) -> Any:
    """Moves the arguments of a LightningModule's method to the module's device."""

    @functools.wraps(method)
    def moving(self: Any, *args: Any, **kwargs: Any) -> Any:
        if hasattr(self, "transfer_batch_to_device"):
            args, kwargs = move_data_to_device((args, kwargs), self.device)
        return method(self, *args, **kwargs)

    return moving


def str_to_bool_or_str(val: str) -> bool | str:
    word = val.lower()
    return (
        True
        if word in ("y", "yes", "t", "true", "on", "1")
        else word not in ("n", "no", "f", "false", "off", "0") and val
    )


def str_to_bool(val: str) -> bool:
    value = str_to_bool_or_str(val)
    if isinstance(value, str):
        raise ValueError(f"{val!r} is neither true nor false.")
    return value


def flatten_dict(source: dict[Any, Any]) -> dict[Any, Any]:
    """The values of nested dicts, under their innermost keys."""
    parts = (flatten_dict(value) if isinstance(value, dict) else {key: value} for key, value in source.items())
    return {key: value for part in parts for key, value in part.items()}


class HyperOptArgumentParser(argparse.ArgumentParser):
    """test-tube's parser, without the search: each tunable argument is a plain flag."""

    def __init__(self, strategy: str = "grid_search", **kwargs: Any) -> None:
        super().__init__(**kwargs)

    def opt_list(self, *flags: str, **kwargs: Any) -> None:
        for_search = ("options", "tunable", "low", "high", "nb_samples", "log_base")
        self.add_argument(*flags, **{name: value for name, value in kwargs.items() if name not in for_search})

    opt_range = opt_list
