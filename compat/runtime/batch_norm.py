"""Batch norm over all ranks on the CPU, where torch's SyncBatchNorm refuses to run."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.distributed.nn.functional import all_reduce


class _SharedBatchNorm(nn.modules.batchnorm._BatchNorm):
    def _check_input_dim(self, input: Tensor) -> None:
        pass

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and torch.distributed.is_initialized()):
            return super().forward(input)
        rows = input.to(torch.promote_types(input.dtype, torch.float32)).transpose(0, 1).flatten(1)
        totals = all_reduce(torch.cat([rows.sum(1), rows.new_tensor([rows.shape[1]])]))
        count, mean = totals[-1].detach(), totals[:-1] / totals[-1].detach()
        variance = all_reduce((rows - mean[:, None]).square().sum(1)) / count
        self._track(mean.detach(), variance.detach() * count / (count - 1))

        shape = (1, -1, *[1] * (input.dim() - 2))
        output = (input - mean.view(shape)) * torch.rsqrt(variance + self.eps).view(shape)
        return (output * self.weight.view(shape) + self.bias.view(shape) if self.affine else output).to(input.dtype)

    def _track(self, mean: Tensor, variance: Tensor) -> None:
        if self.running_mean is not None and self.running_var is not None and self.num_batches_tracked is not None:
            self.num_batches_tracked += 1
            share = 1 / int(self.num_batches_tracked) if self.momentum is None else self.momentum
            self.running_mean.lerp_(mean.to(self.running_mean), share)
            self.running_var.lerp_(variance.to(self.running_var), share)


def share_statistics(module: nn.Module) -> None:
    for layer in module.modules():
        if isinstance(layer, nn.modules.batchnorm._BatchNorm):
            layer.__class__ = _SharedBatchNorm
