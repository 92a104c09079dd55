import argparse
import collections
import datetime
import decimal
import enum
import functools
import os
import uuid
from pathlib import Path

import numpy as np
import pytest
import torch
from checkpoint_files.support import Reduces, Vocabulary, from_elsewhere, leaves_a_mark

from compat.checkpoints import trust
from compat.checkpoints.errors import UntrustedCheckpoint
from compat.checkpoints.loading import load_checkpoint
from compat.errors import is_user_error


class Settings(dict):
    pass


class Tagged(torch.Tensor):
    pass


class Kind(enum.Enum):
    SMALL = "small"

    @classmethod
    def _missing_(cls, value):
        Path("mark").touch()


def loss_with(**attributes):
    loss = torch.nn.MSELoss()
    vars(loss).update(attributes)
    return loss


def hung_on(owner):
    owner.note = leaves_a_mark()
    return owner


REFUSED = {
    "call": (leaves_a_mark, "io.open"),
    "blocked module": (lambda: Reduces(os.mkdir, ("mark",)), r"\.mkdir"),
    "eval": (lambda: Reduces(eval, ("open('mark', 'w')",)), "builtins.eval"),
    "getattr": (lambda: Reduces(getattr, (argparse.Namespace, "__init__")), "Namespace.__init__"),
    "method": (lambda: Path("mark").touch, "builtins.getattr"),
    "function": (lambda: open, "io.open"),
    "factory": (lambda: collections.defaultdict(open), "io.open"),
    "in a namespace": (lambda: hung_on(argparse.Namespace()), "io.open"),
    "a method on a namespace": (lambda: argparse.Namespace(__deepcopy__=torch.nn.Identity), "__deepcopy__"),
    "on a tensor": (lambda: hung_on(torch.ones(1)), "io.open"),
    "on a state dict": (lambda: hung_on(collections.OrderedDict()), "io.open"),
    "in an array": (lambda: np.array([leaves_a_mark()]), "io.open"),
    "in a set": (lambda: {leaves_a_mark()}, "io.open"),
    "array from raw bytes": (lambda: Reduces(np.ndarray, ((1,), "O", b"12345678")), "numpy.ndarray"),
    "object from raw bytes": (lambda: Reduces(np.int8().__reduce__()[0], (np.dtype("O"), b"12345678")), "OBJECT"),
    "own class": (Vocabulary, "support.Vocabulary"),
    "own dict": (lambda: Settings(rate=1), "test_trust.Settings"),
    "own tensor": (lambda: torch.ones(1).as_subclass(Tagged), "test_trust.Tagged"),
    "torch's loader": (lambda: torch.serialization.load, "torch.serialization.load"),
    "torch's file reader": (lambda: torch.from_file, "from_file"),
    "what a module of torch imported": (lambda: torch.nn.functional.handle_torch_function, "handle_torch_function"),
    "a partial": (lambda: functools.partial(open, "mark", "w"), "io.open"),
    "a partial of a plain type": (lambda: functools.partial(tuple, [1]), "partial of tuple"),
    "on a loss": (lambda: hung_on(torch.nn.MSELoss()), "io.open"),
    "a loss with a hook": (lambda: loss_with(_forward_hooks={0: torch.nn.ReLU}), "_forward_hooks"),
    "a loss with another method": (lambda: loss_with(forward=1), "overrides forward"),
    "a loss that holds a function": (lambda: loss_with(extra=torch.relu), "among its settings"),
    "a call of a class of torch": (lambda: Reduces(torch.nn.MSELoss, (1,)), "MSELoss"),
    "an enum's own lookup": (lambda: Reduces(Kind, ("other",)), "test_trust.Kind"),
    "whole module": (lambda: torch.nn.Linear(1, 1), "linear.Linear"),
}


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("kind", REFUSED)
def test_a_refusal_names_the_object_and_the_way_out(kind, zipped):
    make, name = REFUSED[kind]
    path = from_elsewhere({"value": make()}, zipped=zipped)

    with pytest.raises(UntrustedCheckpoint, match=f"foreign.ckpt .*{name}.*--trust-checkpoints.*trust=True") as caught:
        load_checkpoint(path)
    assert is_user_error(caught.value)
    assert not Path("mark").exists()


@pytest.mark.parametrize("protocol", [2, 4])
def test_asking_opens_it(protocol):
    path = from_elsewhere({"words": Vocabulary("a")}, protocol=protocol)
    assert load_checkpoint(path, trust=True)["words"].words == ("a",)
    trust.trust_all(True)
    assert load_checkpoint(path)["words"].words == ("a",)
    trust.trust_all(False)
    with pytest.raises(UntrustedCheckpoint):
        load_checkpoint(path)


def test_torchs_allow_list_is_honoured_and_left_as_it_was():
    path = from_elsewhere({"words": Vocabulary("a"), "args": argparse.Namespace(mean=np.float64(1))})
    with torch.serialization.safe_globals([Vocabulary, argparse.Namespace]):
        before = set(torch.serialization.get_safe_globals())
        read = load_checkpoint(path)
        assert set(torch.serialization.get_safe_globals()) == before
    assert (read["words"].words, read["args"].mean) == (("a",), 1)


def test_deep_nesting_is_refused():
    value = np.float64(1)
    for _ in range(120):
        value = [value]
    with pytest.raises(UntrustedCheckpoint, match="100 deep"):
        load_checkpoint(from_elsewhere({"value": value}))


HARMLESS = [
    torch.nn.ReLU,
    torch.nn.BatchNorm2d,
    torch.optim.AdamW,
    torch.optim.lr_scheduler.ReduceLROnPlateau,
    torch.distributions.Normal,
    torch.nn.functional.cross_entropy,
    torch.nn.functional.gelu,
    torch.nn.init.xavier_uniform_,
    torch.tanh,
    Kind.SMALL,
    decimal.Decimal("0.1"),
    uuid.UUID(int=7),
]


@pytest.mark.parametrize("zipped", [True, False])
def test_harmless_values_open_from_anyone(zipped):
    loss = torch.nn.CrossEntropyLoss(torch.tensor([1.0, 3.0]), reduction="sum")
    values = {"plain": HARMLESS, "loss": loss, "optimizer": functools.partial(torch.optim.SGD, lr=0.5)}
    values["layer"] = torch.nn.LeakyReLU(0.25).eval()
    read = load_checkpoint(from_elsewhere(values, zipped=zipped))

    assert read["plain"] == HARMLESS
    batch = torch.eye(2), torch.tensor([1, 1])
    assert read["loss"](*batch) == loss(*batch)
    assert list(read["loss"].state_dict()) == ["weight"]
    assert (read["layer"](torch.tensor(-4.0)), read["layer"].training) == (-1, False)
    assert read["optimizer"]([torch.ones(1)]).defaults["lr"] == 0.5


def test_a_loss_of_an_old_torch_gets_the_settings_that_came_later():
    loss = torch.nn.CrossEntropyLoss()
    del loss.label_smoothing, loss._forward_hooks_with_kwargs
    read = load_checkpoint(from_elsewhere({"loss": loss}))["loss"]
    assert read(torch.zeros(1, 2), torch.tensor([0])).item() == pytest.approx(np.log(2))


def test_the_classes_of_plain_values_open_from_anyone():
    kinds = [type(Path()), datetime.datetime, np.dtype]
    assert load_checkpoint(from_elsewhere({"kinds": kinds}))["kinds"] == kinds
