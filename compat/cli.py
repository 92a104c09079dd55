"""The `lightning-compat` program."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from compat import __version__
from compat.errors import UsageError
from compat.releases import UnknownRelease

_COMMANDS = {
    "setup": "install a project's other libraries, in the versions that its authors had, into .lightning-compat/",
    "run": "run a script unchanged, as the Lightning release that it was written for would",
    "check": "list the code that Lightning 2 would refuse, ignore or train differently",
    "explain": "explain one finding, or list what differs between two releases",
    "migrate": "rewrite code for Lightning 2, keeping its numbers",
    "record": "run a script and record its batches, losses, learning rates, weights and metrics",
    "verify": "compare two recorded runs, and name the first difference",
    "upgrade-checkpoint": "write a copy of an old checkpoint that Lightning 2 loads and resumes from",
    "trust": "allow a checkpoint that you did not write to run code as it loads, in all your later runs",
}
_USAGE_ERROR = 2


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    parser = argparse.ArgumentParser(
        prog="lightning-compat", description="Run code written for old PyTorch Lightning on today's Python and torch."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    own = arguments
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, purpose in _COMMANDS.items():
        command = commands.add_parser(
            name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.", allow_abbrev=False
        )
        if arguments[:1] == [name]:  # each command pays only for its own imports
            module = import_module(f"compat.commands.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.set_defaults(main=module.main, command_line=arguments)
            own = getattr(module, "own_arguments", list)(arguments)  # without a command that it is to run
    options = parser.parse_args(own)
    try:
        return int(options.main(options))
    except (UsageError, UnknownRelease) as error:
        print(f"lightning-compat: error: {error}", file=sys.stderr)
        return _USAGE_ERROR
