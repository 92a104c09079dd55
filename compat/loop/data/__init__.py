"""Loaders and their batches."""
