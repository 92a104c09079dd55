"""The helper that stands in for `LightningCLI`, with its old arguments, flags and configuration files."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from compat.releases import Release
from compat.tools.analysis import Project
from compat.tools.analysis.facts.spreads import CLI_CLASS, TRANSLATOR
from compat.tools.analysis.syntax import quoted
from compat.tools.editing.job import Job
from compat.tools.emit.imports import from_import
from compat.tools.emit.templates import bracketed, rendered, table_code

# The parser needs these types to build the objects that a configuration describes.
_TYPES = {
    "logger": "Union[pl.loggers.Logger, list[pl.loggers.Logger], bool, None]",
    "callbacks": "Union[list[pl.Callback], pl.Callback, None]",
    "strategy": "Union[str, pl.strategies.Strategy, None]",
    "profiler": "Union[pl.profilers.Profiler, str, None]",
}
_OF_SAVING = {
    "save_config_filename": "config_filename",
    "save_config_overwrite": "overwrite",
    "save_config_multifile": "multifile",
}
_OF_PARSER = {"description": "description", "env_prefix": "env_prefix", "env_parse": "default_env"}
_TEMPLATE = '''
import os
import types
from typing import Any, Union

import lightning.pytorch as pl
from lightning.pytorch.cli import LightningCLI


class OldStyleTrainer(pl.Trainer):
    """Lightning 2's Trainer with the arguments of Lightning $version, from which the CLI makes its flags."""

    def __init__(
        self,
$parameters
    ):
        super().__init__(**$translator(types.SimpleNamespace(**locals())))


class $name(LightningCLI):
    """Lightning 2's CLI with the arguments, the flags and the configuration files of Lightning $version."""

    def __init__(self, *args, **options):
        order = $order
        options = {"seed_everything_default": $seed} | dict(zip(order, args)) | options
        options.pop("auto_registry", None)  # any imported subclass now answers to its name
        of_saving = $of_saving
        saving = {new: options.pop(old) for old, new in of_saving.items() if old in options}
        options["save_config_kwargs"] = (options.get("save_config_kwargs") or $saving) | saving
        of_parser = $of_parser
        parsing = {new: options.pop(old) for old, new in of_parser.items() if old in options}
        options["parser_kwargs"] = parsing = (options.get("parser_kwargs") or {}) | parsing
        if "error_handler" in parsing:
            parsing["exit_on_error"] = parsing.pop("error_handler") is not None
#if has_subcommands
        super().__init__(trainer_class=OldStyleTrainer, load_from_checkpoint_support=False, **options)
#end
#if not has_subcommands
        super().__init__(trainer_class=OldStyleTrainer, load_from_checkpoint_support=False, run=False, **options)
#if not seeds_workers
        os.environ["PL_SEED_WORKERS"] = "0"  # the seed did not reach the loaders' workers
#end
        self.prepare_fit_kwargs()
        self.before_fit()
        self.fit()
        self.after_fit()

    def prepare_fit_kwargs(self):
        self.fit_kwargs = {"model": self.model, "datamodule": self.datamodule}

    def before_fit(self):
        pass

    def fit(self):
        self.trainer.fit(**self.fit_kwargs)

    def after_fit(self):
        pass
#end

    def add_default_arguments_to_parser(self, parser):
        parser.add_argument("--seed_everything", type=Union[bool, int, None], default=self.seed_everything_default)

    def _set_seed(self):
        config = self.config[self.subcommand] if self.subcommand else self.config
        if config.seed_everything is True$or_none:
            config.seed_everything = seed_or_random()
        if config.seed_everything is not None:
            super()._set_seed()
#if has_subcommands

    def _parse_ckpt_path(self):
        pass  # the configuration builds the model, whatever hyperparameters the checkpoint holds
#end
'''


def cli_references(project: Project) -> list[ast.expr]:
    """Where the code calls Lightning's own `LightningCLI`, or derives from it."""
    bases = [base for cls in project.nodes(ast.ClassDef) for base in cls.bases]
    called = [call.func for call in project.lightning_calls("LightningCLI")]
    return [*called, *(base for base in bases if project.lightning_name(base) == "LightningCLI")]


def cli_code(release: Release, translator: str, names: Sequence[str]) -> str:
    """`names` are the Trainer's arguments."""
    defaults, order = release.signatures["Trainer"].defaults, release.cli_parameters
    parameters = [f"        {name}: {_TYPES.get(name, 'Any')} = {quoted(defaults[name])}," for name in names]
    own = rendered(
        _TEMPLATE,
        name=CLI_CLASS,
        translator=TRANSLATOR,
        version=release.version,
        parameters="\n".join(parameters),
        order=bracketed("()", [*map(quoted, order)], " " * 8),
        seed=True if release.cli_picks_seed else None,
        of_saving=table_code({old: quoted(new) for old, new in _OF_SAVING.items()}, " " * 8),
        saving='{"overwrite": True}' if release.cli_saving_arguments == () else "{}",
        of_parser=table_code({old: quoted(new) for old, new in _OF_PARSER.items()}, " " * 8, is_packed=True),
        has_subcommands=release.cli_has_subcommands,
        seeds_workers=release.cli_seeds_workers,
        or_none=" or config.seed_everything is None" * release.cli_picks_seed_for_none,
    )
    return f"{translator}\n\n{own}"


def replace_cli(job: Job, code: str) -> None:
    project, references = job.project, cli_references(job.project)
    for node in references:
        job.edit.replace(node, job.edit.helper(CLI_CLASS, code, node, frees=["LightningCLI"]))
    for statement in project.nodes(ast.ImportFrom):
        names = project.nodes(ast.Name, project.source_of(statement)) if "cli" in (statement.module or "") else []
        uses = [each for each in names if each.id == "LightningCLI"]
        kept = [ast.unparse(alias) for alias in statement.names if ast.unparse(alias) != "LightningCLI"]
        if uses and all(each in references for each in uses) and len(kept) < len(statement.names):
            job.edit.instead(statement, *[from_import(statement.module or "", kept)] * bool(kept))
