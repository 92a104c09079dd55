"""What only `check` and `migrate` ask about. A run is the same either way."""

from __future__ import annotations

from collections.abc import Mapping

from compat.releases.timeline import before, behaviours, between, layered, since


@behaviours
class Porting:
    #: Evaluation runs in torch's inference mode, so its code cannot have turned gradients on again.
    evaluates_in_inference_mode: bool = since("1.7.0", harmless=True)
    #: A hook of Lightning 2 can stand in for `terminate_on_nan` and `track_grad_norm`.
    watches_ahead_of_step: bool = since("1.1.0", harmless=True)
    #: The Trainer accepts `profiler=True`.
    takes_profiler_switch: bool = before("1.3.0", harmless=True)
    #: Weight averaging's `swa_lrs` may be left out.
    averaging_has_default_rate: bool = before("1.7.0", harmless=True)
    #: A method that is named like a hook of long ago is the project's own, and no forgotten hook.
    uncalled_hooks_are_plain_methods: bool = since("1.1.0", harmless=True)
    #: Lightning 2 reads this many positional arguments of each class as the release does.
    kept_positions: Mapping[str, int] = layered(
        {
            "1.2.0": {"ModelCheckpoint": 8},
            "1.3.0": {"EarlyStopping": 99},
            "1.4.0": {"ModelCheckpoint": 13, "MLFlowLogger": 5},
            "1.8.0": {"WandbLogger": 8},
        },
        harmless=True,
    )

    # These restate others, and go once nothing reads them.
    #: A checkpoint callback without a `monitor` watches `val_loss`.
    checkpoint_falls_back_to_val_loss: bool = between("1.1.0", "1.4.0", harmless=True)
