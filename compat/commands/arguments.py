"""The types of argument that several commands take."""

from __future__ import annotations

import argparse
from collections.abc import Callable


def count(least: int, hint: str = "") -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is no count of at least {least}{hint}")
        return int(text)

    return parse
