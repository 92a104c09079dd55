"""Passing the installation on to child processes, which no finder on `sys.meta_path` reaches."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_VARIABLE = "COMPAT_INSTALL"  # read by child/sitecustomize.py
_FOLDER = str(Path(__file__).resolve().with_name("child"))


def pass_on(settings: Mapping[str, Any]) -> None:
    os.environ[_VARIABLE] = json.dumps(settings)
    os.environ["PYTHONPATH"] = os.pathsep.join([_FOLDER, *_users_path()])


def stop_passing_on() -> None:
    os.environ.pop(_VARIABLE, None)
    rest = _users_path()
    if rest:
        os.environ["PYTHONPATH"] = os.pathsep.join(rest)
    else:
        os.environ.pop("PYTHONPATH", None)


def _users_path() -> list[str]:
    path = os.environ.get("PYTHONPATH")
    return [entry for entry in path.split(os.pathsep) if entry != _FOLDER] if path else []
