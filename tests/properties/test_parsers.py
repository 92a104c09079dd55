"""Whatever a file holds, each reader of ours reads it or refuses it by name. No other exception gets out."""

import io
import json
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties.damage import spliced, with_an_odd_value

from compat import MisconfigurationException, load_checkpoint
from compat.cli import main
from compat.errors import is_user_error
from compat.legacy.hparams_files import load_hparams_from_tags_csv, load_hparams_from_yaml, save_hparams_to_yaml
from compat.releases import UnknownRelease, find_release
from compat.runtime.devices import gpu_ids

pytestmark = pytest.mark.filterwarnings("ignore")

TESTS = Path(__file__).parents[1]
TRACE = TESTS / "traces" / "samples" / "real_0.9.0.trace"
EVENTS = [json.loads(line) for line in TRACE.read_text().splitlines()]
SCRIPT = "import pytorch_lightning as pl\npl.Trainer(gpus=1, row_log_interval=5)  # compat: ignore[LC402]\n"
NOTEBOOK = {
    "nbformat": 4,
    "metadata": {"kernelspec": {"language": "python"}},
    "cells": [{"cell_type": "code", "source": ["%matplotlib inline\n", "!ls\n", SCRIPT]}, {"cell_type": "markdown"}],
}
CONFIG = "base: &base {gpus: 1}\ntrainer:\n  <<: *base\n  _target_: pytorch_lightning.Trainer\n  max_nb_epochs: [3]\n"
SETTINGS = '[tool.compat]\nrelease = "0.9.0"\nexclude = ["old/", "*_x.py"]\nselect = ["LC3"]\nignore = ["LC402"]\n'
HPARAMS = """\
rate: &rate 0.1
again: *rate
day: 2020-08-20
flag: !!bool yes
sizes: !!python/tuple [1, 2]
root: !!python/object/apply:pathlib.PosixPath [data, train]
inner: !!python/object:argparse.Namespace {depth: !!int 3}
"""
PUNCTUATION = st.sampled_from([*"\n\r\t\0 []{}()\"'\\:,#%!&*-=?|0é\u2028", "", "<<", "!!set ", "!!binary ", "1e999"])


@contextmanager
def reading_or_refusing():
    try:
        yield
    except Exception as error:
        if not is_user_error(error):
            raise


@pytest.fixture(autouse=True)
def _a_repository_of_its_own(tmp_path):
    (tmp_path / ".git").mkdir()


def check(name, text, *arguments):
    Path("train.py").write_text(SCRIPT)
    Path(name).write_text(text, encoding="utf-8", newline="")
    assert main(["check", "--release", "0.9.0", *arguments]) in (0, 1, 2)


@given(with_an_odd_value(EVENTS))
def test_a_trace(events):
    Path("odd.trace").write_text("".join(json.dumps(event) + "\n" for event in events))
    assert main(["verify", str(TRACE), "odd.trace"]) in (0, 1, 2)
    assert main(["verify", "odd.trace", str(TRACE)]) in (0, 1, 2)


@given(with_an_odd_value(json.loads((TESTS / "promises" / "samples" / "baseline_format_1.json").read_text())))
def test_a_baseline(baseline):
    check("baseline.json", json.dumps(baseline), "--baseline", "baseline.json")


@given(with_an_odd_value(NOTEBOOK).map(json.dumps) | spliced(json.dumps(NOTEBOOK), PUNCTUATION))
def test_a_notebook(text):
    check("train.ipynb", text)


@given(spliced(SCRIPT, PUNCTUATION))
def test_a_script(text):
    check("other.py", text)


@given(spliced(CONFIG, PUNCTUATION))
def test_a_trainers_configuration(text):
    check("config.yaml", text)


@given(spliced(SETTINGS, PUNCTUATION))
def test_our_settings(text):
    check("pyproject.toml", text)


@pytest.mark.parametrize("kind", ["zip", "nonzip"])
@given(data=st.data())
def test_a_checkpoint(kind, data):
    whole = (TESTS / "conformance" / "files" / f"0.9.0-{kind}.ckpt").read_bytes()
    with reading_or_refusing():
        assert isinstance(load_checkpoint(io.BytesIO(data.draw(spliced(whole, st.binary(max_size=4))))), dict)


@given(spliced(HPARAMS, PUNCTUATION))
def test_hparams_yaml(text):
    Path("hparams.yaml").write_text(text, encoding="utf-8")
    with reading_or_refusing():
        assert isinstance(load_hparams_from_yaml("hparams.yaml"), dict)


PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8)


@given(st.dictionaries(st.text(max_size=5), PLAIN | st.lists(PLAIN, max_size=2) | st.tuples(PLAIN), max_size=4))
def test_hparams_come_back_as_they_were_saved(hparams):
    save_hparams_to_yaml("hparams.yaml", hparams)
    assert load_hparams_from_yaml("hparams.yaml") == hparams


@given(spliced('key,value\nrate,0.1\nsizes,"[1, 2]"\nflag,True\n', PUNCTUATION))
def test_meta_tags(text):
    Path("meta_tags.csv").write_text(text, encoding="utf-8")
    with reading_or_refusing():
        assert isinstance(load_hparams_from_tags_csv("meta_tags.csv"), dict)


@given(st.text("0123456789.v-+!rcdev ", max_size=8))
def test_a_version(text):
    with suppress(UnknownRelease):
        release = find_release(text)
        assert find_release(release.version) == release


@given(st.text("012-, []x", max_size=6))
def test_a_list_of_gpus(text):
    with suppress(MisconfigurationException):
        assert all(index >= 0 for index in gpu_ids(text))
