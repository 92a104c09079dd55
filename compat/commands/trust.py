"""`lightning-compat trust`."""

from __future__ import annotations

import argparse
import sys

from compat.checkpoints import sources, trust

_UNREADABLE = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a checkpoint's path or URL; only its hash is stored")
    parser.add_argument("--forget", action="store_true", help="stop trusting these files")


def main(options: argparse.Namespace) -> int:
    status = 0
    for name in options.files:
        label = sources.describe(name)
        try:
            print(f"{label} {_settle(name, forget=options.forget)}.")
        except (ImportError, OSError, ValueError) as error:  # fsspec raises the others for a store that it lacks
            print(f"lightning-compat: error: {label}: {getattr(error, 'strerror', None) or error}", file=sys.stderr)
            status = _UNREADABLE
    return status


def _settle(name: str, *, forget: bool) -> str:
    with sources.opened(name) as file:
        fingerprint = trust.Fingerprint.of(file)
    if forget:
        trust.forget(fingerprint)
        return "is not trusted"
    folder = trust.remember(fingerprint)
    if folder is None:
        raise OSError("the list of trusted files cannot be written. Set XDG_STATE_HOME to a folder that you own.")
    where = "" if folder == trust.home_folder() else f", for as long as the temporary folder {folder} lasts"
    return f"is now trusted. This file and its exact copies may run code as they load{where}"
