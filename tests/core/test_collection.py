"""ResultCollection: logging, and what comes out for a step and for an epoch."""

from functools import partial

import pytest
import torch
from core.helpers import has_graph, loss_of, plain, tensors_in
from torchmetrics import MeanMetric

from compat import EvalResult, MisconfigurationException, ResultCollection, TrainResult
from compat.core.entry import holds_metric_objects

NOTHING = {"callback": {}, "log": {}, "pbar": {}}


@pytest.fixture
def results():
    return ResultCollection(training=True)


def epoch_value(results, name="a"):
    return results.metrics(on_step=False)["callback"][name]


def test_by_default_a_value_goes_to_the_logger_and_callbacks_at_the_epochs_end(results):
    results.log("step", "a", 1.0)
    results.log("step", "a", 2.0)
    assert results.metrics(on_step=True) == NOTHING
    assert plain(results.metrics(on_step=False)) == {"callback": {"a": 1.5}, "log": {"a": 1.5}, "pbar": {}}


def test_a_step_value_for_the_bar_alone(results):
    results.log("step", "a", 1, prog_bar=True, logger=False, on_step=True, on_epoch=False)
    assert plain(results.metrics(True)) == {"callback": {"a": 1}, "log": {}, "pbar": {"a": 1}}
    assert results.metrics(False) == NOTHING


@pytest.mark.parametrize(("index", "key", "suffix"), [(None, "step.a", ""), (0, "step.a.0", "/dataloader_idx_0")])
def test_names_fork_and_carry_the_dataloader_index(results, index, key, suffix):
    for value in (1.0, 3.0):
        results.log("step", "a", value, on_step=True, dataloader_idx=index)
    assert list(results) == [key]
    assert repr(results) == f"ResultCollection(training=True, keys=['{key}'])"
    assert plain(results.metrics(True)["log"]) == {f"a_step{suffix}": 3}
    assert plain(results.metrics(False)["log"]) == {f"a_epoch{suffix}": 2}
    assert plain(results.metrics(False)["callback"]) == {f"a_epoch{suffix}": 2, f"a{suffix}": 2}


@pytest.mark.parametrize(
    ("reduce_fx", "expected"),
    [
        *[(mean, 2.5) for mean in ("mean", "AVG", torch.mean)],
        *[(total, 9) for total in ("sum", torch.sum, sum)],
        *[(least, 1) for least in ("min", torch.min, min)],
        *[(most, 6) for most in ("max", torch.max, max)],
        (torch.median, 2),
        (lambda values: values.prod(), 12),
    ],
)
def test_reductions_of_which_only_the_mean_is_weighted(results, reduce_fx, expected):
    for value, size in ((2, 4), (6, 1), (1, 1)):
        results.log("step", "a", value, reduce_fx=reduce_fx, batch_size=size)
    assert epoch_value(results) == expected


def test_per_sample_values_weigh_themselves(results):
    results.log("step", "a", torch.tensor([1.0, 2.0, 3.0]), batch_size=3)
    results.log("step", "a", torch.tensor([10.0]), batch_size=1)
    assert epoch_value(results) == 4


def test_a_mapping_is_reduced_key_by_key(results):
    results.log("step", "a", {"x": 1.0, "deep": {"y": loss_of(2)}}, batch_size=3)
    results.log("step", "a", {"x": 5.0}, batch_size=1)
    assert plain(epoch_value(results)) == {"x": 2, "deep": {"y": 2}}


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (True, torch.float32),
        (torch.tensor(3), torch.float32),
        (torch.tensor(60000, dtype=torch.float16), torch.float32),
        (torch.tensor(0.1), torch.float32),
        (torch.tensor(0.1, dtype=torch.float64), torch.float64),
    ],
)
def test_a_long_mean_neither_overflows_nor_drifts(results, value, dtype):
    for _ in range(1000):
        results.log("step", "a", value, batch_size=32)
    assert epoch_value(results).dtype == dtype
    assert float(epoch_value(results)) == pytest.approx(float(value), rel=1e-12)


@pytest.mark.parametrize("reduce_fx", ["mean", "sum", "min", "max"])
def test_memory_is_constant_whatever_the_batch_sizes(results, reduce_fx):
    held = []
    for size in range(1, 50):
        results.log("step", "a", torch.rand(()), reduce_fx=reduce_fx, batch_size=size)
        held.append(sum(tensor.numel() for tensor in tensors_in(results.state_dict())))
    assert held[-1] == held[0]


@pytest.mark.parametrize("reduce_fx", ["mean", "sum", "min", "max", torch.median])
def test_no_tensor_is_shared_with_the_caller(results, reduce_fx):
    value = torch.tensor(1.0, dtype=torch.float64)
    results.log("step", "a", value, reduce_fx=reduce_fx)
    value += 1
    epoch_value(results).zero_()
    assert epoch_value(results) == 1


@pytest.mark.parametrize("enable_graph", [False, True])
def test_the_graph_is_kept_only_when_asked(results, enable_graph):
    results.log("step", "a", loss_of(1), on_step=True, enable_graph=enable_graph)
    assert has_graph(results.metrics(True)) == has_graph(results.metrics(False)) == enable_graph
    assert not has_graph(results.state_dict())


def test_a_torchmetrics_metric_computes_itself_and_is_reset(results):
    mean = MeanMetric()
    for values in ([1.0, 2.0, 3.0], [10.0]):
        mean(loss_of(values))
        results.log("step", "a", mean, on_step=True)
    assert plain([results.metrics(True)["log"], results.metrics(False)["log"]]) == [{"a_step": 10}, {"a_epoch": 4}]
    assert not has_graph([results.metrics(True), results.metrics(False)])
    results.reset()
    assert mean.update_count == 0


def test_reset_starts_a_new_epoch(results):
    results.log("step", "a", 1.0, on_step=True)
    results.log_step_output("other", {"log": {"b": 1}})
    results.reset()
    assert results.metrics(True) == results.metrics(False) == NOTHING
    results.log("step", "a", 5.0, on_step=True)
    assert epoch_value(results) == 5


@pytest.mark.parametrize("option", [{"prog_bar": True}, {"reduce_fx": "max"}, {"sync_dist_group": "other"}])
def test_other_options_for_a_key_are_refused_and_count_nothing(results, option):
    results.log("step", "a", 1.0, sync_dist_group="first")
    with pytest.raises(
        MisconfigurationException, match=f"`a` was already logged in step with another {next(iter(option))}"
    ):
        results.log("step", "a", 9.0, **{"sync_dist_group": "first", **option})
    assert epoch_value(results) == 1


def test_a_function_that_the_step_builds_anew_is_the_same_option(results):
    for value in (1.0, 3.0):
        results.log("step", "a", value, reduce_fx=lambda values: values.sum())
        results.log("step", "b", value, reduce_fx=partial(torch.quantile, q=0.5))
    assert plain(results.metrics(False)["log"]) == {"a": 4, "b": 2}


@pytest.mark.parametrize("value", ["text", None, {"part": object()}])
def test_a_value_that_is_no_number_is_refused(results, value):
    with pytest.raises(ValueError, match="`a` must be a number or a tensor"):
        results.log("step", "a", value)
    assert len(results) == 0


@pytest.mark.parametrize("values", [(1.0, {"x": 1.0}), ({"x": 1.0}, 1.0)])
def test_one_name_for_a_dict_and_a_number_is_refused(results, values):
    results.log("step", "a", values[0])
    with pytest.raises(ValueError, match="both as a dict and as one value"):
        results.log("step", "a", values[1])


def test_an_unknown_reduction_is_refused(results):
    with pytest.raises(MisconfigurationException, match="not 'median'"):
        results.log("step", "a", 1, reduce_fx="median")


def test_to_moves_what_is_held_and_what_follows_but_not_a_metric_object(results):
    mean = MeanMetric()
    mean(1.0)
    results.log("step", "a", 1.0, on_step=True)
    results.log("step", "metric", mean)
    results.log_step_output("other", {"log": {"b": torch.tensor(1.0)}})
    assert results.to("meta") is results
    results.log("step", "a", 2.0, on_step=True)
    assert {tensor.device.type for tensor in tensors_in([results.metrics(True), results.metrics(False)])} == {"meta"}
    assert mean.device.type == "cpu"
    assert ResultCollection(True, "meta").cpu().device == "cpu"


class TestEvaluationOutputs:
    @pytest.fixture
    def results(self):
        return ResultCollection(training=False)

    def test_a_dict_is_shown_for_its_step_and_its_numbers_are_averaged(self, results):
        for value, size in ((1.0, 3), (5.0, 1)):
            output = {"val_loss": loss_of(value), "rows": torch.ones(size), "log": {"a": value, "note": "hi"}}
            results.log_step_output("validation_step", output | {"progress_bar": {"a": -value, "b": value}}, size)
        step, epoch = results.metrics(True), results.metrics(False)
        assert (step["log"], step["pbar"]) == ({"a": 5, "note": "hi"}, {"a": -5, "b": 5})
        assert plain(epoch) == {
            "callback": {"val_loss": 2, "a": 2, "b": 2, "checkpoint_on": 2, "early_stop_on": 2},
            "log": {"a": 2},
            "pbar": {"a": -2, "b": 2},
        }

    def test_a_tensor_is_val_loss_and_none_is_nothing(self, results):
        results.log_step_output("validation_step", None)
        assert results.metrics(True) == NOTHING
        results.log_step_output("validation_step", torch.tensor([2.0]))
        assert epoch_value(results, "val_loss") == 2

    def test_dataloaders_are_kept_apart(self, results):
        for index in (0, 1):
            results.log_step_output("test_step", {"log": {"a": index}}, dataloader_idx=index)
        expected = {"a/dataloader_idx_0": 0, "a/dataloader_idx_1": 1}
        assert results.metrics(True)["log"] == plain(results.metrics(False)["log"]) == expected

    def test_an_eval_result_keeps_its_options_and_its_monitors_are_unweighted(self, results):
        for value, size in ((1.0, 3), (5.0, 1)):
            output = EvalResult(checkpoint_on=torch.tensor(value))
            output.log("mean", value, on_step=True)
            output.log("most", value, prog_bar=True, logger=False, reduce_fx=torch.max)
            output.track_batch_size(size)
            results.log_step_output("validation_step", output)
        assert results.metrics(True)["log"] == {"mean_step": 5}
        assert plain(results.metrics(False)) == {
            "callback": {"mean": 2, "mean_epoch": 2, "most": 5, "checkpoint_on": 3},
            "log": {"mean_epoch": 2},
            "pbar": {"most": 5},
        }

    def test_a_monitor_that_is_logged_by_name_is_counted_once(self, results):
        for value, size in ((1.0, 3), (5.0, 1)):
            output = EvalResult()
            output.log("checkpoint_on", value)
            results.log_step_output("validation_step", output, size)
        assert epoch_value(results, "checkpoint_on") == 2

    def test_a_train_result_is_refused(self, results):
        with pytest.raises(MisconfigurationException, match="validation_step returned a TrainResult"):
            results.log_step_output("validation_step", TrainResult())


def test_a_metric_object_is_found_inside_a_dict():
    assert holds_metric_objects({"plain": 1, "inner": {"mean": MeanMetric()}})
    assert not holds_metric_objects({"plain": 1})


def test_a_logged_value_of_shape_one_counts_towards_the_epoch():
    results = ResultCollection(training=False)
    for value in 1.0, 3.0:
        results.log_step_output("validation_step", {"log": {"error": torch.tensor([value])}})
    assert plain(results.metrics(False)["log"]) == {"error": 2}
