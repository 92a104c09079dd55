"""What the two generations of `LightningCLI` share: their arguments, the seed, and building the Trainer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Optional, Union

from compat.diagnostics import warn_user
from compat.errors import user_error
from compat.legacy.cli.parser import LightningArgumentParser
from compat.legacy.cli.saving import SaveConfigCallback
from compat.legacy.signatures import as_list, named_arguments
from compat.legacy.trainer import Trainer
from compat.legacy.utilities.seed import seed_everything
from compat.releases import active_release
from compat.releases.behaviour.lightning_cli import PARSER_DEFAULTS

# The arguments that become attributes, and their defaults.
_KEPT = {
    **dict.fromkeys(("model_class", "datamodule_class", "save_config_kwargs", "trainer_defaults", "parser_kwargs")),
    **dict.fromkeys(("subclass_mode_model", "subclass_mode_data"), False),
    **dict.fromkeys(("save_config_overwrite", "save_config_multifile"), False),
    "save_config_callback": SaveConfigCallback,
    "save_config_filename": "config.yaml",
    "trainer_class": Trainer,
    "seed_everything_default": None,
    "auto_configure_optimizers": True,
}
# The arguments that are passed on to the parser or to the saving callback, and their names there.
_OF_PARSER = {"description": "description", "env_prefix": "env_prefix", "env_parse": "default_env"}
_OF_SAVING = {
    "save_config_filename": "config_filename",
    "save_config_overwrite": "overwrite",
    "save_config_multifile": "multifile",
}


class BaseCLI:
    model_class: Any
    datamodule_class: Any
    trainer_class: Any
    save_config_callback: Any
    save_config_kwargs: dict[str, Any]
    trainer_defaults: dict[str, Any]
    parser_kwargs: dict[str, Any]
    seed_everything_default: Any
    subclass_mode_model: bool
    subclass_mode_data: bool
    auto_configure_optimizers: bool

    parser: LightningArgumentParser
    config: Any  # as parsed
    config_init: Any  # with its classes built
    model: Any
    datamodule: Any
    trainer: Trainer

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        """A hook for further arguments, and for links between them."""

    def before_instantiate_classes(self) -> None:
        """A hook that runs once `config` is parsed and the seed is set."""

    def _take_arguments(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        """Set the attributes, and return all the arguments by name. Those of any release are taken by keyword."""
        release = active_release()
        given = named_arguments("LightningCLI", release.cli_parameters, args, kwargs)
        if unknown := given.keys() - {*_KEPT, *_OF_PARSER, *release.cli_parameters}:
            takes = f"In Lightning {release.version} it takes {', '.join(release.cli_parameters)}."
            raise user_error(TypeError(f"LightningCLI got an unexpected keyword argument {min(unknown)!r}. {takes}"))
        for name, default in _KEPT.items():
            setattr(self, name, given.get(name, default))
        self.trainer_defaults, self.parser_kwargs = self.trainer_defaults or {}, self.parser_kwargs or {}
        self.save_config_kwargs = {**(self.save_config_kwargs or {}), **_renamed(given, _OF_SAVING)}
        for attribute, name in _OF_SAVING.items():
            setattr(self, attribute, self.save_config_kwargs.get(name, getattr(self, attribute)))
        if release.cli_picks_seed:
            seed = given.get("seed_everything_default", True)
            self.seed_everything_default = False if seed is None and not release.cli_picks_seed_for_none else seed
        return given

    @staticmethod
    def _parser_options(given: Mapping[str, Any]) -> dict[str, Any]:
        return {**PARSER_DEFAULTS, **_renamed(given, _OF_PARSER)}

    def _add_seed_argument(self, parser: LightningArgumentParser) -> None:
        picks, text = active_release().cli_picks_seed, "The seed that is set before anything is built."
        parser.add_argument(
            "--seed_everything",
            type=Union[bool, int] if picks else Optional[int],  # noqa: UP007, UP045 (for an old jsonargparse)
            default=self.seed_everything_default,
            help=f"{text} With true, one is picked." if picks else text,
        )

    def _add_trainer_arguments(self, parser: LightningArgumentParser) -> None:
        parser.add_lightning_class_args(self.trainer_class, "trainer")
        defaults = {name: value for name, value in self.trainer_defaults.items() if name != "callbacks"}
        parser.set_defaults({f"trainer.{name}": value for name, value in defaults.items()})

    @staticmethod
    def _seed(seed: Any) -> int | None:
        """Seed everything as the config asks. Return the seed, or None if none was set."""
        release = active_release()
        if seed is False or (seed is None and not release.cli_picks_seed):
            return None
        return seed_everything(None if seed is True else seed, workers=release.cli_seeds_workers)

    def _build_trainer(
        self, options: Any, callbacks: list[Any], parser: LightningArgumentParser, config: Any
    ) -> Trainer:
        """`callbacks` have keys of their own. `parser` and `config` are for the callback that saves."""
        if "callbacks" in options:
            defaults = as_list(self.trainer_defaults.get("callbacks"))
            options["callbacks"] = [*as_list(options["callbacks"]), *callbacks, *defaults]
            is_dry = active_release().cli_dev_run_saves_nothing and options.get("fast_dev_run")
            if self.save_config_callback and not is_dry:
                options["callbacks"].append(self._saving_callback(parser, config))
        else:
            warn_user(
                f"{self.trainer_class.__name__} takes no `callbacks` argument, so LightningCLI adds no callbacks to it "
                "and does not save the config. Add `callbacks` to its constructor."
            )
        trainer = self.trainer_class(**options)
        vars(trainer)["_built_by_cli"] = True  # for the verdict on a guessed release
        return trainer

    def _saving_callback(self, parser: LightningArgumentParser, config: Any) -> Any:
        names = active_release().cli_saving_arguments
        held = {name: getattr(self, attribute) for attribute, name in _OF_SAVING.items() if name in (names or ())}
        options = self.save_config_kwargs | held
        if not names:
            return self.save_config_callback(parser, config, **options)
        # A subclass may call the file's name otherwise, so it goes by position where the release passed it so.
        filename = options.pop("config_filename")
        return self.save_config_callback(parser, config, filename, **options)


def _renamed(given: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    return {names[name]: value for name, value in given.items() if name in names}
