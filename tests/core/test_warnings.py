"""Legacy warnings: which construct raises which, where it points, and how often."""

import inspect
import pickle
import warnings

import pytest
import torch
from core.helpers import loss_of

from compat import Closure, ClosureResult, EvalResult, LegacyDeprecationWarning, TrainResult, process_dict_result
from compat.diagnostics import RULES, start_afresh

adapt = ClosureResult.from_training_step_output


@pytest.fixture
def caught():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught


def places(caught):
    return [(warning.filename, warning.lineno) for warning in caught]


@pytest.mark.parametrize(
    ("code", "use"),
    [
        ("LC101", lambda: process_dict_result({"log": {}})),
        ("LC102", lambda: process_dict_result({"progress_bar": {"a": 1}})),
        ("LC103", lambda: adapt({"loss": loss_of(1), "checkpoint_on": 1})),
        ("LC104", lambda: adapt(TrainResult(loss_of(1)))),
        ("LC105", lambda: EvalResult.gather([EvalResult()])),
        ("LC106", lambda: adapt({"loss": loss_of(1), "hiddens": loss_of(2)})),
        ("LC107", lambda: adapt([("a", loss_of(1))])),
    ],
)
def test_each_construct_warns_once_at_the_users_line_with_its_replacement(caught, code, use):
    use()
    use()
    assert places(caught) == [(__file__, use.__code__.co_firstlineno)]
    warning = caught[0].message
    assert (type(warning), warning.code, warning.replacement) == (
        LegacyDeprecationWarning,
        code,
        RULES[code].replacement,
    )
    assert str(warning).startswith(f"[{code}] ")
    assert warning.replacement in str(warning)
    assert pickle.loads(pickle.dumps(warning)).code == code


def test_another_place_warns_again(caught):
    line = inspect.currentframe().f_lineno
    TrainResult()
    TrainResult()
    assert places(caught) == [(__file__, line + 1), (__file__, line + 2)]


def test_what_a_step_returned_is_blamed_on_the_step(caught):
    weight = torch.ones((), requires_grad=True)

    def training_step():
        return {"loss": weight * 2, "log": {}}

    torch.optim.SGD([weight]).step(Closure(training_step, torch.Tensor.backward))
    assert places(caught) == [(__file__, training_step.__code__.co_firstlineno)]


def test_modern_outputs_do_not_warn(caught):
    for output in (loss_of(1), {"loss": loss_of(1), "extra": 2}, None):
        adapt(output)
    assert caught == []


@pytest.mark.parametrize(
    ("environment", "count"),
    [({"RANK": "0"}, 1), ({"RANK": "1"}, 0), ({"LOCAL_RANK": "1"}, 0), ({"RANK": "2", "LOCAL_RANK": "0"}, 0)],
)
def test_only_rank_zero_warns(caught, monkeypatch, environment, count):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    TrainResult()
    assert len(caught) == count


@pytest.mark.parametrize(
    ("selection", "left"),
    [({"category": LegacyDeprecationWarning}, []), ({"message": r"\[LC104\]"}, ["LC105"]), ({"module": __name__}, [])],
)
def test_the_standard_filters_silence_it(caught, selection, left):
    warnings.filterwarnings("ignore", **selection)
    TrainResult()
    EvalResult()
    assert [warning.message.code for warning in caught] == left


@pytest.mark.filterwarnings("error::compat.LegacyDeprecationWarning")
def test_as_an_error_it_is_raised_every_time():
    for _ in range(2):
        with pytest.raises(LegacyDeprecationWarning, match="LC104"):
            TrainResult()


@pytest.mark.filterwarnings("ignore")
def test_strict_raises_whatever_the_filters_say():
    start_afresh(strict=True)
    try:
        with pytest.raises(LegacyDeprecationWarning, match="LC104"):
            TrainResult()
    finally:
        start_afresh()
