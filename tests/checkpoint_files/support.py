import io
import pickle
from pathlib import Path

import torch

SAMPLES = Path(__file__).with_name("samples")
RELEASE_FILES = Path(__file__).parents[1] / "conformance" / "files"


class Reduces:
    """Unpickles as `function(*args)`, which is then given `state`."""

    def __init__(self, function, args, state=None):
        self.recipe = function, args, state

    def __reduce__(self):
        return self.recipe


def leaves_a_mark():
    """Unpickling this creates the file `mark`."""
    return Reduces(open, ("mark", "w"))


class Vocabulary:
    """A class of the user's own."""

    def __init__(self, *words):
        self.words = words


def from_elsewhere(value, path="foreign.ckpt", zipped=True, protocol=2):
    """Save `value` as another program would have: unknown to this run."""
    buffer = io.BytesIO()
    save = getattr(torch.save, "__wrapped__", torch.save)
    save(value, buffer, pickle, protocol, _use_new_zipfile_serialization=zipped)
    Path(path).write_bytes(buffer.getvalue())
    return path
