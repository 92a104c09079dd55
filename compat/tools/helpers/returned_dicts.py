"""Logging the dicts that steps and epoch ends returned before Lightning 1.3."""

import numbers
import typing

import lightning.pytorch as pl
import torch


def _is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) or (isinstance(value, torch.Tensor) and value.numel() == 1)


def _plain(value: typing.Any) -> typing.Any:
    """`value` as a logger takes it."""
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return value.item() if isinstance(value, torch.Tensor) else value


def _log_dicts(module: pl.LightningModule, outputs: list[typing.Any], is_row_due: bool) -> None:
    trainer = module.trainer
    logged: dict[str, typing.Any] = {}
    shown: dict[str, typing.Any] = {}
    others: dict[str, typing.Any] = {}
    for output in outputs:
        if isinstance(output, dict):
            logged.update(output.get("log") or {})
            shown.update(output.get("progress_bar") or {})
            others.update(output)
    # `self.log` refuses a name whose options change from call to call, so it gets only what is for the logger.
    for name, value in {**others, **shown, **logged}.items():
        if _is_number(value) and (name in logged or trainer.testing):  # a test reports what the logger gets
            module.log(name, value)
        elif _is_number(value):
            trainer.callback_metrics[name] = torch.as_tensor(value).detach()
    trainer.progress_bar_metrics.update(_plain(shown))
    refused = {name: _plain(value) for name, value in logged.items() if not _is_number(value)}
    for logger in module.loggers if refused and is_row_due else ():
        logger.log_metrics(refused, step=module.global_step)


def log_step_output(module: pl.LightningModule, output: typing.Any) -> None:
    """Log a training step's dict as Lightning once did.

    Its `log` goes to the logger and its `progress_bar` to the bar. Callbacks see both, and its other numbers.
    """
    interval = module.trainer.log_every_n_steps  # type: ignore[attr-defined]
    _log_dicts(module, [output], interval > 0 and (module.global_step + 1) % interval == 0)


def log_epoch_output(module: pl.LightningModule, output: typing.Any) -> None:
    """Log an epoch end's dict, or its list of dicts, as Lightning once did.

    Its `log` goes to the logger and its `progress_bar` to the bar. Callbacks see both, and its other numbers.
    """
    _log_dicts(module, output if isinstance(output, list) else [output], not module.trainer.sanity_checking)
