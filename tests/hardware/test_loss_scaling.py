"""Loss scaling where no real release can be the oracle: under apex, and where the release failed or lost work."""

import pytest
import torch
from bridge.parts import fitted
from hardware.half_models import QUIET, Manual, OwnStep, Single

import compat
from compat.diagnostics import ReleaseDifferenceWarning

ON_GPU = QUIET | {"gpus": 1}
pytestmark = [pytest.mark.gpu, pytest.mark.filterwarnings("ignore:torch's autocast takes")]


class Small(Single):
    """Its gradients never overflow, so it trains alike in 16 and 32 bits."""

    def loss(self, batch):
        return super().loss(batch) / 800


def assert_trains_as_in_32_bits(pl, kind, reference=None, **options):
    start = Single().net[3].weight
    half = fitted(pl.Trainer(precision=16, **options, **ON_GPU), kind()).cpu().net[3].weight - start
    full = fitted(pl.Trainer(**ON_GPU), (reference or kind)()).cpu().net[3].weight - start
    assert (half - full).norm() < 0.02 * full.norm()


class ClipsByHand(Small):
    def on_after_backward(self):
        torch.nn.utils.clip_grad_norm_(self.parameters(), 0.001)


class StepsPlainOptimizer(Small):
    automatic_optimization = False

    def training_step(self, batch, batch_idx):
        optimizer = self.trainer.optimizers[0]
        for _ in range(2):
            self.manual_backward(self.loss(batch))
        optimizer.step()
        optimizer.zero_grad()


@pytest.mark.parametrize(
    ("release", "kind"), [("0.9.0", ClipsByHand), ("1.5.10", ClipsByHand), ("1.4.9", StepsPlainOptimizer)]
)
def test_a_script_for_apex_sees_no_scaled_gradient(gpu, use_release, release, kind):
    assert_trains_as_in_32_bits(use_release(release), kind, amp_backend="apex")


class StepsInnerOptimizer(StepsPlainOptimizer):
    """As SAM does, it steps an optimizer that the Trainer does not know."""

    def training_step(self, batch, batch_idx):
        self.manual_backward(self.loss(batch))
        inner = self.configure_optimizers()
        inner.step()
        inner.zero_grad()


@pytest.mark.parametrize(
    ("release", "kind", "options"),
    [
        ("0.9.0", Small, {}),
        ("1.0.8", Small, {}),
        ("1.5.10", Small, {"gradient_clip_val": 1.0, "gradient_clip_algorithm": "value"}),
        ("1.4.9", StepsPlainOptimizer, {}),
        ("1.4.9", StepsInnerOptimizer, {}),
    ],
)
def test_under_apex_no_overflow_reaches_the_weights(gpu, use_release, release, kind, options):
    class Overflowing(kind):
        def loss(self, batch):
            return super().loss(batch) * 1e30

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters(), lr=0.01, weight_decay=0 if kind is StepsInnerOptimizer else 1)

    trainer = use_release(release).Trainer(precision=16, amp_backend="apex", **options, **ON_GPU)
    trained = fitted(trainer, Overflowing()).cpu()
    torch.testing.assert_close([*trained.parameters()], [*Single().parameters()], rtol=0, atol=0)
    assert trainer.scaler.get_scale() <= 2**7


def test_a_script_that_uses_the_hidden_scaler_does_not_scale_twice(gpu, use_release):
    class Scaling(Small):
        def backward(self, trainer, loss, optimizer, optimizer_idx):
            (trainer.scaler.scale(loss) if trainer.use_amp else loss).backward()

    assert_trains_as_in_32_bits(use_release("0.9.0"), Scaling, amp_backend="apex")


@pytest.mark.filterwarnings("ignore:--precision sets the precision")
def test_a_script_for_32_bits_sees_no_scaled_gradient_under_the_override(gpu, use_release):
    start = Single().net[3].weight
    full = fitted(use_release("0.9.0").Trainer(**ON_GPU), ClipsByHand()).cpu().net[3].weight - start
    compat.uninstall()
    half = fitted(use_release("0.9.0", precision="16").Trainer(**ON_GPU), ClipsByHand()).cpu().net[3].weight - start
    assert (half - full).norm() < 0.02 * full.norm()


class PlainBackward(Small):
    def backward(self, trainer, loss, optimizer, optimizer_idx):
        loss.backward()


class KeepsGradients(Small):
    def optimizer_step(self, epoch, batch_idx, optimizer, *_, **__):
        if self.trainer.total_batch_idx % 2:
            optimizer.step()
            optimizer.zero_grad()


class SkipsABatch(Small):
    def training_step(self, batch, batch_idx):
        return None if batch_idx == 1 else self.loss(batch)


class StepsWithoutClosure(Small):
    def optimizer_step(self, epoch, batch_idx, optimizer, optimizer_idx, optimizer_closure, **_):
        optimizer_closure()
        optimizer.step()


@pytest.mark.filterwarnings("ignore:With precision=16, Lightning")
@pytest.mark.parametrize(
    ("release", "kind"),
    [("0.7.6", PlainBackward), ("0.7.6", KeepsGradients), ("1.5.10", SkipsABatch), ("1.3.8", StepsWithoutClosure)],
)
def test_where_the_releases_scaler_raised_an_error_the_gradients_are_right(gpu, use_release, release, kind):
    assert_trains_as_in_32_bits(use_release(release), kind)


def test_a_manual_step_after_a_plain_backward_is_taken_with_a_warning(gpu, use_release):
    class Unscaled(Single):
        automatic_optimization = False

        def training_step(self, batch, batch_idx):
            self.optimizers().zero_grad()
            self.loss(batch).backward()
            self.optimizers().step()

    with pytest.warns(ReleaseDifferenceWarning, match="never scaled"):
        assert_trains_as_in_32_bits(use_release("1.5.10"), Unscaled)


def test_the_closure_of_a_manual_step_runs_with_a_warning_where_it_was_lost(gpu, use_release):
    class WithClosure(Small):
        automatic_optimization = False

        def training_step(self, batch, batch_idx):
            self.optimizers().zero_grad()
            self.optimizers().step(closure=lambda: self.manual_backward(self.loss(batch)))

    with pytest.warns(ReleaseDifferenceWarning, match="never ran the closure"):
        assert_trains_as_in_32_bits(use_release("1.4.5"), WithClosure)


def test_an_override_that_steps_on_an_overflow_is_told_of_the_skip(gpu, use_release):
    with pytest.warns(ReleaseDifferenceWarning, match="made the weights NaN"):
        module = fitted(use_release("0.9.0").Trainer(precision=16, **ON_GPU), OwnStep())
    assert module.net[0].weight.isfinite().all()


@pytest.mark.parametrize(("release", "message"), [("1.4.8", "while they are scaled"), ("1.1.1", "twice")])
def test_a_release_that_shrank_the_gradients_is_followed_with_a_warning(gpu, use_release, release, message):
    trainer = use_release(release).Trainer(precision=16, gradient_clip_val=1e-3, **ON_GPU)
    with pytest.warns(UserWarning, match=f"{message}.*barely learn"):
        module = fitted(trainer, Small())
    torch.testing.assert_close(module.net[3].weight.cpu(), Single().net[3].weight, rtol=0, atol=1e-7)


def test_a_layer_in_training_step_end_takes_the_steps_halves(gpu, use_release):
    class Split(Single):
        def training_step(self, batch, batch_idx):
            return {"features": self.net[0](batch[0].float())}

        def training_step_end(self, outputs):
            self.seen = outputs["features"].dtype
            return {"loss": self.net[3](outputs["features"]).mean()}

    assert fitted(use_release("0.9.0").Trainer(precision=16, **ON_GPU), Split()).seen == torch.float16


def test_what_a_manual_step_logs_ahead_of_the_scalers_step_is_kept_with_a_warning(gpu, use_release):
    class LogsFirst(Manual):
        def training_step(self, batch, batch_idx):
            self.log("index", float(batch_idx))
            super().training_step(batch, batch_idx)

    trainer = use_release("1.2.10").Trainer(precision=16, **ON_GPU)
    with pytest.warns(ReleaseDifferenceWarning, match="lost `index`"):
        trainer.fit(LogsFirst())
    assert trainer.callback_metrics["index"] == 2


def test_the_keywords_that_a_release_dropped_from_a_step_are_named(gpu, use_release):
    class WithKeyword(Manual):
        def training_step(self, batch, batch_idx):
            self.manual_backward(self.loss(batch))
            self.optimizers().step(factor=0.1)
            self.optimizers().zero_grad()

    with pytest.warns(UserWarning, match="`factor` has no effect"):
        use_release("1.4.9").Trainer(precision=16, **ON_GPU).fit(WithKeyword())
