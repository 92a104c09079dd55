"""`lightning-compat setup`."""

from __future__ import annotations

import argparse
import errno
import hashlib
import os
import re
import signal
import sys
import tempfile
from pathlib import Path

from packaging.utils import canonicalize_name

from compat import __version__
from compat.detection import choose_release, other_pins
from compat.detection.reading import Reader
from compat.environment import table
from compat.environment.building import Builder, borrow_for_imports
from compat.environment.folder import FOLDER, Environment, digests, is_in_an_environment, read_environment, staging
from compat.environment.host import Host
from compat.environment.lock import LOCK, Lock, read_lock
from compat.environment.needs import Needs, read_needs, top_of_project
from compat.environment.period import period_of
from compat.environment.plan import Plan, Planner
from compat.environment.uv import Uv
from compat.errors import UsageError
from compat.io.paths import shown
from compat.releases.libraries.torch import torch_behaviour
from compat.tools.output import print_result

_INTERRUPTED = 130
_MUST_IMPORT = ("compat.legacy.trainer", "compat.legacy.loggers.tensorboard")
_UNCHANGED = "Nothing was changed."
_DRY_RUN = "This was a dry run. A real setup also imports each library, and takes a later version of one that fails."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", default=".", metavar="PATH", help="the project's folder (default: this one)")
    parser.add_argument("--dry-run", action="store_true", help="print the versions that would be installed, and stop")
    parser.add_argument(
        "--release", metavar="X", help="the Lightning release, such as 0.9.0 (default: the project's pin)"
    )
    parser.add_argument(
        "--with",
        dest="additions",
        action="append",
        default=[],
        metavar="LIBRARY",
        help="add a library or override the project's version of it, as in --with einops==0.3.0",
    )
    parser.add_argument(
        "--lock", type=Path, metavar="FILE", help="take the versions from a lock.txt of an earlier setup"
    )
    parser.add_argument(
        "--trust-project",
        action="store_true",
        help="install from the URLs and package indexes that the project names, and run its setup.py",
    )


def main(options: argparse.Namespace) -> int:
    root = Path(os.path.realpath(options.path))
    if not root.is_dir():
        raise UsageError(f"there is no folder {options.path!r}. Name the top folder of the project.")
    if is_in_an_environment():
        raise UsageError(
            "this Python belongs to an environment that setup built. "
            "Run setup from the Python in which you installed lightning-compat."
        )
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory(prefix="lightning-compat-") as scratch:
            return _set_up(top_of_project(root, Reader()), Path(scratch), options)
    except KeyboardInterrupt:
        _progress(f"lightning-compat: setup was interrupted. {_UNCHANGED}")
        return _INTERRUPTED
    except UsageError as error:
        raise UsageError(table.masked(f"{error} {_UNCHANGED}")) from None
    except OSError as error:
        remedy = "Free some space" if error.errno in (errno.ENOSPC, errno.EDQUOT) else "Check its permissions"
        raise UsageError(f"{error.filename or root}: {error.strerror}. {remedy}. {_UNCHANGED}") from None
    finally:
        signal.signal(signal.SIGTERM, usual)


def _set_up(root: Path, scratch: Path, options: argparse.Namespace) -> int:
    reader, host = Reader(), Host()
    own_lock = root / FOLDER / LOCK
    lock = read_lock(options.lock or own_lock) if options.lock or own_lock.is_file() else None
    additions = _latest_for_each([*(lock.additions if lock else ()), *options.additions])
    needs = read_needs(root, reader, additions, follows_urls=options.trust_project)
    if not (needs.libraries or needs.located or needs.imports.places):
        raise UsageError(
            f"{shown(root)} lists no libraries, and has no code that imports any. Name a project's folder."
        )
    choice = choose_release(options.release, root)
    release = choice.release
    pins = other_pins(release, root, release_is_guess=choice.is_guess, freeze=choice.freeze)
    torch = pins.torch or torch_behaviour(release).version
    period = period_of(root, release)
    _progress(f"lightning-compat: {choice.headline}")
    _progress(f"Libraries are chosen as of {period.day}, {period.source}")
    for note in dict.fromkeys([*choice.notes, *reader.notes, *_not_followed(needs, options.trust_project)]):
        _progress(note)

    made_for = f"{release.version}-py{sys.version_info.major}.{sys.version_info.minor}-{needs.digest}"
    if lock and lock.made_for != made_for:
        if options.lock:
            _progress(f"{shown(options.lock)} was made for other requirements or another Python, and is used even so")
        else:
            lock = None
    files = digests(root, needs.files)
    state = [__version__, sys.version, made_for, options.trust_project, files, sorted(needs.imports.places), torch]
    state += [sorted((name, each.version) for name, each in host.installed.items()), list(map(shown, needs.folders))]
    inputs = hashlib.sha256(repr(state).encode()).hexdigest()
    if not options.lock and lock and (earlier := _still_good(root, inputs)):
        return _report(earlier.rows, earlier.missing, f"Nothing has changed since {shown(root / FOLDER)} was built.")

    indexes = [word for entry in needs.index_options for word in entry.index_option or ()]
    uv = Uv(scratch, indexes if options.trust_project else [], _progress)
    planner = Planner(needs, host, period, torch_behaviour(release, torch), lock, uv)
    plan = planner.plan()
    for name in map(_name_in, options.additions):
        if name in plan.past.unknown:
            raise UsageError(
                f"--with {name} cannot be installed: {plan.past.unknown[name]}. Check its spelling and version."
            )
    if options.dry_run:
        borrow_for_imports(plan, set(), trusts_project=options.trust_project)
        rows = table.rows_of(plan, release.version, torch, planner.has_wheel)
        return _report(rows, _missing(plan), f"{_DRY_RUN} {_UNCHANGED}")

    with staging(root) as path:
        settings = {"release": release.version, "torch": torch}
        builder = Builder(path, planner, uv, settings, _MUST_IMPORT, options.trust_project)
        plan, links = builder.build(plan)
        rows = table.rows_of(plan, release.version, torch, planner.has_wheel)
        host_prefix = os.path.realpath(sys.prefix)
        versions = plan.versions | plan.for_torch
        additions = [each for each in additions if _name_in(each) not in plan.missing]
        Lock(made_for, versions, plan.solution.sources, plan.originals, additions).write(own_lock)
        originals = {name: str(version) for name, version in plan.originals.items()}
        Environment(root, path.name, host_prefix, links, files, inputs, rows, _missing(plan), originals).save()
    where = shown(root / FOLDER)
    ending = f"`lightning-compat run` now uses these libraries. {where}/{LOCK} lists every installed version."
    return _report(rows, _missing(plan), ending)


def _missing(plan: Plan) -> list[str]:
    return sorted(map(table.masked, plan.missing))


def _latest_for_each(requirements: list[str]) -> list[str]:
    return list({_name_in(each): " ".join(each.split()) for each in requirements}.values())


def _name_in(requirement: str) -> str:
    return canonicalize_name(re.split(r"[^\w.-]", requirement.strip())[0])


def _still_good(root: Path, inputs: str) -> Environment | None:
    try:
        earlier = read_environment(root)
    except UsageError:  # a damaged environment is simply built again
        return None
    return earlier if earlier and earlier.inputs == inputs and earlier.fault() is None else None


def _not_followed(needs: Needs, is_trusted: bool) -> list[str]:
    if is_trusted:
        return []
    notes = [
        f"{each.place} says {' '.join(each.index_option or ())}, which is followed only with --trust-project"
        for each in needs.index_options
    ]
    notes += [
        f"{shown(folder / 'setup.py')} is run only with --trust-project, but the code beside it can be imported"
        for folder in needs.folders
        if (folder / "setup.py").is_file()
    ]
    return notes


def _report(rows: list[list[str]], missing: list[str], ending: str) -> int:
    print_result(f"{table.formatted(rows)}\n\n{ending}")
    if missing:
        is_at_a_url = any(row[0] in missing and "--trust-project" in row[-1] for row in rows)
        option = "--trust-project to follow the project's URLs" if is_at_a_url else "`--with NAME==VERSION`"
        print_result(
            f"Not ready: {', '.join(missing)}. The table says why. Code that needs none of these libraries will run. "
            f"To get one, run setup again with {option}, or install it in your own environment and run setup again."
        )
    return 1 if missing else 0


def _progress(text: str) -> None:
    print(table.masked(text), file=sys.stderr, flush=True)
