"""The two ways to unpickle a file: restricted, and in full."""

from __future__ import annotations

import os
import pickle
import threading
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from types import ModuleType
from typing import Any

import torch
from torch._weights_only_unpickler import _get_allowed_globals, _get_user_allowed_globals

from compat.checkpoints import known, lightning_names, omegaconf_values, repacking
from compat.checkpoints.errors import NeedsTrust, damaged, gist
from compat.checkpoints.rebuilding import name_callbacks, rebuild
from compat.checkpoints.stand_ins import stand_in
from compat.registry import lookup

Load = Callable[..., Any]  # torch.load, with its file and `map_location` already given

MAX_NAMES = 1000

_BLOCKED_BY_TORCH = ("os.", "posix.", "nt.", "sys.")
_REBUILDS_SUBCLASS = ("_rebuild_from_type", "_rebuild_from_type_v2", "_rebuild_wrapper_subclass")
_allow_list = threading.RLock()  # torch keeps one for the whole process, and our stand-ins pass through it
if hasattr(os, "register_at_fork"):  # a worker forked during another thread's load would inherit the lock held
    os.register_at_fork(
        before=_allow_list.acquire, after_in_parent=_allow_list.release, after_in_child=_allow_list.release
    )


def allowed_by_torch() -> set[str]:
    """The names that `weights_only=True` takes by itself, or because the user added them."""
    with _allow_list:
        return {*_get_allowed_globals(), *_get_user_allowed_globals()}


def load_restricted(load: Load, names: set[str]) -> Any:
    """Load under `weights_only=True`, with a stand-in for each of `names`."""
    if len(names) > MAX_NAMES:
        raise NeedsTrust(f"names more than {MAX_NAMES} classes and functions, the limit of the safe reader")
    if blocked := sorted(name for name in names if name.startswith(_BLOCKED_BY_TORCH)):
        raise NeedsTrust(f"holds {blocked[0]}")
    stand_ins: list[Any] = [(stand_in(name, is_mapping=known.is_mapping(name)), name) for name in names]
    if names:
        stand_ins.append((repacking.saved_class, repacking.SAVED_CLASS))
    try:
        with _allow_list if names else nullcontext(), torch.serialization.safe_globals(stand_ins):
            loaded = load(weights_only=True)
    except Exception as error:
        functions = [frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)]
        if isinstance(error, MemoryError | Warning) or any("restore_location" in name for name in functions):
            raise  # the file is not at fault, as when its tensors cannot be put on the requested device
        if isinstance(error, pickle.UnpicklingError) or any(name in _REBUILDS_SUBCLASS for name in functions):
            raise _beyond_the_safe_reader(names, error) from None
        raise damaged(error) from error
    name_callbacks(loaded)
    try:
        return rebuild(loaded) if names else loaded
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise _beyond_the_safe_reader(set(), error) from None


def _beyond_the_safe_reader(names: set[str], error: Exception) -> NeedsTrust:
    if unknown := sorted(name for name in names if not known.is_known(name)):
        return NeedsTrust(f"holds {', '.join(unknown[:5])}{' and more' * (len(unknown) > 5)}")
    return NeedsTrust(f"holds something that the safe reader cannot rebuild ({gist(error)})")


class OldName(Exception):
    """The file names an old class, which can be replaced only once all of the file's names are known."""


def load_in_full(load: Load, names: set[str] | None) -> Any:
    """Load with pickle itself, which runs whatever the file says. Old names are still put right.

    `names` is None for a file that has not been looked through, which may then raise OldName.
    """
    stood_in: list[str] = []

    class Unpickler(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            dotted = f"{module}.{name}"
            if dotted in ("builtins.getattr", "__builtin__.getattr"):
                return _getattr
            if dotted == "pytorch_lightning.trainer.trainer.Trainer":
                return lookup("resolve")("", "Trainer")
            if (served := lightning_names.served(dotted)) is not None:
                return served
            if (moved := lightning_names.todays_name(dotted)) != dotted:
                return super().find_class(*moved.rsplit(".", 1))
            is_configuration = dotted.startswith("omegaconf.")
            if names is None:
                if is_configuration or lightning_names.is_old(dotted):
                    raise OldName
            elif is_configuration and not omegaconf_values.can_unpickle(names):
                stood_in.append(dotted)
                return stand_in(dotted, is_mapping=False)
            return super().find_class(module, name)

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
