"""The order in which each release went through a fit, a test and an evaluation.

A stage that starts with `on_` is a hook. Any other names a method of the loop that runs the sequence.
"""

from __future__ import annotations

Stages = tuple[str, ...]


def _stages(text: str) -> Stages:
    return tuple(text.split())


FIT_0_4 = _stages(
    "optimizers start_logger loaders summary restore on_sanity_check_start sanity_check on_train_start train"
)
FIT_0_6 = _stages(
    "optimizers start_logger loaders summary restore on_sanity_check_start on_train_start sanity_check train"
)
FIT_0_7_1 = _stages("""
    prepare_data optimizers start_logger summary restore on_sanity_check_start sanity_check
    training_loaders on_train_start train""")
FIT_0_7_5 = _stages("""
    prepare_data tune optimizers start_logger summary restore announced_sanity_check
    training_loaders on_train_start train""")
FIT_0_8 = _stages("""
    on_fit_start prepare_data tune setup optimizers start_logger summary restore announced_sanity_check
    training_loaders on_train_start train on_fit_end teardown""")
FIT_0_9 = _stages("""
    on_fit_start prepare_data tune setup optimizers start_logger on_pretrain_routine_start summary restore
    announced_sanity_check on_pretrain_routine_end training_loaders on_train_start train on_fit_end teardown""")
FIT_0_10 = _stages("""
    prepare_data setup optimizers on_fit_start start_logger on_pretrain_routine_start summary restore
    on_pretrain_routine_end announced_sanity_check training_loaders on_train_start train on_fit_end teardown""")

# A test went through `fit`, so it ran that one's hooks and, until 0.10, built the optimizers.
TEST_0_4 = _stages("optimizers start_logger loaders summary restore test")
TEST_0_7 = _stages("prepare_data optimizers start_logger restore test")
TEST_0_8 = _stages("""
    setup best_weights on_fit_start prepare_data setup_for_fit optimizers start_logger restore test
    on_fit_end teardown teardown_test""")
TEST_0_9 = _stages("""
    best_weights on_fit_start prepare_data setup optimizers start_logger on_pretrain_routine_start restore test
    on_fit_end teardown teardown_test""")
TEST_0_10 = _stages("""
    best_weights prepare_data setup on_fit_start start_logger on_pretrain_routine_start restore
    on_pretrain_routine_end test on_fit_end teardown teardown_test""")

# `on_{}_start` stands for `on_validation_start` or `on_test_start`.
SANITY_0_4 = _stages("eval_mode batches epoch_end train_mode")
SANITY_0_9 = _stages("eval_mode on_{}_epoch_start batches epoch_end tell_callbacks train_mode on_{}_epoch_end")

EVALUATION_0_4 = _stages("""
    on_pre_performance_check loaders on_{}_start eval_mode batches epoch_end train_mode publish
    on_post_performance_check on_{}_end""")
EVALUATION_0_7_1 = _stages("""
    on_{}_start on_pre_performance_check loaders eval_mode batches epoch_end train_mode publish
    on_post_performance_check announce_test_end""")
EVALUATION_0_7_3 = _stages("""
    on_{}_start on_pre_performance_check loaders eval_mode batches epoch_end train_mode publish
    on_post_performance_check reload announce_test_end""")
EVALUATION_0_7_5 = _stages("""
    on_pre_performance_check loaders on_{}_start eval_mode batches epoch_end train_mode publish
    on_post_performance_check reload on_{}_end""")
EVALUATION_0_9 = _stages("""
    on_pre_performance_check loaders on_{}_start eval_mode on_{}_epoch_start batches epoch_end tell_callbacks
    train_mode on_{}_epoch_end publish on_post_performance_check reload on_{}_end""")
EVALUATION_0_10 = _stages("""
    loaders eval_mode on_{}_start on_{}_epoch_start batches epoch_end tell_callbacks publish on_{}_epoch_end
    train_mode on_{}_end""")

# From 1.1. A test stands for `validate` and `predict` too, whose own stage takes the place of "test".
FIT_1_2 = _stages("""
    prepare_data setup on_before_accelerator_backend_setup optimizers on_fit_start start_logger
    on_pretrain_routine_start summary restore on_pretrain_routine_end announced_sanity_check training_loaders
    on_train_start train on_fit_end teardown""")
FIT_1_3 = _stages("""
    prepare_data on_before_accelerator_backend_setup setup configure_sharded_model optimizers on_fit_start start_logger
    on_pretrain_routine_start summary restore on_pretrain_routine_end announced_sanity_check training_loaders
    on_train_start train on_fit_end teardown""")
FIT_1_4 = _stages("""
    prepare_data on_before_accelerator_backend_setup setup restore_module configure_sharded_model optimizers
    on_fit_start start_logger restore_progress on_pretrain_routine_start summary on_pretrain_routine_end
    announced_sanity_check training_loaders train on_fit_end teardown""")
FIT_1_5 = (*(stage for stage in FIT_1_4 if stage != "summary"), "finish")

TEST_1_1_0 = _stages("""
    restore_module prepare_data setup on_fit_start start_logger on_pretrain_routine_start restore
    on_pretrain_routine_end test on_fit_end teardown teardown_test""")
TEST_1_1_3 = tuple(stage for stage in TEST_1_1_0 if stage != "restore")
TEST_1_1 = _stages("restore_module prepare_data setup on_fit_start start_logger test on_fit_end teardown teardown_test")
TEST_1_2 = _stages("""
    restore_module prepare_data setup on_before_accelerator_backend_setup on_fit_start start_logger test
    on_fit_end teardown teardown_test""")
TEST_1_3 = _stages("""
    restore_module prepare_data on_before_accelerator_backend_setup setup configure_sharded_model start_logger test
    teardown""")
TEST_1_5 = _stages("""
    prepare_data on_before_accelerator_backend_setup setup restore_module configure_sharded_model start_logger
    restore_progress test teardown finish""")

EVALUATION_1_1 = _stages("""
    loaders eval_mode on_{}_start on_{}_epoch_start batches epoch_end publish on_{}_epoch_end close_epoch on_{}_end
    log_journal train_mode""")
EVALUATION_1_2 = _stages("""
    loaders eval_mode on_{}_start on_epoch_start on_{}_epoch_start batches epoch_end publish on_{}_epoch_end
    on_epoch_end close_epoch on_{}_end log_journal train_mode""")
EVALUATION_1_2_0 = tuple(stage for stage in EVALUATION_1_2 if stage != "on_epoch_start")
EVALUATION_1_4 = _stages("""
    loaders eval_mode on_{}_start on_epoch_start on_{}_epoch_start batches epoch_end on_{}_epoch_end on_epoch_end
    log_journal on_{}_end train_mode""")

PREDICTION_1_2 = _stages("loaders eval_mode on_{}_start batches")
PREDICTION_1_3 = _stages("loaders eval_mode on_{}_start on_{}_epoch_start batches announce_predictions on_{}_end")

BATCH_1_1_0 = _stages("log_row validate flush_logs step_schedulers")
BATCH_1_1 = _stages("log_row validate_mid_epoch flush_logs step_schedulers")
BATCH_1_4 = _stages("log_row validate flush_logs step_plateau_schedulers")

EPOCH_1_1_0 = _stages("on_epoch_end on_train_epoch_end epoch_end log_journal checkpoint_epoch count_last_step")
EPOCH_1_1 = _stages("""
    on_epoch_end on_train_epoch_end epoch_end log_journal step_unvalidated_schedulers offer_checkpoint
    offer_early_stopping validate_at_end count_last_step""")
EPOCH_1_2 = ("on_train_epoch_end", "on_epoch_end", *EPOCH_1_1[2:])
EPOCH_1_3 = _stages("""
    epoch_end on_train_epoch_end on_epoch_end log_journal step_unvalidated_schedulers offer_checkpoint
    validate_at_end count_last_step""")
EPOCH_1_4 = _stages("epoch_end on_train_epoch_end on_epoch_end step_epoch_plateau_schedulers log_journal")
