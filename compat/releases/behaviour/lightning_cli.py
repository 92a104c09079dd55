"""What `LightningCLI` does. It came with 1.3."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal

from compat.releases.timeline import before, behaviours, between, changes, since, words

_CLASSES = "model_class datamodule_class save_config_callback"
_TRAINER = "trainer_class trainer_defaults seed_everything_default"
_PARSER = "parser_kwargs subclass_mode_model subclass_mode_data"
_REST = f"{_TRAINER} description env_prefix env_parse {_PARSER}"
_SAVING = "save_config_filename save_config_overwrite"

PARSER_DEFAULTS: Mapping[str, Any] = {
    "description": "Train and evaluate a model with PyTorch Lightning.",
    "env_prefix": "PL",
    "default_env": False,
}


@behaviours
class CommandLine:
    """`LightningCLI`, which came with 1.3."""

    #: - True: `LightningCLI` has subcommands, and its hooks are given the parser.
    #: - False: `LightningCLI` has no subcommands, and always fits.
    cli_has_subcommands: bool = since("1.5.0", case="v1_cli_fit")
    #: `LightningCLI` takes these parameters, in this order.
    cli_parameters: tuple[str, ...] = changes(
        words(f"{_CLASSES} {_REST}"),
        {
            "1.4.0": words(f"{_CLASSES} {_SAVING} {_REST}"),
            "1.5.0": words(f"{_CLASSES} {_SAVING} save_config_multifile {_REST} run auto_registry"),
            "1.8.0": words(f"{_CLASSES} save_config_kwargs {_REST} args run auto_registry"),
            "1.9.0": words(f"{_CLASSES} save_config_kwargs {_TRAINER} {_PARSER} args run auto_configure_optimizers"),
        },
        case="v1_cli_arguments",
        harmless=True,
    )
    #: `LightningCLI.parse_arguments` is given `args` as well as the parser.
    cli_passes_args: bool = since("1.8.0", case="v1_cli_fit", harmless=True)
    #: If the `parser_kwargs` of `LightningCLI` has an entry for a subcommand, its other entries still go to the main
    #: parser.
    cli_mixes_parser_kwargs: bool = since("1.9.0", case="v1_cli_arguments", harmless=True)
    #: `LightningArgumentParser` sets these defaults. With `parse_as_dict`, the config is a dict instead of a namespace.
    cli_parser_defaults: Mapping[str, Any] = changes(
        dict[str, Any](parse_as_dict=True), {"1.6.0": {}, "1.9.0": PARSER_DEFAULTS}, case="v1_cli_fit", harmless=True
    )
    #: `LightningCLI` takes a config file through these flags.
    cli_config_flags: tuple[str, ...] = changes(
        ("--config",), {"1.6.0": ("-c", "--config")}, case="v1_cli_arguments", harmless=True
    )
    #: The `--config` flag is added by:
    #: - True: `LightningArgumentParser` itself.
    #: - False: `LightningCLI.init_parser`.
    cli_parser_adds_config_flags: bool = before("1.8.0", case="v1_cli_arguments", harmless=True)
    #: `LightningCLI` looks up a short class name in its registries, such as `MODEL_REGISTRY`, instead of among all
    #: imported subclasses.
    cli_reads_registries: bool = between("1.5.0", "1.7.0", case="v1_cli_short_names")

    #: - True: The parser of `LightningCLI` builds the module and then the data module.
    #: - False: `LightningCLI` itself builds the data module and then the module.
    cli_parser_builds_classes: bool = since("1.4.0", case="v1_cli_fit")
    #: `LightningCLI` calls `seed_everything` with `workers=True`.
    cli_seeds_workers: bool = since("1.4.0", case="v1_cli_fit")
    #: The `seed_everything` setting of `LightningCLI` may be True or False, and by default a seed is picked.
    cli_picks_seed: bool = since("1.7.0", case="v1_cli_arguments")
    #: `LightningCLI(seed_everything_default=None)` picks a seed instead of meaning False.
    cli_picks_seed_for_none: bool = since("1.9.0", case="v1_cli_arguments")
    #: `LightningCLI` builds the config's optimizer and scheduler once, before the Trainer, instead of anew for each
    #: fit.
    cli_builds_optimizer_once: bool = since("1.6.0", case="v1_cli_optimizers")

    #: `LightningCLI` saves its config in this hook.
    cli_saves_config_in: Literal["on_train_start", "setup"] = changes(
        "on_train_start", {"1.4.0": "setup"}, case="v1_cli_fit", harmless=True
    )
    #: `LightningCLI` gives its `save_config_callback` the parser and the config:
    #: - (): and nothing more.
    #: - ("config_filename", "overwrite"): and then `config_filename` and `overwrite`.
    #: - ("config_filename", "overwrite", "multifile"): and then `config_filename`, `overwrite` and `multifile`.
    #: - None: and then the entries of `save_config_kwargs`.
    cli_saving_arguments: tuple[str, ...] | None = changes(
        (),
        {"1.4.0": words("config_filename overwrite"), "1.5.0": words("config_filename overwrite multifile")}
        | {"1.8.0": None},
        case="v1_cli_arguments",
        harmless=True,
    )
    #: `LightningCLI` saves no config under `fast_dev_run`.
    cli_dev_run_saves_nothing: bool = since("1.4.0", case="v1_cli_arguments", harmless=True)
    #: The config that `LightningCLI` saves has the subcommand's settings at its top level, instead of below the
    #: subcommand's name.
    cli_saves_subcommand_alone: bool = since("1.5.9", case="v1_cli_fit", harmless=True)
    #: The config that `LightningCLI` saves opens with a comment that gives Lightning's version.
    cli_config_names_release: bool = since("1.7.0", case="v1_cli_fit", harmless=True)
