"""Requirement files and conda's environment files."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from compat.detection.constraints import without_brackets
from compat.detection.libraries.entry import Entry, Need, from_conda, from_pip
from compat.detection.line_formats import COMMENT, CONDA_KEY, included_lines
from compat.detection.reading import Reader

_FOR_DEVELOPERS = re.compile(r"(?<![a-z])(?:dev(?:el(?:op(?:ment)?)?)?|tests?|testing|docs?|lint|style|ci)(?![a-z])")
_WRITTEN_BY_CONDA = re.compile(r"^(?:@EXPLICIT|# packages in environment at|[\w.-]+=[\w.]+=\w+$)", re.MULTILINE)
_NAMED_AS_A_LIST = re.compile(r"require|reqs|freeze|(?<![a-z])(?:pip|deps|dependencies)(?![a-z])")


def list_entries(path: Path, reader: Reader) -> Iterator[Entry]:
    text = reader.text(path)
    is_condas = _WRITTEN_BY_CONDA.search(text) is not None
    # Data such as `species.txt` has a name that a list might have, and its words must not be installed.
    is_list = _NAMED_AS_A_LIST.search(f"{path.parent.name}/{path.name}".lower()) is not None
    need = min(_need_of(path), Need.ALWAYS if is_list else Need.IF_KNOWN)
    for source, number, line, constrains in included_lines(path, text, reader, {path}):
        written = COMMENT.split(line)[0].strip()
        read = from_conda if is_condas and not written.endswith("=pypi_0") else from_pip
        entry = read(written.removesuffix("=pypi_0"), source, f"line {number}", Need.NEVER if constrains else need)
        if entry:
            yield entry
        elif is_list and not is_condas and written[:1] not in ("", "-") and ";" not in written:
            reader.skip_line(source, number)


def conda_entries(path: Path, reader: Reader) -> Iterator[Entry]:
    """Read a line at a time, as for Lightning's pin, so that a slip in the YAML loses nothing."""
    text = reader.text(path)
    if not CONDA_KEY.search(text):
        return
    need, written = _need_of(path), text.split("\n")
    is_listing, depth_of_pip = False, None
    for source, number, line, constrains in included_lines(path, text, reader, {path}):
        item, position = COMMENT.split(line)[0].strip(), f"line {number}"
        entries: list[Entry | None] = []
        if source != path:
            entries = [from_pip(item, source, position, Need.NEVER if constrains else need)]
        elif item.startswith("-") and is_listing:
            item, depth = item[1:].strip(), written[number - 1].index("-")
            depth_of_pip = depth_of_pip if depth_of_pip is not None and depth > depth_of_pip else None
            if re.match(r"pip\s*:", item):
                depth_of_pip = depth
                entries = [from_pip(each, path, position, need) for each in _inline(item)]
            else:
                entries = [(from_conda if depth_of_pip is None else from_pip)(item, path, position, need)]
        elif item and not item.startswith("-"):
            is_listing = CONDA_KEY.match(item) is not None or (is_listing and written[number - 1][0].isspace())
            entries = [from_conda(each, path, position, need) for each in _inline(item) if is_listing]
        yield from filter(None, entries)


def _inline(item: str) -> list[str]:
    """The items of `key: [a, b]`."""
    found = re.search(r":\s*\[(.*)\]", re.sub(r"(?<=\w)\[[^\[\]]*\]", lambda each: without_brackets(each[0]), item))
    return re.split(r",\s*(?=[\"']?[A-Za-z])", found[1]) if found else []


def _need_of(path: Path) -> Need:
    name = path.name.lower()
    return Need.NEVER if "constraint" in name else Need.IF_IMPORTED if _FOR_DEVELOPERS.search(name) else Need.ALWAYS
