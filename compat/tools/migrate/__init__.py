"""Rewriting old code for Lightning 2, so that it keeps its numbers."""

from compat.tools.migrate.engine import Plan, plan, require_order

__all__ = ["Plan", "plan", "require_order"]
