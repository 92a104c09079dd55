"""What projects used of test-tube's experiments, on top of TensorBoard."""

import os
from typing import Any

import lightning.pytorch as pl


class ExperimentLogger(pl.loggers.TensorBoardLogger):
    """A TensorBoardLogger that takes the arguments of TestTubeLogger, and whose `experiment` has its methods."""

    def __init__(
        self,
        save_dir: Any,
        name: str = "default",
        description: str | None = None,
        debug: bool = False,
        version: int | str | None = None,
        create_git_tag: bool = False,
        log_graph: bool = False,
        prefix: str = "",
    ) -> None:
        super().__init__(save_dir, name=name, version=version, log_graph=log_graph, prefix=prefix)

    @property
    def experiment(self) -> Any:
        return TubeExperiment(logger=self)

    @property
    def writer(self) -> Any:
        return super().experiment


class TubeExperiment:
    """The folder and the TensorBoard writer of one run. Give its `logger` to the Trainer."""

    def __init__(self, save_dir: Any = None, name: str = "default", logger: Any = None, **options: Any) -> None:
        self.logger = logger or ExperimentLogger(save_dir or os.getcwd(), name, version=options.get("version"))

    def __getattr__(self, name: str) -> Any:
        if name == "logger" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.logger if name in ("name", "version", "save_dir", "save") else self.logger.writer, name)

    def log(self, metrics: dict[str, Any], global_step: int | None = None) -> None:
        self.logger.log_metrics(metrics, global_step)

    def tag(self, tags: Any) -> None:
        self.logger.log_hyperparams(tags)

    argparse = tag

    def get_data_path(self, name: str, version: int | str) -> str:
        return os.path.join(self.logger.save_dir, name, f"version_{version}")

    def get_media_path(self, name: str, version: int | str) -> str:
        return os.path.join(self.get_data_path(name, version), "media")
