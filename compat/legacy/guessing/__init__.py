"""Finding out, as a fit on a guessed release ends, whether the guess mattered."""

from compat.legacy.guessing.witness import Witness

__all__ = ["Witness"]
