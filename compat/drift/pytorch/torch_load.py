"""`torch.load` without `weights_only` opens old files safely, and whatever this user's runs wrote with `torch.save`."""

from __future__ import annotations

import os
from typing import Any

import torch

from compat.drift.patching import Changes, Function
from compat.drift.wrapping import wrap
from compat.io.files import naming
from compat.io.paths import is_url

_TORCHS_OWN_SWITCHES = ("TORCH_FORCE_WEIGHTS_ONLY_LOAD", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD")


def _load(todays: Function, f: Any, map_location: Any = None, pickle_module: Any = None, **options: Any) -> Any:
    weights_only = options.pop("weights_only", None)
    is_path = isinstance(f, str | os.PathLike)
    if (
        weights_only
        or pickle_module is not None
        or any(os.environ.get(switch, "").lower() in ("1", "y", "yes", "true") for switch in _TORCHS_OWN_SWITCHES)
        or (is_path and (is_url(os.fsdecode(f)) or os.fsdecode(f).endswith(".safetensors")))
    ):
        return todays(f, map_location, pickle_module, weights_only=weights_only, **options)

    from compat.checkpoints.loading import load_object  # which may be the very module that is importing torch

    return load_object(f, map_location, in_full=weights_only is not None, **options)


def _save(todays: Function, obj: Any, f: Any, *args: Any, **kwargs: Any) -> None:
    from compat.checkpoints.writing import FingerprintingWriter, save_as_own

    def save(target: Any) -> None:
        todays(obj, target, *args, **kwargs)

    is_plain = type(obj) in (torch.Tensor, torch.TypedStorage, torch.UntypedStorage)  # pickling a tensor saves one
    if is_plain or isinstance(f, FingerprintingWriter) or torch.serialization._serialization_tls.skip_data:
        save(f)
    elif isinstance(f, str | os.PathLike):
        with naming(f), open(f, "wb") as file:  # reading it back to hash it would vouch for whatever is there by then
            save_as_own(save, file)
    elif hasattr(f, "write"):
        save_as_own(save, f)
    else:
        save(f)


def apply(changes: Changes) -> None:
    for name, replacement in ("load", _load), ("save", _save):
        wrap(changes, torch, name, replacement)
        changes.replace(torch.serialization, name, getattr(torch, name))
