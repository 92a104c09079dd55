"""Warnings and errors point at the user's own line, and come once."""

import warnings
from argparse import ArgumentParser, Namespace

import pytest
import torch
from legacy.support import BATCHES, Scored, Slope, fitted, next_line, place_of, quiet_trainer

import compat
from compat.errors import MisconfigurationException, is_user_error
from compat.legacy.callbacks.base import Callback
from compat.legacy.callbacks.checkpoint.v0 import ModelCheckpoint
from compat.legacy.module.decorators import data_loader
from compat.legacy.trainer import Trainer

pytestmark = pytest.mark.usefixtures("pl")


@pytest.fixture
def release():
    return "0.9.0"


@pytest.fixture
def places():
    """`places("LC201")` is where each warning of that code has pointed so far."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield lambda code: [(w.filename, w.lineno) for w in caught if getattr(w.message, "code", None) == code]


def with_methods(base=Slope, /, **methods):
    return type("Mine", (base,), methods)()


@pytest.mark.parametrize(
    ("code", "name", "method"),
    [
        ("LC201", "training_epoch_end", lambda self, outputs: {}),
        ("LC202", "training_step_end", lambda self, output: output),
        ("LC203", "training_step", lambda self, batch, batch_idx, optimizer_idx=0: self(batch).mean()),
        ("LC204", "on_epoch_end", lambda self: None),
        ("LC205", "on_train_batch_end", lambda self, batch, batch_idx, dataloader_idx: None),
        ("LC205", "backward", lambda self, trainer, loss, optimizer, optimizer_idx: loss.backward()),
    ],
)
def test_an_old_hook_is_warned_of_once_at_its_definition(places, code, name, method):
    for _ in range(2):
        fitted(with_methods(**{name: method}), max_epochs=2)
    assert places(code) == [place_of(method)]


def test_so_is_a_callbacks(places):
    class Mine(Callback):
        def on_batch_end(self, trainer, pl_module): ...

        def on_train_batch_start(self, trainer, pl_module, batch, batch_idx, dataloader_idx): ...

        def on_train_end(self, trainer, pl_module): ...

    fitted(callbacks=[Mine()])
    assert (places("LC204"), places("LC205")) == ([place_of(Mine.on_batch_end)], [place_of(Mine.on_train_batch_start)])


@pytest.mark.parametrize(
    ("code", "statement"),
    [
        ("LC206", lambda: data_loader(Slope.train_dataloader)),
        ("LC207", lambda: setattr(Slope(), "hparams", Namespace())),
        ("LC301", lambda: Trainer(row_log_interval=5, weights_summary=None)),
        ("LC302", lambda: Trainer.add_argparse_args(ArgumentParser())),
        ("LC302", lambda: Trainer.from_argparse_args(Namespace())),
        ("LC303", lambda: Trainer().process_output({"loss": torch.ones(())})),
        ("LC304", lambda: ModelCheckpoint("kept", period=2)),
    ],
)
def test_an_old_call_is_warned_of_once_at_its_line(places, code, statement):
    statement()
    statement()
    assert places(code) == [place_of(statement)]


@pytest.mark.parametrize("release", ["1.0.8"])
def test_code_that_lightning_2_runs_as_it_is_gets_no_warning():
    class Mine(Slope):
        def training_step(self, batch, batch_idx):
            return self(batch).mean()

        def on_train_start(self): ...

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        Trainer(max_epochs=1, logger=False).fit(module := Mine())
    assert module.steps == BATCHES


def test_strict_raises_at_that_line():
    compat.install("0.9.0", strict=True, drift=False)
    with pytest.raises(compat.LegacyDeprecationWarning, match="LC301") as caught:  # noqa: PT012
        place = next_line()
        Trainer(row_log_interval=5)
    assert caught.value.place == place


def refusal_of(method, name, base):
    with pytest.raises(Exception) as caught:  # noqa: PT011 (its class is the release's)
        fitted(with_methods(base, **{name: method}))
    assert is_user_error(caught.value)
    assert caught.value.__context__ is None or caught.value.__suppress_context__
    file, line = place_of(method)
    assert str(caught.value).count(f"({file}, line {line})") == 1
    return str(caught.value)


@pytest.mark.parametrize("release", ["0.5.3.2", "0.7.6", "0.9.0", "1.0.8"])
@pytest.mark.parametrize(
    ("output", "words"),
    [
        (lambda loss: {"cost": loss}, "loss"),
        (lambda loss: loss.item(), "float"),
        (lambda loss: {"loss": loss.item()}, "float"),
        (lambda loss: (loss, loss), "tuple"),
        (lambda loss: "done", "str"),
        (lambda loss: {"loss": loss.detach()}, "no autograd graph"),
        (lambda loss: {"loss": loss * torch.ones(3)}, "shape [3]"),
        (lambda loss: {"loss": loss, "log": [loss]}, "`log`"),
        (lambda loss: {"loss": loss, "progress_bar": loss}, "`progress_bar`"),
    ],
)
def test_a_wrong_training_output_gets_one_message_that_names_the_step(output, words):
    def step(self, batch, batch_idx):
        return output(self(batch).mean())

    assert words in refusal_of(step, "training_step", Slope)


@pytest.mark.parametrize("release", ["0.7.6", "0.9.0"])
@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("training_step_end", lambda self, output: {"cost": output["loss"]}),
        ("training_epoch_end", lambda self, outputs: {"log": [1.0]}),
        ("validation_end", lambda self, outputs: {"log": [1.0]}),
        ("configure_optimizers", lambda self: self.parameters()),
        ("on_epoch_end", lambda self, outputs: None),
    ],
)
def test_so_does_a_mistake_in_another_hook(name, method):
    assert refusal_of(method, name, Scored)


class TestTrainerSubclasses:
    @pytest.mark.parametrize(
        ("release", "name"),
        [
            ("0.4.9", "_Trainer__run_tng_batch"),
            ("0.7.6", "run_training_batch"),
            ("0.9.0", "optimizer_closure"),
            ("0.9.0", "clip_gradients"),
            ("1.0.8", "train"),
        ],
    )
    def test_a_loop_method_is_refused_even_from_a_mixin(self, name):
        def method(self): ...

        mixin = type("Mixin", (), {name: method})
        with pytest.raises(MisconfigurationException, match=f"Mixin overrides `{name}`") as caught:
            type("Mine", (mixin, Trainer), {})()
        assert caught.value.place == place_of(method)

    def test_a_constructor_helpers_and_methods_that_we_call_are_fine(self):
        class Mine(Trainer):
            def __init__(self, **arguments):
                super().__init__(**arguments)
                self.saved = []

            def save_checkpoint(self, filepath, weights_only=False):
                self.note(filepath)

            def note(self, filepath):
                self.saved.append(filepath)

        trainer = quiet_trainer(Mine, checkpoint_callback=True)
        trainer.fit(Scored())
        assert trainer.saved == [trainer.checkpoint_callback.best_model_path]

    def test_calling_a_loop_method_says_what_became_of_it(self):
        with pytest.raises(AttributeError, match=r"run_training_batch is not supported\. The old loop"):
            quiet_trainer().run_training_batch(None, 0)

    @pytest.mark.parametrize("on_class", [False, True])
    def test_assigning_a_loop_method_gets_a_warning_at_the_replacement(self, monkeypatch, on_class):
        def run_training_batch(*arguments):
            pass

        trainer = quiet_trainer()
        monkeypatch.setitem(vars(trainer), "save_checkpoint", print)  # which is called, and so may be replaced
        monkeypatch.setattr(Trainer if on_class else trainer, "run_training_batch", run_training_batch, raising=False)
        with pytest.warns(UserWarning, match="The script replaced") as caught:
            trainer.fit(Scored())
        (warning,) = [each for each in caught if "The script replaced" in str(each.message)]
        assert "`Trainer.run_training_batch`" in str(warning.message)
        assert (warning.filename, warning.lineno) == place_of(run_training_batch)


def test_a_checkpoint_plugin_that_returns_nothing_is_named(use_release):
    pl = use_release("1.9.5")
    from pytorch_lightning.demos.boring_classes import BoringModel

    forgetful = type("Forgetful", (pl.plugins.TorchCheckpointIO,), {"load_checkpoint": lambda *_, **__: None})
    with open("some.ckpt", "wb"), pytest.raises(MisconfigurationException, match="load_checkpoint returned None"):
        pl.Trainer(plugins=[forgetful()], logger=False).fit(BoringModel(), ckpt_path="some.ckpt")
