"""The names that NumPy has removed since 1.19, where they had a plain meaning.

A drift patch restores them, `check` reports them, and `migrate` rewrites those that have an exact successor.
"""

from compat.releases.timeline import words

#: Each stood for one of Python's own types.
BUILT_IN = {**{name: name for name in words("complex float int object str")}, "unicode": "str"}

# Today's path below `numpy`, and the old names of the very same thing.
_OLD_NAMES = {
    "all": "alltrue",
    "any": "sometrue",
    "asmatrix": "mat",
    "bool_": "bool8",
    "bytes_": "string_ bytes0",
    "clongdouble": "clongfloat longcomplex",
    "complex128": "complex_ cfloat",
    "complex64": "singlecomplex",
    "cumprod": "cumproduct",
    "exceptions.AxisError": "AxisError",
    "exceptions.ComplexWarning": "ComplexWarning",
    "exceptions.ModuleDeprecationWarning": "ModuleDeprecationWarning",
    "exceptions.RankWarning": "RankWarning",
    "exceptions.TooHardError": "TooHardError",
    "exceptions.VisibleDeprecationWarning": "VisibleDeprecationWarning",
    "float64": "float_",
    "inf": "Inf Infinity infty PINF",
    "intp": "int0",
    "longdouble": "longfloat",
    "nan": "NaN NAN",
    "object_": "object0",
    "prod": "product",
    "round": "round_",
    "sctypeDict": "typeDict",
    "str_": "unicode_ str0",
    "trapezoid": "trapz",
    "uintp": "uint0",
    "void": "void0",
    "vstack": "row_stack",
}
RENAMED = {old: todays for todays, names in _OLD_NAMES.items() for old in words(names)}

#: The drift patch defines each of these itself.
WITHOUT_SUCCESSOR = words("NINF PZERO NZERO math warnings asscalar alen asfarray msort in1d sctypes")

REMOVED = frozenset({*BUILT_IN, *RENAMED, *WITHOUT_SUCCESSOR})
