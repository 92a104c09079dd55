"""The methods with which a subclass of `ModelCheckpoint` passes over the same chances to save as a release's did."""

from __future__ import annotations

from compat.releases import Release

_ANY_STEP = """
def _should_skip_saving_checkpoint(self, trainer):
    return bool(trainer.fast_dev_run) or trainer.state.fn != "fit" or trainer.sanity_checking
"""
_ONCE_A_STEP = """
def step_number(self, trainer):
    # A batch's optimizer step counted only after the validation that followed it.
    return trainer.fit_loop.epoch_loop._batches_that_stepped - (not trainer.validating)

def _should_skip_saving_checkpoint(self, trainer):
    is_checked = self.checked_step == self.step_number(trainer)
    return is_checked or bool(trainer.fast_dev_run) or trainer.state.fn != "fit" or trainer.sanity_checking
"""
_BY_STEPS = """
def on_train_batch_end(self, trainer, pl_module, outputs, batch, batch_idx):
    if not self._every_n_train_steps:
        return super().on_train_batch_end(trainer, pl_module, outputs, batch, batch_idx)
    # Under accumulation, it saved after the first batch of the step that was due.
    is_due = (trainer.fit_loop.epoch_loop._batches_that_stepped + 1) % self._every_n_train_steps == 0
    if is_due and not self._should_skip_saving_checkpoint(trainer):
        self._save_topk_checkpoint(trainer, self._monitor_candidates(trainer))
        self._save_last_checkpoint(trainer, self._monitor_candidates(trainer))
"""


def checks_once_a_step(release: Release) -> bool:
    return release.checkpoint_period_counts == "epoch_number" and not release.only_files_mark_step_as_saved


def skipping_methods(release: Release) -> list[str]:
    """Lightning 2 saves nothing before the first optimizer step, and no second file until the next one."""
    if release.only_files_mark_step_as_saved:
        return []
    if not checks_once_a_step(release):
        return [_ANY_STEP]
    return [_ONCE_A_STEP, _BY_STEPS * ("every_n_train_steps" in release.signatures["ModelCheckpoint"].names)]
