"""What a release refused on purpose is refused here, and only under that release."""

from contextlib import nullcontext

import pytest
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
