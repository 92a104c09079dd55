"""Migrating with what a real run saw, as `migrate --prove` does, in this process."""

import json
import os
import runpy
from functools import cache
from pathlib import Path

import compat
from compat.drift.patching import Changes
from compat.tools.analysis.runs import Run
from compat.traces.proof.lines import LineLog, read_lines
from compat.traces.proof.sights import Sights


def observe(text, release="0.9.0"):
    """Run `text` as model.py. Pass the result on as `run=` to `plan` or to `rewriting.migrate`."""
    script = Path("model.py").resolve()
    script.write_text(text)
    name_of = cache(lambda filename: str(script) if os.path.realpath(filename) == str(script) else None)
    sights, changes = Sights(name_of), Changes()
    with compat.installed(release):
        LineLog("lines", name_of, sights).start(changes)
        try:
            runpy.run_path(str(script), run_name="__main__")
        finally:
            changes.undo()
    return Run.from_json(json.loads(json.dumps({**sights.as_json(), "lines": read_lines("lines")})))
