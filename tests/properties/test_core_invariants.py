"""What holds for every output that a step may return."""

import pytest
import torch
from core.helpers import has_graph, loss_of, plain
from hypothesis import given
from hypothesis import strategies as st

from compat import ClosureResult, TrainResult, process_dict_result, reduce_distributed_output

NUMBERS = st.integers(-99, 99).map(float)
NAMES = st.sampled_from(["a", "b", "acc", "val_loss"])
SCALARS = NUMBERS | NUMBERS.map(torch.tensor) | NUMBERS.map(loss_of)
VALUES = st.recursive(
    SCALARS | st.none() | st.just("text"),
    lambda inner: st.lists(inner, max_size=2) | st.tuples(inner) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=4,
)
METRICS = st.dictionaries(NAMES, SCALARS, max_size=3)
DICTS = st.fixed_dictionaries(
    {"loss": NUMBERS.map(loss_of)},
    optional={"log": METRICS, "progress_bar": METRICS, "hiddens": VALUES, "a": VALUES, "val_loss": SCALARS},
)


@given(DICTS)
def test_a_dict_is_left_as_it_was_and_only_the_loss_keeps_its_graph(output):
    before = plain(output)
    parts = process_dict_result(output, train=True)
    assert plain(output) == before
    assert parts.loss is output["loss"]
    assert not has_graph([parts.log, parts.progress_bar, parts.callback_metrics])


@given(DICTS)
def test_callbacks_see_the_log_over_the_bar_over_the_other_keys(output):
    parts, given = process_dict_result(output, train=True, aliases=None), plain(output)
    log, bar, _ = given.pop("log", {}), given.pop("progress_bar", {}), given.pop("hiddens", None)
    assert plain([parts.log, parts.progress_bar, parts.callback_metrics]) == [log, bar, given | bar | log]


@given(DICTS)
def test_aliases_add_the_two_monitors_and_change_nothing_else(output):
    bare = plain(process_dict_result(output, train=True, aliases=None).callback_metrics)
    watched = bare.get("val_loss", bare["loss"])
    aliased = process_dict_result(output, train=True).callback_metrics
    assert plain(aliased) == bare | {"checkpoint_on": watched, "early_stop_on": watched}


@given(DICTS, st.integers(1, 8))
def test_a_closure_result_holds_one_graph_and_divides_the_loss(output, accumulated):
    result = ClosureResult.from_training_step_output(output, accumulated)
    assert result.closure_loss.requires_grad
    assert result.closure_loss.item() == result.loss.item() == pytest.approx(output["loss"].item() / accumulated)
    assert not has_graph([result.loss, result.hiddens, result.extra, result.result_collection.metrics(True)])
    assert plain(result.hiddens) == plain(output.get("hiddens"))


@given(st.dictionaries(st.sampled_from("abc"), NUMBERS, min_size=1))
def test_every_style_of_one_step_gives_the_same_gradient_and_log(terms):
    def as_dict(losses):
        return {"loss": sum(losses.values()), "log": losses}

    def as_result(losses):
        result = TrainResult(sum(losses.values()))
        result.log_dict(losses, on_step=True)
        return result

    for style in as_dict, as_result, lambda losses: list(losses.items()):
        weight = torch.ones((), requires_grad=True)
        result = ClosureResult.from_training_step_output(style({name: weight * term for name, term in terms.items()}))
        result.closure_loss.backward()
        assert weight.grad == sum(terms.values())
        row = plain(result.result_collection.metrics(True)["log"])
        assert {name.removesuffix("_step"): value for name, value in row.items()} == terms


@given(st.integers(2, 4).flatmap(lambda count: st.lists(NUMBERS, min_size=count, max_size=count)))
def test_replicas_are_averaged_once(values):
    once = reduce_distributed_output({"a": torch.tensor(values), "inner": {"b": torch.tensor(values)}}, len(values))
    mean = pytest.approx(sum(values) / len(values))
    assert plain(once) == {"a": mean, "inner": {"b": mean}}
    assert plain(reduce_distributed_output(once, len(values))) == plain(once)
