"""A comment that remembers a guessed release. Half-migrated code would lead to another guess."""

from __future__ import annotations

import re
from collections.abc import Iterable

from compat.detection.syntax import MARK
from compat.releases import Release
from compat.tools.analysis import OLD_PACKAGE, Source
from compat.tools.analysis.sources import LINE_END
from compat.tools.editing.parts import texts_of, with_texts

_MARK = re.compile(rf"(?:\r\n|\r|\n){MARK}([\w.]+)")


def marked_version(sources: Iterable[Source]) -> str | None:
    texts = (text for each in sources if MARK in each.text for text in texts_of(each).values())
    return next((found[1] for text in texts if (found := _MARK.search(text))), None)


def with_mark(source: Source, release: Release) -> Source:
    """At the end, where it moves no line."""
    if marked_version([source]):
        return source
    part, text = next(item for item in texts_of(source).items() if OLD_PACKAGE in item[1])
    code, end = text.rstrip("\r\n"), next(iter(LINE_END.findall(text)), "\n")
    return with_texts(source, {part: f"{code}{end}{MARK}{release.version}{text[len(code) :]}"})


def without_mark(source: Source) -> Source:
    texts = {part: _MARK.sub("", text) for part, text in texts_of(source).items() if _MARK.search(text)}
    return with_texts(source, texts) if texts else source
