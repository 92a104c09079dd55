"""What cannot be restored is said when it happens, and only then."""

import math
import warnings
from contextlib import ExitStack

import pytest
import torch

from compat import drift
from compat.releases import find_release


def said_by(source, release="0.9.0", version=None):
    drift.apply(find_release(release), torch=version)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = eval(compile(source, "train.py", "eval"), {"torch": torch, "x": torch.arange(16.0).sin().view(4, 4)})
    return result, [(each.filename, str(each.message)) for each in caught]


@pytest.mark.parametrize(
    ("source", "near_miss", "words"),
    [
        ("torch.svd(x)", "torch.svd(x, compute_uv=False)", "other sign"),
        ("torch.symeig(x, True)", "torch.symeig(x)", "other sign"),
        ("torch.pca_lowrank(x)", "torch.pinverse(x)", "other sign"),
        ("x.unique(sorted=False)", "x.unique()", "hash table"),
        ("x.round().requires_grad_().quantile(0.5)", "x.requires_grad_().quantile(0.5)", "quantile"),
        ("torch.quasirandom.SobolEngine(2)", "x", "other points"),
        ("torch.randn_like(x.t().exp())", "torch.randn_like(x[:, :2])", "contiguous"),
        ("torch.zeros(70_000).sort()", "torch.arange(70_000).sort()", "at most 65,536"),
        ("torch.irfft(x.view(4, 2, 2), 2)", "torch.irfft(torch.rfft(x, 2), 2, signal_sizes=(4, 4))", "No real signal"),
    ],
)
def test_names_the_line(source, near_miss, words):
    assert said_by(near_miss)[1] == []
    ((filename, message),) = said_by(source)[1]
    assert filename == "train.py"
    assert words in message


@pytest.mark.parametrize(
    ("release", "version", "quotient", "words"),
    [
        ("0.7.6", None, 3, ["gave integers here"]),
        ("0.9.0", None, 3.5, ["gave fractions here"]),
        ("0.9.0", "1.5", 3, []),
        ("0.7.6", "1.7", 3.5, []),
    ],
)
def test_integer_division_is_in_doubt_only_under_the_torch_that_refused_it(release, version, quotient, words):
    result, said = said_by("torch.tensor(7) / 2", release, version)
    assert result.item() == quotient
    assert all(word in message for word, (_, message) in zip(words, said, strict=True))


@pytest.mark.parametrize("convert", [float, math.exp, lambda loss: torch.tensor([loss])])
def test_a_loss_becomes_a_number_without_todays_warning(convert):
    def warnings_of_conversion():
        convert(torch.ones(2, requires_grad=True).sum())
        return len(caught)

    with warnings.catch_warnings(record=True) as caught, ExitStack() as stack:
        warnings.simplefilter("always")
        stack.callback(torch.set_warn_always, torch.is_warn_always_enabled())
        torch.set_warn_always(True)  # or torch warns only once in a process
        todays = warnings_of_conversion()
        drift.apply(find_release("0.9.0"))
        caught.clear()
        assert warnings_of_conversion() == 0
        drift.undo()
        assert warnings_of_conversion() == todays
