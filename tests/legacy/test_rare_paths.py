"""Turns of the loop that few projects take."""

import pytest
import torch
from legacy.support import BATCHES, Notebook, Scored, Slope, fitted
from torch.optim.lr_scheduler import ReduceLROnPlateau, StepLR
from torchmetrics import SumMetric

from compat import MisconfigurationException, TrainResult

pytestmark = [pytest.mark.usefixtures("pl"), pytest.mark.parametrize("release", ["0.9.0", "1.0.8"])]


def configured(make):
    module = Slope()
    optimizer = module.configure_optimizers()
    module.configure_optimizers = lambda: make(optimizer)
    return module


@pytest.mark.parametrize(
    ("make", "warning"),
    [
        (lambda sgd: ([sgd], [{"scheduler": StepLR(sgd, 1), "interval": "batch"}]), "'batch' is never stepped"),
        (lambda sgd: ([sgd], [{"scheduler": ReduceLROnPlateau(sgd), "monitor": "a", "strict": False}]), "not stepped"),
        (lambda sgd: {"optimizer": sgd, "scheduler": StepLR(sgd, 1)}, "`scheduler` .* has no effect"),
    ],
    ids=["interval", "monitor", "key"],
)
def test_a_scheduler_that_never_steps_is_reported(make, warning):
    with pytest.warns(Warning, match=warning):
        assert fitted(configured(make), max_epochs=2).steps == 2 * BATCHES


@pytest.mark.parametrize(
    ("make", "error", "complaint"),
    [
        (lambda sgd: ([sgd], ["cosine"]), ValueError, "is no scheduler"),
        (lambda sgd: [{"optimizer": sgd, "frequency": 1}, {"optimizer": sgd}], ValueError, "frequency"),
        (lambda sgd: {"optimizer": sgd, "frequency": 0}, ValueError, "positive frequency"),
        (
            lambda sgd: ([sgd], [{"scheduler": ReduceLROnPlateau(sgd), "monitor": "a"}]),
            MisconfigurationException,
            "follows `a`",
        ),
    ],
    ids=["scheduler", "frequency", "no turn", "monitor"],
)
def test_a_faulty_configuration_is_refused(make, error, complaint):
    with pytest.raises(error, match=complaint):
        fitted(configured(make))


def test_minus_one_from_a_batchs_start_ends_the_epoch():
    class Abandoning(Slope):
        def on_train_batch_start(self, batch, batch_idx, dataloader_idx):
            return -1 if batch_idx == 1 else None

    assert fitted(Abandoning(), max_epochs=2).seen["train"] == [0, 1]


def test_a_step_that_requires_its_loaders_index_gets_it_for_a_lone_loader():
    class Indexed(Scored):
        def validation_step(self, batch, batch_idx, dataloader_idx):
            self.seen["index"].append(dataloader_idx)

    assert fitted(Indexed(), num_sanity_val_steps=0).seen["index"] == [0] * BATCHES


def test_a_wrong_evaluation_output_is_blamed_on_the_step_end_that_returned_it():
    class Wrong(Scored):
        def validation_step_end(self, output):
            return TrainResult()

    line = Wrong.validation_step_end.__code__.co_firstlineno
    with pytest.raises(MisconfigurationException, match=rf"test_rare_paths\.py, line {line}\)"):
        fitted(Wrong())


@pytest.mark.parametrize("step", ["training_step", "validation_step"])
def test_a_logged_torchmetrics_object_starts_each_epoch_afresh(step):
    def counting(self, batch, batch_idx):
        self.rows(1.0)
        self.log("rows", self.rows, on_step=False, on_epoch=True)
        return self(batch).mean() if step == "training_step" else None

    hooks = {step: counting, "val_dataloader": Scored.val_dataloader} if step == "validation_step" else {step: counting}
    module, logger = type("Counting", (Slope,), hooks)(), Notebook()
    module.rows = SumMetric()
    fitted(module, max_epochs=2, logger=logger, num_sanity_val_steps=0)
    assert logger.column("rows") == [BATCHES, BATCHES]


def test_a_handwritten_zero_grad_still_leaves_zeros():
    class Wrapping(torch.optim.SGD):
        def zero_grad(self):
            super().zero_grad(set_to_none=True)

    module = fitted(configured(lambda sgd: Wrapping(sgd.param_groups)))
    assert module.steps == BATCHES
    assert module.weight.grad is not None


def test_the_running_loss_offers_its_window():
    running = fitted().trainer.running_loss
    assert (running.min(), running.max(), running.last(), running.window_length) == (-0.375, 0, -0.375, 20)
    running.reset()
    running.append(torch.tensor(2.0))
    assert running.mean() == 2
