"""A 2.x module that stands in for an old one: its weights, data and plain hooks."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from typing import Any

from lightning.pytorch import Callback, LightningModule
from lightning.pytorch.trainer.states import TrainerFn

from compat.bridge.mixed import mix_in
from compat.bridge.newcomers import Newcomers
from compat.bridge.stock_state import StockRuntime, StockState
from compat.loop import data
from compat.loop.hooks import defines
from compat.loop.run import Run
from compat.loop.uncalled import report_uncalled_hooks
from compat.releases import Release, activate, installed_release

_SHARED = ("_parameters", "_buffers", "_non_persistent_buffers_set", "_modules")
_PER_RUN = ("_run", "_state", "_batch", "_outputs", "_evaluation", "_page")


class _Batches:
    """A list of batches, which the stock Trainer would take for a list of loaders."""

    def __init__(self, batches: Sequence[Any]) -> None:
        self._batches = batches

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._batches)


class _Leaving(Callback):
    def on_exception(self, trainer: Any, pl_module: Any, exception: BaseException) -> None:
        if isinstance(pl_module, StandIn):
            pl_module._leave()


def forwarded(*hooks: str) -> Any:
    def call(self: StandIn) -> None:
        self._announce(*hooks)

    return call


class StandIn(LightningModule):
    _run: Any = None
    _state: Any = None
    _batch: Any = None
    _outputs: Any = None
    _evaluation: Any = None

    def __init__(self, module: Any, release: Release, truncated_bptt_steps: int | None) -> None:
        super().__init__()
        vars(self).update({name: vars(module)[name] for name in _SHARED}, _old=module, training=module.training)
        self._release, self._truncated_bptt_steps = release, truncated_bptt_steps
        self._held: dict[str, Any] = {}
        self._entries: dict[int, dict[str, Any]] = {}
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

    def train(self, mode: bool = True) -> StandIn:
        self.training = mode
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
        self._held = {name: getattr(trainer, name) for name in ("gradient_clip_val", "accumulate_grad_batches")}
        trainer.gradient_clip_val, trainer.accumulate_grad_batches = None, 1
        return [_Leaving()]

    def prepare_data(self) -> None:
        self._old.prepare_data()

    def _join(self) -> None:
        vars(self.trainer).update(self._held)
        self._held = {}
        if self._run is None:
            self._installed = installed_release()
            activate(self._release)
            state: Any = StockState(self.trainer, self._release, self._truncated_bptt_steps)
            runtime: Any = StockRuntime(self.device)
            self._state = state
            self._run = state._active_run = Run(state, self._old, self._release, runtime, state.board, None)
            mix_in(self._run, Newcomers(state), is_plain_module=False)
            self._old._trainer = state

    def _announce(self, *hooks: str) -> None:
        self._old._device, self._old._dtype, self._old.training = self._device, self._dtype, self.training
        if self._release.module_counters_are_copies:
            vars(self._old).update(current_epoch=self.current_epoch, global_step=self._state.global_step)
        for hook in hooks:
            self._run.announce(hook)
        self._state.hand_over({})

    def setup(self, stage: str) -> None:
        self._run = None
        self._join()
        self._run.announce("setup", "test" if stage == TrainerFn.TESTING else "fit")

    def teardown(self, stage: str) -> None:
        self._run.announce("teardown", "test" if stage == TrainerFn.TESTING else "fit")
        self._announce()
        self._leave()

    def _leave(self) -> None:
        if self._run is not None:
            self._state._active_run = self._run = self._batch = self._outputs = self._evaluation = None
            activate(self._installed)

    def train_dataloader(self) -> Any:
        loader = data.request(self._run, "train")
        return _Batches(loader) if isinstance(loader, (list, tuple)) else loader

    def val_dataloader(self) -> Any:
        return data.request(self._run, "val")

    def test_dataloader(self) -> Any:
        return data.request(self._run, "test")

    def transfer_batch_to_device(self, batch: Any, device: Any, dataloader_idx: int) -> Any:
        is_left = device.type == "cpu" or self._release.transfer_hooks != "never"  # to the step's own hooks
        return batch if is_left else self._old.transfer_batch_to_device(batch, device)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._old.on_save_checkpoint(checkpoint)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._old.on_load_checkpoint(checkpoint)

    on_fit_start = forwarded("on_fit_start", "on_pretrain_routine_start", "on_pretrain_routine_end")
    on_fit_end = forwarded("on_fit_end")

    def on_train_end(self) -> None:
        self._announce("on_train_end")
        report_uncalled_hooks(self._run)
