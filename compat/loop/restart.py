"""How a fit of 1.6 or later takes up the epoch in which its checkpoint was saved. [v1_resume_midway]"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from compat.diagnostics import add_to_summary, warn_user
from compat.loop import validation_timing
from compat.loop.context import RunContext
from compat.loop.data.combined import length_of
from compat.loop.evaluation import Evaluation


def opened(run: RunContext, loader: Any) -> Iterator[Any]:
    """The loader draws its first random number, and a stream gives its first batch, even if no batch is left."""
    batches = iter(loader)
    return chain(list(islice(batches, 1)), batches) if run.trainer.num_training_batches == math.inf else batches


def batches_over_limit(run: RunContext, loader: Any, done: int) -> float:
    """An epoch that goes on from its limit, or from past it, never meets that limit, and ends with its loader."""
    limit = run.trainer.num_training_batches
    return max(length_of(loader) - limit, 0) if done >= limit else 0


def has_validation_batches(run: RunContext) -> bool:
    return bool(run.trainer.val_dataloaders) and sum(run.trainer.num_val_batches) > 0


def validation_is_due(run: RunContext) -> bool:
    """Whether a validation is due after the last batch that the checkpoint counts, even if it counts none."""
    run.counters.total_batch_idx -= 1
    try:
        return run.validates and validation_timing.is_due(run)
    finally:
        run.counters.total_batch_idx += 1


class _FinishedValidation(Evaluation):
    def _batches(self) -> None:
        """The file says that each loader has been read."""


def repeat_validation_hooks(run: RunContext) -> None:
    """Code that cannot do without batches made the release crash here, which is not reproduced."""
    try:
        _FinishedValidation(run, "validation").run()
    except Exception as error:
        run.self_log.hook = ""
        run.module.train()
        warn_user(
            f"On resuming, validation's hooks run once over no batches, and one of them raised {error!r}. The error "
            "is ignored, and the fit goes on."
        )
    else:
        add_to_summary("quirk", "On resuming, validation's hooks ran once over no batches.")
