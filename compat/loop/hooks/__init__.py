"""Calling the hooks of a module and its callbacks."""
