import logging
import os
import random
from argparse import Namespace
from collections import OrderedDict, defaultdict, namedtuple
from dataclasses import dataclass
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, IterableDataset

from compat.legacy.utilities import distributed, parsing
from compat.legacy.utilities.apply_func import apply_to_collection, move_data_to_device
from compat.legacy.utilities.data import has_len
from compat.legacy.utilities.memory import recursive_detach
from compat.legacy.utilities.seed import seed_everything

Pair = namedtuple("Pair", "left right")


@pytest.fixture
def environment():
    with mock.patch.dict(os.environ):
        os.environ.pop("PL_GLOBAL_SEED", None)
        yield os.environ


@pytest.mark.parametrize(("release", "variable"), [("0.9.0", "PYTHONHASHSEED"), ("1.0.8", "PL_GLOBAL_SEED")])
def test_every_generator_is_seeded(use_release, environment, release, variable):
    use_release(release)
    assert seed_everything("42") == 42
    draws = random.random(), np.random.rand(), torch.rand(1, dtype=torch.float32).item()  # noqa: NPY002
    assert draws == pytest.approx((0.6394268, 0.3745401, 0.8822693))
    assert environment[variable] == "42"


def test_later_releases_repeat_the_seed_in_the_environment(use_release, environment):
    use_release("1.0.8")
    environment["PL_GLOBAL_SEED"] = "7"
    assert seed_everything() == 7


@pytest.mark.parametrize("seed", [None, -1, 2**32, "many", float("inf")])
def test_an_unusable_seed_is_replaced_and_the_replacement_is_named(environment, seed):
    with pytest.warns(UserWarning, match="so it picked") as caught:
        picked = seed_everything(seed)
    assert str(picked) in str(caught[0].message)
    assert torch.initial_seed() == picked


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


def test_recursive_detach_enters_only_dicts():
    loss = torch.ones(1, requires_grad=True)
    result = recursive_detach({"log": {"loss": loss}, "list": [loss], "n": 1})
    assert (result["log"]["loss"].requires_grad, result["list"][0].requires_grad, result["n"]) == (False, True, 1)


def test_truth_words():
    assert [parsing.str_to_bool_or_str(word) for word in ("Yes", "OFF", "Power")] == [True, False, "Power"]
    with pytest.raises(ValueError, match="neither true nor false"):
        parsing.str_to_bool("power")


@pytest.mark.filterwarnings("ignore:The hyperparameter `local`")
@pytest.mark.parametrize(("release", "kept"), [("0.9.0", ["lr"]), ("1.0.8", ["lr", "activation"])])
def test_cleaning_hyperparameters(use_release, release, kept):
    use_release(release)
    hparams = Namespace(lr=1, activation=torch.nn.ReLU, local=lambda: 0)
    parsing.clean_namespace(hparams)
    assert list(vars(hparams)) == kept


def test_flatten_dict():
    assert parsing.flatten_dict({"a": {"b": 1, "c": {"d": 2}}}, {"e": 3}) == {"b": 1, "d": 2, "e": 3}


@pytest.mark.parametrize("kind", [dict, Namespace, parsing.AttributeDict])
def test_a_setting_in_hparams(kind):
    model = SimpleNamespace(hparams=kind(lr=1))
    parsing.lightning_setattr(model, "lr", 2)
    assert (parsing.lightning_getattr(model, "lr"), model.hparams) == (2, kind(lr=2))
    assert not parsing.lightning_hasattr(model, "size")
    with pytest.raises(ValueError, match="`size`"):
        parsing.lightning_setattr(model, "size", 2)


@pytest.mark.parametrize(("release", "in_datamodule"), [("0.9.0", 1), ("1.0.8", 2)])
def test_the_module_goes_before_hparams_and_later_releases_set_the_datamodule_too(use_release, release, in_datamodule):
    use_release(release)
    data = SimpleNamespace(size=1)
    model = SimpleNamespace(size=1, hparams={"size": 1}, trainer=SimpleNamespace(datamodule=data))
    parsing.lightning_setattr(model, "size", 2)
    assert (model.size, model.hparams["size"], data.size) == (2, 1, in_datamodule)


def test_has_len():
    class Stream(IterableDataset):
        def __iter__(self):
            yield 1

    assert has_len(DataLoader([1]))
    assert not has_len(DataLoader(Stream()))
    with pytest.raises(ValueError, match="no batches"):
        has_len(DataLoader([]))


def test_only_rank_zero_speaks_and_a_warning_points_at_the_caller(monkeypatch, caplog):
    with pytest.warns(RuntimeWarning) as caught:
        distributed.rank_zero_warn("careful", RuntimeWarning)
    assert caught[0].filename == __file__
    with caplog.at_level(logging.DEBUG, "lightning"):
        distributed.rank_zero_info("%d heard", 1)
        distributed.rank_zero_debug("2 heard")
        monkeypatch.setattr(distributed.rank_zero_only, "rank", 1)
        distributed.rank_zero_info("unheard")
    assert caplog.messages == ["1 heard", "2 heard"]


def test_one_process_has_nothing_to_combine():
    value = torch.ones(2)
    assert distributed.sync_ddp_if_available(value, reduce_op="mean") is value
    assert distributed.gather_all_tensors_if_available(value) is value


@pytest.fixture
def second_process_holds_five(monkeypatch):
    def all_reduce(tensor, op, group):
        tensor.add_(5) if op == distributed.ReduceOp.SUM else tensor.clamp_(min=5)

    def all_gather(gathered, tensor, group):
        gathered[0].copy_(tensor)
        gathered[1].fill_(5)

    stand_ins = {"is_initialized": lambda: True, "get_world_size": lambda group: 2}
    with mock.patch.multiple(torch.distributed, all_reduce=all_reduce, all_gather=all_gather, **stand_ins):
        yield


@pytest.mark.usefixtures("second_process_holds_five")
@pytest.mark.parametrize(("operation", "returned", "left"), [(None, 6, 6), ("mean", 3, 6), ("max", 5, 5)])
def test_reducing_works_in_place_and_keeps_the_graph(operation, returned, left):
    value = torch.ones(1, requires_grad=True) * 1
    result = distributed.sync_ddp_if_available(value, reduce_op=operation)
    assert (result.item(), value.item(), result.requires_grad) == (returned, left, True)


@pytest.mark.usefixtures("second_process_holds_five")
def test_gathering_and_an_unknown_reduction():
    assert [each.item() for each in distributed.gather_all_tensors_if_available(torch.ones(1))] == [1, 5]
    with pytest.raises(ValueError, match="'median' is no way"):
        distributed.sync_ddp(torch.ones(1), reduce_op="median")
