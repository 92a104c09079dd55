"""Finding the attribute or hyperparameter that a tuned value belongs in."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from compat.legacy.utilities import parsing
from compat.releases import active_release


class Setting(NamedTuple):
    value: Any  # when it was found
    write: Callable[[Any], None]


def find_setting(model: Any, names: Sequence[str]) -> Setting | None:
    """The first of `names` that exists. The place where the release looked goes first, then the others."""
    in_model = [_below(model, name) for name in names]
    in_hparams = [_below(getattr(model, "hparams", None), name) for name in names]
    anywhere = [
        Setting(parsing.lightning_getattr(model, name), partial(parsing.lightning_setattr, model, name))
        for name in names
        if parsing.lightning_hasattr(model, name)
    ]
    first = {"hparams": in_hparams, "model": in_model}.get(active_release().tuned_values_live_in, [])
    return next(filter(None, [*first, *anywhere, *in_model, *in_hparams]), None)


def _below(holder: Any, path: str) -> Setting | None:
    """`path` may have dots, as in "optimizer.lr"."""
    name, _, rest = path.partition(".")
    if not parsing.has_setting(holder, name):
        return None
    value = parsing.read_setting(holder, name)
    return _below(value, rest) if rest else Setting(value, partial(parsing.write_setting, holder, name))
