"""`lightning-compat record`."""

from __future__ import annotations

import argparse
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from compat.commands import run
from compat.commands.arguments import count
from compat.drift.patching import Changes
from compat.errors import UsageError
from compat.launch.install import uninstall
from compat.launch.script import run_as_main
from compat.launch.shell import is_shell_script
from compat.registry import lookup
from compat.traces import TraceError, observer
from compat.traces.observer.recorder import recorded
from compat.traces.proof.one_device import confine_stock_trainer

_STANDALONE = Path(observer.__file__).with_name("standalone.py")
_ONLY_THROUGH_US = ("release", "strict", "trust_checkpoints", "no_drift", "torch", "plain_ddp", "local_loggers")
_HARDWARE = ("accelerator", "devices", "precision")
_STILL_OLD = (
    "the script imports pytorch_lightning, which under --native is Lightning 2. If it still uses the old API, "
    "finish `lightning-compat migrate`, or drop --native to record it on its own release"
)
_SIGNALLED = 128  # a shell's status for a process that a signal ended, less the signal's number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="TRACE", help="the file to write")
    parser.add_argument("--native", action="store_true", help="run on whatever Lightning is installed")
    parser.add_argument("--python", metavar="EXE", help="run natively in that interpreter (3.8 or newer)")
    parser.add_argument("--steps", type=count(1), metavar="N", help="stop after N training batches")
    parser.add_argument("--keep-files", action="store_true", help="keep the new checkpoints and logs that it writes")
    run.add_arguments(parser)
    parser.usage = "%(prog)s -o TRACE [OPTIONS] (SCRIPT | -m MODULE) [ARGS ...]"


def main(options: argparse.Namespace) -> int:
    words = run.program_of(options, "record", "lightning-compat record -o before.trace train.py")
    if options.module is None and is_shell_script(words[0]):
        raise UsageError(f"record follows one Python process. Name the Python script that {words[0]!r} starts.")
    if options.native or options.python:
        _refuse_options_of_run(options)
        uninstall()  # a parent process may have passed its release on
    if not options.python:
        run.enter_environment(words[0], options)
    elif options.module is None and not os.path.exists(words[0]):
        raise UsageError(f"there is no script {words[0]!r} in {os.getcwd()}. Give its path, or -m and a module's name.")

    status = _record_in_other_python(options, words) if options.python else _record_here(options, words)
    said = f"the script failed, so {options.output} was not written" if status else f"recorded {options.output}"
    print(f"lightning-compat: {said}", file=sys.__stderr__)
    if status and not options.python and options.native and "pytorch_lightning" in sys.modules:
        print(f"lightning-compat: {_STILL_OLD}", file=sys.__stderr__)
    return status


def _refuse_options_of_run(options: argparse.Namespace) -> None:
    for name in _ONLY_THROUGH_US + _HARDWARE * bool(options.python):
        if getattr(options, name):
            option, native = f"--{name.replace('_', '-')}", "--python" if options.python else "--native"
            raise UsageError(f"{native} runs the Lightning that is installed, so {option} cannot apply. Drop one.")
    if options.devices not in (None, 1):
        raise UsageError("a recording follows one process, so under --native --devices can only be 1.")


@contextmanager
def _hardware_of(options: argparse.Namespace) -> Iterator[None]:
    """With any of these options, Lightning 2 trains on one device."""
    changes = Changes()
    if any(getattr(options, name) for name in _HARDWARE):
        confine_stock_trainer(changes, [], options.accelerator, options.precision)
    if options.accelerator == "cpu":
        changes.when_imported(["torch"], lambda _: lookup("keep_on_cpu")(changes))
    try:
        yield
    finally:
        changes.undo()


def _record_here(options: argparse.Namespace, words: list[str]) -> int:
    is_the_program = options.command_line == sys.argv[1:]  # loggers and ranks still write as the process ends
    try:
        with recorded(options.output, options.steps, keeps_new=options.keep_files, until_exit=is_the_program):
            if options.native:
                with _hardware_of(options):
                    status = run_as_main(words[0], words[1:], is_module=options.module is not None)
            else:
                status = run.main(options)
            if status:
                raise SystemExit(status)
    except TraceError as error:
        raise UsageError(str(error)) from None
    except SystemExit as stop:
        if not isinstance(stop.code, int | None):  # a message, which Python prints
            raise
        return stop.code or 0
    return 0


def _record_in_other_python(options: argparse.Namespace, words: list[str]) -> int:
    kind = "script" if options.module is None else "module"
    new_files = "keep" if options.keep_files else "remove"
    command = [options.python, str(_STANDALONE), options.output, str(options.steps or 0), new_files, kind, *words]
    earlier = _identity(options.output)
    try:
        child = subprocess.Popen(command)
    except OSError as error:
        raise UsageError(f"--python {options.python} cannot be run: {error.strerror}. Name an interpreter.") from None
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the child too, and it has to tidy up
    try:
        status = child.wait()
    finally:
        signal.signal(signal.SIGINT, usual)
    if status == 0 and _identity(options.output) == earlier:
        raise UsageError(
            f"{options.python} ended without writing a trace. It must be Python, and the script must not call os._exit."
        )
    return _SIGNALLED - status if status < 0 else status


def _identity(path: str) -> tuple[int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns
