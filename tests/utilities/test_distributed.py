"""Speaking on rank zero, and combining tensors over processes."""

import logging
from unittest import mock

import pytest
import torch

from compat.legacy.utilities import distributed


@pytest.mark.parametrize(("release", "name"), [("1.0.8", "lightning"), ("1.5.10", "pytorch_lightning")])
def test_messages_go_to_the_releases_logger(use_release, monkeypatch, release, name):
    said = []
    monkeypatch.setattr(logging.getLogger(name), "info", said.append)
    use_release(release).utilities.rank_zero_info("hello")
    assert said == ["hello"]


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

    stand_ins = {"is_initialized": lambda: True, "get_world_size": lambda group: 2, "get_backend": lambda group: "gloo"}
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
    with pytest.raises(ValueError, match="cannot be reduced over processes with 'median'"):
        distributed.sync_ddp(torch.ones(1), reduce_op="median")
