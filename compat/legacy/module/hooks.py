"""What a module's hooks do where the user has not overridden them. None of them needs a Trainer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from torch import Tensor, nn

from compat.errors import user_error
from compat.legacy.signatures import as_released, idle_hook
from compat.legacy.utilities.apply_func import move_data_to_device
from compat.loop.optimization import gradients
from compat.loop.optimization.scaling import LossScaling
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer


class ModelHooks(nn.Module):
    _holds_default_hooks = True

    setup = idle_hook()
    teardown = idle_hook()
    prepare_data = idle_hook()
    train_dataloader = idle_hook()
    val_dataloader = idle_hook()
    test_dataloader = idle_hook()

    training_end = idle_hook("outputs")
    training_step_end = idle_hook("outputs")
    training_epoch_end = idle_hook("outputs")
    validation_end = idle_hook("outputs")
    validation_step_end = idle_hook("outputs")
    validation_epoch_end = idle_hook("outputs")
    test_end = idle_hook("outputs")
    test_step_end = idle_hook("outputs")
    test_epoch_end = idle_hook("outputs")

    on_sanity_check_start = idle_hook()
    on_pretrain_routine_start = idle_hook()
    on_pretrain_routine_end = idle_hook()
    on_epoch_start = idle_hook()
    on_epoch_end = idle_hook()
    on_batch_start = idle_hook()
    on_batch_end = idle_hook()
    on_tng_metrics = idle_hook()
    on_training_metrics = idle_hook()
    on_train_epoch_end = idle_hook()
    on_train_batch_start = idle_hook()
    on_train_batch_end = idle_hook()
    on_validation_batch_start = idle_hook()
    on_validation_batch_end = idle_hook()
    on_test_batch_start = idle_hook()
    on_test_batch_end = idle_hook()
    on_pre_performance_check = idle_hook()
    on_post_performance_check = idle_hook()
    on_post_move_to_device = idle_hook()
    on_hpc_save = idle_hook("checkpoint")
    on_hpc_load = idle_hook("checkpoint")

    def tng_dataloader(self) -> Any:
        return self.train_dataloader()

    def on_validation_model_eval(self) -> None:
        self.eval()

    def on_validation_model_train(self) -> None:
        self.train()

    def on_test_model_eval(self) -> None:
        self.eval()

    def on_test_model_train(self) -> None:
        self.train()

    def transfer_batch_to_device(self, batch: Any, device: Any, dataloader_idx: int = 0) -> Any:
        return move_data_to_device(batch, device)

    @as_released("backward")
    def backward(
        self,
        loss: Tensor,
        optimizer: Any = None,
        optimizer_idx: int | None = None,
        trainer: Trainer | None = None,
        use_amp: bool = False,
        **options: Any,
    ) -> None:
        scaling = _loss_scaling(self)
        (loss if scaling is None else scaling.scale_in_default_backward(loss)).backward(**options)

    @as_released("optimizer_step")
    def optimizer_step(
        self,
        epoch: int | None = None,
        batch_idx: int | None = None,
        optimizer: Any = None,
        optimizer_idx: int | None = None,
        second_order_closure: Callable[[], Any] | None = None,
        optimizer_closure: Callable[[], Any] | None = None,
        on_tpu: bool = False,
        using_native_amp: bool = False,
        using_lbfgs: bool = False,
    ) -> None:
        release, scaling, closure = active_release(), _loss_scaling(self), optimizer_closure or second_order_closure
        if scaling is None or release.wraps_optimizers:
            gradients.step_optimizer(optimizer, closure, release)
        else:
            scaling.default_step(optimizer, closure if release.steps_inside_closure else None)
        if release.optimizer_step_zeroes:
            if "on_before_zero_grad" in release.module_hooks:
                self.on_before_zero_grad(optimizer)  # type: ignore[operator]
            gradients.zeroing(optimizer)()

    def optimizer_zero_grad(self, epoch: int, batch_idx: int, optimizer: Any, optimizer_idx: int = 0) -> None:
        gradients.zeroing(optimizer)()

    def grad_norm(self, norm_type: float | str) -> dict[str, float]:
        return gradients.gradient_norms(self, norm_type, active_release())

    def tbptt_split_batch(self, batch: Any, split_size: int) -> list[list[Any]]:
        """Cut each tensor or list of `batch` along time, its second dimension."""
        lengths = {len(part[0]) for part in batch if _has_time(part)}
        if len(lengths) != 1:
            found = f"parts with {sorted(lengths)} time steps" if lengths else "no tensor or list"
            raise user_error(
                AssertionError(
                    f"truncated_bptt_steps cannot split a batch that has {found}. Override tbptt_split_batch."
                )
            )
        spans = [slice(start, start + split_size) for start in range(0, lengths.pop(), split_size)]
        return [[_during(part, span) for part in batch] for span in spans]


def _loss_scaling(module: Any) -> LossScaling | None:
    run = getattr(getattr(module, "trainer", None), "_active_run", None)
    return None if run is None or run.optimization is None else run.optimization.scaling


def _has_time(part: Any) -> bool:
    return isinstance(part, (Tensor, Sequence))


def _during(part: Any, span: slice) -> Any:
    if not _has_time(part):
        return part
    return part[:, span] if isinstance(part, Tensor) else [row[span] for row in part]
