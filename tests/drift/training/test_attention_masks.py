"""What attention made of its masks. The values are those of the real torch 1.6 and 1.12."""

import pytest
import torch
from torch import nn

import compat
from compat.drift.training import blind_queries


def masks(device="cpu"):
    """Padding on the left, under a causal mask: the first query of the first sequence sees nothing."""
    padding = torch.tensor([[True, False, False], [False, False, False]], device=device)
    return {"key_padding_mask": padding, "attn_mask": torch.ones(3, 3, device=device).triu(1).bool()}


@pytest.mark.parametrize("version", ["1.6", "1.12"])
def test_a_query_that_sees_no_key_gives_nan(version):
    compat.install("1.5.10", torch=version)
    x = torch.ones(3, 2, 4)
    output, weights = nn.MultiheadAttention(4, 2)(x, x, x, need_weights=False, **masks())
    expected = [[True, False], [False, False], [False, False]]
    assert (output.isnan().all(2).tolist(), weights) == (expected, None)
    assert blind_queries._blind(*masks().values(), 2).tolist() == expected  # which another device goes by
    assert not nn.MultiheadAttention(4, 2, add_zero_attn=True)(x, x, x, need_weights=False, **masks())[0].isnan().any()


@pytest.mark.parametrize("shape", [(3, 2, 4), (3, 4)])
def test_another_device_is_not_asked_whether_a_query_sees_a_key(shape):
    compat.install("1.5.10")
    x, given = torch.ones(shape, device="meta"), masks("meta")
    given["key_padding_mask"] = given["key_padding_mask"][0 if len(shape) == 2 else slice(None)]
    assert nn.MultiheadAttention(4, 2).to("meta")(x, x, x, need_weights=False, **given)[0].shape == shape


def test_a_padding_mask_of_floats_hides_nothing_and_the_user_is_told():
    compat.install("0.9.0")
    torch.manual_seed(0)
    layer, x = nn.MultiheadAttention(4, 2), torch.randn(4, 1, 4)
    with pytest.warns(UserWarning, match="hides nothing"):
        weights = layer(x, x, x, key_padding_mask=torch.tensor([[0.0, 1, 0, -10000]]))[1]
    assert weights[0, 0].tolist() == pytest.approx([0.3116, 0.3074, 0.2456, 0.1354], abs=1e-4)


def test_a_padding_mask_that_a_layer_may_have_made_still_hides():
    compat.install("0.9.0")
    x = torch.ones(2, 1, 4)
    with pytest.warns(compat.diagnostics.ReleaseDifferenceWarning, match="hid nothing"):
        weights = nn.MultiheadAttention(4, 2)(x, x, x, key_padding_mask=torch.tensor([[0.0, -torch.inf]]))[1]
    assert weights[0, 0].tolist() == [1, 0]
