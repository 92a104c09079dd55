"""The hooks that each release called, and what they were given."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from compat.releases.timeline import REMOVED, Removed, before, behaviours, between, changes, layered, since, words

HookTable = Mapping[str, tuple[str, ...] | None]
TrainingOutputs = Literal["as_styled", "listed", "optimizer_first", "batch_first_unless_split", "batch_first"]

_OF_BATCH = ("batch", "batch_idx", "dataloader_idx")
# All that a hook can be given, beside a callback's trainer and module. It gets them unless its entry lists others.
HOOK_PARAMETERS: Mapping[str, tuple[str, ...]] = {
    "setup": ("stage",),
    "teardown": ("stage",),
    "on_batch_start": ("batch",),
    "on_train_epoch_end": ("outputs",),
    "on_before_zero_grad": ("optimizer",),
    "on_before_backward": ("loss",),
    "on_before_optimizer_step": ("optimizer", "optimizer_idx"),
    "on_exception": ("exception",),
    "on_predict_epoch_end": ("results",),
    "untoggle_optimizer": ("optimizer_idx",),
    "on_tng_metrics": ("metrics",),
    "on_training_metrics": ("metrics",),
    "toggle_optimizer": ("optimizer", "optimizer_idx"),
    "optimizer_zero_grad": ("epoch", "batch_idx", "optimizer", "optimizer_idx"),
    "backward": ("use_amp", "loss", "optimizer", "optimizer_idx"),
    "transfer_batch_to_device": ("batch", "device", "dataloader_idx"),
    "lr_scheduler_step": ("scheduler", "optimizer_idx", "metric"),
    "configure_gradient_clipping": ("optimizer", "optimizer_idx", "gradient_clip_val", "gradient_clip_algorithm"),
    **{f"on_{part}_batch_start": _OF_BATCH for part in ("train", "validation", "test", "predict")},
    **{f"on_{part}_batch_end": ("outputs", *_OF_BATCH) for part in ("train", "validation", "test", "predict")},
}

_STEP = "epoch,batch_idx,optimizer,optimizer_idx"
_BATCH = ",".join(_OF_BATCH)
_BOTH = "trainer,pl_module"
# Modules and callbacks gained or lost these together.
_AROUND_LOOPS = """
    on_pretrain_routine_start on_pretrain_routine_end on_train_epoch_start on_train_batch_start
    on_validation_epoch_start on_validation_epoch_end on_validation_batch_start
    on_test_epoch_start on_test_epoch_end on_test_batch_start"""
_PREDICTING = "on_predict_end on_predict_epoch_start on_predict_epoch_end on_predict_batch_start on_predict_batch_end"
_WITHOUT_GENERAL = "-on_epoch_start -on_epoch_end -on_pretrain_routine_start -on_pretrain_routine_end"


def _hooks(text: str) -> dict[str, tuple[str, ...] | Removed | None]:
    """One version's changes. `name` adds a hook, `name(a,b)` also gives its arguments, and `-name` removes it."""
    layer: dict[str, tuple[str, ...] | Removed | None] = {}
    for entry in text.split():
        name, bracket, arguments = entry.strip("-)").partition("(")
        layer[name] = REMOVED if entry.startswith("-") else words(arguments.replace(",", " ")) if bracket else None
    return layer


@behaviours
class Hooks:
    """Hooks and their arguments."""

    #: The Trainer calls these methods of a module.
    module_hooks: HookTable = layered(
        {
            "0.4.0": _hooks("""
                training_step validation_step validation_end test_step test_end on_tng_metrics on_sanity_check_start
                on_epoch_start on_epoch_end on_batch_start on_batch_end on_after_backward on_before_zero_grad
                on_pre_performance_check on_post_performance_check"""),
            "0.4.5": _hooks(f"optimizer_step({_STEP}) -on_before_zero_grad"),
            "0.5.0": _hooks("on_training_metrics -on_tng_metrics"),
            "0.5.1": _hooks(f"optimizer_step({_STEP},optimizer_closure) -on_training_metrics"),
            "0.5.3": _hooks("training_end backward(use_amp,loss,optimizer)"),
            "0.5.3.3": _hooks("on_train_start on_train_end"),
            "0.7.0": _hooks("""
                prepare_data backward(trainer,loss,optimizer,optimizer_idx) training_step_end validation_step_end
                test_step_end validation_epoch_end test_epoch_end"""),
            "0.7.2": _hooks("training_epoch_end"),
            "0.7.4": _hooks("on_before_zero_grad"),
            "0.8.0": _hooks("on_fit_start on_fit_end setup teardown"),
            "0.8.2": _hooks("optimizer_zero_grad"),
            "0.9.0": _hooks(f"""
                {_AROUND_LOOPS} on_train_epoch_end() on_train_batch_end({_BATCH}) on_validation_batch_end({_BATCH})
                on_test_batch_end({_BATCH}) -on_sanity_check_start"""),
            "0.10.0": _hooks("""
                on_validation_model_eval on_validation_model_train on_test_model_eval on_test_model_train
                -training_end -validation_end -test_end -on_pre_performance_check -on_post_performance_check"""),
            "1.0.0": _hooks(f"""
                backward(loss,optimizer,optimizer_idx) toggle_optimizer on_train_epoch_end(outputs)
                on_train_batch_end(outputs,{_BATCH}) on_validation_batch_end(outputs,{_BATCH})
                on_test_batch_end(outputs,{_BATCH}) -on_batch_start -on_batch_end"""),
            "1.1.0": _hooks("untoggle_optimizer"),
            "1.2.0": _hooks("""
                configure_callbacks on_before_batch_transfer on_after_batch_transfer predict on_predict_model_eval
                on_predict_start on_validation_start on_validation_end on_test_start on_test_end
                on_post_move_to_device"""),
            "1.3.0": _hooks(f"""
                predict_step -predict configure_sharded_model {_PREDICTING}
                on_train_dataloader on_val_dataloader on_test_dataloader on_predict_dataloader"""),
            "1.3.3": _hooks("-on_post_move_to_device"),
            "1.4.0": _hooks("on_before_backward on_before_optimizer_step log_grad_norm"),
            "1.5.0": _hooks("""
                configure_gradient_clipping on_train_epoch_end() on_train_batch_start(batch,batch_idx)
                on_train_batch_end(outputs,batch,batch_idx) on_batch_start() on_batch_end on_sanity_check_start
                on_sanity_check_end"""),
            "1.6.0": _hooks("""
                lr_scheduler_step -on_batch_start -on_batch_end -on_sanity_check_start -on_sanity_check_end"""),
            "1.7.0": _hooks("-on_train_dataloader -on_val_dataloader -on_test_dataloader -on_predict_dataloader"),
            "1.8.0": _hooks(_WITHOUT_GENERAL),
        },
        case="callback_hook_order",
        headline={
            "0.4.5": "A module can override `optimizer_step`.",
            "1.8.0": "`on_epoch_start`, `on_epoch_end` and `on_pretrain_routine_*` are not called.",
        },
    )
    #: The Trainer calls these methods of a callback.
    callback_hooks: HookTable = layered(
        {
            "0.7.0": _hooks(f"""
                on_init_start(trainer) on_init_end(trainer) on_train_start on_train_end on_epoch_start on_epoch_end
                on_batch_start({_BOTH}) on_batch_end on_validation_start on_validation_end
                on_test_start on_test_end"""),
            "0.7.4": _hooks(f"""
                on_sanity_check_start on_sanity_check_end on_validation_batch_start({_BOTH})
                on_validation_batch_end({_BOTH}) on_test_batch_start({_BOTH}) on_test_batch_end({_BOTH})"""),
            "0.8.0": _hooks("""
                on_fit_start(trainer) on_fit_end(trainer) setup(trainer,stage) teardown(trainer,stage)
                on_keyboard_interrupt"""),
            "0.9.0": _hooks(f"""
                {_AROUND_LOOPS} on_fit_start on_fit_end setup teardown on_train_epoch_end({_BOTH})
                on_train_batch_end({_BOTH},{_BATCH}) on_validation_batch_end({_BOTH},{_BATCH})
                on_test_batch_end({_BOTH},{_BATCH})"""),
            "0.10.0": _hooks("on_save_checkpoint on_load_checkpoint"),
            "1.0.0": _hooks("on_train_epoch_end on_train_batch_end on_validation_batch_end on_test_batch_end"),
            "1.1.0": _hooks("on_after_backward on_before_zero_grad"),
            "1.2.0": _hooks("on_before_accelerator_backend_setup"),
            "1.3.0": _hooks(f"on_configure_sharded_model on_predict_start {_PREDICTING}"),
            "1.4.0": _hooks("on_before_backward on_before_optimizer_step"),
            "1.5.0": _hooks(f"""
                on_exception on_train_epoch_end({_BOTH}) on_train_batch_start({_BOTH},batch,batch_idx)
                on_train_batch_end({_BOTH},outputs,batch,batch_idx)"""),
            "1.7.0": _hooks("-on_keyboard_interrupt"),
            "1.8.0": _hooks(f"""
                {_WITHOUT_GENERAL} -on_init_start -on_init_end -on_batch_start -on_batch_end
                -on_configure_sharded_model -on_before_accelerator_backend_setup"""),
        },
        case="callback_hook_order",
    )
    #: The module's `on_sanity_check_start` is called before the callbacks'.
    sanity_check_tells_module_first: bool = before("1.1.0", case="callback_hook_order")
    #: `on_train_batch_end` is called before `on_batch_end`.
    train_batch_end_comes_first: bool = since("1.2.0", case="v1_hook_order")

    # The outputs that hooks get

    #: If a `*_step_end` returns None, the step's own output is used.
    step_end_may_return_none: bool = since("1.4.0", case="v1_step_end_none")
    #: The `outputs` that training's hooks get are:
    #: - "as_styled": in the older layout of releases up to 1.2.
    #: - "listed": dicts in a list for each optimizer, with the `loss` not divided for gradient accumulation.
    #: - "optimizer_first": dicts indexed `[optimizer][batch]`, with the `loss` divided by `accumulate_grad_batches`.
    #: - "batch_first_unless_split": dicts indexed `[batch][optimizer]`, or `[optimizer][batch]` with
    #:   `truncated_bptt_steps`, with the `loss` divided by `accumulate_grad_batches`.
    #: - "batch_first": dicts indexed `[batch][optimizer]` even with `truncated_bptt_steps`, with the `loss` divided by
    #:   `accumulate_grad_batches`.
    training_outputs: TrainingOutputs = changes(
        "as_styled",
        {"1.3.0": "listed", "1.5.0": "optimizer_first", "1.6.0": "batch_first_unless_split", "1.8.0": "batch_first"},
        case="dict_epoch_end_items",
        headline=("1.5.0", "1.6.0"),
    )
    #: `on_train_batch_end` and `on_train_epoch_end` get every step's output, instead of only those with a value to
    #: reduce over the epoch.
    hooks_get_every_output: bool = since("1.1.0", case="callback_batch_end_sees")
    #: Each output of training has the key `loss`, which is None if a step of manual optimization returned no loss.
    outputs_always_hold_loss: bool = between("1.3.0", "1.4.0", case="v1_manual_optimization")
    #: Under manual optimization, the outputs of an epoch still have a list for each optimizer.
    manual_outputs_keep_slots: bool = between("1.0.0", "1.3.0", case="manual_outputs_keep_slots")
    #: `training_epoch_end` gets an empty dict for a batch that was None, or that a hook skipped by returning -1.
    untrained_batch_leaves_item: bool = between("0.7.2", "0.8.2", case="abandoned_batch_leaves_item")
    #: - True: Every item in the `outputs` of `training_epoch_end` is the last batch's output.
    #: - False: `training_epoch_end` gets each batch's own output.
    outputs_repeat_the_last: bool = between("1.4.0", "1.4.1", case="v1_manual_optimization", headline=True)
