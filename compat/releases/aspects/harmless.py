"""The behaviours that can change neither the weights nor which checkpoint is the best."""

_LOGGERS_AND_BARS = """
    LoggerHabits default_logger rows_count step_entry_sets_x rows_wait_for_window step_rows_count_batches
    epoch_rows_lead logs_empty_training_rows logs_empty_evaluation_rows loggers_aggregate logs_graph bar_loss_format
    bar_entries bar_shortens_version bar_first_epoch epoch_rates_logged_at step_rates_follow_row_interval
    evaluation_rows_count sanity_logs_steps fast_dev_run_logs_each_batch logs_initial_hparams logged_unasked
    include_datamodules tells_logger rates_are_numbered_by_class rates_use_group_names rates_need_scheduler
    momentum_suffix_goes_last gpu_field_name device_stats_name device_stats_cover_evaluation device_stats_cover_cpu
    logger_name counts_have_decimals summary_has_totals default_summary_mode bar_epoch_hook bar_has_get_metrics
    profiles_have_stages gpu_memory_name names_memory_extremes gpu_usage_logger_is_separate
    gpu_stats_follow_row_interval rows_have_epoch evaluation_row_has_fixed_step rows_lost_their_values
    logged_epoch_wins rows_hold_the_bar shows_bare_forked_name dev_run_bar_counts_one_batch
    dev_run_logs_step_rates
"""
_GRADIENT_NORMS = """
    grad_norm_name grad_norms_are_numbered grad_norm_places grad_norms_go_to grad_norms_reach_bar grad_norms_take_root
    grad_norms_are_taken manual_backward_measures grad_norms_need_output callback_metrics_hold_grad_norms
    grad_norm_total_needs_gradients clipping_norm announces_empty_test
    grad_norm_separator grad_norm_total_keeps_type
"""
_NAMES_OF_FILES = """
    checkpoint_names checkpoint_first_epoch checkpoint_paths_are_absolute folder_is_chosen makes_default_folder
    weights_path_holds_runs folder_follows_first_logger names_read_logger_and_bar logged_counters_enter_names
    first_version last_file_is_versioned weights_path_follows_checkpoints saves_version run_folder_needs
    run_folder_lies_in text_version_stands_alone weights_path_serves_without_logger slash_marks_a_folder
    names_read_last_row labels_pile_up reuses_beaten_name honours_weights_only best_file_emptied_folder
    kept_one_file_an_epoch
"""
_WHAT_CALLS_RETURN = """
    fit_returns_one test_returns printed_results prints_results_as_numbers skipped_evaluation_returns_pair
    reports_lone_epoch_end test_reports_validation predictions_are_arrays
    prediction_is_told_lone_loader predictions_always_have_indices rebuilds_prediction_loader
    predicts_streams_item_by_item
"""
# Code that the one release refuses, or in which it crashes, was not written for it.
_REFUSALS = """
    refuses_empty_evaluation_share refuses_long_validation_interval refuses_unpaired_loaders refuses_unknown_mode
    bad_schedule_is_misconfiguration refuses_equal_state_keys missing_setting_error no_best_file_is_a_value_error
    can_be_assigned has_data_modules callbacks_can_log has_validate state_has_parts has_later_arguments
    accelerator_is_the_backend from_datasets_parameters trains_with_adam hparams_start_as_none
    scheduler_entries_are_complete missing_weights_are_reported log_takes_tbptt_options strips_unpicklable_hparams
    cleaning_drops opens_dataclasses refuses_unwanted_bar negative_period_is_refused
"""
HARMLESS = " ".join((_LOGGERS_AND_BARS, _GRADIENT_NORMS, _NAMES_OF_FILES, _WHAT_CALLS_RETURN, _REFUSALS))
