"""The plugins that a Trainer takes."""

from __future__ import annotations

from compat.releases.timeline import behaviours, since


@behaviours
class Plugins:
    """Plugins."""

    #: A `CheckpointIO` plugin's `save_checkpoint` is given `storage_options`, even if it is None.
    checkpoint_io_gets_storage_options: bool = since("1.6.0", case="v1_checkpoint_io", harmless=True)
    #: A `CheckpointIO` plugin's `teardown` is called as each fit or evaluation ends.
    tears_checkpoint_io_down: bool = since("1.7.0", case="v1_checkpoint_io", harmless=True)
    #: A sharded strategy with one process is still distributed, so a DistributedSampler orders the samples.
    lone_sharded_rank_is_distributed: bool = since("1.2.0", case="v1_sharded_alone")
