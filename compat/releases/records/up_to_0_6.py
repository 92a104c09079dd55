"""0.4.0 to 0.6.0. The records ahead of 0.4.9 count backwards from it, as it holds the defaults."""

from __future__ import annotations

from dataclasses import replace

from compat.releases import hook_names as hooks
from compat.releases import stages
from compat.releases.behaviours import Release

_0_4_9 = Release(
    version="0.4.9",
    fit_stages=stages.FIT_0_4,
    test_stages=stages.TEST_0_4,
    evaluation_stages=stages.EVALUATION_0_4,
    sanity_stages=stages.SANITY_0_4,
    module_hooks=hooks.MODULE_0_4,
)

_0_4_8 = replace(
    _0_4_9,
    version="0.4.8",
    ignores_inherited_validation=True,
    epoch_end_follows_each_loader=True,
    sets_distributed_sampler_epoch=False,
)

_0_4_6 = replace(
    _0_4_8,
    version="0.4.6",
    sanity_runs_without_steps=True,
    fast_dev_run_validates_each_epoch=True,
    evaluation_takes_share=False,
    bar_loss_name="tng_loss",
)

_0_4_4 = replace(
    _0_4_6,
    version="0.4.4",
    module_hooks=hooks.MODULE_0_4_4,
    optimizers_share_step=True,
)

_0_4_3 = replace(
    _0_4_4,
    version="0.4.3",
    ignores_inherited_validation=False,
    schedulers_step_first=True,
    after_batch=(*_0_4_4.after_batch, "repeat_batch_end"),
)

_0_4_2 = replace(_0_4_3, version="0.4.2", divides_accumulated_loss=False)

_0_5_0 = replace(
    _0_4_9,
    version="0.5.0",
    module_hooks=hooks.MODULE_0_5_0,
    bar_key="progress",
)

_0_5_1_3 = replace(
    _0_5_0,
    version="0.5.1.3",
    test_asks_for_validation_loader=True,
    grad_norms_are_taken="by_batch_index",
    module_hooks=hooks.MODULE_0_5_1,
    none_means_default=("logger", "checkpoint_callback"),
    bar_key="progress_bar",
    schedulers_get_epoch=True,
    loader_requests="up_front",
    opening_requests=("train", "val", "val", "test", "test"),
    data_loader_decorator="cached",
    evaluation_result_is_the_bar=False,
    default_logger="test_tube",
    rows_hold_the_bar=False,
    logs_empty_evaluation_rows="always",
)

_0_5_2_1 = replace(
    _0_5_1_3,
    version="0.5.2.1",
    fast_dev_run_validates_each_epoch=True,
    fast_dev_run_logs_each_batch=True,
    fast_dev_run_shortens_training=True,
    fast_dev_run_sanity_batches=1,
    callback_metrics_are_replaced=True,
    monitors_read_the_bar=False,
    callback_metrics_hold_log_and_bar=False,
)

_0_5_3_2 = replace(
    _0_5_2_1,
    version="0.5.3.2",
    test_asks_for_validation_loader=False,
    module_hooks=hooks.MODULE_0_5_3,
    validation_interval_may_be_count=True,
    step_counts="batches",
    checks_limit_after_batch=True,
    bar_entries=(("batch_nb", "batch"), ("split_nb", "split"), ("v_nb", "version")),
    freezing_sets_mode=True,
    none_means_default=(),
    opening_requests=("train", "train", "test", "test", "val", "val", "train"),
    callback_metrics_hold_log_and_bar=True,
)

# The same code was also published as 0.5.3.3.
_0_6_0 = replace(
    _0_5_3_2,
    version="0.6.0",
    saves_plateau_scheduler=False,
    grad_norms_are_numbered=False,
    fit_stages=stages.FIT_0_6,
    module_hooks=hooks.MODULE_0_6,
    freezes_idle_optimizers=True,
    checks_limit_after_batch=False,
    batches_over_limit=0,
    least_evaluation_batches=0,
    refuses_long_validation_interval=True,
    default_logger="tensorboard",
    callback_metrics_are_replaced=False,
    bar_entries=(("batch_idx", "batch"), ("split_idx", "split"), ("v_num", "version")),
    checkpoints_without_validation="never",
    checkpoint_first_epoch=0,
    checkpoints_are_ranked=True,
    early_stop_delay=0,
)

RECORDS = (_0_4_2, _0_4_3, _0_4_4, _0_4_6, _0_4_8, _0_4_9, _0_5_0, _0_5_1_3, _0_5_2_1, _0_5_3_2, _0_6_0)
