"""The records. Each is written as what changed since its neighbour, and is named for the last release it covers."""
