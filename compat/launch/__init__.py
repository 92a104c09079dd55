"""The import hook, the launcher, and the start of child processes. Nothing here imports torch."""
