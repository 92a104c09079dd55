"""Pins in the formats that are read a line at a time, so that a slip elsewhere in the file loses nothing."""

from __future__ import annotations

import html
import os
import re
from collections.abc import Iterator
from pathlib import Path

from compat.detection.constraints import (
    NAME,
    Constraint,
    after_name,
    from_specifier,
    in_requirement,
    plain,
    without_brackets,
)
from compat.detection.pins import Pin
from compat.detection.reading import Reader
from compat.io.paths import is_url, shown

MAX_INCLUDES = 50

COMMENT = re.compile(r"(?:^|\s)#")
_INCLUDE = re.compile(
    r"""(?:-\s+)?["']?(?:-r|--requirement|(?P<constraints>-c|--constraint))[\s=]*(?:file:(?://)?)?(?P<file>.+)"""
)
CONDA_KEY = re.compile(r"""^[ \t{]*["']?(?:dependencies|requirements)["']?[ \t]*:""", re.MULTILINE)
_INSTALLS = re.compile(r"\b(?:install|add|create|FROM)\b")
_ASSIGNMENT = re.compile(r"""\s*(?:(?:ARG|ENV|export)\s+)?(\w+)(?:\s*[:?]?=\s*|\s+)["']?(v?\d[\w.]*)["']?\s*$""")
_VARIABLE = re.compile(r"\$[{(]?(\w+)[})]?")

MARKUP = re.compile(r"\]\([^()\s]*\)|</?[a-z][^<>]*>|<https?:[^<>]*>`_+|[`\[\]\\]|(?<!\.)\*")
_PROSE_VERSION = re.compile(
    r"""[\s:|(,"'_-]*(?:(?:is|at|in|with)\s+)?(?:version|ver\.?|release)?[\s:]*v?\.?"""
    r"((?:0\.10|[0-2]\.\d)(?!\d)[\w.*]*)(\+|\s+or\s)?"  # any other number is a score
)
WARNING_WORDS = r"(?:\bnot|n't|\bnever|\bavoid\w*|\bincompatible|\bbreaks?|\bbroken?|\bfails?|\bcrash\w*|\bbugs?)\b"
# "Avoid Lightning 0.9.0", and "Lightning 0.9.0 has a bug".
_NEGATED = re.compile(
    rf"{WARNING_WORDS}[^.;,]{{0,40}}?{NAME.pattern}"
    rf"|{NAME.pattern}[\s=:v]{{0,4}}\d[\w.]{{0,12}},? (?:(?:which|is|was|has|had|does|did|will|ca|wo|a) ?){{0,3}}"
    rf"{WARNING_WORDS}"
)


def requirement_pins(path: Path, reader: Reader) -> Iterator[Pin]:
    """A requirement file and those that it includes."""
    return _with_includes(path, reader.text(path), reader)


def conda_pins(path: Path, reader: Reader) -> Iterator[Pin]:
    text = reader.text(path)
    if CONDA_KEY.search(text):
        yield from _with_includes(path, text, reader)


def metadata_pins(path: Path, reader: Reader) -> Iterator[Pin]:
    """`setup.cfg`, or a package's metadata. Both hold descriptions too, where a number after the name is no pin."""
    text = reader.text(path)
    if path.name in ("METADATA", "PKG-INFO"):
        text = text.partition("\n\n")[0]  # the README follows the headers
    for number, line in lines(text):
        if not line.lower().startswith(("description", "long_description", "summary", ";")):
            yield from _line_pins(path, f"line {number}", line, bare_numbers=False)


def command_pins(path: Path, reader: Reader) -> Iterator[Pin]:
    """A Dockerfile, a shell script or a Makefile."""
    text = reader.text(path)
    if NAME.search(text):
        for number, line in install_commands(text):
            yield from _line_pins(path, f"line {number}", line)


def notebook_pins(path: Path, reader: Reader) -> Iterator[Pin]:
    text = reader.text(path)
    if NAME.search(text):
        for cell in reader.code_cells(path, text):
            for _, line in install_commands(cell.text):
                yield from _line_pins(path, f"cell {cell.number}", line)


def readme_pins(path: Path, reader: Reader) -> Iterator[Pin]:
    """What is written as a requirement comes ahead of what is said in a sentence."""
    written, said = [], []
    for number, line in lines(plain(reader.text(path))):
        if "lightning" not in line.lower():
            continue
        words = _NEGATED.sub("", html.unescape(MARKUP.sub("", without_brackets(line.lower()))))
        if constraint := in_requirement(words, bare_numbers=False):
            written.append(Pin(constraint, path, f"line {number}"))
        elif constraint := _in_prose(words):
            said.append(Pin(constraint, path, f"line {number}", is_prose=True))
    yield from written + said


def _in_prose(line: str) -> Constraint | None:
    for rest in after_name(line):
        if found := _PROSE_VERSION.match(rest):
            return from_specifier(f"{'>=' if found[2] else ''}{found[1].rstrip('._')}")
        if found := re.match(r"[\s:|(,]*(?:version\s*)?([=<>~].*)", rest):
            return in_requirement(f"pytorch-lightning{found[1]}")
    return None


def _with_includes(path: Path, text: str, reader: Reader) -> Iterator[Pin]:
    for source, number, line, _ in included_lines(path, text, reader, {path}):
        yield from _line_pins(source, f"line {number}", line)


def included_lines(path: Path, text: str, reader: Reader, seen: set[Path]) -> Iterator[tuple[Path, int, str, bool]]:
    """Each line of a file and of those that it includes: its file, number and text, and whether `-c` led to it."""
    for number, line in lines(text, join=True):
        include = _INCLUDE.fullmatch(COMMENT.split(line)[0].strip())
        if not include:
            yield path, number, line, False
        elif is_url(include["file"]):
            reader.note(f"{include['file']}, which {shown(path)} includes, was not fetched")
        elif len(seen) > MAX_INCLUDES:
            reader.note(f"no more than {MAX_INCLUDES} included requirement files were read")
        else:
            included = Path(os.path.normpath(path.parent / include["file"].strip("\"'").replace("\\", "/")))
            if included not in seen:
                seen.add(included)
                for source, place, entry, constrains in included_lines(included, reader.text(included), reader, seen):
                    yield source, place, entry, constrains or bool(include["constraints"])


def _line_pins(path: Path, position: str, line: str, *, bare_numbers: bool = True) -> Iterator[Pin]:
    live, *comment = COMMENT.split(line, maxsplit=1)
    if constraint := in_requirement(live, bare_numbers=bare_numbers):
        yield Pin(constraint, path, position)
    elif comment and (constraint := in_requirement(live + comment[0], bare_numbers=False)):
        yield Pin(constraint, path, f"{position}, in a comment", is_hint=True)


def install_commands(text: str) -> Iterator[tuple[int, str]]:
    values: dict[str, str] = {}
    installing = False
    for number, line in lines(text):
        if assigned := _ASSIGNMENT.match(line):
            values[assigned[1]] = assigned[2]
        installing = installing or _INSTALLS.search(line) is not None
        if installing:
            yield number, _VARIABLE.sub(lambda variable: values.get(variable[1], ""), line)
        installing = installing and (line.endswith("\\") or line.startswith("#"))


def lines(text: str, *, join: bool = False) -> Iterator[tuple[int, str]]:
    """The lines that are not blank. `join` adds what continues a line to it."""
    parts: list[str] = []
    for number, line in enumerate([*text.split("\n"), ""], 1):
        line = line.strip()
        if join and line.endswith("\\") and not COMMENT.search(line):
            parts.append(line[:-1])
        elif line or parts:
            yield number - len(parts), "".join([*parts, line])
            parts = []
