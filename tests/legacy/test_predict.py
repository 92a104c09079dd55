"""`Trainer.predict`."""

import pytest
from legacy.linear import QUIET, loader, module_of
from legacy.support import ones

from compat.errors import MisconfigurationException


def test_predict_came_with_1_2(use_release):
    pl = use_release("1.1.8")
    with pytest.raises(MisconfigurationException, match=r"came with 1\.2"):
        pl.Trainer(**QUIET).predict(module_of(pl), loader())


def test_predict_needs_a_loader_and_may_keep_nothing(use_release):
    pl = use_release("1.9.5")
    trainer, module = pl.Trainer(limit_predict_batches=2, **QUIET), module_of(pl)
    with pytest.raises(MisconfigurationException, match="no predict_dataloader"):
        trainer.predict(module)
    assert len(trainer.predict(module, loader())) == 2
    assert trainer.predict(module, loader(), return_predictions=False) is None


@pytest.mark.parametrize("release", ["1.5.10"])
def test_predicting_while_overfitting_says_that_the_given_loader_is_passed_over(pl):
    class Model(pl.LightningModule):
        def forward(self, batch):
            return batch

        def train_dataloader(self):
            return ones(2)

    with pytest.warns(UserWarning, match="predicts on the training loader"):
        predictions = pl.Trainer(overfit_batches=1, logger=False).predict(Model(), ones(5))
    assert len(predictions) == 2
