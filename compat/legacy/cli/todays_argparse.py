"""Making an old jsonargparse run on this Python's argparse."""

from __future__ import annotations

import argparse
import inspect
from collections.abc import Callable
from typing import Any

from compat.drift.patching import Changes

Function = Callable[..., Any]


def fit_todays_argparse(parser_class: Any, changes: Changes) -> None:
    """Two private methods of argparse that an old jsonargparse uses changed in Python 3.11.9 and 3.12.7."""
    sample: Any = argparse.ArgumentParser()._parse_optional("-h")

    def parse_optional(original: Function, self: Any, text: str) -> Any:
        found = original(self, text)
        if not isinstance(found, tuple):
            return found
        if len(found) < len(sample[0] if isinstance(sample, list) else sample):
            action, flag, value = found
            found = (action, flag, None if value is None else "=", value)
        return [found] if isinstance(sample, list) else found

    def parse_known(original: Function, self: Any, texts: Any, namespace: Any, intermixed: bool = False) -> Any:
        return original(self, texts, namespace, intermixed)

    changes.intercept(parser_class, "_parse_optional", parse_optional)
    if "intermixed" in inspect.signature(parser_class._parse_known_args).parameters:
        changes.intercept(parser_class, "_parse_known_args", parse_known)
