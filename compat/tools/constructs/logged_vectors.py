"""`self.log` used to reduce a tensor with several elements over the epoch. Lightning 2 refuses such a tensor."""

from __future__ import annotations

import ast
import math

from compat.diagnostics import codes
from compat.tools.analysis import Project
from compat.tools.analysis.dicts import loose_content, written_entries
from compat.tools.analysis.facts.metrics import log_calls
from compat.tools.analysis.facts.origins import origins_of
from compat.tools.analysis.runs import Tensor, Value
from compat.tools.analysis.syntax import UNKNOWN, arguments_of, last_name, literal, receiver_of, text_of, unused_name
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

# With one of these, a loss or a metric gives a value for each sample or class.
_UNREDUCED = {
    **dict.fromkeys(("reduction", "class_reduction"), ("none",)),
    "average": ("none", None),
    "reduce": (False,),
    "multioutput": ("raw_values",),
}
_KEEP_THE_SIZE = ("detach", "cpu", "clone", "float", "double", "to", "type_as", "abs", "exp", "sqrt", "pow", "clamp")
_REDUCTIONS = ("sum", "max", "min")
_MOST_STEPS = 6


@fixer(Phase.IMPORTS)
def rewrite(job: Job) -> None:
    """Where a release did not take the mean, it raised an error, so the mean is right for every release."""
    project = job.project
    for call in (call for cls in (*project.modules, *project.callbacks) for call in log_calls(cls.node)):
        with job.attempt(codes.FIT_ARGUMENT, call):
            if last_name(call) == "log":
                _reduce_value(job, call)
            elif call.args:
                _reduce_entries(job, call, call.args[0])


def _reduce_value(job: Job, call: ast.Call) -> None:
    value = arguments_of(call, ("name", "value")).get("value")
    if value is not None and (_is_vector(job.project, value) or any(map(_has_several, _seen(job, call, "value")))):
        job.edit.replace(value, job.edit.operand(value) + _reduction(job, call))


def _reduce_entries(job: Job, call: ast.Call, given: ast.expr) -> None:
    content = loose_content(job.project, given)
    vectors = [each.value for each in content.entries if _is_vector(job.project, each.value)] if content else []
    if vectors and set(vectors) <= {each.value for each in written_entries(given) or ()}:
        for value in vectors:
            job.edit.replace(value, job.edit.operand(value) + _reduction(job, call))
        return
    if vectors or any(map(_has_several, _seen(job, call, "dictionary"))):
        key, item, torch = unused_name("key", call), unused_name("value", call), job.edit.module_name("torch", call)
        reduced = f"{item}{_reduction(job, call)} if {torch}.is_tensor({item}) else {item}"
        job.edit.replace(given, f"{{{key}: {reduced} for {key}, {item} in {job.edit.operand(given)}.items()}}")


def _reduction(job: Job, call: ast.Call) -> str:
    """Before 1.4, `reduce_fx` got all the elements. From then on it got each tensor's mean."""
    reducer = arguments_of(call).get("reduce_fx") if job.release.self_log_counts != "live" else None
    name = text_of(reducer) or last_name(reducer)
    return f".float().{name if name in _REDUCTIONS else 'mean'}()"


def _seen(job: Job, call: ast.Call, parameter: str) -> list[Value]:
    """What a run passed. If that was only single numbers, the report does not say that a rewrite rests on it."""
    first_note = len(job.notes)
    values = [each.arguments.get(parameter) for each in job.seen.calls(call)] if job.seen else []
    if not any(map(_has_several, values)):
        del job.notes[first_note:]
    return values


def _has_several(value: Value) -> bool:
    if isinstance(value, dict):
        return any(map(_has_several, value.values()))
    return isinstance(value, Tensor) and math.prod(value.shape) > 1


def _is_vector(project: Project, node: ast.expr, steps: int = _MOST_STEPS) -> bool:
    """It is sure to be a tensor, and the text suggests that it has several elements."""
    return bool(steps) and all(_makes_vector(project, each, steps - 1) for each in origins_of(project, node))


def _makes_vector(project: Project, node: ast.expr, steps: int) -> bool:
    if isinstance(node, ast.BinOp):
        operands = () if isinstance(node.op, ast.MatMult) else (node.left, node.right)
        return any(_is_vector(project, each, steps) for each in operands)
    if isinstance(node, ast.UnaryOp):
        return _is_vector(project, node.operand, steps)
    if not isinstance(node, ast.Call):
        return False
    name, owner, dotted = last_name(node), receiver_of(node), project.dotted(node.func)
    if dotted in ("torch.stack", "torch.cat"):
        return True
    if name in _KEEP_THE_SIZE and dotted.startswith("torch."):
        return bool(node.args) and _is_vector(project, node.args[0], steps)
    if name in _KEEP_THE_SIZE and owner is not node.func and not dotted:
        is_hits = name in ("float", "double") and all(_is_comparison(each) for each in origins_of(project, owner))
        return is_hits or _is_vector(project, owner, steps)
    makers = project.values_of(owner if name == "compute" else node.func)
    return _is_unreduced(project, node) or all(_is_unreduced(project, each) for each in makers)


def _is_comparison(node: ast.expr) -> bool:
    return isinstance(node, ast.Compare) or (isinstance(node, ast.Call) and last_name(node) == "eq")


def _is_unreduced(project: Project, node: ast.expr) -> bool:
    """It calls, or builds, a loss or a metric of torch's kin that does not reduce."""
    if not (isinstance(node, ast.Call) and project.dotted(node.func).startswith(("torch", "pytorch_lightning."))):
        return False
    given = {name: literal(value) for name, value in arguments_of(node).items()}
    return any(given.get(name, UNKNOWN) in values for name, values in _UNREDUCED.items())
