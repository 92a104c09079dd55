"""The arguments that tokenizers renamed in 0.8 and 0.9. The versions before those have no wheels for today's Python."""

from __future__ import annotations

from types import ModuleType

from compat.drift.patching import Changes, renaming

_TOKENIZERS = ("BertWordPieceTokenizer", "ByteLevelBPETokenizer", "CharBPETokenizer", "SentencePieceBPETokenizer")


def apply(module: ModuleType, changes: Changes) -> None:
    for name in _TOKENIZERS:
        changes.intercept(getattr(module, name), "__init__", renaming(vocab_file="vocab", merges_file="merges"))
    changes.intercept(module.BaseTokenizer, "enable_padding", renaming(max_length="length"))
