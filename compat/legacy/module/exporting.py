"""A module as TorchScript or ONNX. Lightning 2's methods for these look into its own Trainer."""

from __future__ import annotations

from typing import Any

import torch
from torch import nn

from compat.errors import user_error
from compat.legacy.utilities.examples import placed_example


class Exporting(nn.Module):
    def to_torchscript(
        self, file_path: Any = None, method: str = "script", example_inputs: Any = None, **kwargs: Any
    ) -> Any:
        """The module in eval mode, scripted or traced, and saved at `file_path` if that is given."""
        if method not in ("script", "trace"):
            raise user_error(ValueError(f'method is {method!r}. Give "script" or "trace".'))
        was_training = self.training
        try:
            with torch.no_grad():
                if method == "script":
                    compiled = torch.jit.script(self.eval(), **kwargs)
                else:
                    compiled = torch.jit.trace(self.eval(), _example(self, example_inputs, "example_inputs"), **kwargs)
        finally:
            self.train(was_training)
        if file_path is not None:
            torch.jit.save(compiled, file_path)
        return compiled

    def to_onnx(self, file_path: Any, input_sample: Any = None, **kwargs: Any) -> None:
        kwargs.pop("example_outputs", None)  # today's exporter works them out
        torch.onnx.export(self, _example(self, input_sample, "input_sample"), file_path, **{"dynamo": False, **kwargs})


def _example(module: Any, given: Any, argument: str) -> Any:
    example = module.example_input_array if given is None else given
    if example is None:
        raise user_error(
            ValueError(
                f"Exporting runs the module once, and needs an input. Pass `{argument}`, or set the module's "
                "example_input_array."
            )
        )
    return placed_example(module, example)
