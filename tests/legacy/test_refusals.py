"""What a release refused on purpose is refused here, and only under that release."""

from contextlib import nullcontext

import pytest
from legacy.linear import QUIET, loader, module_of
from legacy.support import Slope, quiet_trainer

from compat.errors import MisconfigurationException


@pytest.mark.parametrize(("release", "refuses"), [("0.7.1", False), ("0.7.6", True), ("0.8.5", True), ("0.9.0", False)])
@pytest.mark.parametrize("loader", ["val_dataloader", "test_dataloader"])
def test_a_loader_without_its_step(pl, loader, refuses):
    module = type("Unpaired", (Slope,), {loader: Slope.train_dataloader})()
    with pytest.raises(MisconfigurationException, match=f"has a {loader} and no") if refuses else nullcontext():
        quiet_trainer().fit(module)
    assert bool(module.steps) != refuses


@pytest.mark.parametrize("release", ["1.3.8"])
def test_stop_iteration_is_an_error_before_1_4(pl):
    class Exhausted(Slope):
        def training_step(self, batch, batch_idx):
            return next(iter(()))

    with pytest.raises(StopIteration):
        quiet_trainer().fit(Exhausted())


@pytest.mark.parametrize(
    ("methods", "problem"),
    [
        ({"on_train_end": lambda self: self.log("a", 1.0)}, "cannot be called in on_train_end"),
        ({"training_epoch_end": lambda self, _: self.log("a", 1.0, on_step=True)}, "only the epoch's value"),
        ({"training_epoch_end": lambda self, _: {"a": 1}}, "must return None"),
        ({"training_step": lambda self, batch, _: {"a": 1}}, "no `loss`"),
    ],
)
def test_what_the_release_refused(use_release, methods, problem):
    pl = use_release("1.5.10")
    with pytest.raises(MisconfigurationException, match=problem):
        pl.Trainer(max_epochs=1, **QUIET).fit(module_of(pl, **methods), loader())
