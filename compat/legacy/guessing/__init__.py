"""Finding out, as a fit on a guessed release ends, whether the guess mattered."""

from compat.legacy.guessing.watcher import GuessWatcher

__all__ = ["GuessWatcher"]
