"""The `lightning-compat` command."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from importlib.machinery import PathFinder
from pathlib import Path

from compat import __version__
from compat.launch.install import current_release, install
from compat.launch.script import run_as_main
from compat.releases import UnknownRelease
from compat.rules import is_rank_zero, summary

_USAGE_ERROR = 2


class _UsageError(Exception):
    pass


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return _run(options)
    except (_UsageError, UnknownRelease) as error:
        print(f"lightning-compat: error: {error}", file=sys.stderr)
        return _USAGE_ERROR


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lightning-compat", description="Run code written for old PyTorch Lightning on today's stack."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    run = commands.add_parser(
        "run",
        help="run a script on the release that it was written for",
        description="Run a script as `python` would, with `pytorch_lightning` served as the release it was written for.",
        usage="%(prog)s [OPTIONS] (SCRIPT | -m MODULE) [ARGS ...]",
        allow_abbrev=False,
    )
    run.add_argument("--release", metavar="X", help="such as 0.9.0 (default: the one that the project pins)")
    run.add_argument("--strict", action="store_true", help="make each legacy warning an error")
    run.add_argument("--trust-checkpoints", action="store_true", help="let checkpoints run code as they load")
    run.add_argument("--no-drift", action="store_true", help="leave Python, NumPy and torch as they are today")
    run.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as `python -m` does")
    run.add_argument("script", nargs=argparse.REMAINDER, metavar="SCRIPT", help="the script, then its own arguments")
    return parser


def _run(options: argparse.Namespace) -> int:
    from compat.releases.detection import choose_release  # slow enough to be felt in --help

    is_module = options.module is not None
    words = [*(options.module or ()), *options.script]
    if words[:1] == ["--"]:
        del words[0]
    if not words:
        raise _UsageError("run needs a script, or -m and a module: lightning-compat run train.py")
    target, *arguments = words
    start = _module_place(target) if is_module else _script_place(target)

    inherited = None if options.release else current_release()
    choice = choose_release(options.release or inherited, start)
    version = choice.release.version
    _say([f"Lightning {version} ({'from the parent process' if inherited else choice.source})", *choice.notes])
    install(version, strict=options.strict, trust_checkpoints=options.trust_checkpoints, drift=not options.no_drift)
    process = os.getpid()
    try:
        status = run_as_main(target, arguments, is_module=is_module)
    except SystemExit as stop:
        if not stop.code and os.getpid() == process:
            _summarise(version)
        raise
    if status == 0 and os.getpid() == process:  # after a failure, the error stays the last thing on the screen
        _summarise(version)
    return status


def _script_place(script: str) -> Path:
    if not os.path.exists(script):
        hint = "Give the path of a Python file, or -m and a module's name"
        raise _UsageError(f"there is no script {script!r} in {os.getcwd()}. {hint}.")
    if not os.access(script, os.R_OK):
        raise _UsageError(f"the script {script!r} cannot be read. Check its permissions.")
    return Path(script).resolve()


def _module_place(module: str) -> Path:
    """The module's file, found without importing its packages, which need the release to be installed first."""
    folders: list[str] = [os.getcwd(), *sys.path[1:]]
    place = Path.cwd()
    for part in module.split("."):
        spec = PathFinder.find_spec(part, folders)
        if spec is None:
            break
        place = Path(spec.origin) if spec.origin else place
        folders = [str(Path(spec.origin).parent)] if spec.origin else [os.path.join(each, part) for each in folders]
    return place


def _summarise(version: str) -> None:
    lines = summary.lines()
    if lines:
        _say([f"summary of this run on Lightning {version}", *lines])


def _say(lines: Sequence[str]) -> None:
    if is_rank_zero():
        print("lightning-compat: " + "\n".join(lines), file=sys.stderr)
