"""Opening a file that `torch.save` wrote, in any release of torch or Lightning."""

from __future__ import annotations

import inspect
import os
from typing import IO, Any

import torch

from compat.checkpoints import sources, survey
from compat.checkpoints.errors import NeedsTrust, UnreadableCheckpoint, UntrustedCheckpoint
from compat.checkpoints.trust import trusts_all, written_by_this_run
from compat.checkpoints.unpickling import Load, holds_only_tensors, load_in_full, load_restricted
from compat.errors import refusal

# What torch's reader and our builders raise when the bytes are not what the format promises.
_SIGNS_OF_DAMAGE = (EOFError, LookupError, ValueError, TypeError, AttributeError, AssertionError, RuntimeError)


def load_checkpoint(path: sources.Source, map_location: Any = None, trust: bool = False) -> dict[str, Any]:
    """Read a checkpoint of any old release.

    `path` is a path, an fsspec or http(s) URL, or a binary file. `map_location` is as in `torch.load`;
    without it, tensors from a device that this machine lacks come to the CPU. The file can run code
    only if `trust` is true, the run has `--trust-checkpoints`, or this run wrote it.
    """
    checkpoint = load_object(path, map_location, trust=trust)
    if not isinstance(checkpoint, dict):
        kind = type(checkpoint).__name__
        raise refusal(
            UnreadableCheckpoint(f"{sources.describe(path)} holds a {kind}, not a checkpoint. Open it with torch.load.")
        )
    return checkpoint


def load_object(
    source: sources.Source, map_location: Any = None, *, trust: bool = False, in_full: bool = False, **options: Any
) -> Any:
    """Whatever the file holds. `in_full` is `weights_only=False`, and `options` go to `torch.load`."""
    label = sources.describe(source)
    with sources.opened(source) as file:
        start = file.tell()
        placement = _Placement(map_location)

        def load(**how: Any) -> Any:
            file.seek(start)
            mapped = isinstance(source, str | os.PathLike) and _is_mapped(options)
            torch_load = inspect.unwrap(torch.serialization.load)
            return torch_load(source if mapped else file, placement.argument, **how, **options)

        try:
            return load_in_full(load) if in_full else _load(load, file, trust or trusts_all(), placement)
        except survey.NotACheckpoint as verdict:
            raise refusal(UnreadableCheckpoint(f"{label} {verdict}.")) from verdict.__cause__
        except NeedsTrust as reason:
            raise refusal(
                UntrustedCheckpoint(
                    f"{label} {reason}, so opening it could run code. If you trust where it came from, run with "
                    "--trust-checkpoints, or pass trust=True to compat.load_checkpoint."
                )
            ) from None


def _load(load: Load, file: IO[bytes], trusted: bool, placement: _Placement) -> Any:
    start = file.tell()
    try:
        names = survey.names_in(file)
        # This run's own objects come back exactly. An old file is better off with stand-ins, even if trusted.
        if holds_only_tensors(names) or not written_by_this_run(file):
            try:
                return load_restricted(load, names)
            except _SIGNS_OF_DAMAGE as error:
                if placement.failed:
                    raise
                if not trusted:
                    raise survey.NotACheckpoint(survey.damaged(error)) from error
    except NeedsTrust:
        file.seek(start)
        if not (trusted or written_by_this_run(file)):
            raise
    return load_in_full(load)


def _is_mapped(options: dict[str, Any]) -> bool:
    from torch.utils.serialization import config

    return bool(config.load.mmap if options.get("mmap") is None else options["mmap"])


class _Placement:
    """A `map_location` for torch.load that tells its own failures from those of the file."""

    def __init__(self, map_location: Any) -> None:
        self._wanted = map_location
        self.failed = False
        # torch reads no data at all for the meta device, if it is told so directly.
        self.argument = map_location if str(map_location) == "meta" else self._place

    def _place(self, storage: Any, location: str) -> Any:
        self.failed = True
        placed = self._wanted(storage, location) if callable(self._wanted) else None
        if placed is None:
            placed = torch.serialization.default_restore_location(storage, self._device_for(location))
        self.failed = False
        return placed

    def _device_for(self, location: str) -> str:
        if isinstance(self._wanted, dict):
            if location in self._wanted:
                return str(self._wanted[location])
        elif self._wanted is not None and not callable(self._wanted):
            return str(self._wanted)
        return location if _is_present(location) else "cpu"


def _is_present(location: str) -> bool:
    kind, _, index = location.partition(":")
    if kind in ("cpu", "meta"):
        return True
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator is not None and accelerator.type == kind and int(index or 0) < torch.accelerator.device_count()
