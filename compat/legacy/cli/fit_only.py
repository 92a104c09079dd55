"""`LightningCLI` of 1.3 and 1.4, which always fits. Subclasses override any of its steps."""

from __future__ import annotations

from typing import Any

from compat.errors import user_error
from compat.legacy.cli import optimizers
from compat.legacy.cli.base import BaseCLI
from compat.legacy.cli.parser import LightningArgumentParser
from compat.releases import active_release


class LightningCLI(BaseCLI):
    """Builds a module, its data and a Trainer from the command line and config files, and fits."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        given = self._take_arguments(args, kwargs)
        if self.model_class is None:
            raise user_error(
                TypeError(
                    f"In Lightning {active_release().version}, LightningCLI needs a `model_class`: "
                    "LightningCLI(MyModule)."
                )
            )
        self.parser_kwargs = self.parser_kwargs | self._parser_options(given)
        self.init_parser()
        self.add_core_arguments_to_parser()
        self.add_arguments_to_parser(self.parser)
        self.link_optimizers_and_lr_schedulers()
        self.parse_arguments()
        self._seed(self.config["seed_everything"])
        self.before_instantiate_classes()
        self.instantiate_classes()
        self.add_configure_optimizers_method_to_model()
        self.prepare_fit_kwargs()
        self.before_fit()
        self.fit()
        self.after_fit()

    # Parsing

    def init_parser(self) -> None:
        self.parser = LightningArgumentParser(**self.parser_kwargs)

    def add_core_arguments_to_parser(self) -> None:
        self._add_seed_argument(self.parser)
        self._add_trainer_arguments(self.parser)
        self.parser.add_lightning_class_args(self.model_class, "model", self.subclass_mode_model)
        if self.datamodule_class is not None:
            self.parser.add_lightning_class_args(self.datamodule_class, "data", self.subclass_mode_data)

    def link_optimizers_and_lr_schedulers(self) -> None:
        optimizers.link(self.parser)

    def parse_arguments(self) -> None:
        self.config = self.parser.parse_args()

    # Building

    def instantiate_classes(self) -> None:
        if active_release().cli_parser_builds_classes:
            self.config_init = self.parser.instantiate_classes(self.config)
            self.model, self.datamodule = self.config_init["model"], self.config_init.get("data")
        else:
            self.config_init = _with_subclasses_built(self.parser, self.config)
            self.instantiate_datamodule()
            self.instantiate_model()
        self.instantiate_trainer()

    def instantiate_datamodule(self) -> None:
        self.datamodule = self.datamodule_class and self._built("data", self.datamodule_class, self.subclass_mode_data)

    def instantiate_model(self) -> None:
        self.model = self._built("model", self.model_class, self.subclass_mode_model)

    def _built(self, key: str, kind: Any, is_built: bool) -> Any:
        return self.config_init[key] if is_built else kind(**self.config_init.get(key) or {})

    def instantiate_trainer(self) -> None:
        keyed = self.parser.callback_keys if active_release().cli_parser_builds_classes else []
        callbacks = [self.config_init[key] for key in keyed]
        self.trainer = self._build_trainer(self.config_init["trainer"], callbacks, self.parser, self.config)

    def add_configure_optimizers_method_to_model(self) -> None:
        if self.auto_configure_optimizers:
            optimizers.give_to_module(self.model, self.parser, self.config_init)

    # Fitting

    def prepare_fit_kwargs(self) -> None:
        data = {} if self.datamodule is None else {"datamodule": self.datamodule}
        self.fit_kwargs = {"model": self.model, **data}

    def before_fit(self) -> None:
        """A subclass may override this to run code before the fit."""

    def fit(self) -> None:
        self.trainer.fit(**self.fit_kwargs)

    def after_fit(self) -> None:
        """A subclass may override this to run code after the fit."""


def _with_subclasses_built(parser: LightningArgumentParser, config: Any) -> Any:
    """From jsonargparse 4, `instantiate_subclasses` takes no dict."""
    if hasattr(parser, "instantiate_classes"):
        return parser.instantiate_classes(config, instantiate_groups=False)
    return parser.instantiate_subclasses(config)
