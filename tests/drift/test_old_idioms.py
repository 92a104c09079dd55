import json

import pytest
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


@pytest.mark.parametrize("name", ["zero_grad", "shuffle_order", "dropout", "dropout_in_recurrent_layers"])
def test_today_differs_without_the_patches(name):
    compat.install("0.9.0", drift=False)
    assert dict(leaves(old_idioms.outcome(name))) != as_recorded(name)
