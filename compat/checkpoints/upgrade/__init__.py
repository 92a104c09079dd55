"""Turning an old checkpoint into one that Lightning 2 opens with `weights_only=True` and resumes from."""
