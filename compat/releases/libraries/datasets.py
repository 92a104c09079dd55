"""What the project's version of Hugging Face's datasets did."""

from __future__ import annotations

from compat.releases.libraries.pinned import pinned_version


def scripts_get_data_files_as_given() -> bool:
    """From 1.13 a loading script gets a list of resolved paths for each split instead."""
    pin = pinned_version("datasets")
    return pin is not None and pin.release < (1, 13)
