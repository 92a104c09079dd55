"""The old callbacks."""
