"""Finding a learning rate or a batch size with short trial fits."""
