import json

import pytest
import torch
from drift import idioms_by_torch, old_idioms

import compat

RECORDED = json.loads(old_idioms.RECORD.read_text())
RECORDED_BY_TORCH = json.loads(idioms_by_torch.RECORD.read_text())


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
        for path, value in leaves((RECORDED | RECORDED_BY_TORCH)[name])
    }


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] if name.endswith("workers") else []) for name in old_idioms.IDIOMS],
)
def test_gives_what_the_old_stack_gave(name):
    compat.install("0.9.0")
    assert dict(leaves(old_idioms.outcome(name))) == as_recorded(name)


@pytest.mark.parametrize(
    "key", [pytest.param(key, marks=[pytest.mark.slow] if "workers" in key else []) for key in RECORDED_BY_TORCH]
)
def test_gives_what_each_torch_gave(key):
    name, version = key.split("@")
    compat.install("1.5.10", torch=None if version == "1.12" else version)  # 1.12 is the default for 1.x
    assert dict(leaves(old_idioms.outcome(name, idioms_by_torch.IDIOMS))) == as_recorded(key)


def test_torch_2_left_no_zeros():
    compat.install("1.9.5", torch="2.0.1")
    net = torch.nn.Linear(1, 1)
    net(torch.ones(1)).backward()
    net.zero_grad()
    assert net.weight.grad is None


def test_a_release_that_never_ran_on_torch_1_6_does_not_get_its_spellings():
    compat.install("1.5.10")
    assert hasattr(torch, "rfft")
    compat.install("1.6.5")
    assert not hasattr(torch, "rfft")


@pytest.mark.parametrize(
    ("options", "said"),
    [({"torch": "1.1"}, "oldest"), ({"torch": "new"}, "not a version"), ({"torch": "1.7", "drift": False}, "Drop one")],
)
def test_refuses_a_torch_that_it_cannot_imitate(options, said):
    with pytest.raises(ValueError, match=said):
        compat.install("1.5.10", **options)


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
