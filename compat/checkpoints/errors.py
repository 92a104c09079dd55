"""The two ways in which a file fails to open. Each subclasses the errors that `torch.load` raised for it."""

from __future__ import annotations

import pickle


class UntrustedCheckpoint(pickle.UnpicklingError):
    """Opening the file could run code, and the user has not asked for that."""


class UnreadableCheckpoint(RuntimeError, EOFError, pickle.UnpicklingError):
    """The file is empty, cut short, damaged, or was not written by `torch.save`."""


class NeedsTrust(Exception):
    """An UntrustedCheckpoint, raised where the file's name is not known. The message completes "the file ..."."""


class NotACheckpoint(Exception):
    """An UnreadableCheckpoint, raised where the file's name is not known. The message completes "the file ..."."""


def damaged(error: Exception) -> NotACheckpoint:
    return NotACheckpoint(f"is cut short or damaged ({gist(error)}). Copy it again, or use an earlier checkpoint")


def gist(error: Exception) -> str:
    """The first sentence of what went wrong, without the advice that torch puts around it."""
    text = str(error).rpartition("WeightsUnpickler error:")[2].strip()
    return text.partition("\n")[0].partition(". ")[0] or type(error).__name__
