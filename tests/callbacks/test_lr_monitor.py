"""The names under which rates are logged."""

import pytest
from legacy.support import RATE, Notebook, Scored, fitted
from torch.optim.lr_scheduler import StepLR

from compat.legacy.callbacks.lr_monitor import LearningRateLogger


@pytest.mark.parametrize("release", ["0.7.6", "0.9.0", "1.0.8"])
def test_rates_of_optimizers_of_one_class_are_numbered_from_one(pl):
    class Three(Scored):
        def training_step(self, batch, batch_idx, optimizer_idx):
            return super().training_step(batch, batch_idx)

        def configure_optimizers(self):
            optimizers = [Scored.configure_optimizers(self) for _ in range(3)]
            return optimizers, [StepLR(each, 1) for each in optimizers]

    rates = LearningRateLogger()
    fitted(Three(), logger=Notebook(), callbacks=[rates])
    assert rates.lrs == {"lr-SGD": [RATE], "lr-SGD-1": [RATE], "lr-SGD-2": [RATE]}
