"""Rewriting old code for Lightning 2, so that it keeps its numbers."""

from compat.tools.migrate.engine import plan, require_order
from compat.tools.migrate.plans import Plan

__all__ = ["Plan", "plan", "require_order"]
