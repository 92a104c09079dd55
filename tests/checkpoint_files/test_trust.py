import argparse
import collections
import multiprocessing
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from checkpoint_files.support import Reduces, Vocabulary, from_elsewhere, leaves_a_mark

from compat.checkpoints import trust
from compat.checkpoints.errors import UntrustedCheckpoint
from compat.checkpoints.loading import load_checkpoint
from compat.checkpoints.writing import write_checkpoint
from compat.errors import is_refusal


class Settings(dict):
    pass


class Tagged(torch.Tensor):
    pass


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
    "on a tensor": (lambda: hung_on(torch.ones(1)), "io.open"),
    "on a state dict": (lambda: hung_on(collections.OrderedDict()), "io.open"),
    "in an array": (lambda: np.array([leaves_a_mark()]), "io.open"),
    "in a set": (lambda: {leaves_a_mark()}, "io.open"),
    "array from raw bytes": (lambda: Reduces(np.ndarray, ((1,), "O", b"12345678")), "numpy.ndarray"),
    "object from raw bytes": (lambda: Reduces(np.int8().__reduce__()[0], (np.dtype("O"), b"12345678")), "OBJECT"),
    "own class": (Vocabulary, "support.Vocabulary"),
    "own dict": (lambda: Settings(rate=1), "test_trust.Settings"),
    "own tensor": (lambda: torch.ones(1).as_subclass(Tagged), "test_trust.Tagged"),
    "whole module": (lambda: torch.nn.Linear(1, 1), "linear.Linear"),
}


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("kind", REFUSED)
def test_a_refusal_names_the_object_and_the_way_out(kind, zipped):
    make, name = REFUSED[kind]
    path = from_elsewhere({"value": make()}, zipped=zipped)

    with pytest.raises(UntrustedCheckpoint, match=f"foreign.ckpt .*{name}.*--trust-checkpoints.*trust=True") as caught:
        load_checkpoint(path)
    assert is_refusal(caught.value)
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


def test_own_files_are_known_by_content_until_the_run_ends():
    write_checkpoint({"words": Vocabulary("mine")}, "own.ckpt")
    content = Path("own.ckpt").read_bytes()
    Path("copy.ckpt").write_bytes(content)
    Path("own.ckpt").write_bytes(content.replace(b"mine", b"evil"))

    assert load_checkpoint("copy.ckpt")["words"].words == ("mine",)
    with pytest.raises(UntrustedCheckpoint):
        load_checkpoint("own.ckpt")
    trust.end_run()
    with pytest.raises(UntrustedCheckpoint):
        load_checkpoint("copy.ckpt")


def test_a_run_leaves_nothing_behind():
    before = dict(os.environ)
    write_checkpoint({}, "own.ckpt")
    (ledger,) = (value for name, value in os.environ.items() if name not in before)
    assert Path(ledger).is_dir()
    trust.end_run()
    assert not Path(ledger).exists()
    assert dict(os.environ) == before


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_a_ledger_that_others_can_write_is_not_believed():
    write_checkpoint({"words": Vocabulary()}, "own.ckpt")
    Path(os.environ["COMPAT_WRITTEN_FILES"]).chmod(0o777)
    with pytest.raises(UntrustedCheckpoint):
        load_checkpoint("own.ckpt")


@pytest.mark.slow
def test_parent_and_child_read_each_others_files():
    trust.begin_run()
    write_checkpoint({"queue": collections.deque([1])}, "parent.ckpt")
    child = (
        "from compat.checkpoints import loading, writing\n"
        "queue = loading.load_checkpoint('parent.ckpt')['queue']\n"
        "writing.write_checkpoint({'queue': queue * 2}, 'child.ckpt')"
    )
    subprocess.run([sys.executable, "-c", child], check=True)
    assert list(load_checkpoint("child.ckpt")["queue"]) == [1, 1]


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs fork")
def test_a_forked_child_does_not_end_its_parents_run():
    write_checkpoint({"words": Vocabulary("a")}, "own.ckpt")
    child = multiprocessing.get_context("fork").Process(target=trust.end_run)
    child.start()
    child.join()
    assert load_checkpoint("own.ckpt")["words"].words == ("a",)
