"""Modules of 1.x under the stock Trainer, and Lightning 2's parts under a Trainer of 1.x."""

import pytest
import torch
from bridge.parts import HalfNew, New, Rows, assert_same_weights, fitted, old_trainer, stock_trainer
from lightning.pytorch import callbacks

import compat

pytestmark = pytest.mark.filterwarnings("ignore::lightning.fabric.utilities.warnings.PossibleUserWarning")
RELEASES = ["1.1.8", "1.3.8", "1.5.10", "1.9.5"]


class WithEpochEnds(HalfNew):
    def configure_optimizers(self):
        return [torch.optim.Adam(self.net[part].parameters(), lr=0.05) for part in (0, 3)]

    def training_step(self, batch, batch_idx, optimizer_idx):
        loss = self.loss(batch) * (1 + optimizer_idx + self.global_step)
        self.log(f"loss_{optimizer_idx}", loss, on_epoch=True)
        return loss

    def training_epoch_end(self, outputs):
        self.log("outputs", float(len(outputs)))

    def validation_step(self, batch, batch_idx):
        self.log("val_loss", self.loss(batch))
        return self.loss(batch)

    def validation_epoch_end(self, outputs):
        self.log("val_worst", max(outputs))

    def on_after_batch_transfer(self, batch, dataloader_idx):
        return batch[0] * 2, batch[1]

    def predict_step(self, batch, batch_idx):
        return self(batch[0])


@pytest.mark.parametrize("release", RELEASES[1:])
def test_adapt_gives_the_weights_and_curves_of_the_releases_trainer(use_release, release):
    pl, ours, theirs = use_release(release), Rows(), Rows()
    options = {"max_epochs": 2, "gradient_clip_val": 0.5}
    expected = fitted(old_trainer(pl, logger=ours, **options), WithEpochEnds())
    module, trainer = WithEpochEnds(), stock_trainer(logger=theirs, **options)
    trainer.fit(compat.adapt(module))

    assert_same_weights(module, expected)
    assert theirs.curves.keys() == ours.curves.keys()
    for name in ours.curves.keys() - {"epoch"}:
        assert theirs.values(name) == pytest.approx(ours.values(name)), name
    assert [step for step, _ in theirs.curves["loss_1_step"]] == list(range(6))
    assert float(trainer.callback_metrics["val_worst"]) == pytest.approx(ours.values("val_worst")[-1])


def test_adapt_tests_and_predicts(use_release):
    pl, module = use_release("1.7.7"), WithEpochEnds()
    old, adapted, loader = old_trainer(pl), compat.adapt(module), module.val_dataloader()
    assert stock_trainer().test(adapted, verbose=False) == [pytest.approx(old.test(module, verbose=False)[0])]
    torch.testing.assert_close(stock_trainer().predict(adapted, loader), old.predict(module, loader))


@pytest.mark.parametrize("release", RELEASES)
def test_a_plain_module_trains_as_under_the_stock_trainer(use_release, release):
    pl = use_release(release)
    assert_same_weights(fitted(old_trainer(pl), New()), fitted(stock_trainer(), New()))


@pytest.mark.parametrize("release", RELEASES)
def test_lightning_2s_monitors_see_what_is_logged(use_release, release, tmp_path):
    def monitors(folder):
        saver = callbacks.ModelCheckpoint(tmp_path / folder, "{epoch}", monitor="val_loss", mode="max")
        return [saver, callbacks.EarlyStopping("val_loss", mode="max", patience=1)]

    pl, ours, theirs = use_release(release), monitors("ours"), monitors("theirs")
    old_trainer(pl, callbacks=ours).fit(HalfNew())
    stock_trainer(callbacks=theirs).fit(New())
    assert ours[1].stopped_epoch == theirs[1].stopped_epoch > 0
    assert float(ours[0].best_model_score) == pytest.approx(float(theirs[0].best_model_score))
