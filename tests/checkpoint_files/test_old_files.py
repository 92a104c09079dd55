import argparse
import sys
import types
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest
import torch
from checkpoint_files import make_samples
from checkpoint_files.support import RELEASE_FILES, SAMPLES, Vocabulary, from_elsewhere, leaves_a_mark
from lightning.fabric.utilities.data import AttributeDict
from omegaconf import DictConfig, OmegaConf

from compat.checkpoints import omegaconf_values
from compat.checkpoints.errors import UntrustedCheckpoint
from compat.checkpoints.loading import load_checkpoint, load_object
from compat.checkpoints.writing import write_checkpoint
from compat.cli import main
from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint
from compat.legacy.callbacks.early_stopping.v0 import EarlyStopping

MODEL = {"rate": 0.05, "widths": [4, {"out": 1}], "seed": 3, "name": "run-3", "bias": None}
both_readers = pytest.mark.parametrize("in_full", [False, True], ids=["restricted", "full"])


def saved_again(checkpoint):
    """As another user, who trusts nothing, reads it."""
    write_checkpoint(checkpoint, "again.ckpt")
    assert main(["trust", "--forget", "again.ckpt"]) == 0
    return load_checkpoint("again.ckpt")


@both_readers
@pytest.mark.parametrize("kind", ["zip", "nonzip"])
@pytest.mark.parametrize("release", ["0.6.0", "0.7.6", "0.8.5", "0.9.0", "0.10.0"])
def test_each_release_opens_with_no_hook(release, kind, in_full):
    checkpoint = load_object(RELEASE_FILES / f"{release}-{kind}.ckpt", in_full=in_full)

    for read in checkpoint, saved_again(checkpoint):
        hparams = read.get("hyper_parameters") or read["hparams"]
        assert hparams["rate"] == 0.05
        assert read["state_dict"]["net.weight"].shape == (1, 4)
        assert type(read["state_dict"]) is OrderedDict
        if release in ("0.8.5", "0.9.0"):
            assert type(hparams) is AttributeDict
        if release == "0.10.0":
            assert set(read["callbacks"]) == {EarlyStopping, ModelCheckpoint}
    assert "pytorch_lightning" not in sys.modules


@both_readers
@pytest.mark.parametrize("release", ["0.8.5", "0.9.0", "0.10.0"])
def test_the_default_of_gpus_in_each_spelling(release, in_full):
    checkpoint = load_object(SAMPLES / f"argparse-{release}.ckpt", in_full=in_full)

    parse = saved_again(checkpoint)["args"].gpus
    assert parse is checkpoint["args"].gpus
    assert (parse("2"), parse("0,1")) == (2, "0,1")


def test_values_of_python_and_numpy():
    expected = make_samples.values()
    checkpoint = load_checkpoint(SAMPLES / "values.ckpt")

    for read in checkpoint, saved_again(checkpoint):
        assert repr(read) == repr(expected)
        assert [array.dtype for array in read["arrays"]] == [array.dtype for array in expected["arrays"]]
        assert all(array.flags.writeable for array in read["arrays"])


def test_sharing_cycles_and_attributes_survive():
    args, tensor = argparse.Namespace(), torch.ones(1)
    args.itself, tensor.note = args, np.float32(2)
    read = load_checkpoint(from_elsewhere({"a": args, "b": (args,), Path("key"): {np.int64(1)}, "tensor": tensor}))

    assert read["a"] is read["b"][0] is read["a"].itself
    assert read[Path("key")] == {1}
    assert read["tensor"].note == 2


@pytest.mark.parametrize("zipped", [True, False])
def test_a_file_from_a_gpu_that_is_not_here(zipped, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:63")
        path = from_elsewhere({"weight": torch.arange(3.0)}, zipped=zipped)

    for map_location in None, "cpu", torch.device("cpu"), {"cuda:63": "cpu"}, lambda storage, location: storage:
        assert load_checkpoint(path, map_location)["weight"].tolist() == [0, 1, 2]
    with pytest.raises(RuntimeError, match="CUDA") as caught:
        load_checkpoint(path, "cuda:63")
    assert "damaged" not in str(caught.value)


class TestCallbackKeys:
    def test_a_class_that_the_program_has(self, monkeypatch):
        subclass = type("Counting", (EarlyStopping,), {})
        monkeypatch.setattr(sys.modules["__main__"], "Counting", subclass, raising=False)
        assert load_checkpoint(SAMPLES / "callbacks.ckpt")["callbacks"][subclass] == {"count": 4}

    def test_a_class_that_it_lacks_is_kept_by_name(self):
        states = saved_again(load_checkpoint(SAMPLES / "callbacks.ckpt"))["callbacks"]
        assert states["__main__.Counting"] == {"count": 4}
        assert states[EarlyStopping]["patience"] == 3

    def test_a_key_imports_nothing(self, monkeypatch):
        Path("plugin.py").write_text("open('mark', 'w').close()")
        monkeypatch.syspath_prepend(".")
        with monkeypatch.context() as patch:
            key = type("Hook", (), {"__module__": "plugin"})
            patch.setitem(sys.modules, "plugin", types.SimpleNamespace(Hook=key))
            path = from_elsewhere({"callbacks": {key: 1}})

        assert load_checkpoint(path) == {"callbacks": {"plugin.Hook": 1}}
        assert not Path("mark").exists()

    def test_only_callbacks_become_classes(self):
        assert load_checkpoint(from_elsewhere({"callbacks": {Vocabulary: 1}})) == {
            "callbacks": {"checkpoint_files.support.Vocabulary": 1}
        }

    def test_a_key_is_only_a_key(self):
        with pytest.raises(UntrustedCheckpoint, match="Vocabulary"):
            load_checkpoint(from_elsewhere({"callbacks": {Vocabulary: 1}, "class": Vocabulary}))

    def test_a_local_class_does_not_stop_a_save(self):
        class Local(EarlyStopping):
            pass

        assert saved_again({"callbacks": {Local: 1}})["callbacks"] == {f"{__name__}.{Local.__qualname__}": 1}


class TestOmegaConf:
    @both_readers
    @pytest.mark.parametrize("version", ["1.4.1", "2.0.6"])
    def test_old_pickles_become_todays(self, version, in_full):
        checkpoint = load_object(SAMPLES / f"omegaconf-{version}.ckpt", in_full=in_full)

        for config in checkpoint["hyper_parameters"], saved_again(checkpoint)["hyper_parameters"]:
            assert type(config) is DictConfig
            assert OmegaConf.to_container(config.model, resolve=True) == MODEL
            assert OmegaConf.is_struct(config)
        assert checkpoint.get("hparams_type", DictConfig) is DictConfig

    def test_the_old_spelling_of_an_environment_variable(self, monkeypatch):
        monkeypatch.setenv("COMPAT_TEST_HOME", "now")
        assert load_checkpoint(SAMPLES / "omegaconf-2.0.6.ckpt")["hyper_parameters"].home == "now"

    def test_a_part_still_sees_the_whole(self):
        part = load_checkpoint(SAMPLES / "omegaconf-part.ckpt")["hyper_parameters"]
        assert OmegaConf.to_container(part, resolve=True) == MODEL

    @both_readers
    def test_without_omegaconf(self, in_full, monkeypatch):
        monkeypatch.setattr(omegaconf_values, "is_installed", lambda: False)
        with pytest.warns(UserWarning, match="Install omegaconf"):
            checkpoint = load_object(SAMPLES / "omegaconf-2.0.6.ckpt", in_full=in_full)

        assert checkpoint["hyper_parameters"].model == MODEL
        assert checkpoint["hparams_type"] is AttributeDict

    def test_a_configuration_hides_no_code(self):
        config = OmegaConf.create({"x": leaves_a_mark()}, flags={"allow_objects": True})
        with pytest.raises(UntrustedCheckpoint, match="open"):
            load_checkpoint(from_elsewhere({"hyper_parameters": config}))
        assert not Path("mark").exists()

    def test_references_cannot_multiply_without_end(self, monkeypatch):
        monkeypatch.setattr(omegaconf_values, "is_installed", lambda: False)
        monkeypatch.setattr(omegaconf_values, "MAX_VALUES", 1000)
        config = OmegaConf.create({"k0": "x", **{f"k{n + 1}": f"${{k{n}}}${{k{n}}}" for n in range(40)}})
        with pytest.warns(UserWarning, match="Install"), pytest.raises(UntrustedCheckpoint, match="1,000 values"):
            load_checkpoint(from_elsewhere({"hyper_parameters": config}))
