"""The result core: old step outputs in, a loss and metrics out. It needs only torch."""
