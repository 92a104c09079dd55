"""What DDP did for a module that is now optimized manually."""

import lightning.pytorch as pl
import torch


def share_buffers(module: pl.LightningModule) -> None:
    """Give every rank the first one's buffers, such as batch norm's. Under manual optimization, DDP does not."""
    ddp = module.trainer.strategy.model
    if isinstance(ddp, torch.nn.parallel.DistributedDataParallel) and ddp.broadcast_buffers and ddp.modules_buffers:
        ddp._sync_buffers()
