"""Random projects that once differed, each held to the trace that `compare.py --keep` took from the real release."""

import json

import pytest
from differential.combinations import numbers
from differential.compare import RECORDED, Worker, differences

FILES = sorted(RECORDED.glob("*.json"), key=lambda file: (numbers(file.stem.split("@")[1]), file.stem))


@pytest.fixture(scope="module")
def ours():
    with Worker() as worker:
        yield worker


@pytest.mark.slow
@pytest.mark.parametrize("file", FILES, ids=lambda file: file.stem)
def test_a_project_does_what_it_did_on_the_real_release_or_warns(ours, file):
    record = json.loads(file.read_text())
    trace, failure = ours.run(record["release"], record["chosen"])
    assert failure is None, failure
    assert ("warned" in trace) == record["warns"]
    assert bool(found := differences(record["trace"], trace, record["chosen"])) == record["warns"], found
