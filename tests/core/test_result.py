"""Result, TrainResult and EvalResult, one at a time. Expected values are those of the real 0.9.0 and 0.10.0."""

import copy
import pickle

import numpy as np
import pytest
import torch
from core.helpers import has_graph, loss_of, plain
from torchmetrics import MeanMetric

import compat
from compat import EvalResult, Result, TrainResult


def test_keys_are_attributes_and_an_unknown_one_is_none():
    result = Result()
    result.note = "a"
    result["other"] = 2
    assert isinstance(result, dict)
    assert (result["note"], result.other, result.unknown) == ("a", 2, None)
    assert str(result) == repr(result) == "{'note': 'a', 'other': 2}"
    with pytest.raises(KeyError, match="unknown"):
        result["unknown"]


def test_only_the_loss_and_what_asks_for_it_keep_their_graph():
    result = TrainResult(loss_of(1), loss_of(2), loss_of(3), (loss_of(4), loss_of(5)))
    result.attribute = loss_of(6)
    result.log("logged", {"part": loss_of(7)})
    result.log("kept", loss_of(8), enable_graph=True)
    assert plain([result.early_stop_on, result.checkpoint_on, result.hiddens]) == [2, 3, [4, 5]]
    assert [name for name, value in result.items() if has_graph(value)] == ["minimize", "kept"]
    result.detach()
    assert not has_graph(result)


def test_checkpoint_on_defaults_to_the_loss_unless_switched_off():
    assert plain(TrainResult(loss_of(1))) == {"minimize": 1, "checkpoint_on": 1}
    assert plain(TrainResult(loss_of(1), checkpoint_on=False)) == {"minimize": 1}


@pytest.mark.parametrize("release", ["0.9.0", "0.10.0"])
def test_a_release_drops_a_checkpoint_on_of_zero_and_we_say_so(release):
    zero = torch.tensor(0.0)
    with compat.installed(release):
        with pytest.warns(UserWarning, match="checkpoint_on of exactly 0 is ignored"):
            assert plain(EvalResult(early_stop_on=zero, checkpoint_on=zero)) == {"early_stop_on": 0}
        assert plain(EvalResult(checkpoint_on=zero + 1)) == {"checkpoint_on": 1}
    assert plain(EvalResult(checkpoint_on=zero)) == {"checkpoint_on": 0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"minimize": torch.tensor(1.0)}, "`minimize` must be a tensor with an autograd graph"),
        ({"minimize": 1.0}, "`minimize` must be a tensor"),
        ({"checkpoint_on": 1.0}, "`checkpoint_on` must be a tensor, not float"),
        ({"early_stop_on": "val_loss"}, "`early_stop_on` must be a tensor, not str"),
    ],
)
def test_bad_constructor_arguments_are_refused(arguments, message):
    with pytest.raises(AssertionError, match=message):
        TrainResult(**arguments)


@pytest.mark.parametrize(
    ("kind", "on_step", "on_epoch"),
    [(TrainResult, {"a": 1}, {"b": 2}), (EvalResult, {}, {"a": 1, "b": 2}), (Result, {}, {"a": 1, "b": 2})],
)
def test_default_options(kind, on_step, on_epoch):
    result = kind()
    assert not result.should_reduce_on_epoch_end
    result.log("a", 1)
    result.log_dict({"b": 2})
    assert (result.batch_log_metrics, result.epoch_log_metrics) == (on_step, on_epoch)
    assert result.batch_pbar_metrics == result.epoch_pbar_metrics == {}
    assert result.should_reduce_on_epoch_end


def test_options_by_position():
    result = TrainResult()
    result.log("a", 1, True, False)
    result.log_dict({"b": 2}, True, False)
    assert (result.batch_pbar_metrics, result.epoch_pbar_metrics) == ({"a": 1}, {"b": 2})
    assert result.batch_log_metrics == result.epoch_log_metrics == {}


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda result: result.log("a", 1, progbar=True), TypeError, r"\['progbar'\].*prog_bar"),
        (lambda result: result.log("a", 1, True, prog_bar=False), TypeError, "by position and by name"),
        (lambda result: result.log("meta", 1), ValueError, "another name"),
        (lambda result: result.write(1, [1]), ValueError, "as strings"),
    ],
)
def test_bad_calls_are_refused(call, error, message):
    with pytest.raises(error, match=message):
        call(EvalResult())


@pytest.mark.parametrize(
    ("release", "step", "epoch"), [("0.9.0", "step_a", "epoch_a"), ("0.10.0", "a_step a", "a_epoch a")]
)
def test_a_metric_for_step_and_epoch_forks(release, step, epoch):
    with compat.installed(release):
        result = TrainResult()
        result.log("a", 5, prog_bar=True, on_epoch=True)
        assert result.a == result["a"] == 5
    assert result.batch_log_metrics == result.batch_pbar_metrics == dict.fromkeys(step.split(), 5)
    assert result.epoch_log_metrics == result.epoch_pbar_metrics == dict.fromkeys(epoch.split(), 5)


def test_with_no_release_installed_it_is_that_of_0_10():
    result = EvalResult(checkpoint_on=torch.tensor(2.0))
    result.log("a", 5, on_step=True)
    assert plain(result) == {"checkpoint_on": 2, "a": 5, "a_step": 5, "a_epoch": 5}
    assert plain(result.callback_metrics) == {"checkpoint_on": 2}
    assert result.get_batch_log_metrics(include_forked_originals=True) == {"a": 5, "a_step": 5}


def test_0_9_prefixes_the_monitors_of_evaluation_only():
    with compat.installed("0.9.0"):
        evaluation = EvalResult(checkpoint_on=torch.tensor(2.0)).callback_metrics
        training = TrainResult(loss_of(1)).callback_metrics
    assert plain(evaluation) == {"val_checkpoint_on": 2, "val_early_stop_on": None}
    assert plain(training) == {"checkpoint_on": 1, "early_stop_on": None}


def test_a_metric_object_gives_its_last_value_and_its_total():
    mean, result = MeanMetric(), TrainResult()
    mean(1.0)
    mean(3.0)
    result.log("a", mean, on_epoch=True)
    assert plain([result.batch_log_metrics, result.epoch_log_metrics]) == [{"a_step": 3}, {"a_epoch": 2}]


def test_sync_dist_without_a_process_group_changes_nothing():
    result = EvalResult()
    result.log("a", 3, sync_dist=True)
    assert result.a == 3


def test_write_appends_to_columns_and_leaves_the_arguments_alone():
    result, names = EvalResult(), ["a"]
    result.write("p", loss_of([1, 2]))
    result.write_dict({"p": torch.tensor([3.0]), "n": names})
    result.write("n", ["b"])
    result.write("z", [1], "other.pt")
    assert plain(result.predictions) == {"predictions.pt": {"p": [1, 2, 3], "n": ["a", "b"]}, "other.pt": {"z": [1]}}
    assert names == ["a"]
    assert not has_graph(result)


@pytest.mark.parametrize(
    ("batch", "size"),
    [
        (torch.zeros(3, 2), 3),
        ([torch.zeros(3), torch.zeros(9)], 3),
        ({"x": (torch.zeros(4),), "y": torch.zeros(9)}, 4),
        (["hello", "a"], 5),
        (np.zeros((3, 2)), 1),
        (np.array(3), 1),
        (torch.tensor(3), 1),
        ([], 1),
        (None, 1),
    ],
)
def test_batch_sizes(batch, size):
    result = EvalResult()
    result.track_batch_size(batch)
    result.track_batch_size(7)
    assert result.get_batch_sizes().tolist() == [size, 7]
    assert result.unpack_batch_size(batch) == size


def test_renamed_keys_keep_their_options():
    result = TrainResult(hiddens=torch.zeros(1))
    result.log("a", 1)
    result.b = 2
    result.rename_keys({"a": "x", "b": "y"})
    result.drop_hiddens()
    assert (plain(result), result.batch_log_metrics) == ({"x": 1, "y": 2}, {"x": 1})


def test_a_copy_is_detached_and_independent():
    result = TrainResult(loss_of(1))
    twin = copy.copy(result)
    twin.log("a", 1, on_epoch=True)
    twin.track_batch_size(2)
    assert (type(twin), has_graph(twin), has_graph(result)) == (TrainResult, False, True)
    assert result["meta"] == TrainResult()["meta"]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))])
def test_deep_copies_and_pickles(duplicate):
    result = EvalResult()
    result.log("a", torch.tensor(1.0))
    twin = duplicate(result)
    assert (type(twin), plain(twin.epoch_log_metrics)) == (EvalResult, {"a": 1})
