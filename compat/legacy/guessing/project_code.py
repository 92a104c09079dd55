"""What the code that took part in a fit does: the module's, the callbacks', the data's and what they call."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from traceback import walk_stack
from types import CodeType, FunctionType, ModuleType
from typing import Any

from compat.core.values import is_metric_object
from compat.detection.aspects import Code
from compat.drift.callers import is_own_file
from compat.legacy.guessing.functions import Reading, read, tests_version
from compat.releases.hook_likeness import CALLBACK_HOOKS, MODULE_HOOKS

_FRAMEWORKS = ("torch", "lightning", "lightning_fabric", "lightning_utilities", "compat", "pytorch_lightning")
_METRICS = ("torchmetrics.", "pytorch_lightning.metrics.", "compat.legacy.metrics.")
_LOADER_METHODS = ("train_dataloader", "val_dataloader", "tng_dataloader")
# The loop's own steps, which every release calls in their place.
_STEP_HOOKS = frozenset({
    *("training_step", "training_step_end", "training_end", "optimizer_step", "optimizer_zero_grad", "backward"),
    *("toggle_optimizer", "untoggle_optimizer", "lr_scheduler_step", "configure_gradient_clipping"),
})  # fmt: skip
_STEP_METHODS = ("forward", "configure_optimizers", "__getitem__", "__iter__", "__call__", "get_lr", "step", "<lambda>")
_NOT_IN_A_FIT = ("test", "predict", "on_test", "on_predict", "on_save", "on_load", "teardown", "on_exception")
_MODULE_FIT_HOOKS = {name for name in MODULE_HOOKS if not name.startswith(_NOT_IN_A_FIT)}
_CALLBACK_FIT_HOOKS = {name for name in CALLBACK_HOOKS if not name.startswith(_NOT_IN_A_FIT)}
_OUTPUT_HOOKS = ("training_epoch_end", "on_train_epoch_end", "on_train_batch_end")
_DRAWING = re.compile("rand|sampl|normal|uniform|choice|shuffle|perm|dropout|bernoulli|multinomial|iter|[lL]oader")
_IN_EVAL_MODE = ("validation_", "on_validation_batch", "on_validation_epoch")

Methods = dict[str, list[FunctionType]]


def describe(module: Any, datamodule: Any, callbacks: list[Any], others: Iterable[Any]) -> Code:
    """Describe what the project's code does. `others` are the data sets, the optimizers and the schedulers."""
    own = _methods_of([module, datamodule])
    listening = _methods_of(callbacks)
    parts = _methods_of([*module.modules(), *others], installed=False)
    project = _Project(module, [own, listening, parts, _methods_of(_held_by([module, *callbacks]), installed=False)])

    hooks = {name: own[name] for name in own.keys() & _MODULE_FIT_HOOKS}
    hooks |= {f"Callback.{name}": listening[name] for name in listening.keys() & _CALLBACK_FIT_HOOKS}
    reached = {name: project.reach(functions) for name, functions in hooks.items()}
    requests = {name: project.reach(own[name]) for name in _LOADER_METHODS if name in own}
    acting = {name for name, functions in reached.items() if name in _STEP_HOOKS or project.acts(functions, name)}

    stepping = [function for name in _STEP_HOOKS & hooks.keys() for function in reached[name]]
    beside = project.reach([each for name in _STEP_METHODS for each in (*own.get(name, ()), *parts.get(name, ()))])
    making = [function for functions in requests.values() for function in functions]
    hook_words = _used(function for name in acting - _STEP_HOOKS for function in reached[name])
    hook_words -= {"outputs"}
    if any(_reads_outputs(each, name) for name in acting for each in hooks[name]):
        hook_words.add("outputs")
    script = list(_running_code())
    everything = project.reach(each for table in (own, listening, parts) for found in table.values() for each in found)
    codes = [*script, *(function.__code__ for function in everything)]
    return Code(
        hooks=frozenset(hooks),
        acting_hooks=frozenset(
            acting | {name for name, functions in requests.items() if project.acts(functions, name)}
        ),
        drawing_hooks=frozenset(name for name in hooks if name in acting or _may_draw(name, reached[name])),
        logging_hooks=frozenset(name for name, functions in reached.items() if _logs(functions)),
        returning_hooks=frozenset(name for name in hooks if any(_reading(each).returns_value for each in hooks[name])),
        words=frozenset(word for code in codes for word in read(code).words),
        step_words=frozenset(_used([*stepping, *beside, *making])),
        hook_words=frozenset(hook_words),
        may_skip_steps=_may_skip(own.get("training_step", []), project),
        builds_data_on_request=any(_reading(each).builds - project.methods.keys() for each in making),
        nests_constructors=_nests_constructors(module, own, project),
        asks_for_version=any(map(tests_version, {code.co_filename for code in codes})),
        metrics=frozenset(_metrics_in(module, everything)),
    )


class _Project:
    """A call is followed by its name, to each of the project's functions that has that name."""

    def __init__(self, module: Any, tables: list[Methods]) -> None:
        self.methods: Methods = {}
        for name, functions in (item for table in tables for item in table.items()):
            self.methods.setdefault(name, []).extend(functions)
        self._metrics = {path.rpartition(".")[2] for path, part in module.named_modules() if is_metric_object(part)}
        self._layers = {path.rpartition(".")[2] for path, _ in module.named_modules()}

    def reach(self, functions: Iterable[FunctionType]) -> list[FunctionType]:
        found = dict.fromkeys(functions)
        waiting = list(found)
        while waiting:
            function = waiting.pop()
            words = _reading(function).words - {"__init__"}
            called = [each for word in words for each in self.methods.get(word, ())]
            called += [each for value in _outer_values(function) for each in _functions_in(value, installed=False)]
            new = [each for each in dict.fromkeys(called) if each not in found]
            found.update(dict.fromkeys(new))
            waiting += new
        return list(found)

    def acts(self, functions: list[FunctionType], hook: str) -> bool:
        """Whether they may change the module, the Trainer or the data."""
        readings = [_reading(function) for function in functions]
        calls = [path for reading in readings for path in reading.calls]
        is_stateful = any(_reading(each).sets_attributes for each in self.reach(self.methods.get("forward", ())))
        if hook.removeprefix("Callback.").startswith(_IN_EVAL_MODE) and not is_stateful:  # so a layer only computes
            calls = [path for path in calls if path and path[-1] not in self._layers]
        unknown = (path for path in calls if not (path and path[-1] in self.methods) and self._metrics.isdisjoint(path))
        if any(map(_calls_outer_object, functions)):
            return True
        return any(reading.changes_state for reading in readings) or next(unknown, None) is not None


def _calls_outer_object(function: FunctionType) -> bool:
    """Whether it calls a method of a global or an enclosing variable, as in `scheduler.step()`.

    Modules do not count.
    """
    receivers = _reading(function).outer_receivers
    objects = (function.__globals__[name] for name in receivers if name in function.__globals__)
    is_enclosed = not receivers.isdisjoint(function.__code__.co_freevars)
    return is_enclosed or any(not isinstance(each, ModuleType | type) for each in objects)


def _reading(function: FunctionType) -> Reading:
    return read(function.__code__)


def _used(functions: Iterable[FunctionType]) -> set[str]:
    return {word for function in functions for word in _reading(function).used}


def _may_draw(hook: str, functions: list[FunctionType]) -> bool:
    """In eval mode a layer changes nothing, but it may still sample."""
    return "validation" in hook or any(_DRAWING.search(word) for each in functions for word in _reading(each).words)


def _logs(functions: list[FunctionType]) -> bool:
    return any(not _reading(each).called_names.isdisjoint({"log", "log_dict"}) for each in functions)


def _methods_of(owners: Iterable[Any], *, installed: bool = True) -> Methods:
    """`installed` takes in the code of libraries other than torch and Lightning."""
    owners = [owner for owner in owners if owner is not None]
    classes = dict.fromkeys(kind for owner in owners for kind in type(owner).__mro__)
    tables = [vars(kind) for kind in classes if kind.__module__.partition(".")[0] not in _FRAMEWORKS]
    found: Methods = {}
    for table in (*tables, *(getattr(owner, "__dict__", {}) for owner in owners)):
        for name, value in list(table.items()):
            for function in _functions_in(value, installed=installed):
                found.setdefault(name, []).append(function)
                if function.__name__ == "<lambda>" or name == "lr_lambdas":
                    found.setdefault("<lambda>", []).append(function)
    return found


def _held_by(owners: list[Any]) -> list[Any]:
    return [value for owner in owners for value in getattr(owner, "__dict__", {}).values()]


def _functions_in(value: Any, *, installed: bool) -> Iterator[FunctionType]:
    kind = type(value)  # `isinstance` would ask the object itself, which may be a proxy
    if issubclass(kind, staticmethod | classmethod) or inspect.ismethod(value):
        yield from _functions_in(value.__func__, installed=installed)
    elif issubclass(kind, property | partial):
        yield from _functions_in(value.fget if issubclass(kind, property) else value.func, installed=installed)
    elif kind is list and value and type(value[0]) is FunctionType:
        yield from (each for item in value for each in _functions_in(item, installed=installed))
    elif kind is FunctionType:
        function = inspect.unwrap(value)
        home = str(getattr(function, "__globals__", {}).get("__name__")).partition(".")[0]
        is_foreign = home in _FRAMEWORKS or home in sys.stdlib_module_names
        if type(function) is FunctionType and (
            is_own_file(function.__code__.co_filename) or (installed and not is_foreign)
        ):
            yield function


def _outer_values(function: FunctionType) -> Iterator[Any]:
    """What it names of its file and of the functions around it, and of the modules among those."""
    words = _reading(function).words
    values = [function.__globals__[word] for word in words if word in function.__globals__]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it is not bound yet
            values.append(cell.cell_contents)
    yield from values
    for module in (value for value in values if issubclass(type(value), ModuleType)):
        yield from (vars(module)[word] for word in words if word in vars(module))


def _running_code() -> Iterator[CodeType]:
    """The project's code that is on the stack, from the script down to its call of `fit`."""
    return (frame.f_code for frame, _ in walk_stack(sys._getframe()) if is_own_file(frame.f_code.co_filename))


def _reads_outputs(function: FunctionType, hook: str) -> bool:
    code, place = function.__code__, 3 if hook.startswith("Callback.") else 1
    has_outputs = hook.removeprefix("Callback.") in _OUTPUT_HOOKS and place < len(code.co_varnames)
    is_parameter = place < code.co_argcount + bool(code.co_flags & inspect.CO_VARARGS)
    return has_outputs and is_parameter and code.co_varnames[place] in read(code).used


def _may_skip(steps: list[FunctionType], project: _Project) -> bool:
    is_open_ended = any(_reading(step).falls_off_end for step in steps)
    return is_open_ended or any(_reading(each).returns_none for each in project.reach(steps))


def _nests_constructors(module: Any, own: Methods, project: _Project) -> bool:
    constructors = project.methods.get("__init__", [])
    saving = {each for each in constructors if "save_hyperparameters" in _reading(each).words}
    names = {kind.__name__ for kind in type(module).__mro__ if vars(kind).get("__init__") in saving}
    is_inherited = bool(names) and type(module).__init__ not in saving
    is_inner = any(each not in own.get("__init__", ()) for each in saving)
    return is_inherited or is_inner or len(names) > 1


def _metrics_in(module: Any, functions: list[FunctionType]) -> Iterator[str]:
    named = [value for function in functions for value in _outer_values(function)]
    for value in (*map(type, module.modules()), *named):
        if type(value) is FunctionType or issubclass(type(value), type):
            is_base = value.__name__ in ("Metric", "MetricCollection")
            if f"{value.__module__}.".startswith(_METRICS) and not is_base:
                yield value.__name__
