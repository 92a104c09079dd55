"""BLEU, which up to torchmetrics 0.6 took lists of tokens, and in 0.5 and 0.6 took the references first."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from types import ModuleType
from typing import Any

from compat.drift.patching import Changes, Function, around
from compat.releases.libraries.torchmetrics import TorchmetricsBehaviour, torchmetrics_behaviour

_BY_KEYWORD = {"translate_corpus": "preds", "reference_corpus": "target"}


def restore(torchmetrics: ModuleType, changes: Changes, old_metrics: TorchmetricsBehaviour) -> None:
    functions, classes = torchmetrics.functional.text, torchmetrics.text
    for function, metric, read in (
        (functions.bleu_score, classes.BLEUScore, _as_lines),
        (functions.sacre_bleu_score, classes.SacreBLEUScore, lambda *corpora: corpora),
    ):
        changes.rebind("torchmetrics", {function: around(function, partial(_score, read))})
        changes.intercept(metric, "update", partial(_update, read))


def _score(read: Function, original: Function, /, *args: Any, **kwargs: Any) -> Any:
    preds, target, rest = _corpora(args, kwargs)
    return original(*read(preds, target), *rest, **kwargs)


def _update(read: Function, original: Function, metric: Any, /, *args: Any, **kwargs: Any) -> None:
    _score(read, partial(original, metric), *args, **kwargs)


def _depth(texts: Any) -> int:
    if isinstance(texts, str) or not isinstance(texts, Sequence):
        return 0
    return 1 + max(map(_depth, texts[:8]), default=0)


def _corpora(args: Sequence[Any], kwargs: dict[str, Any]) -> tuple[Any, Any, Sequence[Any]]:
    """The translations, their references, and the other positional arguments. Keywords are taken out of `kwargs`."""
    named = {_BY_KEYWORD.get(key, key): kwargs.pop(key) for key in (*_BY_KEYWORD, "preds", "target") if key in kwargs}
    if named:
        unnamed = dict(zip([key for key in ("preds", "target") if key not in named], args, strict=False))
        return (named | unnamed)["preds"], (named | unnamed)["target"], args[len(unnamed) :]
    first, second, old_metrics = *args[:2], torchmetrics_behaviour()
    if _depth(first) > _depth(second) or (old_metrics.strings_are_tokens and old_metrics.references_come_first):
        first, second = second, first
    return first, second, args[2:]


def _as_lines(preds: Any, target: Any) -> tuple[Any, Any]:
    """Each token becomes a word of its own, whatever it is and holds."""
    if _depth(target) < 3 and not torchmetrics_behaviour().strings_are_tokens:
        return preds, target
    words: dict[Hashable, str] = {}

    def line(tokens: Sequence[Hashable]) -> str:
        return " ".join(words.setdefault(token, str(len(words))) for token in tokens)

    return [line(each) for each in preds], [[line(each) for each in references] for references in target]
