"""Reading and writing files, and telling a URL from a path."""
