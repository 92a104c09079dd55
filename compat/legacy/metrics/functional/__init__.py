"""The metric functions."""
