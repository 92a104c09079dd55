"""Changing a file through LibCST, at the places that a rule found in its `ast` tree."""
