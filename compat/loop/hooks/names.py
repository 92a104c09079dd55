"""The hooks that our own code asks for by name, as types, so that mypy sees a misspelt one."""

from __future__ import annotations

from typing import Literal, cast

Mode = Literal["validation", "test", "predict"]

# fmt: off
Hook = Literal[
    "on_init_start", "on_init_end", "prepare_data", "setup", "teardown", "configure_sharded_model",
    "on_configure_sharded_model", "on_pretrain_routine_start", "on_sanity_check_start", "on_sanity_check_end",
    "on_train_dataloader", "on_val_dataloader", "on_test_dataloader", "on_predict_dataloader",
    "on_train_start", "on_train_end", "on_epoch_start", "on_train_epoch_start", "on_train_epoch_end",
    "on_batch_start", "on_batch_end", "on_train_batch_start", "on_train_batch_end",
    "training_step", "training_step_end", "training_end", "training_epoch_end", "on_tng_metrics", "on_training_metrics",
    "toggle_optimizer", "on_before_backward", "backward", "on_after_backward", "on_before_optimizer_step",
    "configure_gradient_clipping", "optimizer_step", "on_before_zero_grad", "optimizer_zero_grad", "lr_scheduler_step",
    "validation_step", "validation_end", "validation_epoch_end", "on_validation_end", "on_test_start", "on_test_end",
    "predict", "predict_step", "on_predict_model_eval", "on_predict_start", "on_predict_epoch_start",
    "on_predict_batch_start", "on_predict_batch_end", "on_predict_epoch_end", "on_predict_end",
    "on_keyboard_interrupt", "on_exception",
]
# `{}` stands for a `Mode`.
ModeHook = Literal[
    "{}_step", "{}_step_end", "{}_end", "{}_epoch_end",
    "on_{}_batch_start", "on_{}_batch_end", "on_{}_model_eval", "on_{}_model_train",
]
# fmt: on


def hook_for(mode: Mode, template: ModeHook) -> Hook:
    return cast(Hook, template.format(mode))
