"""`pyproject.toml`, Pipfiles, lock files, `setup.py` and `setup.cfg`."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from compat.detection.libraries.entry import Entry, Need, from_pip, specifier_of
from compat.detection.libraries.lists import list_entries
from compat.detection.line_formats import COMMENT
from compat.detection.reading import Reader
from compat.detection.structured_formats import (
    DEPENDENCY_TABLE,
    LIST_FILE,
    MAX_NESTING,
    parse_manifest,
    strings_in,
)
from compat.io.parsing import try_parse

_MAIN_TABLES = {("project", "dependencies"), ("tool", "poetry", "dependencies"), ("packages",), ("default",)}
_NOT_LIBRARIES = {("build-system",), ("requires",), ("_meta",), ("tool", "setuptools"), ("tool", "poetry", "packages")}
_LISTING_KEY = re.compile(r"(install_requires|Requires-Dist)\s*[=:](.*)")


def manifest_entries(path: Path, reader: Reader) -> Iterator[Entry]:
    return filter(None, _in_table(parse_manifest(path, reader.text(path), reader), (), path))


def lock_entries(path: Path, reader: Reader) -> Iterator[Entry]:
    packages = parse_manifest(path, reader.text(path), reader).get("package")
    for package in packages if isinstance(packages, list) else ():
        match package:
            case {"name": str(name), "version": str(version)}:
                yield from filter(None, [from_pip(f"{name}=={version}", path, "", Need.IF_IMPORTED)])


def setup_py_entries(path: Path, reader: Reader) -> Iterator[Entry]:
    """The strings that reach `install_requires` are needed. Any other may be an extra's, or no requirement at all."""
    tree = try_parse(reader.text(path))
    if tree is None:
        return
    required = _strings_of_install_requires(tree)
    for line, string in strings_in(tree):
        if LIST_FILE.fullmatch(string):
            yield from list_entries(path.parent / string, reader) if os.path.isfile(path.parent / string) else ()
            continue
        for offset, part in enumerate(string.split("\n")):
            need = Need.ALWAYS if string in required else Need.IF_IMPORTED
            entry = from_pip(part, path, f"line {line + offset}", need)
            if entry and (string in required or (entry.specifier and re.search("[=<>]=?", part))):
                yield entry


def metadata_entries(path: Path, reader: Reader) -> Iterator[Entry]:
    need = None
    for number, line in enumerate(reader.text(path).split("\n"), 1):
        text = COMMENT.split(line)[0]
        if key := _LISTING_KEY.match(text.strip()):
            need, text = Need.ALWAYS, key[2]
        elif text[:1].strip():
            need, text = Need.IF_IMPORTED if re.fullmatch(r"\w+\s*=\s*", text) else None, ""
        entry = None if need is None else from_pip(text, path, f"line {number}", need)
        if entry and (need is Need.ALWAYS or entry.specifier):
            yield entry


def _in_table(value: object, keys: tuple[str, ...], path: Path) -> Iterator[Entry | None]:
    if len(keys) > MAX_NESTING or keys in _NOT_LIBRARIES:
        return
    need = Need.ALWAYS if keys in _MAIN_TABLES else Need.IF_IMPORTED
    if isinstance(value, list) and any(map(DEPENDENCY_TABLE.search, keys)):
        yield from (from_pip(item, path, "", need) for item in value if isinstance(item, str))
    elif isinstance(value, dict):
        lists_libraries = bool(keys and DEPENDENCY_TABLE.search(keys[-1]))
        for key, item in value.items():
            if lists_libraries and isinstance(item, str | dict):
                yield _from_fields(key, item if isinstance(item, dict) else {"version": item}, path, need)
            else:
                yield from _in_table(item, (*keys, key), path)


def _from_fields(name: str, fields: dict[str, object], path: Path, need: Need) -> Entry | None:
    """A library in Poetry's or Pipenv's dialect."""
    marker = f"; {fields['markers']}" if "markers" in fields else ""
    entry = from_pip(name + marker, path, "", Need.IF_IMPORTED if fields.get("optional") else need)
    if entry is None or entry.name == "python":
        return None
    location = fields.get("url") or fields.get("file") or fields.get("path")
    if "git" in fields:
        revision = next((f"@{fields[key]}" for key in ("rev", "ref", "tag", "branch") if key in fields), "")
        location = f"git+{str(fields['git']).removeprefix('git+')}{revision}"
    if location:
        return from_pip(f"{entry.name} @ {location}", path, "", entry.need)
    listed = fields.get("extras")
    extras = re.findall(r"[\w.-]+", " ".join(map(str, listed))) if isinstance(listed, list) else []
    return replace(entry, specifier=specifier_of(str(fields.get("version", ""))), extras=frozenset(extras))


def _strings_of_install_requires(tree: ast.Module) -> set[str]:
    """Those in the lists that it names, directly or through variables."""
    assigned: dict[str, list[ast.expr]] = {}
    for node in ast.walk(tree):
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AugAssign(target=ast.Name(id=name), value=value)
                | ast.keyword(arg="install_requires" as name, value=value)
            ):
                assigned.setdefault(name, []).append(value)
    strings: set[str] = set()
    waiting = assigned.pop("install_requires", [])
    while waiting:
        match waiting.pop():
            case ast.Constant(value=str(text)):
                strings.add(text)
            case ast.Name(id=name):
                waiting += assigned.pop(name, [])
            case ast.List(elts=items) | ast.Tuple(elts=items):
                waiting += items
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                waiting += [left, right]
            case ast.Starred(value=inner):
                waiting.append(inner)
    return strings
