"""How a Trainer lists its callbacks, and the small ones among Lightning's own."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import behaviours, changes, since


@behaviours
class Callbacks:
    #: A callback in `checkpoint_callback=` is "used"; "lost", with no default one in its place, which is not
    #: reproduced; "refused", though it is used here; or "ignored" for the default one.
    given_checkpoint_callback: Literal["used", "lost", "refused", "ignored"] = changes(
        "used", {"1.3.0": "lost", "1.4.0": "refused", "1.5.0": "ignored"}, case="v1_checkpoint_scores"
    )
    #: Checkpoint callbacks are moved to the end of `trainer.callbacks`, so they save what the others have done.
    checkpoint_callbacks_go_last: bool = since("1.2.0", case="v1_callback_list")
    #: A progress bar in `callbacks` beside `enable_progress_bar=False` is an error, and does not just run.
    refuses_unwanted_bar: bool = since("1.6.0", case="bars_that_are_turned_off", harmless=True)
    #: Two callbacks that would save their states under one `state_key` are an error.
    refuses_equal_state_keys: bool = since("1.9.0", case="refuses_state_from_the_hook", harmless=True)

    #: The accumulation scheduler and the progress bar take this hook for the start of a training epoch.
    training_epoch_start_hook: Literal["on_epoch_start", "on_train_epoch_start"] = changes(
        "on_epoch_start", {"1.2.0": "on_train_epoch_start"}, case="callback_accumulation_listed"
    )
    #: The Trainer's accumulation scheduler is in `trainer.callbacks`, and one that is given there takes its place.
    lists_accumulation_scheduler: bool = since("1.5.0", case="v1_callback_list")
    #: A bad accumulation schedule raises MisconfigurationException, and not a built-in error.
    bad_accumulation_is_misconfiguration: bool = since("1.5.0", case="bad_options_are_refused", harmless=True)

    #: A `Timer` also looks at the clock as a fit starts, so a resumed fit whose time is up trains nothing.
    timer_checks_at_start: bool = since("1.6.0", case="v1_callback_list")
    #: A prediction writer is given the indices of the samples even in a run of one process.
    predictions_always_have_indices: bool = since("1.5.0", case="v1_callback_list", harmless=True)
