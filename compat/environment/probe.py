"""Importing a new environment's libraries, to see whether they work on this Python and beside each other.

As a program, this runs in that environment and writes a line of JSON before and after each import.
"""

from __future__ import annotations

import json
import subprocess
import sys
import traceback
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

_MAX_SECONDS = 600


@dataclass(frozen=True)
class Failure:
    module: str
    error: str
    files: list[str]  # those on the stack, the innermost first
    absent: str | None = None  # the module that was not found


def failing_imports(python: Path, settings: dict[str, str], modules: Sequence[str], scratch: Path) -> list[Failure]:
    """`settings` are the arguments of `compat.install`."""
    record = scratch / "imports.jsonl"
    record.write_text("")
    command = [str(python), "-I", "-m", __name__, str(record), json.dumps(settings), *modules]
    try:
        said = subprocess.run(command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True, timeout=_MAX_SECONDS)
        ending = f"Python ended with status {said.returncode}: {said.stderr.decode(errors='replace')[-300:].strip()}"
    except subprocess.TimeoutExpired:
        ending = f"the import took more than {_MAX_SECONDS} seconds"
    outcomes = dict(map(json.loads, record.read_text().splitlines())) or {modules[0]: None}
    failures = [Failure(module, *outcome) for module, outcome in outcomes.items() if outcome]
    last, outcome = outcomes.popitem()
    if outcome is None:  # this import ended the process
        rest = modules[len(outcomes) + 1 :]
        failures += [Failure(last, ending, []), *(failing_imports(python, settings, rest, scratch) if rest else ())]
    return failures


def _main(record: str, settings: str, *modules: str) -> None:
    import_module("compat").install(**json.loads(settings))
    with open(record, "w", buffering=1) as file:
        for module in modules:
            print(json.dumps([module, None]), file=file)
            outcome: list[object] = []
            try:
                import_module(module)
            except (Exception, SystemExit) as error:
                first_line = f"{type(error).__name__}: {error}".strip().partition("\n")[0]
                frames = traceback.extract_tb((error.__cause__ or error).__traceback__)
                outcome = [first_line, [frame.filename for frame in reversed(frames)]]
                outcome.append(error.name if isinstance(error, ModuleNotFoundError) else None)
            print(json.dumps([module, outcome]), file=file)


if __name__ == "__main__":
    _main(*sys.argv[1:])
