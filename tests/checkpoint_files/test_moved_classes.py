"""Files that version 0.1.0 wrote name our classes by the modules that they were in then."""

import io
from pkgutil import resolve_name

import pytest
import torch
from checkpoint_files.make_own_samples import IMAGE, LABELS, SCORES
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


def test_metrics_loggers_and_callbacks_among_the_hyperparameters():
    checkpoint = opened("0.9.0")
    import pytorch_lightning as pl

    hparams = checkpoint["hyper_parameters"]
    assert hparams.metric(SCORES, LABELS) == hparams.score(SCORES, LABELS) == 0.75
    assert hparams.logger.log_dir.replace("\\", "/") == "logs/default/a"
    assert type(hparams.saver) is pl.callbacks.ModelCheckpoint
    assert (type(hparams.rates), hparams.rates.log_momentum) == (pl.callbacks.LearningRateLogger, False)
    torch.save(checkpoint, io.BytesIO())  # as a resumed run does


def test_metrics_keep_their_states_and_go_on():
    checkpoint = opened("1.2.10")
    for name, metric in checkpoint["metrics"].items():
        metric.update(*((IMAGE, IMAGE.square()) if name == "ssim" else (SCORES, LABELS)))  # the same batch again
        assert float(metric.compute()) == pytest.approx(checkpoint["values"][name])


def test_a_patched_layer_and_a_callback_class_as_a_key():
    checkpoint = opened("1.2.10")
    import pytorch_lightning as pl

    assert isinstance(checkpoint["encoder"], torch.nn.TransformerEncoder)
    assert list(checkpoint["callbacks"]) == [pl.callbacks.LambdaCallback]
