"""Finding the release that a project was written for. Its files are read, and never run."""

from compat.detection.choice import Choice, choose_release
from compat.detection.other_pins import OtherPins, other_pins

__all__ = ["Choice", "OtherPins", "choose_release", "other_pins"]
