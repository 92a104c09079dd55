"""Telling when a hosted logger's client is missing or has no access, and naming `--local-loggers` then."""

from __future__ import annotations

import re
import sys
import traceback
from itertools import takewhile

from compat.drift.callers import is_own_file
from compat.launch.local_clients import CLIENTS, StandIn, is_projects_own

WAY_OUT = (
    "To log to a local folder, with no client or account, add --local-loggers to `lightning-compat run`, "
    "or local_loggers=True to compat.install."
)
_NO_ACCESS = re.compile(
    r"api.?(key|token|request)|log(ged)? ?in\b|credential|permission|auth(or|ent)|\b40[13]\b|CommError|connect|network"
    r"|timed? ?out",
    re.IGNORECASE,
)


def hint_for(error: BaseException) -> str | None:
    """Suggest --local-loggers if a logger's client is missing or has no access, and the error does not already."""
    if "--local-loggers" in " ".join([str(error), *getattr(error, "__notes__", ())]):
        return None
    if isinstance(error, ImportError) and (name := (error.name or "").partition(".")[0]) in CLIENTS:
        if isinstance(sys.modules.get(name), StandIn):
            return (
                f"Under --local-loggers, {name} is replaced by a stand-in that has only the functions for logging a "
                f"run. To use the real {name}, leave out --local-loggers."
            )
        return None if is_projects_own(name, getattr(sys.modules.get(name), "__file__", None)) else WAY_OUT
    return WAY_OUT if lacks_access(error) else None


def lacks_access(error: BaseException) -> bool:
    """Whether a client could not log in, or reach its server."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    below_project = takewhile(lambda frame: not is_own_file(frame.f_code.co_filename), reversed(frames))
    is_from_client = any(frame.f_globals.get("__name__", "").partition(".")[0] in CLIENTS for frame in below_project)
    return is_from_client and bool(_NO_ACCESS.search(f"{type(error).__name__} {error}"))
