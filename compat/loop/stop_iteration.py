"""A StopIteration from the user's code. From 1.4 it ended whichever of the release's loops was innermost."""

from __future__ import annotations

import traceback

from compat.diagnostics import is_users_frame, warn_user
from compat.releases import Release


def survive(error: StopIteration, release: Release, part: str) -> None:
    """Say that `error` ends `part`, or raise it where the release had no such loop."""
    if not release.stop_iteration_ends_loop:
        raise error
    frames = [(frame, line) for frame, line in traceback.walk_tb(error.__traceback__) if is_users_frame(frame)]
    warn_user(
        f"StopIteration was raised here. As in Lightning {release.version}, that ends {part}, and the script goes on.",
        place=(frames[-1][0].f_code.co_filename, frames[-1][1]) if frames else None,
    )
