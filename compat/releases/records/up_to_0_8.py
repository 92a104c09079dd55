"""0.7.0 to 0.8.5."""

from __future__ import annotations

from dataclasses import replace

from compat.releases import hook_names as hooks
from compat.releases import stages
from compat.releases.records import up_to_0_6

_0_7_1 = replace(
    up_to_0_6.RECORDS[-1],
    version="0.7.1",
    saves_plateau_scheduler=True,
    printed_results="bar",
    keeps_test_loaders=True,
    evaluates_without_batches=True,
    fit_stages=stages.FIT_0_7_1,
    test_stages=stages.TEST_0_7,
    evaluation_stages=stages.EVALUATION_0_7_1,
    module_hooks=hooks.MODULE_0_7_1,
    callback_hooks=hooks.CALLBACK_0_7_1,
    ignores_unknown_trainer_arguments=True,
    clips_by_last_parameter=True,
    accumulation_overrides_callbacks=True,
    schedulers_get_epoch=False,
    schedulers_listed_bare=False,
    step_schedulers_ignore_accumulation=True,
    step_counts="windows",
    survives_keyboard_interrupt=True,
    after_batch=("step_schedulers", "validate", "flush_logs", "log_row", "checkpoint", "announce_validation_end"),
    loader_requests="each_use",
    data_loader_decorator="plain",
    step_entry_sets_x=True,
    bar_entries=(("split_idx", "split"), ("v_num", "version")),
    monitor_calls="direct",
    checkpoints_without_validation="each_batch",
    checkpoint_names="template",
    default_checkpoint_monitor="by_validation",
    naming_fills_callback_metrics=True,
    resumes_unasked=False,
    early_stop_needs_validation=True,
    early_stop_checks_sanity=True,
    saved_counters_lead=1,
    sampler_injection="training_only",
    hparams_style="typed",
    opening_requests=(),
)

_0_7_3 = replace(
    _0_7_1,
    version="0.7.3",
    printed_results="dict",
    evaluates_without_batches=False,
    refuses_unpaired_loaders=True,
    evaluation_stages=stages.EVALUATION_0_7_3,
    module_hooks=hooks.MODULE_0_7_3,
    epoch_end_items="last",
    clips_by_last_parameter=False,
    accumulation_overrides_callbacks=False,
    fetches_ahead=True,
    fast_dev_run_sanity_batches=0,
    reloads_training="before_epoch_is_set",
    reloads_evaluation="after",
    test_falls_back_on_validation_end=False,
    loggers_aggregate=True,
    running_loss_steps=20,
    running_loss_is_a_list=False,
    checkpoints_without_validation="epoch_end",
    checkpoint_period_counts="epochs_since",
    early_stop_needs_validation=False,
    sampler_injection="all_shuffled",
)

_0_7_5 = replace(
    _0_7_3,
    version="0.7.5",
    fit_stages=stages.FIT_0_7_5,
    evaluation_stages=stages.EVALUATION_0_7_5,
    module_hooks=hooks.MODULE_0_7_5,
    callback_hooks=hooks.CALLBACK_0_7_5,
    epoch_end_items="flat",
    test_asks_for_loader_twice=True,
    step_schedulers_ignore_accumulation=False,
    after_batch=("step_schedulers", "validate", "checkpoint", "count_patience", "flush_logs", "log_row"),
    callback_metrics_are_floats=False,
    strips_unpicklable_hparams=True,
    detects_horovod=True,
    has_native_amp=True,
)

_0_7_6 = replace(
    _0_7_5,
    version="0.7.6",
    early_stop_maximises="acc",
    backend_for_several_gpus="ddp",
    test_asks_for_loader_twice=False,
)

_0_8_1 = replace(
    _0_7_6,
    version="0.8.1",
    keeps_test_loaders=False,
    grad_norms_take_root=False,
    training_limit_may_exceed_loader=True,
    fit_stages=stages.FIT_0_8,
    test_stages=stages.TEST_0_8,
    module_hooks=hooks.MODULE_0_8_1,
    callback_hooks=hooks.CALLBACK_0_8,
    first_epoch=1,
    bar_first_epoch=0,
    after_batch=("step_schedulers", "validate", "checkpoint", "flush_logs", "log_row"),
    early_stop_hook="on_validation_end",
    test_rebuilds_module=True,
    ignores_unknown_trainer_arguments=False,
    first_accumulation_epoch=0,
    grad_norm_name="grad_{order}_norm_{name}",
    max_steps_skips_epoch_schedulers=True,
    starts_in_train_mode=True,
    evaluation_share_is_pooled=False,
    refuses_empty_evaluation_share=True,
    prepares_data_on_every_rank=False,
    overfit_validates_on_training_data=True,
    limits_loaders_without_length=False,
    test_loads_best_checkpoint=True,
    checkpoint_paths_are_absolute=True,
    saves_version=True,
    saved_callback_state="named_keys",
    hparams_style="attribute_dict",
    hparams_passed_as="saved_name",
    backend_for_several_gpus="ddp_spawn",
    ddp_spawns=False,
    refuses_custom_samplers=True,
)

_0_8_3 = replace(
    _0_8_1,
    version="0.8.3",
    drops_stop="from_batch",
    max_steps_must_be_hit=False,
    module_hooks=hooks.MODULE_0_8_3,
    first_epoch=0,
    bar_first_epoch=1,
    accumulation_delay=1,
    epoch_end_items="processed",
    optimizer_step_zeroes=False,
    closure_reruns_are_logged=False,
    after_batch=("step_schedulers", "validate", "flush_logs", "log_row"),
    sanity_fills_callback_metrics=True,
    monitor_calls="listed",
    default_checkpoint_monitor="loss",
)

_0_8_4 = replace(
    _0_8_3,
    version="0.8.4",
    epoch_end_items="last",
    logs_empty_evaluation_rows="unless_result_is_empty",
    ddp_averages_evaluation_results=True,
)

_0_8_5 = replace(
    _0_8_4,
    version="0.8.5",
    training_limit_may_exceed_loader=False,
    accumulation_delay=0,
    training_epoch_end_adds_step=True,
    test_returns="dict",
    test_rebuilds_module=False,
    ddp_averages_evaluation_results=False,
)

RECORDS = (_0_7_1, _0_7_3, _0_7_5, _0_7_6, _0_8_1, _0_8_3, _0_8_4, _0_8_5)
