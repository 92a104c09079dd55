"""ResultCollection against a naive model that keeps every value, over generated sequences of operations."""

import pickle
from statistics import median_low

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from compat import ResultCollection

NAIVE = {
    "mean": lambda values, sizes: sum(v * s for v, s in zip(values, sizes, strict=True)) / sum(sizes),
    "sum": lambda values, _: sum(values),
    "min": lambda values, _: min(values),
    "max": lambda values, _: max(values),
    torch.median: lambda values, _: median_low(values),
}
OPTIONS = st.fixed_dictionaries(
    {
        **dict.fromkeys(("prog_bar", "logger", "on_step", "on_epoch"), st.booleans()),
        "reduce_fx": st.sampled_from(list(NAIVE)),
        "dataloader_idx": st.sampled_from([None, 0, 1]),
    }
)
VALUES = st.integers(-100, 100) | st.floats(-100, 100, width=32)
LOG = st.tuples(st.sampled_from("abc"), VALUES, st.none() | st.integers(1, 64), st.booleans())
OPERATIONS = st.lists(st.one_of(LOG, LOG, LOG, st.sampled_from(["reset", "pickle", "state", "cpu"])), max_size=25)


def expected_metrics(options_by_name, history, on_step):
    metrics = {"callback": {}, "log": {}, "pbar": {}}
    when = "step" if on_step else "epoch"
    for name, logged in history.items():
        options = options_by_name[name]
        if not options[f"on_{when}"]:
            continue
        values, sizes = zip(*logged, strict=True)
        value = values[-1] if on_step else NAIVE[options["reduce_fx"]](values, sizes)
        suffix = "" if options["dataloader_idx"] is None else f"/dataloader_idx_{options['dataloader_idx']}"
        label = (f"{name}_{when}" if options["on_step"] and options["on_epoch"] else name) + suffix
        metrics["callback"] |= {label: value, name + suffix: value}
        for kind, option in (("log", "logger"), ("pbar", "prog_bar")):
            if options[option]:
                metrics[kind][label] = value
    return metrics


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.fixed_dictionaries(dict.fromkeys("abc", OPTIONS)), OPERATIONS)
def test_the_collection_agrees_with_the_model_after_every_operation(options_by_name, operations):
    results, history = ResultCollection(training=True), {}
    for operation in operations:
        if operation == "reset":
            results.reset()
            history.clear()
        elif operation == "pickle":
            results = pickle.loads(pickle.dumps(results))
        elif operation == "state":
            state, results = results.state_dict(), ResultCollection(training=True)
            results.load_state_dict(state)
        elif operation == "cpu":
            results.cpu()
        else:
            name, value, size, as_tensor = operation
            results.log(
                "step", name, torch.tensor(value) if as_tensor else value, batch_size=size, **options_by_name[name]
            )
            history.setdefault(name, []).append((value, size or 1))

        for on_step in (True, False):
            metrics = results.metrics(on_step)
            for kind, expected in expected_metrics(options_by_name, history, on_step).items():
                assert {name: float(value) for name, value in metrics[kind].items()} == pytest.approx(
                    expected, abs=1e-4, rel=1e-6
                )
