"""The named behaviours in which releases differ. Each default is that of 0.4.9, which all records start from.

A name in brackets is the conformance case that shows the difference.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from compat.releases.signatures import Signature

Aliases = Literal["add", "replace"] | None
BatchWeight = Literal["one", "length", "rows", "first_tensor"]
Stages = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class OutputStyle:
    """What a step's output means. This is all that the result core needs to know of a release."""

    bar_key: str = "prog"
    # What `trainer.callback_metrics` shows of `checkpoint_on` and `early_stop_on` for a dict.
    aliases: Aliases = None
    # A tensor, or a dict without `log` and `progress_bar`, is kept from callbacks. [dict_self_log_in_training]
    plain_outputs_use_self_log: bool = False
    reads_logging_keys: bool = True  # `log` and `progress_bar` [v1_log_dicts]
    # The two names of a metric that is logged on step and on epoch. [result_train_log]
    fork_names: tuple[str, str] = ("step_{}", "epoch_{}")
    # Such a metric also goes to the logger and the bar under its own name, as a step's value and as the epoch's.
    shows_bare_forked_name: bool = False
    # What callbacks find under such a metric's own name when the epoch has ended.
    forked_name_holds: Literal["nothing", "epoch", "last_step"] = "nothing"
    evaluation_monitor_prefix: str = "val_"  # [result_checkpoint_on]
    # "shown" is whatever a Result sends to the logger or the bar.
    callbacks_see: Literal["monitors", "shown", "all"] = "monitors"
    training_batch_weight: BatchWeight = "length"  # [result_uneven_batches]
    evaluation_batch_weight: BatchWeight = "length"
    # A metric that some batches left out gets an unweighted mean.
    partial_means_are_plain: bool = False
    # The items of `training_epoch_end`. [dict_training_epoch_end, optim_gan]
    # "processed" has the keys `batch_loss`, `pbar_on_batch_end`, `log_metrics`, `callback_metrics` and `hiddens`.
    epoch_end_items: Literal["flat", "processed", "last", "nested"] = "flat"


# The groups below only lend their fields to `Release`. Methods of their own would slow every start.
@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Optimization:
    # The step and its backward pass run inside the optimizer's closure, not ahead of it. [optim_lbfgs]
    steps_inside_closure: bool = False
    closure_is_passed_by_name: bool = False  # as `optimizer_closure`; before, an override could call it anything
    closure_reruns_are_logged: bool = True  # the last of LBFGS's evaluations is the one that a batch reports
    optimizer_step_zeroes: bool = True  # so an override of it must zero too [optim_step_override]
    steps_on_leftover_batches: bool = False  # [optim_accumulate_leftover]
    # Without `max_epochs`, `estimated_stepping_batches` is at most one epoch's steps. [v1_estimated_steps]
    estimates_one_epoch: bool = False
    first_accumulation_epoch: int = 1  # [optim_accumulate_schedule]
    # A plain `accumulate_grad_batches=4` takes effect only after this many epochs. [optim_accumulate_leftover]
    accumulation_delay: int = 0
    # The Trainer sets the count after the callbacks' `on_epoch_start`, undoing theirs. [callback_accumulation_listed]
    accumulation_overrides_callbacks: bool = False
    divides_accumulated_loss: bool = True  # [era_first_releases]
    # One step and one backward pass serve all optimizers, and there is no `optimizer_idx`. [era_first_releases]
    optimizers_share_step: bool = False
    # Where gradients are clipped after each backward pass, even half accumulated. [optim_clip_while_accumulating]
    clips_each_backward: Literal["never", "manual", "always"] = "never"
    # Whose gradients the loop zeroes after a batch of manual optimization. [optim_manual_zeroing]
    manual_batch_zeroes: Literal["none", "first", "all"] = "none"
    manual_backward_skips_override: bool = False  # of `backward` [optim_overrides_and_skipped_steps]
    follows_optimization_mode: bool = False  # as the module changes it during a fit [v1_changes_in_flight]
    manual_backward_divides: bool = False  # the loss, in place, for accumulation [v1_manual_accumulation]
    zeroes_after_skipped_step: bool = True  # where the step runs in the closure [optim_overrides_and_skipped_steps]
    freezes_idle_optimizers: bool = False  # [era_two_optimizers]
    thaws_idle_optimizers: bool = False  # after the turn; and parameters of no optimizer are left alone
    thaws_twice_frozen: bool = True  # a parameter that two idle optimizers share [v1_first_patches]
    thaws_in_closure: bool = False  # which an optimizer that runs it again notices [v1_rare_meetings]
    thaws_while_accumulating: bool = True  # [v1_manual_accumulation]
    frequencies_restart_each_epoch: bool = False
    # An override of `optimizer_step`, and `self.optimizers()`, get a LightningOptimizer. [v1_manual_optimization]
    wraps_optimizers: bool = False
    wrapper_zeroes: bool = False  # its `step` waits for the window's end, and then zeroes
    # Where it does neither without `enable_pl_optimizer`: in "manual" steps, or an "override" of `optimizer_step`.
    plain_steps: Stages = ()  # [v1_patch_optimization]
    wrapper_is_default: bool = False  # `enable_pl_optimizer` is on unless it is turned off
    # With `enable_pl_optimizer`, a resume loads the state into the wrapper and not its optimizer. [v1_first_patches]
    wrapper_swallows_resume: bool = False
    # It goes on with the optimizers of the Trainer's first fit, which no later scheduler reaches. [v1_second_fit]
    wrapper_outlives_fit: bool = False
    # From when it keeps its own list of the optimizers to step, so that one which is replaced in place goes on.
    holds_optimizers: Literal["never", "first_step", "at_once"] = "never"
    notices_new_optimizers: bool = False  # An assignment to `trainer.optimizers` renews that list.
    # It keeps the `param_groups` that a resume replaces, so a rate set through it is lost. [v1_resumed_rates]
    wrapper_misses_resume: bool = False
    zeroes_before_backward: bool = False  # on a window's first batch, and not after the step [v1_optimizer_hooks]
    # `on_after_backward` follows each backward pass at once, manual ones too, and so sees no clipping.
    announces_each_backward: bool = False
    # Measuring, clipping and `on_before_optimizer_step` follow the closure, inside the optimizer's step.
    clips_at_step: bool = False
    clips_each_optimizer_alone: bool = False
    module_sets_truncation: bool = False  # with its `truncated_bptt_steps` [v1_tbptt]
    hiddens_keep_graph_for_backward_override: bool = True
    hiddens_follow_each_closure: bool = False  # which LBFGS calls several times for one split
    step_end_may_return_none: bool = False  # and then the step's own output counts
    manual_schedulers_lose: tuple[str, ...] = ()  # These options are dropped under manual optimization.
    steps_manual_schedulers: bool = True
    # With frequencies, only the schedulers of the optimizer whose turn it is are stepped.
    schedulers_take_turns: bool = False
    # In an epoch without a closing validation it was nobody's turn, for schedulers given in a list of dicts.
    turns_need_validation: bool = False
    plateau_may_be_declared: bool = False  # by `reduce_on_plateau`, for a scheduler of any class
    # The norm that clipping bounds is that of the last parameter with a gradient, not of them all.
    clips_by_last_parameter: bool = False
    # Epoch schedulers are told the number of the epoch that has ended. [era_scheduler_lag]
    schedulers_get_epoch: bool = False
    schedulers_step_first: bool = False  # ahead of each epoch, so each decay comes one early [era_first_releases]
    scheduler_entries_are_complete: bool = False  # with `name` and `strict`, though not given
    schedulers_listed_bare: bool = True  # in `trainer.lr_schedulers`; later releases list dicts
    lists_copies_of_schedulers: bool = False  # `trainer.lr_schedulers` is a deep copy.
    saves_plateau_scheduler: bool = True  # 0.6 kept the first one apart from the others, and out of checkpoints.
    step_schedulers_ignore_accumulation: bool = False  # [optim_schedulers]
    plateau_monitor: str | None = "val_loss"  # [optim_plateau]
    grad_norm_name: str = "grad_{order:g}_norm_{name}"  # [dict_track_grad_norm]
    grad_norms_are_numbered: bool = True
    grad_norm_places: int = 3
    # A parameter's tracked p-norm is the p-th root of its norm, and frozen parameters are left out.
    grad_norms_take_root: bool = True
    # When norms are measured: as a row is logged, and so after zeroing; or ahead of the step, in the batches whose
    # index the row interval divides, or in those that end a row interval.
    grad_norms_are_taken: Literal["with_row", "by_batch_index", "by_row_interval"] = "with_row"
    manual_backward_measures: bool = False  # `track_grad_norm` acts under manual optimization.
    grad_norms_need_output: bool = False  # A manual step that returns nothing loses its norms.
    # "row": beside a row's values. Else through `log_grad_norm`: when a row is due, or on each step.
    grad_norms_go_to: Literal["row", "log_when_due", "log"] = "row"  # [v1_nan_and_grad_norm]
    grad_norms_reach_bar: bool = False


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Training:
    first_epoch: int = 0  # of `current_epoch`, and so of logged rows and of checkpoints' names [dict_log_steps]
    # What `global_step` counts. "fetches" is raised ahead of each batch, so it starts at 1.
    step_counts: Literal["fetches", "batches", "windows", "optimizer_steps"] = "fetches"
    # `current_epoch` moves on as an epoch ends, so that after a fit it is the number trained. [v1_resume]
    counts_finished_epochs: bool = False
    counts_stopping_batch: bool = False  # in `total_batch_idx`, where `max_steps` or a stop ends the epoch
    total_counts_unfinished_batch: bool = False  # `total_batch_idx` counts one that -1 or StopIteration cut short.
    counts_abandoned_batch: bool = True  # as a step, where a hook returned -1
    minus_one_is_no_limit: bool = False  # for `max_steps` and `max_epochs`
    epoch_limits_yield_to_steps: bool = False  # `max_epochs` and `min_epochs` have a default only without those
    empty_epoch_skips_fit: bool = False
    max_steps_skips_fit: bool = False  # where a resumed fit has reached it already
    # The limits are read again for each epoch, and a fit that has reached them calls no hook of training.
    checks_limits_first: bool = False
    # `should_stop` stays set, and has no effect until `min_epochs` and `min_steps` are met.
    stop_waits_for_minimum: bool = False
    waiting_stop_validates: bool = True  # after each batch
    # When a `should_stop` that the user's code has set is reset unheeded: always, or if it was set within a batch.
    drops_stop: Literal["always", "from_batch", "never"] = "always"
    max_steps_must_be_hit: bool = True  # A fit that is past `max_steps` as an epoch ends goes on.
    stop_iteration_ends_loop: bool = False  # Before, StopIteration from the user's code was an error like any other.
    stop_iteration_skips_later_splits: bool = False  # From a step; later it skips only that split's other optimizers.
    stop_outlives_fit: bool = False  # `should_stop` is still set when the Trainer fits again [v1_second_fit]
    # The last batch of a loader without a length counts as the epoch's last, and later also gets a step.
    stream_end: Literal["unnoticed", "ends_epoch", "closes_window"] = "unnoticed"
    validates_at_limit_of_stream: bool = False
    # The step of an epoch's last batch is counted after the epoch's hooks. [dict_training_epoch_end]
    counts_last_step_late: bool = False
    training_epoch_end_adds_step: bool = False
    # The module's `global_step` and `current_epoch` are copies, made as a batch or an epoch starts.
    module_counters_are_copies: bool = True
    # When batches are fetched decides which random numbers a loader draws. [trainer_seed_everything]
    fetches_ahead: bool = False
    fetches_ahead_only_in_streams: bool = False
    checks_limit_after_batch: bool = False
    batches_over_limit: int = 1
    training_limit_may_exceed_loader: bool = False  # Such a count is taken for the epoch's length.
    limit_of_zero_skips_training: bool = False
    fast_dev_run_shortens_training: bool = False
    # It is no more than limits of one batch: the loop fetches on as usual, and overfitting overrides it.
    fast_dev_run_only_sets_limits: bool = False  # [data_overfit_shuffled]
    fast_dev_run_validates_each_epoch: bool = False  # It overrides `check_val_every_n_epoch`.
    fast_dev_run_sanity_batches: int | None = None
    fast_dev_run_is_a_count: bool = False  # of batches
    fast_dev_run_is_dry: bool = False  # it limits steps too, and neither logs, saves nor stops early [v1_first_patches]
    validates_after_abandoned_epoch: bool = True  # [dict_minus_one_ends_epoch]
    max_steps_skips_epoch_schedulers: bool = False
    sets_distributed_sampler_epoch: bool = True  # without that, each epoch has the same order
    always_sets_sampler_epoch: bool = False
    sets_every_sampler_epoch: bool = False  # of batch samplers too, and in evaluation
    starts_in_train_mode: bool = False  # [eval_modes]
    survives_keyboard_interrupt: bool = False  # [callback_stopping_by_hand]
    # What Ctrl-C leaves out: only the epochs, `on_train_end` too, or all the rest of a fit or a test.
    interrupt_skips: Literal["epochs", "training", "call"] = "epochs"  # [v1_callback_arguments]
    train_batch_end_comes_first: bool = False  # ahead of `on_batch_end`
    # Schedulers but those on a plateau step ahead of a batch's closing hooks. [v1_schedulers_and_stopping]
    schedulers_step_in_batch: bool = False
    cut_epoch_steps_plateau: bool = False  # its plateau schedulers, even if a stop or `max_steps` ended it early
    schedulers_follow_epoch: bool = True  # else a stage steps them
    # Where an epoch's closing validation steps the schedulers, which epochs without one still do. [v1_hook_order]
    schedulers_without_closing_validation: Literal["no_validation", "validated_earlier", "always"] = "no_validation"
    # The closing validation is the one on the last batch. Before, only an interval of a whole epoch had one.
    last_batch_validation_closes: bool = False
    # What `training_epoch_end` and the batch hooks get. "as_styled" follows `epoch_end_items`. The others are dicts:
    # in lists by optimizer, or in an array without its lone axes, whose loss is divided for accumulation.
    training_outputs: Literal["as_styled", "listed", "optimizer_first", "batch_first_unless_split", "batch_first"] = (
        "as_styled"
    )
    outputs_always_hold_loss: bool = False  # None, for a manual step that returned none
    hooks_get_every_output: bool = False  # else only those with something to reduce over the epoch
    outputs_repeat_the_last: bool = False  # `training_epoch_end` gets the last batch's output for each batch
    # A metric object logged `on_epoch` is computed on a copy, so it is never reset. [dict_metric_objects_add_up]
    computes_copies_of_metric_objects: bool = False
    after_batch: Stages = ("validate", "checkpoint", "flush_logs", "log_row")
    after_epoch: Stages = ("epoch_end", "checkpoint_epoch", "on_epoch_end", "on_train_epoch_end", "count_last_step")


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Data:
    # An undecorated method may draw random numbers, so it matters how often each loader is asked for.
    # "up_front" asks as a run starts, and again for each epoch and evaluation. [era_loader_requests]
    loader_requests: Literal["once", "up_front", "each_use", "when_missing"] = "once"
    opening_requests: Stages = ("train", "test", "val")
    test_asks_for_loader_twice: bool = False
    test_asks_for_validation_loader: bool = False  # It does so just ahead of its own.
    keeps_test_loaders: bool = False  # A Trainer's second test does not ask for them again.
    # With a share of 0, the sanity check still runs, and later evaluations call their hooks on no batches.
    evaluates_without_batches: bool = False
    # Where `reload_dataloaders_every_epoch` acts. [data_prepare_and_reload]
    reloads_training: Literal["after_hooks", "before_hooks", "before_epoch_is_set"] = "after_hooks"
    reloads_evaluation: Literal["before", "after"] = "before"
    # Which epochs reload, for a period of n: each; those whose number it divides; or n after the last load.
    reloads_in: Literal["each", "multiples", "elapsed"] = "each"
    resumed_epoch_reloads: bool = True  # the training loader that the fit has just asked for [v1_resumed_patches]
    loads_training_up_front: bool = False  # even if it is reloaded, and so not again for the first epoch
    keeps_early_training_loader: bool = False  # which a hook had the Trainer load before training [v1_early_loader]
    epoch_takes_loader_first: bool = False  # ahead of its opening hooks [v1_changes_in_flight]
    finished_fit_loads_nothing: bool = False
    # Whether the start of training loads validation that is still missing, and that the sanity check loaded.
    loads_validation_up_front: Literal["unless_reloaded", "always", "if_enabled", "if_due"] = "unless_reloaded"
    sanity_loads_after_its_hook: bool = False  # and only what is missing or stale
    # Of the module. "until_teardown" holds for loaders; a data module's methods stay. [v1_modules_loaders]
    given_loaders_replace_methods: Literal["for_good", "until_teardown", "never"] = "for_good"
    second_fit_keeps_loaders: Stages = ()  # of these splits, and does not ask for them again [v1_second_fit]
    given_loaders_end_keeping: bool = False  # unlike those of another module or data module
    combines_training_loaders: bool = False  # [v1_train_loaders]
    # If one of several loaders that cycle has no length: when they end. [v1_streams_and_stops]
    cycled_streams_end: Literal["each_epoch", "never", "for_good"] = "each_epoch"
    # A fit is refused if the module has an evaluation loader without its step, or a validation step without a loader.
    refuses_unpaired_loaders: bool = False
    # With reloading, a second fit starts on the first one's training loader.
    reloading_fit_keeps_loader: bool = False
    allows_empty_loaders: bool = False
    # When `on_before_batch_transfer` and its kin run: for each step, or once ahead of the batch's hooks.
    transfer_hooks: Literal["never", "each_step", "each_batch"] = "never"
    # A share is taken of all evaluation loaders together, and then bounds each of them.
    evaluation_share_is_pooled: bool = True
    evaluation_takes_share: bool = True  # before, it always ran to the end [era_first_releases]
    zero_limit_skips_request: bool = False  # An evaluation that is limited to 0 does not ask for its loaders.
    least_evaluation_batches: int = 1
    refuses_empty_evaluation_share: bool = False
    validation_interval_may_be_count: bool = False
    refuses_long_validation_interval: bool = False
    has_data_modules: bool = False
    prepares_data_on_every_rank: bool = True
    prepared_data_module_skips_module: bool = True  # whose own `prepare_data` is then not called
    each_fit_loads_validation: bool = False  # else a second fit may go on with the first one's loaders
    overfit_validates_on_training_data: bool = False  # [data_overfit_and_fast_dev_run]
    # Overfitting stops the training loader's shuffling, and each evaluation loader gives way to a copy of it.
    overfit_copies_unshuffled_loader: bool = False  # [data_overfit_shuffled]
    overfit_needs_own_loader: bool = False  # It evaluates only if the split has a loader of its own too.
    overfit_limits: Stages = ("train", "val", "test")
    overfit_skips_validation: bool = False
    overfit_unshuffles_own_loaders: bool = False  # of evaluation
    overfit_replaces_any_sampler: bool = False
    training_stream_ignores_share: bool = True  # Later, a share of a loader without a length was refused.
    limits_loaders_without_length: bool = True  # by a count [data_stream_limit]
    data_loader_decorator: Literal["property", "cached", "plain"] = "property"  # [era_quick_start]


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Evaluation:
    evaluation_stages: Stages = ()
    sanity_stages: Stages = ()
    sanity_is_bounded_by_limit_value: bool = False  # so the default share of 1.0 means one batch [eval_sanity_check]
    sanity_is_bounded_by_loader: bool = False
    # A validation step without a loader still gets the sanity check's hooks, and what it does to the random state.
    sanity_runs_without_loader: bool = False
    double_precision_adds_steps: bool = False  # With `precision=64`, every module counts as having that step.
    sanity_runs_without_steps: bool = False  # With 0 steps it still starts each loader.
    sanity_fills_callback_metrics: bool = False
    # "reseeded": `seed_everything`'s seed is set again after the check. "restored": its draws are undone.
    sanity_random_state: Literal["kept", "reseeded", "restored"] = "kept"  # [v1_loader_draws]
    # At a limit: one batch is fetched in vain, none is, or each is fetched one ahead.
    evaluation_fetches: Literal["one_more", "exactly", "ahead", "ahead_in_streams"] = "one_more"
    none_batch_ends_evaluation: bool = False
    returned_dicts_reach_callbacks: bool = True  # else only a training step's `log` does
    # Nothing computes or resets a logged metric object, so the first validation counts these batches too.
    sanity_stays_in_metric_objects: bool = False  # [eval_sanity_in_metric_objects]
    sanity_logs_steps: bool = False  # of `self.log(on_step=True)` [eval_sanity_rows_and_norms]
    # Without an epoch end each step's output counts as a result, and None is none. [eval_without_epoch_end]
    step_outputs_are_results: bool = False
    evaluation_result_is_the_bar: bool = True  # [era_prog_and_experiment]
    epoch_end_follows_each_loader: bool = False  # and gets that one's outputs alone [era_first_releases]
    # The logger gets the last batch's `self.log` values, and only callbacks get their means. [eval_self_log_curve]
    logs_last_evaluation_batch: bool = False
    # `validation_step` and `validation_end` count only if the module's own class defines them.
    ignores_inherited_validation: bool = False
    test_falls_back_on_validation_end: bool = True
    # What reaches callbacks ahead of `on_*_epoch_end`. [dict_bare_tensor, dict_val_loss_alias]
    early_callback_metrics: Literal["nothing", "flattened", "results"] = "nothing"
    test_returns: Literal["nothing", "dict", "list"] = "nothing"  # [eval_test_returns]
    # How a test prints its results: one dict; only what the bar shows; a dict for each loader; or a table.
    printed_results: Literal["dict", "bar", "each_loader", "table"] = "dict"
    prints_results_as_numbers: bool = False  # Before, it printed tensors.
    test_loads_best_checkpoint: bool = False  # [checkpoint_test_after_fit]
    test_rebuilds_module: bool = False  # from that checkpoint, so the fitted one keeps its last weights
    test_refuses_without_best_checkpoint: bool = False  # else it tests nothing, and returns an empty dict
    # A `ckpt_path` counts beside a model too, None means the best, and it is restored as for a fit.
    test_restores_checkpoint: bool = False
    fit_returns_one: bool = True  # and so does a test without results
    has_validate: bool = False  # the Trainer's method; `setup` and `teardown` are then told which method runs
    prediction_stages: Stages = ()
    prediction_loads_best_checkpoint: bool = False
    # When a prediction's loader is built again, so that it keeps its last batch whatever `drop_last` says.
    rebuilds_prediction_loader: Literal["never", "across_ranks", "always"] = "never"
    predictions_are_arrays: bool = False  # of NumPy, from a method that is named `predict`
    prediction_is_told_lone_loader: bool = False  # its index, 0


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Logging:
    default_logger: Literal["none", "test_tube", "tensorboard"] = "none"
    # The count that decides which batches get a row. [dict_log_steps]
    rows_count: Literal["batch_index", "batches_done", "steps_done"] = "batch_index"
    fast_dev_run_logs_each_batch: bool = False  # Before, its rows kept to their interval.
    rows_hold_the_bar: bool = True  # [era_prog_and_experiment]
    step_entry_sets_x: bool = False
    rows_wait_for_window: bool = False  # under automatic optimization, no row is logged while accumulating
    step_rows_count_batches: bool = False  # the x of a training row is `total_batch_idx` [v1_patch_epochs]
    epoch_rows_lead: int = 0  # added to the `epoch` in the row of a training epoch
    logs_empty_training_rows: bool = True  # such a row holds only `epoch`
    logs_empty_evaluation_rows: Literal["always", "unless_result_is_empty", "never"] = "never"
    loggers_aggregate: bool = False
    logs_graph: bool = False
    logged_metrics_are_floats: bool = True
    callback_metrics_are_floats: bool = True  # [dict_extra_keys]
    callback_metrics_hold_log_and_bar: bool = True  # before, only an output's top level [era_default_monitors]
    callback_metrics_are_replaced: bool = False
    callback_metrics_precede_batch_end: bool = False
    callback_metrics_hold_grad_norms: bool = False  # [eval_sanity_rows_and_norms]
    running_loss_steps: int = 100  # [dict_progress_bar]
    running_loss_is_a_list: bool = True
    bar_loss_name: str = "loss"
    bar_loss_format: str = ".3f"
    # The bar's own entries beside the loss: its name for each, and what it shows.
    bar_entries: tuple[tuple[str, str], ...] = (("epoch", "epoch"), ("batch_nb", "batch"), ("v_nb", "version"))
    bar_shortens_version: bool = False
    bar_first_epoch: int = 1
    epoch_rates_logged_at: Literal["step", "epoch"] = "step"  # [callback_learning_rate_logger]
    step_rates_follow_row_interval: bool = False


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Journal:
    """`self.log` in the releases that filed each value under the hook that logged it."""

    keeps_journal: bool = False
    # The hooks in which a value is for the step unless told otherwise. None is all within a training batch.
    hooks_that_log_steps: Stages | None = ("training_step",)  # [v1_step_end]
    # "batches": a hook has one value of a name for each batch and optimizer, which callbacks see when a window ends.
    # "live": each call counts, callbacks see it at once, and a value stays until its hook logs in a first batch.
    journal_counts: Literal["batches", "live"] = "batches"  # [v1_log_from_hooks]
    journal_outlives_epoch: bool = False  # so that what is not logged again goes into later epochs' rows
    # Likewise for validation, where the mean for one of several loaders covers all epochs. [v1_patch_epochs]
    journal_outlives_evaluation: bool = False
    log_takes_tbptt_options: bool = True  # by position
    sums_are_weighted: bool = False  # by batch size, as means are
    extremes_start_at_zero: bool = False  # so a minimum is never above it, nor a maximum below [v1_log_reductions]
    # The hooks that open a batch still go by the size and the index of the batch before. [v1_log_reductions]
    opening_hooks_lag: bool = False
    log_copies_float32: bool = False  # before, a change in place reached the step's row [v1_changes_in_flight]
    batch_size_sticks: bool = False  # once given, for the rest of the batch
    weighs_whole_batch: bool = False  # not a truncated split of it
    epoch_values_cover_all_ranks: bool = False  # even without `sync_dist` [v1_ddp]
    # When a metric object is computed: as the batches end, as each loader ends, or when first asked for.
    evaluation_computes: Literal["after_batches", "after_each_loader", "when_read"] = "after_batches"
    # The x of an evaluation step's row: its index, on a curve for each epoch; or a count, for all or each loader.
    evaluation_rows_count: Literal["batch_index", "all_loaders", "each_loader"] = "batch_index"
    clears_metrics: bool = False  # as a run starts, and around the sanity check
    metrics_outlive_run: bool = False  # they are cleared only after the sanity check
    logged_epoch_wins: bool = False  # over the row's own `epoch`


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Hooks:
    fit_stages: Stages = ()
    test_stages: Stages = ()
    # Whether `trainer.state` has `fn`, `stage` and `status`, or is only the last of them.
    state_has_parts: bool = False
    # Hook names, each with its parameters where releases differ in them. [callback_hook_order]
    module_hooks: Mapping[str, tuple[str, ...] | None] = field(default_factory=dict)
    callback_hooks: Mapping[str, tuple[str, ...] | None] = field(default_factory=dict)
    # The public functions whose order or defaults of parameters differ between releases.
    signatures: Mapping[str, Signature] = field(default_factory=dict)
    sanity_check_tells_module_first: bool = True
    callbacks_can_log: bool = False
    has_later_arguments: bool = False  # some that Lightning 2 has too, with a meaning of the release's own
    ignores_unknown_trainer_arguments: bool = False
    none_means_default: tuple[str, ...] = ()  # the Trainer's arguments that None cannot turn off
    trainer_reads_environment: bool = False  # PL_TRAINER_MAX_EPOCHS and its like override the arguments
    arguments_override_environment: bool = False
    accelerator_is_the_backend: bool = True  # and nothing else, so that it is another name for that
    freezing_sets_mode: bool = False  # `freeze` calls `eval`, and `unfreeze` calls `train`


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Monitors:
    """Checkpointing and early stopping."""

    # "keras": the loop calls `on_epoch_end(epoch, logs)`. "direct": it calls the two by name, with the
    # trainer. "listed": they are ordinary entries of `trainer.callbacks`.
    monitor_calls: Literal["keras", "direct", "listed"] = "keras"
    monitors_read_the_bar: bool = True
    checkpoints_without_validation: Literal["when_due", "never", "each_batch", "epoch_end"] = "when_due"
    checkpoints_when_training_ends: Literal["never", "without_validation", "always"] = "never"
    checkpoints_untrained_fit: bool = True  # [checkpoint_nothing_left_to_train]
    default_checkpoint_monitor: Literal["val_loss", "loss", "by_validation", "unset"] = "val_loss"
    default_checkpoint_yields: bool = False  # to a ModelCheckpoint in `callbacks`
    checkpoint_names: Literal["numbered", "template", "joined"] = "numbered"  # [checkpoint_filepath_options]
    checkpoint_first_epoch: int = 1
    # A top k is kept, and a taken name gets a version. Before, a score had to beat the best, even of a resumed run.
    checkpoints_are_ranked: bool = False
    checkpoint_paths_are_absolute: bool = False
    # Naming a file writes `epoch`, and a 0 for each unknown field, into `trainer.callback_metrics`.
    naming_fills_callback_metrics: bool = False
    checkpoint_period_counts: Literal["checks", "epochs_since", "epoch_number"] = "checks"
    # A monitor is dropped for `checkpoint_on` or `early_stop_on` as soon as a step sets one.
    monitors_follow_results: bool = False
    checkpoint_requires_monitor: bool = False
    nan_is_the_worst_score: bool = False
    resumes_unasked: bool = True  # [checkpoint_early_names_and_auto_resume]
    # Early stopping's first verdict comes this many epochs after `min_epochs` have been trained.
    early_stop_delay: int = 2  # [callback_early_stopping_unasked]
    early_stop_hook: Literal["on_epoch_end", "on_validation_end"] = "on_epoch_end"  # where the loop asks by name
    early_stop_needs_validation: bool = False
    early_stop_checks_sanity: bool = False
    early_stop_maximises: Literal["names_with_acc", "acc"] = "names_with_acc"  # [callback_early_stopping]
    early_stop_on_training: Literal["never", "early_stop_on", "any_monitor"] = "never"
    default_early_stop_monitor: str = "val_loss"


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Saving:
    saved_counters_lead: int = 0  # added to `epoch` and `global_step` [checkpoint_contents]
    saves_epoch_cut_by_max_steps: bool = False  # as unfinished, so that a resumed fit trains it again
    saves_version: bool = False
    saved_callback_state: Literal["best_and_wait", "named_keys", "by_class"] = "best_and_wait"
    # "namespace" and "typed" save under `hparams`, the latter with `hparams_type`. [hparams_assigned]
    hparams_style: Literal["namespace", "typed", "attribute_dict"] = "namespace"
    # How `load_from_checkpoint` hands saved hyperparameters to the constructor.
    hparams_passed_as: Literal["first_argument", "saved_name", "keywords"] = "first_argument"
    strips_unpicklable_hparams: bool = False
    load_hook_precedes_weights: bool = False
    logs_initial_hparams: bool = False  # as they were when saved, not as the fit finds them
    resume_refuses_later_epoch: bool = False  # than `max_epochs`


@dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class Parallelism:
    backend_for_several_gpus: Literal["dp", "ddp", "ddp_spawn"] = "dp"
    ddp_spawns: bool = True  # later, "ddp" runs the whole script again for each rank
    # Which loaders get a DistributedSampler, and which of those shuffle. [ddp_training]
    sampler_injection: Literal["none", "training_only", "all_shuffled", "training_shuffled"] = "none"
    refuses_custom_samplers: bool = False  # else they are replaced
    ranks_are_reseeded: bool = False  # with the seed of `seed_everything`, as a fit or a test starts
    # The tensors that an epoch end returns are averaged over the ranks, in place. [ddp_evaluation_mean]
    ddp_averages_evaluation_results: bool = False
    dp_rebuilds_results: bool = False
    dp_averages_evaluation_tensors: bool = False
    detects_horovod: bool = False
    horovod_scales_schedulers: bool = False
    has_native_amp: bool = False
    double_steps_leave_float32: bool = False  # With `precision=64`, each step sets that default dtype as it ends.


@dataclass(frozen=True, kw_only=True, repr=False)
class Release(
    OutputStyle, Optimization, Training, Data, Evaluation, Logging, Journal, Hooks, Monitors, Saving, Parallelism
):
    version: str

    def __repr__(self) -> str:
        return f"Release({self.version!r})"

    def __hash__(self) -> int:
        return hash(self.version)
