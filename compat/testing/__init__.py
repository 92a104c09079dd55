"""Asserting that old-style code still behaves. docs/testing.md is the manual.

Importing this package imports neither torch nor pytest.
"""

from compat.testing.fitting import FitResult, fit
from compat.testing.golden import golden_trace
from compat.testing.hook_calls import HookCalls, assert_all_hooks_called, watching_hooks

__all__ = ["FitResult", "HookCalls", "assert_all_hooks_called", "fit", "golden_trace", "watching_hooks"]
