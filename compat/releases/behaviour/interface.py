"""The arguments and the methods of the Trainer and the module."""

from __future__ import annotations

from collections.abc import Mapping

from compat.releases.signatures import SIGNATURES, Signature
from compat.releases.timeline import before, behaviours, between, changes, layered, since


@behaviours
class Interface:
    #: These public functions have this order and these defaults of parameters.
    signatures: Mapping[str, Signature] = layered(SIGNATURES, case="v1_loggers")
    #: The Trainer's arguments that Lightning 2 has too keep the release's meaning, and are no sign of new code.
    has_v1_arguments: bool = since("1.1.0", case="v1_argparse", harmless=True)
    #: The Trainer ignores an argument that it does not know.
    ignores_unknown_trainer_arguments: bool = between("0.7.0", "0.8.0", case="trainer_argument_sources")
    #: For these arguments of the Trainer, None gives the default and does not turn it off.
    none_means_default: tuple[str, ...] = changes(
        (), {"0.5.1": ("logger", "checkpoint_callback"), "0.5.3": ()}, case="trainer_argument_sources"
    )
    #: Variables such as PL_TRAINER_MAX_EPOCHS set the Trainer's arguments.
    trainer_reads_environment: bool = since("1.0.0", case="trainer_argument_sources")
    #: An argument that is given to the Trainer wins over its PL_TRAINER_ variable.
    arguments_override_environment: bool = since("1.2.0", case="trainer_argument_sources")
    #: `trainer.state` has `fn`, `stage` and `status`, and is not just the status.
    state_has_parts: bool = since("1.3.0", case="state_follows_the_run", harmless=True)
    #: `fit` returns 1, and so does a test without results.
    fit_returns_one: bool = before("1.3.0", case="log_dropped_and_late", harmless=True)
    #: The Trainer has `validate`, and `setup` and `teardown` are told which of its methods runs.
    has_validate: bool = since("1.3.0", case="v1_modules_loaders", harmless=True)
    #: The module's `freeze` calls `eval`, and its `unfreeze` calls `train`.
    freezing_sets_mode: bool = since("0.5.3", case="test_freezing")

    @property
    def lightning_optimizer_is_default(self) -> bool:
        """Whether `enable_pl_optimizer` is on unless it is turned off."""
        return bool(self.signatures["Trainer"].defaults.get("enable_pl_optimizer"))
