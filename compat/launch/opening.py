"""What is found out about a project before its code runs, and the first lines that say so."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TextIO

from compat.detection import OtherPins, choose_release, other_pins
from compat.diagnostics import is_rank_zero
from compat.environment.folder import FOLDER, find_environment, python_in, setup_command
from compat.io.paths import shown
from compat.releases.libraries.torch import torch_behaviour


@dataclass(frozen=True)
class Opening:
    release: str
    pins: OtherPins
    headline: list[str]  # the release first, then the torch and the libraries where there is something to say
    notes: list[str]
    fitting: tuple[str, ...]  # the releases that would do as well, where it is a guess or comes from a range
    is_news: bool  # it says more than the caller asked for

    @property
    def lines(self) -> list[str]:
        return [", ".join(self.headline), *self.notes]


def open_project(start: Path, release: str | None, options: Mapping[str, Any], *, is_run: bool) -> Opening:
    """Look at the project around `start`, the script or the current folder.

    `run` has already chosen the environment.
    """
    choice = choose_release(release, start)
    pins = other_pins(choice.release, start, release_is_guess=choice.is_guess, freeze=choice.freeze)
    headline = [choice.headline if is_run or release is None else f"Lightning {choice.release.version}"]
    notes = list(choice.notes)
    finds_torch = not options.get("torch") and options.get("drift") is not False
    if pins.torch and finds_torch:
        headline.append(f"imitating torch {pins.torch} ({pins.source})")
        notes += pins.notes
    if pins.unified:
        notes.append(
            "the project pins `lightning`, so `import lightning` in the project's own code gives this release too"
        )
    environment = None if options.get("no_setup") else find_environment(start)
    if environment and environment.is_entered:
        headline.append(f"with the libraries that setup put in {shown(environment.root / FOLDER)}")
        pins = replace(pins, libraries=environment.originals | pins.libraries)
        again = f"run `{setup_command(environment.root)}` again"
        notes += [f"{name} has changed since then, so {again}" for name in environment.changed_files()]
    elif environment and not is_run:
        notes.append(
            "this Python does not have the libraries that setup chose for the project. "
            f"Use `lightning-compat run`, or {shown(python_in(environment.path))}"
        )
    is_news = release is None or len(headline) > 1 or bool(notes)
    if finds_torch and not pins.torch:
        headline.insert(1, f"imitating torch {torch_behaviour(choice.release).version} (the default)")
    return Opening(choice.release.version, pins, headline, notes, choice.fitting, is_news)


def say(lines: Sequence[str], stream: TextIO | None) -> None:
    if is_rank_zero() and stream is not None and not stream.closed:
        print("lightning-compat: " + "\n".join(lines), file=stream)
