"""Operations on tensors that today's torch refuses, or works out in another way."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from compat.releases.timeline import words
from compat.tools.analysis import Project, scope_of
from compat.tools.analysis.facts.layouts import Layout, Layouts
from compat.tools.analysis.facts.libraries import Libraries
from compat.tools.analysis.syntax import arguments_of, is_on_self, is_set, last_name, literal, receiver_of, words_in
from compat.tools.editing.job import Job
from compat.tools.emit.library_rules import (
    Change,
    adding,
    calling,
    calls_of,
    changed,
    lacks,
    old_torch_helper,
)
from compat.tools.emit.spelling import spelling

_BYTES = frozenset(words("byte uint8 ByteTensor"))
_INDICES = words("argmax argmin argsort nonzero")
_WITH_INDICES = words("topk max min sort")
_KEEP_THE_TYPE = words("view reshape flatten squeeze unsqueeze t contiguous cpu cuda detach clone")
_TYPES = words("uint8 int8 int16 int32 int64 float16 float32 float64 bfloat16 dtype")
_DISTRIBUTIONS = words(
    """Bernoulli Beta Binomial Categorical Cauchy Dirichlet Exponential Gamma Laplace LogNormal Multinomial
    MultivariateNormal NegativeBinomial Normal OneHotCategorical Poisson RelaxedBernoulli RelaxedOneHotCategorical
    StudentT TransformedDistribution Uniform"""
)


def _views(project: Project, old: Libraries) -> Iterator[Change]:
    calls = [call for call in project.calls("view", "view_as") if isinstance(call.func, ast.Attribute) and call.args]
    layouts = Layouts(project)
    for call in calls if calls and old.torch.serves_spellings_of_1_6 else ():
        if last_name(call.args[0]) not in _TYPES and layouts.of(receiver_of(call)) is Layout.INHERITED:
            message = "This tensor comes from a transposed one, and today keeps its layout, which `view` may refuse"
            yield Change(call, "view", message, "`reshape`", partial(_reshape, call))


def _reshape(call: ast.Call, job: Job) -> None:
    assert isinstance(call.func, ast.Attribute)
    job.edit.rename(call.func.attr.replace("view", "reshape"), call.func)


def _byte_masks(project: Project, _: Libraries) -> Iterator[Change]:
    """A mask often comes from another file, and `.bool()` does no harm to one that is right already."""
    makers = (project.statement_of(each) for each in project.attributes(*_BYTES))
    simple = (each for each in makers if isinstance(each, ast.Assign | ast.Return | ast.Expr))
    names = (word for each in simple for word in (*words_in(each), getattr(project.function_of(each), "name", "")))
    has_byte_masks = any("mask" in word.lower() for word in names if not word.startswith("masked_"))
    for call in project.calls("masked_fill", "masked_fill_", "masked_select", "masked_scatter", "masked_scatter_"):
        is_function = project.dotted(call.func).startswith("torch.")
        mask = arguments_of(call, ("input", "mask") if is_function else ("mask",)).get("mask")
        values = project.values_of(mask) if mask else []
        is_byte = any(_BYTES & words_in(each) for each in values)
        if mask and (is_byte or has_byte_masks) and not all(map(_is_boolean, values)):
            message = "Today's torch refuses a mask of bytes"
            yield Change(mask, "mask", message, "`mask.bool()`", calling(mask, "bool"))


def _is_boolean(node: ast.expr) -> bool:
    if isinstance(node, ast.Call) and last_name(node) in (*_KEEP_THE_TYPE, "expand", "expand_as"):
        return _is_boolean(receiver_of(node))
    if isinstance(node, ast.UnaryOp | ast.Subscript):
        return _is_boolean(node.operand if isinstance(node, ast.UnaryOp) else node.value)
    is_test = last_name(node) in words("bool eq ne gt ge lt le isnan isinf logical_not")
    return isinstance(node, ast.Compare) or (isinstance(node, ast.Call) and is_test)


def _integer_kind(project: Project, node: ast.expr, depth: int = 4) -> str:
    """ "indices" or "count", where the text shows a tensor of integers."""
    if isinstance(node, ast.Name) and depth:
        holder = scope_of(node)
        for each in holder.nodes(ast.Assign) if holder.bindings.get(node.id) == [None] else ():
            parts = [last_name(part) for part in getattr(each.targets[0], "elts", ())]
            if parts[1:] == [node.id] and isinstance(each.value, ast.Call) and last_name(each.value) in _WITH_INDICES:
                return "indices"
        value = project.value_of(node)
        return "" if value is node else _integer_kind(project, value, depth - 1)
    if isinstance(node, ast.Subscript):
        return _integer_kind(project, node.value, depth)
    if not isinstance(node, ast.Call) or project.dotted(node.func).startswith("numpy."):
        return ""
    is_torchs = project.dotted(node.func).startswith("torch.")
    operand, name = node.args[0] if is_torchs and node.args else receiver_of(node), last_name(node)
    if name == "long" or (name in _INDICES and (is_torchs or not lacks(node, "dim"))):
        return "indices"
    if name == "sum" and _is_boolean(value := project.value_of(operand)):
        is_of_tensors = is_torchs or "torch" in words_in(value) or last_name(value) in ("eq", "ne")
        return "count" if is_of_tensors or project.class_of(node) in project.modules else ""
    return _integer_kind(project, operand, depth) if name in _KEEP_THE_TYPE else ""


def _divisions(project: Project, old: Libraries) -> Iterator[Change]:
    for node in project.nodes(ast.BinOp):
        if isinstance(node.op, ast.Div) and old.torch.divides_integers_whole:
            is_fraction = isinstance(project.constant(node.right), float) or "float" in words_in(node.right)
            kind = "" if is_fraction else _integer_kind(project, node.left)
            message = "`/` of this integer tensor gave integers before torch 1.6, and gives fractions today"
            if kind == "count" and old.torch.division_is_in_doubt:
                remedy = "`//` to keep the integers, or `.float()` on the left if fractions were meant"
                yield Change(node, "/", message, remedy, silent=True)
            elif kind:
                yield Change(node, "/", message, "`//`", partial(_divide_as_before, node), silent=True)
        elif isinstance(node.op, ast.FloorDiv) and isinstance(left := project.value_of(node.left), ast.BinOp):
            is_signed = isinstance(left.op, ast.Sub) and _integer_kind(project, left.left)
            if is_signed and old.torch.floor_division_truncates:
                yield Change(node, "//", "If this tensor is negative, `//` now rounds down, and no longer towards zero")


def _divide_as_before(node: ast.BinOp, job: Job) -> None:
    left, right = job.edit.code(node.left), job.edit.code(node.right)
    job.edit.replace(node, f"{old_torch_helper(job, 'divide_as_before', node)}({left}, {right})")


def _fills(project: Project, old: Libraries) -> Iterator[Change]:
    for call in project.calls_where(lambda each: each == "torch.full"):
        value = arguments_of(call, ("size", "fill_value")).get("fill_value")
        is_float = (
            value is None or isinstance(project.constant(value), float) or bool({"float", "inf"} & words_in(value))
        )
        if not is_float and lacks(call, "dtype") and old.torch.fills_with_floats:
            message = "`torch.full` gave floats whatever the value, and today takes the value's type"
            yield Change(call, "torch.full", message, "a `dtype`", partial(_fill_with_floats, call), silent=True)


def _fill_with_floats(call: ast.Call, job: Job) -> None:
    job.edit.arguments(call, {}, [f"dtype={spelling(job, 'torch.get_default_dtype', call)}()"])


def _clamps(project: Project, _: Libraries) -> Iterator[Change]:
    """A parameter is the one thing that often starts exactly on a bound."""
    for call in project.calls("clamp", "clip"):
        is_function = project.dotted(call.func).startswith("torch.")
        operand = call.args[0] if is_function and call.args else receiver_of(call)
        is_read = not isinstance(project.parent(call), ast.Expr) and not _sets_data(project.statement_of(call))
        if is_on_self(operand) and is_read and str(project.instance_of(operand)).endswith(".Parameter"):
            message = "Today's `clamp` gives no gradient to a parameter that lies on a bound, so it may never move"
            fix = partial(_clamp_with_gradient, call, None if is_function else operand)
            yield Change(call, "clamp", message, "`torch.where`", fix, silent=True, is_quirk=True)


def _sets_data(statement: ast.stmt) -> bool:
    return any(is_set(each) and last_name(each) == "data" for each in getattr(statement, "targets", ()))


def _clamp_with_gradient(call: ast.Call, operand: ast.expr | None, job: Job) -> None:
    given = [*filter(None, [operand]), *call.args]
    arguments = [*map(job.edit.code, given), *(f"{each.arg}={job.edit.code(each.value)}" for each in call.keywords)]
    job.edit.replace(call, f"{old_torch_helper(job, 'clamp_with_gradient', call)}({', '.join(arguments)})")


def _ties(project: Project, old: Libraries) -> Iterator[Change]:
    """Only flags are sure to hold equal values."""
    for call in project.calls("argmax", "argmin"):
        operand = call.args[0] if project.dotted(call.func).startswith("torch.") and call.args else receiver_of(call)
        is_cast = isinstance(operand, ast.Call) and last_name(operand) in ("int", "long", "float", "byte")
        if (
            isinstance(operand, ast.Call)
            and is_cast
            and _is_boolean(receiver_of(operand))
            and old.torch.argmax_takes_last
        ):
            yield Change(
                call, "ties", f"If several values are equal, today's `{last_name(call)}` takes the first, not the last"
            )


def _inverse_transforms(project: Project, old: Libraries) -> Iterator[Change]:
    for call in project.calls_where(lambda each: each == "torch.istft"):
        has_complex = any(
            words_in(each) & {"complex", "polar", "view_as_complex", "as_complex"} for each in call.args[:1]
        )
        if call.args and not has_complex:
            message = "Today's `torch.istft` refuses pairs of real numbers"
            yield Change(call, "torch.istft", message, "`torch.view_as_complex`", partial(_as_complex, call.args[0]))


def _as_complex(spectrum: ast.expr, job: Job) -> None:
    job.edit.wrap(spectrum, f"{old_torch_helper(job, 'as_complex', spectrum)}(", ")")


def _distributions(project: Project, old: Libraries) -> Iterator[Change]:
    is_settled = bool(project.calls("set_default_validate_args"))
    for call in () if is_settled else calls_of(project, "torch.distributions", *_DISTRIBUTIONS):
        is_fixed = all(isinstance(literal(each), int | float) for each in call.args) and not call.keywords
        if lacks(call, "validate_args", 3) and not is_fixed and not old.torch.distributions_validate:
            message = "Today's distributions refuse values outside their support, such as a Bernoulli target of 0.3"
            yield Change(
                call,
                "validate_args",
                message,
                "`validate_args=False`",
                adding(call, "validate_args=False"),
                is_quirk=True,
            )


def _numpy_in_workers(project: Project, old: Libraries) -> Iterator[Change]:
    draws = (call for call in project.calls_from("numpy.random.") if last_name(call) not in ("seed", "RandomState"))
    in_samples = [call for call in draws if getattr(project.function_of(call), "name", "") == "__getitem__"]
    given = {each.arg for each in project.nodes(ast.keyword) if literal(each.value) != 0} if in_samples else set()
    if "num_workers" in given and "worker_init_fn" not in given and old.torch.workers_share_numpy_state:
        message = "NumPy used to repeat its draws in each worker and epoch. Today each worker draws other numbers"
        yield Change(in_samples[0], "numpy.random", message)


changed(_views, _byte_masks, _fills, _ties, _inverse_transforms, _distributions, _numpy_in_workers)
changed(_divisions, _clamps)  # these write whole expressions anew
