"""A W&B run, in the folder that the client would have used: checkpoints may go there."""

from __future__ import annotations

import glob
import inspect
import os
import time
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import torch

from compat.diagnostics import warn_user
from compat.legacy.loggers.local.base import Recording, refuse
from compat.legacy.loggers.local.folder import RunFolder
from compat.legacy.loggers.local.wandb_config import Config, Summary
from compat.legacy.loggers.local.wandb_types import Artifact, Histogram
from compat.legacy.loggers.storage import at_exit
from compat.own_files import OwnFiles

DESCRIBED = ("id", "name", "project", "entity", "group", "job_type", "tags", "notes")


class Settings(SimpleNamespace):
    """W&B's settings for its processes and its connection. They have no effect here."""

    def update(self, settings: Any = None, **more: Any) -> None:
        vars(self).update(settings or {}, **more)


class Run(Recording):
    _KEPT = ("alert", "link_artifact", "mark_preempting")
    _IDLE = ("_label",)  # which transformers calls

    id: str
    name: str
    project: str
    entity: str
    sweep_id = None
    offline = True
    disabled = False
    mode = "offline"

    def __init__(self, folder: RunFolder, on_finish: Callable[[Run], None]) -> None:
        described = folder.description()
        vars(self).update({name: described.get(name) for name in DESCRIBED}, tags=tuple(described.get("tags") or ()))
        self._folder, self._on_finish = folder, on_finish
        self._attach_id = str(folder.path)  # by which a spawned rank finds the run
        self._step = 0
        self._open_step: int | None = None
        self._hooks: list[Any] = []
        self._artifacts: list[Artifact] = []
        self._saved: dict[str, str] = {}  # a pattern, and the folder that its files are named from
        self._sources: dict[str, list[str]] = {}  # the files that have been kept under each name
        self.dir = str(folder.files)
        self.url = folder.path.as_uri()
        self.resumed = folder.is_resumed
        self.start_time = time.time()
        self.starting_step = self.step
        self.config = Config(folder, folder.hparams())
        self.summary = Summary(folder, folder.summary())
        self._run_id = self.id
        self.settings = self._settings = Settings(
            mode=self.mode, run_id=self.id, run_url=self.url, files_dir=self.dir, sync_dir=str(folder.path)
        )

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("config", "summary") and name in vars(self):
            vars(self)[name].update(value)
            return
        super().__setattr__(name, value)
        if name in DESCRIBED:
            self._folder.describe(**{name: value})

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_hooks": [], "_artifacts": [], "_saved": {}}

    @property
    def step(self) -> int:
        """The step of the next row. Another process may have logged since this one did."""
        last = int(max((step for step, _ in self._folder.latest().values()), default=-1))
        return max(self._step, last if last == self._open_step else last + 1)

    @property
    def path(self) -> str:
        return f"{self.entity}/{self.project}/{self.id}"

    def project_name(self) -> str:
        return self.project

    def get_url(self) -> str:
        return self.url

    get_project_url = get_url

    def log(self, data: Any = None, step: Any = None, commit: bool | None = None, sync: Any = None, **old: Any) -> None:
        """A row for a step that has passed, which W&B drops, is kept under that step."""
        values, current = dict(_flattened(old.get("row", data) or {})), self.step
        at = current if step is None else int(step)
        self._folder.log(values, at)
        self.summary._follow(values)
        if at >= current:
            is_done = step is None if commit is None else commit
            self._step, self._open_step = (at + 1, None) if is_done else (at, at)

    def define_metric(
        self,
        name: str,
        step_metric: Any = None,
        step_sync: Any = None,
        hidden: Any = None,
        summary: Any = None,
        goal: Any = None,
        **options: Any,
    ) -> None:
        given = {"step_metric": step_metric, "step_sync": step_sync, "hidden": hidden, "summary": summary, "goal": goal}
        self._folder.keep_options("define_metric", name, **given, **options)
        if summary:
            self.summary._define(name, summary, goal)

    def watch(
        self, models: Any, criterion: Any = None, log: str | None = "gradients", log_freq: int = 1000, **options: Any
    ) -> None:
        """Log a histogram of each parameter that trains, or of its gradient, in every `log_freq`th backward pass."""
        for index, model in enumerate(models if isinstance(models, list | tuple) else [models]):
            for name, parameter in model.named_parameters(prefix=f"graph_{index}" if index else ""):
                if log and log_freq and parameter.requires_grad and not torch.nn.parameter.is_lazy(parameter):
                    hook = partial(self._observe, name, parameter, log, log_freq, [0])
                    self._hooks.append(parameter.register_hook(torch.utils.hooks.unserializable_hook(hook)))

    def unwatch(self, models: Any = None) -> None:
        while self._hooks:
            self._hooks.pop().remove()

    def save(self, glob_str: Any = None, base_path: Any = None, policy: str = "live") -> list[str]:
        """The files are copied now, and again as the run ends, since they may not be written yet."""
        if glob_str is None:
            return []
        pattern = os.path.abspath(glob_str)
        base = os.path.abspath(base_path or (os.path.dirname(pattern) if os.path.isabs(glob_str) else "."))
        if not self._saved:
            at_exit(self._copy_saved)
        self._saved.pop(pattern, None)  # The latest call wins, also as the run ends.
        self._saved[pattern] = base
        return self._copy(pattern, base)

    def restore(self, name: str, run_path: str | None = None, replace: bool = False, root: Any = None) -> IO[str]:
        path = Path(root or self.dir, name)
        if run_path not in (None, self.path) or not path.is_file():
            refuse(f"Restoring {name!r}")
        return path.open()

    def log_code(self, root: Any = ".", name: Any = None, include_fn: Any = None, exclude_fn: Any = None) -> None:
        root = Path(os.path.abspath(root or "."))
        own = OwnFiles(root)
        for folder, folders, names in os.walk(root):
            folders[:] = [each for each in folders if each != "wandb" and not own.why_foreign(Path(folder, each))]
            for path in (os.path.join(folder, each) for each in names):
                is_wanted = _asks(include_fn, path, root) if include_fn else path.endswith(".py")
                if is_wanted and not (exclude_fn and _asks(exclude_fn, path, root)):
                    self._folder.keep_file(path, Path("code", os.path.relpath(path, root)))

    def log_artifact(
        self, artifact_or_path: Any, name: Any = None, type: Any = None, aliases: Any = None, **options: Any
    ) -> Artifact:
        artifact = artifact_or_path
        if not isinstance(artifact, Artifact):
            artifact = Artifact(name or os.path.basename(os.path.abspath(artifact_or_path)), type)
            (artifact.add_dir if os.path.isdir(artifact_or_path) else artifact.add_file)(artifact_or_path)
        artifact._keep_in(self._folder, [aliases] if isinstance(aliases, str) else aliases or ())
        self._artifacts.append(artifact)
        self._folder.keep_options("log_artifact", artifact.name, **options)
        return artifact

    def log_model(self, path: Any, name: Any = None, aliases: Any = None) -> None:
        self.log_artifact(path, name, "model", aliases)

    def use_artifact(self, artifact_or_name: Any, type: Any = None, aliases: Any = None, **options: Any) -> Artifact:
        """Only an `Artifact` object, or the name of one that this run has logged, can be used."""
        if isinstance(artifact_or_name, Artifact):
            return (
                artifact_or_name if artifact_or_name.version else self.log_artifact(artifact_or_name, aliases=aliases)
            )
        name, _, alias = artifact_or_name.rpartition("/")[2].partition(":")
        for artifact in reversed(self._artifacts):
            if artifact.name == name and (alias or "latest") in (artifact.version, *artifact.aliases):
                return artifact
        return refuse(f"The artifact {artifact_or_name!r}")

    def finish(self, exit_code: int | None = None, quiet: Any = None) -> None:
        self.unwatch()
        self._copy_saved()
        self._folder.describe(exit_code=exit_code or 0)
        self._on_finish(self)

    join = finish

    def __enter__(self) -> Run:
        return self

    def __exit__(self, kind: Any, *_: Any) -> None:
        self.finish(0 if kind is None else 1)

    def _copy_saved(self) -> None:
        saved, self._saved = self._saved, {}
        for pattern, base in saved.items():
            self._copy(pattern, base)

    def _copy(self, pattern: str, base: str) -> list[str]:
        found = [pattern] if os.path.exists(pattern) else glob.glob(pattern, recursive=True)
        outside = [path for path in found if not Path(path).is_relative_to(self._folder.path)]
        return [self._copy_file(path, os.path.relpath(path, base)) for path in outside]

    def _copy_file(self, path: str, name: str) -> str:
        sources = self._sources.setdefault(name, [])
        if path not in sources:
            if sources:
                warn_user(
                    f"wandb.save stores {path} as {name!r}, which overwrites its copy of {sources[-1]}. To keep both, "
                    "pass a `base_path` that holds both files."
                )
            sources.append(path)
        return str(self._folder.keep_file(path, name))

    def _observe(
        self, name: str, parameter: torch.Tensor, log: str, every: int, passes: list[int], gradient: torch.Tensor | None
    ) -> None:
        passes[0] += 1
        if passes[0] % every == 0 and gradient is not None:
            tensors = {"gradients": gradient.to_dense(), "parameters": parameter}
            chosen = {f"{kind}/{name}": each for kind, each in tensors.items() if log in (kind, "all")}
            self.log(
                {key: Histogram(each.abs() if each.is_complex() else each) for key, each in chosen.items()},
                commit=False,
            )


def _flattened(values: Mapping[Any, Any], start: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{start}{name}.")
        else:
            yield f"{start}{name}", value


def _asks(choose: Callable[..., bool], path: str, root: Path) -> bool:
    return choose(*(path, str(root))[: len(inspect.signature(choose).parameters)])
