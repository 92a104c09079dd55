"""process_dict_result: the five parts of an old output, and the aliases of its loss."""

from collections import namedtuple
from types import MappingProxyType

import numpy as np
import pytest
import torch
from core.helpers import has_graph, loss_of, plain

from compat import process_dict_result
from compat.core.dict_result import monitored_value


@pytest.mark.parametrize("train", [True, False])
def test_a_tensor_is_the_loss(train):
    loss = loss_of(2)
    parts = process_dict_result(loss, train)
    assert parts._fields == ("loss", "progress_bar", "log", "callback_metrics", "hiddens")
    assert parts.loss is loss
    assert parts[1:] == ({}, {}, {}, None)


@pytest.mark.parametrize("kind", [dict, MappingProxyType])
def test_any_mapping_is_taken_apart(kind):
    loss, hiddens = loss_of(2), loss_of([1])
    output = kind({"loss": loss, "log": kind({"a": 1}), "progress_bar": kind({"b": 2}), "hiddens": hiddens, "c": 3})
    parts = process_dict_result(output, train=True, aliases=None)
    assert parts.loss is loss
    assert parts.hiddens is hiddens
    assert plain(parts[1:4]) == [{"b": 2}, {"a": 1}, {"loss": 2, "a": 1, "b": 2, "c": 3}]


def test_log_wins_over_the_bar_and_the_bar_over_the_top_level():
    parts = process_dict_result({"a": 1, "b": 1, "c": 1, "progress_bar": {"b": 2, "c": 2}, "log": {"c": 3}})
    assert parts.callback_metrics == {"a": 1, "b": 2, "c": 3}
    assert parts.progress_bar == {"b": 2, "c": 2}


@pytest.mark.parametrize("output", [None, {}, {"log": None, "progress_bar": None}])
def test_an_empty_evaluation_output_gives_an_empty_result(output):
    assert process_dict_result(output) == (None, {}, {}, {}, None)


def test_an_evaluation_dict_has_no_loss():
    assert process_dict_result({"loss": loss_of(1)}).loss is None


def test_a_missing_loss_is_refused_with_the_keys_that_came():
    with pytest.raises(RuntimeError, match=r"training_step .* no `loss`.*\['lose', 'log'\]"):
        process_dict_result({"lose": loss_of(1), "log": {}}, train=True)


@pytest.mark.parametrize(
    ("output", "train", "error", "message"),
    [
        (None, True, RuntimeError, "training_step must return .* `loss` key, not NoneType"),
        (0.5, False, TypeError, "not float"),
        ({"log": [1]}, False, TypeError, "`log` .* not list"),
        ({"progress_bar": torch.ones(2)}, False, TypeError, "`progress_bar` .* not Tensor"),
    ],
)
def test_the_wrong_type_is_named(output, train, error, message):
    with pytest.raises(error, match=message):
        process_dict_result(output, train)


def test_metrics_are_detached_at_any_depth_and_keep_their_containers():
    point = namedtuple("point", "x y")
    nested = {"list": [loss_of(1), (loss_of(2), {"k": loss_of(3)})], "point": point(loss_of(4), 5)}
    nested["best"] = loss_of([[6, 7]]).max(dim=1)
    parts = process_dict_result({"loss": loss_of(1), "top": nested, "log": nested, "progress_bar": nested}, True)
    assert not has_graph(parts[1:4])
    assert plain(parts.log) == {"list": [1, [2, {"k": 3}]], "point": [4, 5], "best": [[7], [1]]}
    assert type(parts.log["list"][1]) is tuple
    assert parts.log["point"].y == 5
    assert parts.log["best"].indices.tolist() == [1]


@pytest.mark.parametrize("value", ["text", 3, 0.1, None, np.float32(1), np.arange(3), [1, 2], {"a": 1}])
def test_other_values_pass_through(value):
    assert process_dict_result({"log": {"value": value}}).log["value"] is value


def test_the_output_is_left_as_it_was():
    output = {"loss": loss_of([1, 3]), "val_loss": 4, "log": {"a": loss_of([1, 2])}, "progress_bar": {"b": [1, 2]}}
    before = plain(output)
    process_dict_result(output, True, distributed="dp", num_devices=2, aliases="replace").log["new"] = 1
    assert plain(output) == before
    assert output["log"]["a"].requires_grad


def test_an_output_that_contains_itself_is_refused():
    in_dict, in_list = {}, []
    in_dict["again"] = in_dict
    in_list.append(in_list)
    for value in (in_dict, in_list):
        with pytest.raises(ValueError, match="64 levels deep, or contains itself"):
            process_dict_result({"value": value})


def monitors(checkpoint_on, early_stop_on):
    return {"checkpoint_on": checkpoint_on, "early_stop_on": early_stop_on}


@pytest.mark.parametrize(
    ("aliases", "output", "expected"),
    [
        ("add", {"val_loss": 1, "loss": 2}, {"val_loss": 1, "loss": 2, **monitors(1, 1)}),
        ("add", {"loss": 2}, {"loss": 2, **monitors(2, 2)}),
        ("add", {"val_loss": 0, "loss": 2}, {"val_loss": 0, "loss": 2, **monitors(0, 0)}),
        ("add", {"log": {"val_loss": 3}, "val_loss": 1}, {"val_loss": 3, **monitors(3, 3)}),
        ("add", {"val_loss": 1, "checkpoint_on": 0}, {"val_loss": 1, **monitors(0, 1)}),
        ("add", {"acc": 1}, {"acc": 1}),
        ("replace", {"val_loss": 1, "loss": 2, "acc": 3}, {"acc": 3, **monitors(1, 1)}),
        ("replace", {"loss": 2, "checkpoint_on": 9}, monitors(2, 2)),
        ("replace", {"checkpoint_on": 9}, {"checkpoint_on": 9}),
        (None, {"val_loss": 1}, {"val_loss": 1}),
    ],
)
def test_aliases(aliases, output, expected):
    assert process_dict_result(output, aliases=aliases).callback_metrics == expected


def test_aliases_are_added_by_default_and_reach_callbacks_only():
    parts = process_dict_result({"log": {"val_loss": 1}})
    assert (parts.log, parts.callback_metrics) == ({"val_loss": 1}, {"val_loss": 1, **monitors(1, 1)})


def test_an_unknown_alias_mode_is_refused():
    with pytest.raises(ValueError, match=r"aliases must be .* not 'yes'"):
        process_dict_result({}, aliases="yes")


def test_only_the_two_monitors_fall_back_on_the_loss():
    metrics = {"val_loss": 1, "loss": 2, "early_stop_on": 3}
    assert [monitored_value(metrics, name) for name in ("checkpoint_on", "early_stop_on", "acc")] == [1, 3, None]
