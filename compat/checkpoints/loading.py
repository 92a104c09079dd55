"""Opening a file that `torch.save` wrote, in any release of torch or Lightning."""

from __future__ import annotations

import os
import pickle
import shlex
from contextlib import suppress
from typing import IO, Any

import torch
from torch.utils.serialization import config

from compat.checkpoints import lightning_names, repacking, sources, survey
from compat.checkpoints.errors import NeedsTrust, NotACheckpoint, UnreadableCheckpoint, UntrustedCheckpoint
from compat.checkpoints.trust import home_folder, is_kept_at_home, is_listed, trusts_all
from compat.checkpoints.unpickling import Load, OldName, allowed_by_torch, load_in_full, load_restricted
from compat.errors import user_error


def load_checkpoint(path: sources.Source, map_location: Any = None, trust: bool = False) -> dict[str, Any]:
    """Read a checkpoint of any old release.

    `path` is a path, an fsspec or http(s) URL, or a binary file. `map_location` is as in `torch.load`;
    without it, tensors from a device that this machine lacks come to the CPU. The file can run code
    only if `trust` is true, the run has `--trust-checkpoints`, or this user wrote or trusted it.
    """
    checkpoint = load_object(path, map_location, trust=trust)
    if not isinstance(checkpoint, dict):
        kind = type(checkpoint).__name__
        raise user_error(
            UnreadableCheckpoint(
                f"{sources.describe(path)} holds a {kind}, not a checkpoint, which is a dict. Open it with torch.load."
            )
        )
    return checkpoint


def load_object(
    source: sources.Source, map_location: Any = None, *, trust: bool = False, in_full: bool = False, **options: Any
) -> Any:
    """Whatever the file holds. `in_full` is `weights_only=False`, and `options` go to `torch.load`."""
    label = sources.describe(source)
    with sources.opened(source) as file:
        start = file.tell()

        def load(**how: Any) -> Any:
            file.seek(start)
            mapped = isinstance(source, str | os.PathLike) and _is_mapped(options)
            try:
                return torch.serialization.load(source if mapped else file, _placement(map_location), **how, **options)
            except pickle.UnpicklingError:
                file.seek(start)
                if not (how["weights_only"] and survey.is_before_archives(file.read(512))):
                    raise
            file.seek(start)
            with repacking.as_archive(file) as archive:
                return torch.serialization.load(archive, _placement(map_location), **how, **options)

        try:
            return _load(load, file, trusted=trust or in_full or trusts_all(), in_full=in_full)
        except NotACheckpoint as verdict:
            raise user_error(UnreadableCheckpoint(f"{label} {verdict}.")) from verdict.__cause__
        except NeedsTrust as reason:
            advice = _ways_to_trust(source)
            raise user_error(UntrustedCheckpoint(f"{label} {reason}, so opening it could run code. {advice}")) from None


def _load(load: Load, file: IO[bytes], *, trusted: bool, in_full: bool) -> Any:
    start = file.tell()
    survey.require_torch_file(file)
    if not (trusted or is_listed(file)):
        return load_restricted(load, survey.names_in(file) - allowed_by_torch())

    # Looking through a pickle takes several times as long as loading it, so that is left for the files that need it.
    failure = None
    try:
        return load_in_full(load, None)
    except OldName:
        pass
    except MemoryError:
        raise
    except Exception as error:
        failure = error
    file.seek(start)
    names: set[str] = set()
    with suppress(NeedsTrust):
        names = survey.names_in(file) - allowed_by_torch()
        # An old file is read with stand-ins where possible, because they work even if a class no longer exists.
        # A listed file is unpickled in full, so that its OmegaConf configurations keep their schemas.
        is_exact = in_full or (failure is None and not lightning_names.needs_stand_ins(names) and is_listed(file))
        if not is_exact:
            return load_restricted(load, names)
    if failure is not None:
        raise failure
    return load_in_full(load, names)


def _ways_to_trust(source: sources.Source) -> str:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    file = shlex.quote(sources.describe(source)) if isinstance(name, str | os.PathLike) else "FILE"
    advice = (
        f"If you trust the file's source, run `lightning-compat trust {file}` once and try again. You can also "
        "add --trust-checkpoints, which trusts every file, or pass trust=True to compat.load_checkpoint."
    )
    if is_kept_at_home():
        return advice
    return (
        f"{advice} Files that your own runs wrote are trusted only on the machine that wrote them, because "
        f"{home_folder() or 'your home'} is not a private, writable folder. Set XDG_STATE_HOME to such a folder."
    )


def _is_mapped(options: dict[str, Any]) -> bool:
    return bool(config.load.mmap if options.get("mmap") is None else options["mmap"])


def _placement(map_location: Any) -> Any:
    if map_location is None or isinstance(map_location, dict):
        return _AbsentDevicesToCpu(map_location or {})
    return map_location


class _AbsentDevicesToCpu(dict[str, str]):
    """A `map_location`. It is a dict, because torch refuses a function for some kinds of tensor."""

    def get(self, location: Any, default: Any = None) -> Any:
        if location in self:
            return self[location]
        return location if _is_present(str(location)) else "cpu"


def _is_present(location: str) -> bool:
    kind, _, index = location.partition(":")
    if kind in ("cpu", "meta"):
        return True
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return accelerator is not None and accelerator.type == kind and int(index or 0) < torch.accelerator.device_count()
