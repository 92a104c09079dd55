"""Record the scenes on the real releases: `python record.py ~/old ~/old1`, which tests/conformance/old-releases built.

A scene on which its release crashes is left out.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).resolve().parent
RECORDED = HERE / "recorded.json"
sys.path.append(str(HERE.parent))

from callbacks import saving_scenes, tuning_scenes, watching_scenes  # noqa: E402, F401
from callbacks.stage import SCENES, play  # noqa: E402


def play_release(folder):
    """In the old Python: print what each scene of that release gives."""
    sys.path.insert(0, folder)
    pl, release, results = import_module("pytorch_lightning"), Path(folder).name, {}
    for label in (label for label, (releases, _, _) in SCENES.items() if release in releases):
        with tempfile.TemporaryDirectory() as scratch, redirect_stdout(sys.stderr), suppress(Exception):
            os.chdir(scratch)
            results[f"{label}@{release}"] = play(label, pl, release)
    print(json.dumps(results))


def record(environments):
    results = {}
    for release in {release for releases, _, _ in SCENES.values() for release in releases}:
        old = next(each for each in environments if (each / "releases" / release).is_dir())
        command = [old / "bin" / "python", "-B", __file__, "--play", old / "releases" / release]
        results.update(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))
    lines = (f"{json.dumps(key)}: {json.dumps(results[key])}" for key in sorted(results))
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    if sys.argv[1] == "--play":
        play_release(sys.argv[2])
    else:
        record([Path(each).resolve() for each in sys.argv[1:]])
