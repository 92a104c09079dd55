"""What stands in for `torchtext._torchtext`, which was compiled for a torch of its own time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from compat.errors import user_error

_MODULE = "torchtext._torchtext"
_STATE_VERSION = "0.0.2"


class Vocab:
    """It is pickled as the compiled one was, so a vocabulary that was saved then loads."""

    __module__ = _MODULE

    def __init__(self, tokens: Sequence[str], default_index: int | None = None) -> None:
        self.itos_, self.default_index_ = list(tokens), default_index
        self._indices = {token: index for index, token in enumerate(self.itos_)}
        if len(self._indices) < len(self.itos_):
            twice = next(token for index, token in enumerate(self.itos_) if self._indices[token] != index)
            raise user_error(RuntimeError(f"The vocabulary has the token {twice!r} twice."))

    def __len__(self) -> int:
        return len(self.itos_)

    def __contains__(self, token: str) -> bool:
        return token in self._indices

    def __getitem__(self, token: str) -> int:
        if not isinstance(token, str):
            raise user_error(TypeError(f"A token must be a string, not {token!r}."))
        index = self._indices.get(token, self.default_index_)
        if index is None:
            raise user_error(
                RuntimeError(f"The vocabulary lacks {token!r}. Call set_default_index for unknown tokens.")
            )
        return index

    def __getstate__(self) -> tuple[Any, ...]:
        return _STATE_VERSION, [] if self.default_index_ is None else [self.default_index_], self.itos_, []

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Vocab.__init__(self, state[2], *state[1])

    def set_default_index(self, index: int | None) -> None:
        self.default_index_ = index

    def get_default_index(self) -> int | None:
        return self.default_index_

    def insert_token(self, token: str, index: int) -> None:
        if token in self or not 0 <= index <= len(self):
            raise user_error(
                RuntimeError(
                    f"Cannot insert {token!r} at index {index}. The token must be new to the vocabulary, and the index "
                    f"from 0 to {len(self)}."
                )
            )
        self.itos_.insert(index, token)
        self._indices.update({each: place for place, each in enumerate(self.itos_[index:], index)})

    def append_token(self, token: str) -> None:
        self.insert_token(token, len(self))

    def lookup_token(self, index: int) -> str:
        if not 0 <= index < len(self):
            raise user_error(
                RuntimeError(f"There is no token at index {index}: the vocabulary has {len(self)} tokens.")
            )
        return self.itos_[index]

    def lookup_tokens(self, indices: Sequence[int]) -> list[str]:
        return [self.lookup_token(index) for index in indices]

    def lookup_indices(self, tokens: Sequence[str]) -> list[int]:
        if isinstance(tokens, str):
            raise user_error(TypeError(f"Give a list of tokens, not the one string {tokens!r}."))
        return [self[token] for token in tokens]

    def get_stoi(self) -> dict[str, int]:
        return dict(self._indices)

    def get_itos(self) -> list[str]:
        return list(self.itos_)


class RegexTokenizer:
    __module__ = _MODULE

    def __init__(self, patterns: Sequence[str], replacements: Sequence[str], to_lower: bool) -> None:
        self.patterns_, self.replacements_, self.to_lower_ = patterns, replacements, to_lower

    def forward(self, line: str) -> list[str]:
        """As in the compiled one, only ASCII has letters and cases."""
        line = line.encode().lower().decode() if self.to_lower_ else line
        for pattern, replacement in zip(self.patterns_, self.replacements_, strict=True):
            line = re.sub(pattern, replacement, line, flags=re.ASCII)
        return [token for token in line.split(" ") if token]


def load_sp_model(path: str) -> Any:
    return _sentencepiece().SentencePieceProcessor(model_file=path)


def load_sp_model_string(content: bytes) -> Any:
    return _sentencepiece().SentencePieceProcessor(model_proto=content)


def generate_sp_model(filename: str, vocab_size: int, model_type: str, model_prefix: str) -> None:
    options = {"vocab_size": vocab_size, "model_type": model_type, "model_prefix": model_prefix}
    _sentencepiece().SentencePieceTrainer.train(input=filename, **options)


def _sentencepiece() -> Any:
    try:
        return import_module("sentencepiece")
    except ImportError:
        message = "torchtext's own SentencePiece cannot load. Run `lightning-compat setup`, or install sentencepiece."
        raise user_error(ImportError(message)) from None


def unserved(name: str) -> type:
    """A class that can be imported, and says what to do when it is called."""
    if name.startswith("__"):
        raise AttributeError(name)

    def refuse(*_: Any, **__: Any) -> None:
        raise user_error(
            NotImplementedError(
                f"torchtext's {name} is compiled for an old torch, and cannot run with today's. Use the package "
                "transformers for the tokenizers of BERT, GPT-2 and CLIP, and torchtext.vocab for vocabularies and "
                "vectors."
            )
        )

    return type(name, (), {"__new__": refuse})
