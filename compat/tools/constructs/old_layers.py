"""Layers and losses that today's torch refuses, or works out in another way."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from compat.tools.analysis import Class, Function, Project
from compat.tools.analysis.facts.libraries import Libraries
from compat.tools.analysis.syntax import arguments_of, last_name, literal, text_of, words_in
from compat.tools.editing.job import Job
from compat.tools.emit.library_rules import (
    ACCEPT,
    Change,
    adding,
    calling,
    calls_of,
    calls_of_class,
    changed,
    heirs_of,
    lacks,
    old_torch_helper,
    wrapping,
)
from compat.tools.emit.spelling import spelling

_NN = "torch.nn"
_HINTS = {"TransformerEncoder": ("is_causal",), "TransformerDecoder": ("tgt_is_causal", "memory_is_causal")}
_CONVOLUTIONS = ("Conv1d", "Conv2d", "Conv3d")


def _resizing(project: Project, old: Libraries) -> Iterator[Change]:
    for call in calls_of(project, _NN, "grid_sample", "affine_grid"):
        if lacks(call, "align_corners", 4 if last_name(call) == "grid_sample" else 2) and old.torch.grids_align_corners:
            message = f"Today's `{last_name(call)}` no longer aligns the corners"
            yield Change(
                call, "align_corners", message, "`align_corners=True`", adding(call, "align_corners=True"), True
            )
    for call in calls_of(project, _NN, "interpolate", "Upsample"):
        factor = arguments_of(call, ("input", "size", "scale_factor")[last_name(call) == "Upsample" :]).get(
            "scale_factor"
        )
        is_whole = factor is None or project.constant(factor) in (None, *range(1, 65))
        if not is_whole and lacks(call, "recompute_scale_factor") and old.torch.interpolate_recomputes_scale:
            message = "Today's resizing no longer works its scale out from the rounded size"
            keyword = "recompute_scale_factor=True"
            yield Change(call, "scale_factor", message, f"`{keyword}`", adding(call, keyword), silent=True)


def _module_dicts(project: Project, old: Libraries) -> Iterator[Change]:
    for call in calls_of(project, _NN, "ModuleDict"):
        given = project.value_of(call.args[0]) if call.args else None
        keys = [text_of(each) or "" for each in given.keys] if isinstance(given, ast.Dict) else []
        is_unsorted = isinstance(given, ast.DictComp) or keys != sorted(keys) or "" in keys
        if is_unsorted and old.torch.module_dict_sorts:
            message = "Today's ModuleDict no longer sorts its keys, so loops and parameters have another order"
            fix = wrapping(call.args[0], "sorted(", ".items())")
            yield Change(call, "ModuleDict", message, "`sorted(modules.items())`", fix, silent=True, is_quirk=True)


def _lengths(project: Project, old: Libraries) -> Iterator[Change]:
    for call in calls_of(project, _NN, "pack_padded_sequence"):
        lengths = arguments_of(call, ("input", "lengths")).get("lengths")
        values = project.values_of(lengths) if lengths else []
        is_safe = all(
            isinstance(each, ast.List | ast.ListComp) or {"cpu", "tolist", "numpy"} & words_in(each) for each in values
        )
        if lengths and not is_safe and old.torch.serves_spellings_of_1_6:
            message = "Today's `pack_padded_sequence` refuses lengths that are on a GPU"
            yield Change(lengths, "lengths", message, "`lengths.cpu()`", partial(_on_the_cpu, lengths))


def _on_the_cpu(lengths: ast.expr, job: Job) -> None:
    job.edit.wrap(lengths, f"{spelling(job, 'torch.as_tensor', lengths)}(", ").cpu()")


def _own_layers(project: Project, _: Libraries) -> Iterator[Change]:
    """Today's stacks pass hints to their layers, and look into them."""
    stacks = [(call, project.dotted(call.func).rpartition(".")[2]) for call in calls_of(project, _NN, *_HINTS)]
    for name in _HINTS:
        heirs = (cls for cls in heirs_of(project, _NN, f".{name}") if "forward" not in cls.methods)
        stacks += [(call, name) for cls in heirs for call in calls_of_class(project, cls)]
    seen = set()
    for call, name in stacks:
        first = [*call.args, *(each.value for each in call.keywords if (each.arg or "").endswith("_layer"))][:1]
        layer = project.instance_of(first[0]) if first else ""
        found = layer.method("forward") if isinstance(layer, Class) else None
        if not isinstance(layer, Class) or not found or found[1] in seen or "is_causal" in ast.unparse(found[1].args):
            continue
        seen.add(found[1])
        message = f"Today's {name} passes `{_HINTS[name][0]}` to its layers, and reads their `self_attn.batch_first`"
        is_torchs = any(base.endswith(f"{name}Layer") for base in layer.foreign_bases())
        attentions = [value for value, _ in layer.assignments("self_attn") if value]
        if is_torchs or (
            attentions and all(project.dotted(getattr(each, "func", each)).startswith(_NN) for each in attentions)
        ):
            yield Change(
                found[1],
                "is_causal",
                message,
                f"give `forward` the parameter `{_HINTS[name][0]}=False`",
                partial(_take_hints, found[1], _HINTS[name]),
            )
        else:
            yield Change(call, "is_causal", message, "a loop of your own over an `nn.ModuleList` of the layers")


def _take_hints(forward: Function, hints: tuple[str, ...], job: Job) -> None:
    """They only repeat what the masks say."""
    if not forward.args.kwarg:
        job.edit.set_parameters(forward, ", ".join([ast.unparse(forward.args), *(f"{each}=False" for each in hints)]))


def _attention(project: Project, old: Libraries) -> Iterator[Change]:
    for call in calls_of(project, _NN, "MultiheadAttention"):
        if literal(arguments_of(call).get("bias")) is False and old.torch.output_always_has_bias:
            message = (
                "With `bias=False`, the old torch still trained a bias in the output projection, and today's has none"
            )
            fix = partial(_keep_output_bias, call)
            yield Change(call, "bias", message, "give its `out_proj` a bias yourself", fix, silent=True, is_quirk=True)
    for call in calls_of(project, _NN, "TransformerEncoder"):
        text = project.source_of(call).text
        is_fused = "batch_first" in text and "key_padding_mask" in text and lacks(call, "enable_nested_tensor", 3)
        if is_fused and old.torch.drops_padding in ("never", "if_asked"):
            message = "In evaluation, today's TransformerEncoder puts zeros in the padded places"
            keyword = "enable_nested_tensor=False"
            yield Change(call, "TransformerEncoder", message, f"`{keyword}`", adding(call, keyword), silent=True)


def _keep_output_bias(call: ast.Call, job: Job) -> None:
    job.edit.replace(call.func, old_torch_helper(job, "AttentionWithOutputBias", call))


def _attention_masks(project: Project, old: Libraries) -> Iterator[Change]:
    for keyword in project.nodes(ast.keyword):
        if (keyword.arg or "").endswith(("key_padding_mask", "attn_mask")) and last_name(keyword.value) != "bool":
            values = project.values_of(keyword.value)
            if all({"byte", "uint8", "ByteTensor"} & words_in(each) for each in values):
                message = "Today's attention refuses a mask of bytes"
                yield Change(keyword, "mask", message, "`mask.bool()`", calling(keyword.value, "bool"))
            elif keyword.arg != "attn_mask" and isinstance(keyword.value, ast.BinOp) and old.torch.adds_integer_padding:
                yield Change(keyword, "integer mask", "If this mask holds integers, today's attention refuses it")


def _other_layers(project: Project, old: Libraries) -> Iterator[Change]:
    for call in calls_of(project, _NN, *_CONVOLUTIONS):
        mode = arguments_of(call).get("padding_mode")
        if mode and project.constant(mode) != "zeros" and old.torch.convolution_halves_padding:
            message = 'The old torch halved "circular" padding, and took any other `padding_mode` for zeros'
            yield Change(call, "padding_mode", message, f"leave `padding_mode` out, or {ACCEPT}", silent=True)
    for call in calls_of(project, _NN, "Dropout3d", "dropout3d"):
        if not calls_of(project, _NN, "Conv3d", "conv3d") and old.torch.dropout3d_needs_batch:
            message = (
                "On a batch of images, today's 3D dropout drops whole samples, where the old torch dropped channels"
            )
            yield Change(call, "Dropout3d", message, "`Dropout2d`, which drops the channels", silent=True)


def _losses(project: Project, old: Libraries) -> Iterator[Change]:
    for call in calls_of(project, _NN, "BCELoss", "binary_cross_entropy"):
        if old.torch.serves_spellings_of_1_6:
            message = "Today's binary cross-entropy refuses targets of shape (N,) for inputs of shape (N, 1)"
            yield Change(call, "binary_cross_entropy", message)
    for call in calls_of(project, _NN, "CrossEntropyLoss", "cross_entropy", "NLLLoss", "nll_loss"):
        given = arguments_of(call)
        if "ignore_index" in given and "reduction" not in given and old.torch.mean_of_nothing_is_zero:
            yield Change(call, "ignore_index", "If every target of a batch is ignored, today's loss is NaN, and not 0")
    for call in calls_of(project, _NN, "GaussianNLLLoss", "gaussian_nll_loss"):
        if old.torch.gaussian_sums_each_sample:
            message = "The old torch summed the loss over each sample before it took the mean, and today's does not"
            yield Change(call, "gaussian_nll_loss", message, f"sum it yourself, or {ACCEPT}", silent=True)
    for call in calls_of(project, _NN, "TripletMarginLoss", "triplet_margin_loss"):
        if project.constant(arguments_of(call).get("margin")) == 0:
            yield Change(call, "margin", "Today's triplet loss refuses a margin of 0", "`margin=1e-12`")
    for call in calls_of(project, "torch", "pairwise_distance", "PairwiseDistance"):
        if old.torch.distance_is_over_second:
            message = "With more than two dimensions, today's distance is over the last one, and not the second"
            yield Change(call, "pairwise_distance", message)


def _enum_formats(project: Project, _: Libraries) -> Iterator[Change]:
    for cls in heirs_of(project, "enum.", ".Enum"):
        if {"str", "int"} & set(map(last_name, cls.node.bases)) and not cls.declares("__str__", "__format__"):
            shown = (each.value for each in project.nodes(ast.FormattedValue))
            if any(_is_member(project, each, cls) for each in shown):
                message = f"From Python 3.11, an f-string shows a member of `{cls.name}` by its name, not its value"
                yield Change(cls.node, "Enum", message, "a `__format__`", partial(_format_values, cls), silent=True)


def _is_member(project: Project, node: ast.expr, cls: Class) -> bool:
    values = (each.value for each in project.values_of(node) if isinstance(each, ast.Attribute))
    return project.instance_of(node) is cls or any(project.meaning(each) is cls for each in values)


def _format_values(cls: Class, job: Job) -> None:
    job.edit.add_method(cls, "def __format__(self, specification):\n    return format(self.value, specification)")


changed(
    _resizing, _module_dicts, _lengths, _own_layers, _attention, _attention_masks, _other_layers, _losses, _enum_formats
)
