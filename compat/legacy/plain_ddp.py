"""DeepSpeed and fully sharded training are refused, unless `--plain-ddp` puts DDP in their place."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from compat.diagnostics import warn_difference
from compat.errors import MisconfigurationException
from compat.launch.install import current_settings
from compat.legacy.strategies import DDPStrategy

NAMES = ("deepspeed", "fsdp", "ddp_fully_sharded")  # how their registered names start
_DIFFERENCES = (
    "Under DDP, each device holds the whole model and optimizer, so it needs more memory. 16-bit training uses "
    "torch's autocast and loss scaler, so the rounding differs. A checkpoint is one ordinary file, so a folder of "
    "shards cannot be resumed."
)
_DDP_OPTIONS = (
    *("accelerator", "parallel_devices", "cluster_environment"),
    *("checkpoint_io", "precision_plugin", "process_group_backend"),
)
# The keys of DeepSpeed's configuration that decide the weights, and what takes their place.
_TRAINING_KEYS = {
    **dict.fromkeys(("optimizer", "scheduler"), "`configure_optimizers`"),
    "gradient_clipping": "the Trainer's `gradient_clip_val`",
    "gradient_accumulation_steps": "the Trainer's `accumulate_grad_batches`",
}
_PRECISION_OPTIONS = ("fp16", "bf16", "bfloat16", "amp", "mixed_precision", "compute_dtype")


def ddp_in_place_of(name: str, /, *positional: Any, **options: Any) -> DDPStrategy:
    """A plain `DDPStrategy`, so that a script which asks for its strategy's class takes the branch for DDP."""
    settings = current_settings()
    if settings is None or not settings.plain_ddp:
        raise MisconfigurationException(
            f"`{name}` is not supported. To train the same script under DDP, use `lightning-compat run --plain-ddp`. "
            f"{_DIFFERENCES}"
        )
    kept = {option: options.pop(option) for option in _DDP_OPTIONS if option in options}
    if "deepspeed" in name.lower():
        options |= _configuration(options.pop("config", None) or os.environ.get("PL_DEEPSPEED_CONFIG_PATH") or {})
    message = f"--plain-ddp puts DDP in the place of `{name}`. {_DIFFERENCES}"
    if dropped := [*(f"the positional argument {each!r:.40}" for each in positional), *map("`{}`".format, options)]:
        message += f" These settings have no effect: {', '.join(dropped)}."
    if not options.keys().isdisjoint(_PRECISION_OPTIONS):
        message += " So the run is in 32 bits, unless the script's `precision` or --precision says otherwise."
    warn_difference(message)
    return DDPStrategy(**kept)


def _configuration(config: Any) -> dict[str, Any]:
    """DeepSpeed's, from a file or a dict. One that decides the weights is refused."""
    if not isinstance(config, Mapping):
        try:
            config = json.loads(Path(config).read_bytes())
        except (OSError, ValueError) as error:
            raise MisconfigurationException(f"DeepSpeed's configuration {config} cannot be read: {error}") from None
    accumulates = config.get("gradient_accumulation_steps") not in (1, "auto")
    found = [key for key in _TRAINING_KEYS if config.get(key) and (accumulates or key != "gradient_accumulation_steps")]
    if found:
        keys, ways = (
            " and ".join(map("`{}`".format, found)),
            " and ".join(dict.fromkeys(map(_TRAINING_KEYS.__getitem__, found))),
        )
        raise MisconfigurationException(
            f"DeepSpeed's configuration sets {keys}, which DDP cannot apply. Remove that from the configuration, and "
            f"use {ways}."
        )
    return dict(config)


class _Replaced:
    def __new__(cls, *positional: Any, **options: Any) -> Any:
        if cls.__module__ != __name__:
            raise MisconfigurationException(
                f"{cls.__name__} is a {cls.__mro__[1].__name__} of your own, which is not supported. Use Lightning's "
                "own class, with `lightning-compat run --plain-ddp`."
            )
        return ddp_in_place_of(cls.__name__, *positional, **options)


class DeepSpeedStrategy(_Replaced):
    pass


class DDPFullyShardedStrategy(_Replaced):
    pass


class DDPFullyShardedNativeStrategy(_Replaced):
    pass
