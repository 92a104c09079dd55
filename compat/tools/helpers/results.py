"""What took the place of Lightning 0.9's `EvalResult`."""

import typing

import torch
from lightning.pytorch.utilities import AttributeDict


def _joined(values: list[typing.Any]) -> typing.Any:
    if all(isinstance(value, dict) for value in values):
        names = dict.fromkeys(name for value in values for name in value)
        return AttributeDict({name: _joined([each[name] for each in values if name in each]) for name in names})
    if all(isinstance(value, torch.Tensor) and value.dim() == 0 for value in values):
        return torch.stack(values)
    if all(isinstance(each, torch.Tensor) and each.dim() and each.shape[1:] == values[0].shape[1:] for each in values):
        return torch.cat(values)
    return values


def gathered(outputs: list[typing.Any]) -> typing.Any:
    """The steps' dicts as one, for each loader: scalars stacked, other tensors concatenated, and the rest in lists."""
    if outputs and isinstance(outputs[0], list):
        return [gathered(each) for each in outputs]
    result = _joined(outputs)
    for monitor in result.keys() & {"checkpoint_on", "early_stop_on"}:
        result[monitor] = (result[monitor] * 1.0).mean()
    return result
