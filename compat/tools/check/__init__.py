"""Finding everything that stands between some code and Lightning 2."""

from compat.tools.check.engine import Finding, find

__all__ = ["Finding", "find"]
