"""Reading a program without running it. `check` and `migrate` share all of this, and it needs only `ast`."""

from compat.tools.analysis.classes import (
    NEW_PACKAGE,
    OLD_PACKAGE,
    Class,
    Kind,
    Role,
    base_name,
    lightning_path,
    role_of,
)
from compat.tools.analysis.findings import RawFinding
from compat.tools.analysis.index import Instance
from compat.tools.analysis.outline import Function, Scope, body_of, parameters, scope_of
from compat.tools.analysis.project import Project
from compat.tools.analysis.sources import Source

__all__ = [
    "NEW_PACKAGE",
    "OLD_PACKAGE",
    "Class",
    "Function",
    "Instance",
    "Kind",
    "Project",
    "RawFinding",
    "Role",
    "Scope",
    "Source",
    "base_name",
    "body_of",
    "lightning_path",
    "parameters",
    "role_of",
    "scope_of",
]
