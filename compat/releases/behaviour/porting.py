"""What only `check` and `migrate` ask about. A run is the same either way."""

from __future__ import annotations

from collections.abc import Mapping

from compat.releases.timeline import before, behaviours, layered, since


@behaviours
class Porting:
    """Differences that matter only when migrating to Lightning 2."""

    #: Evaluation runs in torch's inference mode, where code cannot turn gradients on again.
    evaluates_in_inference_mode: bool = since("1.7.0", case="need_inference_mode_off", harmless=True)
    #: The Trainer accepts `profiler=True`.
    takes_profiler_switch: bool = before("1.3.0", case="switches_whose_values_changed", harmless=True)
    #: `check` and `migrate` take a method with the name of a long-removed hook for the project's own method, instead of
    #: a hook that is no longer called.
    uncalled_hooks_are_plain_methods: bool = since("1.1.0", case="hook_of_long_ago", harmless=True)
    #: For each of these classes, this many leading positional arguments mean the same in Lightning 2.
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
