"""`LightningModule`: Lightning 2's class, with the attributes and methods that the old releases gave it."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Mapping
from typing import Any, cast

import lightning.pytorch
from torch import Tensor, nn, optim
from typing_extensions import Self

from compat.diagnostics import warn_user
from compat.errors import MisconfigurationException, user_error
from compat.legacy.module.exporting import Exporting
from compat.legacy.module.hooks import ModelHooks
from compat.legacy.module.hparams import Hyperparameters
from compat.legacy.module.modern import ModernMethods
from compat.legacy.module.rebuilding import rebuild
from compat.legacy.parallel import ParallelHooks
from compat.legacy.summary import ModelSummary
from compat.legacy.utilities.distributed import rank_zero_info
from compat.loop.context import RunContext
from compat.loop.optimization.manual import ManualOptimization
from compat.releases import active_release

_Modern = lightning.pytorch.LightningModule


class _Assignable:
    """A computed attribute that an assignment replaces. Lightning 2 made these read-only; old code assigns to them."""

    def __init__(self, read: Callable[[Any], Any]) -> None:
        self._read = read

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, module: Any, owner: type | None = None) -> Any:
        if module is None:
            return self
        for registry in ("_modules", "_parameters", "_buffers"):
            if self._name in vars(module).get(registry, ()):
                return vars(module)[registry][self._name]
        return self._read(module)


def _computed(read: Callable[[Any], Any]) -> Any:
    return _Assignable(read)


def _of_trainer(name: str, default: Any) -> Any:
    return _Assignable(lambda module: getattr(module._trainer, name, default))


def _counter(name: str) -> Any:
    """A property for one of the Trainer's counters. If the release kept a copy on the module, the loop assigns it."""

    def read(module: Any) -> int:
        return 0 if active_release().module_counters_are_copies else getattr(module._trainer, name, 0)

    return _Assignable(read)


def _inherited(name: str) -> Any:
    return _Assignable(getattr(_Modern, name).fget)


class LightningModule(Hyperparameters, Exporting, ParallelHooks, ModernMethods, ModelHooks, _Modern):  # type: ignore[misc]
    # Nothing is annotated in this class or its mixins: TorchScript would try to read the annotations as its own types.
    _holds_default_hooks = True
    _trainer = cast(Any, None)

    current_epoch = _counter("current_epoch")
    global_step = _counter("global_step")
    global_rank = _of_trainer("global_rank", 0)
    local_rank = _of_trainer("local_rank", 0)
    logger = _of_trainer("logger", None)
    experiment = _of_trainer("experiment", None)
    use_dp = _of_trainer("use_dp", False)
    use_ddp = _of_trainer("use_ddp", False)
    use_ddp2 = _of_trainer("use_ddp2", False)
    use_tpu = _of_trainer("use_tpu", False)
    use_amp = _of_trainer("use_amp", False)
    use_single_gpu = _of_trainer("use_single_gpu", False)
    single_gpu = _of_trainer("use_single_gpu", False)
    testing = _of_trainer("testing", False)
    precision = _of_trainer("precision", 32)
    datamodule = _computed(lambda _: None)
    exp_save_path = None
    loggers = _computed(lambda module: getattr(module._trainer, "loggers", []))
    truncated_bptt_steps = 0
    device = _inherited("device")
    dtype = _inherited("dtype")
    on_gpu = _computed(lambda module: module._device.type == "cuda")

    @property
    def trainer(self) -> Any:
        return self._trainer

    @trainer.setter
    def trainer(self, trainer: object) -> None:
        if isinstance(trainer, lightning.pytorch.Trainer):
            raise MisconfigurationException(
                f"{type(self).__name__} is an old-style module, and Lightning 2's Trainer would drop its logs and "
                "hooks. Call trainer.fit(compat.adapt(module)), or use the Trainer of `pytorch_lightning`."
            )
        self._trainer = trainer

    def _running(self) -> RunContext | None:
        return getattr(self._trainer, "_active_run", None)

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if isinstance(value, nn.Module) and callable(getattr(LightningModule, name, None)):
            vars(self)[name] = value  # `self.log = nn.LogSoftmax()` was fine before there was such a method

    def to(self, *positional: Any, **named: Any) -> Self:
        super().to(*positional, **named)
        if "on_post_move_to_device" in active_release().module_hooks:
            self.on_post_move_to_device()
        return self

    def configure_optimizers(self) -> Any:
        return optim.Adam(self.parameters(), lr=1e-3) if active_release().trains_with_adam else None

    def log(self, name: str, value: Any, *positional: Any, **named: Any) -> None:
        """Log `value` as `name`, with the options of `Result.log`. Left unset, on_step and on_epoch suit the hook."""
        run = getattr(self._trainer, "_active_run", None)
        if run is None and self._fabric is not None:
            if named.get("logger") is not False:
                self._fabric.log(name, value)
        elif run is None:
            warn_user("self.log has no effect here: this module is not the one that a Trainer is running.")
        else:
            run.self_log.log(name, value, positional, named)

    def log_dict(self, dictionary: Mapping[str, Any], *positional: Any, **named: Any) -> None:  # type: ignore[override]
        for name, value in dictionary.items():
            self.log(name, value, *positional, **named)

    def write_prediction(self, name: str, value: Any, filename: str = "predictions.pt") -> None:
        self.write_prediction_dict({name: value}, filename)

    def write_prediction_dict(self, predictions_dict: Mapping[str, Any], filename: str = "predictions.pt") -> None:
        self._require_run("write_prediction").predictions.add({filename: predictions_dict})

    def print(self, *args: Any, **kwargs: Any) -> None:
        if self.global_rank == 0:
            builtins.print(*args, **kwargs)

    def optimizers(self, use_pl_optimizer: bool = True) -> Any:
        if self._trainer is None and self._fabric is not None:
            return self._fabric_optimizers[0] if len(self._fabric_optimizers) == 1 else self._fabric_optimizers
        if self._trainer is None:
            raise MisconfigurationException("optimizers() works only once this module has been given to a Trainer.")
        optimizers = self.trainer.optimizers
        if use_pl_optimizer and active_release().wraps_optimizers:
            optimizers = [self.trainer._wrapped(self.trainer._stepped_optimizer(i)) for i in range(len(optimizers))]
        elif use_pl_optimizer and not self.automatic_optimization:
            optimizers = [self.trainer.strategy.wrapped(optimizer) for optimizer in optimizers]
        return optimizers[0] if len(optimizers) == 1 else optimizers

    def manual_backward(self, loss: Tensor, optimizer: Any = None, *args: Any, **kwargs: Any) -> None:
        if isinstance(optimizer, Tensor):  # from 1.4 the rest is for `loss.backward`
            optimizer, args = None, (optimizer, *args)
        if self._trainer is None and self._fabric is not None:
            self._fabric.backward(loss, *args, **kwargs)
        else:
            self._manual("manual_backward").backward(loss, getattr(optimizer, "optimizer", optimizer), args, kwargs)

    def manual_optimizer_step(
        self,
        optimizer: Any,
        force_optimizer_step: bool = False,
        *,
        make_optimizer_step: bool | None = None,
        optimizer_closure: Callable[[], Any] | None = None,
    ) -> None:
        is_due = force_optimizer_step or make_optimizer_step
        self._manual("manual_optimizer_step").step(optimizer, is_due, optimizer_closure)

    def _manual(self, method: str) -> ManualOptimization:
        run = self._require_run(method)
        if run.manual is None:
            raise MisconfigurationException(
                f"{method} belongs in training_step, with self.automatic_optimization = False."
            )
        return run.manual

    def _require_run(self, method: str) -> RunContext:
        run = self._running()
        if run is None:
            raise MisconfigurationException(f"{method} works only while a Trainer is running this module.")
        return run

    def get_progress_bar_dict(self) -> dict[str, Any]:
        """The bar's own entries: the running loss, and the logger's version among others."""
        return {} if self._trainer is None else self._trainer._own_bar_entries()

    def get_tqdm_dict(self) -> dict[str, Any]:
        return self.get_progress_bar_dict()

    def summarize(self, mode: str | None = "top", max_depth: int | None = None) -> ModelSummary:
        summary = ModelSummary(self, mode if max_depth is None else None, max_depth)
        rank_zero_info(f"The layers of {type(self).__name__}\n{summary}")
        return summary

    def freeze(self) -> None:  # type: ignore[override]
        self.requires_grad_(False)
        if active_release().freezing_sets_mode:
            self.eval()

    def unfreeze(self) -> None:  # type: ignore[override]
        self.requires_grad_(True)
        if active_release().freezing_sets_mode:
            self.train()

    @classmethod
    def load_from_checkpoint(cls, *positional: Any, **named: Any) -> Any:
        """Rebuild a module from `checkpoint_path`.

        Takes map_location, hparams_file (or tags_csv), hparam_overrides and strict. The rest goes to the constructor.
        """
        release = active_release()
        names = release.signatures["load_from_checkpoint"].names
        return rebuild(cls, release, positional[len(names) :], **dict(zip(names, positional, strict=False)), **named)

    @classmethod
    def load_from_metrics(cls, *positional: Any, **named: Any) -> Any:
        """Rebuild a module from `weights_path`, with the hyperparameters in `tags_csv`."""
        release = active_release()
        given = dict(zip(release.signatures["load_from_metrics"].names, positional, strict=False), **named)
        if not given.keys() >= {"weights_path", "tags_csv"}:
            raise user_error(TypeError("load_from_metrics needs both weights_path and tags_csv."))
        overrides = {"on_gpu": given.pop("on_gpu")} if "on_gpu" in given else None
        return rebuild(cls, release, (), given.pop("weights_path"), hparam_overrides=overrides, **given)
