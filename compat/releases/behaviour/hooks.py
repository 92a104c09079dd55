"""The hooks that were called, their order, and the Trainer's own arguments."""

from __future__ import annotations

from collections.abc import Mapping

from compat.releases import hook_names
from compat.releases.signatures import SIGNATURES, Signature
from compat.releases.timeline import before, behaviours, between, changes, layered, since


@behaviours
class Hooks:
    #: Whether `trainer.state` has `fn`, `stage` and `status`, or is only the last of them.
    state_has_parts: bool = since("1.3.0", harmless=True)
    #: Hook names, each with its parameters where releases differ in them.
    module_hooks: Mapping[str, tuple[str, ...] | None] = changes(
        hook_names.MODULE_0_4_4,
        {
            "0.4.5": hook_names.MODULE_0_4,
            "0.5.0": hook_names.MODULE_0_5_0,
            "0.5.1": hook_names.MODULE_0_5_1,
            "0.5.3": hook_names.MODULE_0_5_3,
            "0.5.3.3": hook_names.MODULE_0_6,
            "0.7.0": hook_names.MODULE_0_7_1,
            "0.7.2": hook_names.MODULE_0_7_3,
            "0.7.4": hook_names.MODULE_0_7_5,
            "0.8.0": hook_names.MODULE_0_8_1,
            "0.8.2": hook_names.MODULE_0_8_3,
            "0.9.0": hook_names.MODULE_0_9,
            "0.10.0": hook_names.MODULE_0_10,
            "1.0.0": hook_names.MODULE_1_0,
            "1.1.0": hook_names.MODULE_1_1,
            "1.2.0": hook_names.MODULE_1_2,
            "1.3.0": hook_names.MODULE_1_3,
            "1.4.0": hook_names.MODULE_1_4,
            "1.5.0": hook_names.MODULE_1_5,
            "1.6.0": hook_names.MODULE_1_6,
            "1.7.0": hook_names.MODULE_1_7,
            "1.8.0": hook_names.MODULE_1_8,
        },
        case="callback_hook_order",
    )
    callback_hooks: Mapping[str, tuple[str, ...] | None] = changes(
        {},
        {
            "0.7.0": hook_names.CALLBACK_0_7_1,
            "0.7.4": hook_names.CALLBACK_0_7_5,
            "0.8.0": hook_names.CALLBACK_0_8,
            "0.9.0": hook_names.CALLBACK_0_9,
            "0.10.0": hook_names.CALLBACK_0_10,
            "1.0.0": hook_names.CALLBACK_1_0,
            "1.1.0": hook_names.CALLBACK_1_1,
            "1.2.0": hook_names.CALLBACK_1_2,
            "1.3.0": hook_names.CALLBACK_1_3,
            "1.4.0": hook_names.CALLBACK_1_4,
            "1.5.0": hook_names.CALLBACK_1_5,
            "1.7.0": hook_names.CALLBACK_1_7,
            "1.8.0": hook_names.CALLBACK_1_8,
        },
    )
    #: The public functions whose order or defaults of parameters differ between releases.
    signatures: Mapping[str, Signature] = layered(SIGNATURES)
    sanity_check_tells_module_first: bool = before("1.1.0")
    callbacks_can_log: bool = since("1.1.0", harmless=True)
    #: some that Lightning 2 has too, with a meaning of the release's own
    has_v1_arguments: bool = since("1.1.0", harmless=True)
    ignores_unknown_trainer_arguments: bool = between("0.7.0", "0.8.0")
    #: the Trainer's arguments that None cannot turn off
    none_means_default: tuple[str, ...] = changes((), {"0.5.1": ("logger", "checkpoint_callback"), "0.5.3": ()})
    #: PL_TRAINER_MAX_EPOCHS and its like override the arguments
    trainer_reads_environment: bool = since("1.0.0")
    arguments_override_environment: bool = since("1.2.0")
    #: and nothing else, so that it is another name for that
    accelerator_is_the_backend: bool = before("1.1.0", harmless=True)
    #: `freeze` calls `eval`, and `unfreeze` calls `train`
    freezing_sets_mode: bool = since("0.5.3")
