"""The types of argument that several commands take."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence

from compat.launch.install import LIGHTNING_2_PRECISIONS


def count(least: int, hint: str = "") -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least {least}{hint}")
        return int(text)

    return parse


def precision(choices: Sequence[str]) -> Callable[[str], str]:
    """Read one of `choices`, or Lightning 2's spelling of one, such as "16-mixed" for "16"."""
    spellings = {new: old for new, old in LIGHTNING_2_PRECISIONS.items() if old in choices}

    def parse(text: str) -> str:
        if text not in (*choices, *spellings):
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a supported precision. Give one of {', '.join(choices)}, "
                f"or one of Lightning 2's spellings: {', '.join(spellings)}"
            )
        return spellings.get(text, text)

    return parse
