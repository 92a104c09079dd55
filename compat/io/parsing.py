"""Parsing a user's Python and TOML. Nothing is run."""

from __future__ import annotations

import ast
import io
import sys
import tokenize
import warnings
from typing import Any

from compat.io.text import encoding_of


class Unreadable(ValueError):
    """A file cannot be read or parsed. The message completes "<path>: ..."."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line  # of a syntax error


def python_encoding(data: bytes) -> str:
    """The codec of a Python file, which a `coding` line may name."""
    if (encoding := encoding_of(data)) != "utf-8":
        return encoding
    try:
        return tokenize.detect_encoding(io.BytesIO(data).readline)[0]
    except (SyntaxError, LookupError, UnicodeError) as error:  # Python 3.15 decodes the first lines here
        raise Unreadable(f"it cannot be decoded: {error}. Save it as UTF-8") from None


def parse(source: str | bytes) -> ast.Module:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # old code is full of invalid escapes
            return ast.parse(source)
    except SyntaxError as error:
        where = f"line {error.lineno}" if error.lineno else "it"
        raise Unreadable(f"{where} is not valid Python 3: {error.msg}", error.lineno or 1) from None
    except ValueError as error:
        raise Unreadable(f"it is not valid Python 3: {error}") from None
    except (RecursionError, MemoryError):
        raise Unreadable("it is nested more deeply than Python's parser allows") from None


def try_parse(source: str | bytes) -> ast.Module | None:
    try:
        return parse(source)
    except Unreadable:
        return None


def parse_toml(text: str) -> dict[str, Any]:
    """Raises ValueError for text that is not TOML."""
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise Unreadable("it is nested too deeply") from None
