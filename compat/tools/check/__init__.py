"""Finding everything that stands between some code and Lightning 2."""

from compat.tools.check.engine import find
from compat.tools.check.findings import Finding

__all__ = ["Finding", "find"]
