"""The layout of a checkpoint, and going on from one."""
