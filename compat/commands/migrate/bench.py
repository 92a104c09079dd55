"""The scratch folder of a proof, and the runs that are made in it."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from compat.commands.migrate import scratch
from compat.commands.migrate.attempts import ON_ITS_RELEASE, ON_LIGHTNING_2, Attempt, attempt
from compat.commands.migrate.proof_options import Program
from compat.commands.migrate.report import say
from compat.detection.installed import installation_folder
from compat.environment.folder import FOLDER, find_environment, is_in_an_environment, python_in, way_out
from compat.errors import UsageError
from compat.io.paths import shown
from compat.launch import project_options
from compat.releases import Release
from compat.tools.analysis import Source
from compat.tools.migrate import Plan
from compat.traces.proof.mirror import Mirror
from compat.traces.proof.orders import Orders
from compat.traces.proof.resuming import CHECKPOINT

_HOSTED_LOGGER = re.compile(r"(?i:wandb|comet|neptune|mlflow|clearml)|TrainsLogger|(import|from) trains\b")

# These patches give other random numbers from one seed, or another decoder's rounding, and no rewrite could. A
# recording takes charge of chance in any case, so the old side goes without them.
_STREAMS = (
    "transform_draws",
    "truncated_normal",
    "multinomial",
    "random_draws",
    "shuffle_order",
    "dropout",
    "pillow_jpeg",
)


class Bench:
    def __init__(
        self, program: Program, options: argparse.Namespace, release: Release, project: Path, sources: Sequence[Source]
    ) -> None:
        self._program, self._project, self._steps = program, _real(project), options.steps
        self._old_python = _python_for(program.file, options.no_setup)
        self._new_python = _interpreter(options.python) if options.python else self._old_python
        self._code = {_real(each.path): each.data for each in sources}
        if program.file.is_file() and program.file.is_relative_to(Path.cwd()) and not installation_folder(program.file):
            self._code.setdefault(program.file, program.file.read_bytes())
        hosts = any(_HOSTED_LOGGER.search(each.text) for each in sources)
        hosts = hosts or project_options.asks_for_local_loggers(program.file)
        self.options: dict[str, Any] = {
            "release": release.version,
            "named_release": options.release,
            "devices": 1,
            "without_patches": [*_streams_in(sources), *options.accept_drift],
            "drift": not options.no_drift,
            "local_loggers": options.local_loggers or (hosts and not options.hosted_loggers),
            **{name: getattr(options, name) for name in ("no_setup", "torch", "accelerator", "precision")},
            **{name: getattr(options, name) for name in ("trust_checkpoints", "plain_ddp")},
        }
        self._old_answers: dict[str, Any] = {}
        self.folder = _real(Path(tempfile.mkdtemp(prefix="lightning-compat-proof-")))
        self._mirror = Mirror(str(self.folder / "copy"))

    def run(
        self,
        name: str,
        doing: str,
        result: Plan | None = None,
        *,
        steps: int | None = None,
        limit: int | None = None,
        resumes: Attempt | None = None,
        **options: Any,
    ) -> Attempt:
        """Run the old code, or else `result`'s, in a fresh copy. It is expected to make `steps`, and ends at `limit`.

        With `lacks_patches` among the `options`, Lightning 2 runs with all the other drift patches.
        """
        linked = self._fill(
            {} if result is None else {_real(new.path): new.data for new in (*result.changes.values(), *result.created)}
        )
        folder = self.folder / name
        scratch.remove(folder)
        words, is_module, _ = self._program
        limit, earlier = limit or self._steps, None if resumes is None else resumes.orders.folder
        if "lacks_patches" in options:
            options |= {name: self._old_answers[name] for name in ("pins", "imitated_torch")}
        orders = Orders(str(folder), self._mirror.tree, words, is_module, limit, self.options | options, earlier)
        is_new = result is not None and result.is_switched
        side = (self._new_python, ON_LIGHTNING_2) if is_new else (self._old_python, ON_ITS_RELEASE)
        try:
            done = attempt(*side, orders, doing, steps or limit)
        finally:
            for path, _ in sorted(set(linked.items()) - set(scratch.states_of(linked).items())):
                say(
                    f"warning: {shown(Path(path))} was too large to copy, and has changed during the run. If the "
                    "script writes it through a compiled library such as HDF5, that change cannot be undone."
                )
        if not is_new and not done.has_failed:
            self._old_answers = done.answers
        return done

    def _fill(self, changed: Mapping[Path, bytes]) -> dict[str, tuple[int, int] | None]:
        """The states of the files that are links in the copy."""
        try:
            return scratch.states_of(scratch.fill(self._mirror, self._project, {**self._code, **changed}))
        except OSError as error:
            raise UsageError(
                f"the project cannot be copied to {self.folder}: {error.strerror}. Set TMPDIR to a folder with room."
            ) from None

    def clear(self, *, keeps_evidence: bool) -> None:
        """The evidence is each run's output and trace."""
        scratch.remove(self._mirror.tree)
        for checkpoint in self.folder.glob(f"*/{CHECKPOINT}"):
            checkpoint.unlink()
        if not keeps_evidence:
            scratch.remove(self.folder)


def _streams_in(sources: Sequence[Source]) -> list[str]:
    texts = [each.text for each in sources if not each.is_yaml]
    calls_old_jitter = any("ColorJitter.get_params" in text for text in texts)  # which only its patch can serve
    return [name for name in _STREAMS if not (name == "transform_draws" and calls_old_jitter)]


def _python_for(start: Path, no_setup: bool) -> str:
    environment = None if no_setup or is_in_an_environment() else find_environment(start)
    if environment is None:
        return sys.executable
    if fault := environment.fault():
        raise UsageError(f"{shown(environment.root / FOLDER)} cannot be used: {fault}. {way_out(environment.root)}")
    return str(python_in(environment.path))


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _interpreter(name: str) -> str:
    if (found := shutil.which(name)) is None:
        raise UsageError(f"--python {name} cannot be run. Name an interpreter that has Lightning 2.")
    return os.path.abspath(found)
