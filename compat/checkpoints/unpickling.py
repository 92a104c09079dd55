"""The two ways to unpickle a file: restricted, and in full."""

from __future__ import annotations

import pickle
import re
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch

from compat.checkpoints import known, lightning_names, omegaconf_values
from compat.checkpoints.errors import NeedsTrust
from compat.checkpoints.rebuilding import is_known, name_callbacks, rebuild
from compat.checkpoints.stand_ins import stand_in

Load = Callable[..., Any]  # torch.load, with its file and `map_location` already given

MAX_NAMES = 1000

_TENSORS_ONLY = re.compile(r"collections\.OrderedDict|torch\.\w+Storage|torch\._utils\._rebuild_(tensor_v2|parameter)")
_BLOCKED_BY_TORCH = ("os.", "posix.", "nt.", "sys.")
_allow_list = threading.RLock()  # torch keeps one for the whole process


def holds_only_tensors(names: set[str]) -> bool:
    return all(map(_TENSORS_ONLY.fullmatch, names))


def load_restricted(load: Load, names: set[str]) -> Any:
    """Load under `weights_only=True`. What torch allows by itself takes precedence over a stand-in."""
    if len(names) > MAX_NAMES:
        raise NeedsTrust(f"names more than {MAX_NAMES} classes and functions, the limit of the safe reader")
    if blocked := sorted(name for name in names if name.startswith(_BLOCKED_BY_TORCH)):
        raise NeedsTrust(f"holds {blocked[0]}")
    called: list[str] = []
    try:
        if holds_only_tensors(names):
            return load(weights_only=True)
        with _allow_list:
            stand_ins: list[Any] = [
                (stand_in(name, is_mapping=known.is_mapping(name), called=called), name)
                for name in names - _allowed_by_the_user()
            ]
            with torch.serialization.safe_globals(stand_ins):
                loaded = load(weights_only=True)
    except pickle.UnpicklingError as error:
        if unknown := [name for name in called if not is_known(name)]:
            raise NeedsTrust(f"holds {unknown[-1]}") from None
        detail = str(error).rpartition("WeightsUnpickler error:")[2].strip().partition("\n")[0]
        raise NeedsTrust(f"holds something that torch's safe reader does not take ({detail})") from None
    return rebuild(loaded)


def _allowed_by_the_user() -> set[str]:
    return {
        entry[1] if isinstance(entry, tuple) else f"{entry.__module__}.{entry.__qualname__}"
        for entry in torch.serialization.get_safe_globals()
    }


def load_in_full(load: Load) -> Any:
    """Load with pickle itself, which runs whatever the file says. Old names are still put right."""
    stood_in: list[str] = []

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            dotted = f"{module}.{name}"
            if dotted.startswith("omegaconf.") and not omegaconf_values.is_installed():
                stood_in.append(dotted)
                return stand_in(dotted, is_mapping=False, called=[])
            if dotted == "builtins.getattr":
                return _getattr
            if dotted == "pytorch_lightning.trainer.trainer.Trainer":
                return lightning_names.trainer_class()
            return lightning_names.served(dotted) or super().find_class(module, name)

    old_pickle = ModuleType("pickle")
    vars(old_pickle).update(Unpickler=Unpickler, load=pickle.load)
    loaded = load(pickle_module=old_pickle, weights_only=False)
    name_callbacks(loaded)
    return rebuild(loaded) if stood_in else loaded


def _getattr(owner: Any, name: str) -> Any:
    """`Trainer._arg_default` is pickled as a call of getattr, and releases differ in its name."""
    is_trainer = isinstance(owner, type) and owner.__name__ == "Trainer"
    if is_trainer and lightning_names.is_argument_default(dotted := f"pytorch_lightning.Trainer.{name}"):
        return lightning_names.served(dotted)
    return getattr(owner, name)
