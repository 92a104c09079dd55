"""`lightning-compat upgrade-checkpoint`."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from compat.checkpoints.errors import UnreadableCheckpoint, UntrustedCheckpoint, gist
from compat.commands.arguments import count
from compat.errors import UsageError
from compat.io.paths import is_url
from compat.releases import find_release

if TYPE_CHECKING:
    from compat.checkpoints.upgrade.conversion import Upgraded


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, metric = parser.add_argument, "METRIC[:max]"
    add("old", metavar="OLD", help="a checkpoint of Lightning 0.4 to 1.9; this file is never changed")
    add("new", metavar="NEW", help="the checkpoint to write for Lightning 2")
    add("--trust-checkpoints", action="store_true", help="let OLD run code as it loads")
    add("--force", action="store_true", help="replace NEW if it exists")
    add("--release", metavar="X", help="the Lightning release that wrote OLD (default: inferred from the file)")
    add("--global-step", type=count(0), metavar="N", help="the optimizer steps made so far (default: inferred)")
    add("--step-schedulers", action="store_true", help="step each scheduler that was saved just before its step")
    add("--monitor", metavar=metric, help="ModelCheckpoint's monitor and mode (default: val_loss:min)")
    add("--early-stopping", metavar=metric, help="EarlyStopping's monitor and mode (default: as --monitor)")


def main(options: argparse.Namespace) -> int:
    old, new = _local(options.old), _local(options.new)
    _check_paths(old, new, force=options.force)
    upgraded = _upgraded(old, new, options)
    _write(upgraded.checkpoint, new)
    for note in upgraded.notes:
        print(f"lightning-compat: {note}", file=sys.stderr)
    print(f"Wrote {new}. {upgraded.outcome}")
    return 0


def _local(path: str) -> Path:
    if is_url(path):
        raise UsageError(f"{path} is a URL, and upgrade-checkpoint takes only local paths. Upgrade a local copy.")
    return Path(os.path.expanduser(path))


def _check_paths(old: Path, new: Path, *, force: bool) -> None:
    if not os.path.isfile(old):
        raise UsageError(
            f"{old} is {'not a file' if os.path.exists(old) else 'not there'}. Give the path of a checkpoint."
        )
    target = os.path.realpath(new)  # where the write would go, even through a folder that does not exist yet
    if not os.path.exists(target):
        return
    if os.path.samefile(old, target):
        raise UsageError(f"{new} is the same file as {old}, which is never overwritten. Give NEW another name.")
    if not os.path.isfile(target):
        raise UsageError(f"{new} is a folder or a device. Give the name of the file to write.")
    if os.path.getsize(target) and not force:
        raise UsageError(f"{new} already exists. Give NEW another name, or add --force to replace it.")


def _upgraded(old: Path, new: Path, options: argparse.Namespace) -> Upgraded:
    release = find_release(options.release) if options.release else None
    from compat.checkpoints.upgrade.callbacks import Monitor, Monitors  # imports torch, which --help does not need
    from compat.checkpoints.upgrade.conversion import Choices, upgrade

    monitors = Monitors(*(text and Monitor.parse(text) for text in (options.monitor, options.early_stopping)))
    choices = Choices(release, options.global_step, options.step_schedulers, monitors)
    checkpoint = _read(old, trust=options.trust_checkpoints)
    try:
        return upgrade(checkpoint, choices, old, new)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise UsageError(
            f"{old} is not laid out as Lightning's checkpoints are ({gist(error)}). "
            "Read what you need of it with compat.load_checkpoint."
        ) from None


def _read(old: Path, *, trust: bool) -> dict[str, Any]:
    from compat.checkpoints.loading import load_checkpoint

    try:
        checkpoint = load_checkpoint(old, "cpu", trust=trust)
    except (UnreadableCheckpoint, UntrustedCheckpoint, OSError) as error:
        raise UsageError(str(error)) from None
    except Exception as error:
        advice = "If the file holds objects of the project's classes, run this command with PYTHONPATH=path/to/project"
        raise UsageError(f"unpickling {old} failed ({gist(error)}). {advice}.") from None
    if "state_dict" not in checkpoint:
        raise UsageError(
            f"{old} has no `state_dict`, so it is not a Lightning checkpoint. "
            "If it holds bare weights, load them with model.load_state_dict(compat.load_checkpoint(path))."
        )
    return checkpoint


def _write(checkpoint: dict[str, Any], new: Path) -> None:
    from compat.checkpoints.writing import write_checkpoint

    try:
        write_checkpoint(checkpoint, new)
    except (OSError, RuntimeError) as error:  # torch reports a full disk as the latter
        raise UsageError(f"{new} could not be written ({gist(error)}). Check its folder and the disk.") from None
