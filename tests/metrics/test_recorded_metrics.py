"""The numbers, dtypes and shapes that the real releases gave."""

import json

import pytest
from metrics.metric_samples import CALLS, RECORDED, evaluate

ROWS = json.loads(RECORDED.read_text())


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("call", "releases", "expected"), ROWS, ids=[f"{row[0]}@{row[1].split()[0]}" for row in ROWS])
def test_a_call_gives_what_its_release_gave(metrics_of, call, releases, expected):
    if call.startswith("SK."):
        pytest.importorskip("sklearn")
    close = [
        pytest.approx(part, rel=2e-6, abs=1e-6, nan_ok=True) if isinstance(part, float) else part for part in expected
    ]
    for release in releases.split():
        assert evaluate(call, **vars(metrics_of(release))) == close, release


def test_every_call_is_recorded():
    assert {row[0] for row in ROWS} == set(CALLS)
