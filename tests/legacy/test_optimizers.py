"""What `configure_optimizers` may return, and what a step can do with it."""

import copy

import pytest
import torch
from legacy.linear import QUIET, fit, loader, module_of
from legacy.support import BATCHES, Slope, fitted
from torch.optim.lr_scheduler import ReduceLROnPlateau, StepLR

from compat.errors import MisconfigurationException


def configured(make):
    module = Slope()
    optimizer = module.configure_optimizers()
    module.configure_optimizers = lambda: make(optimizer)
    return module


@pytest.mark.usefixtures("pl")
@pytest.mark.parametrize("release", ["0.9.0", "1.0.8"])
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


@pytest.mark.usefixtures("pl")
@pytest.mark.parametrize("release", ["0.9.0", "1.0.8"])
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


@pytest.mark.usefixtures("pl")
@pytest.mark.parametrize("release", ["0.9.0", "1.0.8"])
def test_a_handwritten_zero_grad_still_leaves_zeros():
    class Wrapping(torch.optim.SGD):
        def zero_grad(self):
            super().zero_grad(set_to_none=True)

    module = fitted(configured(lambda sgd: Wrapping(sgd.param_groups)))
    assert module.steps == BATCHES
    assert module.weight.grad is not None


def test_toggle_model_freezes_the_other_optimizers_parameters_for_a_while(use_release):
    pl, seen = use_release("1.6.5"), []

    def training_step(self, batch, batch_idx):
        optimizer = self.optimizers()[0]
        with optimizer.toggle_model():
            seen.append([each.requires_grad for each in self.parameters()])
        seen.append([each.requires_grad for each in self.parameters()])
        assert isinstance(optimizer, torch.optim.SGD)

    module = module_of(
        pl,
        training_step=training_step,
        configure_optimizers=lambda self: [torch.optim.SGD([each], lr=0.1) for each in self.parameters()],
    )
    module.automatic_optimization = False
    pl.Trainer(max_epochs=1, limit_train_batches=1, **QUIET).fit(module, loader())
    assert seen == [[True, False], [True, True]]


def fit_with_decay(pl):
    def configure_optimizers(self):
        optimizer = torch.optim.SGD(self.parameters(), lr=0.1)
        return [optimizer], [StepLR(optimizer, 1)]

    return fit(pl, module_of(pl, configure_optimizers=configure_optimizers), loader(), **QUIET, max_epochs=2)


@pytest.mark.parametrize("release", ["1.6.5"])
def test_scheduler_configs_can_be_added_and_removed_but_a_copy_is_apart(pl):
    from pytorch_lightning.utilities.types import LRSchedulerConfig

    trainer = fit_with_decay(pl)
    added = torch.optim.lr_scheduler.ExponentialLR(trainer.optimizers[0], 0.5)
    copy.copy(trainer.lr_scheduler_configs).clear()
    trainer.lr_scheduler_configs.append(LRSchedulerConfig(added, interval="step"))
    del trainer.lr_scheduler_configs[0]
    assert [(each.scheduler, each.interval) for each in trainer.lr_scheduler_configs] == [(added, "step")]


@pytest.mark.parametrize(("release", "rate"), [("1.5.10", 0.5), ("1.6.5", 0.001), ("1.7.7", 0.001)])
def test_the_listed_schedulers_are_copies_where_they_were(pl, rate):
    trainer = fit_with_decay(pl)
    trainer.lr_schedulers[0]["scheduler"].optimizer.param_groups[0]["lr"] = 0.5
    assert trainer.optimizers[0].param_groups[0]["lr"] == pytest.approx(rate)
