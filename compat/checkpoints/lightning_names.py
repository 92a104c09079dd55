"""Lightning's own classes and functions that old checkpoints name, under any release's module path."""

from __future__ import annotations

import pickle
import sys
from typing import Any

from compat.registry import lookup
from compat.releases import installed_release

_OLD_PACKAGES = ("pytorch_lightning.", "compat.")
_NEW_PACKAGES = ("lightning.", "lightning_fabric.")
_ARGUMENT_DEFAULTS = ("_gpus_arg_default", "_arg_default")
_ENUM_MODULES = ("utilities.enums", "trainer.states")
_MONITORS = ("ModelCheckpoint", "EarlyStopping")


def _gpus_arg_default(text: str) -> int | str:
    """What `--gpus` held when it was not given: the function that would have parsed it."""
    return text if "," in text else int(text)


def attribute_dict() -> type[dict[str, Any]]:
    from lightning.fabric.utilities.data import AttributeDict  # slow to import, and most files do not need it

    return AttributeDict


def todays_name(name: str) -> str:
    """Some of our own classes have moved since files named them."""
    return lookup("todays_name")(name) if name.startswith("compat.") else name


def is_attribute_dict(name: str) -> bool:
    return name.startswith(_OLD_PACKAGES + _NEW_PACKAGES) and name.endswith(".AttributeDict")


def is_argument_default(name: str) -> bool:
    return name.startswith(_OLD_PACKAGES) and name.rpartition(".")[2] in _ARGUMENT_DEFAULTS


def is_enum(name: str) -> bool:
    return name.startswith(_OLD_PACKAGES) and name.rpartition(".")[0].endswith(_ENUM_MODULES)


def is_old(name: str) -> bool:
    """Whether importing `name` would find another library than the one that was pickled, or none."""
    return name.startswith(("pytorch_lightning.", "test_tube.")) and installed_release() is None


def needs_stand_ins(names: set[str]) -> bool:
    return any(is_old(name) and served(name) is None for name in names)


def served(name: str) -> Any:
    """Today's object for one of Lightning's names, or None."""
    last = name.rpartition(".")[2]
    if is_attribute_dict(name):
        return attribute_dict()
    if is_argument_default(name):
        return _gpus_arg_default
    if name.startswith(_OLD_PACKAGES) and last in _MONITORS:
        return lookup("resolve")("callbacks", last)
    return None


def callback_key(name: str) -> type | str:
    """The callback class called `name` if the program has it, else the name. A file never causes an import."""
    found = served(name) or already_imported(todays_name(name))
    is_callback = isinstance(found, type) and any(base.__name__ == "Callback" for base in found.__mro__)
    return found if is_callback else name


def savable_key(key: Any) -> Any:
    """`key`, or its dotted name if it is a class that pickle could not find again."""
    if not isinstance(key, type):
        return key
    name = f"{key.__module__}.{key.__qualname__}"
    if name.startswith("pytorch_lightning.") and installed_release() is None:
        return name  # pickle would import the real package, and find another class there
    try:
        pickle.dumps(key)
    except (pickle.PicklingError, AttributeError):
        return name
    return key


def already_imported(name: str) -> Any:
    parts = name.split(".")
    for length in range(len(parts) - 1, 0, -1):
        found: Any = sys.modules.get(".".join(parts[:length]))
        for part in parts[length:]:
            found = getattr(found, "__dict__", {}).get(part)  # not getattr, which a module can answer by importing
        if found is not None:
            return found
    return None
