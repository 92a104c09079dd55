"""A bug of the release that lost work is not reproduced, and the run that meets it is told so."""

import warnings

import pytest
from legacy.support import BATCHES, Slope, ones, quiet_trainer

from compat.diagnostics import ReleaseDifferenceWarning, summary


def differences(call):
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        call()
    return " ".join(str(each.message) for each in heard if each.category is ReleaseDifferenceWarning)


@pytest.mark.parametrize(
    ("release", "arguments", "steps", "said"),
    [
        ("0.6.0", {"max_nb_epochs": 2}, 2 * BATCHES, "dropped max_nb_epochs=2, and ran with max_epochs=1"),
        ("0.7.1", {"max_nb_epochs": 2}, 2 * BATCHES, ""),
        ("0.10.0", {"overfit_pct": 0.5}, BATCHES / 2, "dropped overfit_pct=0.5"),
        ("0.9.0", {"overfit_pct": 0.5}, BATCHES / 2, ""),
    ],
)
def test_a_dropped_argument_counts(pl, arguments, steps, said):
    module = Slope()
    heard = differences(lambda: quiet_trainer(**arguments).fit(module))
    assert module.steps == steps
    assert said in heard
    assert bool(heard) == bool(said)


@pytest.mark.parametrize(("release", "warns"), [("0.9.0", True), ("0.10.0", False)])
def test_a_forgotten_hook_is_called(pl, warns):
    class Prepared(Slope):
        def on_pretrain_routine_start(self):
            self.seen["prepared"].append(True)

    module = Prepared()
    assert ("on_pretrain_routine_start" in differences(lambda: quiet_trainer().fit(module))) == warns
    assert module.seen["prepared"] == [True]


@pytest.mark.parametrize(("release", "warns"), [("0.7.6", False), ("0.8.5", True), ("1.3.8", True), ("1.4.9", False)])
def test_a_second_fit_ends_as_the_first_did(pl, warns):
    class Saving(Slope):
        def on_train_end(self):
            self.seen["saved"].append(True)

    trainer, module = quiet_trainer(), Saving()
    assert not differences(lambda: trainer.fit(module))
    assert ("on_train_end" in differences(lambda: trainer.fit(module))) == warns
    assert len(module.seen["saved"]) == 2
    assert ("Where this run differs from the original Lightning release:" in summary.lines()) == warns


@pytest.mark.parametrize("release", ["0.7.6"])
def test_a_second_test_uses_the_loader_that_it_is_given(pl):
    class Tested(Slope):
        def test_step(self, batch, batch_idx):
            self.seen["test"].append(batch_idx)

    trainer, module = quiet_trainer(), Tested()
    assert not differences(lambda: trainer.test(module, ones(1)))
    assert "other test data" in differences(lambda: trainer.test(module, ones(2)))
    assert module.seen["test"] == [0, 0, 1]
