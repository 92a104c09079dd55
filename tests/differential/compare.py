"""Run random projects on the real old releases and through us, and compare what they did.

    python tests/differential/compare.py ~/old 0.9.0 0.7.6 --seeds 0:100

`~/old` is what tests/conformance/old-releases built, with `1.x` for the releases from 1.1 on.
Each difference is shrunk to the fewest choices that show it, and `--only` runs those again.
A combination on which the real release crashes is no difference.
"""

import argparse
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent))

from differential.combinations import draw, is_valid  # noqa: E402
from oracle import conform  # noqa: E402


class Worker:
    def __init__(self, python=sys.executable, *arguments):
        command = [str(python), "-B", str(HERE / "worker.py"), *map(str, arguments)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._process.communicate()

    def start(self, release, chosen):
        print(json.dumps([release, chosen]), file=self._process.stdin, flush=True)

    def result(self):
        """The trace, and what the run printed if it failed."""
        return json.loads(self._process.stdout.readline())


def last_line(text):
    return text.strip().splitlines()[-1][:200]


def judge(real, ours, release, chosen):
    """The verdict, and for each channel that differs its first difference."""
    real.start(release, chosen)
    ours.start(release, chosen)
    (want, crash), (got, failure) = real.result(), ours.result()
    if crash:
        return "crashes there", {"crash": last_line(crash)}
    if failure:
        return "differs", {"failure": last_line(failure)}
    slack = 100 if "gradient_clip_val" in chosen else 1  # the old norm was a float32, whose rounding adds up
    found = {name: conform.difference(want.get(name, []), got.get(name, []), name, slack) for name in {**want, **got}}
    found = {name: text for name, text in found.items() if text}
    return "differs" if found else "matches", found


def shrink(real, ours, release, chosen, found):
    """Drop choices, many at a time at first, while the first channel that differed still does."""
    channel, size = next(iter(found)), len(chosen)
    while size > 1:
        size, names = (size + 2) // 3, list(chosen)
        for start in range(0, len(names), size):
            fewer = {name: value for name, value in chosen.items() if name not in names[start : start + size]}
            still = judge(real, ours, release, fewer)[1] if is_valid(release, fewer) else {}
            if channel in still:
                chosen, found = fewer, still
    return chosen, found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("old", type=Path, help="the environment with the real releases")
    parser.add_argument("releases", nargs="+")
    parser.add_argument("--seeds", default="0:50", metavar="FIRST:END")
    parser.add_argument("--only", type=json.loads, metavar="JSON", help="run this one combination")
    args = parser.parse_args()
    seeds, verdicts = range(*map(int, args.seeds.split(":"))), Counter()
    with Worker(args.old / "bin" / "python", args.old / "releases") as real, Worker() as ours:
        for release in args.releases:
            for chosen in [args.only] if args.only is not None else (draw(release, seed) for seed in seeds):
                verdict, found = judge(real, ours, release, chosen)
                verdicts[verdict] += 1
                if verdict == "differs":
                    chosen, found = shrink(real, ours, release, chosen, found)
                if verdict == "differs" or (found and args.only is not None):
                    print(f"{release} --only '{json.dumps(chosen)}'", *found.values(), sep="\n    ", flush=True)
    print(", ".join(f"{verdict}: {count}" for verdict, count in sorted(verdicts.items())))
    return 1 if verdicts["differs"] else 0


if __name__ == "__main__":
    sys.exit(main())
