"""What is not served, and why. From 1.1 such a class can be imported and subclassed, but not built."""

from __future__ import annotations

from functools import cache
from typing import Any, NoReturn

from compat.errors import MisconfigurationException

LOOP_IS_REPLACED = (
    "The old loop is replaced by lightning-compat's own, which cannot be customised. Use a module's hooks or a "
    "callback instead."
)
_HARDWARE = "lightning-compat manages devices and processes itself. Choose them with the Trainer's arguments."
_SHARDED = (
    'It splits the model or its training in a way that lightning-compat cannot reproduce. Use the strategy "ddp".'
)
_OTHER_CHIP = "Only GPUs and the CPU are supported."

# By the start of the path.
_BY_PLACE = {
    "testing": "It is a fixture of Lightning's own tests. Write a small LightningModule instead.",
    "serve": "Use lightning.pytorch.serve.",
    **dict.fromkeys(("trainer", "models", "loops", "utilities.fetching", "utilities.auto_restart"), LOOP_IS_REPLACED),
    **dict.fromkeys(
        ("accelerators", "plugins", "strategies", "cluster_environments", "distributed", "overrides"), _HARDWARE
    ),
    **dict.fromkeys(("profiler", "profilers"), _OTHER_CHIP),  # all but XLA's are served
}
# By a part of the name, in lower case.
_BY_WORD = {
    **dict.fromkeys(("deepspeed", "sharded", "fsdp", "colossal", "bagua", "hivemind", "rpc", "sequential"), _SHARDED),
    **dict.fromkeys(("tpu", "xla", "ipu", "hpu", "mps"), _OTHER_CHIP),
    "precision": "Choose the precision with the Trainer's `precision` argument.",
}


def _reason_of_place(path: str) -> str | None:
    return next((reason for start, reason in _BY_PLACE.items() if f"{path}.".startswith(f"{start}.")), None)


def why_hardware_is_unserved(name: str, otherwise: str = _HARDWARE) -> str:
    return next((reason for word, reason in _BY_WORD.items() if word in name.lower()), otherwise)


def why_unserved(path: str, name: str) -> str:
    reason = (
        _reason_of_place(path) or f"`{name}` is a detail of Lightning's own code. Define it in your project instead."
    )
    return why_hardware_is_unserved(name) if reason is _HARDWARE else reason


def refusing_class(path: str, name: str) -> type:
    """Raises LookupError for a name that is no class."""
    if name.isupper() or not name.lstrip("_")[:1].isupper():
        raise LookupError(name)
    return _refusing_class(name, why_unserved(path, name))


@cache
def _refusing_class(name: str, reason: str) -> type:
    def refuse(cls: type, *_: Any, **__: Any) -> NoReturn:
        subject = name if cls.__name__ == name else f"{cls.__name__} is a {name}, which"
        raise MisconfigurationException(f"{subject} is not supported. {reason}")

    members = {
        "__doc__": reason,
        "__new__": refuse,
        "__class_getitem__": classmethod(lambda cls, _: cls),
        "is_available": staticmethod(lambda: False),
        "detect": staticmethod(lambda: False),
    }
    return type(name, (), members)
