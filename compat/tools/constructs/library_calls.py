"""Calls that today's torch, PyYAML or Python refuses, and that `run` still takes."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import partial

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding, scope_of
from compat.tools.analysis.facts.libraries import Libraries
from compat.tools.analysis.syntax import (
    arguments_of,
    calls_in,
    last_name,
    literal,
    parameter_names,
    receiver_of,
    same,
    words_in,
)
from compat.tools.editing.job import Job
from compat.tools.emit.library_rules import (
    Change,
    adding,
    calls_of,
    calls_of_class,
    dropping,
    heirs_of,
    lacks,
    old_torch_helper,
    refused,
    renaming,
    wrapping,
)
from compat.tools.emit.metrics import base_constructions
from compat.tools.emit.spelling import spelling
from compat.tools.registry import REMEDIES, finder, fixer, remedy_for

REMEDIES[codes.LIBRARY_NAME] |= {
    "torch.load": (
        "`weights_only=True` for tensors and plain values; `weights_only=False` only for a file that you trust"
    ),
    "torch.linspace torch.logspace": "`steps=100`",
    "torch.stft": "`torch.view_as_real(torch.stft(..., return_complex=True))`",
    "next": "`next(iterator)`",
    "yaml.load yaml.load_all": "`Loader=yaml.SafeLoader`, or `Loader=yaml.FullLoader` as before",
}
_STFT_ARGUMENTS = 9  # ahead of return_complex
_OF_A_MODEL = ("eval", "train", "parameters", "state_dict", "named_parameters", "forward")


def _loads(project: Project) -> list[ast.Call]:
    return [call for call in project.calls_where(lambda each: each == "torch.load") if lacks(call, "weights_only")]


@finder
def find_loads(project: Project) -> Iterator[RawFinding]:
    message = "Today's `torch.load` refuses a file that holds more than tensors and plain values"
    return (RawFinding(codes.LIBRARY_NAME, call, "torch.load", message, only_if_old=True) for call in _loads(project))


@fixer()
def rewrite_loads(job: Job) -> None:
    """Only a cache that the same code writes is trusted. A checkpoint's loader is `checkpoint_loading`'s."""
    project = job.project
    for call in _loads(project):
        if _is_own_cache(project, call) or (_is_used_as_a_model(project, call) and _is_saved_by_name(project, call)):
            with job.attempt(codes.LIBRARY_NAME, call):
                job.edit.arguments(call, {}, ["weights_only=False"])
        elif _is_used_as_a_model(project, call):
            message = (
                "Today's `torch.load` refuses a file that holds a whole model, since opening it can run code. If you "
                "trust the file, pass weights_only=False"
            )
            job.todo(codes.LIBRARY_NAME, call, message)


def _is_own_cache(project: Project, load: ast.Call) -> bool:
    """As in `if exists(path): x = torch.load(path)`, with `torch.save(x, path)` in the other branch."""
    path, statement = arguments_of(load, ("f",)).get("f"), project.parent(load)
    saves = (call for call in scope_of(load).nodes(ast.Call) if project.dotted(call.func) == "torch.save")
    for save in saves if path and isinstance(statement, ast.Assign) else ():
        given = arguments_of(save, ("obj", "f"))
        is_weights = "state_dict" in words_in(project.value_of(given.get("obj", save)))
        if path and "f" in given and same(given["f"], path) and not is_weights:
            return True
    return False


def _is_saved_by_name(project: Project, load: ast.Call) -> bool:
    """The project saves to the very file name that is written out here."""
    name = project.constant(arguments_of(load, ("f",)).get("f"))
    saves = (arguments_of(call, ("obj", "f")) for call in project.calls_where(lambda each: each == "torch.save"))
    return isinstance(name, str) and any(project.constant(each.get("f")) == name for each in saves)


def _is_used_as_a_model(project: Project, load: ast.Call) -> bool:
    statement, scope = project.parent(load), scope_of(load)
    target = statement.targets[0] if isinstance(statement, ast.Assign) else None
    if not isinstance(target, ast.Name) or len(scope.bindings.get(target.id, ())) != 1:
        return getattr(statement, "attr", "") in _OF_A_MODEL
    return any(each.attr in _OF_A_MODEL and last_name(each.value) == target.id for each in scope.nodes(ast.Attribute))


def _missing_arguments(project: Project, _: Libraries) -> Iterator[Change]:
    for call in project.calls_from("yaml.load", "torch.linspace", "torch.logspace", "torch.stft", "torch.fft"):
        called = project.dotted(call.func)
        if called in ("yaml.load", "yaml.load_all") and lacks(call, "Loader", 1):
            yield Change(call, called, f"Today's `{called}` needs a `Loader`", fix=partial(_add_loader, call))
        elif called in ("torch.linspace", "torch.logspace") and lacks(call, "steps", 2):
            yield Change(call, called, f"Today's `{called}` needs `steps`", fix=adding(call, "steps=100"))
        elif called == "torch.stft" and lacks(call, "return_complex", _STFT_ARGUMENTS):
            yield Change(call, called, f"Today's `{called}` needs `return_complex`", fix=partial(_as_pairs, call))
        elif called == "torch.fft":
            yield Change(call, called, "Today's `torch.fft` is a module, and cannot be called", fix=partial(_fft, call))


def _add_loader(call: ast.Call, job: Job) -> None:
    is_qualified = isinstance(call.func, ast.Attribute)
    loader = (
        f"{job.edit.code(receiver_of(call))}.FullLoader" if is_qualified else spelling(job, "yaml.FullLoader", call)
    )
    job.edit.arguments(call, {}, [f"Loader={loader}"])


def _as_pairs(call: ast.Call, job: Job) -> None:
    job.edit.arguments(call, {}, ["return_complex=True"])
    job.edit.wrap(call, f"{spelling(job, 'torch.view_as_real', call)}(", ")")


def _fft(call: ast.Call, job: Job) -> None:
    job.edit.replace(call.func, old_torch_helper(job, "fft_as_pairs", call))


def _methods(project: Project, _: Libraries) -> Iterator[Change]:
    """A tensor's transform is told from a library's by its first argument, which is the number of dimensions."""
    for call in project.calls("symeig", "fft", "ifft", "rfft", "irfft", "tostring"):
        name, owner = last_name(call), receiver_of(call)
        if owner is call.func or project.meaning(call.func) or isinstance(project.meaning(owner), str):
            continue
        if name == "tostring" and not call.args and "numpy" in project.source_of(call).imports:
            assert isinstance(call.func, ast.Attribute)
            yield Change(call, name, "Today's arrays have no `tostring`", "`tobytes`", renaming("tobytes", [call.func]))
        elif name == "symeig" or (name != "tostring" and literal(call.args[0] if call.args else None) in (1, 2, 3)):
            remedy = remedy_for(codes.LIBRARY_NAME, f"torch.{name}")
            yield Change(call, name, f"Today's tensors have no `{name}`", remedy, partial(_as_function, call))


def _as_function(call: ast.Call, job: Job) -> None:
    name = "symeig" if last_name(call) == "symeig" else f"{last_name(call)}_as_pairs"
    keywords = (f"{each.arg}={job.edit.code(each.value)}" for each in call.keywords)
    arguments = ", ".join([*map(job.edit.code, (receiver_of(call), *call.args)), *keywords])
    job.edit.replace(call, f"{old_torch_helper(job, name, call)}({arguments})")


def _pictures_of_figures(project: Project, _: Libraries) -> Iterator[Change]:
    """As in `np.fromstring(figure.canvas.tostring_rgb(), dtype=np.uint8, sep="")`."""
    for call in project.calls_where(lambda each: each == "numpy.fromstring"):
        separator = arguments_of(call, ("string", "dtype", "count", "sep")).get("sep")
        if literal(separator, "") == "":
            message = "Today's `np.fromstring` refuses binary data"
            yield Change(call, "fromstring", message, "`np.frombuffer`", partial(_from_buffer, call, separator))
    for call in (each for each in project.calls("tostring_rgb") if isinstance(each.func, ast.Attribute)):
        message = "Today's matplotlib has no `tostring_rgb`"
        yield Change(call, "tostring_rgb", message, "`buffer_rgba()`, without its alpha", partial(_from_rgba, call))


def _from_buffer(call: ast.Call, separator: ast.expr | None, job: Job) -> None:
    job.edit.replace(call.func, spelling(job, "numpy.frombuffer", call))
    job.edit.arguments(call, {separator: ()} if separator else {})
    job.edit.wrap(call, "", ".copy()")  # which can be written to, as the old result could


def _from_rgba(call: ast.Call, job: Job) -> None:
    assert isinstance(call.func, ast.Attribute)
    job.edit.rename("buffer_rgba", call.func)
    job.edit.wrap(call, f"{spelling(job, 'numpy.asarray', call)}(", ")[..., :3].tobytes()")


def _iterators(project: Project, _: Libraries) -> Iterator[Change]:
    for call in project.calls("next"):
        values = project.values_of(call.func.value) if isinstance(call.func, ast.Attribute) and not call.args else []
        is_made = any(isinstance(each, ast.Call) and last_name(each) in ("iter", "__iter__") for each in values)
        is_named = bool(values) and last_name(receiver_of(call)).endswith(("iter", "iterator"))
        if is_made or (is_named and not any("def next(" in source.text for source in project.sources)):
            yield Change(call, "next", "Today's iterators have no `.next()`", fix=partial(_call_next, call))


def _call_next(call: ast.Call, job: Job) -> None:
    job.edit.replace(call, f"next({job.edit.code(receiver_of(call))})")


def _loaders(project: Project, _: Libraries) -> Iterator[Change]:
    for cls in heirs_of(project, "torch.utils.data.", ".Sampler"):
        for call in base_constructions(cls):
            for value in (*call.args, *(each.value for each in call.keywords)):
                yield Change(
                    call, "Sampler", "Today's Sampler takes no argument", "`super().__init__()`", dropping(call, value)
                )
    for call in calls_of(project, "torch.utils.data", "DataLoader"):
        given = arguments_of(call)
        if literal(given.get("prefetch_factor")) == 2 and not isinstance(literal(given.get("num_workers")), int):
            message = "Today's DataLoader refuses `prefetch_factor` where there are no workers"
            yield Change(
                call,
                "prefetch_factor",
                message,
                "leave it out, since 2 is the default",
                dropping(call, given["prefetch_factor"]),
            )


def _functions_with_instances(project: Project, _: Libraries) -> Iterator[Change]:
    for cls in heirs_of(project, "torch.autograd.", ".Function"):
        forward = cls.methods.get("forward")
        if forward and not forward.decorator_list and calls_of_class(project, cls):
            message = f"Today's torch refuses to call an instance of `{cls.name}`"
            yield Change(forward, "Function", message, f"static methods that take `ctx`, and `{cls.name}.apply(...)`")


def _convolutions(project: Project, old: Libraries) -> Iterator[Change]:
    for call in project.calls("conv2d_forward", "_conv_forward"):
        cls = project.class_of(call)
        if len(call.args) == 2 and not call.keywords and cls and not cls.definitions(last_name(call)):
            message = "Today's convolutions have `_conv_forward`, which takes the bias too"
            remedy = "`self._conv_forward(input, weight, self.bias)`"
            yield Change(call, "_conv_forward", message, remedy, partial(_pass_bias, call))
    for cls in heirs_of(project, "torch.nn.", ".Conv2d"):
        for method in (cls.methods[name] for name in ("conv2d_forward", "_conv_forward") if name in cls.methods):
            if len(parameter_names(method)) == 2 and not calls_in(cls.node, method.name):
                message = f"Today's Conv2d does not call this `{method.name}` with these arguments"
                yield Change(method, "_conv_forward", message, "`def _conv_forward(self, input, weight, bias)`")
    for call in project.calls("_output_padding"):
        if len(call.args) == 5 and not call.keywords:
            fix = adding(call, "num_spatial_dims=len(self.kernel_size)")
            yield Change(
                call, "_output_padding", "Today's `_output_padding` needs a further argument", "`num_spatial_dims`", fix
            )


def _pass_bias(call: ast.Call, job: Job) -> None:
    assert isinstance(call.func, ast.Attribute)
    job.edit.rename("_conv_forward", call.func)
    owner = "self" if last_name(call.func.value) == "super" else job.edit.code(call.func.value)
    job.edit.arguments(call, {}, [f"{owner}.bias"])


def _random(project: Project, _: Libraries) -> Iterator[Change]:
    for call in (each for each in project.calls_from("random.") if each.args):
        name, first = last_name(call), call.args[0]
        if name == "sample" and any(map(_is_a_set, project.values_of(first))):
            yield Change(call, name, "Today's `random.sample` refuses a set", "a tuple", wrapping(first, "tuple("))
        elif name == "seed" and "get_state" in words_in(first) and last_name(first) != "int":
            yield Change(
                call, name, "Today's `random.seed` refuses NumPy's integers", "an `int`", wrapping(first, "int(")
            )
        elif name == "shuffle" and len(call.args) + len(call.keywords) > 1:
            yield Change(call, name, "Today's `random.shuffle` takes no function", "`random.Random(seed).shuffle(x)`")
        elif name in ("randint", "randrange"):
            for bound in (each for each in call.args if isinstance(literal(each), float)):
                message = f"From Python 3.12, `random.{name}` refuses a float"
                yield Change(bound, name, message, "an `int`", wrapping(bound, "int("))


def _is_a_set(value: ast.expr) -> bool:
    if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Sub | ast.BitOr | ast.BitAnd):
        return _is_a_set(value.left)
    is_made = isinstance(value, ast.Call) and last_name(value) in ("set", "frozenset", "keys", "items", "difference")
    return is_made or isinstance(value, ast.Set | ast.SetComp)


def _dataclass_defaults(project: Project, _: Libraries) -> Iterator[Change]:
    def is_dataclass(cls: object, *, frozen: tuple[bool, ...]) -> bool:
        marks = [
            each for each in getattr(getattr(cls, "node", None), "decorator_list", ()) if last_name(each) == "dataclass"
        ]
        options = {key.arg for each in marks for key in getattr(each, "keywords", ()) if literal(key.value) is True}
        return bool(marks) and bool(options & {"frozen", "unsafe_hash"}) in frozen

    for field in project.nodes(ast.AnnAssign):
        cls = project.class_of(field)
        if (
            isinstance(field.value, ast.Call)
            and cls
            and cls.scope is scope_of(field)
            and "ClassVar" not in words_in(field)
        ):
            made = project.meaning(field.value.func)
            is_mutable = is_dataclass(made, frozen=(False,)) or made in ("numpy.array", "numpy.zeros", "numpy.ones")
            if is_mutable and is_dataclass(cls, frozen=(False, True)):
                message = "From Python 3.11, a dataclass refuses this default"
                yield Change(
                    field, "dataclass", message, "`field(default_factory=...)`", partial(_factory, field.value)
                )


def _factory(default: ast.Call, job: Job) -> None:
    field = "field" if job.project.index.dotted(ast.Name("field"), scope_of(default)) == "dataclasses.field" else ""
    start = f"{field or spelling(job, 'dataclasses.field', default)}(default_factory="
    if default.args or default.keywords:
        job.edit.wrap(default, f"{start}lambda: ", ")")
    else:
        job.edit.replace(default, f"{start}{job.edit.code(default.func)})")


refused(
    _missing_arguments, _iterators, _loaders, _functions_with_instances, _convolutions, _random, _dataclass_defaults
)
refused(_pictures_of_figures)
refused(_methods)
