"""`LightningCLI` from 1.5. Subclasses override its private methods too, so those have their old names."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping
from typing import Any

from compat.diagnostics import warn_user
from compat.legacy.cli import optimizers, registries
from compat.legacy.cli.base import BaseCLI
from compat.legacy.cli.parser import ArgsType, LightningArgumentParser, add_config_flags, as_class
from compat.legacy.cli.shown_signatures import signature_for
from compat.legacy.datamodule import LightningDataModule
from compat.legacy.module import LightningModule
from compat.legacy.trainer import Trainer
from compat.releases import active_release

_SUBCOMMANDS = {
    "fit": "Train the model.",
    "validate": "Run one pass over the validation set.",
    "test": "Run one pass over the test set.",
    "predict": "Predict for each batch of the prediction set.",
    "tune": "Find a learning rate or a batch size.",
}
# The parameters of those methods that get no flag.
_OBJECTS = "model datamodule dataloaders train_dataloader train_dataloaders val_dataloaders test_dataloaders"


class LightningCLI(BaseCLI):
    """Builds a module, its data and a Trainer from the command line and config files, and runs a subcommand."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        given, release = self._take_arguments(args, kwargs), active_release()
        self._model_class = self.model_class or LightningModule
        self._datamodule_class = self.datamodule_class or LightningDataModule
        self.subclass_mode_model = self.subclass_mode_model or self.model_class is None
        self.subclass_mode_data = self.subclass_mode_data or self.datamodule_class is None
        registries._populate_registries(given.get("auto_registry", False))

        runs = given.get("run", True)
        of_subcommands = {name: value for name, value in self.parser_kwargs.items() if name in self.subcommands()}
        of_main = {name: value for name, value in self.parser_kwargs.items() if name not in of_subcommands}
        if of_subcommands and of_main and not release.cli_mixes_parser_kwargs:
            warn_user(
                f"LightningCLI ignores {list(of_main)} in `parser_kwargs`, as Lightning {release.version} did when "
                "that dict also had entries for subcommands. Move these keys into each subcommand's entry."
            )
            of_main = {}
        self.setup_parser(runs, self._parser_options(given) | of_main, of_subcommands)
        if release.cli_passes_args:
            self.parse_arguments(self.parser, given.get("args"))
        else:
            self.parse_arguments(self.parser)
        self.subcommand: str | None = self.config["subcommand"] if runs else None

        self._set_seed()
        self.before_instantiate_classes()
        self.instantiate_classes()
        if self.subcommand is not None:
            self._run_subcommand(self.subcommand)

    # The parser

    @staticmethod
    def subcommands() -> dict[str, set[str]]:
        """The Trainer's methods that are offered, each with the parameters that get no flag."""
        return {name: set(_OBJECTS.split()) for name in _SUBCOMMANDS}

    def init_parser(self, **kwargs: Any) -> LightningArgumentParser:
        release = active_release()
        header = {"dump_header": [f"pytorch_lightning=={release.version}"]} if release.cli_config_names_release else {}
        parser = LightningArgumentParser(**header | kwargs)
        if not release.cli_parser_adds_config_flags:
            add_config_flags(parser)
        return parser

    def setup_parser(
        self, add_subcommands: bool, main_kwargs: dict[str, Any], subparser_kwargs: dict[str, Any]
    ) -> None:
        self.parser = self.init_parser(**main_kwargs)
        self._subcommand_parsers: dict[str, LightningArgumentParser] = {}
        self._subcommand_method_arguments: dict[str, list[str]] = {}
        if add_subcommands:
            self._add_subcommands(self.parser, **subparser_kwargs)
        else:
            self._add_arguments(self.parser)

    def _add_subcommands(self, parser: LightningArgumentParser, **kwargs: Any) -> None:
        group, trainer_class = parser.add_subcommands(), as_class(self.trainer_class)
        for name in self.subcommands():
            docstring = getattr(trainer_class, name).__doc__ or ""
            summary = _SUBCOMMANDS.get(name) or docstring.strip().partition("\n")[0]
            own = self._prepare_subcommand_parser(trainer_class, name, **kwargs.get(name, {}))
            self._subcommand_parsers[name] = own
            group.add_subcommand(name, own, help=summary)
            parser._choices |= own._choices  # an old jsonargparse does not call a subcommand's `parse_args`
            own._choices = {}

    def _prepare_subcommand_parser(self, klass: type, subcommand: str, **kwargs: Any) -> LightningArgumentParser:
        parser = self.init_parser(**kwargs)
        self._add_arguments(parser)
        self._subcommand_method_arguments[subcommand] = parser.add_method_arguments(
            signature_for(klass, subcommand), subcommand, skip=set(self.subcommands()[subcommand])
        )
        return parser

    def _add_arguments(self, parser: LightningArgumentParser) -> None:
        self.add_default_arguments_to_parser(parser)
        self.add_core_arguments_to_parser(parser)
        self.add_arguments_to_parser(parser)
        if self.auto_configure_optimizers and not parser._optimizers:
            parser.add_optimizer_args()
            parser.set_choices("optimizer", registries.OPTIMIZER_REGISTRY)
        if self.auto_configure_optimizers and not parser._lr_schedulers:
            parser.add_lr_scheduler_args()
            parser.set_choices("lr_scheduler", registries.LR_SCHEDULER_REGISTRY)
        self.link_optimizers_and_lr_schedulers(parser)

    def add_default_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        self._add_seed_argument(parser)

    def add_core_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        self._add_trainer_arguments(parser)
        parser.set_choices("trainer.callbacks", registries.CALLBACK_REGISTRY, is_list=True)
        parser.set_choices("trainer.logger", registries.LOGGER_REGISTRY)
        parser.add_lightning_class_args(self._model_class, "model", subclass_mode=self.subclass_mode_model)
        if self.model_class is None:
            parser.set_choices("model", registries.MODEL_REGISTRY)
        if self.datamodule_class is not None:
            parser.add_lightning_class_args(self._datamodule_class, "data", subclass_mode=self.subclass_mode_data)
        elif registries.DATAMODULE_REGISTRY or not active_release().cli_reads_registries:
            parser.add_lightning_class_args(self._datamodule_class, "data", subclass_mode=True, required=False)
            parser.set_choices("data", registries.DATAMODULE_REGISTRY)

    link_optimizers_and_lr_schedulers = staticmethod(optimizers.link)

    def _parser(self, subcommand: str | None = None) -> LightningArgumentParser:
        if subcommand is None:
            return self.parser
        # From the parser itself, since a subclass may have added the subcommands in its own way.
        action = next(each for each in self.parser._actions if isinstance(each, argparse._SubParsersAction))
        return action._name_parser_map[subcommand]

    # The config

    def parse_arguments(self, parser: LightningArgumentParser, args: ArgsType = None) -> None:
        if args is not None and sys.argv[1:]:
            warn_user(f"LightningCLI was given `args`, so it does not read the command line: {sys.argv[1:]}.")
        is_config = isinstance(args, Mapping | argparse.Namespace)
        self.config = parser.parse_object(args) if is_config else parser.parse_args(args)

    def _own_part(self, config: Any) -> Any:
        return config if self.subcommand is None else config.get(self.subcommand, config)

    def _get(self, config: Any, key: str, default: Any = None) -> Any:
        return self._own_part(config).get(key, default)

    def _set_seed(self) -> None:
        seed = self._seed(self._get(self.config, "seed_everything"))
        if seed is not None and active_release().cli_picks_seed:
            # The releases noted it at the top alone, so a subcommand's saved config lost the seed that was picked.
            self.config["seed_everything"] = self._own_part(self.config)["seed_everything"] = seed

    # Building

    def instantiate_classes(self) -> None:
        self.config_init = self.parser.instantiate_classes(self.config)
        self.model, self.datamodule = (self._get(self.config_init, key) for key in ("model", "data"))
        self._add_configure_optimizers_method_to_model(self.subcommand)
        self.trainer = self.instantiate_trainer()

    configure_optimizers = staticmethod(optimizers.as_configured)

    def _add_configure_optimizers_method_to_model(self, subcommand: str | None) -> None:
        if self.auto_configure_optimizers:
            config = self._own_part(self.config_init)
            optimizers.give_to_module(self.model, self._parser(subcommand), config, self.configure_optimizers)

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        """A new Trainer from the config, in which `kwargs` replace its settings."""
        callbacks = [self._get(self.config_init, key) for key in self._parser(self.subcommand).callback_keys]
        return self._instantiate_trainer({**self._get(self.config_init, "trainer", {}), **kwargs}, callbacks)

    def _instantiate_trainer(self, config: dict[str, Any], callbacks: list[Any]) -> Trainer:
        if active_release().cli_saves_subcommand_alone:
            return self._build_trainer(config, callbacks, self._parser(self.subcommand), self._own_part(self.config))
        return self._build_trainer(config, callbacks, self.parser, self.config)

    # Running

    def _run_subcommand(self, subcommand: str) -> None:
        """A subclass may define `before_fit`, `fit` and `after_fit`, and the like for any other subcommand."""
        self._call_hook(f"before_{subcommand}")
        owner = self if hasattr(self, subcommand) else self.trainer
        getattr(owner, subcommand)(**self._prepare_subcommand_kwargs(subcommand))
        self._call_hook(f"after_{subcommand}")

    def _call_hook(self, name: str) -> None:
        if callable(hook := getattr(self, name, None)):
            hook()

    def _prepare_subcommand_kwargs(self, subcommand: str) -> dict[str, Any]:
        config = self.config_init[subcommand]
        flagged = {name: config[name] for name in self._subcommand_method_arguments[subcommand] if name in config}
        return flagged | {"model": self.model} | ({} if self.datamodule is None else {"datamodule": self.datamodule})
