"""Turning a user's file into text, and back.

`json.detect_encoding` tells UTF-8, UTF-16 and UTF-32 apart by a file's first bytes, whatever its format.
"""

from __future__ import annotations

import json


def encoding_of(data: bytes) -> str:
    """The codec for a file that starts with `data`. Decoding with it drops a byte-order mark."""
    return json.detect_encoding(data)


def decode(data: bytes) -> str:
    """For a file in which only the ASCII matters, such as a list of requirements. A stray byte becomes U+FFFD."""
    return data.decode(encoding_of(data), "replace")


def decode_exactly(data: bytes) -> str | None:
    """For a file of values, which old releases wrote in Windows-1252 on Windows. None if it is no text."""
    from charset_normalizer import from_bytes  # slow to import, and starting up does not need it

    # With no sample to judge by, it takes the first that decodes. Its guesses misread short UTF-8, such as "x: °C".
    match = from_bytes(data, steps=1, chunk_size=0, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"]).best()
    return None if match is None or "\0" in str(match) else str(match)


def encode_like(data: bytes, text: str, encoding: str) -> bytes:
    """`text` with the byte-order mark of `data`, which is in `encoding`. Python's own codecs write little-endian."""
    return text.encode(encoding) if data.startswith("".encode(encoding)) else f"\ufeff{text}".encode(f"{encoding}-be")
