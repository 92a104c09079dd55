"""Reading truth values and literals, and finding settings wherever a module keeps them."""

from __future__ import annotations

import ast
import warnings
from argparse import Namespace
from collections.abc import Mapping, MutableMapping
from typing import Any

from lightning.fabric.utilities.data import AttributeDict as AttributeDict
from lightning.pytorch.utilities.parsing import get_init_args as get_init_args
from lightning.pytorch.utilities.parsing import is_picklable as is_picklable

from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.releases import active_release

_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "on", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "off", "0"), False
)


def str_to_bool_or_str(val: str) -> bool | str:
    """The truth value that `val` spells, or else `val`."""
    return _TRUTH.get(val.lower(), val)


def str_to_bool_or_int(val: str) -> bool | int | str:
    value = str_to_bool_or_str(val)
    return int(val) if value is val and val.lstrip("+-").isdigit() else value


def str_to_bool(val: str) -> bool:
    if val.lower() not in _TRUTH:
        raise user_error(ValueError(f"{val!r} is neither true nor false. Use one of {', '.join(_TRUTH)}."))
    return _TRUTH[val.lower()]


strtobool = str_to_bool


def literal_or_text(text: str) -> Any:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the compiler remarks on text that is nearly Python
            return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def clean_namespace(hparams: Any) -> None:
    """Remove, in place, the hyperparameters that the release kept out of checkpoints."""
    entries = vars(hparams) if isinstance(hparams, Namespace) else hparams
    if active_release().hparams_cleaning_drops == "callables":
        if isinstance(entries, dict):
            for name in [name for name, value in entries.items() if callable(value)]:
                del entries[name]
    elif isinstance(entries, MutableMapping):
        for name in [name for name, value in entries.items() if not is_picklable(value)]:
            warn_user(f"The hyperparameter `{name}` cannot be pickled, so it is dropped.")
            del entries[name]


def flatten_dict(source: Mapping[Any, Any], result: dict[Any, Any] | None = None) -> dict[Any, Any]:
    """The values of nested dicts under their innermost keys, added to `result`."""
    flat = {} if result is None else result
    for key, value in source.items():
        flat.update(flatten_dict(value) if isinstance(value, dict) else {key: value})
    return flat


def lightning_hasattr(model: object, attribute: str) -> bool:
    """Whether the module, its `hparams` or its trainer's data module has `attribute`."""
    return bool(_holders(model, attribute))


def lightning_getattr(model: object, attribute: str) -> Any:
    holders = _holders(model, attribute)
    if not holders:
        raise _nowhere(attribute)
    return read_setting(holders[-1 if active_release().setattr_sets_every_holder else 0], attribute)


def lightning_setattr(model: object, attribute: str, value: Any) -> None:
    """Set `attribute` on the module if that has it, or else in its `hparams`; and on a data module that has it."""
    holders, datamodule = _holders(model, attribute), _datamodule(model)
    reaches_datamodule = active_release().setattr_reaches_datamodule
    own = model if hasattr(model, attribute) else getattr(model, "hparams", None)
    if not holders and (own is None or reaches_datamodule):
        raise _nowhere(attribute)
    if active_release().setattr_sets_every_holder:
        for holder in holders:
            write_setting(holder, attribute, value)
        return
    if own is not None:
        write_setting(own, attribute, value)
    if has_setting(datamodule, attribute) and (reaches_datamodule or holders[0] is datamodule):
        write_setting(datamodule, attribute, value)


def has_setting(holder: object, name: str) -> bool:
    return name in holder if isinstance(holder, Mapping) else holder is not None and hasattr(holder, name)


def read_setting(holder: Any, name: str) -> Any:
    return holder[name] if isinstance(holder, Mapping) else getattr(holder, name)


def write_setting(holder: Any, name: str, value: Any) -> None:
    if isinstance(holder, MutableMapping):
        holder[name] = value
    else:
        setattr(holder, name, value)


def _datamodule(model: object) -> Any:
    return getattr(getattr(model, "trainer", None), "datamodule", None)


def _holders(model: object, name: str) -> list[Any]:
    places = [model, getattr(model, "hparams", None), _datamodule(model)]
    if active_release().setattr_reaches_datamodule_hparams:
        places.append(getattr(places[-1], "hparams", None))
    return [each for each in places if has_setting(each, name)]


def _nowhere(name: str) -> Exception:
    kind = active_release().lightning_getattr_error
    return user_error(kind(f"Neither the module, its hparams nor the data module has `{name}`."))
