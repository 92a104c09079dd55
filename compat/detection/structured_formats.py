"""Pins in `pyproject.toml`, Pipfiles, lock files and `setup.py`."""

from __future__ import annotations

import ast
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from compat.detection.constraints import (
    NAME,
    Constraint,
    from_revision,
    from_specifier,
    in_requirement,
    is_lightning,
    plain,
)
from compat.detection.line_formats import metadata_pins, requirement_pins
from compat.detection.pins import Pin
from compat.detection.reading import Reader
from compat.io.parsing import parse_toml, try_parse

DEPENDENCY_TABLE = re.compile(r"dependenc|requires|packages|^default$|^develop$")
_STARTS_WITH_REQUIREMENT = re.compile(rf"\s*(?:{NAME.pattern}|(?:-e\s+)?(?:git\+|https?:))", re.IGNORECASE)
LIST_FILE = re.compile(r"[\w./-]*(?:req|dep)[\w./-]*\.(?:txt|in|pip)", re.IGNORECASE)
MAX_NESTING = 8
_MAX_STRING = 10_000


def manifest_pins(path: Path, reader: Reader) -> Iterator[Pin]:
    """`pyproject.toml` in any tool's dialect, a Pipfile, or `Pipfile.lock`."""
    document, text = _document(path, reader)
    for constraint in filter(None, _declared(document)):
        yield Pin(constraint, path, _position(text, constraint))


def lock_pins(path: Path, reader: Reader) -> Iterator[Pin]:
    """The lock files of Poetry, PDM and uv. What other packages ask of Lightning is there too, and is no pin."""
    document, text = _document(path, reader)
    packages = document.get("package")
    for package in packages if isinstance(packages, list) else ():
        if isinstance(package, dict) and is_lightning(package.get("name")) and (constraint := _from_entry(package)):
            named = re.search(rf"""^[ \t]*name\s*=\s*["']{NAME.pattern}["']""", text, re.MULTILINE | re.IGNORECASE)
            yield Pin(constraint, path, _line(text, named))


def setup_py_pins(path: Path, reader: Reader) -> Iterator[Pin]:
    text = reader.text(path)
    tree = try_parse(text)
    if tree is None:  # Python 2, say
        yield from metadata_pins(path, reader)
        return
    for line, string in strings_in(tree):
        if LIST_FILE.fullmatch(string):
            if os.path.isfile(listed := path.parent / string):
                yield from requirement_pins(listed, reader)
            continue
        for offset, part in enumerate(string.split("\n")):
            if _STARTS_WITH_REQUIREMENT.match(part) and (constraint := in_requirement(part, bare_numbers=False)):
                yield Pin(constraint, path, f"line {line + offset}")


def _document(path: Path, reader: Reader) -> tuple[dict[str, Any], str]:
    text = plain(reader.text(path))
    return (parse_manifest(path, text, reader) if NAME.search(text) else {}), text


def parse_manifest(path: Path, text: str, reader: Reader) -> dict[str, Any]:
    try:
        document = json.loads(text) if path.name.lower() == "pipfile.lock" else parse_toml(text)
    except (ValueError, RecursionError) as error:
        reader.skip(path, error)
        return {}
    return document if isinstance(document, dict) else {}


def _declared(value: object, depth: int = 0, *, listed: bool = False) -> Iterator[Constraint | None]:
    """`listed` says that `value` lies in a table of dependencies."""
    if depth > MAX_NESTING:
        return
    if isinstance(value, dict):
        for key, item in value.items():
            if listed and is_lightning(key):
                yield from map(_from_entry, item if isinstance(item, list) else [item])
            else:
                yield from _declared(item, depth + 1, listed=listed or DEPENDENCY_TABLE.search(key) is not None)
    elif isinstance(value, list) and listed:
        yield from (in_requirement(item) for item in value if isinstance(item, str))


def _from_entry(entry: object) -> Constraint | None:
    fields = entry if isinstance(entry, dict) else {"version": entry}
    texts = {key: value for key, value in fields.items() if isinstance(value, str)}
    if constraint := from_specifier(texts.get("version", "")):
        return constraint
    for key in ("tag", "rev", "ref", "branch"):
        if key in texts:
            return from_revision(texts[key])
    return next(filter(None, map(in_requirement, texts.values())), None)


def _position(text: str, constraint: Constraint) -> str:
    """The line of the last mention of the package ahead of the version: neither parser keeps positions."""
    entry = rf"{NAME.pattern}(?![-_]?[a-z])(?:(?!{NAME.pattern}).){{0,600}}?{re.escape(constraint.written)}"
    uncommented = re.sub(r"(?m)^[ \t]*#.*", "", text)
    return _line(uncommented, re.search(entry, uncommented, re.DOTALL | re.IGNORECASE))


def _line(text: str, found: re.Match[str] | None) -> str:
    return "line {}".format(text.count("\n", 0, found.start()) + 1) if found else ""


def strings_in(tree: ast.Module) -> list[tuple[int, str]]:
    """Each string with its line, including those that are put together from constants."""
    constants: dict[str, str] = {}
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=str(value))):
                constants[name] = value[:_MAX_STRING]
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.expr) and node not in docstrings)
    strings = ((node.lineno, _string(node, constants)) for node in nodes if not isinstance(node, ast.Name))
    return sorted((line, string) for line, string in strings if string)


def _string(node: ast.expr, constants: dict[str, str]) -> str:
    def value(part: ast.expr) -> str:
        match part:
            case ast.Constant(value=str(text)):
                return text
            case ast.Name(id=name) | ast.FormattedValue(value=ast.Name(id=name)):
                return constants.get(name, "")
        return ""

    match node:
        case ast.JoinedStr(values=parts):
            return "".join(map(value, parts))
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return value(left) + value(right)
        case ast.BinOp(left=left, op=ast.Mod(), right=right):
            return value(left).replace("%s", value(right), 1)
        case ast.Call(func=ast.Attribute(value=template, attr="format"), args=[argument]):
            return value(template).replace("{}", value(argument), 1)
    return value(node)
