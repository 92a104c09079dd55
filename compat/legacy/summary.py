"""The table of a model's layers. Making it runs `example_input_array`, in the way that the release did."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, ClassVar

import torch
from lightning.pytorch.utilities.model_summary import model_summary
from lightning.pytorch.utilities.model_summary.model_summary import PARAMETER_NUM_UNITS, UNKNOWN_SIZE, parse_batch_shape
from torch import Tensor, nn

from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.legacy.utilities.apply_func import apply_to_collection, move_data_to_device
from compat.legacy.utilities.examples import placed_example
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.module import LightningModule

_Modern: Any = model_summary.ModelSummary
_DEPTHS: dict[Any, int] = {"top": 1, "full": -1}


def get_human_readable_count(number: int) -> str:
    """1234 as "1 K", or as "1.2 K" in the releases that kept a decimal."""
    if active_release().summary_counts_have_decimals:
        return model_summary.get_human_readable_count(number)
    thousands = min((len(str(int(number))) - 1) // 3, len(PARAMETER_NUM_UNITS) - 1)
    return f"{int(number) // 1000**thousands:,} {PARAMETER_NUM_UNITS[thousands]}"


def _count(parameters: Iterable[Tensor]) -> int:
    return sum(each.numel() for each in parameters if not nn.parameter.is_lazy(each))


def table_text(columns: Sequence[tuple[str, list[str]]]) -> str:
    texts = [[title, *cells] for title, cells in columns]
    widths = [max(map(len, column)) for column in texts]
    header, *rows = [" | ".join(map(str.ljust, row, widths)) for row in zip(*texts, strict=True)]
    return "\n".join([header, "-" * (len(header) + 6), *rows])


def footer(total: int, trainable: int, megabytes: float) -> list[str]:
    counts = {"Trainable params": trainable, "Non-trainable params": total - trainable, "Total params": total}
    lines = [f"{get_human_readable_count(count):<10}{title}" for title, count in counts.items()]
    return ["", *lines, f"{megabytes:<10,.3f}MB of params"]


class LayerSummary:
    """One layer's row. Its sizes are those of its next call; unlike in Lightning 2, keywords are no part of them."""

    def __init__(self, module: nn.Module) -> None:
        self.layer_type = type(module).__name__
        self.in_size: Any = UNKNOWN_SIZE
        self.out_size: Any = UNKNOWN_SIZE
        self._module = module
        is_scripted = isinstance(module, torch.jit.ScriptModule)  # such a layer takes no hooks
        self._hook_handle = None if is_scripted else module.register_forward_hook(self._note_sizes)

    @property
    def num_parameters(self) -> int:
        return _count(self._module.parameters())

    def detach_hook(self) -> None:
        if self._hook_handle is not None:
            self._hook_handle.remove()

    def _note_sizes(self, module: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        self.detach_hook()
        self.in_size = parse_batch_shape(inputs[0] if len(inputs) == 1 else inputs) or UNKNOWN_SIZE
        self.out_size = parse_batch_shape(output) or UNKNOWN_SIZE


class ModelSummary:
    """The name, type, parameter count and sizes of the model's children ("top") or of all its layers ("full")."""

    MODE_TOP = "top"
    MODE_FULL = "full"
    MODE_DEFAULT = MODE_TOP
    MODES: ClassVar[list[str]] = [MODE_FULL, MODE_TOP]

    layer_names = _Modern.layer_names
    layer_types = _Modern.layer_types
    param_nums = _Modern.param_nums
    in_sizes = _Modern.in_sizes
    out_sizes = _Modern.out_sizes

    def __init__(self, model: LightningModule, mode: str | int | None = None, max_depth: int | None = None) -> None:
        """`max_depth` is 1 for "top" and -1 for "full". From 1.6 it stands in the place of `mode`."""
        self._release = active_release()
        self.model = self._model = model
        if isinstance(mode, int):
            mode, max_depth = None, mode
        if max_depth is not None and max_depth < -1:
            raise user_error(ValueError(f"max_depth is a number of levels, or -1 for all; got {max_depth}."))
        self.mode = mode or self._release.default_summary_mode
        self._max_depth = _DEPTHS.get(self.mode, 0) if mode or max_depth is None else max_depth
        self._layer_summary = self.summarize()

    @property
    def named_modules(self) -> list[tuple[str, nn.Module]]:
        if self._max_depth == 1:
            return list(self.model.named_children())
        layers = [(name, layer) for name, layer in self.model.named_modules() if layer is not self.model]
        return [each for each in layers if self._max_depth == -1 or each[0].count(".") < self._max_depth]

    @property
    def total_parameters(self) -> int:
        return _count(self.model.parameters())

    @property
    def trainable_parameters(self) -> int:
        return _count(each for each in self.model.parameters() if each.requires_grad)

    @property
    def model_size(self) -> float:
        """The parameters in megabytes, at the Trainer's precision."""
        precision = str(getattr(getattr(self.model, "_trainer", None), "precision", 32))
        return self.total_parameters * (int(precision) if precision.isdigit() else 32) / 8e6

    def _totals(self) -> tuple[int, int, float]:
        return self.total_parameters, self.trainable_parameters, self.model_size

    @property
    def summary(self) -> str:
        return str(self)

    @property
    def _example(self) -> Any:
        return getattr(self.model, "example_input_array", None)

    def summarize(self) -> dict[str, LayerSummary]:
        """Run the example, if there is one, and describe each layer."""
        layers: dict[str, LayerSummary] = {}
        try:
            with torch.no_grad(), self._precision():
                if self._release.summary_chains_layers:
                    self._run_layer_by_layer(layers)
                else:
                    self._run_whole_model(layers)
        finally:
            for layer in layers.values():
                layer.detach_hook()
        return layers

    @property
    def _device(self) -> torch.device:
        """The device of the parameters.

        `model.device` will not do, since early scripts used that name for themselves.
        """
        return next((parameter.device for parameter in self.model.parameters()), torch.device("cpu"))

    def _precision(self) -> AbstractContextManager[Any]:
        trainer = getattr(self.model, "trainer", None)  # or `adapt`'s stand-in, which has no hardware
        precision = getattr(getattr(trainer, "_hardware", None), "mixed_precision", None)
        if precision is not None and self._release.summary_follows_precision:
            return precision.forward_context()
        uses_amp = getattr(trainer, "use_native_amp", False)
        return torch.autocast("cuda") if uses_amp and self._device.type == "cuda" else nullcontext()

    def _is_half_on_one_gpu(self) -> bool:
        """Replicas would share a `forward` that is set on the module, and all run the first one's."""
        trainer = getattr(self.model, "trainer", None)
        if trainer is None or getattr(trainer, "scaler", None) is None:
            return False
        return self._device.type == "cuda" and not (trainer.use_dp or trainer.use_ddp2)

    def _run_whole_model(self, layers: dict[str, LayerSummary]) -> None:
        layers.update((name, LayerSummary(layer)) for name, layer in self.named_modules)
        model = self.model
        if self._example is None:
            return
        example = placed_example(model, self._example)
        if self._release.summary_casts_example:
            example = apply_to_collection(example, Tensor, Tensor.to, model.dtype)
        if self._release.summary_leaves_autocast and self._is_half_on_one_gpu():
            vars(model)["forward"] = torch.autocast("cuda")(model.forward)
        was_training = model.training
        model.eval()
        try:
            _call(model, example, spreads_dicts=True)
        finally:
            model.train(was_training)  # as in the releases, this also wakes a layer that the user had put in eval mode

    def _run_layer_by_layer(self, layers: dict[str, LayerSummary]) -> None:
        is_flowing = self._example is not None
        value = move_data_to_device(self._example, self._device)
        for name, layer in self.named_modules:
            layers[name] = LayerSummary(layer)  # only now, or it would note the call that its parent makes
            if not is_flowing:
                continue
            try:
                value = _call(layer, value, spreads_dicts=False)
            except Exception as error:
                is_flowing = False
                warn_user(
                    f"The old model summary feeds each layer the output of the one before, and `{name}` cannot take "
                    f"that ({error}). Its sizes and the later ones are left out of the table. Training is not "
                    "affected."
                )

    def _get_summary_data(self) -> list[tuple[str, list[str]]]:
        columns: dict[str, Sequence[Any]] = {
            " ": range(len(self._layer_summary)),
            "Name": self.layer_names,
            "Type": self.layer_types,
            "Params": [get_human_readable_count(count) for count in self.param_nums],
        }
        if self._example is not None:
            columns |= {"In sizes": self.in_sizes, "Out sizes": self.out_sizes}
        return [(title, list(map(str, cells))) for title, cells in columns.items()]

    def __str__(self) -> str:
        totals = footer(*self._totals()) if self._release.summary_has_totals else []
        return "\n".join([table_text(self._get_summary_data()), *totals])

    def __repr__(self) -> str:
        return str(self)


def summarize(
    lightning_module: LightningModule, mode: str | int | None = None, max_depth: int | None = None
) -> ModelSummary:
    return ModelSummary(lightning_module, mode, max_depth)


def _call(module: nn.Module, value: Any, *, spreads_dicts: bool) -> Any:
    if isinstance(value, (list, tuple)):
        return module(*value)
    return module(**value) if spreads_dicts and isinstance(value, dict) else module(value)
