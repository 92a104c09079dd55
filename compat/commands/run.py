"""`lightning-compat run`."""

from __future__ import annotations

import argparse
import glob
import os
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TextIO

from compat.commands.arguments import count, precision
from compat.diagnostics import summary
from compat.environment.folder import enter, find_environment, is_in_an_environment
from compat.errors import UsageError
from compat.launch import project_options
from compat.launch.install import ACCELERATORS, PRECISIONS, current_release, install_with
from compat.launch.library_numbers import mention_changed_numbers
from compat.launch.opening import open_project, say
from compat.launch.script import run_as_main
from compat.launch.shell import is_shell_script, run_in_shell
from compat.launch.verdict import closing_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] (SCRIPT | -m MODULE) [ARGS ...]"
    parser.add_argument(
        "--release", metavar="X", help="the Lightning version, such as 0.9.0 (default: the one that the project pins)"
    )
    parser.add_argument("--strict", action="store_true", help="make each legacy warning an error")
    add_surroundings(parser)
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as `python -m` does")
    parser.add_argument("script", nargs=argparse.REMAINDER, metavar="SCRIPT", help="the script, then its own arguments")


def add_surroundings(parser: argparse._ActionsContainer) -> None:
    """Add the options for the script's hardware, libraries, checkpoints and loggers."""
    parser.add_argument("--trust-checkpoints", action="store_true", help="let checkpoints run code as they load")
    drift = parser.add_mutually_exclusive_group()
    drift.add_argument("--no-drift", action="store_true", help="leave Python, NumPy and torch as they are today")
    drift.add_argument("--torch", metavar="X", help="imitate this version of torch (default: the project's pin)")
    parser.add_argument("--no-setup", action="store_true", help="use your own libraries, not those that setup chose")
    parser.add_argument(
        "--accelerator", choices=ACCELERATORS, help="train on this device, whatever the script asks for"
    )
    devices = count(1, ". CUDA_VISIBLE_DEVICES picks the GPUs")
    parser.add_argument("--devices", type=devices, metavar="N", help="use N replicas or ranks (changes the numbers)")
    parser.add_argument(
        "--precision",
        type=precision(PRECISIONS),
        choices=PRECISIONS,
        help="train in this precision; Lightning 2's spellings, such as 16-mixed, work too",
    )
    parser.add_argument("--plain-ddp", action="store_true", help="use DDP in place of DeepSpeed or full sharding")
    parser.add_argument(
        "--local-loggers",
        action="store_true",
        help="make W&B, Comet, Neptune, MLflow and ClearML log to a local folder",
    )


def main(options: argparse.Namespace) -> int:
    is_module = options.module is not None
    target, *arguments = program_of(options, "run", "lightning-compat run train.py")
    start = enter_environment(target, options)
    _undo_killed_recordings()
    chosen = {
        "strict": options.strict or None,  # None keeps what a parent process passed on
        "trust_checkpoints": options.trust_checkpoints or None,
        "plain_ddp": options.plain_ddp or None,
        "local_loggers": options.local_loggers or project_options.asks_for_local_loggers(start) or None,
        "drift": False if options.no_drift else None,
        **{name: getattr(options, name) for name in ("torch", "accelerator", "devices", "precision")},
    }
    stream = sys.stderr  # the script may replace it
    if not options.release and (version := current_release()):
        say([f"Lightning {version} (from the parent process)"], stream)
        install_with(version, chosen)
    else:
        opening = open_project(start, options.release, {**chosen, "no_setup": options.no_setup}, is_run=True)
        version = opening.release
        say([*opening.lines, *_unused_copy(start, is_module)], stream)
        install_with(version, chosen, opening.pins, opening.fitting)
    if not is_module and is_shell_script(target):
        run_in_shell(target, arguments)
    process = os.getpid()
    summary.promise()
    try:
        status = run_as_main(target, arguments, is_module=is_module)
    except SystemExit as stop:
        if not stop.code and os.getpid() == process:
            _summarise(current_release() or version, stream)
        raise
    if status == 0 and os.getpid() == process:  # after a failure, the error stays the last thing on the screen
        _summarise(current_release() or version, stream)
    return status


def program_of(options: argparse.Namespace, command: str, example: str) -> list[str]:
    """The script or the module, and then its arguments."""
    words = [*(options.module or ()), *options.script]
    if words[:1] == ["--"]:
        del words[0]
    if not words:
        raise UsageError(f"{command} needs a script, or -m and a module: {example}")
    return words


def enter_environment(target: str, options: argparse.Namespace) -> Path:
    """Start again in the environment that `setup` built, if there is one. The result is the program's file."""
    start = program_file(target, is_module=options.module is not None)
    if not options.no_setup and not is_in_an_environment() and (environment := find_environment(start)):
        enter(environment, options.command_line)
    return start


def program_file(target: str, *, is_module: bool) -> Path:
    return _module_place(target) if is_module else _script_place(target)


def _undo_killed_recordings() -> None:
    """Remove what a killed `record` left behind, so that the script cannot resume from its checkpoints."""
    if glob.glob(".lightning-compat-*"):  # most runs need not pay for the import
        from compat.traces.observer.undo import undo_abandoned

        undo_abandoned(os.curdir)


def _script_place(script: str) -> Path:
    if not os.path.exists(script):
        hint = "Give the path of a Python file or a shell script, or -m and a module's name"
        raise UsageError(f"there is no script {script!r} in {os.getcwd()}. {hint}.")
    if not os.access(script, os.R_OK):
        raise UsageError(f"the script {script!r} cannot be read. Check its permissions.")
    if script.endswith(".ipynb"):  # its JSON can be a valid expression, which would do nothing and succeed
        raise UsageError(f"{script!r} is a notebook. Make `import compat; compat.install()` its first cell instead.")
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


def _unused_copy(start: Path, is_module: bool) -> list[str]:
    folder = (Path.cwd() if is_module else start if start.is_dir() else start.parent) / "pytorch_lightning"
    if not os.path.isfile(folder / "__init__.py"):
        return []
    return [f"the project's own copy in {folder} is not used, so any changes that were made to it have no effect"]


def _summarise(version: str, stream: TextIO) -> None:
    mention_changed_numbers(at_once=False)
    if lines := closing_lines():
        with suppress(AttributeError, OSError, ValueError):  # the script may have closed or replaced it
            sys.stdout.flush()  # so that the summary comes last in a log of both streams
        say([f"summary of this run on Lightning {version}", *lines], stream)
