"""What `torch.load` and `torch.save` cost under `run`, beside torch's own. Prints the table of docs/checkpoints.md.

python benchmarks/checkpoints.py [ROUNDS]

It ends with status 1 if a load that the user has asked for in full takes more than 1.5 times as long as torch's.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
import warnings

import numpy as np
import torch

import compat
from compat.checkpoints.trust import trust_all

TARGET = 1.5
ASKED_FOR = ("`weights_only=False`", "`--trust-checkpoints`")


def weights():
    return {f"layer{number}.weight": torch.randn(512, 1024) for number in range(50)}


FILES = {
    "Lists of tokens": lambda: [{"ids": list(range(row, row + 100)), "text": f"row {row}"} for row in range(20_000)],
    "Objects": lambda: [argparse.Namespace(ids=list(range(30)), label=row % 3) for row in range(30_000)],
    "Small tensors": lambda: [torch.ones(16) for _ in range(3000)],
    "NumPy arrays": lambda: [np.full(256, row, np.float32) for row in range(10_000)],
    "One sample": lambda: {"image": torch.ones(3, 32, 32), "label": 1},
    "Weights and a `Namespace`": lambda: {**weights(), "hparams": argparse.Namespace(rate=0.1)},
    "Weights and a loss module": lambda: {**weights(), "loss": torch.nn.MSELoss()},
}


def seconds(work, repeats):
    """Process CPU time, which leaves out other programs, and adds up the threads."""
    start = time.process_time()
    for _ in range(repeats):
        work()
    return time.process_time() - start


def trusting(path):
    trust_all(True)
    torch.load(path)
    trust_all(False)


def ratios(content, folder, rounds, todays_load, todays_save):
    own, other = os.path.join(folder, "own.pt"), os.path.join(folder, "other.pt")
    torch.save(content, own)
    todays_save(content, other)
    contenders = {
        "load": lambda: todays_load(other, weights_only=False),
        "save": lambda: todays_save(content, other),
        ASKED_FOR[0]: lambda: torch.load(other, weights_only=False),
        ASKED_FOR[1]: lambda: trusting(other),
        "Your own file": lambda: torch.load(own),
        "Saving": lambda: torch.save(content, own),
    }
    repeats = 100 if os.path.getsize(own) < 100_000 else 1
    order = list(contenders)
    times = [{name: seconds(contenders[name], repeats) for name in random.sample(order, 6)} for _ in range(rounds)]
    return os.path.getsize(own), {
        name: statistics.median(row[name] / row["save" if name == "Saving" else "load"] for row in times)
        for name in order[2:]
    }


def main(rounds=7):
    todays, worst = (torch.load, torch.save), 0.0
    with tempfile.TemporaryDirectory() as folder, compat.installed("1.6.5"):
        os.environ["XDG_STATE_HOME"] = folder
        print(f"| File | MB | {' | '.join(ASKED_FOR)} | Your own file | Saving |\n" + "|---" * 6 + "|")
        for name, make in FILES.items():
            size, found = ratios(make(), folder, rounds, *todays)
            print(f"| {name} | {size / 1e6:.3g} | {' | '.join(map('{:.2f}'.format, found.values()))} |", flush=True)
            worst = max(worst, *(found[way] for way in ASKED_FOR))
    return int(worst > TARGET)


if __name__ == "__main__":
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    sys.exit(main(*map(int, sys.argv[1:])))
