"""Each argument of the Trainer about training does its job, in each release that had it."""

import math
import threading

import pytest
import torch
from legacy.arguments_shown import shows, shows_at_both_ends
from legacy.linear import fit, loader, module_of
from legacy.support import BATCHES, RATE, Scored, Slope, fitted, ones, quiet_trainer
from torch.utils.data import DataLoader

from compat.legacy.callbacks.base import Callback
from compat.legacy.callbacks.early_stopping.v0 import EarlyStopping
from compat.releases import active_release

pytestmark = pytest.mark.usefixtures("pl")


def stopping(**more):
    """Arguments under which each epoch after the first asks to stop."""
    stopper = EarlyStopping("val_loss", min_delta=10, patience=1)
    return {"max_epochs": 9, "early_stop_callback": stopper, **more}


@shows("max_epochs", "max_nb_epochs")
def test_most_epochs(name):
    assert fitted(**{name: 3}).seen["train"] == [0] * BATCHES + [1] * BATCHES + [2] * BATCHES


@shows("max_steps")
def test_most_steps(name):
    assert fitted(max_epochs=9, **{name: 6}).steps == 6


@shows("early_stop_callback")
def test_early_stopping(name):
    assert fitted(Scored(), **stopping()).seen["train"][-1] <= 3
    assert fitted(Scored(), **stopping(**{name: False})).seen["train"][-1] == 8


@shows("min_epochs", "min_nb_epochs")
def test_fewest_epochs(name):
    assert 4 <= fitted(Scored(), **stopping(**{name: 5})).seen["train"][-1] < 8  # early releases count only from then


@shows("min_steps")
def test_fewest_steps(name):
    assert 4 <= fitted(Scored(), **stopping(**{name: 5 * BATCHES})).seen["train"][-1] < 8


@shows("gradient_clip_val", "gradient_clip")
def test_clipping(name):
    assert fitted(**{name: 0.25}).steps == pytest.approx(BATCHES * 0.25, rel=1e-4)


@shows("accumulate_grad_batches")
def test_accumulation(name):
    assert fitted(**{name: 2}).steps == BATCHES / 2


@shows("limit_train_batches", "train_percent_check")
def test_share_of_training(name, release):
    assert len(fitted(**{name: 0.5}).seen["train"]) == (3 if release in ("0.4.9", "0.5.3.2") else 2)


@shows("limit_val_batches", "val_percent_check")
def test_share_of_validation(name):
    assert len(fitted(Scored(), **{name: 0.5}).seen["val"]) == 2


@shows("limit_test_batches", "test_percent_check")
def test_share_of_testing(name):
    module = Scored()
    quiet_trainer(**{name: 0.5}).test(module)
    assert len(module.seen["test"]) == 2


@shows("overfit_batches", "overfit_pct")
def test_overfitting(name):
    module = fitted(Scored(), **{name: 0.5})
    assert len(module.seen["train"]) < BATCHES
    assert len(module.seen["val"]) == 2


@shows("fast_dev_run")
def test_fast_dev_run(name, release):
    seen = fitted(Scored(), **{name: True}).seen
    assert (len(seen["train"]), len(seen["val"])) == ((BATCHES, BATCHES) if release == "0.4.9" else (1, 1))


@shows("check_val_every_n_epoch")
def test_epochs_between_validations(name):
    assert set(fitted(Scored(), max_epochs=4, **{name: 2}).seen["val"]) == {1, 3}


@shows("val_check_interval")
def test_validation_within_an_epoch(name):
    assert len(fitted(Scored(), **{name: 0.5}).seen["val"]) == 2 * BATCHES


@shows("num_sanity_val_steps", "nb_sanity_val_steps")
def test_sanity_check(name):
    assert [len(fitted(Scored(), **{name: steps}).seen["sanity"]) for steps in (0, 1)] == [0, 1]


@shows("reload_dataloaders_every_epoch")
def test_reloading(name):
    class Growing(Slope):
        size = 1

        def train_dataloader(self):
            return ones(self.size)

        def on_epoch_end(self):
            self.size += 1

    assert [fitted(Growing(), max_epochs=3, **{name: reloads}).steps for reloads in (False, True)] == [3, 6]


@shows("truncated_bptt_steps")
def test_truncation(name):
    class Recurrent(Slope):
        def train_dataloader(self):
            return [[torch.ones(1, 5)]]

        def training_step(self, batch, batch_idx, hiddens):
            self.seen["splits"].append((batch[0].shape[1], hiddens))
            return {"loss": self(batch[0]).mean(), "hiddens": torch.tensor(len(self.seen["splits"]))}

    assert fitted(Recurrent(), **{name: 2}).seen["splits"] == [(2, None), (2, 1), (1, 2)]


class Diverging(Slope):
    def training_step(self, batch, batch_idx):
        return {"loss": self.weight * math.nan}


@shows("terminate_on_nan")
def test_stopping_at_nan(name):
    assert math.isnan(fitted(Diverging()).steps)
    with pytest.raises(ValueError, match="loss"):
        fitted(Diverging(), **{name: True})


@shows("print_nan_grads")
def test_reporting_nan_gradients(name):
    with pytest.warns(RuntimeWarning, match="`weight` holds NaN"):
        fitted(Diverging(), **{name: True})


@shows("automatic_optimization")
def test_manual_optimization(name):
    class Manual(Slope):
        def training_step(self, batch, batch_idx):
            if batch_idx == 0:
                self.manual_backward(self(batch).mean(), self.optimizers())
                self.manual_optimizer_step(self.optimizers())

    assert fitted(Manual(), **{name: False}).steps == 1


@shows("callbacks")
def test_callbacks(name):
    class Marking(Callback):
        def on_epoch_end(self, trainer, pl_module):
            pl_module.seen["marks"].append(trainer.current_epoch)

    assert fitted(max_epochs=2, **{name: [Marking()]}).seen["marks"] == [0, 1]


@shows("resume_from_checkpoint")
def test_resuming(name):
    fitted(max_epochs=2).trainer.save_checkpoint("two.ckpt")
    module = fitted(max_epochs=3, **{name: "two.ckpt"})
    assert module.seen["train"][0] > 0
    assert module.steps == 2 * BATCHES + len(module.seen["train"])


@shows("benchmark", "deterministic")
def test_cudnn_switches(name, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, name, False)
    quiet_trainer(**{name: True})
    assert getattr(torch.backends.cudnn, name)


@shows("nb_gpu_nodes")
def test_the_early_name_of_num_nodes(name):
    assert quiet_trainer(**{name: 2}).num_nodes == 2


class Tunable(Slope):
    learning_rate, batch_size = RATE, 2

    def training_step(self, batch, batch_idx):
        if len(batch) > 8:
            raise RuntimeError("CUDA out of memory.")
        return {"loss": (self(batch).mean() - 1) ** 2}

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=self.learning_rate)

    def train_dataloader(self):
        return DataLoader(torch.ones(64, 1), self.batch_size)


@shows("auto_lr_find", "auto_scale_batch_size")
def test_tuning(name, monkeypatch):
    monkeypatch.setattr("gc.collect", int)  # it takes longer than the rest of the test
    module, trainer = Tunable(), quiet_trainer(max_epochs=9, **{name: True})
    (trainer.fit if "tune" in active_release().fit_stages else trainer.tune)(module)
    assert (module.learning_rate != RATE, module.batch_size) == ((True, 2) if name == "auto_lr_find" else (False, 8))


@shows_at_both_ends("max_time")
def test_most_time(pl):
    assert fit(pl, max_epochs=9, max_time={"seconds": 0}).global_step < 9


@shows_at_both_ends("gradient_clip_algorithm")
def test_clipping_by_value(pl):
    module = module_of(pl, training_step=lambda self, *_: 5 * (self.net.weight + self.net.bias).sum())
    fit(pl, module, loader(), gradient_clip_val=0.5, gradient_clip_algorithm="value")
    assert [float(each.grad) for each in module.parameters()] == [0.5, 0.5]


@shows_at_both_ends("detect_anomaly")
def test_anomaly_detection(pl):
    module = module_of(pl, training_step=lambda self, batch, _: (0 * self(batch)).sqrt().sum())
    with pytest.raises(RuntimeError, match="nan"), pytest.warns(UserWarning, match="Error detected"):
        fit(pl, module, loader(), detect_anomaly=True)


@shows_at_both_ends("limit_predict_batches")
def test_prediction_limit(pl):
    assert len(pl.Trainer(limit_predict_batches=2, logger=False).predict(module_of(pl), loader())) == 2


@shows_at_both_ends("multiple_trainloader_mode")
def test_several_training_loaders(pl):
    module = module_of(pl, training_step=lambda self, batch, _: self(batch["long"]).sum())
    loaders = {"long": loader(6), "short": loader(2)}
    modes = ("min_size", "max_size_cycle")
    assert [fit(pl, module, loaders, multiple_trainloader_mode=mode).global_step for mode in modes] == [1, 3]


@shows_at_both_ends("reload_dataloaders_every_n_epochs")
def test_reloading_period(pl):
    epochs = []
    module = module_of(pl, train_dataloader=lambda self: epochs.append(self.current_epoch) or loader())
    fit(pl, module, max_epochs=5, reload_dataloaders_every_n_epochs=2)
    assert epochs == [0, 2, 4]


@shows_at_both_ends("stochastic_weight_avg")
def test_weight_averaging(pl):
    def weight(averaged):
        torch.manual_seed(0)
        return fit(pl, max_epochs=10, stochastic_weight_avg=averaged).lightning_module.net.weight.item()

    assert weight(True) != weight(False)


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
