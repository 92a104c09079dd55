"""The part of `migrate`'s command line that is about `--prove`."""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import NamedTuple

from compat.commands import run, verify
from compat.commands.arguments import count
from compat.drift import PATCHES
from compat.errors import UsageError
from compat.launch.shell import is_shell_script

_EXAMPLE = "lightning-compat migrate --write --prove -- train.py ARGS"


class Program(NamedTuple):
    words: list[str]  # the script or the module, and then its arguments
    is_module: bool
    file: Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("proving", f"For example: {_EXAMPLE}")
    group.add_argument(
        "--prove",
        action="store_true",
        help="run the script after -- before and after the migration, and accept that only if it trains the same",
    )
    _add_details(group)


def _add_details(group: argparse._ActionsContainer) -> None:
    group.add_argument("--steps", type=count(1), metavar="N", help="stop each run after N training batches")
    verify.add_tolerances(group)
    group.add_argument(
        "--accept-drift",
        action="append",
        default=[],
        type=_patch,
        metavar="PATCH",
        help="run the old code without that drift patch, as the migrated code will; repeatable",
    )
    group.add_argument("--python", metavar="EXE", help="run the migrated code in that interpreter")
    group.add_argument("--hosted-loggers", action="store_true", help="let W&B and its kin use their real clients")
    run.add_surroundings(group)


def _patch(name: str) -> str:
    if name not in PATCHES:
        raise argparse.ArgumentTypeError(f"there is no drift patch {name!r}. A proof that fails names the one to give")
    return name


def without_program(arguments: list[str]) -> list[str]:
    """argparse would take the script's words for paths."""
    ends = [position for position, word in enumerate(arguments) if word in ("--", "-m")]
    return arguments[: ends[0]] if ends and "--prove" in arguments[: ends[0]] else arguments


def program_of(options: argparse.Namespace) -> Program | None:
    """None without `--prove`."""
    if not options.prove:
        _refuse_details(options)
        return None
    words = options.command_line[len(without_program(options.command_line)) :]
    words = words[words[:1] == ["--"] :]
    words = words[bool(words and re.fullmatch(r"python[\d.]*", words[0])) :]
    is_module = words[:1] == ["-m"]
    if not (words := words[is_module:]):
        raise UsageError(f"--prove needs the command that trains, after `--`: {_EXAMPLE}")
    if not is_module and is_shell_script(words[0]):
        raise UsageError(f"--prove follows one Python process. Name the Python script that {words[0]!r} starts.")
    if options.devices not in (None, 1):
        raise UsageError("--prove follows one process, so it always trains on one device. Leave out --devices.")
    if options.local_loggers and options.hosted_loggers:
        raise UsageError("--local-loggers and --hosted-loggers contradict each other. Drop one.")
    return Program(words, is_module, run.program_file(words[0], is_module=is_module))


def _refuse_details(options: argparse.Namespace) -> None:
    details = argparse.ArgumentParser()
    _add_details(details)
    for name, default in vars(details.parse_args([])).items():
        if getattr(options, name) != default:
            raise UsageError(f"--{name.replace('_', '-')} is an option of --prove, as in: {_EXAMPLE}")
