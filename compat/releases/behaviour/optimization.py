"""From a loss to new weights: closures, zeroing, accumulation, several optimizers and manual optimization."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class Optimization:
    """Optimizer steps and gradient accumulation."""

    # The step

    #: A module without `configure_optimizers` is trained with Adam.
    trains_with_adam: bool = between("0.7.0", "0.7.2", case="optim_default_adam", harmless=True)
    #: `training_step` and the backward pass run inside the optimizer's closure instead of before `optimizer.step()`.
    steps_inside_closure: bool = since("1.0.4", case="optim_lbfgs", headline=True)
    #: An override of `optimizer_step` gets the closure only if it names a parameter `optimizer_closure`.
    closure_is_passed_by_name: bool = between("1.0.5", "1.1.0", case="optim_closure_name")
    #: If an optimizer such as LBFGS runs the closure several times, the batch reports the values of the last run.
    closure_reruns_are_logged: bool = before("0.8.2", case="optim_closure_reruns")
    #: `on_after_backward` is called right after each backward pass, manual ones too, and so sees the gradients before
    #: they are clipped.
    after_backward_is_immediate: bool = since("1.4.0", case="v1_optimizer_hooks")

    # Zeroing

    #: Gradients are zeroed in `optimizer_step`, so an override of it must zero them too.
    optimizer_step_zeroes: bool = before("0.8.2", case="optim_step_override")
    #: Gradients are zeroed even after a `training_step` that ran inside the optimizer's closure and returned None.
    zeroes_after_skipped_step: bool = outside("1.0.4", "1.0.6", case="optim_overrides_and_skipped_steps")
    #: Gradients are zeroed before the first backward pass of each accumulation, instead of after the optimizer's step.
    zeroes_before_backward: bool = since("1.2.2", case="v1_optimizer_hooks", headline=True)

    # Accumulation

    #: With gradient accumulation, the losses are:
    #: - True: averaged instead of summed.
    #: - False: summed instead of averaged.
    divides_accumulated_loss: bool = since("0.4.3", case="era_first_releases", headline=True)
    #: The batches that are left over from accumulation at the end of an epoch get an optimizer step of their own.
    steps_on_leftover_batches: bool = since("0.9.0", case="optim_accumulate_leftover", headline=True)
    #: In a dict that is given as `accumulate_grad_batches`, the first epoch has this number.
    first_accumulation_epoch: int = changes(1, {"0.8.0": 0}, case="optim_accumulate_schedule")
    #: An integer `accumulate_grad_batches` takes effect:
    #: - 0: from the first epoch.
    #: - 1: only from the second epoch.
    accumulation_delay: int = changes(0, {"0.8.2": 1, "0.8.5": 0}, case="optim_accumulate_leftover", headline=True)
    #: The Trainer sets `accumulate_grad_batches` after the callbacks' `on_epoch_start`, and so overwrites a value that
    #: a callback has set there.
    accumulation_overrides_callbacks: bool = between("0.7.0", "0.7.2", case="callback_accumulation_listed")


@behaviours
class SeveralOptimizers:
    """Several optimizers."""

    #: - True: One `training_step` and one backward pass serve all optimizers, and there is no `optimizer_idx`.
    #: - False: `training_step` and the backward pass run once for each optimizer.
    optimizers_share_step: bool = before("0.4.5", case="era_first_releases", headline=True)
    #: Optimizers with a `frequency` start their cycle anew in each epoch.
    frequencies_restart_each_epoch: bool = since("1.4.0", case="optim_frequencies")
    #: While `training_step` runs for one optimizer, the other optimizers' parameters are frozen.
    freezes_idle_optimizers: bool = since("0.5.3.3", case="era_two_optimizers", headline=True)
    #: The parameters that were frozen during one optimizer's step are unfrozen after it, and parameters that belong to
    #: no optimizer are never frozen.
    unfreezes_idle_optimizers: bool = since("1.1.6", case="v1_toggled_parameters", headline=True)
    #: After one optimizer's step, a parameter that two of the other optimizers share:
    #: - True: is treated like those optimizers' other parameters.
    #: - False: stays frozen.
    unfreezes_twice_frozen: bool = outside("1.1.6", "1.1.8", case="v1_toggled_parameters", headline=True)
    #: The other optimizers' parameters are unfrozen right after the backward pass, so a second run of the closure finds
    #: nothing frozen.
    unfreezes_in_closure: bool = between("1.1.0", "1.3.3", case="v1_lbfgs_accumulation")
    #: With several optimizers, after a batch that only accumulates gradients,
    #: - True: the other optimizers' parameters are unfrozen as after any batch.
    #: - False: the other optimizers' parameters stay frozen, so only the parameters that the optimizers share are
    #:   trained.
    unfreezes_while_accumulating: bool = outside("1.3.3", "1.4.0", case="v1_manual_accumulation", headline=True)


@behaviours
class ManualOptimization:
    """Manual optimization."""

    #: A module may change its `automatic_optimization` during a fit.
    follows_optimization_mode: bool = since("1.3.0", case="v1_changes_in_flight")
    #: After a batch of manual optimization, the Trainer zeroes:
    #: - "none": no gradients.
    #: - "first": the first optimizer's gradients.
    #: - "all": every optimizer's gradients.
    manual_batch_zeroes: Literal["none", "first", "all"] = changes(
        "none", {"1.0.4": "first", "1.0.6": "all", "1.0.7": "none"}, case="optim_manual_zeroing", headline=True
    )
    #: `manual_backward` does not call the module's override of `backward`.
    manual_backward_skips_override: bool = changes(
        False, {"1.0.0": True, "1.0.4": False, "1.2.0": True, "1.4.0": False}, case="optim_overrides_and_skipped_steps"
    )
    #: `manual_backward` divides the loss, in place, by the number of accumulated batches.
    manual_backward_divides: bool = between("1.1.3", "1.2.0", case="v1_manual_accumulation", headline=True)


@behaviours
class LightningOptimizers:
    """The `LightningOptimizer` wrapper."""

    #: An override of `optimizer_step`, and `self.optimizers()`, get a LightningOptimizer.
    wraps_optimizers: bool = since("1.1.0", case="v1_manual_optimization")
    #: The `step` of a LightningOptimizer waits for the end of a gradient accumulation, and then zeroes the gradients.
    lightning_optimizer_zeroes: bool = between(
        "1.1.0", "1.2.2", case="optim_overrides_and_skipped_steps", headline=True
    )
    #: - (): No `enable_pl_optimizer` setting changes whether `optimizer.step()` waits for gradient accumulation and
    #:   zeroes the gradients.
    #: - ("manual", "override"): With `enable_pl_optimizer` off, `optimizer.step()` neither waits for gradient
    #:   accumulation nor zeroes the gradients, in manual optimization or in an override of `optimizer_step`.
    #: - ("manual",): With `enable_pl_optimizer` off, `optimizer.step()` waits for gradient accumulation and zeroes the
    #:   gradients in an override of `optimizer_step`, but does neither in manual optimization.
    unwrapped_step_sites: tuple[str, ...] = changes(
        (),
        {"1.1.0": ("manual", "override"), "1.1.3": ("manual",), "1.1.4": (), "1.2.0": ("manual",), "1.2.2": ()},
        case="v1_zero_grad",
        headline={
            "1.1.0": (
                "With `enable_pl_optimizer` off, `optimizer.step()` neither waits for gradient accumulation nor "
                "zeroes the gradients."
            ),
            "1.1.3": (
                "In an override of `optimizer_step`, `optimizer.step()` waits for gradient accumulation and "
                "zeroes the gradients even with `enable_pl_optimizer` off."
            ),
            "1.1.4": (
                "In manual optimization, `optimizer.step()` waits for gradient accumulation and zeroes the "
                "gradients even with `enable_pl_optimizer` off."
            ),
            "1.2.0": (
                "In manual optimization, `optimizer.step()` by default neither waits for gradient accumulation "
                "nor zeroes the gradients."
            ),
        },
    )
    #: With `enable_pl_optimizer` on, a resumed fit loses the optimizers' state, which is loaded into the
    #: LightningOptimizer instead of the optimizer.
    lightning_optimizer_swallows_resume: bool = between("1.1.0", "1.1.4", case="v1_enable_pl_optimizer", headline=True)
    #: After a resume, a learning rate that is set through a LightningOptimizer's `param_groups` has no effect.
    lightning_optimizer_misses_resume: bool = since("1.6.0", case="v1_resumed_rates", headline=True)
    #: A Trainer's second fit steps:
    #: - True: the first fit's optimizers, on which the new schedulers have no effect.
    #: - False: its own optimizers.
    lightning_optimizer_outlives_fit: bool = between("1.1.4", "1.2.3", case="v1_second_fit", headline=True)
    #: The Trainer steps:
    #: - "never": whichever optimizers are in `trainer.optimizers` at the time.
    #: - "first_step": a list of optimizers that it caches at the fit's first step, and so misses an optimizer that is
    #:   replaced later.
    #: - "at_once": a list of optimizers that it caches as soon as they are set up, and so misses an optimizer that is
    #:   replaced later.
    holds_optimizers: Literal["never", "first_step", "at_once"] = changes(
        "never", {"1.1.4": "first_step", "1.6.0": "at_once"}, case="v1_optimizer_replaced_early"
    )
    #: A batch picks its optimizers before `on_train_batch_start`, so an optimizer that this hook replaces is still used
    #: for that batch.
    picks_optimizers_before_batch_start: bool = between("1.3.0", "1.4.0", case="replaced_optimizer_under_scaler")
    #: Assigning to `trainer.optimizers` renews the Trainer's cached list of optimizers to step.
    notices_new_optimizers: bool = since("1.2.0", case="optimizer_replaced_on_trainer")


@behaviours
class Truncation:
    """Truncated backpropagation through time."""

    #: Setting `truncated_bptt_steps` on the module turns on truncated backpropagation.
    module_sets_truncation: bool = since("1.3.0", case="v1_tbptt")
    #: If the module overrides `backward`, `hiddens` is not detached between the splits of a batch. From 0.10, a single
    #: tensor is still detached if the returned dict has neither `log` nor `progress_bar`.
    hiddens_keep_graph_for_backward_override: bool = before("1.3.0", case="tbptt_kept_graph")
    #: Each run of the optimizer's closure gets the `hiddens` of the previous run, even if LBFGS runs one split of a
    #: batch several times.
    hiddens_follow_each_closure: bool = changes(
        False, {"1.3.0": True, "1.4.0": False, "1.5.0": True, "1.7.0": False}, case="tbptt_lbfgs_hiddens"
    )
