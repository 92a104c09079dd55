"""Saving a ResultCollection in the middle of an epoch, and going on from there."""

import copy
import pickle
from pathlib import Path

import pytest
import torch
from core.helpers import plain
from torchmetrics import CatMetric, MeanMetric

from compat import ResultCollection

# torch.save(half_an_epoch().state_dict()) in format 1. Users have such files: never rewrite it, add another.
FORMAT_1 = Path(__file__).parent / "samples" / "collection_format_1.pt"


def log_batch(results, value, size):
    results.log("step", "mean", value, on_step=True, prog_bar=True, batch_size=size)
    results.log("step", "most", value, reduce_fx="max", dataloader_idx=1)
    results.log("step", "parts", {"x": value}, reduce_fx="sum")
    results.log_step_output("other", {"log": {"note": "hi"}})


def half_an_epoch():
    results = ResultCollection(training=True)
    log_batch(results, 5.0, 1)
    return results


def assert_goes_on(results):
    assert results.training
    assert plain(results.metrics(True)["log"]) == {"mean_step": 5, "note": "hi"}
    log_batch(results, 1.0, 3)
    assert plain(results.metrics(False)["log"]) == {"mean_epoch": 2, "most/dataloader_idx_1": 5, "parts": {"x": 6}}


def restored(state, **options):
    results = ResultCollection(training=False, device="cpu")
    results.load_state_dict(state, **options)
    return results


def test_a_state_is_a_snapshot_that_can_be_loaded_twice():
    original = half_an_epoch()
    state = original.state_dict()
    for results in (original, restored(state), restored(state)):
        assert_goes_on(results)


def test_the_stored_sample_of_format_1_loads_without_unpickling_any_object():
    assert_goes_on(restored(torch.load(FORMAT_1, weights_only=True)))


def test_what_is_written_today_is_still_format_1():
    assert plain(half_an_epoch().state_dict()) == plain(torch.load(FORMAT_1, weights_only=True))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda results: pickle.loads(pickle.dumps(results))])
def test_copies_and_pickles_go_on(duplicate):
    assert_goes_on(duplicate(half_an_epoch()))


def test_a_pickle_leaves_out_what_belongs_to_this_process():
    results = ResultCollection(training=True)
    results.log("step", "a", 2.0, sync_dist=True, sync_dist_fn=lambda value, **_: value)
    assert plain(pickle.loads(pickle.dumps(results)).metrics(False)["log"]) == {"a": 2}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("kind", "before", "after"), [(MeanMetric, 1, 2), (CatMetric, 1, [1, 3])])
def test_a_live_metric_takes_over_the_saved_state(kind, before, after):
    saved, live, results = kind(), kind(), ResultCollection(training=True)
    saved.update(torch.tensor([1.0]))
    results.log("step", "a", saved, metric_attribute="score")
    results = restored(results.state_dict(), metrics={"score": live})
    assert float(live.compute()) == before
    live.update(torch.tensor([3.0]))
    assert plain(results.metrics(False)["log"]) == {"a": after}
    assert saved.update_count == 1


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"format": 2}, "its format is 2.*upgrade"),
        ({}, "not a ResultCollection state"),
        ([], "not a ResultCollection state"),
        ({"format": 1, "entries": {"step.a": {"name": "a"}}}, "damaged.*options"),
        ({"format": 1, "entries": {}, "training": False}, "damaged.*batches"),
    ],
)
def test_a_bad_state_is_refused_and_loses_nothing(state, message):
    results = half_an_epoch()
    with pytest.raises(ValueError, match=message):
        results.load_state_dict(state)
    assert_goes_on(results)
