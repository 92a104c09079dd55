"""What the rules need to know about a program, read from its text."""
