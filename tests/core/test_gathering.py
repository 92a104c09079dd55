"""Joining the Results of several steps. Expected values are those of the real 0.10.0."""

import numpy as np
import pytest
import torch
from core.helpers import loss_of, plain
from torchmetrics import SumMetric

from compat import EvalResult, Result, ResultCollection, TrainResult


def trained(loss, **options):
    result = TrainResult(loss_of(loss))
    result.log("a", torch.tensor(10.0 * loss), **options)
    return result


def evaluated(value, batch_size=2, **options):
    result = EvalResult()
    result.log("a", value, **options)
    result.track_batch_size(batch_size)
    return result


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([torch.tensor(1), torch.tensor(2)], torch.Tensor, [1, 2]),
        ([torch.ones(2, 1), torch.zeros(1, 1)], torch.Tensor, [[1], [1], [0]]),
        ([torch.ones(1, 2), torch.zeros(1, 1)], list, [[[1, 1]], [[0]]]),
        ([1.5, "text", torch.tensor(1)], list, [1.5, "text", 1]),
        ([{"x": torch.tensor(1)}, {"x": torch.tensor(2)}], dict, {"x": [1, 2]}),
    ],
)
def test_gather_stacks_concatenates_or_lists(values, kind, expected):
    gathered = Result.gather([{"a": value} for value in values])
    assert type(gathered.a) is kind
    assert plain(gathered) == {"a": expected}


def test_gather_keeps_options_and_batch_sizes_and_leaves_the_steps_whole():
    steps = [evaluated(1, 4, prog_bar=True), evaluated(2, 3, prog_bar=True)]
    gathered = EvalResult.gather(steps)
    assert (type(gathered), gathered.epoch_pbar_metrics) == (EvalResult, {"a": [1, 2]})
    assert gathered.get_batch_sizes().tolist() == [4]  # the first step's, as in the real 0.9.0 [result_batch_sizes]
    assert (steps[0].epoch_pbar_metrics, steps[0].get_batch_sizes().tolist()) == ({"a": 1}, [4])


def test_padded_gather_has_a_row_for_each_batch():
    batches = [[trained(loss, tbptt_pad_token=-1) for loss in splits] for splits in ([1, 2], [3])]
    for splits in batches:
        for split in splits:
            split.word = "w"
    losses = [[1, 2], [3, -1]]
    assert plain(TrainResult.padded_gather([TrainResult.gather(splits) for splits in batches])) == {
        "a": [[10, 20], [30, -1]],
        "minimize": losses,
        "checkpoint_on": losses,
        "word": [["w", "w"], ["w"]],
    }


def test_splits_are_reduced_by_their_own_function_and_the_loss_by_its_mean():
    splits = [trained(loss, tbptt_reduce_fx=torch.sum) for loss in (1, 2)]
    for count, split in enumerate(splits):
        split.log("parts", {"count": count})
        split.word = "w"
    expected = {"a": 30, "parts": {"count": 0.5}, "minimize": 1.5, "checkpoint_on": 1.5, "word": ["w", "w"]}
    assert plain(TrainResult.reduce_across_time(splits)) == expected


def test_the_epoch_mean_is_weighted_and_step_values_are_dropped():
    steps = [evaluated(torch.tensor(value), size) for value, size in ((1.0, 4), (2.0, 4), (0.0, 4), (6.0, 2))]
    steps[0].log("b", 1, on_step=True, on_epoch=False)
    assert plain(EvalResult.reduce_on_epoch_end(steps)) == {"a": pytest.approx(1.714286)}


@pytest.mark.parametrize(
    ("values", "reduce_fx", "expected"),
    [
        (torch.tensor([1.0, 2.0, 6.0]), torch.std, pytest.approx(2.645751)),
        (torch.tensor([1.0, 2.0, 6.0]), torch.max, 6),
        (torch.tensor([1.0, 2.0, 6.0]), lambda stacked: stacked.shape, [3]),
        ([1.0, 2.0, 6.0], np.mean, 3),
        (["a", "b"], "+".join, "a+b"),
        ([1.0, 2.0, 6.0], torch.median, 2),  # the releases crashed
    ],
)
def test_any_other_reduce_fx_gets_all_the_values(values, reduce_fx, expected):
    steps = [evaluated(value, size, reduce_fx=reduce_fx) for size, value in enumerate(values, 1)]
    assert plain(EvalResult.reduce_on_epoch_end(steps).a) == expected


def test_a_metric_that_some_batches_left_out_is_reduced_over_the_rest():
    assert EvalResult.reduce_on_epoch_end([EvalResult(), evaluated(1.0), evaluated(2.0)]).a == 1.5


@pytest.mark.parametrize("join", [Result.gather, Result.reduce_across_time, Result.reduce_on_epoch_end])
def test_a_metric_object_stays_itself(join):
    metric = SumMetric()
    assert join([evaluated(metric), evaluated(metric)]).a is metric


def test_a_batch_size_given_with_the_value_outweighs_the_batchs():
    steps, results = [], ResultCollection(training=False)
    for value, rows in ((1.0, 3), (5.0, 1)):
        steps.append(evaluated(value, rows))
        steps[-1].log("plain", value, batch_size=1)
        results.log_step_output("validation_step", steps[-1])
    assert plain(EvalResult.reduce_on_epoch_end(steps)) == plain(results.metrics(False)["log"]) == {"a": 2, "plain": 3}
