"""How old versions of torch and of the libraries beside it behaved. Each timeline is on its own library's version."""
