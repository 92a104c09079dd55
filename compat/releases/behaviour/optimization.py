"""From a loss to new weights: closures, accumulation, zeroing, and the optimizers' turns."""

from __future__ import annotations

from typing import Literal

from compat.releases.timeline import before, behaviours, between, changes, outside, since


@behaviours
class Optimization:
    #: The step and its backward pass run inside the optimizer's closure, not ahead of it.
    steps_inside_closure: bool = since("1.0.4", case="optim_lbfgs")
    #: as `optimizer_closure`; before, an override could call it anything
    closure_is_passed_by_name: bool = between("1.0.5", "1.1.0")
    #: the last of LBFGS's evaluations is the one that a batch reports
    closure_reruns_are_logged: bool = before("0.8.2")
    #: so an override of it must zero too
    optimizer_step_zeroes: bool = before("0.8.2", case="optim_step_override")
    steps_on_leftover_batches: bool = since("0.9.0", case="optim_accumulate_leftover")
    #: Without `max_epochs`, `estimated_stepping_batches` is at most one epoch's steps.
    estimates_one_epoch: bool = between("1.6.0", "1.7.5", case="v1_estimated_steps")
    first_accumulation_epoch: int = changes(1, {"0.8.0": 0}, case="optim_accumulate_schedule")
    #: A plain `accumulate_grad_batches=4` takes effect only after this many epochs.
    accumulation_delay: int = changes(0, {"0.8.2": 1, "0.8.5": 0}, case="optim_accumulate_leftover")
    #: The Trainer sets the count after the callbacks' `on_epoch_start`, undoing theirs.
    accumulation_overrides_callbacks: bool = between("0.7.0", "0.7.2", case="callback_accumulation_listed")
    divides_accumulated_loss: bool = since("0.4.3", case="era_first_releases")
    #: One step and one backward pass serve all optimizers, and there is no `optimizer_idx`.
    optimizers_share_step: bool = before("0.4.5", case="era_first_releases")
    #: Whose gradients the loop zeroes after a batch of manual optimization.
    manual_batch_zeroes: Literal["none", "first", "all"] = changes(
        "none", {"1.0.4": "first", "1.0.6": "all", "1.0.7": "none"}, case="optim_manual_zeroing"
    )
    #: of `backward`
    manual_backward_skips_override: bool = changes(
        False, {"1.0.0": True, "1.0.4": False, "1.2.0": True, "1.4.0": False}, case="optim_overrides_and_skipped_steps"
    )
    #: as the module changes it during a fit
    follows_optimization_mode: bool = since("1.3.0", case="v1_changes_in_flight")
    #: the loss, in place, for accumulation
    manual_backward_divides: bool = between("1.1.3", "1.2.0", case="v1_manual_accumulation")
    #: where the step runs in the closure
    zeroes_after_skipped_step: bool = outside("1.0.4", "1.0.6", case="optim_overrides_and_skipped_steps")
    freezes_idle_optimizers: bool = since("0.5.3.3", case="era_two_optimizers")
    #: after the turn; and parameters of no optimizer are left alone
    unfreezes_idle_optimizers: bool = since("1.1.6")
    #: a parameter that two idle optimizers share
    unfreezes_twice_frozen: bool = outside("1.1.6", "1.1.8", case="v1_first_patches")
    #: which an optimizer that runs it again notices
    unfreezes_in_closure: bool = between("1.1.0", "1.3.3", case="v1_rare_meetings")
    unfreezes_while_accumulating: bool = outside("1.3.3", "1.4.0", case="v1_manual_accumulation")
    frequencies_restart_each_epoch: bool = since("1.4.0")
    #: An override of `optimizer_step`, and `self.optimizers()`, get a LightningOptimizer.
    wraps_optimizers: bool = since("1.1.0", case="v1_manual_optimization")
    #: its `step` waits for the window's end, and then zeroes
    lightning_optimizer_zeroes: bool = between("1.1.0", "1.2.2")
    #: Where it does neither without `enable_pl_optimizer`: in "manual" steps, or an "override" of `optimizer_step`.
    unwrapped_step_sites: tuple[str, ...] = changes(
        (),
        {"1.1.0": ("manual", "override"), "1.1.3": ("manual",), "1.1.4": (), "1.2.0": ("manual",), "1.2.2": ()},
        case="v1_patch_optimization",
    )
    #: `enable_pl_optimizer` is on unless it is turned off
    lightning_optimizer_is_default: bool = between("1.1.0", "1.1.2")
    #: With `enable_pl_optimizer`, a resume loads the state into the wrapper and not its optimizer.
    lightning_optimizer_swallows_resume: bool = between("1.1.0", "1.1.4", case="v1_first_patches")
    #: It goes on with the optimizers of the Trainer's first fit, which no later scheduler reaches.
    lightning_optimizer_outlives_fit: bool = between("1.1.4", "1.2.3", case="v1_second_fit")
    #: From when it keeps its own list of the optimizers to step, so that one which is replaced in place goes on.
    holds_optimizers: Literal["never", "first_step", "at_once"] = changes(
        "never", {"1.1.4": "first_step", "1.6.0": "at_once"}
    )
    #: An assignment to `trainer.optimizers` renews that list.
    notices_new_optimizers: bool = since("1.2.0")
    #: It keeps the `param_groups` that a resume replaces, so a rate set through it is lost.
    lightning_optimizer_misses_resume: bool = since("1.6.0", case="v1_resumed_rates")
    #: on a window's first batch, and not after the step
    zeroes_before_backward: bool = since("1.2.2", case="v1_optimizer_hooks")
    #: `on_after_backward` follows each backward pass at once, manual ones too, and so sees no clipping.
    announces_each_backward: bool = since("1.4.0")
    #: with its `truncated_bptt_steps`
    module_sets_truncation: bool = since("1.3.0", case="v1_tbptt")
    hiddens_keep_graph_for_backward_override: bool = before("1.1.0")
    #: which LBFGS calls several times for one split
    hiddens_follow_each_closure: bool = changes(False, {"1.3.0": True, "1.4.0": False, "1.5.0": True, "1.7.0": False})
    #: and then the step's own output counts
    step_end_may_return_none: bool = since("1.4.0")
    #: a module without `configure_optimizers`
    trains_with_adam: bool = between("0.7.0", "0.7.2", harmless=True)
