"""What the core does differently when the legacy loop hands it a release, and the items of an epoch end."""

import pytest
import torch
from core.helpers import has_graph, loss_of, plain

import compat
from compat import ClosureResult, EvalResult, ResultCollection, TrainResult
from compat.core.epoch_end import EpochMetrics, evaluation_items, training_item, training_items
from compat.core.values import batch_weight
from compat.releases import find_release


def shown(output, version):
    release = find_release(version)
    step = ClosureResult.from_training_step_output(output, aliases=release.aliases, style=release, over_epoch=False)
    return plain(step.result_collection.metrics(True))


def test_the_bars_key_is_the_releases():
    assert shown({"loss": loss_of(1), "prog": {"a": 2}}, "0.4.9")["pbar"] == {"a": 2}
    assert shown({"loss": loss_of(1), "prog": {"a": 2}}, "0.9.0")["pbar"] == {}


@pytest.mark.parametrize(("version", "expected"), [("0.9.0", {"loss": 1, "a": 2}), ("0.10.0", {})])
def test_from_0_10_a_plain_dict_stays_away_from_callbacks(version, expected):
    assert shown({"loss": loss_of(1), "a": 2}, version)["callback"] == expected


@pytest.mark.parametrize(
    ("version", "log", "callback"),
    [
        ("0.9.0", {"epoch_a": 2}, {}),
        ("0.10.0", {"a_epoch": 2, "a": 2}, {"a_epoch": 2, "a": 2}),
        ("1.0.8", {"a_epoch": 2}, {"a_epoch": 2, "a": 5}),
    ],
)
def test_what_a_forked_metric_leaves_at_the_epochs_end(version, log, callback):
    release, results = find_release(version), ResultCollection(training=True)
    for value, size in ((1.0, 3), (5.0, 1)):
        with compat.installed(version):
            output = TrainResult(loss_of(0))
            output.log("a", torch.tensor(value), on_epoch=True)
        results.add_to_epoch("training_step", output, size, style=release)
    outcome = EpochMetrics.of_epoch(results, release)
    assert plain([outcome.log, outcome.callback]) == [log, callback]


def test_in_0_10_a_metric_that_some_batches_left_out_gets_a_plain_mean():
    release, results = find_release("0.10.0"), ResultCollection(training=False)
    for names, value, size in (("ab", 1.0, 4), ("ab", 4.0, 4), ("a", 10.0, 2)):
        output = EvalResult()
        output.log_dict(dict.fromkeys(names, value))
        results.add_to_epoch("validation_step", output, size, style=release)
    assert plain(EpochMetrics.of_epoch(results, release).log) == {"a": 4, "b": 2.5}


def test_batch_weights():
    batch = (torch.zeros(5), torch.zeros(5))
    assert [batch_weight(batch, rule) for rule in ("one", "length", "rows")] == [1, 2, 5]
    assert batch_weight(object(), "length") == 1


@pytest.mark.parametrize(
    ("version", "output", "expected"),
    [
        ("0.7.6", {"loss": loss_of(1), "log": {"a": 2}}, {"flat": 1}),
        ("0.9.0", {"loss": loss_of(1), "log": {"a": loss_of(2)}}, {"loss": 1, "log": {"a": 2}}),
        ("0.9.0", loss_of(1), 1),
        ("0.10.0", loss_of(1), {"loss": 1}),
        ("0.10.0", {"loss": loss_of(1), "hiddens": loss_of(2)}, {"loss": 1}),
    ],
)
def test_the_item_that_training_epoch_end_gets(version, output, expected):
    item = training_item(output, {"flat": 1}, find_release(version))
    assert (plain(item), has_graph(item)) == (expected, False)


def test_training_items_pad_results_and_unwrap_lone_splits():
    release = find_release("0.9.0")
    items = [training_item(TrainResult(loss_of(loss), hiddens=loss_of(0)), {}, release) for loss in (1, 2, 3)]
    losses = [[1, 2], [3, 0]]
    assert plain(training_items([items[:2], items[2:]])) == {"minimize": losses, "checkpoint_on": losses}
    assert training_items([["a"], ["b", "c"]]) == ["a", ["b", "c"]]


def test_evaluation_items_reduce_only_the_monitors():
    outputs = [EvalResult(checkpoint_on=torch.tensor(value)) for value in (1, 2)]
    for output in outputs:
        output.log("a", output.checkpoint_on)
    assert plain(evaluation_items(outputs)) == {"checkpoint_on": 1.5, "a": [1, 2]}
    assert evaluation_items([{"a": 1}]) == [{"a": 1}]


def test_the_outcome_of_a_dict_and_of_a_tensor():
    release = find_release("0.9.0")
    outcome = EpochMetrics.of({"val_loss": 1, "log": {"a": 2}, "progress_bar": {"b": 3}}, release, None)
    everything = {"val_loss": 1, "a": 2, "b": 3}
    assert outcome == EpochMetrics(log={"a": 2}, bar={"b": 3}, callback=everything, flat=everything)
    assert plain(EpochMetrics.of(loss_of(1), release, None).flat) == {"val_loss": 1}


def test_a_candidate_for_0_9_1_has_a_validations_metrics_ready_for_its_callbacks():
    outcome = EpochMetrics.of({"val_loss": 1, "log": {"a": 2}}, find_release("0.9.1rc1"), None)
    assert outcome.flat == {"a": 2, "checkpoint_on": 1, "early_stop_on": 1}


@pytest.mark.parametrize(
    ("version", "callback", "monitors"),
    [("0.9.0", {}, {"val_checkpoint_on": 1, "val_early_stop_on": None}), ("0.10.0", {"a": 2}, {"checkpoint_on": 1})],
)
def test_the_outcome_of_an_eval_result(version, callback, monitors):
    release, output = find_release(version), EvalResult(checkpoint_on=torch.tensor(1.0))
    output.log("a", 2)
    results, counted = ResultCollection(training=False), ResultCollection(training=False)
    results.add_to_epoch("validation_step", output, style=release)
    counted.add_monitors("validation_step", output)
    for outcome in (EpochMetrics.of(output, release, None), EpochMetrics.of_epoch(results, release, counted)):
        assert plain([outcome.log, outcome.callback, outcome.monitors]) == [{"a": 2}, callback, monitors]
