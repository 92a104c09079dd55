"""The old constructs, and the warnings that name them."""

from compat.rules.places import Place, definition_of, is_library_file, user_place
from compat.rules.table import RULES, Rule
from compat.rules.warn import LegacyDeprecationWarning, notify, start_afresh, warn

__all__ = [
    "RULES",
    "LegacyDeprecationWarning",
    "Place",
    "Rule",
    "definition_of",
    "is_library_file",
    "notify",
    "start_afresh",
    "user_place",
    "warn",
]
