import copy

import pytest
import torch
from torch import nn

from compat.traces.distances import batch_gap, sketch_gap
from compat.traces.observer import fingerprints


def test_a_steps_fingerprint_does_not_grow_with_the_model():
    huge = [torch.ones(1).expand(10**7, 10**7)]  # 400 TB, so a copy fails on any machine
    assert fingerprints.sampled_sketch(huge)[0] == pytest.approx(512**0.5)


def test_a_change_that_the_sample_misses_shows_in_the_whole_weights():
    table = nn.Embedding(10_000, 16)
    changed = copy.deepcopy(table)
    changed.weight.data[1234, 5] += 1
    weights = [fingerprints.weights_of(each) for each in (table, changed)]
    assert sketch_gap(*map(fingerprints.sampled_sketch, weights)) == 0
    assert sketch_gap(*map(fingerprints.whole_sketch, weights)) > 1e-4


def test_a_batch_may_change_its_container_but_not_its_content():
    class Batch:
        def __init__(self, x, y):
            self.x, self.y = x, y

    x, y = torch.randn(4, 3), torch.tensor([1, 0, 2, 2])
    original = fingerprints.batch_sketch((x, y))
    for same in {"y": y.tolist(), "x": x.numpy()}, Batch(x, y), [[y], x.double()]:
        assert batch_gap(original, fingerprints.batch_sketch(same)) < 1e-12
    assert batch_gap(original, fingerprints.batch_sketch((x, y.flip(0)))) > 0.1
    assert batch_gap(fingerprints.batch_sketch(["a", "b"]), fingerprints.batch_sketch(["b", "a"])) > 0.01
