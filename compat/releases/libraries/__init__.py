"""How old versions of torch and of the libraries beside it behaved."""
