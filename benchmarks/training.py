"""What a training step costs, side by side and interleaved in one process. Prints the tables of docs/speed.md.

python benchmarks/training.py [speed] [scaling] [memory] [start-up]
"""

import contextlib
import gc
import logging
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import warnings

import psutil
import torch
from contenders import CONTENDERS, plain_torch_with_means, realistic, tiny, with_dicts, with_results, with_self_log


@contextlib.contextmanager
def hushed():
    with open(os.devnull, "w") as nowhere, contextlib.redirect_stdout(nowhere), contextlib.redirect_stderr(nowhere):
        yield


def seconds_a_step(train, problem, steps, epochs=1, **options):
    """Process CPU time, which counts the logger's thread and leaves out other programs."""
    marks = []
    with hushed():
        train(*problem(steps), lambda _: marks.append(time.process_time()), epochs=epochs, **options)
    return (marks[1] - marks[0]) / (steps * epochs)


def calls_a_step(train, steps=1000):
    calls = [0]

    def count(frame, event, argument):
        calls[0] += event == "call"

    with hushed():
        train(*tiny(steps), lambda is_on: sys.setprofile(count if is_on else None))
    return calls[0] / steps


def interleaved(jobs, count):
    """For each job its median time, and the median of its ratio to the first job in the same round."""
    rounds = [[job() for job in jobs] for _ in range(count + 1)][1:]
    return [
        (statistics.median(each[at] for each in rounds), statistics.median(each[at] / each[0] for each in rounds))
        for at in range(len(jobs))
    ]


def speed():
    columns = []
    for problem, steps in ((tiny, 400), (realistic, 10)):
        for bar in (False, True):
            jobs = [
                lambda t=train, p=problem, s=steps, b=bar: seconds_a_step(t, p, s, bar=b)
                for train in CONTENDERS.values()
            ]
            columns.append([f"{seconds * 1e3:.3g} ms, {ratio:.2f}x" for seconds, ratio in interleaved(jobs, 31)])
    calls = [calls_a_step(train) for train in CONTENDERS.values()]
    columns.append([f"{calls[0]:.0f}", *(f"+{each - calls[0]:,.0f}" for each in calls[1:])])
    print("| | Tiny | Tiny, bar on | Realistic | Realistic, bar on | Python calls, tiny |\n" + "|---" * 6 + "|")
    for name, *cells in zip(CONTENDERS, *columns, strict=True):
        print(f"| {name} | {' | '.join(cells)} |")


def scaling():
    base, longer, wider = {"steps": 300}, {"steps": 3000}, {"steps": 300, "extra": 27}
    cases = {
        "10x steps": longer,
        "10x epochs": base | {"epochs": 10},
        "10x metrics": wider,
        "10x metrics and steps": wider | longer,
    }
    print(f"| Time a step, over the base case | {' | '.join(cases)} |\n" + "|---" * (len(cases) + 1) + "|")
    for name, train, options in (
        ("Plain torch that sums each metric", plain_torch_with_means, {}),
        ("Dicts", with_dicts, {}),
        ("`TrainResult(on_epoch=True)`", with_results, {"on_epoch": True}),
        ("`self.log(on_epoch=True)`", with_self_log, {"on_epoch": True}),
    ):
        jobs = [lambda t=train, c=case | options: seconds_a_step(t, tiny, **c) for case in (base, *cases.values())]
        print(f"| {name} | {' | '.join(f'{ratio:.2f}x' for _, ratio in interleaved(jobs, 9)[1:])} |")


def memory():
    """The peak is sampled from inside the loader, since whatever an epoch kept is freed when it ends."""
    process = psutil.Process()
    for steps, extra in ((33_000, 0), (330_000, 0), (33_000, 27)):
        net, loader = tiny(1)
        sizes = []

        def sampled(batch=next(iter(loader)), steps=steps, sizes=sizes):  # noqa: B008
            for step in range(steps):
                if step % 1000 == 999:
                    sizes.append(process.memory_info().rss)
                yield batch

        gc.collect()
        with hushed():
            with_results(net, sampled(), lambda _: None, on_epoch=True, extra=extra)
        growth = (max(sizes) - sizes[0]) / 1e6
        print(f"Memory growth over {steps:,} steps of TrainResult(on_epoch=True), {3 + extra} metrics: {growth:.1f} MB")


def start_up():
    cached = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # as an installed package has its bytecode

    def seconds(code):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        added = subprocess.run(
            [sys.executable, "-c", code], check=True, capture_output=True, text=True, env=cached
        ).stdout
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, float(added)

    ours = "import compat; compat.install('0.9.0'); import pytorch_lightning as pl; pl.Trainer; pl.LightningModule"
    code = f"import time, torch, lightning; start = time.process_time(); {ours}; print(time.process_time() - start)"
    total, added = min((seconds(code) for _ in range(5)), key=lambda pair: pair[1])
    print(f"Start-up: {added:.2f} s on top of the {total - added:.1f} s that Python, torch and Lightning take")


if __name__ == "__main__":
    parts = {"speed": speed, "scaling": scaling, "memory": memory, "start-up": start_up}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or parts:
            parts[name]()
            print()
