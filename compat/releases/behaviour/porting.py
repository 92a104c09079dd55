"""What only `check` and `migrate` ask about. A run is the same either way."""

from __future__ import annotations

from collections.abc import Mapping

from compat.releases.timeline import before, behaviours, layered, since


@behaviours
class Porting:
    #: Evaluation runs in torch's inference mode, so its code cannot have turned gradients on again.
    evaluates_in_inference_mode: bool = since("1.7.0", case="need_inference_mode_off", harmless=True)
    #: The Trainer accepts `profiler=True`.
    takes_profiler_switch: bool = before("1.3.0", case="switches_whose_values_changed", harmless=True)
    #: A method that is named like a hook of long ago is the project's own, and no forgotten hook.
    uncalled_hooks_are_plain_methods: bool = since("1.1.0", case="hook_of_long_ago", harmless=True)
    #: Lightning 2 reads this many positional arguments of each class as the release does.
    positions_like_lightning_2: Mapping[str, int] = layered(
        {
            "1.2.0": {"ModelCheckpoint": 8},
            "1.3.0": {"EarlyStopping": 99},
            "1.4.0": {"ModelCheckpoint": 13, "MLFlowLogger": 5},
            "1.8.0": {"WandbLogger": 8},
        },
        case="positions_that_lightning_2_reads",
        harmless=True,
    )
