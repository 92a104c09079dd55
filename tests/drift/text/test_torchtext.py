"""torchtext without its compiled part, and torchdata's datapipes."""

import os
import pickle
import random
import sys
from importlib import import_module
from pathlib import Path

import pytest
import torch
from environment.projects import command, table, write_project
from packaging.specifiers import SpecifierSet
from torch.utils.data import DataLoader
from torch.utils.data.datapipes.iter import IterableWrapper

from compat.releases.libraries.torchtext import torchtext_for

COMPARE = """
from drift import call_records
from drift.text.text_calls import RECORDED, names
import torchtext.datasets

assert call_records.differences(RECORDED, {!r}, names(), rel_tol=1e-5) == {{}}
"""
LIST_FILES = """
import torchdata.datapipes as dp
assert list(dp.iter.FileLister(".", "*.txt").map(str.upper).enumerate()) == [(0, "./REQUIREMENTS.TXT")]
"""
# The bytes of `pickle.dumps(vocab.vocab, 2)` on torchtext 0.13.1, for the tokens a and b and the default index 1.
OLD_PICKLE = bytes.fromhex(
    "800263746f726368746578742e5f746f726368746578740a566f6361620a710029817101285805000000302e302e3271025d71034b0161"
    "5d71042858010000006171055801000000627106655d7107747108622e"
)


@pytest.mark.slow
@pytest.mark.parametrize("version", ["0.11.2", "0.14.1"])
def test_after_setup_the_real_torchtext_gives_what_it_gave(tmp_path, version):
    requirements = f"pytorch-lightning==1.5.10\ntorchtext=={version}\n"
    write_project(tmp_path, {"requirements.txt": requirements, "train.py": COMPARE.format(version) + LIST_FILES})
    for name in ("call_records.py", "text/text_calls.py", "text/text_calls.json"):
        write_project(tmp_path, {f"drift/{name}": (Path(__file__).parents[1] / name).read_bytes()})
    assert table(command(tmp_path, "setup"))["torchtext"][0] == version
    command(tmp_path, "run", "train.py")


@pytest.fixture
def package(tmp_path, monkeypatch, use_release):
    """`package(name, text)` imports a package of one file."""

    def make(name, text=""):
        (tmp_path / name).mkdir()
        (tmp_path / name / "__init__.py").write_text(text)
        (tmp_path / name / "_torchtext.so").write_text("This cannot be loaded.")
        monkeypatch.syspath_prepend(tmp_path)
        use_release("1.5.10")
        return import_module(name)

    yield make
    for name in [name for name in sys.modules if name.startswith(("torchtext", "torchdata"))]:
        del sys.modules[name]


@pytest.fixture
def compiled(package):
    package("torchtext", "import torch\ntorch.classes.load_library(__path__[0] + '/_torchtext.so')")
    return import_module("torchtext._torchtext")


def test_a_vocabulary_that_was_pickled_then_loads_and_grows(compiled):
    vocab = pickle.loads(OLD_PICKLE)
    assert type(vocab) is compiled.Vocab is torch.classes.torchtext.Vocab
    assert (vocab.lookup_indices(["a", "z"]), vocab.get_default_index()) == ([0, 1], 1)
    assert pickle.dumps(vocab, 2) == OLD_PICKLE
    vocab.insert_token("c", 0)
    vocab.append_token("d")
    assert vocab.get_stoi() == {"c": 0, "a": 1, "b": 2, "d": 3}
    assert vocab.lookup_tokens(range(4)) == vocab.get_itos() == list("cabd")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda vocab: type(vocab)(["a", "a"]), "twice"),
        (lambda vocab: vocab["b"], "set_default_index"),
        (lambda vocab: vocab[0], "must be a string"),
        (lambda vocab: vocab.lookup_indices("a"), "list of tokens"),
        (lambda vocab: vocab.lookup_token(-1), "no token at index -1"),
        (lambda vocab: vocab.append_token("a"), "must be new"),
    ],
)
def test_a_vocabularys_refusals(compiled, call, message):
    with pytest.raises((RuntimeError, TypeError), match=message):
        call(compiled.Vocab(["a"]))


def test_patterns_split_a_line(compiled):
    assert compiled.RegexTokenizer([r"(\W)"], [r" \1 "], True).forward("Hi, YOU") == ["hi", ",", "you"]


def test_what_is_not_served_says_what_to_do(compiled, monkeypatch):
    with pytest.raises(NotImplementedError, match=r"BERTEncoder .* transformers"):
        compiled.BERTEncoder("vocab.txt")
    monkeypatch.setitem(sys.modules, "sentencepiece", None)
    with pytest.raises(ImportError, match="lightning-compat setup"):
        torch.ops.torchtext.load_sp_model("pieces.model")


def test_other_libraries_are_still_loaded(use_release):
    use_release("1.5.10")
    with pytest.raises(OSError, match="missing"):
        torch.ops.load_library("missing.so")


def test_a_torchdata_without_datapipes_gets_those_of_torch(package, tmp_path):
    package("torchdata")
    import torchdata.datapipes as dp

    assert list(map(os.path.basename, dp.iter.FileLister(str(tmp_path / "torchdata"), "*.py"))) == ["__init__.py"]
    with pytest.raises(ImportError, match=r"HttpReader.*lightning-compat setup"):
        from torchdata.datapipes.iter import HttpReader  # noqa: F401


@pytest.mark.parametrize(
    ("version", "by_itself", "in_a_loader"),
    [("1.11", "34025176", None), ("1.12", "12065743", "02341567"), ("1.13", "12065734", "02341657")],
)
def test_a_pipe_shuffles_as_on_the_real_torch(use_release, version, by_itself, in_a_loader):
    def order(items):
        torch.manual_seed(0)
        random.seed(0)
        return "".join(str(int(item)) for item in items)

    use_release("1.5.10", torch=version)
    pipe = IterableWrapper(range(8)).shuffle(buffer_size=4)
    assert order(pipe) == by_itself
    if in_a_loader is None:
        with pytest.warns(UserWarning, match="seeds a datapipe"):
            assert sorted(order(DataLoader(pipe.sharding_filter(), num_workers=2))) == list("01234567")
    else:
        assert order(DataLoader(pipe)) == in_a_loader
    assert order(pipe.set_shuffle(False)) == "01234567"


@pytest.mark.parametrize(
    ("allowed", "name", "chosen"),
    [
        ("", "torchtext.vocab.GloVe", "0.13.1"),
        ("", "torchtext.data.BucketIterator.splits", "0.8.1"),
        ("", "torchtext.legacy.data.Field", "0.11.2"),
        ("<0.7", "torchtext.legacy", "0.6.0"),
        ("==0.14.0", "torchtext.data.Field", "0.14.0"),
    ],
)
def test_setup_takes_a_version_that_has_the_projects_names(allowed, name, chosen):
    assert str(torchtext_for("1.12.1", SpecifierSet(allowed), [name])) == chosen
