"""The logger of Python's `logging` that a release wrote to, which its scripts silence or redirect."""

from __future__ import annotations

import logging
from functools import cache

from compat.releases import Release


def logger_of(release: Release) -> logging.Logger:
    """The release's Python logger. Call this as the package is imported, before the script adds handlers of its own."""
    name = release.python_logger_name
    return logging.getLogger(name) if name == "lightning" else _configured(name)  # Lightning 2 sees to that one


@cache
def _configured(name: str) -> logging.Logger:
    logger = logging.getLogger(name)
    logger.setLevel(logger.level or logging.INFO)
    if not logger.hasHandlers():
        logger.addHandler(logging.StreamHandler())
        logger.propagate = False
    return logger
