"""Hyperparameters in each style, from the constructor to a checkpoint and back."""

import threading
from argparse import Namespace
from pathlib import Path

import pytest
import torch
from legacy.support import BATCHES, Notebook, Slope, before, fitted, since
from omegaconf import DictConfig, OmegaConf

import compat

pytestmark = pytest.mark.usefixtures("pl")


class Assigned(Slope):
    def __init__(self, hparams, extra=None):
        super().__init__()
        self.hparams, self.extra = hparams, extra


class OtherName(Slope):
    def __init__(self, config=None):
        super().__init__()
        self.hparams = config


class Forwarding(Assigned):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)


class Renaming(Assigned):
    def __init__(self, options=None):
        super().__init__(options)


class Packing(Assigned):
    def __init__(self, width=1):
        super().__init__(Namespace(width=width))


class Saved(Slope):
    def __init__(self, width=1, depth=2):
        super().__init__()
        self.save_hyperparameters()


class SavedObject(Slope):
    def __init__(self, config):
        super().__init__()
        self.save_hyperparameters(config)


class Gathered(Slope):
    def __init__(self, width=1):
        super().__init__()
        self.hparams = Namespace(width=width)


def saved(module):
    fitted(module).trainer.save_checkpoint("saved.ckpt")
    return "saved.ckpt"


def values(module):
    return vars(module.hparams) if isinstance(module.hparams, Namespace) else dict(module.hparams)


@pytest.mark.parametrize("kind", [Assigned, OtherName, Renaming])
def test_an_assigned_namespace_comes_back_with_the_weights(kind):
    loaded = kind.load_from_checkpoint(saved(kind(Namespace(width=5))))
    assert (loaded.hparams.width, loaded.steps) == (5, BATCHES)


@pytest.mark.parametrize("release", before("0.10.0"))
def test_a_subclass_that_forwards_its_arguments():
    assert Forwarding.load_from_checkpoint(saved(Forwarding(Namespace(width=5)))).hparams.width == 5


@pytest.mark.parametrize("kind", [Gathered, Packing])
def test_values_gathered_from_the_arguments_go_back_into_them(kind):
    assert kind.load_from_checkpoint(saved(kind(5))).hparams.width == 5


@pytest.mark.parametrize("release", since("0.7.1"))
def test_an_assigned_dict_comes_back_as_one():
    assert Assigned.load_from_checkpoint(saved(Assigned({"width": 5}))).hparams == {"width": 5}


@pytest.mark.parametrize("release", since("0.8.5"))
@pytest.mark.parametrize("kind", [Assigned, SavedObject])
def test_a_configuration_stays_one(kind):
    loaded = kind.load_from_checkpoint(saved(kind(OmegaConf.create({"net": {"width": 5}}))))
    assert isinstance(loaded.hparams, DictConfig)
    assert loaded.hparams.net.width == 5


def test_assignment_keeps_the_object_until_releases_copied_it(release):
    given = Namespace(width=5)
    module = Assigned(given)
    given.width = 6
    assert module.hparams.width == (6 if release in before("0.8.5") else 5)


@pytest.mark.parametrize("release", since("0.8.5"))
def test_they_read_and_write_by_key_and_by_attribute():
    module = Assigned(Namespace(width=5))
    module.hparams.depth = 2
    assert (module.hparams["width"], module.hparams["depth"]) == (5, 2)


def test_a_module_that_sets_none(release):
    expected = "absent" if release in before("0.7.1") else None if release in before("0.8.5") else {}
    assert getattr(Slope(), "hparams", "absent") == expected
    assert Slope.load_from_checkpoint(saved(Slope())).steps == BATCHES


@pytest.mark.parametrize("release", since("0.8.5"))
def test_saved_arguments_come_back_and_keywords_win():
    path = saved(Saved(5))
    assert Saved.load_from_checkpoint(path).hparams == {"width": 5, "depth": 2}
    assert Saved.load_from_checkpoint(path, depth=7).hparams == {"width": 5, "depth": 7}
    with pytest.warns(UserWarning, match="takes no dept,"):
        Saved.load_from_checkpoint(path, dept=7)


@pytest.mark.parametrize("release", ["0.9.0"])
def test_only_the_named_arguments_are_saved():
    class Picky(Slope):
        def __init__(self, width, data, name="width"):
            super().__init__()
            self.save_hyperparameters(name)

    assert Picky(5, data=[1]).hparams == {"width": 5}
    with pytest.raises(ValueError, match=r"cannot save \['with'\].*width, data"):
        Picky(5, [1], "with")


@pytest.mark.parametrize("release", ["0.9.0"])
def test_what_is_no_collection_of_values_is_refused():
    with pytest.raises(ValueError, match="not int"):
        Assigned(5)


@pytest.mark.parametrize("release", since("0.7.6"))
def test_hparams_given_to_the_loader_count_only_from_0_10(release):
    path = saved(Assigned(Namespace(width=5)))
    if release in since("0.10.0"):
        assert Assigned.load_from_checkpoint(path, hparams=Namespace(width=6)).hparams.width == 6
    else:
        with pytest.warns(UserWarning, match="ignores `hparams=`"):
            assert Assigned.load_from_checkpoint(path, hparams=Namespace(width=6)).hparams.width == 5


def test_loading_on_an_instance_gives_a_new_module():
    path, fresh = saved(Assigned(Namespace(width=5))), Assigned(Namespace(width=1))
    loaded = fresh.load_from_checkpoint(path, map_location="cpu", extra="given")
    assert (loaded.steps, loaded.hparams.width, loaded.extra) == (BATCHES, 5, "given")
    assert (fresh.steps, fresh.hparams.width) == (0, 1)


@pytest.mark.parametrize(
    ("option", "file", "text"),
    [("tags_csv", "tags.csv", "key,value\nwidth,7\n"), ("hparams_file", "hparams.yaml", "width: 7\n")],
)
def test_a_file_takes_the_place_of_the_saved_values(option, file, text):
    Path(file).write_text(text)
    loaded = Assigned.load_from_checkpoint(saved(Assigned(Namespace(width=5))), **{option: file})
    assert values(loaded) == {"width": 7, "on_gpu": False}


@pytest.mark.parametrize("release", before("0.9.0"))
def test_load_from_metrics():
    Path("tags.csv").write_text("key,value\nwidth,7\n")
    loaded = OtherName.load_from_metrics(saved(Slope()), "tags.csv")
    assert (loaded.hparams.width, loaded.steps) == (7, BATCHES)


@pytest.mark.parametrize("release", ["0.7.6"])
def test_overrides():
    path = saved(Assigned(Namespace(width=5, depth=2)))
    assert values(Assigned.load_from_checkpoint(path, hparam_overrides={"depth": 3})) == {"width": 5, "depth": 3}


@pytest.mark.parametrize("release", ["0.9.0"])
def test_mistakes_in_loading_are_named():
    path = saved(Assigned({"width": 5}))
    torch.save(Slope().state_dict(), "bare.pt")
    with pytest.raises(FileNotFoundError, match=r"gone\.yaml"):
        Assigned.load_from_checkpoint(path, hparams_file="gone.yaml")
    with pytest.raises(ValueError, match=r"not from 'hparams\.json'"):
        Assigned.load_from_checkpoint(path, hparams_file="hparams.json")
    with pytest.raises(KeyError, match="load_state_dict"):
        Slope.load_from_checkpoint("bare.pt")


@pytest.mark.parametrize("release", ["0.9.0"])
def test_strict_can_be_turned_off():
    module = Slope()
    module.register_buffer("more", torch.ones(1))
    path = saved(module)
    with pytest.raises(RuntimeError, match="more"):
        Slope.load_from_checkpoint(path)
    assert Slope.load_from_checkpoint(path, strict=False).steps == BATCHES


def test_a_value_that_cannot_be_pickled_does_not_cost_the_checkpoint():
    with pytest.warns(UserWarning, match="lock.*cannot be pickled"):
        path = saved(Assigned(Namespace(width=5, lock=threading.Lock())))
    assert values(Assigned.load_from_checkpoint(path)) == {"width": 5}


def test_the_logger_is_given_them():
    logged = fitted(Assigned(Namespace(width=5)), logger=Notebook()).logger.params
    assert logged.width == 5


@pytest.mark.parametrize(("release", "logged"), [("0.9.0", {"width": 6, "depth": 3}), ("1.0.8", {"width": 5})])
def test_changes_after_the_constructor_stay_out_of_the_log_in_1_0(logged):
    module = Assigned({"width": 5})
    module.hparams.width = 6
    module.hparams = {"depth": 3}
    assert fitted(module, logger=Notebook()).logger.params == logged


@pytest.mark.parametrize("release", ["0.7.6", "0.9.0", "1.0.8"])
@pytest.mark.parametrize("reader", ["0.6.0", "0.7.6", "0.9.0", "1.0.8"])
def test_one_release_loads_what_another_saved(reader):
    path = saved(Assigned(Namespace(width=5)))
    with compat.installed(reader, drift=False):
        assert Assigned.load_from_checkpoint(path).hparams.width == 5
