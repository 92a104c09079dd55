"""Similarity of texts, and of embeddings."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Sequence

import torch
from torch import Tensor

from compat.errors import user_error
from compat.legacy.metrics.checks import report_ignored

_Tokens = Sequence[Hashable]


def _ngrams(tokens: _Tokens, size: int) -> Counter[tuple[Hashable, ...]]:
    return Counter(tuple(tokens[start : start + size]) for start in range(len(tokens) - size + 1))


def bleu_score(
    translate_corpus: Sequence[_Tokens],
    reference_corpus: Sequence[Sequence[_Tokens]],
    n_gram: int = 4,
    smooth: bool = False,
) -> Tensor:
    """Corpus BLEU of token lists. Unlike torchmetrics, `smooth` adds one to the count of single tokens too."""
    if len(translate_corpus) != len(reference_corpus):
        raise user_error(
            AssertionError(
                f"There are {len(translate_corpus)} translations and {len(reference_corpus)} lists of references. "
                "Give one list for each translation."
            )
        )
    matched, offered = [0] * n_gram, [0] * n_gram
    length = reference_length = 0
    for translation, references in zip(translate_corpus, reference_corpus, strict=True):
        length += len(translation)
        reference_length += min(map(len, references), key=lambda size: abs(size - len(translation)))
        for index in range(n_gram):
            found = _ngrams(translation, index + 1)
            allowed: Counter[tuple[Hashable, ...]] = Counter()
            for reference in references:
                allowed |= _ngrams(reference, index + 1)
            matched[index] += (found & allowed).total()
            offered[index] += found.total()
    if not all(matched):
        return torch.tensor(0.0)
    precisions = (torch.tensor(matched) + int(smooth)) / (torch.tensor(offered) + int(smooth))
    return (precisions.log().mean() + min(0, 1 - reference_length / length)).exp()


def embedding_similarity(
    batch: Tensor, similarity: str = "cosine", reduction: str = "none", zero_diagonal: bool = True
) -> Tensor:
    """Each row against every other. Any `similarity` but "cosine" is the dot product."""
    rows = batch / batch.norm(dim=1, keepdim=True) if similarity == "cosine" else batch
    matrix = rows @ rows.T
    if zero_diagonal:
        matrix.fill_diagonal_(0)
    if reduction in ("mean", "sum"):
        return getattr(matrix, reduction)(-1)
    if reduction != "none":
        report_ignored("embedding_similarity", f"reduction={reduction!r}")
    return matrix
