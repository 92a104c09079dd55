"""One record for each recorded release, written as what changed since the one before."""

from __future__ import annotations

from dataclasses import replace

from compat.releases import hook_names as hooks
from compat.releases import stages
from compat.releases.behaviours import OutputStyle, Release
from compat.releases.signatures import SIGNATURES

_0_4_9 = Release(
    version="0.4.9",
    fit_stages=stages.FIT_0_4,
    test_stages=stages.TEST_0_4,
    evaluation_stages=stages.EVALUATION_0_4,
    sanity_stages=stages.SANITY_0_4,
    module_hooks=hooks.MODULE_0_4,
    signatures=SIGNATURES["0.4.9"],
)

_0_5_3_2 = replace(
    _0_4_9,
    version="0.5.3.2",
    module_hooks=hooks.MODULE_0_5,
    signatures=SIGNATURES["0.5.3.2"],
    bar_key="progress_bar",
    validation_interval_may_be_count=True,
    schedulers_get_epoch=True,
    grad_norms_are_numbered=False,
    step_counts="batches",
    checks_limit_after_batch=True,
    fast_dev_run_shortens_training=True,
    fast_dev_run_sanity_batches=1,
    data_loader_decorator="cached",
    evaluation_result_is_the_bar=False,
    default_logger="test_tube",
    rows_hold_the_bar=False,
    logs_empty_evaluation_rows="always",
    callback_metrics_are_replaced=True,
    bar_entries=(("batch_nb", "batch"), ("split_nb", "split"), ("v_nb", "version")),
    monitors_read_the_bar=False,
)

_0_6_0 = replace(
    _0_5_3_2,
    version="0.6.0",
    fit_stages=stages.FIT_0_6,
    module_hooks=hooks.MODULE_0_6,
    signatures=SIGNATURES["0.6.0"],
    freezes_idle_optimizers=True,
    checks_limit_after_batch=False,
    batches_over_limit=0,
    least_evaluation_batches=0,
    refuses_long_validation_interval=True,
    default_logger="tensorboard",
    step_keyword="step",
    callback_metrics_are_replaced=False,
    bar_entries=(("batch_idx", "batch"), ("split_idx", "split"), ("v_num", "version")),
    checkpoints_without_validation="never",
    checkpoint_first_epoch=0,
    early_stop_delay=0,
)

_0_7_1 = replace(
    _0_6_0,
    version="0.7.1",
    fit_stages=stages.FIT_0_7_1,
    test_stages=stages.TEST_0_7,
    evaluation_stages=stages.EVALUATION_0_7_1,
    module_hooks=hooks.MODULE_0_7_1,
    callback_hooks=hooks.CALLBACK_0_7_1,
    signatures=SIGNATURES["0.7.1"],
    ignores_unknown_trainer_arguments=True,
    clips_by_last_parameter=True,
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
    naming_fills_callback_metrics=True,
    resumes_unasked=False,
    early_stop_needs_validation=True,
    early_stop_checks_sanity=True,
    saved_counters_lead=1,
    hparams_style="typed",
)

_0_7_6 = replace(
    _0_7_1,
    version="0.7.6",
    fit_stages=stages.FIT_0_7_6,
    evaluation_stages=stages.EVALUATION_0_7_6,
    module_hooks=hooks.MODULE_0_7_6,
    callback_hooks=hooks.CALLBACK_0_7_6,
    signatures=SIGNATURES["0.7.6"],
    clips_by_last_parameter=False,
    step_schedulers_ignore_accumulation=False,
    fetches_ahead=True,
    fast_dev_run_sanity_batches=0,
    after_batch=("step_schedulers", "validate", "checkpoint", "count_patience", "flush_logs", "log_row"),
    reloads_training="before_epoch_is_set",
    reloads_evaluation="after",
    test_falls_back_on_validation_end=False,
    loggers_aggregate=True,
    callback_metrics_are_floats=False,
    running_loss_steps=20,
    running_loss_is_a_list=False,
    hparams_file="hparams.yaml",
    checkpoints_without_validation="epoch_end",
    default_checkpoint_monitor="by_validation",
    checkpoint_period_counts="epochs_since",
    early_stop_needs_validation=False,
    early_stop_maximises="acc",
    strips_unpicklable_hparams=True,
)

_0_8_5 = replace(
    _0_7_6,
    version="0.8.5",
    fit_stages=stages.FIT_0_8,
    test_stages=stages.TEST_0_8,
    module_hooks=hooks.MODULE_0_8,
    callback_hooks=hooks.CALLBACK_0_8,
    signatures=SIGNATURES["0.8.5"],
    ignores_unknown_trainer_arguments=False,
    optimizer_step_zeroes=False,
    closure_reruns_are_logged=False,
    first_accumulation_epoch=0,
    grad_norm_name="grad_{order}_norm_{name}",
    training_epoch_end_adds_step=True,
    max_steps_skips_epoch_schedulers=True,
    starts_in_train_mode=True,
    epoch_end_items="last",
    after_batch=("step_schedulers", "validate", "flush_logs", "log_row"),
    evaluation_share_is_pooled=False,
    refuses_empty_evaluation_share=True,
    overfit_validates_on_training_data=True,
    sanity_fills_callback_metrics=True,
    test_returns="dict",
    test_loads_best_checkpoint=True,
    logs_empty_evaluation_rows="unless_result_is_empty",
    monitor_calls="listed",
    default_checkpoint_monitor="loss",
    saves_version=True,
    saved_callback_state="named_keys",
    hparams_style="attribute_dict",
    hparams_passed_as="saved_name",
)

_0_9_0 = replace(
    _0_8_5,
    version="0.9.0",
    fit_stages=stages.FIT_0_9,
    test_stages=stages.TEST_0_9,
    evaluation_stages=stages.EVALUATION_0_9,
    sanity_stages=stages.SANITY_0_9,
    module_hooks=hooks.MODULE_0_9,
    callback_hooks=hooks.CALLBACK_0_9,
    signatures=SIGNATURES["0.9.0"],
    steps_on_leftover_batches=True,
    epoch_end_items="nested",
    after_batch=("validate", "flush_logs", "log_row", "step_schedulers"),
    sanity_is_bounded_by_limit_value=True,
    step_outputs_are_results=True,
    early_callback_metrics="flattened",
    test_returns="list",
    rows_count="batches_done",
    logs_empty_training_rows=False,
    logs_empty_evaluation_rows="always",
    bar_shortens_version=True,
    bar_first_epoch=0,
    epoch_rates_logged_at="epoch",
    checkpoints_when_training_ends="without_validation",
    naming_fills_callback_metrics=False,
    monitors_follow_results=True,
    early_stop_checks_sanity=False,
    early_stop_on_training="early_stop_on",
)

# 0.9.1 itself was never published, and there are no traces of its release candidates.
_0_9_1 = replace(_0_9_0, version="0.9.1", aliases="replace", default_early_stop_monitor="early_stop_on")

_0_10_0 = replace(
    _0_9_0,
    version="0.10.0",
    fit_stages=stages.FIT_0_10,
    test_stages=stages.TEST_0_10,
    evaluation_stages=stages.EVALUATION_0_10,
    sanity_stages=stages.EVALUATION_0_10,
    module_hooks=hooks.MODULE_0_10,
    callback_hooks=hooks.CALLBACK_0_10,
    signatures=SIGNATURES["0.10.0"],
    plain_outputs_use_self_log=True,
    fork_names=("{}_step", "{}_epoch"),
    forked_name_holds="epoch",
    evaluation_monitor_prefix="",
    callbacks_see="shown",
    training_batch_weight="one",
    evaluation_batch_weight="rows",
    partial_means_are_plain=True,
    plateau_monitor=None,
    counts_last_step_late=True,
    training_epoch_end_adds_step=False,
    module_counters_are_copies=False,
    checks_limit_after_batch=True,
    validates_after_abandoned_epoch=False,
    always_sets_sampler_epoch=True,
    after_batch=("log_row", "validate", "flush_logs", "step_schedulers"),
    loader_requests="when_missing",
    reloads_evaluation="before",
    sanity_is_bounded_by_limit_value=False,
    sanity_is_bounded_by_loader=True,
    early_callback_metrics="results",
    rows_count="steps_done",
    logs_empty_evaluation_rows="never",
    callback_metrics_precede_batch_end=True,
    checkpoints_when_training_ends="always",
    default_checkpoint_monitor="unset",
    checkpoint_names="joined",
    checkpoint_period_counts="epoch_number",
    monitors_follow_results=False,
    checkpoint_requires_monitor=True,
    nan_is_the_worst_score=True,
    early_stop_on_training="any_monitor",
    default_early_stop_monitor="early_stop_on",
    saved_callback_state="by_class",
    hparams_passed_as="keywords",
)

_1_0_8 = replace(
    _0_10_0,
    version="1.0.8",
    module_hooks=hooks.MODULE_1_0,
    callback_hooks=hooks.CALLBACK_1_0,
    signatures=SIGNATURES["1.0.8"],
    forked_name_holds="last_step",
    steps_inside_closure=True,
    grad_norm_places=4,
    limit_of_zero_skips_training=True,
    reloads_training="before_hooks",
    epoch_rates_logged_at="step",
    step_rates_follow_row_interval=True,
    load_hook_precedes_weights=True,
    default_checkpoint_yields=True,
)

RECORDS = {
    record.version: record
    for record in (_0_4_9, _0_5_3_2, _0_6_0, _0_7_1, _0_7_6, _0_8_5, _0_9_0, _0_9_1, _0_10_0, _1_0_8)
}

# From each version on the left, up to the next, the record on the right is the closest.
BEHAVES_LIKE = (
    ("0.4.0", "0.4.9"),
    ("0.5.0", "0.5.3.2"),
    ("0.6.0", "0.6.0"),
    ("0.7.0", "0.7.1"),
    ("0.7.2", "0.7.6"),
    ("0.8.0", "0.8.5"),
    ("0.9.0", "0.9.0"),
    ("0.9.1", "0.9.1"),
    ("0.10.0", "0.10.0"),
    ("1.0.0", "1.0.8"),
)

PUBLISHED = (
    *(f"0.4.{patch}" for patch in range(10)),
    *("0.5.0", "0.5.1", "0.5.1.2", "0.5.1.3", "0.5.2", "0.5.2.1", "0.5.3", "0.5.3.1", "0.5.3.2", "0.5.3.3", "0.6.0"),
    *(f"0.7.{patch}" for patch in range(7)),
    *(f"0.8.{patch}" for patch in range(6)),
    *("0.9.0", "0.9.1", "0.10.0"),
    *(f"1.0.{patch}" for patch in range(9)),
)

# The last release to export TrainResult, and the one that accepted the most styles of output.
WHEN_NONE_IS_INSTALLED = _0_10_0

# How the result core reads an output when the caller names no release.
STANDALONE = OutputStyle(
    bar_key="progress_bar",
    aliases="add",
    fork_names=_0_10_0.fork_names,
    forked_name_holds="epoch",
    evaluation_monitor_prefix="",
    callbacks_see="all",
    training_batch_weight="rows",
    evaluation_batch_weight="rows",
)
