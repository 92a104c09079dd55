"""Whether a parameter may get a gradient in some steps and none in later ones.

Lightning 2 leaves None in such a parameter's gradient, where the releases left zeros, so it stops moving.
"""

from __future__ import annotations

import ast
from functools import lru_cache

from compat.tools.analysis import Class, Project
from compat.tools.analysis.facts.optimizers import freezes_parameters, has_several_optimizers
from compat.tools.analysis.facts.varying_branches import Branches
from compat.tools.analysis.syntax import last_name, spreads, texts_in, within, words_in

_OUTSIDE_TRAINING = ("on_fit_", "on_train_start", "on_pretrain", "on_load", "on_test", "test_", "on_train_end")
_DROP_LAYERS = ("Wav2Vec2", "Hubert", "WavLM", "Data2VecAudio")  # these models of `transformers` do so by default


def may_leave_parameters_idle(project: Project, cls: Class) -> bool:
    if _stands_still_on_zeros(cls):
        return False
    if _freezes_later(project, cls) or any(
        each.rpartition(".")[2].startswith(_DROP_LAYERS) for each in project.imports
    ):
        return True
    hooks = cls.reached_from("on_after_backward", "on_before_optimizer_step", "optimizer_step")
    if has_several_optimizers(project, cls) and any("grad" in words_in(each) for each in hooks):
        return True  # in each turn, the other optimizers' parameters are idle
    steps = [Branches(cls, each) for each in cls.reached_from("training_step")]
    varying = frozenset(name for each in steps for name in each.varying_arguments())
    return any(each.vary(varying) for each in steps) or _has_varying_layer(project, varying)


def _stands_still_on_zeros(cls: Class) -> bool:
    """Its only optimizer is SGD, without momentum and weight decay."""
    functions = list(cls.reached_from("configure_optimizers"))
    built = [call for each in functions for call in within(each, ast.Call) if _looks_like_optimizer(call)]
    words = {word for each in functions for word in texts_in(each) | {k.arg for k in within(each, ast.keyword)}}
    is_plain = all(last_name(call) == "SGD" and len(call.args) <= 2 and not spreads(call) for call in built)
    return bool(built) and is_plain and words.isdisjoint({"momentum", "weight_decay"})


def _looks_like_optimizer(call: ast.Call) -> bool:
    name = last_name(call)
    return not (name.endswith(("parameters", "LR", "Plateau")) or name in ("list", "filter", "chain", "dict"))


def _freezes_later(project: Project, cls: Class) -> bool:
    for owner in (cls, *project.callbacks):
        names = {name for each in owner.family for name in each.methods if not name.startswith(_OUTSIDE_TRAINING)}
        hooks = [name for name in names if name.startswith("on_") or name.endswith("_end")]
        if any(map(freezes_parameters, owner.reached_from("training_step", "finetune_function", *hooks))):
            return True
    return False


@lru_cache(maxsize=8)
def _has_varying_layer(project: Project, varying: frozenset[str]) -> bool:
    layers = [each for each in project.classes if each.role is None and "forward" in each.methods]
    return any(Branches(layer, each).vary(varying) for layer in layers for each in layer.reached_from("forward"))
