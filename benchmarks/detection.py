"""How release detection grows with long, repetitive files: python benchmarks/detection.py

Such text makes a careless regular expression backtrack. The target is linear time in the length of the files.
"""

import sys
import tempfile
import time
from pathlib import Path

from compat.detection import choose_release

CHARACTERS = 50_000  # ten times as many still fit in the largest file that is read
REPEATS = 3
NOISE = 2  # quadratic time would be ten times over
FILLERS = [" ", "pytorch-lightning ", "<a", "\\\n", "1"]
NAMES = [
    *("requirements.txt", "env.yml", "setup.py", "setup.cfg", "pyproject.toml", "poetry.lock", "Pipfile"),
    *("Pipfile.lock", "Dockerfile", "README.md", "demo.ipynb", "train.py"),
]


def seconds(filler, characters):
    text = "dependencies:\npip install pytorch-lightning" + filler * (characters // len(filler)) + "x"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".git").mkdir()
        for name in NAMES:
            Path(folder, name).write_text(text)
        start = time.process_time()
        choose_release(None, Path(folder, "train.py"))
        return time.process_time() - start


def main():
    is_met = True
    for filler in FILLERS:
        rounds = [(seconds(filler, CHARACTERS), seconds(filler, 10 * CHARACTERS)) for _ in range(REPEATS)]
        small, large = map(min, zip(*rounds, strict=True))
        print(f"{filler!r:21} {CHARACTERS:,} characters {small:.2f} s; ten times as many {large:.2f} s")
        is_met &= large < 10 * small * NOISE
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
