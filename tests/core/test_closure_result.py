"""The adapter from each style of training output."""

import gc
import weakref

import pytest
import torch
from core.helpers import has_graph, loss_of, plain

from compat import ClosureResult, EvalResult, MisconfigurationException, Result, ResultCollection, TrainResult

adapt = ClosureResult.from_training_step_output
NOTHING = {"callback": {}, "log": {}, "pbar": {}}


def rich_dict(loss):
    return {"loss": loss, "log": {"a": loss * 2}, "progress_bar": {"b": [loss * 3]}, "hiddens": (loss * 4,), "c": loss}


def rich_result(loss):
    result = TrainResult(loss, early_stop_on=loss * 2, hiddens=loss * 4)
    result.log("a", loss * 2, on_epoch=True)
    result["checkpoint_on"] = result["c"] = loss * 3  # by item, so the Result itself does not detach them
    return result


each_style = pytest.mark.parametrize(
    "build", [lambda loss: loss, rich_dict, rich_result, Result, lambda loss: [("a", loss / 2), ("b", loss / 2)]]
)


@each_style
def test_the_loss_is_divided_for_accumulation(build):
    weight = torch.tensor(3.0, requires_grad=True)
    step = adapt(build(weight * 2), 4)
    step.closure_loss.backward()
    assert plain([step.closure_loss, step.loss, weight.grad]) == [1.5, 1.5, 0.5]


@each_style
def test_scaling_the_loss_in_place_touches_neither_the_copy_nor_the_users(build):
    loss = loss_of(2)
    step = adapt(build(loss))
    step.closure_loss *= 1024
    assert plain([step.loss, loss]) == [2, 2]


@each_style
def test_only_closure_loss_keeps_the_graph_alive(build):
    weight = torch.tensor(1.0, requires_grad=True)
    alive, step = weakref.ref(weight), adapt(build(weight * 2))
    results = step.result_collection
    assert not has_graph([step.loss, step.hiddens, step.extra, results.metrics(True), results.metrics(False)])
    del weight, step
    gc.collect()
    assert alive() is None


@each_style
def test_no_value_is_read_back_from_the_device(build):
    loss = torch.ones((), device="meta", requires_grad=True) * 1  # a meta tensor raises on any read
    results = adapt(build(loss), 2, batch_size=3).result_collection
    assert set(results.metrics(True)) == set(results.metrics(False)) == set(NOTHING)


def test_a_dict_is_sorted_into_the_fields():
    step = adapt(rich_dict(loss_of(1)), 2)
    assert plain([step.hiddens, step.extra]) == [[4], {"c": 1}]
    assert plain(step.result_collection.metrics(True)) == {
        "callback": {"loss": 1, "a": 2, "b": [3], "c": 1, "checkpoint_on": 1, "early_stop_on": 1},
        "log": {"a": 2},
        "pbar": {"b": [3]},
    }
    assert step.result_collection["training_step.a"].value == 2


def test_a_dicts_entries_go_their_separate_ways_for_that_step_only():
    results = ResultCollection(training=True)
    step = adapt({"loss": loss_of(1), "log": {"a": 1, "old": 1}, "progress_bar": {"a": "text"}}, results=results)
    assert step.result_collection is results
    assert (results.metrics(True)["log"], results.metrics(True)["pbar"]) == ({"a": 1, "old": 1}, {"a": "text"})
    adapt({"loss": loss_of(3), "progress_bar": {"a": 2}}, results=results)
    assert (results.metrics(True)["log"], results.metrics(True)["pbar"]) == ({}, {"a": 2})
    assert plain(results.metrics(False)) == NOTHING | {"callback": {"checkpoint_on": 2, "early_stop_on": 2}}


def test_none_skips_the_step_and_shows_nothing_stale():
    results = adapt(rich_dict(loss_of(1))).result_collection
    step = adapt(None, results=results)
    assert (step.closure_loss, step.loss, step.hiddens, step.extra) == (None, None, None, {})
    assert results.metrics(True) == NOTHING


def test_a_train_results_entries_keep_their_options():
    results = ResultCollection(training=True)
    for value, size in ((1, 3), (5, 1)):
        output = TrainResult(loss_of(value), hiddens=loss_of(7))
        output.log("mean", value, on_epoch=True, prog_bar=True)
        output.log("most", torch.tensor([0.0, 2 * value]), on_step=False, on_epoch=True, reduce_fx=torch.max)
        output.note = "hi"
        step = adapt(output, results=results, batch_size=size)
    assert plain([step.hiddens, step.extra]) == [7, {"note": "hi"}]
    assert results.metrics(True)["log"] == results.metrics(True)["pbar"] == {"mean_step": 5}
    assert plain(results.metrics(False)) == {
        "callback": {"mean": 2, "mean_epoch": 2, "most": 5, "checkpoint_on": 3, "early_stop_on": 3},
        "log": {"mean_epoch": 2, "most": 5},  # as in the releases, a batch's vector is averaged first
        "pbar": {"mean_epoch": 2},
    }


@pytest.mark.parametrize(
    ("build", "aliases", "expected"),
    [
        (lambda loss: {"loss": loss, "checkpoint_on": 7}, "add", {"loss": 1, "checkpoint_on": 7, "early_stop_on": 1}),
        (lambda loss: {"loss": loss}, "replace", {"checkpoint_on": 1, "early_stop_on": 1}),
        (lambda loss: {"loss": loss}, None, {"loss": 1}),
        (lambda loss: TrainResult(loss, early_stop_on=loss * 7), "add", {"checkpoint_on": 1, "early_stop_on": 7}),
        (TrainResult, "add", {"checkpoint_on": 1, "early_stop_on": 1}),
        (TrainResult, None, {"checkpoint_on": 1}),
    ],
)
def test_monitors_reach_callbacks_whether_set_or_aliased(build, aliases, expected):
    assert plain(adapt(build(loss_of(1)), aliases=aliases).result_collection.metrics(True)["callback"]) == expected


def test_named_losses_are_summed_and_each_is_logged():
    results = ResultCollection(training=True)
    adapt([("fit", loss_of(1)), ("size", loss_of(2))], results=results, batch_size=3)
    step = adapt((("fit", loss_of(2)), ("size", 2.0), ("fit", loss_of(3))), results=results, batch_size=1)
    assert step.loss == 7
    assert plain(results.metrics(True)["log"]) == {"fit_step": 5, "size_step": 2}
    assert plain(results.metrics(False)["log"]) == {"fit_epoch": 2, "size_epoch": 2}


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda _: EvalResult(), MisconfigurationException, "returned an EvalResult"),
        (lambda _: TrainResult(), RuntimeError, "TrainResult with no loss"),
        (lambda loss: {"cost": loss}, RuntimeError, r"no `loss`.*\['cost'\]"),
        (lambda _: {"loss": 1.0}, TypeError, "must be a tensor, not float"),
        (lambda _: 1.0, TypeError, "returned float"),
        (lambda _: "loss", TypeError, "returned str"),
        (lambda _: [], TypeError, r"\(name, loss\) pairs"),
        (lambda loss: (loss, {}), TypeError, r"tuple of \(Tensor, dict\)"),
        (lambda _: [("a", "b")], TypeError, r"\(name, loss\) pairs"),
        (lambda loss: [("hiddens", loss)], ValueError, "Rename that loss"),
    ],
)
def test_an_unusable_output_is_refused_and_logs_nothing(build, error, message):
    results = ResultCollection(training=True)
    with pytest.raises(error, match=message):
        adapt(build(loss_of(1)), results=results)
    assert len(results) == 0


def test_dividing_by_zero_batches_is_refused():
    with pytest.raises(ValueError, match=r"normalize .* cannot be 0"):
        adapt(loss_of(1), 0)


def test_manual_optimization_needs_no_loss():
    step = adapt({"loss": 0.5, "log": {"a": 1}}, needs_loss=False)
    assert (step.closure_loss, step.result_collection.metrics(True)["log"]) == (None, {"a": 1})


def test_one_can_be_built_directly():
    loss, copy, results = loss_of(1), torch.tensor(2.0), ResultCollection(training=True)
    step = ClosureResult(loss, copy, results)
    assert (step.closure_loss, step.loss, step.result_collection) == (loss, copy, results)
    assert not has_graph(ClosureResult(loss).loss)


def test_a_subclass_of_result_is_read_through_its_own_getitem():
    class Doubling(TrainResult):
        def __getitem__(self, key):
            return super().__getitem__(key) * 2 if key in ("minimize", "x") else super().__getitem__(key)

    result = Doubling(torch.ones((), requires_grad=True) * 3)
    result.log("x", torch.tensor(1.0))
    step = ClosureResult.from_training_step_output(result)
    assert (step.loss, step.result_collection.metrics(True)["log"]) == (6, {"x": 2})
