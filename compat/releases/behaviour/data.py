"""When loaders are asked for and read, which decides the random numbers that they draw."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since

ReloadMoment = Literal["after_hooks", "before_hooks", "before_epoch_is_set"]


@behaviours
class Data:
    """Dataloaders."""

    # Where loaders come from

    #: The decorator `@data_loader`:
    #: - "property": turns a method into a cached property.
    #: - "cached": caches what a method returns.
    #: - "plain": has no effect.
    data_loader_decorator: Literal["property", "cached", "plain"] = changes(
        "property", {"0.5.1": "cached", "0.7.0": "plain"}, case="era_quick_start"
    )
    #: The Trainer takes a LightningDataModule.
    has_data_modules: bool = since("0.9.0", case="data_test_loader_in_fit", harmless=True)
    #: Dataloaders that are passed to the Trainer:
    #: - "for_good": replace the module's `*_dataloader` methods permanently.
    #: - "until_teardown": replace the module's `*_dataloader` methods until the teardown. Those of a data module
    #:   replace them permanently.
    #: - "never": leave the module's `*_dataloader` methods as they are.
    given_loaders_replace_methods: Literal["for_good", "until_teardown", "never"] = changes(
        "for_good", {"1.4.3": "until_teardown", "1.5.0": "never"}, case="v1_modules_loaders"
    )
    #: Every process calls `prepare_data`, and not only the first of each node.
    prepares_data_on_every_rank: bool = before("0.8.0", case="data_prepared_by_rank")
    #: The module's `prepare_data` is skipped if the data module's has run already.
    prepared_data_module_skips_module: bool = before("1.5.0", case="v1_finished_fit")
    #: `fit` raises an error if the module has a validation or test dataloader without its step, or a `validation_step`
    #: without a dataloader.
    refuses_unpaired_loaders: bool = between("0.7.2", "0.9.0", case="loader_without_its_step", harmless=True)
    #: A dataloader with no batches gets a warning instead of an error.
    allows_empty_loaders: bool = since("1.6.0", case="data_too_few_batches")
    #: Training takes a list or a dict of dataloaders, and each step gets a batch from each of them.
    combines_training_loaders: bool = since("1.2.0", case="v1_train_loaders", headline=True)
    #: With several training dataloaders that cycle, one of which has no length,
    #: - "each_epoch": each epoch reads the dataloaders afresh and comes to an end.
    #: - "never": the dataloaders cycle without end.
    #: - "for_good": only the first epoch gets batches.
    cycled_streams_end: Literal["each_epoch", "never", "for_good"] = changes(
        "each_epoch", {"1.2.0": "never", "1.4.3": "for_good", "1.5.0": "each_epoch"}, case="v1_streams_and_stops"
    )

    # When they are asked for

    #: A `*_dataloader` method is called:
    #: - "once": only once.
    #: - "up_front": as a run starts, and again for each epoch and each evaluation.
    #: - "each_use": for the sanity check, and again for training.
    #: - "when_missing": only while the Trainer does not have that dataloader yet.
    loader_requests: Literal["once", "up_front", "each_use", "when_missing"] = changes(
        "once", {"0.5.1": "up_front", "0.7.0": "each_use", "0.10.0": "when_missing"}, case="era_loader_requests"
    )
    #: As a run starts, the Trainer calls the `*_dataloader` methods of these splits, in this order, and uses the last
    #: result of each.
    opening_requests: tuple[str, ...] = changes(
        ("train", "test", "val"),
        {
            "0.5.1": ("train", "val", "val", "test", "test"),
            "0.5.3": ("train", "train", "test", "test", "val", "val", "train"),
            "0.7.0": (),
        },
        case="era_loader_requests",
    )
    #: When dataloaders are reloaded each epoch, the first call of `train_dataloader` comes before `on_train_start`
    #: instead of in the first epoch.
    loads_training_up_front: bool = since("1.1.7", case="reloading_second_fit", headline=True)
    #: - True: If a hook has made the Trainer load the training dataloader early, `train_dataloader` is not called again
    #:   as training starts.
    #: - False: `train_dataloader` is called as training starts, even if a hook has already made the Trainer load the
    #:   training dataloader.
    keeps_early_training_loader: bool = between("1.3.0", "1.6.4", case="v1_early_loader", headline=True)
    #: Validation dataloaders that the Trainer does not have yet are loaded as training starts:
    #: - "unless_reloaded": unless dataloaders are reloaded each epoch.
    #: - "always": in every fit.
    #: - "if_enabled": provided that validation is enabled.
    #: - "if_due": only if the first epoch validates.
    loads_validation_up_front: Literal["unless_reloaded", "always", "if_enabled", "if_due"] = changes(
        "unless_reloaded",
        {"1.3.0": "always", "1.6.0": "if_enabled", "1.7.3": "if_due"},
        case="data_reload_moments",
        headline=("1.7.3",),
    )
    #: The sanity check calls `val_dataloader` after `on_sanity_check_start`, and only if the dataloaders are missing or
    #: due for a reload.
    sanity_loads_after_its_hook: bool = since("1.3.0", case="v1_evaluation_loaders")
    #: A fit that has already reached `max_epochs` or `max_steps` does not call `train_dataloader`.
    finished_fit_loads_nothing: bool = since("1.5.0", case="v1_finished_fit")
    #: A test calls `test_dataloader` twice.
    test_asks_for_loader_twice: bool = between("0.7.4", "0.7.6", case="era_loader_requests")
    #: A test calls `val_dataloader` just before `test_dataloader`.
    test_asks_for_validation_loader: bool = between("0.5.1", "0.5.3", case="test_asks_for_validation_loader")

    # Reloading

    #: With reloading turned on, dataloaders are reloaded:
    #: - "each": in every epoch.
    #: - "multiples": in the epochs whose number is a multiple of `reload_dataloaders_every_n_epochs`.
    #: - "elapsed": once `reload_dataloaders_every_n_epochs` epochs have passed since they were last loaded.
    reloads_in: Literal["each", "multiples", "elapsed"] = changes(
        "each", {"1.4.0": "multiples", "1.5.8": "elapsed"}, case="v1_loader_draws", headline=True
    )
    #: The training dataloader is reloaded:
    #: - "after_hooks": after the hooks that start the epoch.
    #: - "before_hooks": before the hooks that start the epoch, once `current_epoch` is set.
    #: - "before_epoch_is_set": before `current_epoch` is set for the new epoch.
    reloads_training: ReloadMoment = changes(
        "after_hooks", {"0.7.2": "before_epoch_is_set", "1.0.0": "before_hooks"}, case="v1_loader_draws"
    )
    #: With reloading turned on, the first epoch of a resumed fit calls `train_dataloader` again, although the fit has
    #: just called it.
    resumed_epoch_reloads: bool = outside("1.5.0", "1.5.8", case="v1_resume_files_and_loader")
    #: An epoch takes its dataloader before the hooks that start the epoch, so a dataloader that those hooks load is
    #: used only from the next epoch on.
    epoch_takes_loader_first: bool = between("1.4.0", "1.6.0", case="v1_changes_in_flight")

    # Reading batches

    #: Training fetches each batch one step in advance, to know which batch is the last.
    fetches_ahead: bool = since("0.7.2", case="resumed_stream_fetches_ahead")
    #: Training fetches a batch in advance only if the number of batches is not known.
    fetches_ahead_only_in_streams: bool = since("1.6.0", case="v1_loader_draws", headline=True)
    #: A validation or a test fetches:
    #: - "one_more": one batch more than its limit.
    #: - "exactly": exactly the batches that it uses.
    #: - "ahead": each batch one step in advance.
    #: - "ahead_in_streams": a batch in advance only if the number of batches is not known.
    evaluation_fetches: Literal["one_more", "exactly", "ahead", "ahead_in_streams"] = changes(
        "one_more",
        {"1.4.0": "exactly", "1.5.0": "ahead", "1.6.0": "ahead_in_streams"},
        case="resumed_stream_fetches_ahead",
    )
    #: In a validation or a test, a batch that is None ends the pass over its dataloader instead of being skipped.
    none_batch_ends_evaluation: bool = since("1.4.0", case="eval_none_batch")
    #: `on_before_batch_transfer` and `on_after_batch_transfer`:
    #: - "never": are not called.
    #: - "each_step": are called for each call of a step.
    #: - "each_batch": are called once for each batch, before the batch's other hooks.
    transfer_hooks: Literal["never", "each_step", "each_batch"] = changes(
        "never", {"1.2.0": "each_step", "1.4.0": "each_batch"}, case="data_prepare_and_reload"
    )
    #: A distributed run calls `set_epoch` on the training sampler, so each epoch is shuffled anew.
    sets_distributed_sampler_epoch: bool = since("0.4.9", case="ddp_sampler_epoch", headline=True)
    #: `set_epoch` is called on the training sampler even in a run of one process.
    always_sets_sampler_epoch: bool = since("0.10.0", case="monitor_of_zero")
    #: `set_epoch` is also called on batch samplers, and on the samplers of evaluation dataloaders.
    sets_every_sampler_epoch: bool = since("1.6.0", case="data_sampler_epochs")


@behaviours
class KeptLoaders:
    """Dataloaders in a second fit or test."""

    #: A Trainer's second fit:
    #: - (): asks for its training and validation dataloaders again.
    #: - ("val",): keeps the first fit's validation dataloaders.
    #: - ("train", "val"): keeps the first fit's training and validation dataloaders.
    second_fit_keeps_loaders: tuple[str, ...] = changes(
        (), {"1.1.0": ("val",), "1.3.0": ("train", "val"), "1.5.0": ()}, case="v1_second_fit", headline=True
    )
    #: A Trainer's second fit starts on the first fit's training dataloader even if dataloaders are reloaded each epoch.
    reloading_fit_keeps_loader: bool = between("1.1.7", "1.5.0", case="reloading_second_fit")
    #: Dataloaders that are passed to a later call on the same Trainer replace those that the Trainer has kept.
    new_loaders_reset_cached_ones: bool = since("1.4.0", case="second_fit_with_other_data")
    #: A second fit with other data drops the first fit's validation dataloaders, even without a sanity check.
    each_fit_loads_validation: bool = since("1.1.0", case="eval_which_batches")
    #: A Trainer's second test reuses the first test's dataloaders.
    keeps_test_loaders: bool = between("0.7.0", "0.8.0", case="second_test_keeps_loader")
