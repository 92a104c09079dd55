"""The old constructs, and the warnings that name them."""

from compat.rules.places import Place, definition_of, is_library_file, is_users_frame, user_place
from compat.rules.summary import remark
from compat.rules.table import RULES, Rule
from compat.rules.warn import (
    LegacyDeprecationWarning,
    ReleaseDifferenceWarning,
    is_rank_zero,
    notify,
    start_afresh,
    warn,
    warn_difference,
)

__all__ = [
    "RULES",
    "LegacyDeprecationWarning",
    "Place",
    "ReleaseDifferenceWarning",
    "Rule",
    "definition_of",
    "is_library_file",
    "is_rank_zero",
    "is_users_frame",
    "notify",
    "remark",
    "start_afresh",
    "user_place",
    "warn",
    "warn_difference",
]
