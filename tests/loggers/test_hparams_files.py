import enum
import os
import sys
import threading
from argparse import Namespace
from collections import OrderedDict, defaultdict
from pathlib import Path

import numpy as np
import pytest
import torch
from lightning.fabric.utilities.data import AttributeDict

from compat.errors import is_user_error
from compat.legacy import hparams_files as files


class Mode(enum.Enum):
    FAST = 1


def from_yaml(text, encoding="utf-8"):
    Path("h.yaml").write_bytes(text.encode(encoding))
    return files.load_hparams_from_yaml("h.yaml")


def from_csv(text, encoding="utf-8"):
    Path("h.csv").write_bytes(text.encode(encoding))
    return files.load_hparams_from_tags_csv("h.csv")


def test_yaml_round_trip():
    values = {
        "namespace": Namespace(inner=Namespace(a=(1, 2))),
        "dicts": [AttributeDict(a=1), OrderedDict(b=1, a=2), defaultdict(list, a=[1])],
        "path": Path("/data/é"),
        "torch": [torch.nn.ReLU, torch.float32, torch.device("cpu"), torch.Size([2])],
        "others": [np.float32(0.5), range(3), 1j, {1}, Mode.FAST, None],
    }
    files.save_hparams_to_yaml("h.yaml", Namespace(**values, array=np.arange(6).reshape(2, 3).T))
    loaded = files.load_hparams_from_yaml("h.yaml")
    assert loaded.pop("array").tolist() == [[0, 3], [1, 4], [2, 5]]
    assert loaded == values


def test_yaml_as_0_9_0_wrote_it():
    loaded = from_yaml("""
net: !!python/object/new:pytorch_lightning.utilities.parsing.AttributeDict
  dictitems: {width: 4}
rate: !!python/object/apply:numpy.core.multiarray.scalar
- !!python/object/apply:numpy.dtype
  args: [f8, false, true]
  state: !!python/tuple [3, <, null, null, null, -1, -1, 0]
- !!binary AAAAAAAA4D8=
root: !!python/object/apply:pathlib.PosixPath [/, a, b]
""")
    assert (loaded["net"].width, loaded["rate"], loaded["root"]) == (4, 0.5, Path("/a/b"))


@pytest.mark.parametrize("tag", ["object/apply:os.mkdir [made]", "object/new:os.mkdir [made]", "module:os ''"])
def test_yaml_runs_no_code(tag):
    with pytest.raises(ValueError, match=r"h\.yaml.*os.* on line 2 could run code") as caught:
        from_yaml(f"a: 1\nb: !!python/{tag}")
    assert is_user_error(caught.value)
    assert os.listdir() == ["h.yaml"]


def test_yaml_imports_nothing_and_says_what_it_read_instead(monkeypatch):
    Path("unimported.py").write_text("class Config: pass")
    monkeypatch.syspath_prepend(".")
    with pytest.warns(UserWarning, match="is read as") as heard:
        loaded = from_yaml("a: !!python/name:unimported.Config ''\nb: !!python/object:unimported.Config {x: 1}")
    assert (loaded, len(heard)) == ({"a": "unimported.Config", "b": Namespace(x=1)}, 2)
    assert "unimported" not in sys.modules


ALIASES = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param("a: [1", "cannot be read", id="syntax"),
        pytest.param("- 1", "holds a list", id="list"),
        pytest.param("a: " + "[" * 5000, "100 levels", id="deep"),
        pytest.param(ALIASES, "200,000 values", id="aliases"),
        pytest.param("#" * (files.MOST_BYTES + 1), "over the limit", id="large"),
        pytest.param("PK\0\0", "not a text file", id="binary"),
        pytest.param("a: !!python/object/apply:numpy.dtype [O8]", "only numbers and text", id="object array"),
    ],
)
def test_bad_yaml_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        from_yaml(text)


def test_a_value_without_a_yaml_form_does_not_cost_the_others():
    with pytest.warns(UserWarning, match="'lock' has no YAML form"):
        files.save_hparams_to_yaml("h.yaml", {"lock": threading.Lock(), "rate": 0.1})
    assert files.load_hparams_from_yaml("h.yaml") == {"lock": "lock", "rate": 0.1}


def test_omegaconf_is_saved_resolved_and_in_order():
    config = pytest.importorskip("omegaconf").OmegaConf.create({"z": 1, "a": {"b": "${z}", "c": ["é"]}})
    files.save_hparams_to_yaml("whole.yaml", config)
    files.save_hparams_to_yaml("part.yaml", {"z": 1, "a": config.a})
    assert Path("whole.yaml").read_text() == Path("part.yaml").read_text() == "z: 1\na:\n  b: 1\n  c:\n  - é\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_files_as_people_save_them(encoding):
    assert from_yaml("name: é\r\non_gpu: true\r\n", encoding) == {"name": "é", "on_gpu": True}
    assert from_csv("key,value\r\nname,é\r\n\r\non_gpu,FALSE\r\n,\r\n", encoding) == {"name": "é", "on_gpu": False}


@pytest.mark.parametrize(
    ("release", "expected"),
    [
        ("0.7.5", Namespace(rate=0.1, sizes="[1, 2]", word="None", flag=True, padded=7, empty="")),
        ("0.7.6", {"rate": 0.1, "sizes": [1, 2], "word": None, "flag": "true", "padded": "007", "empty": ""}),
    ],
)
def test_tags_are_read_as_the_release_read_them(use_release, release, expected):
    use_release(release)
    tags = Namespace(rate=0.1, sizes=[1, 2], word="None", flag="true", padded="007", empty=None)
    files.save_hparams_to_tags_csv("h.csv", tags)
    assert files.load_hparams_from_tags_csv("h.csv") == expected


@pytest.mark.parametrize("text", ["key;value\na;1", "key,value\na", "key,value\na,[1,2]", 'key,value\na,"1'])
def test_bad_tags_are_refused(text):
    with pytest.raises(ValueError, match=r"h\.csv"):
        from_csv(text)


def test_a_first_row_that_is_no_header_is_reported():
    with pytest.warns(UserWarning, match="skipped as the header"):
        assert from_csv("a,1\nb,2") == {"b": 2}


@pytest.mark.parametrize("load", [files.load_hparams_from_yaml, files.load_hparams_from_tags_csv])
def test_a_missing_file_is_a_warning_and_an_empty_one_is_empty(load):
    with pytest.warns(RuntimeWarning, match="no file absent"):
        assert load("absent") == {}
    Path("empty").touch()
    assert load("empty") == {}


@pytest.mark.parametrize("save", [files.save_hparams_to_yaml, files.save_hparams_to_tags_csv])
def test_a_missing_folder_is_refused(save):
    with pytest.raises(RuntimeError, match="folder absent does not exist"):
        save("absent/file", {})


def test_updates_reach_into_dicts():
    hparams = {"a": {"b": 1, "c": 2}, "d": None}
    files.update_hparams(hparams, {"a": {"b": 5}, "d": {"e": 1}, "f": 0})
    assert hparams == {"a": {"b": 5, "c": 2}, "d": {"e": 1}, "f": 0}


def test_a_remote_folder_may_have_brackets_in_its_name(use_release):
    saving = use_release("1.0.8", drift=False).core.saving
    saving.save_hparams_to_yaml("memory://run[1]/hparams.yaml", {"rate": 0.5})
    assert saving.load_hparams_from_yaml("memory://run[1]/hparams.yaml") == {"rate": 0.5}


def test_objects_come_back_from_a_file_of_your_own_and_not_from_a_changed_one():
    files.save_hparams_to_yaml("hparams.yaml", {"loss": torch.nn.MSELoss(reduction="sum")})
    assert files.load_hparams_from_yaml("hparams.yaml")["loss"](torch.ones(2), torch.zeros(2)) == 2
    Path("foreign.yaml").write_text(Path("hparams.yaml").read_text() + "# changed\n")
    with pytest.warns(UserWarning, match="lightning-compat trust"):
        assert not callable(files.load_hparams_from_yaml("foreign.yaml")["loss"])
