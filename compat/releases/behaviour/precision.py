"""16-bit precision on torch's own autocast and loss scaler: what runs under the one, and when the other acts."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, since

_EVALUATION_STEPS = ("validation_step", "test_step", "predict")


@behaviours
class HalfPrecision:
    """16-bit precision."""

    #: With `precision=16`, `trainer.precision` is "mixed", so both `use_amp` and `trainer.precision == 16` are false.
    half_precision_is_called_mixed: bool = between("1.2.0", "1.5.0", case="fp16_scale")

    # Autocast

    #: With `precision=16`, `training_step_end` runs under autocast, as `training_step` does.
    autocast_covers_step_end: bool = before("0.10.0", case="fp16_hooks")
    #: With `precision=16`, these steps run without autocast, and so in 32 bits.
    steps_without_autocast: tuple[str, ...] = changes(
        (), {"1.2.0": ("training_step", *_EVALUATION_STEPS), "1.2.1": _EVALUATION_STEPS, "1.2.5": ()}, case="fp16_hooks"
    )
    #: With `precision=16`, a model summary that runs `example_input_array` leaves the module's `forward` under autocast
    #: permanently.
    summary_leaves_autocast: bool = between("0.8.2", "1.5.7", case="fp16_hooks")

    # The loss scaler

    #: Each fit or test starts again from the initial loss scale.
    renews_scaler: bool = between("0.7.6", "1.2.0", case="fp16_scale")
    #: A checkpoint holds the loss scale, so a resumed fit does not start again from the initial scale.
    saves_loss_scale: bool = since("0.7.6", case="fp16_scale")
    #: With `precision=16`, the loss is scaled by:
    #: - "backward": the module's `backward`, which the module may override.
    #: - "amp_scale_loss": the module's `amp_scale_loss`, which the module may override.
    #: - "trainer": the Trainer itself.
    loss_is_scaled_by: Literal["backward", "amp_scale_loss", "trainer"] = changes(
        "backward", {"0.8.2": "amp_scale_loss", "1.0.0": "trainer"}, case="fp16_overrides"
    )
    #: With `precision=16`, gradients are unscaled:
    #: - "before_norms": before their norms are tracked and before they are clipped.
    #: - "after_norms": after their norms are tracked, but before they are clipped.
    #: - "after_clipping": only after their norms are tracked and they are clipped.
    gradients_are_unscaled: Literal["before_norms", "after_norms", "after_clipping"] = changes(
        "after_norms", {"1.0.5": "before_norms", "1.4.0": "after_clipping", "1.4.9": "before_norms"}, case="fp16_hooks"
    )
    #: With `precision=16` and `enable_pl_optimizer`, gradients are unscaled twice: for the LightningOptimizer, and
    #: again for its optimizer.
    lightning_optimizer_unscales_twice: bool = between("1.1.0", "1.1.3", case="fp16_scale")
    #: With `precision=16`, gradient clipping divides by the norm plus this epsilon. In 32 bits the epsilon is always
    #: 1e-6.
    half_clipping_epsilon: float = changes(
        1e-6, {"0.7.0": 1e-5, "1.0.7": 1e-6, "1.2.0": 1e-5, "1.4.0": 1e-6}, case="fp16_hooks", harmless=True
    )
    #: With `precision=16`, the optimizer is not stepped after a `training_step` that returned None. In 32 bits it is
    #: stepped.
    scaler_skips_empty_step: bool = since("1.3.7", case="fp16_scale")

    # Manual optimization

    #: With `precision=16`, after `manual_backward`, gradients are:
    #: - "unscaled": unscaled, and then tracked and clipped.
    #: - "never": neither tracked nor clipped.
    #: - "scaled": tracked and clipped while they are still scaled.
    manual_gradients_are_clipped: Literal["unscaled", "never", "scaled"] = changes(
        "unscaled", {"1.0.4": "never", "1.0.5": "scaled"}, case="fp16_manual"
    )
    #: With `precision=16`, `manual_backward` never calls the module's override of `backward`.
    scaled_manual_backward_skips_override: bool = between("1.0.4", "1.2.0", case="fp16_manual")
    #: With `precision=16` and `enable_pl_optimizer` off, a manual `optimizer.step()` applies the gradients while they
    #: are still scaled.
    manual_step_skips_scaler: bool = between("1.1.0", "1.1.4", case="fp16_manual")
    #: With `precision=16`, a manual `optimizer.step()` calls `on_after_backward` once it has unscaled the gradients.
    scaled_manual_step_calls_after_backward: bool = between("1.1.0", "1.4.0", case="fp16_manual")
    #: With `precision=16`, after a manual `optimizer.step()`, `self.log` logs on epoch by default, as it does outside
    #: `training_step`. What the step had logged before is lost, but lightning-compat keeps it.
    after_backward_ends_step_for_log: bool = between("1.1.0", "1.3.0", case="fp16_manual")
    #: With `precision=16`, the keyword arguments of a manual `optimizer.step()` reach the optimizer instead of being
    #: dropped.
    scaled_step_takes_keywords: bool = since("1.5.0", case="fp16_manual")
    #: With `precision=16`, a manual `optimizer.step()` never runs its closure. lightning-compat runs the closure, and
    #: warns.
    scaled_manual_step_loses_closure: bool = between("1.3.7", "1.4.6", case="closure_of_a_manual_step")
