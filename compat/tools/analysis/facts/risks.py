"""The settings that other rules take to be off unless the project turns them on.

A user can still turn one on, through a flag or a configuration. The new code then raises, rather than train otherwise.
"""

from __future__ import annotations

from functools import lru_cache

from compat.tools.analysis import Project
from compat.tools.analysis.facts.optimizers import PLATEAU
from compat.tools.analysis.facts.resumes import is_repeated_fit
from compat.tools.analysis.facts.trainers import trainer_calls
from compat.tools.analysis.facts.unsupported import TUNED, unsupported
from compat.tools.analysis.syntax import last_name

_MINIMUMS = ("min_epochs", "min_steps")


@lru_cache(maxsize=1)
def risky_settings(project: Project) -> dict[str, str]:
    """For each, why it has to be off in this project."""
    release, old = project.release, f"Lightning {project.release.version}"
    risks: dict[str, str] = {}
    if project.calls("tune"):  # that call goes if nothing asks for a search
        risks |= {setting: reason for setting, reason in unsupported(project).items() if setting in TUNED}
    stops_early = any("EarlyStopping" in source.text for source in project.sources)
    if stops_early and release.early_stop_cuts_epochs and not release.stop_waits_for_minimum:
        reason = f"{old} forgot an early stop that came before this minimum, and Lightning 2 only puts it off"
        risks |= dict.fromkeys(_MINIMUMS, reason)
    if not release.counts_finished_epochs and any(is_repeated_fit(project, x) for x in trainer_calls(project, "fit")):
        risks["max_steps"] = f"A second fit of {old} could train past this limit, and one of Lightning 2 cannot"
    streams = any(last_name(base) == "IterableDataset" for cls in project.classes for base in cls.node.bases)
    if streams and not release.limits_loaders_without_length:
        risks["limit_train_batches"] = f"{old} ignored this limit for an IterableDataset, and Lightning 2 obeys it"
    if project.calls(PLATEAU) and not release.schedulers_step_in_batch:
        risks["check_val_every_n_epoch"] = (
            f"{old} stepped ReduceLROnPlateau also in the epochs without a validation, and Lightning 2 does not"
        )
    if "enable_pl_optimizer" in release.signatures["Trainer"].names:
        risks["enable_pl_optimizer"] = "It changed who zeroes the gradients, and this code was migrated for its default"
    return risks
