"""Commands that install libraries, in Dockerfiles, scripts, READMEs and notebooks; and a README's prose."""

from __future__ import annotations

import html
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from compat.detection.constraints import plain, without_brackets
from compat.detection.libraries.entry import MAX_LENGTH, Entry, Need, from_conda, from_pip
from compat.detection.line_formats import COMMENT, MARKUP, WARNING_WORDS, install_commands, lines
from compat.detection.reading import Reader

_COMMAND = re.compile(r"\b(?:(?P<pip>pip[\d.]*)|conda|mamba|micromamba)\s+(?:-\S+\s+)*(?:install|create)\b([^&|;`]*)")
_WORD = re.compile(r""""[^"]*"|'[^']*'|\S+""")
_INDEX_OPTIONS = ("-i", "-f", "--index-url", "--extra-index-url", "--find-links")
_OPTIONS_WITH_A_VALUE = ("-r", "--requirement", "-c", "--constraint", "--channel", "-n", "--name", "--file")
# After any other option, a word may be its value, and so counts only if it is a well-known library.
_SWITCH = re.compile(
    r"-[UqvyI]+|--(no-(?!binary)[\w-]+|upgrade|user|quiet|pre|yes|force-reinstall|ignore-installed)|.*=.*"
)
_IMAGE = re.compile(r"(?i:^FROM\s+(?:--\S+\s+)*|^From:\s*|\bdocker\s+(?:pull|run)\s.*?)(\S*torch\S*)")
_TORCH_IN_IMAGE = re.compile(r"torch(?:-training)?[:_-]?v?([012]\.\d+(?:\.\d+)?)(?!\d)")
_NVIDIAS_IMAGE = re.compile(r"nvidia/pytorch:(\d\d\.\d\d)")
# The first of NVIDIA's monthly images that held a preview of each torch.
_TORCH_IN_NVIDIAS = {
    **{"19.07": "1.2", "19.10": "1.3", "19.11": "1.4", "20.02": "1.5", "20.06": "1.6", "20.08": "1.7", "20.11": "1.8"},
    **{"21.03": "1.9", "21.07": "1.10", "21.11": "1.11", "22.03": "1.12", "22.06": "1.13", "23.03": "2.0"},
}
_LISTED = re.compile(r"[\s|>+-]*(?:\d+\.\s+)?([A-Za-z][\w.-]*\s*(?:==|>=|~=|=)\s*\d[\w.+*]*)[\s|]*")
_TORCH_IN_PROSE = re.compile(
    r"""(?<![\w/-])(?:py)?torch[\s:|(,"'=]*(?:version|ver\.?)?[\s:]*(>=?|<=?|~=)?\s*v?"""
    r"((?:0\.4|[12]\.\d\d?)(?:\.\d)?)(?![\d%])(\+(?![a-z])|\)?\s+(?:or|and)\s+(?:above|later|higher|newer|up))?"
)
_NEGATION = re.compile(WARNING_WORDS)


def script_entries(path: Path, reader: Reader) -> Iterator[Entry]:
    """An image's torch comes last, since whatever the file installs replaces it."""
    commands = list(_commands(reader.text(path)))
    need = Need.ALWAYS if "dockerfile" in path.name.lower() else Need.IF_KNOWN
    for number, command in commands:
        yield from _installed_by(command, path, f"line {number}", need)
    for number, command in commands:
        yield from _in_image(command, path, f"line {number}")


def readme_entries(path: Path, reader: Reader) -> Iterator[Entry]:
    """Commands come ahead of lists, and those ahead of sentences."""
    text = plain(reader.text(path))
    for number, command in _commands(text):
        if not _NEGATION.search(re.split(r"[.;!] ", re.split(r"pip|conda", command)[0])[-1].lower()):
            yield from _installed_by(command, path, f"line {number}", Need.IF_KNOWN)
    listed: list[Entry | None] = []
    said: list[Entry | None] = []
    for number, line in lines(text):
        words, position = html.unescape(MARKUP.sub("", without_brackets(line[:MAX_LENGTH].lower()))), f"line {number}"
        if found := _LISTED.fullmatch(words):
            listed.append(from_conda(found[1], path, position, Need.NEVER))
        elif (found := _TORCH_IN_PROSE.search(words)) and not _NEGATION.search(words):
            operator = found[1] or (">=" if found[3] else "=")
            said.append(from_pip(f"torch{operator}{found[2]}", path, position, Need.NEVER))
        said += _in_image(line, path, position)
    yield from filter(None, listed + said)


def notebook_entries(path: Path, reader: Reader) -> Iterator[Entry]:
    text = reader.text(path)
    for cell in reader.code_cells(path, text) if " install " in text else ():
        for _, command in _commands(cell.text):
            yield from _installed_by(command, path, f"cell {cell.number}", Need.IF_IMPORTED)


def _commands(text: str) -> Iterator[tuple[int, str]]:
    """Each command that may install something, with the lines that continue it."""
    parts: list[str] = []
    first = 0
    for number, line in install_commands(text):
        first = first if parts else number
        parts.append(COMMENT.split(line)[0].removesuffix("\\"))
        if not (line.endswith("\\") or (line.startswith("#") and len(parts) > 1)):
            yield first, " ".join(parts)
            parts = []


def _installed_by(command: str, path: Path, position: str, need: Need) -> Iterator[Entry]:
    for found in _COMMAND.finditer(command):
        words = iter(_WORD.findall(without_brackets(found[2])))
        may_be_a_value = False
        for word in words:
            if word in (">", ">>", "2>"):
                break
            if word in _OPTIONS_WITH_A_VALUE:
                next(words, None)
                continue
            text = f"{word} {next(words, '')}" if found["pip"] and word in (*_INDEX_OPTIONS, "-e") else word
            entry = (from_pip if found["pip"] else from_conda)(
                text, path, position, min(need, Need.IF_KNOWN) if may_be_a_value else need
            )
            if entry and entry.location and may_be_a_value:  # such as the folder after --target
                entry = None
            may_be_a_value = text == word and word.startswith("-") and not _SWITCH.fullmatch(word)
            if entry and "$" not in text:
                is_spelt_out = found["pip"] and need is Need.IF_KNOWN and (entry.exact or entry.location)
                yield replace(entry, need=Need.ALWAYS) if is_spelt_out else entry


def _in_image(command: str, path: Path, position: str) -> list[Entry]:
    image = _IMAGE.search(command[:MAX_LENGTH])
    version = None
    if image and (month := _NVIDIAS_IMAGE.search(image[1])):
        version = list(_TORCH_IN_NVIDIAS.values())[max(bisect_right(list(_TORCH_IN_NVIDIAS), month[1]) - 1, 0)]
    elif image and (found := _TORCH_IN_IMAGE.search(image[1])):
        version = found[1]
    entry = from_pip(f"torch={version}", path, position, Need.NEVER) if version else None
    return [entry] if entry else []
