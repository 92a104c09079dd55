"""In what another release would have trained a run differently.

Each behaviour of the records and the habit tables belongs to an aspect, which says when it can change the weights or
the best checkpoint, or else it is listed as harmless. One that is in neither place counts in every run.
"""

from compat.detection.aspects.comparison import differences
from compat.detection.aspects.facts import Code, Facts, Loaders, Monitor
from compat.detection.aspects.randomness import DRAWS

__all__ = ["DRAWS", "Code", "Facts", "Loaders", "Monitor", "differences"]
