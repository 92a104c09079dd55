"""What a Trainer answers for an internal name: a view or a method if its release had one, or else a refusal."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from compat.errors import user_error
from compat.legacy import argparse_helpers
from compat.legacy.trainer.views import connectors, methods
from compat.legacy.trainer.views.results import results_view
from compat.legacy.trainer.views.view import View
from compat.legacy.unserved import LOOP_IS_REPLACED
from compat.releases import names

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

VIEWS: dict[str, type[View]] = {
    **dict.fromkeys(("data_connector", "_data_connector"), connectors.DataConnector),
    **dict.fromkeys(("checkpoint_connector", "_checkpoint_connector"), connectors.CheckpointConnector),
    "optimizer_connector": connectors.OptimizerConnector,
    "dev_debugger": connectors.Debugger,
}
_METHODS: dict[str, Callable[..., Any]] = {
    "call_hook": methods.call_hook,
    "_call_callback_hooks": methods.call_callback_hooks,
    "_call_lightning_module_hook": methods.call_module_hook,
    "_call_lightning_datamodule_hook": methods.call_datamodule_hook,
    "request_dataloader": methods.request_dataloader,
    "_run_evaluate": methods.evaluate,
    **dict.fromkeys(("configure_schedulers", "_configure_schedulers"), methods.configure_schedulers),
    "update_learning_rates": methods.update_learning_rates,
    "convert_to_lightning_optimizers": methods.renew_held_optimizers,
    "barrier": lambda trainer, name=None: trainer.strategy.barrier(name),
    "has_arg": lambda trainer, f_name, arg_name: (
        arg_name in inspect.signature(getattr(trainer._module, f_name)).parameters
    ),
    "match_env_arguments": lambda trainer: argparse_helpers.parse_env_variables(type(trainer)),
}
_VALUES: dict[str, Callable[[Trainer], Any]] = {
    "_ckpt_path": attrgetter("ckpt_path"),
    "_results": results_view,
    "_loggers": attrgetter("loggers"),
    "_progress_bar_callback": attrgetter("progress_bar_callback"),
    "_detect_anomaly": attrgetter("detect_anomaly"),
    "_terminate_on_nan": attrgetter("terminate_on_nan"),
    "should_rank_save_checkpoint": attrgetter("is_global_zero"),
    "tuning": attrgetter("tuner.is_running"),
    "on_cpu": lambda trainer: not trainer.on_gpu,
    **dict.fromkeys(("tpu_id", "tpu_local_core_rank", "tpu_global_core_rank"), lambda trainer: None),
}
# These two gathered and handed out the callbacks' states, and did not just pass a call on.
_NO_DISPATCHERS = ("on_save_checkpoint", "on_load_checkpoint")


def internal(trainer: Trainer, name: str) -> Any:
    """Raises AttributeError for all but the names that are served. It runs none of the script's code."""
    release = trainer._release
    if not (names.has_attribute(release, "trainer", name) or names.has_name(release, names.TRAINER_METHODS, name)):
        span = names.attributes_of("trainer").get(name)
        hint = "" if span is None else f". It is in Lightning {span}, and this run imitates {release.version}"
        error = AttributeError(
            f"{type(trainer).__name__!r} object has no attribute {name!r}{hint}", name=name, obj=trainer
        )
        raise user_error(error) if hint else error
    if name in VIEWS:
        return VIEWS[name](trainer, name)
    if name in _METHODS:
        return partial(_METHODS[name], trainer)
    if name in _VALUES:
        return _VALUES[name](trainer)
    if name in release.callback_hooks and name not in _NO_DISPATCHERS:
        return partial(methods.tell_callbacks, trainer, name)
    raise user_error(AttributeError(f"trainer.{name} is not supported. {LOOP_IS_REPLACED}"))
