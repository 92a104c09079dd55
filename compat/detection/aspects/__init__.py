"""The ways in which another release might have trained a fit differently.

An aspect says in which fits some behaviours can change the weights or the best checkpoint. It covers them by name, or
covers a whole topic. A behaviour that no aspect covers counts in every fit, unless it is declared `harmless`.
"""

from compat.detection.aspects.comparison import differences
from compat.detection.aspects.facts import Code, Facts, Loaders, Monitor
from compat.detection.aspects.randomness import DRAWS

__all__ = ["DRAWS", "Code", "Facts", "Loaders", "Monitor", "differences"]
