"""What only `check` and `migrate` ask about."""

from __future__ import annotations

from collections.abc import Mapping

from compat.releases.timeline import before, behaviours, between, layered, since


@behaviours
class Porting:
    #: So evaluation could not turn gradients on again.
    evaluates_in_inference_mode: bool = since("1.7.0", harmless=True)
    #: A hook can stand in for `terminate_on_nan` and `track_grad_norm`.
    watches_ahead_of_step: bool = since("1.1.0", harmless=True)
    #: `swa_lrs` may be left out.
    averaging_has_default_rate: bool = before("1.7.0", case="v1_stochastic_weight_avg", harmless=True)
    #: `profiler=True` is accepted.
    takes_profiler_switch: bool = before("1.3.0", harmless=True)
    #: Later, that argument of the Trainer is only a switch.
    takes_checkpoint_callback: bool = before("1.3.0", harmless=True)
    #: Before, `Profiler` was the simple profiler's name.
    profiler_is_a_base_class: bool = since("1.6.0", harmless=True)
    #: A method that is named like a hook of long ago is the project's own, and no forgotten hook.
    uncalled_hooks_are_plain_methods: bool = since("1.1.0", harmless=True)
    callbacks_load_own_state: bool = between("0.10.0", "1.8.0", harmless=True)
    checkpoint_falls_back_to_val_loss: bool = between("1.1.0", "1.4.0", harmless=True)
    kept_positions: Mapping[str, int] = layered(
        {
            "1.2.0": {"ModelCheckpoint": 8},
            "1.3.0": {"EarlyStopping": 99},
            "1.4.0": {"ModelCheckpoint": 13, "MLFlowLogger": 5},
            "1.8.0": {"WandbLogger": 8},
        },
        harmless=True,
    )
