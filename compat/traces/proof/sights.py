"""What the old code hands to Lightning and to its metrics, and what its hooks return.

It only reads frames, so the run is the same with and without it. `tools/analysis/runs.py` explains the result.
"""

from __future__ import annotations

import inspect
import os
import re
import weakref
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import islice
from types import CodeType, FrameType
from typing import TYPE_CHECKING, Any

from .values import Json, described, kind_of, with_range

if TYPE_CHECKING:
    from compat.legacy.trainer.trainer import Trainer

_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
_LIBRARIES = re.compile(r"[/\\](torchmetrics|lightning[/\\]pytorch)[/\\]")
_METRICS = re.compile(r"[/\\](torchmetrics|legacy[/\\]metrics)[/\\]")
_HOOKS = re.compile(r"(training|validation|test|predict)_(step|step_end|epoch_end|end)|configure_optimizers")
_FIRST_STEPS = {"fit": "training_step", "validate": "validation_step", "test": "test_step"}
_PASSING_ON = ("from_argparse_args",)  # a call of it also counts as one of the constructor
_BUILT_BY = "_call_seen"  # on a metric, so that its clones have it too
_MOST_LOOKS = 200  # at one line
_MOST_KINDS = 64
_FARTHEST_CALLER = 30  # frames, as through Hydra's `instantiate`


class Sights:
    """A listener for `LineLog`. A value that cannot be described is passed over, and never stops the script."""

    def __init__(self, name_of: Callable[[str], str | None]) -> None:
        self._name_of = name_of
        self.listens_to = cache(self._is_watched)
        self._calls: list[Json] = []
        self._numbers: dict[Any, int] = {}  # of the calls, by their place and kind
        self._inputs: dict[int, dict[Any, Json]] = {}
        self._built: dict[int, tuple[weakref.ref[Any], int]] = {}
        self._returns: dict[Any, Json] = {}
        self._fits: list[Json] = []
        self._starting: tuple[Any, str, int] | None = None  # a Trainer, its method and the call, until the first batch
        self._looks: Counter[Any] = Counter()

    def as_json(self) -> Json:
        calls = [{**each, "inputs": list(self._inputs.get(n, {}).values())} for n, each in enumerate(self._calls)]
        return {"calls": calls, "fits": self._fits, "returns": list(self._returns.values())}

    def _is_watched(self, filename: str) -> bool:
        is_served = filename.startswith(os.path.join(_PACKAGE, "legacy", ""))
        return is_served or (bool(_LIBRARIES.search(filename)) and not self._name_of(filename))

    def library_called(self, frame: FrameType) -> None:
        name = frame.f_code.co_name
        if name[0] in "_<" and name != "__init__":
            return
        with suppress(Exception):
            if name in ("update", "forward"):
                self._metric_called(frame)
            elif (caller := self._caller_of(frame)) and self._is_due((caller.f_code, caller.f_lasti, frame.f_code)):
                self._note_call(frame, caller)

    def project_called(self, frame: FrameType) -> bool:
        name = frame.f_code.co_name
        if self._starting is not None and name == _FIRST_STEPS[self._starting[1]]:
            starting, self._starting = self._starting, None
            with suppress(Exception):
                self._note_fit(*starting)
        return bool(_HOOKS.fullmatch(name))

    def returned(self, frame: FrameType, value: Any) -> None:
        code = frame.f_code
        with suppress(Exception):
            if self._is_due((code, frame.f_lineno)):
                owner = next(kind for kind in type(frame.f_locals[code.co_varnames[0]]).__mro__ if _defines(kind, code))
                place = {"path": self._name_of(code.co_filename), "owner": owner.__name__, "method": code.co_name}
                seen = {**place, "line": frame.f_lineno, "value": self._described(value)}
                self._returns.setdefault((frame.f_lineno, kind_of(seen, with_numbers=False)), seen)

    def _is_due(self, place: Any) -> bool:
        self._looks[place] += 1
        return self._looks[place] <= _MOST_LOOKS

    def _described(self, value: Any) -> Json:
        return described(value, self._arguments_of)

    def _arguments_of(self, built: Any) -> Json:
        number = self._builder_of(built)
        return {} if number is None else self._calls[number]["arguments"]

    def _builder_of(self, built: Any) -> int | None:
        reference, number = self._built.get(id(built), (None, None))
        return number if reference is not None and reference() is built else None

    def _caller_of(self, frame: FrameType) -> FrameType | None:
        """The project's frame that this one serves, unless Lightning or a metric is only calling itself."""
        caller = frame.f_back
        for _ in range(_FARTHEST_CALLER):
            if caller is None or self._name_of(caller.f_code.co_filename):
                return caller
            if self.listens_to(caller.f_code.co_filename) and caller.f_code.co_name not in _PASSING_ON:
                return None
            caller = caller.f_back
        return None

    def _note_call(self, frame: FrameType, caller: FrameType) -> None:
        name, owner, given = _call_in(frame)
        is_built = name == "__init__"
        if is_built:
            name = next(kind for kind in type(owner).__mro__ if not self._is_projects(kind)).__name__
        arguments = {key: self._described(value) for key, value in given.items()}
        place = {
            "path": self._name_of(caller.f_code.co_filename),
            "line": caller.f_lineno,
            "span": _end_of_call(caller),
        }
        key = kind_of(place, with_numbers=True), name, kind_of(arguments, with_numbers=not name.startswith("log"))
        if key not in self._numbers:
            if sum(known[:2] == key[:2] for known in self._numbers) >= _MOST_KINDS:
                return
            self._numbers[key] = len(self._calls)
            self._calls.append({**place, "callee": name, "arguments": arguments})
        number, is_metric = self._numbers[key], _METRICS.search(frame.f_code.co_filename)
        if is_built:
            if self._builder_of(owner) is None:
                self._built[id(owner)] = weakref.ref(owner), number
            if is_metric:
                vars(owner).setdefault(_BUILT_BY, number)
        elif is_metric and owner is None:
            self._note_inputs(number, list(given.values()))
        elif name in _FIRST_STEPS and hasattr(owner, "optimizers"):
            self._starting = owner, name, number

    def _is_projects(self, kind: type) -> bool:
        with suppress(TypeError, OSError):
            return bool(self._name_of(inspect.getfile(kind)))
        return False

    def _metric_called(self, frame: FrameType) -> None:
        code, held = frame.f_code, frame.f_locals
        number = vars(held[code.co_varnames[0]]).get(_BUILT_BY) if code.co_argcount > 1 else None
        if number is not None and self._is_due(number):
            self._note_inputs(number, [held[name] for name in code.co_varnames[1 : code.co_argcount]])

    def _note_inputs(self, number: int, values: list[Any]) -> None:
        kinds, inputs = self._inputs.setdefault(number, {}), [self._described(value) for value in values[:2]]
        key = kind_of(inputs, with_numbers=False)
        earlier = kinds.get(key) or [None] * len(inputs)
        kinds[key] = [with_range(*each) for each in zip(inputs, values, earlier, strict=False)]

    def _note_fit(self, trainer: Trainer, method: str, call: int) -> None:
        loggers = getattr(trainer.logger, "_logger_iterable", [trainer.logger])
        lists = {
            "callbacks": trainer.callbacks,
            "loggers": [each for each in loggers if each is not None],
            "optimizers": trainer.optimizers or (),
            "frequencies": trainer.optimizer_frequencies or (),
            "schedulers": trainer.lr_schedulers or (),
        }
        fit = {"method": method, "call": call, "trainer": self._builder_of(trainer)}
        fit["module"] = self._described(trainer.get_model())
        self._fits.append(fit | {name: self._described(list(each)) for name, each in lists.items()})


def _call_in(frame: FrameType) -> tuple[str, Any, dict[str, Any]]:
    """The name of the function that has just been entered, its `self` if it has one, and the given arguments."""
    code, held = frame.f_code, frame.f_locals
    if "released" in code.co_freevars:  # a method of ours, with the parameters that it had in the release
        by_position = dict(zip(held["released"].names, held["positional"], strict=False))
        return held["method"].__name__, held["self"], by_position | held["named"]
    names, rest, keywords, _ = inspect.getargvalues(frame)
    owner = held[names.pop(0)] if names[:1] in (["self"], ["cls"]) else None
    defaults = _defaults_of(code, owner, frame.f_globals)
    given = {name: held[name] for name in names if name not in defaults or held[name] is not defaults[name]}
    given |= {str(position): each for position, each in enumerate(held[rest] if rest else (), len(names))}
    return code.co_name, owner, given | (held[keywords] if keywords else {})


def _defaults_of(code: CodeType, owner: Any, namespace: dict[str, Any]) -> dict[str, Any]:
    kinds = () if owner is None else (owner if isinstance(owner, type) else type(owner)).__mro__
    for holder in (*map(vars, kinds), namespace):
        if (function := _function_with(code, holder.get(code.co_name))) is not None:
            parameters = inspect.signature(function).parameters.values()
            return {each.name: each.default for each in parameters if each.default is not each.empty}
    return {}


def _function_with(code: CodeType, wrapped: Any) -> Any:
    def is_it(function: Any) -> bool:
        return getattr(function, "__code__", None) is code

    function = inspect.unwrap(wrapped, stop=is_it)
    return function if is_it(function) else None


def _defines(kind: type, code: CodeType) -> bool:
    """A recording puts its own wrapper of a hook on the module's class, whichever ancestor has the hook's text."""
    function = _function_with(code, vars(kind).get(code.co_name))
    return function is not None and function.__qualname__.endswith(f"{kind.__name__}.{code.co_name}")


def _end_of_call(caller: FrameType) -> list[int] | None:
    if not hasattr(caller.f_code, "co_positions"):
        return None
    _, line, _, column = next(islice(caller.f_code.co_positions(), caller.f_lasti // 2, None))
    return None if line is None or column is None else [line, column]
