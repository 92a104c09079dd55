"""Rewriting old code for Lightning 2, so that it keeps its numbers."""

from compat.tools.migrate.engine import Plan, imports_old_package, plan, require_order

__all__ = ["Plan", "imports_old_package", "plan", "require_order"]
