"""Finding the release that a project was written for. Its files are read, and never run."""

from compat.releases.detection.choice import Choice, choose_release

__all__ = ["Choice", "choose_release"]
