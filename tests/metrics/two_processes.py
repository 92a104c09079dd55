"""What each of two processes checks. A spawned process cannot import a test module, so it stands here."""

import torch
from torch import tensor

from compat.legacy.metrics import resolve
from compat.releases import activate, find_release

PRED, TARGET = tensor([0, 1, 1, 0]), tensor([0, 1, 0, 0])


def check_metrics(rank, store):
    torch.distributed.init_process_group("gloo", store=torch.distributed.FileStore(store, 2), rank=rank, world_size=2)
    pred = PRED if rank else TARGET  # accuracies of 1 and 0.75
    activate(find_release("0.9.0"))
    assert resolve("metrics", "Accuracy")()(pred, TARGET) == 1.75
    assert resolve("metrics", "Accuracy")(reduce_op="mean")(pred, TARGET) == 0.875
    weight = tensor(rank + 1.0, requires_grad=True)
    loss = resolve("metrics", "tensor_metric")()(torch.square)(weight)
    assert (loss, *torch.autograd.grad(loss, weight)) == (5, 2 * weight)

    activate(find_release("0.10.0"))
    metric = resolve("metrics", "Accuracy")()
    assert (metric(pred, TARGET), metric.compute()) == (0.75 if rank else 1, 0.875)
    assert resolve("metrics", "Accuracy")(ddp_sync_on_step=True)(pred, TARGET) == 0.875
    torch.distributed.destroy_process_group()
