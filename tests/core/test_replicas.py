"""Reducing what `dp` and `ddp2` gather from their replicas."""

import pytest
import torch
from core.helpers import loss_of, plain

from compat import ClosureResult, TrainResult, process_dict_result, reduce_distributed_output


def test_one_device_changes_nothing():
    output = {"a": torch.tensor([1.0])}
    assert reduce_distributed_output(output, 1) is output


def test_a_bare_tensor_becomes_its_mean_however_long():
    assert reduce_distributed_output(torch.arange(5), 2).tolist() == 2


@pytest.mark.parametrize(
    ("gathered", "reduced"),
    [
        (torch.tensor(5.0), 5),
        (torch.tensor([1.0, 2.0, 6.0]), 3),
        (torch.tensor([1.0, 2.0]), 1.5),  # a last batch too short for every replica
        (torch.tensor([[1.0, 2.0], [3.0, 4.0]]), 2.5),
        (torch.tensor([1.0, 2.0, 3.0, 4.0]), [1, 2, 3, 4]),  # per-sample values
        (torch.tensor([1, 2]), 1.5),
        (torch.tensor([True, False]), 0.5),
        (torch.tensor([]), []),
        ([1, 2, 6], 3),
        ([torch.tensor(1.0), torch.tensor(2.0)], 1.5),
        ([], []),
        (["a", "b"], ["a", "b"]),
        (7, 7),
        ("text", "text"),
    ],
)
def test_each_kind_of_value_at_any_depth(gathered, reduced):
    output = reduce_distributed_output({"top": gathered, "deep": {"er": {"value": gathered}}}, 3)
    assert plain(output) == {"top": reduced, "deep": {"er": {"value": reduced}}}


def test_a_mapping_that_contains_itself_is_refused():
    output = {}
    output["again"] = output
    with pytest.raises(ValueError, match="contains itself"):
        reduce_distributed_output(output, 2)


def gathered_dict(losses):
    pair = torch.tensor([2.0, 4.0])
    return {
        "loss": losses * 1,
        "n": pair,
        "log": {"a": pair, "note": "hi"},
        "progress_bar": {"b": [1, 2]},
        "hiddens": pair,
    }


@pytest.mark.parametrize("distributed", ["dp", "ddp2"])
def test_training_reduces_the_loss_and_all_three_dicts_but_not_hiddens(distributed):
    losses = torch.tensor([1.0, 3.0], requires_grad=True)
    parts = process_dict_result(gathered_dict(losses), True, distributed=distributed, num_devices=2)
    callback = {"loss": 2, "n": 3, "a": 3, "note": "hi", "b": 1.5, "checkpoint_on": 2, "early_stop_on": 2}
    assert plain(parts) == [2, {"b": 1.5}, {"a": 3, "note": "hi"}, callback, [2, 4]]
    parts.loss.backward()
    assert losses.grad.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(("train", "distributed"), [(False, "dp"), (False, "ddp2"), (True, "ddp"), (True, None)])
def test_evaluation_and_other_modes_are_not_reduced(train, distributed):
    parts = process_dict_result(gathered_dict(loss_of([1, 3])), train, distributed=distributed, num_devices=2)
    assert parts.log["a"].tolist() == [2, 4]


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match="not 'DP'"):
        process_dict_result(loss_of(1), True, distributed="DP")


def gathered_result(losses):
    result = TrainResult(losses * 1, hiddens=torch.tensor([2.0, 4.0]))
    result.log("a", [2, 4])
    return result


@pytest.mark.parametrize(
    ("build", "log", "extra"),
    [
        (lambda losses: losses * 1, {}, {}),
        (gathered_dict, {"a": 3, "note": "hi"}, {"n": 3}),
        (gathered_result, {"a": 3}, {}),
        (lambda losses: [("a", losses * 1)], {"a_step": 2}, {}),
    ],
)
def test_the_adapter_reduces_each_style_of_output(build, log, extra):
    losses = torch.tensor([1.0, 3.0], requires_grad=True)
    output = build(losses)
    before = plain(output)
    step = ClosureResult.from_training_step_output(output, distributed="dp", num_devices=2)
    step.closure_loss.backward()
    assert plain([step.loss, losses.grad, step.extra]) == [2, [0.5, 0.5], extra]
    assert plain(step.result_collection.metrics(True)["log"]) == log
    assert plain(output) == before


def test_a_result_is_averaged_over_its_last_dimension():
    result = gathered_result(loss_of([1, 3]))
    result.log("rows", torch.tensor([[1.0, 3.0], [5.0, 7.0]]))
    result.dp_reduce()
    assert plain(result) == {"minimize": 2, "checkpoint_on": 2, "a": 3, "rows": [2, 6], "hiddens": [2, 4]}


def test_a_list_of_vectors_is_no_list_of_replicas():
    assert plain(reduce_distributed_output({"rows": [torch.ones(2), torch.zeros(2)]}, 2)) == {"rows": [[1, 1], [0, 0]]}
