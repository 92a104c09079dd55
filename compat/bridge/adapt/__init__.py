"""The module that `compat.adapt` hands to the stock Trainer."""
