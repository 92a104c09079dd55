"""The old loggers. Each is imported from its own module, so that none needs the client of another."""
