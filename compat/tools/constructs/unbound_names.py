"""A last guard: a rewrite that leaves a name without a value holds up the switch."""

from __future__ import annotations

import ast
import builtins

from compat.diagnostics import codes
from compat.tools.analysis import Source
from compat.tools.constructs import tidy_imports
from compat.tools.editing.history import first_version
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer


@fixer(Phase.TIDY, after=[tidy_imports.join])
def review(job: Job) -> None:
    for source in job.project.sources:
        if (first := first_version(source)) is not source:
            known = {*_unbound_in(first), *job.edit.helpers.get(source.path, ()), *vars(builtins)}
            for name, node in _unbound_in(source).items():
                if name not in known:
                    job.todo(
                        codes.OLD_PACKAGE,
                        node,
                        f"After the rewrite, `{name}` would have no value here, which is a fault of `migrate`. "
                        f"Add --force-switch, and then define or import `{name}` yourself",
                    )


def _unbound_in(source: Source) -> dict[str, ast.Name]:
    """Each with its first use. Under `import *` nothing can be told."""
    return {
        node.id: node
        for scope in reversed(source.scopes)
        if not any(each.starred for each in (scope, source.scopes[0]))
        for node in reversed(scope.nodes(ast.Name))
        if scope.holder_of(node.id) is None and node.id not in {each.name for each in scope.nodes(ast.ExceptHandler)}
    }
