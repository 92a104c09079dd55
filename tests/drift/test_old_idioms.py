import json

import pytest
import torch
from drift import old_idioms

import compat

RECORDED = json.loads(old_idioms.RECORD.read_text())


def leaves(value, path=""):
    if isinstance(value, list):
        yield f"length of {path}", len(value)
        for index, item in enumerate(value):
            yield from leaves(item, f"{path}[{index}]")
    else:
        yield path, value


def as_recorded(name):
    return {
        path: pytest.approx(value, rel=1e-8, abs=1e-9) if isinstance(value, float) else value
        for path, value in leaves(RECORDED[name])
    }


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] if name.endswith("workers") else []) for name in old_idioms.IDIOMS],
)
def test_gives_what_the_old_stack_gave(name):
    compat.install("0.9.0")
    assert dict(leaves(old_idioms.outcome(name))) == as_recorded(name)


@pytest.mark.parametrize(
    "name", ["zero_grad", "shuffle_order", "multinomial", "scheduler_start", "dropout", "dropout_in_recurrent_layers"]
)
def test_today_differs_without_the_patches(name):
    compat.install("0.9.0", drift=False)
    assert dict(leaves(old_idioms.outcome(name))) != as_recorded(name)


def test_dropout_is_exact_at_the_threshold():
    """One draw in some twenty million is close enough to it for rounding to decide. The counts are torch 1.6's."""
    compat.install("0.9.0")
    torch.manual_seed(0)
    ones = torch.ones(20_000_000, dtype=torch.float32)
    kept = [int(torch.nn.functional.dropout(ones, p).count_nonzero()) for p in (0.1, 0.2, 0.3)]
    assert kept == [17_999_284, 15_998_001, 14_003_442]
