"""Closure, under real optimizers."""

from contextlib import contextmanager

import pytest
import torch
from core.helpers import loss_of

from compat import AbstractClosure, Closure, ClosureResult


class Diary(list):
    """A profiler that notes what happens."""

    @contextmanager
    def profile(self, name):
        self.append(f"<{name}")
        yield
        self.append(">")


def test_step_then_zero_then_backward_each_profiled():
    diary = Diary()

    def step():
        diary.append("step")
        return ClosureResult.from_training_step_output(loss_of(6), 2)

    loss = Closure(
        step, lambda loss: diary.append(f"{loss:g}:{loss.requires_grad}"), lambda: diary.append("0"), diary
    )()
    assert " ".join(diary) == "<training_step step > <zero_grad 0 > <backward 3:True >"
    assert (loss, loss.requires_grad) == (3, False)


def test_the_result_is_handed_over_once():
    closure = Closure(lambda value: {"loss": loss_of(value), "note": "hi"})
    assert closure.get_result() is None
    closure(1)
    closure(value=2)
    result = closure.get_result()
    assert (result.loss, result.extra) == (2, {"note": "hi"})
    assert closure.get_result() is None


@pytest.mark.parametrize(("kind", "rate"), [(torch.optim.SGD, 0.1), (torch.optim.LBFGS, 1)])
def test_it_trains_as_a_hand_written_closure_does(kind, rate):
    def train(make_closure):
        weight = torch.tensor([3.0, -2.0], requires_grad=True)
        optimizer = kind([weight], lr=rate)
        closure = make_closure(lambda: (weight - 1).cosh().sum(), optimizer.zero_grad)
        for _ in range(3):
            optimizer.step(closure)
        return weight.tolist()

    def by_hand(compute, zero_grad):
        def closure():
            zero_grad()
            loss = compute()
            loss.backward()
            return loss.detach()

        return closure

    ours = train(lambda compute, zero_grad: Closure(lambda: {"loss": compute()}, torch.Tensor.backward, zero_grad))
    assert ours == train(by_hand) != [3, -2]


def test_a_none_step_has_no_backward_pass_and_warns_once():
    def step():
        return None

    calls = []
    with pytest.warns(UserWarning, match="returned None") as caught:
        losses = [Closure(step, calls.append, lambda: calls.append("zero"))() for _ in range(2)]
    assert (losses, calls) == ([None, None], ["zero", "zero"])
    assert [(warning.filename, warning.lineno) for warning in caught] == [(__file__, step.__code__.co_firstlineno)]


def test_a_subclass_supplies_the_work():
    class Fixed(AbstractClosure):
        def closure(self, value):
            return None if value is None else ClosureResult(loss_of(value))

    assert (Fixed()(2), Fixed()(None)) == (2, None)
    with pytest.raises(TypeError, match="abstract"):
        AbstractClosure()
