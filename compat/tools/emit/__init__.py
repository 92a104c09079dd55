"""The new code that fixers write."""
