"""What the program's loader methods do."""

from __future__ import annotations

import ast

from compat.tools.migrate.project import Project
from compat.tools.migrate.syntax import is_on_self, within


def training_loader_counts_calls(project: Project) -> bool:
    hooks = project.methods("train_dataloader", of=project.classes)
    return any(is_on_self(each.target) for _, hook in hooks for each in within(hook, ast.AugAssign))
