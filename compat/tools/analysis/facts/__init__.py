"""What finders and fixers need to know about a Lightning program, read from its text."""
