"""One call of a Trainer, from its first stage to its last."""
