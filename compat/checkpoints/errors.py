"""The two ways in which a file fails to open. Each is of the classes that `torch.load` raised."""

from __future__ import annotations

import pickle


class UntrustedCheckpoint(pickle.UnpicklingError):
    """Opening the file could run code, and the user has not asked for that."""


class UnreadableCheckpoint(RuntimeError, EOFError, pickle.UnpicklingError):
    """The file is empty, cut short, damaged, or was not written by `torch.save`."""


class NeedsTrust(Exception):
    """Raised where the file's name is not known. The message completes "the file ..."."""
