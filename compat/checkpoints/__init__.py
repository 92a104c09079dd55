"""Reading and writing checkpoint files. A file from elsewhere runs no code unless the user asks."""
