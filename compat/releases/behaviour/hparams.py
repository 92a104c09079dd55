"""A module's hyperparameters: how they are kept, logged, saved and loaded."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since


@behaviours
class Hyperparameters:
    """Hyperparameters."""

    #: A module's `hparams` is:
    #: - "namespace": whatever the module assigns, and a checkpoint holds it as a dict under `hparams`.
    #: - "typed": whatever the module assigns, and a checkpoint holds it under `hparams` together with its type.
    #: - "attribute_dict": an AttributeDict, and a checkpoint holds it under `hyper_parameters`.
    hparams_style: Literal["namespace", "typed", "attribute_dict"] = changes(
        "namespace", {"0.7.0": "typed", "0.8.0": "attribute_dict"}, case="hparams_assigned"
    )
    #: `self.hparams` is None until the module assigns it.
    hparams_start_as_none: bool = between("0.7.0", "0.8.0", case="module_that_sets_none", harmless=True)
    #: `self.hparams = ...` is allowed.
    hparams_can_be_assigned: bool = before("1.3.0", case="hparams_assigned", harmless=True)
    #: `save_hyperparameters` saves the arguments of:
    #: - "caller": only the `__init__` that calls it.
    #: - "any_constructors": every `__init__` on the call stack, whatever its class. The outer ones win.
    #: - "module_constructors": every `__init__` of a module or a data module on the call stack. The outer ones win.
    hparams_saved_from: Literal["caller", "any_constructors", "module_constructors"] = changes(
        "caller", {"1.5.0": "any_constructors", "1.7.0": "module_constructors"}, case="v1_saved_arguments"
    )
    #: The Trainer removes from the module's `hparams`, in place, what a checkpoint could not hold.
    strips_unpicklable_hparams: bool = since("0.7.4", case="hparams_cleaning")
    #: When the Trainer prepares `hparams` for saving, it removes:
    #: - "callables": every callable.
    #: - "unpicklables": only what cannot be pickled.
    hparams_cleaning_drops: Literal["callables", "unpicklables"] = changes(
        "callables", {"0.9.1": "unpicklables"}, case="cleaning_hyperparameters"
    )

    #: Loggers get the hyperparameters as they were first saved, without later changes to `hparams`.
    logs_initial_hparams: bool = since("1.0.2", case="hparams_files", harmless=True)
    #: `log_hyperparams` is called even for a module that never called `save_hyperparameters`.
    hparams_are_logged_unasked: bool = before("1.5.7", case="logger_is_given_them", harmless=True)
    #: Loggers get the data module's hyperparameters together with the module's.
    hparams_include_datamodules: bool = since("1.4.0", case="v1_data_module", harmless=True)

    #: A checkpoint holds the hyperparameters as a plain dict instead of an AttributeDict.
    hparams_are_plain_dict: bool = since("1.1.0", case="v1_checkpoint_contents")
    #: A checkpoint holds the data module's hyperparameters as well as the module's.
    saves_datamodule_hparams: bool = since("1.7.0", case="v1_checkpoint_contents")
    #: `load_from_checkpoint` passes the saved hyperparameters to `__init__`:
    #: - "first_argument": as its first argument.
    #: - "saved_name": under the name of the parameter that first received them, or else as its first argument.
    #: - "keywords": under the name of the parameter that first received them, or else as keyword arguments.
    hparams_passed_as: Literal["first_argument", "saved_name", "keywords"] = changes(
        "first_argument", {"0.8.0": "saved_name", "0.10.0": "keywords"}, case="hparams_assigned"
    )
    #: `load_from_checkpoint` adds `on_gpu=False` to the hyperparameters that it reads from a separate file.
    hparams_file_adds_on_gpu: bool = before("1.7.0", case="hparams_files")
    #: Saved hyperparameters that only the `**kwargs` of `__init__` would take are:
    #: - "none": not lost by `load_from_checkpoint`.
    #: - "all": lost by `load_from_checkpoint`. lightning-compat warns instead of reproducing this.
    #: - "without_other_parameters": lost by `load_from_checkpoint` if `__init__` has no other parameters.
    #:   lightning-compat warns instead of reproducing this.
    loading_lost_kwargs: Literal["none", "all", "without_other_parameters"] = changes(
        "none",
        {"0.8.0": "all", "0.8.2": "without_other_parameters", "0.10.0": "none"},
        case="hyperparameters_reach_open",
    )
    #: The module's `on_load_checkpoint` runs before its weights are loaded, so it can change them in the checkpoint.
    load_hook_precedes_weights: bool = since("1.0.0", case="v1_checkpoint_loading")
    #: `load_from_checkpoint(strict=False)` warns of weights that the checkpoint lacks.
    missing_weights_are_reported: bool = since("1.4.0", case="v1_checkpoint_loading", harmless=True)
