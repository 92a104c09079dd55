"""What is said of changes during a fit that are not followed as the release followed them."""

import copy
import threading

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


@pytest.mark.parametrize("release", ["1.6.5"])
def test_scheduler_configs_can_be_added_and_removed_but_a_copy_is_apart(pl):
    from pytorch_lightning.utilities.types import LRSchedulerConfig

    trainer = fit(pl)
    added = torch.optim.lr_scheduler.ExponentialLR(trainer.optimizers[0], 0.5)
    copy.copy(trainer.lr_scheduler_configs).clear()
    trainer.lr_scheduler_configs.append(LRSchedulerConfig(added, interval="step"))
    del trainer.lr_scheduler_configs[0]
    assert [(each.scheduler, each.interval) for each in trainer.lr_scheduler_configs] == [(added, "step")]


@pytest.mark.parametrize("release", ["1.3.8"])
def test_a_fit_after_tuning_that_never_validated_still_saves_its_weights(pl, tmp_path):
    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.tensor(1.0))

        def training_step(self, batch, batch_idx):
            return self.weight**2

        validation_step = training_step

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)

    model = Model()
    trainer = pl.Trainer(default_root_dir=tmp_path, max_epochs=1, check_val_every_n_epoch=9, logger=False)
    trainer.tuner.lr_find(model, ones(), ones(), num_training=2)
    trainer.fit(model, ones(), ones())
    assert Model.load_from_checkpoint(trainer.checkpoint_callback.best_model_path).weight == model.weight != 1


@pytest.mark.parametrize("release", ["1.3.8"])
def test_overfitting_says_so_when_it_cannot_copy_the_training_loader(pl):
    validated = []

    class Model(pl.LightningModule):
        def __init__(self):
            super().__init__()
            self.weight = torch.nn.Parameter(torch.tensor(1.0))

        def training_step(self, batch, batch_idx):
            return self.weight**2

        def validation_step(self, batch, batch_idx):
            validated.append(batch_idx)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.1)

    loader = ones(2)
    loader.lock = threading.Lock()
    trainer = pl.Trainer(overfit_batches=1.0, max_epochs=1, num_sanity_val_steps=0, logger=False)
    with pytest.warns(UserWarning, match="copying it failed.*lock"):
        trainer.fit(Model(), loader, ones(5))
    assert validated == [0, 1]


@pytest.mark.parametrize(("release", "rate"), [("1.5.10", 0.5), ("1.6.5", 0.001), ("1.7.7", 0.001)])
def test_the_listed_schedulers_are_copies_where_they_were(pl, rate):
    trainer = fit(pl)
    trainer.lr_schedulers[0]["scheduler"].optimizer.param_groups[0]["lr"] = 0.5
    assert trainer.optimizers[0].param_groups[0]["lr"] == pytest.approx(rate)
