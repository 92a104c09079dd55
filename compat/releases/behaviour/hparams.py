"""A module's hyperparameters: how they are kept, logged, saved and loaded."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Hyperparameters:
    #: `hparams` is whatever the module assigns, saved under `hparams` as a dict ("namespace") and beside its type
    #: ("typed"); or it is an AttributeDict, saved under `hyper_parameters`.
    hparams_style: Literal["namespace", "typed", "attribute_dict"] = changes(
        "namespace", {"0.7.0": "typed", "0.8.0": "attribute_dict"}, case="hparams_assigned"
    )
    #: A module that has assigned no `hparams` has None there.
    hparams_start_as_none: bool = between("0.7.0", "0.8.0", case="module_that_sets_none", harmless=True)
    #: `self.hparams = ...` is allowed.
    hparams_can_be_assigned: bool = before("1.3.0", case="hparams_assigned", harmless=True)
    #: `save_hyperparameters` takes the arguments of the constructor that calls it, or also of those around that one,
    #: which win. They may be any object's, or only a module's or a data module's.
    hparams_saved_from: Literal["caller", "any_constructors", "module_constructors"] = changes(
        "caller", {"1.5.0": "any_constructors", "1.7.0": "module_constructors"}, case="v1_saved_arguments"
    )
    #: The Trainer removes from the module's `hparams`, in place, what a checkpoint could not hold.
    strips_unpicklable_hparams: bool = since("0.7.4", case="hparams_cleaning")
    #: Cleaning `hparams` removes every callable, or only what cannot be pickled.
    hparams_cleaning_drops: Literal["callables", "unpicklables"] = changes(
        "callables", {"0.9.1": "unpicklables"}, case="cleaning_hyperparameters"
    )

    #: Loggers get the hyperparameters as they were first saved, and not as the fit finds them.
    logs_initial_hparams: bool = since("1.0.2", case="hparams_files", harmless=True)
    #: `log_hyperparams` is called even for a module that never called `save_hyperparameters`.
    hparams_are_logged_unasked: bool = before("1.5.7", case="logger_is_given_them", harmless=True)
    #: Loggers get the data module's hyperparameters together with the module's.
    hparams_include_datamodules: bool = since("1.4.0", case="v1_data_module", harmless=True)

    #: A checkpoint holds the hyperparameters as a plain dict, and not as an AttributeDict.
    hparams_are_plain_dict: bool = since("1.1.0", case="v1_checkpoint_contents")
    #: A checkpoint holds the data module's hyperparameters too.
    saves_datamodule_hparams: bool = since("1.7.0", case="v1_checkpoint_contents")
    #: `load_from_checkpoint` gives the constructor the saved hyperparameters as its first argument; under the name by
    #: which they came, or else as its first argument; or under that name, or else as keywords.
    hparams_passed_as: Literal["first_argument", "saved_name", "keywords"] = changes(
        "first_argument", {"0.8.0": "saved_name", "0.10.0": "keywords"}, case="hparams_assigned"
    )
    #: `load_from_checkpoint` adds `on_gpu=False` to the hyperparameters that it reads from a separate file.
    hparams_file_adds_on_gpu: bool = before("1.7.0", case="hparams_files")
    #: `load_from_checkpoint` lost the saved values that only `**kwargs` would take, for these constructors. That is
    #: not reproduced, and the run is warned.
    loading_lost_kwargs: Literal["none", "all", "without_other_parameters"] = changes(
        "none",
        {"0.8.0": "all", "0.8.2": "without_other_parameters", "0.10.0": "none"},
        case="hyperparameters_reach_open",
    )
    #: The module's `on_load_checkpoint` runs before its weights are loaded, so it can change them in the checkpoint.
    load_hook_precedes_weights: bool = since("1.0.0", case="v1_checkpoint_loading")
    #: With `strict=False`, weights that the checkpoint lacks give a warning.
    missing_weights_are_reported: bool = since("1.4.0", case="v1_checkpoint_loading", harmless=True)
