"""Scripts that lie in an installed distribution, not in a project's folder."""

from __future__ import annotations

import os
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from compat.detection.line_formats import metadata_pins, requirement_pins
from compat.detection.pins import Pin
from compat.detection.project import Project
from compat.detection.reading import Reader

_SITE_FOLDERS = ("site-packages", "dist-packages")


def installation_folder(script: Path) -> Path | None:
    """The folder of installed packages that `script` came with."""
    for folder in script.parents:
        if folder.name in _SITE_FOLDERS or folder == Path(os.path.realpath(sysconfig.get_path("stdlib"))):
            return folder
    # An entry point in an environment's `bin`, or what `pip install --target` wrote.
    with suppress(OSError):
        environment = script.parent.parent
        sites = environment.glob("[Ll]ib/python*/site-packages") if script.parent.name == "bin" else ()
        return next((site for site in (*sites, *script.parents) if any(_owners(script, site))), None)
    return None


def project_of(start: Path, reader: Reader) -> Project:
    """An installed script may be a mere runner, such as pytest, so its project is the one in the current folder."""
    start = Path(os.path.realpath(start))
    return Project(Path.cwd() if os.path.isfile(start) and installation_folder(start) else start, reader)


def distribution_pins(script: Path, site: Path, reader: Reader) -> Iterator[Pin]:
    for owner in _owners(script, site):
        if owner.suffix == ".dist-info":
            yield from metadata_pins(owner / "METADATA", reader)
        elif os.path.isfile(owner / "requires.txt"):
            yield from requirement_pins(owner / "requires.txt", reader)


def _owners(script: Path, site: Path) -> Iterator[Path]:
    """The metadata folders whose list of files has `script`."""
    relative = os.fsencode(Path(os.path.relpath(script, site)).as_posix())
    listings = [("*.dist-info/RECORD", b"\n" + relative + b",")]
    if site.name in _SITE_FOLDERS:  # anywhere else, an egg-info belongs to a checkout
        listings.append(("*.egg-info/installed-files.txt", b"\n../" + relative + b"\n"))
    for pattern, entry in listings:
        for listing in sorted(site.glob(pattern)):
            with suppress(OSError):
                if listing.is_file() and entry in b"\n" + listing.read_bytes():
                    yield listing.parent
