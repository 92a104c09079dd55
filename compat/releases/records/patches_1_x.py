"""The patch releases of 1.x whose numbers differ from those of their minor's last. Each is derived from the next."""

from __future__ import annotations

from dataclasses import replace

from compat.releases import stages
from compat.releases.records import up_to_1_9

_LAST = {record.version: record for record in up_to_1_9.RECORDS}

# Until 1.1.8 an epoch ended as in 1.0.
_1_1_7 = replace(
    _LAST["1.1.8"],
    version="1.1.7",
    after_batch=stages.BATCH_1_1_0,
    after_epoch=stages.EPOCH_1_1_0,
    schedulers_follow_epoch=True,
    stream_end="unnoticed",
    thaws_twice_frozen=False,
)
_1_1_6 = replace(_1_1_7, version="1.1.6", loads_training_up_front=False, reloading_fit_keeps_loader=False)
_1_1_5 = replace(_1_1_6, version="1.1.5", thaws_idle_optimizers=False, thaws_twice_frozen=True)
_1_1_3 = replace(
    _1_1_5,
    version="1.1.3",
    holds_optimizers="never",
    test_stages=stages.TEST_1_1_3,
    wrapper_swallows_resume=True,
    step_rows_count_batches=True,
    rows_wait_for_window=False,
    wrapper_outlives_fit=False,
    plain_steps=("manual",),
)
_1_1_2 = replace(
    _1_1_3,
    version="1.1.2",
    manual_backward_divides=False,
    plain_steps=("manual", "override"),
    fast_dev_run_is_dry=False,
    test_stages=stages.TEST_1_1_0,
)
_1_1_1 = replace(_1_1_2, version="1.1.1", wrapper_is_default=True)

_1_2_5 = replace(
    _LAST["1.2.10"],
    version="1.2.5",
    evaluation_stages=stages.EVALUATION_1_2_0,
    sanity_stages=stages.EVALUATION_1_2_0,
    returned_dicts_reach_callbacks=True,
    callback_metrics_precede_batch_end=True,
    sanity_fills_callback_metrics=True,
)
_1_2_2 = replace(_1_2_5, version="1.2.2", wrapper_outlives_fit=True)
_1_2_1 = replace(
    _1_2_2,
    version="1.2.1",
    wrapper_zeroes=True,
    plain_steps=("manual",),
    zeroes_before_backward=False,
    schedulers_without_closing_validation="no_validation",
    last_batch_validation_closes=False,
)

_1_3_2 = replace(
    _LAST["1.3.8"],
    version="1.3.2",
    counts_stopping_batch=False,
    counts_abandoned_batch=True,
    thaws_in_closure=True,
    thaws_while_accumulating=True,
)
_1_3_1 = replace(_1_3_2, version="1.3.1", schedulers_without_closing_validation="validated_earlier")

_1_4_8 = replace(_LAST["1.4.9"], version="1.4.8", journal_outlives_evaluation=True, metrics_outlive_run=True)
_1_4_2 = replace(
    _1_4_8,
    version="1.4.2",
    given_loaders_replace_methods="for_good",
    cut_epoch_steps_plateau=True,
    cycled_streams_end="never",
)
_1_4_0 = replace(_1_4_2, version="1.4.0", outputs_repeat_the_last=True)

_1_5_7 = replace(
    _LAST["1.5.10"],
    version="1.5.7",
    extremes_start_at_zero=True,
    reloads_in="multiples",
    resumed_epoch_reloads=False,
)
_1_5_3 = replace(_1_5_7, version="1.5.3", hooks_that_log_steps=_LAST["1.4.9"].hooks_that_log_steps)
_1_5_2 = replace(_1_5_3, version="1.5.2", batch_size_sticks=True, weighs_whole_batch=False)
_1_5_1 = replace(_1_5_2, version="1.5.1", overfit_replaces_any_sampler=False)

_1_6_3 = replace(
    _LAST["1.6.5"],
    version="1.6.3",
    evaluation_rows_count="all_loaders",
    epoch_rows_lead=1,
    keeps_early_training_loader=True,
)

_1_7_4 = replace(_LAST["1.7.7"], version="1.7.4", estimates_one_epoch=True)
_1_7_2 = replace(_1_7_4, version="1.7.2", loads_validation_up_front="if_enabled")
_1_7_1 = replace(_1_7_2, version="1.7.1", journal_outlives_epoch=True)

_1_9_1 = replace(_LAST["1.9.5"], version="1.9.1", waiting_stop_validates=True)

RECORDS = (
    *(_1_1_1, _1_1_2, _1_1_3, _1_1_5, _1_1_6, _1_1_7, _1_2_1, _1_2_2, _1_2_5, _1_3_1, _1_3_2),
    *(_1_4_0, _1_4_2, _1_4_8, _1_5_1, _1_5_2, _1_5_3, _1_5_7, _1_6_3, _1_7_1, _1_7_2, _1_7_4, _1_9_1),
)
