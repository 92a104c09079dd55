"""What the Trainer passes to a hook, and what it makes of the answer."""

import warnings

import pytest
from legacy.linear import QUIET, loader, module_of
from legacy.support import BATCHES, Scored, Slope, fitted

from compat import TrainResult
from compat.errors import MisconfigurationException


@pytest.mark.usefixtures("pl")
@pytest.mark.parametrize("release", ["0.9.0", "1.0.8"])
def test_minus_one_from_a_batchs_start_ends_the_epoch():
    class Abandoning(Slope):
        def on_train_batch_start(self, batch, batch_idx, dataloader_idx):
            return -1 if batch_idx == 1 else None

    assert fitted(Abandoning(), max_epochs=2).seen["train"] == [0, 1]


@pytest.mark.usefixtures("pl")
@pytest.mark.parametrize("release", ["0.9.0", "1.0.8"])
def test_a_step_that_requires_its_loaders_index_gets_it_for_a_lone_loader():
    class Indexed(Scored):
        def validation_step(self, batch, batch_idx, dataloader_idx):
            self.seen["index"].append(dataloader_idx)

    assert fitted(Indexed(), num_sanity_val_steps=0).seen["index"] == [0] * BATCHES


@pytest.mark.usefixtures("pl")
@pytest.mark.parametrize("release", ["0.9.0", "1.0.8"])
def test_a_wrong_evaluation_output_is_blamed_on_the_step_end_that_returned_it():
    class Wrong(Scored):
        def validation_step_end(self, output):
            return TrainResult()

    line = Wrong.validation_step_end.__code__.co_firstlineno
    with pytest.raises(MisconfigurationException, match=rf"test_hooks\.py, line {line}\)"):
        fitted(Wrong())


@pytest.mark.parametrize(
    ("methods", "is_old"),
    [
        ({"on_before_optimizer_step": lambda self, optimizer, opt_idx: None}, True),
        ({"on_before_optimizer_step": lambda self, optimizer: None}, False),
        ({"on_validation_batch_end": lambda self, out, b, i, dataloader_idx=0: None}, False),
    ],
)
def test_a_signature_that_lightning_2_cannot_call_is_reported(use_release, methods, is_old):
    pl = use_release("1.7.7")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        pl.Trainer(max_epochs=1, **QUIET).fit(module_of(pl, **methods), loader())
    assert any("LC205" in str(each.message) for each in caught) == is_old
