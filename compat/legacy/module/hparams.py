"""`self.hparams`, assigned or saved from the constructor's arguments."""

from __future__ import annotations

import copy
import inspect
import sys
from argparse import Namespace
from collections.abc import Mapping
from traceback import walk_stack
from types import FrameType
from typing import Any

from compat.errors import refusal
from compat.legacy.utilities.parsing import AttributeDict, get_init_args
from compat.releases import active_release
from compat.releases.defaults import defaults_of
from compat.rules import table, warn

AS_KEYWORDS = "kwargs"  # in `_hparams_name`, where the constructor takes each entry by its own name


class Hyperparameters:
    _holds_default_hooks = True

    @property
    def hparams(self) -> Any:
        if "_hparams" not in vars(self):
            if defaults_of(active_release()).hparams_start_as_none:
                return None
            if active_release().hparams_style != "attribute_dict":
                raise AttributeError("hparams")
            vars(self)["_hparams"] = AttributeDict()
        return vars(self)["_hparams"]

    @hparams.setter
    def hparams(self, value: Any) -> None:
        warn(table.HPARAMS, "self.hparams")
        if active_release().hparams_style != "attribute_dict":
            vars(self)["_hparams"] = value
            return
        constructors = _running_constructors(self)
        name = _name_of(value, constructors[-1]) if constructors else None
        # Where a subclass hands them up under no name of its own, they go back in as its first argument.
        fallback = None if len(constructors) > 1 else "hparams"
        vars(self)["_hparams_name"] = name or vars(self).get("_hparams_name") or fallback
        self._set_hparams(value)

    @property
    def hparams_initial(self) -> Any:
        return copy.deepcopy(vars(self).get("_hparams_initial", AttributeDict()))

    def save_hyperparameters(self, *args: Any, frame: FrameType | None = None) -> None:
        """Keep all of the constructor's arguments, those named in `args`, or one object that holds them."""
        frame = frame or sys._getframe(1)
        objects = [each for each in args if not isinstance(each, str)]
        if len(objects) == 1:
            name, values = _name_of(objects[0], frame), objects[0]
        else:
            given = get_init_args(frame)
            unknown = [each for each in args if not isinstance(each, str) or each not in given]
            if unknown:
                raise refusal(
                    ValueError(
                        f"save_hyperparameters cannot save {unknown}. Give it one dict or Namespace, "
                        f"or names among the constructor's arguments: {', '.join(given) or 'it has none'}."
                    )
                )
            name, values = AS_KEYWORDS, {each: given[each] for each in args or given}
        vars(self)["_hparams_name"] = name
        vars(self).pop("_hparams_initial", None)  # each call starts them anew, where an assignment does not
        self._set_hparams(values)

    def _set_hparams(self, hp: Any) -> None:
        values = vars(hp) if isinstance(hp, Namespace) else hp
        if not (isinstance(values, Mapping) or is_config(values)):
            raise refusal(
                ValueError(
                    f"Hyperparameters must be a dict, a Namespace or an OmegaConf config, not {type(hp).__name__}."
                )
            )
        attributes = vars(self)
        if not isinstance(values, dict):
            attributes["_hparams"] = values
        elif isinstance(attributes.get("_hparams"), dict):
            attributes["_hparams"].update(values)
        else:
            attributes["_hparams"] = AttributeDict(values)
        if active_release().logs_initial_hparams and "_hparams_initial" not in attributes:
            attributes["_hparams_initial"] = _snapshot(attributes["_hparams"])


def is_config(value: Any) -> bool:
    omegaconf = sys.modules.get("omegaconf")
    return omegaconf is not None and isinstance(value, omegaconf.Container)


def _snapshot(hparams: Any) -> Any:
    try:
        return copy.deepcopy(hparams)
    except TypeError:  # an open file or a lock among them
        return copy.copy(hparams)


def _running_constructors(module: Any) -> list[FrameType]:
    """The calls of `module.__init__` that are under way. The last is that of its own class."""
    frames = [frame for frame, _ in walk_stack(sys._getframe()) if frame.f_code.co_name == "__init__"]
    return [each for each in frames if each.f_code.co_argcount and each.f_locals[each.f_code.co_varnames[0]] is module]


def _name_of(value: Any, frame: FrameType) -> str | None:
    """The parameter through which the function of `frame` got `value`."""
    arguments = inspect.getargvalues(frame)
    if arguments.keywords is not None and arguments.locals.get(arguments.keywords) is value:
        return AS_KEYWORDS
    return next((name for name in arguments.args if arguments.locals.get(name) is value), None)
