"""One library that a file asks for, in the spellings of pip and conda."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from urllib.parse import unquote

from packaging.markers import InvalidMarker, Marker, UndefinedComparison, UndefinedEnvironmentName
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from compat.detection.constraints import plain, standard_specifier, without_brackets
from compat.io.paths import shown

MAX_LENGTH = 2000  # of one requirement

_OLD_PYTHONS = ("3.7", "3.8", "3.9", "3.10")
_NAME = r"[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?"
_NAMED = re.compile(rf"({_NAME})\s*(?:\[([\w\s,.-]*)\])?\s*(\(?\s*[=<>!~^].*|v?\d.*|\*|@.*|)", re.ASCII)
_INDEX_OPTION = re.compile(r"(-[if]|--index-url|--extra-index-url|--find-links)[\s=]*(\S+)")
_EDITABLE = re.compile(r"(?:-e|--editable)[\s=]*(.+)")
_LOCATION = re.compile(r"[\w+]+://|git\+|file:|[./]|\S+\.(?:whl|zip|tar\.gz)$|[\w-]+/\S*$")
_NAME_IN_LOCATION = (
    re.compile(rf"[#&]egg=({_NAME})"),
    re.compile(rf"(?:^|/)({_NAME}?)-(\d[\w.]*?)(?:\+[\w.]+)?(?:-[^/]*\.(?:whl|conda|tar\.bz2)|\.tar\.gz)(?:#.*)?$"),
    re.compile(r"://[^/]+/[^/]+/(\w[\w.-]*?)(?:\.git)?(?:[/@#].*)?$"),  # a repository's name
)
# Where conda-forge's or Anaconda's name is not that of the Python Package Index.
_CONDA_NAMES = {
    **dict.fromkeys(("pytorch", "pytorch-cpu", "pytorch-gpu"), "torch"),
    **dict.fromkeys(("opencv", "py-opencv"), "opencv-python"),
    **dict.fromkeys(("pyg", "pytorch-geometric"), "torch-geometric"),
    **{f"pytorch-{name}": f"torch-{name}" for name in ("scatter", "sparse", "cluster", "spline-conv")},
    **{f"{name}-base": name for name in ("matplotlib", "numpy", "seaborn")},
    **{"pytables": "tables", "msgpack-python": "msgpack", "python-graphviz": "graphviz", "pysoundfile": "soundfile"},
    "torchvision-cpu": "torchvision",
}


class Need(IntEnum):
    """How sure it is that the project needs a library, and that the index has it under that name."""

    NEVER = 0  # it only says which version
    IF_IMPORTED = 1  # an extra, a development tool, or a notebook's
    IF_KNOWN = 2  # conda's names, and words after `pip install` in prose, may mean something else on the index
    ALWAYS = 3


@dataclass(frozen=True)
class Entry:
    """`location` is a URL or a folder to install from. An option that names an index has only `index_option`."""

    name: str
    path: Path
    position: str = ""
    need: Need = Need.ALWAYS
    specifier: SpecifierSet = field(default_factory=SpecifierSet)
    extras: frozenset[str] = frozenset()
    location: str | None = None
    is_editable: bool = False
    index_option: tuple[str, str] | None = None

    @property
    def place(self) -> str:
        return ", ".join(filter(None, (shown(self.path), self.position)))

    @property
    def exact(self) -> Version | None:
        """The one version that it allows, without a build's label such as `+cu111`."""
        pins = (each.version for each in self.specifier if each.operator == "==" and "*" not in each.version)
        return next((Version(Version(pin).public) for pin in pins), None)


def from_pip(text: str, path: Path, position: str, need: Need = Need.ALWAYS) -> Entry | None:
    """None for what is no requirement, or is for another platform."""
    text = plain(text[:MAX_LENGTH]).strip().strip("\"'" if text.lstrip()[:1] in "\"'" else "")
    if option := _INDEX_OPTION.match(text):
        return Entry("", path, position, need, index_option=(option[1], option[2]))
    editable = _EDITABLE.match(text)
    text, _, marker = re.split(r"\s+--?[a-z]", editable[1] if editable else text)[0].partition(";")
    if not _holds(marker):
        if not any(_holds(marker, python_version=each, python_full_version=f"{each}.10") for each in _OLD_PYTHONS):
            return None
        need = min(need, Need.IF_IMPORTED)  # it may be a backport, but it says which version the authors had
    named = _NAMED.fullmatch(text.strip())
    if editable or (_LOCATION.match(text) and not (named and named[3])):
        return _located(text.strip(), Entry("", path, position, need, is_editable=bool(editable)))
    if named is None:
        return None
    extras = frozenset(re.findall(r"[\w.-]+", named[2] or ""))
    entry = Entry(canonicalize_name(named[1]), path, position, need, extras=extras)
    if named[3].startswith("@"):
        return _located(named[3][1:].strip(), entry)
    if entry.name == "pytorch":  # a common slip, and nothing that installs
        entry = replace(entry, name="torch")
    return replace(entry, specifier=specifier_of(named[3]))


def from_conda(text: str, path: Path, position: str, need: Need = Need.IF_KNOWN) -> Entry | None:
    """As in `conda-forge::numpy=1.19.2=py38_0`, `numpy 1.19.2 py38_0` and `numpy[version='>=1.19']`."""
    text = without_brackets(plain(text[:MAX_LENGTH])).strip().strip("\"'").rpartition("::")[2]
    text = re.sub(r"(?<=[\d*a-z])=[^=]*$", "", text) if re.search(r"=[^=,]+=", text) else text
    text = re.sub(r"^(\S+\s+\d\S*)\s.*", r"\1", text)
    entry = from_pip(text, path, position, min(need, Need.IF_KNOWN))
    return entry and replace(entry, name=_CONDA_NAMES.get(entry.name, entry.name), location=None)


def specifier_of(text: str) -> SpecifierSet:
    text = text.strip("() ")
    with suppress(InvalidSpecifier):
        return SpecifierSet(re.sub(r"\+[\w.]+", "", text.replace("===", "==")))
    return standard_specifier(re.sub(r"\+[\w.]+", "", text))


def _located(location: str, entry: Entry) -> Entry:
    found = next(filter(None, (pattern.search(unquote(location)) for pattern in _NAME_IN_LOCATION)), None)
    version = found[2] if found and found.lastindex == 2 else ""
    name = entry.name or (canonicalize_name(found[1]) if found else "")
    # `pip freeze` writes where conda built a package, which is nowhere that it can be had from.
    is_build_folder = location.startswith("file:///") and location.rstrip("/").endswith(("/work", ".whl"))
    if is_build_folder and entry.name:
        return replace(entry, need=min(entry.need, Need.IF_KNOWN), specifier=specifier_of(version))
    return replace(entry, name=name, location=location, specifier=specifier_of(version))


def _holds(marker: str, **python: str) -> bool:
    try:
        return not marker.strip() or Marker(marker.strip()).evaluate({"extra": "", **python})
    except (InvalidMarker, UndefinedComparison, UndefinedEnvironmentName):
        return True
