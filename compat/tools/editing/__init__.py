"""Changing a file through LibCST, at the places that a fixer found in its `ast` tree."""
