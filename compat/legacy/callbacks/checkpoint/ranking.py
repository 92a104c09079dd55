"""What the `ModelCheckpoint` of every release does alike: keeping the best k files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, SupportsInt

import yaml

from compat.diagnostics import codes, is_rank_zero, warn_deprecated, warn_user
from compat.errors import MisconfigurationException
from compat.io.files import PathLike, write_text
from compat.legacy.callbacks import scores
from compat.legacy.callbacks.base import Callback
from compat.legacy.callbacks.checkpoint.paths import fields_of
from compat.legacy.utilities.cloud_io import get_filesystem
from compat.legacy.utilities.distributed import current_rank, rank_zero_info
from compat.releases import active_release

_RANKING = ("best_k_models", "best_model_path", "best_model_score", "kth_best_model_path", "kth_value")


class Checkpoint(Callback):
    """Marks a callback that writes checkpoints. It takes the place of the default one, and is called last."""


class RankingCheckpoint(Checkpoint):
    monitor: str | None
    mode: str
    save_top_k: int | None
    verbose: bool
    dirpath: str | None
    filename: str | None
    best_model_score: Any
    _saw_monitor = False

    def _start_ranking(self) -> None:
        self.best_k_models: dict[str, scores.Score] = {}
        self.kth_value = scores.worst_score(self.mode)
        self.best_model_path = self.kth_best_model_path = self.last_model_path = ""

    def _check_top_k(self, unranked: tuple[int | None, ...]) -> None:
        if self.save_top_k is not None and self.save_top_k < -1:
            raise MisconfigurationException(f"save_top_k is {self.save_top_k}. Give a count, or -1 to keep every file.")
        if self.monitor is None and self.save_top_k not in unranked:
            raise MisconfigurationException(f"save_top_k={self.save_top_k} needs a `monitor` to rank checkpoints by.")

    def _monitor_value(self, metrics: Mapping[str, Any]) -> Any:
        value = metrics.get(self.monitor or "")
        if value is None and self._name_supplies_monitor():
            warn_user(
                f"Nothing was logged, so ModelCheckpoint's `{self.monitor}` counts as 0, as it did in the original "
                f"Lightning. Log `{self.monitor}` to rank the checkpoints by it.",
                RuntimeWarning,
            )
            value = 0
        self._saw_monitor |= value is not None
        return value

    def _name_supplies_monitor(self) -> bool:
        return active_release().file_name_supplies_monitor and self.monitor in fields_of(self.filename)

    def _is_in_top_k(self, score: scores.Score) -> bool:
        if self.save_top_k == -1 or len(self.best_k_models) < (self.save_top_k or 0):
            return True
        return scores.is_better(self.mode, score, self.best_k_models[self.kth_best_model_path])

    def _file_to_replace(self) -> str | None:
        return self.kth_best_model_path if len(self.best_k_models) == self.save_top_k else None

    @contextmanager
    def _ranking(self, filepath: str, score: scores.Score) -> Iterator[None]:
        """Rank the file that the block writes, so that it records the new ranking. A failed write undoes that."""
        before = {name: getattr(self, name) for name in _RANKING}
        beaten = self._file_to_replace()
        ranked = {path: kept for path, kept in self.best_k_models.items() if path != beaten} | {filepath: score}
        best, worst = (min, max) if self.mode == "min" else (max, min)
        self.best_k_models = ranked
        self.best_model_path = best(ranked, key=lambda path: float(ranked[path]))
        self.best_model_score = ranked[self.best_model_path]
        if self.save_top_k in (-1, len(ranked)):
            self.kth_best_model_path = worst(ranked, key=lambda path: float(ranked[path]))
            self.kth_value = ranked[self.kth_best_model_path]
        try:
            yield
        except BaseException:
            vars(self).update(before)
            raise

    def _del_model(self, filepath: str) -> None:
        storage = get_filesystem(filepath)
        is_spared = active_release().pruning_needs_rank_zero and current_rank() != 0
        if is_rank_zero() and not is_spared and storage.exists(filepath):
            storage.rm_file(filepath)

    def _announce(self, event: Literal["kept", "passed_over", "unranked"], epoch: SupportsInt, **fields: Any) -> None:
        lines = active_release().checkpoint_lines
        if not (self.verbose and is_rank_zero()) or (template := getattr(lines, event)) is None:
            return
        fields.update(epoch=int(epoch), number=int(epoch) + 1, monitor=self.monitor, top_k=self.save_top_k)
        (print if lines.are_printed else rank_zero_info)((lines.opening + template).format(**fields))

    def _announce_kept(self, epoch: SupportsInt, filepath: str, **fields: Any) -> None:
        """Print that a checkpoint was kept. Call this after ranking the file, so that the best score is up to date."""
        if self.verbose:
            score, best = float(self.best_k_models[filepath]), float(self.best_model_score)
            places = len(self.best_k_models) if self.save_top_k == -1 else self.save_top_k
            if self.save_top_k == -1 and active_release().kept_one_file_an_epoch:
                places = int(epoch) + 1
            self._announce("kept", epoch, path=filepath, score=score, best=best, places=places, **fields)

    def to_yaml(self, filepath: PathLike | None = None) -> None:
        ranking = {path: float(score) for path, score in self.best_k_models.items()}
        write_text(filepath or os.path.join(self.dirpath or "", "best_k_models.yaml"), yaml.safe_dump(ranking))


def warn_of_removed_arguments(**given: object) -> None:
    if names := [f"`{name}`" for name, value in given.items() if value]:
        warn_deprecated(codes.CHECKPOINT_ARGUMENT, ", ".join(names))
