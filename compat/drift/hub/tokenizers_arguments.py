"""The arguments that tokenizers renamed in 0.8 and 0.9. The versions before those have no wheels for today's Python."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes
from compat.releases.libraries.torch import TorchBehaviour

_TOKENIZERS = ("BertWordPieceTokenizer", "ByteLevelBPETokenizer", "CharBPETokenizer", "SentencePieceBPETokenizer")


def apply(module: ModuleType, changes: Changes, habits: TorchBehaviour) -> None:
    for kind in (getattr(module, name) for name in _TOKENIZERS):
        changes.replace(kind, "__init__", _renaming(kind.__init__, vocab_file="vocab", merges_file="merges"))
    base = module.BaseTokenizer
    changes.replace(base, "enable_padding", _renaming(base.enable_padding, max_length="length"))


def _renaming(todays: Callable[..., Any], **names: str) -> Callable[..., Any]:
    @functools.wraps(todays)
    def method(*args: Any, **kwargs: Any) -> Any:
        return todays(*args, **{names.get(name, name): value for name, value in kwargs.items()})

    return method
