"""`SaveConfigCallback`, which leaves the whole config in the run's folder."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from compat.errors import user_error
from compat.legacy.callbacks.base import Callback
from compat.legacy.utilities.cloud_io import get_filesystem
from compat.releases import active_release

if TYPE_CHECKING:
    from compat.legacy.cli.parser import LightningArgumentParser
    from compat.legacy.module import LightningModule
    from compat.legacy.trainer import Trainer


@dataclass(frozen=True)
class _Dumped:
    """Replaces the parser in a spawned rank, and holds the text of the one config to save."""

    text: str

    def dump(self, *_: Any, **__: Any) -> str:
        return self.text

    def save(self, config: Any, path: Any, *_: Any, overwrite: bool = False, **__: Any) -> None:
        with get_filesystem(path).open(os.fspath(path), "w" if overwrite else "x", encoding="utf-8") as file:
            file.write(self.text)


class SaveConfigCallback(Callback):
    """Saves once, so that a test may follow a fit. With `multifile`, parts that came from files stay apart."""

    already_saved = False

    def __init__(
        self,
        parser: LightningArgumentParser,
        config: Any,
        config_filename: str = "config.yaml",
        overwrite: bool = False,
        multifile: bool | None = None,
    ) -> None:
        self.parser, self.config, self.config_filename, self.overwrite = parser, config, config_filename, overwrite
        self.multifile = not active_release().cli_has_subcommands if multifile is None else multifile

    def __getstate__(self) -> dict[str, Any]:
        """A parser cannot be pickled, so a spawned rank gets the text that it would write."""
        state = vars(self).copy()
        if state.get("parser") is not None:
            state["parser"] = _Dumped(self.parser.dump(self.config, skip_none=False))
        return state

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str | None = None) -> None:
        if active_release().cli_saves_config_in == "setup":
            self._save(trainer)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if active_release().cli_saves_config_in == "on_train_start":
            self._save(trainer)

    def _save(self, trainer: Trainer) -> None:
        if self.already_saved:
            return
        folder = os.fspath(trainer.log_dir)
        path, files = os.path.join(folder, self.config_filename), get_filesystem(folder)
        is_taken = trainer.is_global_zero and not self.overwrite and files.isfile(path)
        if trainer.strategy.broadcast(is_taken):  # so that every rank stops
            raise user_error(
                RuntimeError(
                    f"LightningCLI cannot save this run's config: {path} exists, and is not overwritten. {_way_out()}"
                )
            )
        if trainer.is_global_zero:
            files.makedirs(folder, exist_ok=True)
            self.parser.save(self.config, path, skip_none=False, overwrite=self.overwrite, multifile=self.multifile)
        self.already_saved = True


def _way_out() -> str:
    has_kwargs = active_release().cli_saving_arguments is None
    option = "save_config_kwargs={'overwrite': True}" if has_kwargs else "save_config_overwrite=True"
    return (
        "Move it, or choose another folder with `--trainer.default_root_dir` (with a logger of your own, its "
        f"`save_dir` or `version`), or give LightningCLI `{option}` or `save_config_callback=None`."
    )
