"""What becomes of a logged tensor, or of `automatic_optimization`, that a module changes during a fit."""

import pytest
import torch
from legacy.support import ones

from compat.diagnostics import summary
from compat.errors import MisconfigurationException


def fit(pl, loader=None, **methods):
    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.tensor(1.0))

        def training_step(self, batch, batch_idx):
            return self.weight * 2

        def configure_optimizers(self):
            optimizer = torch.optim.SGD(self.parameters(), lr=0.1)
            return [optimizer], [torch.optim.lr_scheduler.StepLR(optimizer, 1)]

    trainer = pl.Trainer(max_epochs=2, logger=False, checkpoint_callback=False, progress_bar_refresh_rate=0)
    trainer.fit(type("Model", (Model,), methods)(), loader or ones())
    return trainer


def changing_in_place():
    return [text.split("`")[1] for _, text in summary.contents()[1] if "changes in place" in text]


@pytest.mark.parametrize("release", ["0.9.0", "0.10.0"])
@pytest.mark.parametrize("clones", [False, True])
@pytest.mark.parametrize("name", ["trained", "counted", "checkpoint_on"])
def test_a_mean_in_a_result_of_one_changing_tensor_is_remarked_on(pl, name, clones):
    count = torch.zeros(())

    def given(wanted, tensor):
        return tensor if wanted == name and not clones else tensor.clone()

    def training_step(self, batch, batch_idx):
        result = pl.TrainResult(self.weight * 2)
        result.log("trained", given("trained", self.weight), on_step=False, on_epoch=True)
        result.log("for the step only", self.weight)
        return result

    def validation_step(self, batch, batch_idx):
        count.add_(1)
        result = pl.EvalResult(checkpoint_on=given("checkpoint_on", count))
        result.log("counted", given("counted", count))
        return result

    fit(pl, training_step=training_step, validation_step=validation_step, val_dataloader=lambda self: ones())
    assert changing_in_place() == ([] if clones else [name])


@pytest.mark.parametrize("release", ["0.9.0"])
@pytest.mark.parametrize("batches", [10, 300])
def test_a_training_monitor_that_changes_in_place_has_its_last_value(pl, batches):
    count = torch.zeros(())

    def training_step(self, batch, batch_idx):
        return pl.TrainResult(self.weight * 2, checkpoint_on=count.add_(1))

    trainer = fit(pl, torch.utils.data.DataLoader(torch.ones(batches)), training_step=training_step)
    assert trainer.callback_metrics["checkpoint_on"] == count
    assert changing_in_place() == ["checkpoint_on"]


@pytest.mark.parametrize("release", ["1.5.10"])
def test_a_change_of_mode_within_an_epoch_counts_at_once(pl):
    def on_train_batch_end(self, *_):
        self.automatic_optimization = False

    trainer = fit(pl, on_train_batch_end=on_train_batch_end)
    assert trainer.lightning_module.weight.item() == pytest.approx(0.8)


@pytest.mark.parametrize("release", ["1.5.10"])
def test_a_change_of_mode_is_refused_beside_a_callback_for_lightning_2(pl):
    from lightning.pytorch.callbacks import Timer

    def on_train_epoch_start(self):
        self.automatic_optimization = False

    with pytest.raises(MisconfigurationException, match="a fit of its own"):
        fit(pl, on_train_epoch_start=on_train_epoch_start, configure_callbacks=lambda self: [Timer()])
