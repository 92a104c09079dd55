"""Which of a project's code to draw clues from."""

from __future__ import annotations

import ast
import os
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

from compat.detection.project import Project
from compat.detection.reading import Reader
from compat.detection.syntax import PACKAGE, Source
from compat.io.parsing import Unreadable, parse, try_parse

MAX_PARSED_FILES = 200
MAX_OPENED_FILES = 3000
MAX_SEARCHED_CHARACTERS = 200_000  # of the code that is parsed when no script leads to it


def sources_in_project(project: Project, reader: Reader) -> list[Source]:
    """The script and what it imports. Where that reaches no LightningModule, the whole project."""
    roots = [*project.upwards, *(folder / "src" for folder in project.upwards)]
    sources = list(sources_from_script(project.script, roots, reader)) if project.script else []
    if not any(source.modules for source in sources):
        sources += _using_lightning(project, {source.path for source in sources}, reader)
    return sources


def sources_from_script(script: Path, roots: Sequence[Path], reader: Reader) -> Iterator[Source]:
    waiting, seen = deque([script] if os.path.isfile(script) else []), {script}
    for _ in range(MAX_PARSED_FILES):
        if not waiting:
            return
        path = waiting.popleft()
        if source := _source(path, reader.text(path), reader):
            yield source
            imported = [file for file in dict.fromkeys(_local_imports(source, roots)) if file not in seen]
            seen.update(imported)
            waiting += imported
    if waiting:
        reader.note(f"the release was guessed from only the first {MAX_PARSED_FILES} files that the script imports")


def _local_imports(source: Source, roots: Sequence[Path]) -> Iterator[Path]:
    for node in source.nodes:
        match node:
            case ast.Import(names=aliases):
                for alias in aliases:
                    yield from _files_of(alias.name, roots)
            case ast.ImportFrom(module=module, names=aliases, level=level):
                starts = source.path.parents[level - 1 : level] if level else roots
                for alias in aliases:
                    yield from _files_of(f"{module or ''}.{alias.name}", starts)


def _files_of(dotted: str, roots: Sequence[Path]) -> list[Path]:
    """The files that importing `dotted` runs, under the first root that has any."""
    parts = dotted.strip(".").split(".")
    for root in roots if parts[0] != PACKAGE else ():
        files, folder = [], root
        for part in parts:
            package_or_module = (folder / part / "__init__.py", folder / f"{part}.py")
            files += [file for file in package_or_module if os.path.isfile(file)][:1]
            folder /= part
            if not os.path.isdir(folder):
                break
        if files:
            return files
    return []


def _using_lightning(project: Project, known: set[Path], reader: Reader) -> Iterator[Source]:
    folders = [*map(project.folder, project.inside), *project.other_folders]
    suffixes = (".py",) if project.script else (".py", ".ipynb")
    paths = [folder.path / name for folder in folders for name in folder.files if name.endswith(suffixes)]
    paths = [path for path in paths if path not in known and project.counts(path)]
    parses = characters = 0
    for opened, path in enumerate(paths):
        if opened == MAX_OPENED_FILES or parses == MAX_PARSED_FILES or characters > MAX_SEARCHED_CHARACTERS:
            reader.note(f"the release was guessed from only the nearest {opened} of {len(paths)} files of code")
            return
        text = reader.text(path)
        if PACKAGE in text or "def training_step" in text:
            parses += 1
            characters += len(text) if path.suffix == ".py" else 0  # a notebook is mostly output
            if source := _source(path, text, reader):
                yield source


def _source(path: Path, text: str, reader: Reader) -> Source | None:
    if path.suffix == ".ipynb":
        cells = (try_parse(cell.python) for cell in reader.code_cells(path, text))
        statements = [statement for cell in cells if cell for statement in cell.body]
        return Source(path, text, ast.Module(statements, []))
    try:
        return Source(path, text, parse(text))
    except Unreadable as error:
        reader.skip(path, error)
        return None
