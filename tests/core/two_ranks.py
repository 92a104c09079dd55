"""One of the two ranks of test_processes.py: `two_ranks.py STORE RANK` prints what it saw."""

import json
import sys
import warnings
from datetime import timedelta

import torch
from torch import distributed

from compat import EvalResult, ResultCollection


def observe(rank):
    results = ResultCollection(training=True)
    for number in ([1.0, 2.0], [10.0, 13.0])[rank]:
        value = torch.tensor(number)
        results.log("step", "mean", value, on_step=True, sync_dist=True, batch_size=(3, 1)[rank])
        for name, reduce_fx in (("sum", "sum"), ("min", "min"), ("max", "max"), ("median", torch.median)):
            results.log("step", name, value, reduce_fx=reduce_fx, sync_dist=True)
        results.log("step", "local", value)
    if rank == 0:
        results.log("step", "lonely", value, sync_dist=True, rank_zero_only=True)
    seen = results.metrics(True)["log"] | results.metrics(False)["log"]

    with warnings.catch_warnings(record=True) as caught:
        result = EvalResult()
    result.log("result_mean", value, sync_dist=True)
    result.log("result_sum", number, sync_dist=True, sync_dist_op="sum")
    result.log("result_op", value, sync_dist=True, sync_dist_op=distributed.ReduceOp.MAX)
    try:
        result.log("bad", value, sync_dist=True, sync_dist_op="median")
    except ValueError as error:
        seen["refused"] = "cannot be reduced over processes with 'median'" in str(error)
    return seen | result.epoch_log_metrics | {"argument": value, "warnings": len(caught)}


if __name__ == "__main__":
    rank = int(sys.argv[2])
    distributed.init_process_group("gloo", sys.argv[1], timedelta(seconds=100), world_size=2, rank=rank)
    print(json.dumps(observe(rank), default=float))
    distributed.barrier()
    distributed.destroy_process_group()
