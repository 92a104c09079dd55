"""The values that a project's configurations, shell scripts and instructions give to settings."""

from __future__ import annotations

import ast
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from compat.own_files import REPOSITORY_MARKS, OwnFiles
from compat.tools.analysis.sources import YAML_SUFFIXES, Source
from compat.tools.analysis.syntax import UNKNOWN

_CONFIGS = (*YAML_SUFFIXES, ".json", ".jsonnet", ".toml", ".ini", ".cfg", ".conf", ".gin")
_SCRIPTS = (".sh", ".bash", ".zsh", ".slurm", ".sbatch", ".pbs", ".job", ".bat", ".ps1", "Makefile", "Dockerfile")
_PROSE = (".md", ".rst")
_MOST_FILES = 20_000  # that are listed
_MOST_BYTES = 256 << 10  # a larger file holds data

_WORD = r"""(?:"[^"\n]*"|'[^'\n]*'|\[[^\]\n]*\]|[^\s`\\;|&)\]])+"""
# One in square brackets belongs to a usage text.
_FLAG = re.compile(rf"(?<![\w\[-])--(?:\w+\.)*(\w[\w-]*)(?:(?:=|[ \t]+(?!--|[#>]))(\d+(?: \d+)+(?!\S)|{_WORD}))?")
_OVERRIDE = re.compile(rf"(?<![\w.-])((?:\w+\.)*)(\w+)=({_WORD})")  # as Hydra and Sacred take it
_KEY = re.compile(
    r"""(?:^[ \t]*(?:- +)?|[{,] *)["']?(?:\w+\.)*(\w+)["']?[ \t]*[:=][ \t]*"""
    r"""("[^"\n]*"|'[^'\n]*'|\[[^\]\n]*\]|\$\{.*|[^\s{,}#][^\n,}#]*|)""",
    re.MULTILINE,
)
_COMMENT = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_LAUNCHER = re.compile(r"\b(?:srun|torchrun|torch\.distributed\.(?:run|launch))\b")
_VARIABLE = re.compile(r"\$[{(]?(\w+)[})]?")
_WORDS = {"true": True, "false": False, "null": None, "none": None, "~": None}


@dataclass
class Values:
    """By name. A value that only a run can tell is UNKNOWN."""

    flags: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))  # as in `--gpus 2`
    keys: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))  # as in `gpus: 2`
    starts_processes: bool = False  # a command line starts one for each device

    def add_flags(self, text: str) -> None:
        variables = {name: value for _, name, value in _OVERRIDE.findall(text)} if "$" in text else {}
        for name, written in _FLAG.findall(text):
            value = _VARIABLE.sub(lambda use: variables.get(use[1], use[0]), written)
            self.flags[name.replace("-", "_")].append(_parsed(value) if value else True)

    def add_file(self, name: str, text: str) -> None:
        text = _COMMENT.sub("", text)
        self.starts_processes |= bool(_LAUNCHER.search(text))
        self.add_flags(text)
        if name.endswith(_CONFIGS):
            for found in _KEY.finditer(text):
                self.keys[found[1]].append(_parsed(found[2]) if found[2] else _nested(text, found.start(1)))
        else:
            for path, key, value in _OVERRIDE.findall(text):
                self.keys[key] += [_parsed(value)] * bool(path or name.endswith(_SCRIPTS))


_known: WeakKeyDictionary[Source, Values] = WeakKeyDictionary()


def values_beside(sources: Sequence[Source]) -> Values:
    """The files are read once, for all the versions of a project that share a source."""
    values = next((_known[each] for each in sources if each in _known), None)
    if values is None:
        values = Values()
        read = {Path(os.path.abspath(each.path)): each.text for each in sources if each.is_yaml}
        for path, text in (dict(_texts(sources)) | read).items():
            values.add_file(path.name, text)
    _known.update(dict.fromkeys(sources, values))
    return values


def _texts(sources: Sequence[Source]) -> Iterator[tuple[Path, str]]:
    folders = {Path(os.path.abspath(each.path)).parent for each in sources}
    if not any(os.path.exists(each.path) for each in sources):
        return
    top = Path(os.path.commonpath(folders))
    marked = (each for each in (top, *top.parents) if any(os.path.exists(each / mark) for mark in REPOSITORY_MARKS))
    root = next((each for each in marked if not Path(os.path.expanduser("~")).is_relative_to(each)), top)
    own = OwnFiles(root)
    for path in islice(_files_in(root, own), _MOST_FILES):
        if path.name.endswith(_CONFIGS + _SCRIPTS + _PROSE) and not own.why_foreign(path):
            try:
                if path.is_file() and path.stat().st_size <= _MOST_BYTES:
                    yield path, path.read_text(encoding="utf-8", errors="replace")
            except OSError:
                continue


def _files_in(root: Path, own: OwnFiles) -> Iterator[Path]:
    """Those near the top come first, so that a large folder of data cannot crowd them out."""
    waiting = [root]
    for folder in waiting:  # which grows
        _, folders, names = next(os.walk(folder), ("", [], []))
        inner = (folder / name for name in sorted(folders))
        waiting += (each for each in inner if not each.is_symlink() and not own.why_foreign(each))
        yield from (folder / name for name in sorted(names)[: _MOST_FILES // 10])
        yield folder  # so that folders without files count towards the limit too


def _nested(text: str, start: int) -> Any:
    """For a key with nothing after it: None, unless a mapping or a list follows."""
    line, *later = (each for each in text[text.rfind("\n", 0, start) + 1 : start + 500].split("\n") if each.strip())
    depths = [len(each) - len(each.lstrip(" ")) + each.lstrip().startswith("-") for each in (line, *later[:1])]
    return None if line.partition("#")[0].rstrip().endswith(":") and depths[-1] <= depths[0] else UNKNOWN


def _parsed(text: str) -> Any:
    text = text.strip()
    if "$" in text or "<" in text or "{" in text or text == "???":
        return UNKNOWN
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if text.replace(" ", "").isdigit() and " " in text:  # a flag that takes several values
        return [int(each) for each in text.split()]
    if text.replace(",", "").isdigit() and "," in text:  # a list of GPUs
        return text
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return UNKNOWN if text.isupper() else text  # such as N, which stands for any number
