"""The tools that read, rewrite and compare users' programs."""
