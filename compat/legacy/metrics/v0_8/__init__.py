"""The metric objects of 0.8 and 0.9, which keep nothing between calls."""
