"""Every published release, and the record that gives its numbers."""

from __future__ import annotations

from dataclasses import replace

from compat.releases.behaviours import OutputStyle
from compat.releases.records import patches_1_x, up_to_0_6, up_to_0_8, up_to_1_0, up_to_1_9
from compat.releases.signatures import signatures_of

PUBLISHED = (
    *(f"0.4.{patch}" for patch in range(10)),
    *("0.5.0", "0.5.1", "0.5.1.2", "0.5.1.3", "0.5.2", "0.5.2.1", "0.5.3", "0.5.3.1", "0.5.3.2", "0.5.3.3", "0.6.0"),
    *(f"0.7.{patch}" for patch in range(7)),
    *(f"0.8.{patch}" for patch in range(6)),
    *("0.9.0", "0.9.1", "0.10.0"),
    *(f"1.{minor}.{patch}" for minor, last in enumerate((8, 8, 10, 8, 9, 10, 5, 7, 6, 5)) for patch in range(last + 1)),
)

_SERIES = (up_to_0_6, up_to_0_8, up_to_1_0, up_to_1_9, patches_1_x)
_WRITTEN = {record.version: record for series in _SERIES for record in series.RECORDS}
RECORDS = {each: replace(_WRITTEN[each], signatures=signatures_of(each)) for each in PUBLISHED if each in _WRITTEN}

# A release without a record of its own behaves like the next one that has one.
BEHAVES_LIKE = {
    version: next(later for later in PUBLISHED[index:] if later in RECORDS) for index, version in enumerate(PUBLISHED)
}

# The last release to export TrainResult, and the one that accepted the most styles of output.
# Nobody asked for its numbers here, so evaluation logs its means.
WHEN_NONE_IS_INSTALLED = replace(RECORDS["0.10.0"], logs_last_evaluation_batch=False, shows_bare_forked_name=False)

# How the result core reads an output when the caller names no release.
STANDALONE = OutputStyle(
    bar_key="progress_bar",
    aliases="add",
    fork_names=RECORDS["0.10.0"].fork_names,
    forked_name_holds="epoch",
    evaluation_monitor_prefix="",
    callbacks_see="all",
    training_batch_weight="rows",
    evaluation_batch_weight="rows",
)
