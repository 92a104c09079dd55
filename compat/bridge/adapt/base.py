"""A 2.x module that stands in for an old one: its weights, data and plain hooks."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, cast

from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.trainer.states import TrainerFn

from compat.bridge.adapt.stock_state import StockState
from compat.bridge.new_parts.callbacks import ModernCallbacks
from compat.bridge.new_parts.mixing import mix_in
from compat.diagnostics import definition_of, warn_difference
from compat.loop.context import RunContext
from compat.loop.data import loading
from compat.loop.hooks.dispatch import defines
from compat.loop.hooks.names import Hook
from compat.loop.stages import StageWalk
from compat.loop.state import Runtime
from compat.releases import Release, activate, installed_release
from compat.releases.behaviour.stages import RunStage

if TYPE_CHECKING:
    from compat.bridge.adapt.epoch import StockEpoch
    from compat.bridge.adapt.evaluation import StockEvaluation

_BETWEEN_RUNS: Any = None
_SHARED = ("_parameters", "_buffers", "_non_persistent_buffers_set", "_modules")
_PER_RUN = ("_run", "_state", "_stages", "_epoch", "_evaluation", "_lent_loaders")


class _Batches:
    """A list of batches, which the stock Trainer would take for a list of loaders."""

    def __init__(self, batches: Sequence[Any]) -> None:
        self._batches = batches

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._batches)


class _Listener(Callback):
    """Hears what the stock Trainer tells only its callbacks."""

    def on_sanity_check_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if isinstance(pl_module, AdaptedBase):
            pl_module._stages.until("sanity_check", "announced_sanity_check")
            pl_module._announce_sanity_check("on_sanity_check_start")

    def on_sanity_check_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if isinstance(pl_module, AdaptedBase):
            pl_module._announce_sanity_check("on_sanity_check_end")

    def on_exception(self, trainer: Trainer, pl_module: LightningModule, exception: BaseException) -> None:
        if isinstance(pl_module, AdaptedBase):
            pl_module._leave()


class AdaptedBase(LightningModule):
    _run: RunContext = _BETWEEN_RUNS
    _state: StockState = _BETWEEN_RUNS
    _stages: StageWalk[RunStage] = _BETWEEN_RUNS
    _epoch: StockEpoch = _BETWEEN_RUNS
    _evaluation: StockEvaluation = _BETWEEN_RUNS
    _lent_loaders: ExitStack
    _installed: Release | None
    _keeps_numbers = False  # A release was asked for, so what differs from it is said.

    def __init__(self, module: Any, release: Release, truncated_bptt_steps: int | None) -> None:
        super().__init__()
        vars(self).update({name: vars(module)[name] for name in _SHARED}, _old=module)
        self._release, self._truncated_bptt_steps = release, truncated_bptt_steps
        self._hidden_settings: dict[str, Any] = {}
        self._scheduler_entries: dict[int, dict[str, Any]] = {}
        self._device, self._dtype, self._log_hyperparams = module._device, module._dtype, bool(self.hparams)
        self.example_input_array = module.example_input_array
        self.automatic_optimization = False
        for split, step in (("train", "training"), ("val", "validation"), ("test", "test")):
            # The stock Trainer takes None for a hook that is not there.
            if not defines(module, f"{step}_step"):
                vars(self)[f"{step}_step"] = None
            if not (defines(module, f"{split}_dataloader") or (split == "train" and defines(module, "tng_dataloader"))):
                vars(self)[f"{split}_dataloader"] = None

    # Being the module

    def __getattr__(self, name: str) -> Any:
        try:
            return super().__getattr__(name)
        except AttributeError:
            is_old_hook = hasattr(type(vars(self).get("_old")), name) and name.endswith(("_end", "_start"))
            if "_old" not in vars(self) or is_old_hook or name.startswith("__"):  # the stock Trainer looks for those
                raise
            return getattr(self._old, name)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name not in _PER_RUN}

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._old(*args, **kwargs)

    @property
    def training(self) -> bool:
        return bool(self._old.training)

    @training.setter
    def training(self, mode: bool) -> None:
        if "_old" in vars(self):
            self._old.training = mode

    def train(self, mode: bool = True) -> AdaptedBase:
        self._old.train(mode)
        return self

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        return self._old.state_dict(*args, **kwargs)

    def load_state_dict(self, *args: Any, **kwargs: Any) -> Any:
        return self._old.load_state_dict(*args, **kwargs)

    @property
    def hparams(self) -> Any:
        hparams = getattr(self._old, "hparams", None) or {}
        return vars(hparams) if isinstance(hparams, Namespace) else hparams

    @property
    def hparams_initial(self) -> Any:
        return self.hparams

    # Joining the stock Trainer

    def configure_callbacks(self) -> list[Any]:
        """Just after this it refuses clipping and accumulation under manual optimization. Our step does both."""
        trainer = self.trainer
        self._hidden_settings = {
            name: getattr(trainer, name) for name in ("gradient_clip_val", "accumulate_grad_batches")
        }
        trainer.gradient_clip_val, trainer.accumulate_grad_batches = None, 1
        self._run = _BETWEEN_RUNS
        return [_Listener(), *self._own_callbacks()]

    def _own_callbacks(self) -> list[Callback]:
        if "configure_callbacks" not in self._release.module_hooks or not defines(self._old, "configure_callbacks"):
            return []
        given = self._old.configure_callbacks() or []
        given = given if isinstance(given, Sequence) else [given]
        if old := [type(each).__name__ for each in given if not isinstance(each, Callback)]:
            warn_difference(
                f"configure_callbacks returned the old-style {', '.join(old)}, which Lightning "
                f"{self._release.version} ran. Lightning 2's Trainer runs no old callback, so return callbacks from "
                "`lightning.pytorch` instead.",
                definition_of(self._old.configure_callbacks),
            )
        return [each for each in given if isinstance(each, Callback)]

    @property
    def _function(self) -> str:
        """The stock Trainer's method that runs."""
        return (self.trainer.state.fn or TrainerFn.FITTING).value

    def _join(self) -> None:
        stock = self.trainer
        vars(stock).update(self._hidden_settings)
        self._hidden_settings = {}
        if self._run is None:
            self._installed = installed_release()
            activate(self._release)
            self._state = state = StockState(stock, self._release, self._truncated_bptt_steps)
            self._run = state._active_run = run = RunContext(state, self._old, Runtime(stock.strategy.root_device))
            mix_in(run, ModernCallbacks(state), is_plain_module=False)
            self._old._trainer = state
            if self._release.module_counters_are_copies:
                vars(self._old)["current_epoch"] = stock.current_epoch
                state._counters.copy_to(self._old)
            self._lent_loaders = state.lend_loaders(self._old)
            run.self_log.start_run(self._function)
            stages = run.release.fit_stages if self._function == "fit" else run.release.test_stages
            self._stages = StageWalk(stages, self._perform)

    def _announce(self, *hooks: Hook) -> None:
        """Call `hooks`. With none, it still tells the module its device, and the stock Trainer the metrics."""
        self._old._device, self._old._dtype = self._device, self._dtype
        for hook in hooks:
            self._run.announce(hook)
        self._state.hand_over({})

    def _announce_sanity_check(self, hook: Hook) -> None:
        hooks = [hook] if "announced_sanity_check" in self._stages.waiting else []
        self._announce(*hooks)

    def _perform(self, stage: RunStage) -> None:
        """Perform the stages around a loop that reach the module. The stock Trainer performs the others."""
        run, release, function = self._run, self._release, self._function
        told = function if release.has_validate or function == "fit" else "test"
        self._announce()
        if stage == "train" and release.checks_limits_first:  # and so announces the start itself
            stage = "on_train_start"
        if stage == "on_train_start" and release.starts_in_train_mode:
            self.train()
        if stage.startswith("on_"):
            self._announce(cast(Hook, stage))
        elif stage in ("setup", "teardown"):
            run.announce(stage, told if stage == "setup" or release.has_validate else "fit")
        elif stage == "setup_for_fit":
            run.announce("setup", "fit")
        elif stage == "teardown_test":
            run.announce("teardown", "test")
        elif stage in ("optimizers", "move_for_evaluation") and "on_post_move_to_device" in release.module_hooks:
            self._old.on_post_move_to_device()  # The stock Trainer moves the adapter, and so never calls the old `to`.
        elif stage == "configure_sharded_model" and (own := run.hooks.module_override(stage)):
            own()

    def prepare_data(self) -> None:
        self._join()
        self._stages.through("prepare_data")
        if self._run.hooks.module_override("prepare_data"):
            self._old.prepare_data()

    def setup(self, stage: str) -> None:
        self._join()
        self._stages.through("setup", "setup_for_fit", "configure_sharded_model")

    def on_fit_start(self) -> None:
        self._stages.through("start_logger")

    def on_fit_end(self) -> None:
        self._stages.through("on_fit_end")

    def teardown(self, stage: str) -> None:
        self._stages.finish()
        self._announce()
        self._leave()

    def _leave(self) -> None:
        if self._run is not None:
            self._state._active_run = self._run = self._stages = self._epoch = self._evaluation = _BETWEEN_RUNS
            self._lent_loaders.close()
            activate(self._installed)

    def train_dataloader(self) -> Any:
        if self._epoch is None:
            self._stages.until("loaders", "training_loaders")
        elif self._release.reloads_training != "before_epoch_is_set":
            self._state.current_epoch = self.trainer.current_epoch + self._release.first_epoch
            if self._release.module_counters_are_copies and self._release.reloads_training == "after_hooks":
                vars(self._old)["current_epoch"] = self._state.current_epoch
        loader = loading.request(self._run, "train")
        return _Batches(loader) if isinstance(loader, (list, tuple)) else loader

    def val_dataloader(self) -> Any:
        return loading.request(self._run, "val")

    def test_dataloader(self) -> Any:
        return loading.request(self._run, "test")

    def transfer_batch_to_device(self, batch: Any, device: Any, dataloader_idx: int) -> Any:
        is_left = device.type == "cpu" or self._release.transfer_hooks != "never"  # to the step's own hooks
        return batch if is_left else self._old.transfer_batch_to_device(batch, device)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._old.on_save_checkpoint(checkpoint)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._old.on_load_checkpoint(checkpoint)
