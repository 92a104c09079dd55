"""Changing a file as text, at the places that a fixer found in its `ast` tree."""
