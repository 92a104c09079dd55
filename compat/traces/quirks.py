"""The differences in a metric that a known quirk of the first run's release explains."""

from __future__ import annotations

import re

from compat.releases import Release, UnknownRelease, find_release
from compat.traces.trace import Trace
from compat.traces.verdict import Difference, Quantity

_VERSION = re.compile(r"Lightning (\d[\w.]*)")


def quirk_behind(found: Difference, before: Trace, after: Trace) -> str | None:
    release, later = _release_of(before), _release_of(after)
    if found.quantity is not Quantity.METRIC or release is None:
        return None
    skip = f"To accept that, pass --skip-metric {found.name}."
    if found.name in mixed_curves(before, after):
        return (
            f"Lightning {release.version} logged a value with both on_step and on_epoch under its bare name too, where "
            f"the two were mixed. Now only `{found.name}_step` and `{found.name}_epoch` are logged. {skip}"
        )
    batches = max((each.batches for each in before.evaluations.get(found.step, ())), default=0)
    is_a_steps = bool(found.step) and found.name in (before.step(found.step).metrics or ())
    has_lost_it = release.logs_last_evaluation_batch and not (later and later.logs_last_evaluation_batch)
    if has_lost_it and batches > 1 and found.after is not None and not is_a_steps:
        return (
            f"For self.log in a validation or test step, Lightning {release.version} gave the logger the last batch's "
            f"value. Later releases give it the mean over the batches. {skip}"
        )
    return None


def mixed_curves(before: Trace, after: Trace) -> list[str]:
    """The metrics that only repeat a step's and an epoch's curve, and that the second run lacks."""
    release = _release_of(before)
    if release is None or not release.shows_bare_forked_name:
        return []
    lost = before.metrics.keys() - after.metrics.keys()
    return sorted(name for name in lost if any(fork.format(name) in before.metrics for fork in release.fork_names))


def _release_of(trace: Trace) -> Release | None:
    """None for Lightning 2."""
    try:
        return find_release(found[1]) if (found := _VERSION.match(trace.stack)) else None
    except UnknownRelease:
        return None
