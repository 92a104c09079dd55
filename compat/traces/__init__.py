"""Recording what a training run did, and comparing two such traces. docs/verifying.md is the manual.

Importing this package, and comparing, need no torch.
"""

from compat.traces.comparison import compare
from compat.traces.observer.recorder import recording
from compat.traces.observer.writer import TraceError
from compat.traces.verdict import Cause, Difference, Verdict

__all__ = ["Cause", "Difference", "TraceError", "Verdict", "compare", "recording"]
