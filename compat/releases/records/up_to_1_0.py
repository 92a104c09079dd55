"""0.9.0 to 1.0.8."""

from __future__ import annotations

from dataclasses import replace

from compat.releases import hook_names as hooks
from compat.releases import stages
from compat.releases.records import up_to_0_8

_0_9_0 = replace(
    up_to_0_8.RECORDS[-1],
    version="0.9.0",
    overfit_needs_own_loader=True,
    printed_results="each_loader",
    training_stream_ignores_share=False,
    refuses_unpaired_loaders=False,
    fit_stages=stages.FIT_0_9,
    test_stages=stages.TEST_0_9,
    evaluation_stages=stages.EVALUATION_0_9,
    sanity_stages=stages.SANITY_0_9,
    module_hooks=hooks.MODULE_0_9,
    callback_hooks=hooks.CALLBACK_0_9,
    steps_on_leftover_batches=True,
    fast_dev_run_only_sets_limits=True,
    has_data_modules=True,
    limits_loaders_without_length=True,
    logs_graph=True,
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
    sampler_injection="training_shuffled",
    dp_rebuilds_results=True,
    horovod_scales_schedulers=True,
)

# 0.9.1 itself was never published, and there are no traces of its release candidates.
_0_9_1 = replace(_0_9_0, version="0.9.1", aliases="replace", default_early_stop_monitor="early_stop_on")

_0_10_0 = replace(
    _0_9_0,
    version="0.10.0",
    sanity_runs_without_loader=True,
    shows_bare_forked_name=True,
    grad_norms_are_taken="by_row_interval",
    drops_stop="never",
    stop_outlives_fit=True,
    fit_stages=stages.FIT_0_10,
    test_stages=stages.TEST_0_10,
    evaluation_stages=stages.EVALUATION_0_10,
    sanity_stages=stages.EVALUATION_0_10,
    module_hooks=hooks.MODULE_0_10,
    callback_hooks=hooks.CALLBACK_0_10,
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
    sanity_logs_steps=True,
    overfit_copies_unshuffled_loader=True,
    callback_metrics_hold_grad_norms=True,
    early_callback_metrics="results",
    logs_last_evaluation_batch=True,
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
    test_refuses_without_best_checkpoint=True,
    resume_refuses_later_epoch=True,
    ranks_are_reseeded=True,
    dp_averages_evaluation_tensors=True,
)

_1_0_1 = replace(
    _0_10_0,
    version="1.0.1",
    module_hooks=hooks.MODULE_1_0,
    callback_hooks=hooks.CALLBACK_1_0,
    clips_each_backward="manual",
    sanity_stays_in_metric_objects=True,
    manual_backward_skips_override=True,
    reloads_training="before_hooks",
    load_hook_precedes_weights=True,
    trainer_reads_environment=True,
)

_1_0_3 = replace(
    _1_0_1,
    version="1.0.3",
    shows_bare_forked_name=False,
    forked_name_holds="last_step",
    logs_initial_hparams=True,
    logs_last_evaluation_batch=False,
)

_1_0_4 = replace(
    _1_0_3,
    version="1.0.4",
    manual_backward_measures=True,
    grad_norms_need_output=True,
    steps_inside_closure=True,
    step_rates_follow_row_interval=True,
    clips_each_backward="always",
    manual_batch_zeroes="first",
    manual_backward_skips_override=False,
    zeroes_after_skipped_step=False,
    saves_epoch_cut_by_max_steps=True,
)

_1_0_5 = replace(
    _1_0_4,
    version="1.0.5",
    closure_is_passed_by_name=True,
    clips_each_backward="never",
    grad_norm_places=4,
    limit_of_zero_skips_training=True,
    default_checkpoint_yields=True,
    checkpoints_untrained_fit=False,
)

_1_0_6 = replace(
    _1_0_5,
    version="1.0.6",
    manual_batch_zeroes="all",
    computes_copies_of_metric_objects=True,
    zeroes_after_skipped_step=True,
)
_1_0_7 = replace(_1_0_6, version="1.0.7", manual_batch_zeroes="none")
_1_0_8 = replace(_1_0_7, version="1.0.8", epoch_rates_logged_at="step")

RECORDS = (_0_9_0, _0_9_1, _0_10_0, _1_0_1, _1_0_3, _1_0_4, _1_0_5, _1_0_6, _1_0_7, _1_0_8)
