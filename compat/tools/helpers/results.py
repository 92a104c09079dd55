"""What took the place of Lightning 0.9's `EvalResult`."""

import typing

import torch
from lightning.pytorch.utilities import AttributeDict


class StepResult(AttributeDict):
    """A step's values for its epoch end, which may reduce them, add others with `log`, and pass them to `self.log`."""

    def __init__(self, **values: typing.Any) -> None:
        super().__init__(values, options={})

    def log(self, name: str, value: typing.Any, prog_bar: bool = False, logger: bool = True, **_: typing.Any) -> None:
        self[name], self["options"][name] = value, {"prog_bar": prog_bar, "logger": logger}

    def log_dict(self, values: dict[str, typing.Any], *options: typing.Any, **named: typing.Any) -> None:
        for name, value in values.items():
            self.log(name, value, *options, **named)

    def logged(self) -> list[tuple[str, typing.Any, dict[str, bool]]]:
        """The name, the value and the options of each entry that came through `log`."""
        return [(name, self[name], options) for name, options in self["options"].items()]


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
    if outputs and hasattr(outputs[0], "logged"):
        options = {name: given for output in outputs for name, given in output["options"].items()}
        values, result = result, type(outputs[0])()
        result.update(values, options=options)
    for monitor in result.keys() & {"checkpoint_on", "early_stop_on"}:
        result[monitor] = (result[monitor] * 1.0).mean()
    return result
