"""Walking, moving and detaching nested collections."""

from collections import OrderedDict, defaultdict, namedtuple
from dataclasses import dataclass

import pytest
import torch

from compat.legacy.utilities.apply_func import apply_to_collection, move_data_to_device
from compat.legacy.utilities.memory import recursive_detach

Pair = namedtuple("Pair", "left right")


def test_collections_keep_their_types():
    data = OrderedDict(a=Pair(1, [2, "3"]), b=defaultdict(list, c=(4,)), d=range(2))
    result = apply_to_collection(data, int, pow, 2)
    assert result == {"a": (1, [4, "3"]), "b": {"c": (16,)}, "d": range(2)}
    assert (type(result), type(result["a"]), result["b"].default_factory) == (OrderedDict, Pair, list)


def test_a_collection_that_contains_itself_is_refused():
    loop = []
    loop.append(loop)
    with pytest.raises(ValueError, match="64 levels"):
        apply_to_collection(loop, int, abs)


def test_what_has_a_to_method_moves_and_a_dataclass_stays_closed():
    @dataclass(frozen=True)
    class Closed:
        x: torch.Tensor

    class InPlace:
        def to(self, device):
            self.device = device

    text = type("Batch", (), {"__module__": "torchtext.data.batch", "fields": ["x", "unused"]})()
    text.x = torch.ones(1)
    tensor, closed, own, moved_text = move_data_to_device([text.x, Closed(text.x), InPlace(), text], "meta")
    assert [each.is_meta for each in (tensor, closed.x, moved_text.x, text.x)] == [True, False, True, False]
    assert own.device == "meta"


@pytest.mark.parametrize(("release", "dtype"), [("1.3.8", torch.float32), ("1.4.9", torch.float64)])
def test_a_dataclass_is_opened_from_1_4(use_release, release, dtype):
    batch = dataclass(frozen=True)(type("Batch", (), {"__annotations__": {"x": torch.Tensor}}))(torch.ones(1))
    assert use_release(release).utilities.move_data_to_device(batch, torch.float64).x.dtype == dtype


def test_recursive_detach_enters_only_dicts():
    loss = torch.ones(1, requires_grad=True)
    result = recursive_detach({"log": {"loss": loss}, "list": [loss], "n": 1})
    assert (result["log"]["loss"].requires_grad, result["list"][0].requires_grad, result["n"]) == (False, True, 1)
