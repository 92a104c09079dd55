"""The behaviours of one topic."""

from compat.releases.timeline import behaviours


@behaviours
class ModuleCallbacks:
    pass
