"""Names that NumPy has removed."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases.libraries import numpy
from compat.tools.analysis import Project, RawFinding
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, last_name, spreads, text_of
from compat.tools.analysis.uses import missing_names
from compat.tools.editing.job import Job
from compat.tools.emit.respelling import Reference, Successor, moved, respell
from compat.tools.registry import finder, fixer

_SUCCESSORS = {
    **{old: Successor(new) for old, new in numpy.BUILT_IN.items()},
    **{old: moved(f"numpy.{new}") for old, new in numpy.RENAMED.items()},
    "NINF": Successor('float("-inf")'),
    "PZERO": Successor("0.0"),
    "NZERO": Successor("-0.0"),
}
# Today's function, and what is added to its arguments.
_CALLS = {
    "in1d": ("isin", ()),
    "msort": ("sort", ("axis=0",)),
    "asfarray": ("asarray", ("dtype=float",)),
    "asscalar": ("asarray", ()),
}
_METHODS_AFTER = {"in1d": "ravel", "asscalar": "item"}
_ADVICE = {
    "asscalar": "`array.item()`",
    "alen": "`len(array)`",
    "asfarray": "`np.asarray(array, dtype=float)`",
    "msort": "`np.sort(array, axis=0)`",
    "in1d": "`np.isin(a, b).ravel()`",
    "math": "the module `math`",
    "warnings": "the module `warnings`",
    "sctypes": "a list of the types that you mean",
}
_SCALAR_TYPES = {
    "int": "int8 int16 int32 int64",
    "uint": "uint8 uint16 uint32 uint64",
    "float": "float16 float32 float64 longdouble",
    "complex": "complex64 complex128 clongdouble",
}


def _name_in(dotted: str) -> str:
    """The removed name that a chain begins with; else empty."""
    package, name, *_ = f"{dotted}.".split(".")
    return name if package == "numpy" and name in numpy.REMOVED else ""


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for use in missing_names(project, _name_in):
        name = _name_in(use.dotted)
        yield RawFinding(codes.NUMPY_NAME, use.node, f"numpy.{name}", remedy=_ADVICE.get(name, ""))


@fixer()
def rewrite(job: Job) -> None:
    respell(job, codes.NUMPY_NAME, _name_in, lambda reference: _successor(job, reference))


def _successor(job: Job, reference: Reference) -> Successor | None:
    name, call, parent = reference.dotted.removeprefix("numpy."), reference.call, reference.parent
    if name.startswith(("math.", "warnings.")) and name.count(".") == 1:
        return moved(name)
    if name == "sctypes" and isinstance(parent, ast.Subscript) and isinstance(reference.node, ast.Attribute):
        root, kinds = job.edit.code(reference.node.value), _SCALAR_TYPES.get(text_of(parent.slice) or "", "").split()
        return Successor(f"[{', '.join(f'{root}.{kind}' for kind in kinds)}]", replaces=parent) if kinds else None
    if call is None or name in _SUCCESSORS or not call.args or spreads(call):
        return _SUCCESSORS.get(name)
    if name == "alen":
        return Successor("len")
    if name not in _CALLS:
        return None
    new, added = _CALLS[name]
    if dtype := arguments_of(call, ("a", "dtype")).get("dtype") if name == "asfarray" else None:
        if "float" not in (text_of(dtype) or last_name(dtype)):
            raise CannotRewrite("NumPy 2 has no `asfarray`. Call `np.asarray` with a floating-point `dtype`")
        added = ()
    if name in _METHODS_AFTER:
        job.edit.wrap(call, "", f".{_METHODS_AFTER[name]}()")
    return Successor(new, "numpy", added=added)
