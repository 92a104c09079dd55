"""Names that NumPy, Pillow and `collections` have removed, where another is the very same thing."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.migrate.job import Job

_BUILT_IN = {"int": "int", "float": "float", "complex": "complex", "object": "object", "str": "str", "unicode": "str"}
_ABSTRACT = ("Callable", "Hashable", "Iterable", "Iterator", "Mapping", "MutableMapping", "Sequence", "Sized")
_RENAMED = {
    "numpy": {
        **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), "inf"),
        **dict.fromkeys(("NaN", "NAN"), "nan"),
        **{"float_": "float64", "bool8": "bool_", "string_": "bytes_", "unicode_": "str_", "round_": "round"},
        **{"product": "prod", "cumproduct": "cumprod", "alltrue": "all", "sometrue": "any", "trapz": "trapezoid"},
    },
    "PIL.Image": {"ANTIALIAS": "LANCZOS", "LINEAR": "BILINEAR", "CUBIC": "BICUBIC"},
    "collections": {name: f"abc.{name}" for name in _ABSTRACT},
}


def rewrite(job: Job) -> None:
    project = job.project
    if any(project.dotted(node).startswith("hydra.") for node in project.attributes("main", "instantiate")):
        job.note("From Python 3.11, Hydra before 1.3 imports only under `lightning-compat run`. Upgrade it.")
    for node in project.attributes(*_BUILT_IN, *(name for names in _RENAMED.values() for name in names)):
        module = project.dotted(node.value)
        new = _RENAMED.get(module, {}).get(node.attr)
        built_in = _BUILT_IN.get(node.attr) if module == "numpy" else None
        if not isinstance(node.ctx, ast.Load) or not (new or built_in):
            continue
        with job.attempt(codes.NUMPY_NAME if module == "numpy" else codes.LIBRARY_NAME, node):
            if module == "collections":
                job.edit.add_import("import collections.abc", node)
            if new:
                job.edit.replace(node, f"{job.edit.code(node.value)}.{new}")
            elif built_in and not project.scope_of(node).holder_of(built_in):
                job.edit.replace(node, built_in)
