"""Under the stock Trainer, an adapted module's hooks come in its release's order, and find what they found there."""

import pytest
import torch
from bridge.parts import HalfNew, Old, Problem, assert_same_weights, loader, stock_trainer
from lightning.pytorch import callbacks
from traced import TRACED

import compat
from compat.diagnostics import ReleaseDifferenceWarning
from compat.releases import find_release

pytestmark = pytest.mark.filterwarnings(
    "ignore::lightning.fabric.utilities.warnings.PossibleUserWarning",
    "error:.*Lightning 2's Trainer keeps its own rule",
)

# Their arguments or their answers matter, or they come with the stock Trainer's own requests and rows.
NOT_WATCHED = ("_model_", "transfer", "_dataloader", "_metrics", "predict")


def watched(release):
    """A module that notes each hook of `release` with what it finds. The notes are in `seen`."""

    def note(self, name):
        rates = [round(each.param_groups[0]["lr"], 9) for each in self.trainer.optimizers if self.seen_a_step]
        self.seen.append((name, self.current_epoch, self.global_step, self.training, *rates))

    def hook(name):
        return lambda self, *arguments: note(self, name)

    class Watched(Problem, compat.legacy.LightningModule):
        seen_a_step, test_dataloader = False, None

        def configure_optimizers(self):
            [optimizer], [each_epoch] = super().configure_optimizers()
            each_step = {"scheduler": torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.9), "interval": "step"}
            return [optimizer], [each_epoch] + [each_step] * (not record.schedulers_listed_bare)

        def training_step(self, batch, batch_idx):
            self.seen_a_step = True
            note(self, "training_step")
            return {"loss": self.loss(batch)}

        def validation_step(self, batch, batch_idx):
            note(self, "validation_step")
            return {"loss": self.loss(batch)}

    record = find_release(release)
    for name in record.module_hooks:
        is_plain = name.startswith("on_") or name in ("setup", "teardown", "prepare_data") or "_epoch_end" in name
        if is_plain and not any(word in name for word in NOT_WATCHED):
            setattr(Watched, name, hook(name))
    module = Watched()
    module.seen = []
    return module


def both(use_release, release, build, **options):
    """The module after a fit by the release's Trainer, and its twin after one by the stock Trainer."""
    options = {"max_epochs": 2, "num_sanity_val_steps": 1, "val_check_interval": 1.0, **options}
    pl, expected, module = use_release(release), build(), build()
    pl.Trainer(logger=False, checkpoint_callback=False, early_stop_callback=False, **options).fit(expected)
    stock_trainer(**options).fit(compat.adapt(module, release))
    return module, expected


@pytest.mark.parametrize("release", TRACED)
def test_each_release_keeps_its_order_counters_and_rates(use_release, release):
    module, expected = both(use_release, release, lambda: watched(release))
    assert module.seen == expected.seen
    assert_same_weights(module, expected)


@pytest.mark.parametrize(("release", "scale"), [("1.1.8", 10.0), ("1.2.5", 7.0)])
def test_the_closing_hooks_give_what_they_gave_on_the_real_release(release, scale):
    class Scaling(HalfNew):
        scale, validation_step, val_dataloader = 1.0, None, None

        def on_epoch_end(self):
            self.scale += 1

        def on_train_epoch_end(self, outputs):
            self.scale *= 2

    module = Scaling()
    stock_trainer(max_epochs=2).fit(compat.adapt(module, release))
    assert module.scale == scale


@pytest.mark.parametrize("release", ["0.8.5", "1.0.8", "1.1.8", "1.3.8", "1.6.5"])
@pytest.mark.parametrize("options", [{"accumulate_grad_batches": 2, "val_check_interval": 1}, {"max_steps": 5}])
def test_the_order_holds_inside_an_epoch_too(use_release, release, options):
    module, expected = both(use_release, release, lambda: watched(release), **options)
    assert module.seen == expected.seen
    assert_same_weights(module, expected)


@pytest.mark.parametrize("release", ["1.1.8", "1.5.10"])
def test_a_step_of_the_modules_own_is_clipped_and_zeroed(use_release, release):
    class Stepping(HalfNew):
        def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_idx, optimizer_closure, **flags):
            optimizer.step(closure=optimizer_closure)

    assert_same_weights(*both(use_release, release, Stepping, gradient_clip_val=0.1))


def test_the_module_finds_the_data_that_fit_was_given_and_no_limit_of_steps():
    class Sizing(HalfNew):
        def on_train_start(self):
            self.seen = len(self.train_dataloader()), self.trainer.max_steps

    module = Sizing()
    stock_trainer(max_epochs=1).fit(compat.adapt(module, "1.4.9"), loader(20))
    assert (module.seen, len(module.train_dataloader())) == ((5, None), 3)


@pytest.mark.parametrize("step", [2, 3])
def test_a_fit_that_resumes_from_a_validation_has_an_unbroken_ones_rate(step):
    def rate(**options):
        saver = callbacks.ModelCheckpoint("saved", "{step}", save_top_k=-1, save_on_train_epoch_end=False)
        trainer = stock_trainer(max_epochs=2, val_check_interval=1, callbacks=[saver])
        trainer.fit(compat.adapt(watched("0.9.0"), "0.9.0"), **options)
        return trainer.global_step, trainer.optimizers[0].param_groups[0]["lr"]

    unbroken = rate()
    assert rate(ckpt_path=f"saved/step={step}.ckpt") == pytest.approx(unbroken)


def test_the_modules_new_callbacks_run_and_its_old_ones_are_named(use_release):
    pl, ends = use_release("1.5.10"), []

    class Bringing(HalfNew):
        def configure_callbacks(self):
            return [pl.Callback(), callbacks.LambdaCallback(on_train_end=lambda *_: ends.append(True))]

    with pytest.warns(ReleaseDifferenceWarning, match="configure_callbacks returned the old-style Callback"):
        stock_trainer(max_epochs=1).fit(compat.adapt(Bringing()))
    assert ends == [True]


class Abandoning(Old):
    def on_batch_start(self, batch):
        return -1 if self.trainer.batch_idx == 1 else None


class Drawing(Old):
    def loss(self, batch):
        return super().loss(batch) * torch.rand(())


@pytest.mark.parametrize(
    ("kind", "release", "options", "said"),
    [
        (Abandoning, "0.7.6", {}, "validated at other moments"),
        (Drawing, "0.9.0", {}, "seeded, and draws random numbers"),
        (Old, "0.5.3.2", {"limit_train_batches": 0.4}, "one batch more"),
    ],
)
def test_what_is_left_to_the_stock_trainer_is_said(kind, release, options, said):
    with pytest.warns(ReleaseDifferenceWarning, match=said):
        stock_trainer(max_epochs=1, **options).fit(compat.adapt(kind(), release))


@pytest.mark.filterwarnings("error::compat.diagnostics.ReleaseDifferenceWarning")
@pytest.mark.parametrize(("kind", "release"), [(Old, "0.9.0"), (Drawing, None)])
def test_nothing_is_said_where_nothing_differs_or_no_release_was_named(kind, release):
    trainer = stock_trainer(max_epochs=3, check_val_every_n_epoch=2, num_sanity_val_steps=0)
    trainer.fit(compat.adapt(kind(), release))
    assert trainer.global_step == 9


def test_an_optimizer_that_the_module_puts_in_place_stays(use_release):
    class Replacing(Old):
        def on_epoch_end(self):
            if self.current_epoch == 0:
                self.trainer.optimizers = [torch.optim.Adam(self.parameters(), lr=0.05)]

    assert_same_weights(*both(use_release, "0.9.0", Replacing))


def test_a_plateau_follows_the_sanity_check_until_the_first_validation(use_release):
    class Waiting(Old):
        def configure_optimizers(self):
            optimizer = torch.optim.SGD(self.parameters(), lr=0.1)
            return [optimizer], [torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, "max", patience=0)]

    assert_same_weights(*both(use_release, "0.9.0", Waiting, max_epochs=3, check_val_every_n_epoch=2))


def test_a_batch_that_ends_its_epoch_unheard_takes_no_optimizers_turn(use_release):
    class Turning(HalfNew):
        def configure_optimizers(self):
            return [{"optimizer": torch.optim.SGD(self.parameters(), lr=lr), "frequency": 1} for lr in (0.1, 0.01)]

        def training_step(self, batch, batch_idx, optimizer_idx):
            return self.loss(batch)

        def on_train_batch_start(self, batch, batch_idx, dataloader_idx):
            return -1 if (self.current_epoch, batch_idx) == (0, 1) else None

    assert_same_weights(*both(use_release, "1.1.2", Turning))
