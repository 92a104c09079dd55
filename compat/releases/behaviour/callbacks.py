"""How a Trainer lists its callbacks, and the small ones among Lightning's own."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import behaviours, changes, since


@behaviours
class Callbacks:
    """The list of callbacks."""

    #: A callback that is passed as `Trainer(checkpoint_callback=...)`:
    #: - "used": is used.
    #: - "lost": is dropped, and no default one takes its place. lightning-compat does not reproduce that.
    #: - "refused": raises an error. Under lightning-compat the callback is used.
    #: - "ignored": is ignored, and the default `ModelCheckpoint` is used.
    given_checkpoint_callback: Literal["used", "lost", "refused", "ignored"] = changes(
        "used", {"1.3.0": "lost", "1.4.0": "refused", "1.5.0": "ignored"}, case="v1_checkpoint_scores"
    )
    #: Checkpoint callbacks are moved to the end of `trainer.callbacks`, so a checkpoint includes what the other
    #: callbacks have done.
    checkpoint_callbacks_go_last: bool = since("1.2.0", case="v1_callback_list")
    #: A progress bar in `callbacks` together with `enable_progress_bar=False` raises an error.
    refuses_unwanted_bar: bool = since("1.6.0", case="bars_that_are_turned_off", harmless=True)
    #: Two callbacks that would save their states under one `state_key` are an error.
    refuses_equal_state_keys: bool = since("1.9.0", case="refuses_state_from_the_hook", harmless=True)

    #: `GradientAccumulationScheduler` and the progress bar start a training epoch in this hook.
    training_epoch_start_hook: Literal["on_epoch_start", "on_train_epoch_start"] = changes(
        "on_epoch_start", {"1.2.0": "on_train_epoch_start"}, case="callback_accumulation_listed"
    )
    #: The Trainer's `GradientAccumulationScheduler` is in `trainer.callbacks`, and one that the script passes in
    #: `callbacks` replaces it.
    lists_accumulation_scheduler: bool = since("1.5.0", case="v1_callback_list")
    #: An invalid schedule in `accumulate_grad_batches` raises MisconfigurationException instead of a built-in error.
    bad_accumulation_is_misconfiguration: bool = since("1.5.0", case="bad_options_are_refused", harmless=True)

    #: A `Timer` also looks at the clock as a fit starts, so a resumed fit whose time is up trains nothing.
    timer_checks_at_start: bool = since("1.6.0", case="v1_callback_list")
    #: A `BasePredictionWriter` is given the indices of the samples even in a run of one process.
    predictions_always_have_indices: bool = since("1.5.0", case="v1_callback_list", harmless=True)
