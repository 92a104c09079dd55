"""`self.hparams`, assigned or saved from the constructor's arguments."""

from __future__ import annotations

import copy
import inspect
import sys
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from itertools import dropwhile, takewhile
from traceback import walk_stack
from types import FrameType
from typing import Any

from lightning.pytorch.core.mixins import HyperparametersMixin

from compat.diagnostics import codes, warn_deprecated
from compat.errors import MisconfigurationException, user_error
from compat.legacy.utilities.parsing import AttributeDict, get_init_args
from compat.releases import active_release

AS_KEYWORDS = "kwargs"  # in `_hparams_name`, where the constructor takes each entry by its own name


class Hyperparameters:
    _holds_default_hooks = True

    @property
    def hparams(self) -> Any:
        if "_hparams" not in vars(self):
            if active_release().hparams_start_as_none:
                return None
            if active_release().hparams_style != "attribute_dict":
                raise AttributeError("hparams")
            vars(self)["_hparams"] = AttributeDict()
        return vars(self)["_hparams"]

    @hparams.setter
    def hparams(self, value: Any) -> None:
        if not active_release().hparams_can_be_assigned:
            raise user_error(
                AttributeError(
                    f"In Lightning {active_release().version} `self.hparams` cannot be assigned. Call "
                    "self.save_hyperparameters(...) or, if the code is older, name its release with --release."
                )
            )
        warn_deprecated(codes.HPARAMS, "self.hparams")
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

    def save_hyperparameters(
        self, *args: Any, ignore: Any = None, frame: FrameType | None = None, logger: bool = True
    ) -> None:
        """Keep all of the constructor's arguments, those named in `args`, or one object that holds them.

        `ignore` names arguments to leave out. Without `logger`, they go into checkpoints alone.
        """
        vars(self)["_logs_hparams"] = logger
        save_hyperparameters(self, *args, ignore=ignore, frame=frame or sys._getframe(1))

    def _set_hparams(self, hp: Any) -> None:
        _keep(self, hp)


def save_hyperparameters(obj: Any, *args: Any, ignore: Any = None, frame: FrameType | None = None) -> None:
    if len(args) == 1 and args[0] is None:
        return
    frame = frame or sys._getframe(1)
    objects = [each for each in args if not isinstance(each, str)]
    if len(objects) == 1:
        name, values = _name_of(objects[0], frame), objects[0]
    else:
        ignored = [ignore] if isinstance(ignore, str) else ignore or ()
        given = {name: value for name, value in _arguments(obj, frame).items() if name not in ignored}
        unknown = [each for each in args if not isinstance(each, str) or each not in given]
        if unknown:
            raise user_error(
                ValueError(
                    f"save_hyperparameters cannot save {unknown}. Give it one dict or Namespace, "
                    f"or names among the constructor's arguments: {', '.join(given) or 'it has none'}."
                )
            )
        name, values = AS_KEYWORDS, {each: given[each] for each in args or given}
    vars(obj)["_hparams_name"] = name
    vars(obj).pop("_hparams_initial", None)  # each call starts them anew, where an assignment does not
    _keep(obj, values)


def _arguments(owner: Any, frame: FrameType) -> dict[str, Any]:
    if is_dataclass(owner):
        return {field.name: getattr(owner, field.name) for field in fields(owner) if hasattr(owner, field.name)}
    source = active_release().hparams_saved_from
    if source == "caller":
        return get_init_args(frame)

    def counts(each: FrameType) -> bool:
        is_method = "__class__" in each.f_locals and each.f_code.co_argcount > 0
        kind = object if source == "any_constructors" else HyperparametersMixin
        return is_method and isinstance(each.f_locals.get(each.f_code.co_varnames[0]), kind)

    frames = takewhile(counts, dropwhile(lambda each: not counts(each), (each for each, _ in walk_stack(frame))))
    return {name: value for each in frames for name, value in get_init_args(each).items()}


def _keep(owner: Any, hparams: Any) -> None:
    values = vars(hparams) if isinstance(hparams, Namespace) else hparams
    if not (isinstance(values, Mapping) or is_config(values)):
        kind = type(hparams).__name__
        raise user_error(ValueError(f"Hyperparameters must be a dict, a Namespace or an OmegaConf config, not {kind}."))
    attributes = vars(owner)
    if not isinstance(values, dict):
        attributes["_hparams"] = values
    elif isinstance(attributes.get("_hparams"), dict):
        attributes["_hparams"].update(values)
    else:
        attributes["_hparams"] = AttributeDict(values)
    if active_release().logs_initial_hparams and "_hparams_initial" not in attributes:
        attributes["_hparams_initial"] = _snapshot(attributes["_hparams"])


def to_log(module: Any, datamodule: Any) -> Any:
    """What the release gave to `log_hyperparams`, or None where it made no call."""
    release = active_release()
    owners = [module, datamodule] if release.hparams_include_datamodules and datamodule is not None else [module]
    logged = [each.hparams_initial for each in owners if _is_logged(each, unasked=release.hparams_are_logged_unasked)]
    if len(logged) < 2:
        return next(iter(logged), None)
    of_module, of_data = logged
    clashes = [name for name in of_module if name in of_data and not _are_equal(of_module[name], of_data[name])]
    if clashes:
        raise MisconfigurationException(
            f"The module and the data module save different values as {', '.join(clashes)}. Rename one, or pass "
            "logger=False to one's save_hyperparameters."
        )
    return {**of_module, **of_data}


def _is_logged(owner: Any, *, unasked: bool) -> bool:
    asked_of_lightning_2 = getattr(owner, "_log_hyperparams", False)
    return hasattr(owner, "hparams_initial") and bool(getattr(owner, "_logs_hparams", unasked or asked_of_lightning_2))


def _are_equal(first: Any, second: Any) -> bool:
    try:
        return type(first) is type(second) and bool(first == second)
    except (RuntimeError, ValueError):  # arrays give no one answer
        return repr(first) == repr(second)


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
    given = {name: arguments.locals.get(name) for name in arguments.args}
    same = (name for name, each in given.items() if each is value)
    return next(same, None) or next((name for name, each in given.items() if _are_equal(each, value)), None)
