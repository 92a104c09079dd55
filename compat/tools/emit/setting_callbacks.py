"""The Trainer's arguments that a callback in `helpers/trainer_settings.py` takes over."""

from __future__ import annotations

from typing import NamedTuple

from compat.releases import Release
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.editing.job import Job


class StandIn(NamedTuple):
    name: str  # of the callback
    options: str = ""  # its arguments after the setting's value
    implied: str = ""  # the code of a value that it need not be given

    def arguments(self, value: str) -> str:
        return ", ".join(filter(None, ["" if value == self.implied else value, self.options]))


def stand_ins(release: Release) -> dict[str, StandIn]:
    """By setting."""
    found = {
        "terminate_on_nan": StandIn("StopOnNaN", implied="True"),
        "multiple_trainloader_mode": StandIn("EndWithShortestLoader", implied='"min_size"'),
    }
    if not release.grad_norms_take_root:
        options = {
            'separator="_"': release.grad_norm_separator == "_",
            f"places={release.grad_norm_places}": release.grad_norm_places != 4,
            "on_epoch=False": release.grad_norms_go_to == "row",
        }
        found["track_grad_norm"] = StandIn("LogGradientNorms", _chosen(options))
    if not (release.overfit_unshuffles_own_loaders or release.batches_over_limit):
        is_own = not (release.overfit_skips_validation or release.overfit_validates_on_training_data)
        options = {
            'evaluates_on="nothing"': release.overfit_skips_validation,
            'evaluates_on="own"': is_own,
            "shuffles=True": not release.overfit_copies_unshuffled_loader,
            "in_dev_runs=True": release.fast_dev_run_only_sets_limits and not release.fast_dev_run_is_dry,
        }
        found["overfit_batches"] = StandIn("Overfit", _chosen(options))
    return found


def always_stops_on_nan(job: Job, trainer: Trainer) -> bool:
    """0.7.2 and 0.7.3 always raised on a loss that was not finite. `terminate_on_nan` came after them."""
    is_on = trainer.default("terminate_on_nan") is True and not trainer.only_tests
    return is_on and job.keeps_quirk(
        "Training now goes on after a loss that is not finite. Before, it stopped with an error.", trainer.call
    )


def _chosen(options: dict[str, bool]) -> str:
    return ", ".join(code for code, is_needed in options.items() if is_needed)
