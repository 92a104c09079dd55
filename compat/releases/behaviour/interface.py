"""The arguments and the methods of the Trainer and the module."""

from __future__ import annotations

from collections.abc import Mapping

from compat.releases.signatures import SIGNATURES, Signature
from compat.releases.timeline import before, behaviours, between, changes, layered, since


@behaviours
class Interface:
    """Arguments and methods of the Trainer and the module."""

    #: These classes and methods differ in their parameters or defaults.
    signatures: Mapping[str, Signature] = layered(
        SIGNATURES,
        case="v1_loggers",
        headline={
            "0.4.7": "By default, validation comes at the end of an epoch instead of at 95% of it.",
            "0.5.1": "By default, a checkpoint is saved after each epoch.",
            "0.5.3": "Early stopping is on by default, and the default checkpoint keeps only the best epoch.",
            "0.7.0": "Early stopping is off by default.",
            "0.7.2": "A loss or a weight that is NaN ends the fit.",
            "0.7.4": "`EarlyStopping` has a default `patience` of 3. A NaN ends the fit only with `terminate_on_nan`.",
            "0.7.6": "The sanity check takes 2 batches by default instead of 5.",
            "1.0.0": "`Trainer(automatic_optimization=False)` turns on manual optimization.",
            "1.1.0": "The Trainer takes `enable_pl_optimizer`, which is on by default.",
            "1.1.2": "`enable_pl_optimizer` is off by default.",
            "1.5.0": "The Trainer takes `strategy`, and `fit` takes `ckpt_path`.",
        },
    )
    #: The Trainer's arguments that Lightning 2 also has keep their 1.x meaning, and lightning-compat does not take them
    #: as a sign of code for Lightning 2.
    has_v1_arguments: bool = since("1.1.0", case="v1_argparse", harmless=True)
    #: The Trainer ignores an argument that it does not know.
    ignores_unknown_trainer_arguments: bool = between("0.7.0", "0.8.0", case="trainer_argument_sources")
    #: For these arguments of the Trainer, None gives the default object instead of turning the feature off.
    none_means_default: tuple[str, ...] = changes(
        (), {"0.5.1": ("logger", "checkpoint_callback"), "0.5.3": ()}, case="trainer_argument_sources"
    )
    #: Environment variables such as PL_TRAINER_MAX_EPOCHS set the Trainer's arguments.
    trainer_reads_environment: bool = since("1.0.0", case="trainer_argument_sources")
    #: An argument that is passed to the Trainer wins over its PL_TRAINER_ environment variable.
    arguments_override_environment: bool = since("1.2.0", case="trainer_argument_sources")
    #: `trainer.state` has `fn`, `stage` and `status`, and is not just the status.
    state_has_parts: bool = since("1.3.0", case="state_follows_the_run", harmless=True)
    #: `fit` returns 1, and so does a test without results.
    fit_returns_one: bool = before("1.3.0", case="log_dropped_and_late", harmless=True)
    #: The Trainer has a `validate` method, and the `stage` of `setup` and `teardown` names the method that is running.
    has_validate: bool = since("1.3.0", case="v1_modules_loaders", harmless=True, headline=True)
    #: The module's `freeze` calls `eval`, and its `unfreeze` calls `train`.
    freezing_sets_mode: bool = since("0.5.3", case="test_freezing")

    @property
    def lightning_optimizer_is_default(self) -> bool:
        """Whether `enable_pl_optimizer` is on unless it is turned off."""
        return bool(self.signatures["Trainer"].defaults.get("enable_pl_optimizer"))
