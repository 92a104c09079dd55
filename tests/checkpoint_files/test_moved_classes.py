"""Files that version 0.1.0 wrote name our classes by the modules that they were in then."""

from pkgutil import resolve_name

import torch
from checkpoint_files.support import SAMPLES

import compat
from compat.legacy.moved import todays_name


def opened(release):
    compat.install(release)
    return compat.load_checkpoint(SAMPLES / f"own-{release}.ckpt", trust=True)


def test_each_name_that_such_a_file_can_hold_is_found():
    """Each line is a module and its names: the classes and metrics that were served, and the parts that they held."""
    for module, *names in map(str.split, (SAMPLES / "names-of-0.1.0.txt").read_text().splitlines()):
        for name in names:
            assert callable(resolve_name(":".join(todays_name(f"{module}.{name}").rsplit(".", 1))))


def test_a_patched_layer_and_a_callback_class_as_a_key():
    checkpoint = opened("1.2.10")
    import pytorch_lightning as pl

    assert isinstance(checkpoint["encoder"], torch.nn.TransformerEncoder)
    assert list(checkpoint["callbacks"]) == [pl.callbacks.LambdaCallback]
