"""From a constructor's arguments to command-line flags and back, for Trainers and data modules."""

from __future__ import annotations

import ast
import inspect
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Mapping
from copy import copy
from typing import Any, NamedTuple

from compat.checkpoints.lightning_names import _gpus_arg_default
from compat.legacy.utilities.parsing import str_to_bool, str_to_bool_or_str
from compat.releases import active_release
from compat.releases.toolbox import Flags, toolbox_of
from compat.rules import notify

__all__ = [
    "Argument",
    "_gpus_arg_default",
    "add_argparse_args",
    "add_datamodule_args",
    "add_default_args",
    "default_attributes",
    "from_argparse_args",
    "get_deprecated_arg_names",
    "get_init_arguments_and_types",
    "parse_argparser",
    "parse_env_variables",
]

_EMPTY = inspect.Parameter.empty


class Argument(NamedTuple):
    name: str
    types: tuple[Any, ...]
    default: Any


def _flags() -> Flags:
    return toolbox_of(active_release()).flags


def _parameters(cls: Any) -> dict[str, inspect.Parameter]:
    return dict(list(inspect.signature(cls.__init__).parameters.items())[1:])


def _is_trainers_own(parameters: Mapping[str, Any]) -> bool:
    """False for a data module, and for a Trainer subclass with a constructor of its own."""
    return parameters.keys() >= set(active_release().signatures["Trainer"].names)


def get_init_arguments_and_types(cls: type) -> list[Argument]:
    """The name, the possible types and the default of each argument of the constructor."""
    parameters, flags = _parameters(cls), _flags()
    if not _is_trainers_own(parameters):
        return [Argument(name, _annotated(each), each.default) for name, each in parameters.items()]
    return [
        Argument(name, flags.types.get(name) or _annotated(each), copy(each.default))
        for name, each in parameters.items()
    ]


def _annotated(parameter: inspect.Parameter) -> tuple[Any, ...]:
    return tuple(getattr(parameter.annotation, "__args__", [parameter.annotation]))


def default_attributes(cls: type) -> dict[str, Any]:
    """The Trainer's own defaults, even when `cls` is a subclass with other arguments."""
    base = next((each for each in reversed(cls.__mro__) if _is_trainers_own(_parameters(each))), cls)
    return {name: default for name, _, default in get_init_arguments_and_types(base)}


def get_deprecated_arg_names(cls: type) -> list[str]:
    """The arguments that `cls` keeps off the command line, by listing them in a `DEPRECATED...` attribute."""
    lists = [value for name, value in vars(cls).items() if name.startswith("DEPRECATED")]
    return [name for names in lists if isinstance(names, (list, tuple)) for name in names]


def add_argparse_args(cls: type, parent_parser: ArgumentParser) -> ArgumentParser:
    """A new parser, with the flags of `parent_parser` and those of the Trainer `cls`."""
    parser, flags = ArgumentParser(parents=[parent_parser], add_help=False), _flags()
    if not flags.are_typed:
        for name, default in default_attributes(cls).items():
            parser.add_argument(f"--{name}", default=default, help=_help(cls, name))
        return parser
    deprecated = get_deprecated_arg_names(cls)
    for argument in get_init_arguments_and_types(cls):
        options = _options(cls, argument, flags)
        if options is None or argument.name in deprecated:
            continue
        if argument.name in flags.device_flags:
            options.update(type=_gpus_arg_default, default=_gpus_arg_default)  # the Trainer reads a function as none
        elif flags.counts_stay_whole and argument.name == "track_grad_norm":
            options["type"] = float
        elif flags.counts_stay_whole and set(_plain_types(argument, flags)) == {int, float}:
            options["type"] = _count_or_share
        parser.add_argument(f"--{argument.name}", **options)
    return parser


def add_datamodule_args(cls: type, parent_parser: ArgumentParser) -> ArgumentParser:
    """As `add_argparse_args`, but a flag that is there already stays, and no name is special."""
    parser, flags = ArgumentParser(parents=[parent_parser], add_help=False), _flags()
    taken = {action.dest for action in parser._actions}
    for argument in get_init_arguments_and_types(cls):
        options = _options(cls, argument, flags)
        if options is not None and argument.name not in taken:
            parser.add_argument(f"--{argument.name}", **options)
    return parser


def _plain_types(argument: Argument, flags: Flags) -> list[type]:
    """The types that a flag can give, the preferred one first."""
    order = (str, int, float, bool) if flags.counts_stay_whole else (str, float, int, bool)
    return [kind for kind in order if kind in argument.types]


def _options(cls: type, argument: Argument, flags: Flags) -> dict[str, Any] | None:
    types = _plain_types(argument, flags)
    if not types or argument.name == "kwargs":
        return None
    read: Callable[[str], Any] = types[0]
    if types == [bool]:
        read = str_to_bool if flags.reads_truth_words else _any_text_is_true
    elif types == [str, bool] and flags.lone_switch_is_true:
        read = str_to_bool_or_str
    default = None if argument.default is _EMPTY else argument.default
    options = {"type": read, "default": default, "help": _help(cls, argument.name)}
    if bool in types and flags.switches_stand_alone:
        options.update(nargs="?", const=True if flags.lone_switch_is_true else None)
    return options


def _help(cls: type, name: str) -> str:
    return f"sets {cls.__name__}({name}=...)"


def _any_text_is_true(text: str) -> bool:
    if str_to_bool_or_str(text) is False:
        notify(f"Release {active_release().version} reads a flag's value {text!r} as True. For False, pass ''.")
    return bool(text)


def _count_or_share(text: str) -> float:
    try:
        return int(text)
    except ValueError:
        return float(text)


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
    flags, parameters = _flags(), _parameters(cls)
    given = args if isinstance(args, Mapping) and not getattr(args, "__dict__", None) else vars(args)
    known = {argument.name: argument for argument in get_init_arguments_and_types(cls) if argument.name != "kwargs"}
    takes_all = (
        flags.passes_whole_namespace
        and not _is_trainers_own(parameters)
        and any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    )
    values = {name: value for name, value in given.items() if takes_all or name in known}
    if not flags.are_typed:
        values = {name: _from_text(value, flags.types.get(name, ())) for name, value in values.items()}
    if flags.keywords_enter_namespace and isinstance(args, Namespace):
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
    values = {}
    for name in _parameters(cls):
        text = os.environ.get(template % {"cls_name": cls.__name__.upper(), "cls_argument": name.upper()})
        if text:
            try:
                values[name] = ast.literal_eval(text)
            except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
                values[name] = text
    return Namespace(**values)


_DEFAULT_FLAGS: dict[Callable[[str], Any], dict[str, Any]] = {
    int: {
        "check_val_every_n_epoch": 1,
        "max_nb_epochs": 200,
        "min_nb_epochs": 2,
        "log_save_interval": 100,
        "add_log_row_interval": 100,
        "early_stop_patience": 3,
        "gradient_clip": -1,
        "track_grad_norm": -1,
        "nb_hopt_trials": 1,
    },
    float: {
        **dict.fromkeys(("train_percent_check", "val_percent_check", "test_percent_check"), 1.0),
        "val_check_interval": 0.95,
        "overfit": -1,
    },
    str: {
        **dict.fromkeys(("model_load_weights_path", "gpus", "lr_scheduler_milestones")),
        "early_stop_metric": "val_acc",
        "early_stop_mode": "min",
        "model_save_monitor_value": "val_acc",
        "model_save_monitor_mode": "max",
        "default_tensor_type": "torch.cuda.FloatTensor",
        "amp_level": "O2",
    },
}
_DEFAULT_SWITCHES = """eval_test_set log_stdout single_run_gpu use_amp check_grad_nans on_cluster fast_dev_run
    enable_tqdm interactive debug local"""


def add_default_args(
    parser: Any, root_dir: Any, rand_seed: int | None = None, possible_model_names: list[str] | None = None
) -> None:
    """Add the flags that the examples of 0.4 to 0.7.1 shared to `parser`."""
    names = _flags().default_flag_names
    for read, defaults in _DEFAULT_FLAGS.items():
        for name, default in defaults.items():
            parser.add_argument(f"--{names.get(name, name)}", type=read, default=default)
    for name in _DEFAULT_SWITCHES.split():
        parser.add_argument(f"--{name}", action="store_true")
    getattr(parser, "opt_list", parser.add_argument)("--accumulate_grad_batches", type=int, default=1)
    parser.add_argument("--disable_early_stop", action="store_false", dest="enable_early_stop")
    parser.add_argument("--enable_single_run", action="store_true", dest="single_run")
    parser.add_argument("--model_save_path", default=f"{root_dir}/model_weights")
    parser.add_argument("--tt_save_path", default=os.path.join(root_dir, "test_tube_logs"))
    parser.add_argument("--tt_name", "-en", default="pt_test")
    parser.add_argument("--tt_description", "-td", default="pytorch lightning test")
    if possible_model_names is not None:
        parser.add_argument("--model_name", default="", help=f"one of {', '.join(possible_model_names)}")
    if rand_seed is not None:
        parser.add_argument("--random_seed", type=int, default=rand_seed)
