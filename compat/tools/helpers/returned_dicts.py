"""Logging the dicts that steps and epoch ends returned before Lightning 1.3."""

import numbers
import typing

import lightning.pytorch as pl
import torch
from lightning.pytorch.utilities.memory import recursive_detach


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) or (isinstance(value, torch.Tensor) and value.numel() == 1)


def _plain(value: typing.Any) -> typing.Any:
    """`value` as a logger takes it."""
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return value.item() if isinstance(value, torch.Tensor) else value


def _write_row(module: pl.LightningModule, values: dict[str, typing.Any]) -> None:
    for logger in module.loggers if values and not module.trainer.sanity_checking else ():
        logger.log_metrics(_plain(values), step=module.global_step)


def _log_numbers(module: pl.LightningModule, output: dict[str, typing.Any]) -> dict[str, typing.Any]:
    """Returns the entries of `log` that `self.log` refuses, such as a dict of curves."""
    trainer, logged, shown = module.trainer, output.get("log") or {}, output.get("progress_bar") or {}
    # `self.log` refuses a name whose options change from call to call, so it gets only what is for the logger.
    for name, value in {**output, **shown, **logged}.items():
        if _is_number(value) and (name in logged or trainer.testing):  # a test reports what the logger gets
            module.log(name, value)
        elif _is_number(value):
            trainer.callback_metrics[name] = torch.as_tensor(value).detach()
    trainer.progress_bar_metrics.update(_plain(shown))
    return {name: value for name, value in logged.items() if not _is_number(value)}


def show_to_callbacks(module: pl.LightningModule, name: str, value: typing.Any, **options: typing.Any) -> None:
    """Like `self.log`, but any other value than a number goes to `trainer.callback_metrics` alone, as it once did."""
    if _is_number(value) and getattr(value, "ndim", 0) == 0:  # a batch of one row keeps its shape
        module.log(name, value, **options)
    else:
        module.trainer.callback_metrics.update(recursive_detach({name: value}))


def keep_for_callbacks(module: pl.LightningModule, output: typing.Any, *names: str) -> None:
    """Put those entries of a returned dict in `trainer.callback_metrics`, even if they are no numbers."""
    for name in names if isinstance(output, dict) else ():
        if name in output and not _is_number(output[name]):
            module.trainer.callback_metrics.update(recursive_detach({name: output[name]}))


def log_step_output(module: pl.LightningModule, output: typing.Any) -> None:
    """Log a training step's dict as Lightning once did.

    Its `log` goes to the logger and its `progress_bar` to the bar. Callbacks see both, and its other numbers.
    """
    refused = _log_numbers(module, output) if isinstance(output, dict) else {}
    interval = module.trainer.log_every_n_steps  # type: ignore[attr-defined]
    if refused and interval and (module.global_step + 1) % interval == 0:
        _write_row(module, refused)


def log_epoch_output(module: pl.LightningModule, output: typing.Any, tell_callbacks: bool = True) -> None:
    """Log an epoch end's dict as Lightning once did. Of a list of dicts, each gets a row, and the last values stand.

    Its `log` goes to the logger and its `progress_bar` to the bar. Callbacks see both, and its other numbers.
    """
    outputs = [each for each in (output if isinstance(output, list) else [output]) if isinstance(each, dict)]
    merged = {name: value for each in outputs for name, value in each.items()}
    for key in "log", "progress_bar":
        merged[key] = {name: value for each in outputs for name, value in (each.get(key) or {}).items()}
    for each in outputs[:-1] if tell_callbacks else outputs:
        _write_row(module, each.get("log") or {})
    if module.trainer.testing:  # the steps' means of the same names, which are about to be replaced
        _write_row(module, {name: value for name, value in module.trainer.logged_metrics.items() if name in merged})
    if tell_callbacks:
        _write_row(module, _log_numbers(module, merged))
    else:
        module.trainer.progress_bar_metrics.update(_plain(merged["progress_bar"]))
