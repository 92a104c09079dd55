"""The default logger of 0.5, on our own test-tube `Experiment`."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

from lightning.pytorch.utilities import rank_zero_only

from compat.io.files import PathLike
from compat.legacy.loggers import events
from compat.legacy.loggers.base import Metrics
from compat.legacy.loggers.params import as_dict
from compat.legacy.test_tube import Experiment
from compat.loop.descriptors import forwarded
from compat.releases import active_release


class TestTubeLogger(events.GraphLogger):
    """Writes metrics.csv, meta_tags.csv and TensorBoard events to `save_dir/name/version_N`.

    As in the old releases, `version` is None until the experiment is first used.
    """

    __test__ = False  # pytest would collect it for its name
    save_dir = forwarded("_save_dir")

    def __init__(
        self,
        save_dir: PathLike,
        name: str = "default",
        description: str | None = None,
        debug: bool = False,
        version: int | str | None = None,
        create_git_tag: bool = False,
        log_graph: bool | None = None,
        prefix: str = "",
    ) -> None:
        super().__init__()
        self._prefix = prefix
        self._save_dir = save_dir
        self._name = name
        self._version = version
        self.description = description
        self.debug = debug
        self.create_git_tag = create_git_tag
        self._take_graph_option(log_graph)
        self._flattens = active_release().meta_tags_are_flattened
        self._experiment: Any = None

    @property
    def experiment(self) -> Any:
        """The `Experiment`, which is also a `SummaryWriter`. It writes nothing on ranks other than zero."""
        if self._experiment is None:
            self._experiment = Experiment(
                save_dir=self.save_dir,
                name=self._name,
                debug=self.debug,
                version=self.version,
                description=self.description,
                create_git_tag=self.create_git_tag,
                rank=self.rank,
            )
        self._experiment.debug, self._experiment.rank = self.debug, self.rank
        return self._experiment

    @property
    def name(self) -> str:
        return self._name if self._experiment is None else self._experiment.name

    @property
    def version(self) -> int | str | None:
        return self._version if self._experiment is None else self._experiment.version

    @rank_zero_only
    def log_hyperparams(self, params: Any) -> None:
        params = as_dict(self._convert_params(params))
        tags = Namespace()
        vars(tags).update(self._flatten_dict(params) if self._flattens else params)
        self.experiment.argparse(tags)

    @rank_zero_only
    def log_metrics(self, metrics: Metrics, step: int | None = None, step_num: int | None = None) -> None:
        self.experiment.log(self._add_prefix(metrics), global_step=step if step_num is None else step_num)

    @rank_zero_only
    def save(self) -> None:
        super().save()
        self.experiment.save()

    @rank_zero_only
    def finalize(self, status: str) -> None:
        super().finalize(status)
        self.close()

    @rank_zero_only
    def close(self) -> None:
        super().close()
        self.experiment.close()

    def __getstate__(self) -> dict[str, Any]:
        # Starting the experiment here gives every process that gets a copy the same version.
        return {**vars(self), "_experiment": self.experiment}
