"""Dropout of channels, and the slopes of activations. The values are those of the real torch 1.6 and 1.12."""

import pytest
import torch
from torch import nn
from torch.nn import functional

import compat


@pytest.mark.parametrize("inplace", [False, True])
def test_dropout3d_of_images_drops_channels_before_1_11_and_samples_later(inplace):
    for version, kept in ("1.6", [1, 0, 0, 1, 1, 0, 0, 1, 1]), ("1.12", [1, 1, 1, 0, 0, 0, 0, 0, 0]):
        compat.install("1.5.10", torch=version)
        torch.manual_seed(0)
        assert (nn.Dropout3d(inplace=inplace)(torch.ones(3, 3, 2, 1))[:, :, 0, 0] / 2).flatten().tolist() == kept


def test_dropout2d_of_sequences_drops_samples_in_1_11():
    compat.install("1.5.10", torch="1.11")
    rows = functional.dropout2d(torch.ones(40, 5, 2)).flatten(1)
    assert {tuple(row.unique().tolist()) for row in rows} == {(0,), (2,)}


@pytest.mark.parametrize(
    ("version", "name", "first", "last"),
    [("1.12", "hardswish", [-0.5, 1], [-0.5, 1.5]), ("1.6", "hardsigmoid", [0, 0], [1 / 6, 1 / 6])],
)
def test_the_slope_at_a_corner_depends_on_the_place_in_the_tensor(version, name, first, last):
    compat.install("1.5.10", torch=version)
    corners = torch.tensor([-3.0, 3.0] * 65, requires_grad=True)
    getattr(functional, name)(corners).sum().backward()
    assert corners.grad.tolist() == pytest.approx(first * 64 + last)


def test_hardswish_on_another_device_warns_only_in_half_precision(recwarn):
    compat.install("1.5.10")
    functional.hardswish(torch.ones(2, device="meta", requires_grad=True))
    assert not recwarn
    with pytest.warns(compat.diagnostics.ReleaseDifferenceWarning, match="half precision"):
        functional.hardswish(torch.ones(2, device="meta", dtype=torch.float16, requires_grad=True))
