"""The hooks that each release called. `name(a,b)` gives the arguments, where releases differ in them."""

from __future__ import annotations

HookTable = dict[str, tuple[str, ...] | None]


def _changed(earlier: HookTable, added: str, removed: str = "") -> HookTable:
    table = {name: arguments for name, arguments in earlier.items() if name not in removed.split()}
    for entry in added.split():
        name, bracket, arguments = entry.rstrip(")").partition("(")
        table[name] = tuple(filter(None, arguments.split(","))) if bracket else None
    return table


_STEP = "epoch,batch_idx,optimizer,optimizer_idx"
_BATCH = "batch,batch_idx,dataloader_idx"
_BOTH = "trainer,pl_module"

MODULE_0_4 = _changed(
    {},
    f"""training_step validation_step validation_end test_step test_end optimizer_step({_STEP}) on_tng_metrics
    on_sanity_check_start on_epoch_start on_epoch_end on_batch_start on_batch_end on_after_backward
    on_pre_performance_check on_post_performance_check""",
)
MODULE_0_4_4 = _changed(MODULE_0_4, "on_before_zero_grad", removed="optimizer_step")
MODULE_0_5_0 = _changed(MODULE_0_4, "on_training_metrics", removed="on_tng_metrics")
MODULE_0_5_1 = _changed(MODULE_0_5_0, f"optimizer_step({_STEP},optimizer_closure)", removed="on_training_metrics")
MODULE_0_5_3 = _changed(MODULE_0_5_1, "training_end backward(use_amp,loss,optimizer)")
MODULE_0_6 = _changed(MODULE_0_5_3, "on_train_start on_train_end")
MODULE_0_7_1 = _changed(
    MODULE_0_6,
    """prepare_data backward(trainer,loss,optimizer,optimizer_idx) training_step_end validation_step_end
    test_step_end validation_epoch_end test_epoch_end""",
)
MODULE_0_7_3 = _changed(MODULE_0_7_1, "training_epoch_end")
MODULE_0_7_5 = _changed(MODULE_0_7_3, "on_before_zero_grad")
MODULE_0_8_1 = _changed(MODULE_0_7_5, "on_fit_start on_fit_end setup teardown")
MODULE_0_8_3 = _changed(MODULE_0_8_1, "optimizer_zero_grad")
MODULE_0_9 = _changed(
    MODULE_0_8_3,
    f"""on_pretrain_routine_start on_pretrain_routine_end on_train_epoch_start on_train_epoch_end()
    on_train_batch_start on_train_batch_end({_BATCH})
    on_validation_epoch_start on_validation_epoch_end on_validation_batch_start on_validation_batch_end({_BATCH})
    on_test_epoch_start on_test_epoch_end on_test_batch_start on_test_batch_end({_BATCH})""",
    removed="on_sanity_check_start",
)
MODULE_0_10 = _changed(
    MODULE_0_9,
    "on_validation_model_eval on_validation_model_train on_test_model_eval on_test_model_train",
    removed="training_end validation_end test_end on_pre_performance_check on_post_performance_check",
)
MODULE_1_0 = _changed(
    MODULE_0_10,
    f"""backward(loss,optimizer,optimizer_idx) toggle_optimizer on_train_epoch_end(outputs)
    on_train_batch_end(outputs,{_BATCH}) on_validation_batch_end(outputs,{_BATCH})
    on_test_batch_end(outputs,{_BATCH})""",
    removed="on_batch_start on_batch_end",
)
MODULE_1_1 = _changed(MODULE_1_0, "untoggle_optimizer")
MODULE_1_2 = _changed(
    MODULE_1_1,
    """configure_callbacks on_before_batch_transfer on_after_batch_transfer predict on_predict_model_eval
    on_predict_start on_validation_start on_validation_end on_test_start on_test_end""",
)
_PREDICTING = "on_predict_end on_predict_epoch_start on_predict_epoch_end on_predict_batch_start on_predict_batch_end"
_LOADING = "on_train_dataloader on_val_dataloader on_test_dataloader on_predict_dataloader"
MODULE_1_3 = _changed(MODULE_1_2, f"predict_step configure_sharded_model {_PREDICTING} {_LOADING}", removed="predict")
MODULE_1_4 = _changed(MODULE_1_3, "on_before_backward on_before_optimizer_step log_grad_norm")
MODULE_1_5 = _changed(
    MODULE_1_4,
    """configure_gradient_clipping on_train_epoch_end() on_train_batch_start(batch,batch_idx)
    on_train_batch_end(outputs,batch,batch_idx) on_batch_start() on_batch_end on_sanity_check_start
    on_sanity_check_end""",
)
MODULE_1_6 = _changed(
    MODULE_1_5, "lr_scheduler_step", removed="on_batch_start on_batch_end on_sanity_check_start on_sanity_check_end"
)
_GONE_IN_1_8 = "on_epoch_start on_epoch_end on_pretrain_routine_start on_pretrain_routine_end"
MODULE_1_7 = _changed(MODULE_1_6, "", removed=_LOADING)
MODULE_1_8 = _changed(MODULE_1_7, "", removed=_GONE_IN_1_8)

CALLBACK_0_7_1 = _changed(
    {},
    f"""on_init_start(trainer) on_init_end(trainer) on_train_start on_train_end on_epoch_start on_epoch_end
    on_batch_start({_BOTH}) on_batch_end on_validation_start on_validation_end on_test_start on_test_end""",
)
CALLBACK_0_7_5 = _changed(
    CALLBACK_0_7_1,
    f"""on_sanity_check_start on_sanity_check_end on_validation_batch_start({_BOTH}) on_validation_batch_end({_BOTH})
    on_test_batch_start({_BOTH}) on_test_batch_end({_BOTH})""",
)
CALLBACK_0_8 = _changed(
    CALLBACK_0_7_5,
    "on_fit_start(trainer) on_fit_end(trainer) setup(trainer,stage) teardown(trainer,stage) on_keyboard_interrupt",
)
CALLBACK_0_9 = _changed(
    CALLBACK_0_8,
    f"""on_fit_start on_fit_end setup teardown on_pretrain_routine_start on_pretrain_routine_end
    on_train_epoch_start on_train_epoch_end({_BOTH}) on_train_batch_start on_train_batch_end({_BOTH},{_BATCH})
    on_validation_epoch_start on_validation_epoch_end on_validation_batch_start
    on_validation_batch_end({_BOTH},{_BATCH})
    on_test_epoch_start on_test_epoch_end on_test_batch_start on_test_batch_end({_BOTH},{_BATCH})""",
)
CALLBACK_0_10 = _changed(CALLBACK_0_9, "on_save_checkpoint on_load_checkpoint")
CALLBACK_1_0 = _changed(
    CALLBACK_0_10, "on_train_epoch_end on_train_batch_end on_validation_batch_end on_test_batch_end"
)
CALLBACK_1_1 = _changed(CALLBACK_1_0, "on_after_backward on_before_zero_grad")
CALLBACK_1_2 = _changed(CALLBACK_1_1, "on_before_accelerator_backend_setup")
CALLBACK_1_3 = _changed(CALLBACK_1_2, f"on_configure_sharded_model on_predict_start {_PREDICTING}")
CALLBACK_1_4 = _changed(CALLBACK_1_3, "on_before_backward on_before_optimizer_step")
CALLBACK_1_5 = _changed(
    CALLBACK_1_4,
    f"""on_exception on_train_epoch_end({_BOTH}) on_train_batch_start({_BOTH},batch,batch_idx)
    on_train_batch_end({_BOTH},outputs,batch,batch_idx)""",
)
CALLBACK_1_7 = _changed(CALLBACK_1_5, "", removed="on_keyboard_interrupt")
CALLBACK_1_8 = _changed(
    CALLBACK_1_7,
    "",
    removed=f"""{_GONE_IN_1_8} on_init_start on_init_end on_batch_start on_batch_end on_configure_sharded_model
    on_before_accelerator_backend_setup""",
)
