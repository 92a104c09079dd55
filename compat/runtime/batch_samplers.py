"""Building a loader's own batch sampler again, around a rank's sampler. [v1_batch_sampler_arguments]"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, NamedTuple

from torch.utils.data import BatchSampler

from compat.diagnostics import warn_user

_RECORD = "_compat_construction"
_PLAIN = (bool, int, float, str, type(None))


class _Construction(NamedTuple):
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    attributes: dict[str, Any]  # as the constructor left them


@contextmanager
def recording_arguments() -> Iterator[None]:
    """The subclasses of `BatchSampler` that are built in this block remember their constructor's arguments."""
    constructors = {kind: vars(kind)["__init__"] for kind in _subclasses(BatchSampler) if "__init__" in vars(kind)}
    for kind, constructor in constructors.items():
        kind.__init__ = _recording(constructor)
    try:
        yield
    finally:
        for kind, constructor in constructors.items():
            kind.__init__ = constructor


def _subclasses(base: Any) -> list[Any]:
    return [each for child in base.__subclasses__() for each in (child, *_subclasses(child))]


def _recording(constructor: Callable[..., None]) -> Callable[..., None]:
    @wraps(constructor)
    def construct(self: Any, /, *args: Any, **kwargs: Any) -> None:
        constructor(self, *args, **kwargs)
        vars(self).pop(_RECORD, None)  # The outermost constructor's record replaces a base class's.
        vars(self)[_RECORD] = _Construction(args, kwargs, dict(vars(self)))

    return construct


def rebuilt(batches: Any, sampler: Any, *, keeps_arguments: bool) -> Any:
    """Raises TypeError or AttributeError if the class has no place for `sampler`."""
    record = getattr(batches, _RECORD, None) if keeps_arguments else None
    if record is None:
        new = type(batches)(sampler, batch_size=batches.batch_size, drop_last=batches.drop_last)
        _warn_of_lost_settings(batches, new)
        return new
    call = inspect.signature(type(batches)).bind(*record.args, **record.kwargs)
    if "sampler" in call.signature.parameters:
        call.arguments["sampler"] = sampler
        new = type(batches)(*call.args, **call.kwargs)
    elif "sampler" in record.kwargs:
        new = type(batches)(*record.args, **record.kwargs | {"sampler": sampler})
    elif any(each is batches.sampler for each in record.args):
        new = type(batches)(*(sampler if each is batches.sampler else each for each in record.args), **record.kwargs)
    else:
        raise TypeError(f"{type(batches).__name__} takes no sampler.")
    for name, value in vars(batches).items():
        if name != _RECORD and (name not in record.attributes or record.attributes[name] is not value):
            setattr(new, name, value)  # The script set it afterwards.
    return new


def _warn_of_lost_settings(old: Any, new: Any) -> None:
    settings = {name: value for name, value in getattr(old, "__dict__", {}).items() if isinstance(value, _PLAIN)}
    for name, value in settings.items():
        if isinstance(now := getattr(new, name, None), _PLAIN) and now != value:
            warn_user(
                f"As in the original run, each rank rebuilds this {type(old).__name__} from its sampler, batch_size "
                f"and drop_last alone, so its `{name}` is {now!r} and not {value!r}. To keep the value, give it a "
                "DistributedSampler yourself, and pass replace_sampler_ddp=False to the Trainer (in Lite, "
                "replace_sampler=False to `setup_dataloaders`)."
            )
