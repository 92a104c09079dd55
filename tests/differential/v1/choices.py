"""What a 1.x combination is drawn from, and which draws are of no use. `project.py` says what each choice means."""

from differential.choice import Choice

CHOICES = (
    # What the steps log and return
    Choice("returns", 0.5, ["dict", "dict", "logging_keys"]),
    Choice("on_epoch", 0.55, ["both", "both", "only"]),
    Choice("reduce_fx", 0.2, ["sum", "max", "min"]),
    Choice("log_style", 0.35, ["floats", "log_dict", "sync_dist", "graph", "hidden", "nested"]),
    Choice("batch_size", 0.2, [True], since="1.4.0"),
    Choice("validation_logs_steps", 0.2, [True]),
    Choice("logs_now_and_then", 0.15, [True]),
    Choice("logs_twice", 0.08, [True]),
    Choice("logs_step", 0.1, ["training", "validation"]),
    Choice("logs_in_hooks", 0.3, ["batch", "epoch", "backward"]),
    Choice("callback_logs", 0.15, ["batch", "epoch"]),
    Choice("metric_object", 0.35, ["in_steps", "in_steps", "in_epoch_end", "by_hand", "never_reset", "batch_value"]),
    Choice("metric_object", 0.08, ["updated"]),
    Choice("shares_name", 0.12, [True]),
    Choice("names_loaders", 0.3, [True], since="1.3.0"),
    Choice("evaluation_returns_tensor", 0.2, [True]),
    Choice("epoch_end_returns", 0.6, [True], before="1.3.0"),
    Choice("loss_has_a_dimension", 0.06, [True]),
    Choice("skips_batches", 0.1, [True]),
    Choice("training_step_end", 0.15, [True]),
    Choice("training_epoch_end", 0.35, [True]),
    Choice("validation", 0.12, ["none"]),
    Choice("evaluation_epoch_end", 0.5, ["beside", "beside", "alone"]),
    Choice("evaluation_epoch_end", 0.12, ["returns"], before="1.3.0"),
    Choice("evaluation_step_end", 0.12, [True]),
    Choice("scores", 0.2, ["tied", "nan"]),
    # Optimization
    Choice("optimizer", 0.6, ["momentum", "momentum", "adam", "adam", "lbfgs"]),
    Choice("optimizers", 0.25, [2, 2, 3]),
    Choice("frequencies", 0.4, [[1, 2, 1], [3, 1, 2]]),
    Choice("scheduler", 0.4, ["epoch", "cosine", "lambda", "milestones", "restarts", "plateau", "plateau"]),
    Choice("scheduler", 0.3, ["step", "second_step", "second_epoch", "step_plateau", "one_cycle"]),
    Choice("optimizer_dicts", 0.3, [True]),
    Choice("estimates_steps", 0.2, [True], since="1.6.0"),
    Choice("own_scheduler_step", 0.1, [True], since="1.6.0"),
    Choice("accumulate_grad_batches", 0.35, [2, 2, 3, 4, 7, "schedule", "callback"]),
    Choice("gradient_clip_val", 0.25, [0.1, 0.5]),
    Choice("clips_by_value", 0.25, [True], since="1.3.0"),
    Choice("own_clipping", 0.08, [True], since="1.5.0"),
    Choice("track_grad_norm", 0.1, [1, 2]),
    Choice("own_backward", 0.1, [True]),
    Choice("own_optimizer_step", 0.18, ["warm_up", "warm_up", "every_other", "closure_by_hand"]),
    Choice("own_zeroing", 0.08, ["every_other", "to_none"]),
    Choice("manual", 0.2, ["zeroes_first", "zeroes_last", "never_zeroes", "closure", "toggles", "accumulates", "bare"]),
    Choice("truncated_bptt_steps", 0.1, [2, 3]),
    Choice("batch_norm", 0.2, [True]),
    Choice("frozen_layer", 0.1, [True]),
    Choice("unfreezes_later", 0.08, [True]),
    Choice("idle_layer", 0.08, [True]),
    Choice("starts_in_eval_mode", 0.08, [True]),
    Choice("example_input", 0.1, [True]),
    Choice("shared_layer", 0.3, [True]),
    # How long, and how often
    Choice("max_epochs", 0.6, [1, 2, 2, 4]),
    Choice("min_epochs", 0.15, [0, 2, 3]),
    Choice("max_steps", 0.2, [1, 4, 5, 7, 10, 12]),
    Choice("steps_alone", 0.4, [True]),
    Choice("min_steps", 0.1, [6, 9]),
    Choice("train_limit", 0.25, [0.5, 0.7, 1, 2, 4, 4]),
    Choice("val_limit", 0.25, [0.0, 0.4, 0.7, 0, 1, 2, 50]),
    Choice("test_limit", 0.15, [0.4, 0.7, 2]),
    Choice("val_check_interval", 0.3, [0.25, 0.5, 1, 2, 3]),
    Choice("check_val_every_n_epoch", 0.2, [2, 3]),
    Choice("validates_across_epochs", 0.08, [3, 7], since="1.7.0"),
    Choice("sanity_steps", 0.35, [0, 0, 1, 3, -1]),
    Choice("fast_dev_run", 0.04, [True, 2]),
    Choice("overfit", 0.08, [0.5, 0.7, 1, 2]),
    Choice("cut_short", 0.15, ["minus_one", "interrupt", "should_stop", "should_stop"]),
    Choice("row_interval", 0.4, [2, 3]),
    # Data
    Choice("rows", 0.6, [16, 18, 22]),
    Choice("shuffle", 0.45, ["train", "train", "all"]),
    Choice("draws", 0.5, ["steps", "items", "loaders", "all"]),
    Choice("seed_everything", 0.5, [True]),
    Choice("workers", 0.03, [1]),
    Choice("seeds_workers", 0.6, [True], since="1.3.0"),
    Choice("iterable", 0.12, ["train", "all"]),
    Choice("stream_has_length", 0.4, [True]),
    Choice("epoch_sampler", 0.08, [True]),
    Choice("batch_is_dict", 0.15, [True]),
    Choice("evaluation_loaders", 0.2, [1, 2, 2]),
    Choice("training_loaders", 0.12, ["list", "dict"], since="1.2.0"),
    Choice("shortest_loader_ends", 0.4, [True], since="1.2.0"),
    Choice("reloads", 0.15, [1]),
    Choice("reloads", 0.06, [2], since="1.4.0"),
    Choice("data_from", 0.5, ["arguments", "data_module"]),
    Choice("transfer_hooks", 0.1, [True], since="1.2.0"),
    # Callbacks
    Choice("early_stopping", 0.3, [0, 1, 1, 2]),
    Choice("stopping_option", 0.3, ["on_training", "on_validation", "threshold", "not_finite"], since="1.3.0"),
    Choice("min_delta", 0.2, [0.3]),
    Choice("checkpoint", 0.7, ["default", "default", "best", "best", "top_2", "all", "named", "latest", "top_0"]),
    Choice("saves_every", 0.15, ["second_epoch"]),
    Choice("saves_every", 0.2, ["third_step"], since="1.3.0"),
    Choice("saves_on_epoch_end", 0.15, [True, False], since="1.4.0"),
    Choice("save_last", 0.25, [True]),
    Choice("monitor", 0.3, ["val_acc", "train_loss"]),
    Choice("logger", 0.12, ["none", "none", "default"]),
    Choice("rate_logger", 0.2, [True, "step", "epoch"]),
    Choice("watches_hooks", 0.3, [True]),
    Choice("progress_bar", 0.15, [True]),
    # What goes with the fit
    Choice("then", 0.4, ["resume", "resume", "resume_saved", "fit_again", "fit_longer", "new_trainer"]),
    Choice("evaluates", 0.5, ["test"]),
    Choice("evaluates", 0.3, ["validate", "predict"], since="1.3.0"),
    Choice("evaluates_with", 0.7, ["trainer", "best", "file", "new_trainer", "first", "twice", "last_weights"]),
)

# A choice that means nothing without another.
NEEDS = {
    "names_loaders": "evaluation_loaders",
    "epoch_end_returns": "training_epoch_end",
    "seeds_workers": "workers",
    "frequencies": "optimizers",
    "shared_layer": "optimizers",
    "own_scheduler_step": "scheduler",
    "rate_logger": "scheduler",
    "clips_by_value": "gradient_clip_val",
    "steps_alone": "max_steps",
    "stream_has_length": "iterable",
    "shortest_loader_ends": "training_loaders",
    "stopping_option": "early_stopping",
    "min_delta": "early_stopping",
    "saves_every": "checkpoint",
    "saves_on_epoch_end": "checkpoint",
    "save_last": "checkpoint",
    "evaluates_with": "evaluates",
}


def refusals(get, within):
    """The common ones, so that few runs are spent on a crash."""
    shares = ("train_limit", "val_limit", "test_limit", "overfit", "val_check_interval")
    overrides = get("own_optimizer_step") or get("own_zeroing")
    is_unvalidated = get("validation") or get("val_limit") == 0 or (get("overfit") and within("1.6.0", "1.7.0"))
    ranks = get("checkpoint") in ("best", "top_2", "named")
    needs_score = get("early_stopping") is not None or ranks
    interval, limit = get("val_check_interval"), get("overfit") or get("train_limit")
    yield get("iterable") and not get("stream_has_length") and any(isinstance(get(name), float) for name in shares)
    yield get("scheduler") == "plateau" and (is_unvalidated or get("check_val_every_n_epoch") or get("max_steps"))
    yield get("scheduler") == "plateau" and (get("validates_across_epochs") or get("cut_short"))
    yield get("scheduler") == "step_plateau" and (get("on_epoch") == "only" or get("skips_batches"))
    yield is_unvalidated and needs_score and get("monitor") != "train_loss"
    yield (
        within("1.2.6") and get("evaluation_epoch_end") == "returns" and needs_score and get("monitor") != "train_loss"
    )
    yield get("validation") and get("evaluates") == "validate"
    yield within("1.2.0", "1.4.0") and get("manual") and get("gradient_clip_val")
    yield within("0", "1.4.0") and get("scheduler") == "step_plateau" and get("on_epoch")
    yield within("0", "1.4.0") and get("monitor") == "train_loss" and needs_score and get("on_epoch")
    yield get("manual") == "toggles" and not get("optimizers") and within("0", "1.4.0")
    yield needs_score and get("val_check_interval") is None and get("iterable") and limit and within("0", "1.3.0")
    yield isinstance(interval, int) and limit and interval > (limit if isinstance(limit, int) else 2)
    yield get("manual") and (overrides or get("optimizer") == "lbfgs" or get("frequencies") or get("own_clipping"))
    yield get("manual") and within("1.4.0") and (get("gradient_clip_val") or get("accumulate_grad_batches"))
    yield within("1.3.3", "1.4.0") and get("optimizers") and get("accumulate_grad_batches") and not get("shared_layer")
    yield within("1.4.0", "1.5.0") and get("batch_size") and get("log_style") == "log_dict"
    yield get("manual") and (get("truncated_bptt_steps") or get("own_backward"))
    yield get("optimizer") == "lbfgs" and (get("own_optimizer_step") or get("skips_batches"))
    yield overrides and get("accumulate_grad_batches") and within("0", "1.4.0")
    yield get("truncated_bptt_steps") and (get("batch_is_dict") or get("training_loaders"))
    yield get("evaluates_with") == "best" and get("checkpoint") in (None, "top_0")
    yield get("evaluates_with") == "last_weights" and within("1.5.0") and get("checkpoint") in (None, "top_0")
    yield get("check_val_every_n_epoch") and get("stopping_option") == "on_training"
    yield get("early_stopping") is not None and get("monitor") == "train_loss" and get("on_epoch") == "only"
    yield get("evaluates_with") in ("best", "trainer", "twice") and get("fast_dev_run")
    yield get("save_last") and get("checkpoint") == "top_0" and within("0", "1.2.0")
    yield get("overfit") and (get("iterable") or get("training_loaders"))
    yield get("log_style") == "nested" and (get("on_epoch") or within("0", "1.4.0"))
    yield get("reduce_fx") and get("log_style") == "floats" and within("0", "1.4.0")
    yield (get("min_epochs") or 0) > get("max_epochs", 3)


def plain_bugs(get, within):
    """Each is in docs/releases.md or docs/trainer.md."""
    stops = get("early_stopping") is not None or get("cut_short") == "should_stop"
    fits_twice = get("then") in ("fit_again", "fit_longer")
    yield within("0", "1.2.8") and stops and (get("min_epochs") or get("min_steps"))
    yield within("1.1.4", "1.2.3") and fits_twice and (get("scheduler") or get("own_optimizer_step") == "warm_up")
    yield within("1.4.0", "1.4.9") and "epoch" in (get("logs_in_hooks"), get("callback_logs"))
    yield within("1.5.0", "1.5.3") and get("batch_size") and "batch" in (get("logs_in_hooks"), get("callback_logs"))
    yield within("1.5.0") and get("truncated_bptt_steps") and get("frequencies") and get("training_epoch_end")
    yield within("0", "1.4.0") and get("manual") and get("track_grad_norm")
    by_step = get("scheduler") in ("step", "second_step", "step_plateau", "one_cycle")
    yield within("1.3.0", "1.9.0") and get("manual") and get("rate_logger") is True and by_step
    yield within("1.4.0", "1.4.9") and get("watches_hooks") and (get("metric_object") or fits_twice)
    yield within("1.4.0") and get("watches_hooks") and get("log_style") == "nested"
    yield within("1.6.0") and get("names_loaders") and get("evaluates") in ("test", "validate")
    yield within("0", "1.4.0") and get("evaluates_with") == "twice" and get("logs_now_and_then")
    yield within("0", "1.4.0") and get("evaluates") == "validate" and get("val_limit") == 0
    yield within("1.4.3", "1.5.0") and get("iterable") and get("training_loaders") and not get("stream_has_length")
    yield within("1.4.0", "1.5.0") and get("manual") == "closure" and get("track_grad_norm")
    yield (
        within("1.4.0", "1.4.9") and get("evaluation_loaders") == 2 and (fits_twice or get("evaluates_with") == "twice")
    )
    yield within("1.4.0", "1.6.0") and get("names_loaders") and "batch" in (get("logs_in_hooks"), get("callback_logs"))
    yield within("0", "1.1.2") and get("optimizers")
    yield (
        within("1.3.0", "1.4.0")
        and fits_twice
        and get("data_from") == "arguments"
        and get("draws") in ("loaders", "all")
    )
    yield within("0", "1.3.0") and fits_twice and get("reloads") and get("draws") in ("loaders", "all")
