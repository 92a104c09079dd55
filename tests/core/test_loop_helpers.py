"""The checks and choices that a loop needs."""

from types import SimpleNamespace

import pytest
import torch
from core.helpers import has_graph, loss_of, plain

from compat import (
    ClosureResult,
    MisconfigurationException,
    TrainResult,
    active_optimizers,
    build_training_step_kwargs,
    check_finite_loss,
    extract_hiddens,
)


@pytest.mark.parametrize("loss", [None, 1e300, loss_of(1), torch.ones(2)])
def test_a_finite_loss_passes(loss):
    assert check_finite_loss(loss) is None


@pytest.mark.parametrize("loss", [float("nan"), loss_of(float("inf")), torch.tensor([1, -float("inf")])])
def test_any_other_loss_is_refused(loss):
    with pytest.raises(ValueError, match=r"not finite.*(nan|inf)"):
        check_finite_loss(loss)


@pytest.mark.parametrize(
    "build",
    [
        lambda state: {"hiddens": state},
        lambda state: TrainResult(hiddens=state),
        lambda state: ClosureResult(None, hiddens=state),
    ],
)
def test_hiddens_are_detached_and_need_truncation(build):
    output = build((loss_of(1), (loss_of(2), loss_of(3))))
    hiddens = extract_hiddens(output, 2)
    assert (plain(hiddens), type(hiddens[1]), has_graph(hiddens)) == ([1, [2, 3]], tuple, False)
    with pytest.raises(MisconfigurationException, match="truncated_bptt_steps is off"):
        extract_hiddens(output, 0)


@pytest.mark.parametrize("output", [loss_of(1), {"loss": loss_of(1)}, ClosureResult(loss_of(1))])
def test_truncation_needs_hiddens(output):
    assert extract_hiddens(output, None) is None
    with pytest.raises(MisconfigurationException, match="returned no `hiddens`"):
        extract_hiddens(output, 2)


def test_a_skipped_step_has_no_hiddens():
    assert extract_hiddens(None, 2) is None


def arguments_of(step, optimizers=1, hiddens="H", **attributes):
    module = SimpleNamespace(training_step=step, **attributes)
    return build_training_step_kwargs(module, [object()] * optimizers, "B", 7, optimizers - 1, hiddens)


USUAL = {"batch": "B", "batch_idx": 7}
TRUNCATED = {"truncated_bptt_steps": 2}


@pytest.mark.parametrize(
    ("step", "situation", "expected"),
    [
        (lambda batch, batch_idx: 0, {}, USUAL),
        (lambda data_batch, batch_nb: 0, {}, {"data_batch": "B", "batch_nb": 7}),
        (lambda data, batch: 0, {}, {"data": "B", "batch": 7}),
        (lambda batch: 0, {}, {"batch": "B"}),
        (lambda **arguments: 0, {"optimizers": 2}, USUAL | {"optimizer_idx": 1}),
        (lambda batch, batch_idx, optimizer_idx: 0, {"optimizers": 2}, USUAL | {"optimizer_idx": 1}),
        (lambda batch, optimizer_idx: 0, {"optimizers": 2}, {"batch": "B", "optimizer_idx": 1}),
        (lambda batch, batch_idx, optimizer_idx: 0, {}, USUAL | {"optimizer_idx": 0}),
        (lambda batch, batch_idx: 0, {"optimizers": 2, "automatic_optimization": False}, USUAL),
        (lambda batch, batch_idx, state: 0, TRUNCATED, USUAL | {"state": "H"}),
        (lambda x, i, opt, state: 0, TRUNCATED | {"optimizers": 2}, {"x": "B", "i": 7, "opt": 1, "state": "H"}),
        (lambda batch, batch_idx, optimizer_idx=0, hiddens=None: 0, TRUNCATED, USUAL | {"hiddens": "H"}),
        (lambda batch, batch_idx, hiddens: 0, {"hiddens": None}, USUAL | {"hiddens": None}),
        (lambda batch, batch_idx, hiddens=None: 0, {"hiddens": None}, USUAL),
    ],
)
def test_arguments_take_the_names_of_the_signature(step, situation, expected):
    arguments = arguments_of(step, **situation)
    assert list(arguments.items()) == list(expected.items())
    assert step(**arguments) == 0


@pytest.mark.parametrize(
    ("step", "situation", "message"),
    [
        (lambda batch, batch_idx: 0, {}, "2 optimizers, but .* no `optimizer_idx`"),
        (lambda batch, batch_idx, hiddens: 0, {}, "no `optimizer_idx`"),
        (lambda batch, batch_idx, state: 0, TRUNCATED, "no `optimizer_idx`"),
        (lambda batch, batch_idx, optimizer_idx: 0, {"automatic_optimization": False}, "manual optimization"),
    ],
)
def test_optimizer_idx_must_fit_the_optimization(step, situation, message):
    with pytest.raises(ValueError, match=message):
        arguments_of(step, optimizers=2, **situation)


@pytest.mark.parametrize("frequencies", [None, []])
def test_without_frequencies_every_optimizer_is_active(frequencies):
    assert active_optimizers("GD", frequencies, 5) == [(0, "G"), (1, "D")]


def test_frequencies_make_a_cycle():
    g, d = [(0, "G")], [(1, "D")]
    assert [active_optimizers("GD", [1, 2], index) for index in range(7)] == [g, d, d, g, d, d, g]


@pytest.mark.parametrize("frequencies", [[1], [0, 0], [-1, 2]])
def test_frequencies_that_make_no_cycle_are_refused(frequencies):
    with pytest.raises(ValueError, match="needs a positive frequency"):
        active_optimizers("GD", frequencies, 0)


def test_a_lone_optimizers_index_is_passed_on():
    module = SimpleNamespace(training_step=lambda batch, batch_idx, optimizer_idx: None)
    assert build_training_step_kwargs(module, [object()], "batch", 0, 1, None)["optimizer_idx"] == 1
