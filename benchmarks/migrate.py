"""How long `lightning-compat migrate` takes, start-up included: python benchmarks/migrate.py [OTHER_CHECKOUT]

The code is dense: it is one old training script over and over, and nearly every method of it is rewritten.
With another checkout of this project, the two take turns. Time is the CPU's, so other programs disturb it little.
"""

import os
import resource
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[1]
SCRIPTS = ROOT / "tests" / "migrate" / "scripts"
LINES = 1_000
REPEATS = 3


def write_project(folder, lines, files):
    imports, rest = (SCRIPTS / "dict_logs.py").read_text().split("\n\n\n", 1)
    module, script = rest.split("\n\n\n")
    piece = f"\n\n\n{module}\n\n\ndef train_Classifier():\n{textwrap.indent(script.strip(), '    ')}"
    pieces = max(1, round(lines / (files * piece.count("\n"))))
    for file in range(files):
        body = "".join(piece.replace("Classifier", f"Classifier{file}_{number}") for number in range(pieces))
        (folder / f"train_{file}.py").write_text(f"{imports}{body}\n")
    (folder / "toy.py").write_text((SCRIPTS / "toy.py").read_text())


def seconds(checkout, lines, files, bytecode):
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), lines, files)
        environment = {
            **os.environ,
            "PYTHONPATH": str(checkout),
            "PYTHONDONTWRITEBYTECODE": "",
            "PYTHONPYCACHEPREFIX": bytecode,
        }
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "compat", "migrate", "--write", "--release", "0.9.0"]
        result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        assert result.returncode == 0, result.stderr
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    checkouts = [ROOT, *(Path(each).resolve() for each in sys.argv[1:])]
    with tempfile.TemporaryDirectory() as bytecode:  # an installed package has its bytecode
        for checkout in checkouts:
            seconds(checkout, 1, 1, bytecode)
        for lines, files in (1, 1), (LINES, 1), (LINES, 12), (10 * LINES, 120):
            timed = checkouts if lines <= LINES else checkouts[:1]  # the large project shows how time grows
            rounds = [[seconds(each, lines, files, bytecode) for each in timed] for _ in range(REPEATS)]
            ours, *others = map(min, zip(*rounds, strict=True))
            beside = "".join(f"; the other checkout {each:.2f} s, {each / ours:.1f} times as long" for each in others)
            print(f"{f'{lines:,} lines' if lines > 1 else 'one script'} in {files} files: {ours:.2f} s{beside}")


if __name__ == "__main__":
    main()
