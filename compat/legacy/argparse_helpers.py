"""From a constructor's arguments to command-line flags and back, for Trainers and data modules."""

from __future__ import annotations

import inspect
import os
from argparse import ArgumentParser, Namespace, _ArgumentGroup
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, Literal, NamedTuple, get_origin

from compat.checkpoints.lightning_names import _gpus_arg_default
from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.legacy.utilities.parsing import literal_or_text, str_to_bool, str_to_bool_or_int, str_to_bool_or_str
from compat.releases import Release, active_release

_EMPTY = inspect.Parameter.empty


class Argument(NamedTuple):
    name: str
    types: tuple[Any, ...]
    default: Any


def _parameters(cls: Any) -> dict[str, inspect.Parameter]:
    return dict(list(inspect.signature(cls.__init__).parameters.items())[1:])


def _is_trainers_own(parameters: Mapping[str, Any]) -> bool:
    """Whether these are the Trainer's own parameters, and not those of a data module or a subclass's constructor."""
    return parameters.keys() >= set(active_release().signatures["Trainer"].names)


def get_init_arguments_and_types(cls: type) -> list[Argument]:
    """The name, the possible types and the default of each argument of the constructor."""
    parameters, release = _parameters(cls), active_release()
    if not _is_trainers_own(parameters):
        return [Argument(name, _annotated(each), each.default) for name, each in parameters.items()]
    return [
        Argument(name, release.flag_types.get(name) or _annotated(each), copy(each.default))
        for name, each in parameters.items()
    ]


def _annotated(parameter: inspect.Parameter) -> tuple[Any, ...]:
    parts = getattr(parameter.annotation, "__args__", [parameter.annotation])
    return tuple(dict.fromkeys(map(type, parts))) if get_origin(parameter.annotation) is Literal else tuple(parts)


def default_attributes(cls: type) -> dict[str, Any]:
    """The Trainer's own defaults, even when `cls` is a subclass with other arguments."""
    base = next((each for each in reversed(cls.__mro__) if _is_trainers_own(_parameters(each))), cls)
    return {name: default for name, _, default in get_init_arguments_and_types(base)}


def get_deprecated_arg_names(cls: type) -> list[str]:
    """The arguments that `cls` keeps off the command line, by listing them in a `DEPRECATED...` attribute."""
    lists = [value for name, value in vars(cls).items() if name.startswith("DEPRECATED")]
    return [name for names in lists if isinstance(names, (list, tuple)) for name in names]


def _destination(
    cls: type, parent: ArgumentParser, as_group: bool | None
) -> tuple[ArgumentParser, ArgumentParser | _ArgumentGroup]:
    """The parser to return, and where in it the flags go."""
    if isinstance(parent, _ArgumentGroup):
        raise user_error(RuntimeError("add_argparse_args needs the parser itself, not one of its groups."))
    if active_release().flags_form_a_group if as_group is None else as_group:
        is_ours = cls.__module__.startswith("compat.")
        return parent, parent.add_argument_group(f"{'pl' if is_ours else cls.__module__}.{cls.__qualname__}")
    parser = ArgumentParser(parents=[parent], add_help=False)
    return parser, parser


def add_argparse_args(
    cls: type, parent_parser: ArgumentParser, *, use_argument_group: bool | None = None
) -> ArgumentParser:
    """A parser with the flags of `parent_parser` and those of `cls`: up to 1.2 a new one, and then that very one."""
    (parser, group), release = _destination(cls, parent_parser, use_argument_group), active_release()
    if not release.flags_are_typed:
        for name, default in default_attributes(cls).items():
            parser.add_argument(f"--{name}", default=default, help=_help(cls, name))
        return parser
    deprecated = get_deprecated_arg_names(cls)
    for argument in get_init_arguments_and_types(cls):
        options = _options(cls, argument, release)
        if options is None or argument.name in deprecated:
            continue
        if argument.name in release.device_flags:
            options["type"] = _gpus_arg_default
            if release.device_flags_default_to_function:
                options["default"] = _gpus_arg_default  # the Trainer reads a function as none
        elif argument.name == "precision" and {str, int} <= set(argument.types):
            options["type"] = _count_or_text
        elif release.flags_keep_counts_whole and argument.name == "track_grad_norm":
            options["type"] = float
        elif release.flags_keep_counts_whole and set(_plain_types(argument, release)) == {int, float}:
            options["type"] = _count_or_share
        if release.flags_without_default_are_required and argument.default is _EMPTY:
            options["required"] = True
        group.add_argument(f"--{argument.name}", **options)
    return parser


def add_datamodule_args(cls: type, /, parent_parser: ArgumentParser, **options: Any) -> ArgumentParser:
    """Adds a flag for each annotated argument. Up to 1.2, one that is there already stays, and no name is special."""
    if active_release().flags_form_a_group:
        return add_argparse_args(cls, parent_parser, **options)
    parser, release = ArgumentParser(parents=[parent_parser], add_help=False), active_release()
    taken = {action.dest for action in parser._actions}
    for argument in get_init_arguments_and_types(cls):
        flag = _options(cls, argument, release)
        if flag is not None and argument.name not in taken:
            parser.add_argument(f"--{argument.name}", **flag)
    return parser


def _plain_types(argument: Argument, release: Release) -> list[type]:
    """The types that a flag can give, the preferred one first."""
    order = (str, int, float, bool) if release.flags_keep_counts_whole else (str, float, int, bool)
    return [kind for kind in order if kind in argument.types]


def _options(cls: type, argument: Argument, release: Release) -> dict[str, Any] | None:
    types = _plain_types(argument, release)
    if not types or argument.name in ("args", "kwargs"):
        return None
    read: Callable[[str], Any] = types[0]
    if types == [bool]:
        read = str_to_bool if release.flags_read_truth_words else _any_text_is_true
    elif int in types and bool in types and release.count_flags_read_truth_words:
        read = str_to_bool_or_int
    elif types == [str, bool] and release.flag_without_value_is_true:
        read = str_to_bool_or_str
    default = None if argument.default is _EMPTY else argument.default
    options = {"type": read, "default": default, "help": _help(cls, argument.name)}
    if bool in types and release.bool_flags_need_no_value:
        options.update(nargs="?", const=True if release.flag_without_value_is_true else None)
    return options


def _help(cls: type, name: str) -> str:
    return f"sets {cls.__name__}({name}=...)"


def _any_text_is_true(text: str) -> bool:
    if str_to_bool_or_str(text) is False:
        warn_user(
            f"Lightning {active_release().version} reads a flag's value {text!r} as True, and so does this run. To "
            "turn the flag off, pass an empty string: ''."
        )
    return bool(text)


def _count_or_share(text: str) -> float:
    try:
        return int(text)
    except ValueError:
        return float(text)


def _count_or_text(text: str) -> int | str:
    return int(text) if text.isdigit() else text


def parse_argparser(cls: type, arg_parser: ArgumentParser | Namespace) -> Namespace:
    """The parsed flags, with True for each switch that was given without a value."""
    args = arg_parser.parse_args() if isinstance(arg_parser, ArgumentParser) else arg_parser
    arguments = get_init_arguments_and_types(cls)
    switches = {name for name, types, default in arguments if bool in types and isinstance(default, bool)}
    return Namespace(**{k: True if value is None and k in switches else value for k, value in vars(args).items()})


def from_argparse_args(cls: Any, args: Any, **kwargs: Any) -> Any:
    """A `cls`, built from those of `args` that it takes. Keywords win over them."""
    if isinstance(args, ArgumentParser):
        args = cls.parse_argparser(args)
    release, parameters = active_release(), _parameters(cls)
    given = args if isinstance(args, Mapping) and not getattr(args, "__dict__", None) else vars(args)
    known = {argument.name: argument for argument in get_init_arguments_and_types(cls) if argument.name != "kwargs"}
    takes_all = (
        release.from_argparse_passes_everything
        and not _is_trainers_own(parameters)
        and any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    )
    values = {name: value for name, value in given.items() if takes_all or name in known}
    if not release.flags_are_typed:
        values = {name: _from_text(value, release.flag_types.get(name, ())) for name, value in values.items()}
    if release.from_argparse_writes_keywords and isinstance(args, Namespace):
        # The module's hparams are often this very namespace. Objects stay out, so that checkpoints stay loadable.
        vars(args).update({k: value for k, value in kwargs.items() if isinstance(value, int | float | str | None)})
    return cls(**values | kwargs)


def _from_text(value: Any, types: tuple[type, ...]) -> Any:
    """What an untyped flag's text means. The releases crashed on a number that came as text."""
    if not isinstance(value, str) or not types or str in types:
        return value
    return _any_text_is_true(value) if bool in types else _count_or_share(value)


def parse_env_variables(cls: type, template: str = "PL_%(cls_name)s_%(cls_argument)s") -> Namespace:
    """The arguments that variables such as `PL_TRAINER_MAX_EPOCHS` set. A value is a Python literal, or text."""
    prefix = {"cls_name": cls.__name__.upper()}
    texts = {name: os.environ.get(template % (prefix | {"cls_argument": name.upper()})) for name in _parameters(cls)}
    return Namespace(**{name: literal_or_text(text) for name, text in texts.items() if text})
