"""`EarlyStopping`: `v0` up to 1.0, and `v1` from 1.1."""
