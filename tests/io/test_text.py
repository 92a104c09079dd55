"""Bytes to text, and back."""

import codecs

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from compat.io.parsing import python_encoding
from compat.io.text import decode, decode_exactly, encode_like

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-32"]
lines = st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")).map("key: {}\r\n".format)


@given(lines, st.sampled_from(UNICODE))
@example("x: °C\n", "utf-8")  # a guess by statistics takes this for Windows-1252
def test_unicode_is_never_misread(text, encoding):
    assert decode(text.encode(encoding)) == decode_exactly(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["x: °C", "path,C:\\Users\\Müller", "q: “±£€”"])
def test_windows_1252(text):
    assert decode_exactly(text.encode("cp1252")) == text


@pytest.mark.parametrize("data", [b"PK\0\0", b"\x81\x8d"])
def test_what_is_no_text(data):
    assert decode_exactly(data) is None


@pytest.mark.parametrize(
    "save",
    [
        *(lambda text, encoding=encoding: text.encode(encoding) for encoding in UNICODE),
        lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
        lambda text: codecs.BOM_UTF32_BE + text.encode("utf-32-be"),
        lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    ],
)
def test_an_edited_file_is_saved_as_it_was(save):
    data = save("name = 'é'\r\n")
    encoding = python_encoding(data)
    assert encode_like(data, data.decode(encoding).replace("é", "ü"), encoding) == save("name = 'ü'\r\n")
