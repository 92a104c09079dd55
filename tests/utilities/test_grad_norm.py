"""`utilities.grads.grad_norm`. The expected values are those that the real releases gave."""

import pytest
import torch


@pytest.fixture
def grad_norm(use_release, release):
    use_release(release, drift=False)
    from pytorch_lightning.utilities.grads import grad_norm

    return grad_norm


@pytest.fixture
def layer():
    return torch.nn.Linear(1, 1, bias=False).double()


@pytest.mark.parametrize(("release", "norms"), [("1.4.9", {"grad_2.0_norm_total": 0.0}), ("1.5.10", {})])
def test_grad_norm_of_a_layer_without_gradients(grad_norm, layer, norms):
    assert grad_norm(layer, 2) == norms


@pytest.mark.parametrize(("release", "total"), [("1.6.5", 123456.7891), ("1.9.5", 123456.789)])
def test_grad_norm_with_another_separator_and_in_double_precision(grad_norm, layer, total):
    layer.weight.grad = torch.full_like(layer.weight, 123456.789)
    assert grad_norm(layer, 1, "-") == {"grad_1.0_norm-weight": 123456.789, "grad_1.0_norm_total": total}
