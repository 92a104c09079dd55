"""The files that a command is about to change through `rm`, `mv`, `cp` or a redirection of its output."""

from __future__ import annotations

import glob
import os
import re
import shlex
from collections.abc import Iterator
from typing import Any

_REDIRECTION = re.compile(r"""(?:(?<!\S)\d|&)?(?P<sign>>>?|<)\s*(?P<file>&\S+|"[^"]*"|'[^']*'|[^\s;&|]+)""")


def file_changes(command: Any, folder: Any) -> Iterator[tuple[str, str, str]]:
    """Each is "remove", "move", "copy" or "write", with a source and a target. `folder` is where the command runs."""
    words = [os.fsdecode(each) for each in (command if isinstance(command, (list, tuple)) else [command])]
    folder = os.fsdecode(folder or "")
    if len(words) > 1 and words[1] != "-c":
        yield from _of_program(words, folder)
        return
    for part in re.split(r"[;|\n]|(?<![<>])&(?!>)", words[-1]):
        for found in _REDIRECTION.finditer(part):
            if found["sign"] != "<" and not found["file"].startswith("&"):
                yield from (("write", "", os.path.join(folder, each)) for each in _split(found["file"], folder))
        split = _split(_REDIRECTION.sub(" ", part), folder)
        if len(split) == 2 and split[0] == "cd":
            folder = os.path.join(folder, split[1])
        else:
            yield from _of_program(split, folder)


def _split(text: str, folder: str) -> list[str]:
    try:
        words = [os.path.expanduser(os.path.expandvars(word)) for word in shlex.split(text)]
    except ValueError:  # A quotation spans several parts, so this is no plain command.
        return []
    start = glob.escape(os.path.abspath(folder))
    matches = [glob.glob(os.path.join(start, word)) if glob.has_magic(word) else [] for word in words]
    return [each for index, word in enumerate(words) for each in matches[index] or [word]]


def _of_program(words: list[str], folder: str) -> Iterator[tuple[str, str, str]]:
    program = os.path.basename("".join(words[:1]))
    paths = [os.path.join(folder, word) for word in words[1:] if not word.startswith("-")]
    if "-t" in words[:-1]:  # It names the target ahead of the sources.
        target = os.path.join(folder, words[words.index("-t") + 1])
        paths = [*(path for path in paths if path != target), target]
    if program == "rm":
        yield from (("remove", "", path) for path in paths)
    elif program in ("mv", "cp"):
        for source in paths[:-1]:
            name = os.path.basename(source.rstrip(os.sep))
            is_into = os.path.isdir(paths[-1]) and "-T" not in words
            yield "move" if program == "mv" else "copy", source, os.path.join(paths[-1], name) if is_into else paths[-1]
