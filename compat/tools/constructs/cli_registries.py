"""`@MODEL_REGISTRY` and its kin go. Lightning 2's CLI finds any imported subclass by its name."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.editing.job import Job
from compat.tools.registry import REMEDIES, Phase, fixer

_REGISTRIES = [
    f"{kind}_REGISTRY" for kind in ("MODEL", "DATAMODULE", "CALLBACK", "LOGGER", "OPTIMIZER", "LR_SCHEDULER")
]
REMEDIES[codes.REMOVED_IMPORT] |= {
    " ".join(_REGISTRIES): "an import of the class, which is all that `LightningCLI` needs to find it by its name"
}


@fixer(Phase.SPELL_OUT)
def rewrite(job: Job) -> None:
    for cls in job.project.nodes(ast.ClassDef):
        for decorator in cls.decorator_list:
            if not isinstance(decorator, ast.Call) and job.project.lightning_name(decorator) in _REGISTRIES:
                with job.attempt(codes.REMOVED_IMPORT, decorator):
                    job.edit.drop_decorator(cls, decorator)
