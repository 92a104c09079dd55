"""Methods of the old loop that scripts call. Our loop calls none of them, so an override would go unheard."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from lightning_utilities.core.apply_func import apply_to_collection
from torch import Tensor, nn

from compat.bridge.schedulers import scheduler_entries
from compat.legacy.module import LightningModule
from compat.legacy.trainer.running.runs import joining_run
from compat.legacy.trainer.states import RunningStage
from compat.loop.data import loading
from compat.loop.evaluation import Evaluation
from compat.loop.hooks.dispatch import defines, drop_extra_args
from compat.loop.hooks.names import Mode
from compat.loop.optimization import optimizers

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

# Hooks [v1_called_hooks]


def tell_callbacks(trainer: Trainer, hook_name: str, *args: Any, **kwargs: Any) -> None:
    """What `trainer.on_train_end()` and its kin do."""
    arguments = (trainer, *args) if hook_name.startswith("on_init_") else (trainer, trainer._module, *args)
    for callback in trainer.callbacks:
        if defines(callback, hook_name):
            drop_extra_args(getattr(callback, hook_name), len(arguments))(*arguments, **kwargs)


def call_callback_hooks(trainer: Trainer, hook_name: str, *args: Any, **kwargs: Any) -> None:
    with _logging_as(trainer, hook_name):
        tell_callbacks(trainer, hook_name, *args, **kwargs)


def call_module_hook(trainer: Trainer, hook_name: str, *args: Any, pl_module: Any = None, **kwargs: Any) -> Any:
    hook = getattr(trainer._require_model() if pl_module is None else pl_module, hook_name)
    with _logging_as(trainer, hook_name):
        return hook(*args, **kwargs) if callable(hook) else None


def call_datamodule_hook(trainer: Trainer, hook_name: str, *args: Any, **kwargs: Any) -> Any:
    hook = getattr(trainer.datamodule, hook_name)
    return hook(*args, **kwargs) if callable(hook) else None


def call_hook(trainer: Trainer, hook_name: str, *args: Any, pl_module: Any = None, **kwargs: Any) -> Any:
    """The Trainer's method of that name, which tells the callbacks, and then the module's."""
    module = pl_module if trainer._module is None else trainer._module
    release = trainer._release
    is_known = hook_name in release.module_hooks if hook_name.startswith("on_") else hasattr(LightningModule, hook_name)
    is_called = is_known or release.call_hook_calls_any_method
    of_trainer, of_module = getattr(trainer, hook_name, None), getattr(module, hook_name, None) if is_called else None
    with _logging_as(trainer, hook_name):
        if callable(of_trainer):
            of_trainer(*args, **kwargs)
        return of_module(*args, **kwargs) if callable(of_module) else None


@contextmanager
def _logging_as(trainer: Trainer, hook_name: str) -> Iterator[None]:
    """The defaults of `self.log` depend on the hook that calls it."""
    if trainer._active_run is None:
        yield
        return
    self_log = trainer._active_run.self_log
    outer, self_log.hook = self_log.hook, hook_name
    try:
        yield
    finally:
        self_log.hook = outer


# Loaders and evaluation


def request_dataloader(trainer: Trainer, *args: Any, **kwargs: Any) -> Any:
    """Ask for a loader. This took the module's method, and from 1.3 a stage and the module, in either order."""
    given = [each for each in (*args, *kwargs.values()) if each is not None]
    stage = next((each for each in given if isinstance(each, str)), None)
    if stage is None:
        return given[0]()
    with joining_run(trainer, next((each for each in given if isinstance(each, nn.Module)), None)) as run:
        return loading.request(run, stage.dataloader_prefix if isinstance(stage, RunningStage) else stage)


def evaluate(trainer: Trainer, mode: Mode | None = None) -> list[Any]:
    """A validation or a test at the script's own moment, with its hooks and its rows. [v1_own_validation]"""
    mode = mode or ("test" if trainer._running_stage == "test" else "validation")
    with joining_run(trainer) as run, _logging_as(trainer, ""):
        results = Evaluation(run, mode).run().returned
    return apply_to_collection(results, Tensor, lambda value: value.item() if value.numel() == 1 else value)


# Optimizers and schedulers [v1_optimizers_again]


def configure_schedulers(trainer: Trainer, schedulers: Iterable[Any], monitor: Any = None, *_: Any, **__: Any) -> Any:
    return scheduler_entries(schedulers, monitor, trainer._release)


def update_learning_rates(
    trainer: Trainer,
    interval: str,
    monitor_metrics: Any = None,
    opt_indices: Any = None,
    update_plateau_schedulers: bool | None = None,
) -> None:
    if isinstance(monitor_metrics, bool):  # in 1.4 the last parameter stood in its place
        monitor_metrics, update_plateau_schedulers = None, monitor_metrics
    with joining_run(trainer) as run:
        optimizers.step_schedulers(
            run, interval, monitor_metrics or {}, on_plateau=update_plateau_schedulers, turns=opt_indices or ()
        )


def renew_held_optimizers(trainer: Trainer) -> None:
    trainer._held_optimizers.start_fit(trainer.optimizers, trainer._release)
