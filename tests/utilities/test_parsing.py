"""Truth words, and settings wherever a module keeps them."""

from argparse import Namespace
from types import SimpleNamespace

import pytest
import torch

from compat.legacy.utilities import parsing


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
def test_the_module_goes_before_hparams_and_1_0_sets_the_datamodule_too(use_release, release, in_datamodule):
    use_release(release)
    data = SimpleNamespace(size=1)
    model = SimpleNamespace(size=1, hparams={"size": 1}, trainer=SimpleNamespace(datamodule=data))
    parsing.lightning_setattr(model, "size", 2)
    assert (model.size, model.hparams["size"], data.size) == (2, 1, in_datamodule)
