"""Fitting a module, and keeping what a test would ask about."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from compat.errors import user_error
from compat.releases import active_release, installed_release
from compat.testing.curves import Curves, watching_logger
from compat.testing.hook_calls import HookCalls, assert_all_hooks_called, watching_hooks

if TYPE_CHECKING:
    from torch import Tensor

    from compat.legacy.trainer import Trainer

_SETTINGS = {"row_log_interval": 1, "weights_summary": None}


@dataclass(frozen=True)
class FitResult:
    curves: Curves  # each logged metric's (step, value) pairs, as the logger got them
    hook_calls: HookCalls = field(repr=False)
    weights: dict[str, Tensor] = field(repr=False)  # a copy on the CPU, from when the fit ended
    trainer: Trainer = field(repr=False)
    test_results: Any = None

    def values(self, metric: str) -> list[float]:
        """A curve without its steps."""
        if metric not in self.curves:
            raise KeyError(f"Nothing logged {metric!r}. The logged metrics are: {', '.join(self.curves) or 'none'}.")
        return [value for _, value in self.curves[metric]]

    def assert_all_hooks_called(self, *ignore: str) -> None:
        __tracebackhide__ = True
        assert_all_hooks_called(self.hook_calls, ignore)


def fit(
    module: Any,
    train_dataloader: Any = None,
    val_dataloaders: Any = None,
    *,
    datamodule: Any = None,
    test: bool = False,
    **arguments: Any,
) -> FitResult:
    """Fit `module` on the installed release, and with `test` also test it. `arguments` go to the Trainer.

    Unless they say otherwise it trains one epoch, logs every step and leaves no files.
    """
    if installed_release() is None:
        raise user_error(
            RuntimeError(
                "compat_fit and compat.testing.fit need a Lightning release to imitate. Mark the test with "
                '@pytest.mark.compat_release("0.9.0"), or call fit inside `with compat.installed("0.9.0"):`.'
            )
        )
    with TemporaryDirectory() as scratch:
        trainer = _trainer(arguments, scratch)
        owners = (module, datamodule, trainer.checkpoint_callback, trainer.early_stop_callback, *trainer.callbacks)
        with watching_hooks(*owners) as calls, watching_logger(trainer.logger, scratch) as curves:
            trainer.fit(module, train_dataloader, val_dataloaders, datamodule)
            weights = _weights_of(module)
            results = trainer.test(module, verbose=False, datamodule=datamodule) if test else None
    return FitResult(curves, calls, weights, trainer, results)


def _trainer(arguments: Mapping[str, Any], folder: str) -> Trainer:
    from compat.legacy.loggers.base import DummyLogger
    from compat.legacy.trainer import Trainer
    from compat.legacy.trainer.arguments import RENAMED

    if arguments.get("logger", True) in (False, None):
        raise user_error(
            ValueError(
                "compat_fit and compat.testing.fit read the curves from the logger, so it cannot be turned off. "
                "Leave `logger` out: the default logger writes no files."
            )
        )
    release, given = active_release(), {RENAMED.get(name, name) for name in arguments}
    defaults = {
        "logger": DummyLogger(),
        "default_root_dir": folder,
        **({} if "max_steps" in given else {"max_epochs": 1}),
    }
    arguments = {name: value for name, value in defaults.items() if name not in given} | dict(arguments)
    if release.ignores_unknown_trainer_arguments and "default_root_dir" not in release.signatures["Trainer"].names:
        arguments.setdefault("default_save_path", arguments.pop("default_root_dir", None))
    trainer = Trainer(**arguments)
    # These are set as attributes. As arguments they would cause warnings that the user can do nothing about.
    vars(trainer).update({name: value for name, value in _SETTINGS.items() if name not in given})
    return trainer


def _weights_of(module: Any) -> dict[str, Tensor]:
    return {name: value.to("cpu", copy=True) for name, value in module.state_dict().items() if hasattr(value, "to")}
