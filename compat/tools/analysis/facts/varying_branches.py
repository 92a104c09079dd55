"""Whether a step or a layer chooses, anew in each step, which parameters its result depends on."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator
from functools import cached_property

from compat.tools.analysis import Class, Function, Role
from compat.tools.analysis.dicts import written_entries
from compat.tools.analysis.syntax import (
    calls_in,
    is_on_self,
    is_set,
    last_name,
    literal,
    parameter_names,
    returns_of,
    text_of,
    texts_in,
    within,
    words_in,
)

_ANY_FLAG = ""  # among the varying arguments, this stands for a truth value that is passed by position
_OF_BATCH = "from the batch: "  # and this goes ahead of the name of one that is a part of the batch
_KINDS_OF_BATCH = ("task", "domain", "modal", "lang", "dataset", "source", "expert")
_COUNTERS = frozenset({
    *("global_step", "current_epoch", "batch_idx", "batch_nb", "total_batch_idx"),
    *("old_global_step", "old_current_epoch", "step_of_last_batch"),  # as `migrate` may have rewritten them
})  # fmt: skip
_COUNTING_PARAMETERS = frozenset({"step", "epoch", "iteration", "iter", "it", "n_iter", "num_updates"})
_CHANCE = ("random", "rand", "randint", "randrange", "randperm", "choice", "uniform", "bernoulli", "multinomial")
_FIXED = frozenset({"shape", "size", "dim", "ndim", "ndimension", "dtype", "device", "is_cuda", "isinstance", "type"})
_STAGES = frozenset({"train", "training", "fit", "val", "valid", "validation", "test"})
_HOLDERS = ("Module", "Parameter", "Sequential")


class Branches:
    """The choices of one method. A test varies by a counter, by chance, or by the values in the batch."""

    def __init__(self, cls: Class, function: Function) -> None:
        self._cls, self._function = cls, function
        names = parameter_names(function)
        self._batch = set(names[:1] if function.name == "training_step" else {"batch"}.intersection(names))
        self._data = self._batch if function.name == "training_step" else set(names)
        self._drawn = set(_COUNTING_PARAMETERS.intersection(names))
        self._from_batch: set[str] = set()
        self._has_varying_flags = False

    def vary(self, varying_arguments: Collection[str]) -> bool:
        """`varying_arguments` are the keywords under which the training step passes on what varies."""
        tests = [test for node in within(self._function, ast.AST) for test in self._tests(node)]
        if tests:
            self._drawn |= set(varying_arguments).intersection(parameter_names(self._function))
            self._from_batch = {each.removeprefix(_OF_BATCH) for each in varying_arguments}
            self._has_varying_flags = _ANY_FLAG in varying_arguments
            self._follow_assignments()
        return any(map(self._varies, tests))

    def varying_arguments(self) -> Iterator[str]:
        self._follow_assignments()
        for call in within(self._function, ast.Call):
            if "self" in words_in(call.func) and "log" not in ast.unparse(call.func):
                yield from (each.arg for each in call.keywords if each.arg and self._changes_by_itself(each.value))
                named = [(each.arg, each.value) for each in call.keywords] + [
                    (_name_of(each), each) for each in call.args
                ]
                yield from (f"{_OF_BATCH}{name}" for name, value in named if _root(value) in self._batch)
                flags: list[ast.expr] = [
                    each for each in call.args if isinstance(each, ast.Compare | ast.BoolOp | ast.IfExp)
                ]
                flags += [each for each in call.args if isinstance(each, ast.Name) and each.id in self._drawn_flags]
                yield from (_ANY_FLAG for each in flags if self._changes_by_itself(each))

    # What is chosen

    @cached_property
    def _assignments(self) -> list[tuple[ast.stmt, set[str], ast.expr]]:
        """Each statement that gives names a value or adds to theirs, with those names and the value."""
        found: list[tuple[ast.stmt, set[str], ast.expr]] = []
        for node in within(self._function, ast.stmt):
            match node:
                case ast.Assign(targets=targets, value=value):
                    found.append((node, {_root(part) for each in targets for part in _parts(each)}, value))
                case (
                    ast.AugAssign(target=target, value=value) | ast.AnnAssign(target=target, value=ast.expr() as value)
                ):
                    found.append((node, {_root(target)}, value))
                case ast.Expr(value=ast.Call(func=ast.Attribute(value=holder, attr="append" | "update")) as value):
                    found.append((node, {_root(holder)}, value))
        return found

    @cached_property
    def _results(self) -> set[str]:
        """The names from which its result, or a step's loss, is computed."""
        ends = [_loss_in(each.value) for each in returns_of(self._function) if each.value]
        ends += [call.args[0] for call in calls_in(self._function, "manual_backward") if call.args]
        names = {_root(each) for end in ends for each in within(end, ast.expr)}
        for _ in self._assignments:
            sources = [_loss_in(value) for _, targets, value in self._assignments if targets & names]
            more = {_root(each) for value in sources for each in within(value, ast.expr)} - names
            if not more:
                break
            names |= more
        return names - {"", "self"}

    def _tests(self, node: ast.AST) -> list[ast.expr]:
        """What decides, at this node, which parameters take part."""
        match node:
            case ast.If(test=test) | ast.While(test=test) if any(map(self._matters, (*node.body, *node.orelse))):
                return [test]
            case ast.IfExp(test=test) if self._is_result(node) and self._computes(node.body, node.orelse):
                return [test]
            case ast.For(iter=ast.Call(func=ast.Name(id="range")) as count) if self._changes_by_itself(count):
                return [count] if any(map(self._matters, node.body)) else []
            case ast.Subscript(value=parts, slice=key) if is_on_self(parts) and self._holds_parts(parts.attr):
                return [ast.UnaryOp(ast.UAdd(), key)]
            case ast.Call(func=ast.Name(id="getattr"), args=[_, key, *_]):
                return [ast.UnaryOp(ast.UAdd(), key)]
        return []

    def _is_result(self, node: ast.expr) -> bool:
        holders = [value for _, targets, value in self._assignments if targets & self._results]
        holders += [each.value for each in returns_of(self._function) if each.value]
        return any(node in within(each, ast.IfExp) for each in holders)

    def _computes(self, *values: ast.expr) -> bool:
        """One of them holds something that the other lacks, and that may come from parameters."""
        one, other = ({_root(each) for each in within(value, ast.expr)} & self._results for value in values)
        return any(map(self._uses_part, values)) or (self._cls.role is Role.MODULE and one != other)

    def _matters(self, statement: ast.stmt) -> bool:
        inside = within(statement, ast.stmt)
        leaves = any(isinstance(each, ast.Return | ast.Continue | ast.Break) for each in inside)
        if leaves and (self._results or self._function.name == "training_step"):
            return True
        for node, targets, value in self._assignments:
            if node in inside and targets & self._results:
                sources = {_root(each) for each in within(value, ast.expr)} & self._results
                if self._uses_part(value) or (self._cls.role is Role.MODULE and sources - targets - self._batch):
                    return True
        return False

    def _uses_part(self, node: ast.expr) -> bool:
        """It calls a layer, reads a parameter, or cuts one off."""
        called = [each.func for each in within(node, ast.Call)]
        local = {each.id for each in within(self._function, ast.Name) if is_set(each)}
        return any(
            _root(each).startswith("self") or isinstance(each, ast.Subscript) or last_name(each) in (*local, "detach")
            for each in called
        ) or any(is_on_self(each) and self._holds_parts(each.attr) for each in within(node, ast.Attribute))

    def _holds_parts(self, attribute: str) -> bool:
        values = [value for value, _ in self._cls.assignments(attribute) if value is not None]
        return any(word.startswith(_HOLDERS) for each in values for word in words_in(each))

    # What varies

    def _follow_assignments(self) -> None:
        for _ in range(2):  # in a loop, a name may be assigned from one that is assigned further down
            for _, targets, value in self._assignments:
                local = {each for each in targets if not each.startswith("self")}
                if self._changes_by_itself(value) and not self._uses_part(value):
                    self._drawn |= local
                elif self._depends_on_data(value):
                    self._data = self._data | local
                    if _root(value) in self._batch and not isinstance(value, ast.Call):
                        self._batch = self._batch | local

    @property
    def _drawn_flags(self) -> set[str]:
        tests = [targets for _, targets, value in self._assignments if isinstance(value, ast.Compare | ast.BoolOp)]
        return self._drawn.intersection(name for targets in tests for name in targets)

    def _varies(self, test: ast.expr) -> bool:
        match test:
            case ast.BoolOp(values=parts):
                return any(map(self._varies, parts))
            case ast.UnaryOp(op=ast.Not(), operand=inner):
                return self._varies(inner)
            case (
                ast.Compare(ops=[ast.Is() | ast.IsNot()], left=value)
                | ast.Compare(ops=[ast.In() | ast.NotIn()], left=ast.Constant(), comparators=[value])
            ):  # only a batch is taken to hold other things at times
                return _root(value) in self._batch or (self._has_varying_flags and _root(value) in self._data)
            case ast.Compare(left=ast.Call(func=ast.Name(id="len")), comparators=[length]) if literal(length) != 0:
                return False
            case ast.Name(id=name) if name not in self._drawn:
                values = [value for _, targets, value in self._assignments if targets == {name}]
                tests = [
                    each for each in values if isinstance(each, ast.Compare | ast.Call) and name not in words_in(each)
                ]
                return (
                    name in self._batch
                    or (name in self._data and self._has_varying_flags)
                    or any(map(self._varies, tests))
                )
        if texts_in(test) & _STAGES:
            return False
        return self._changes_by_itself(test) or (self._depends_on_data(test) and not self._is_setting(test))

    def _is_setting(self, test: ast.expr) -> bool:
        """It goes by bare parameters, as in `mode == "mean"`, and nothing suggests that a batch decides on those."""
        names = {each.id for each in within(test, ast.Name)} & self._data
        is_bare = not any(
            _root(each) in names or isinstance(each, ast.Call)
            for kind in (ast.Subscript, ast.Attribute, ast.Call)
            for each in within(test, kind)
        )
        is_given = names <= set(parameter_names(self._function)) - self._batch and names.isdisjoint(self._from_batch)
        return is_bare and is_given and not any(word in name.lower() for name in names for word in _KINDS_OF_BATCH)

    def _changes_by_itself(self, node: ast.AST) -> bool:
        if words_in(node) & _COUNTERS or calls_in(node, *_CHANCE):
            return True
        if any(each.id in self._drawn for each in within(node, ast.Name)):
            return True
        members = [each.attr for each in within(node, ast.Attribute) if is_on_self(each)]
        return bool(members) and (
            any(method in self._while_training for _, method in self._cls.assignments(*members))
            or any(
                words_in(each) & _COUNTERS or calls_in(each, *_CHANCE)
                for each in self._cls.definitions(*members)
                if each.name != "forward"
            )
        )

    @cached_property
    def _while_training(self) -> list[Function]:
        """The methods that may run between two steps. A layer's setters are called from outside."""
        names = {name for each in self._cls.family for name in each.methods}
        if self._cls.role is None:
            return list(
                self._cls.reached_from("forward", *(each for each in names if each.startswith(("set_", "update"))))
            )
        hooks = [name for name in names if name.startswith("on_") or name.endswith(("_step", "_end"))]
        return list(self._cls.reached_from(*hooks))

    def _depends_on_data(self, node: ast.AST) -> bool:
        """On the values of what the function is given, and not merely on their shapes or types."""
        if isinstance(node, ast.Name):
            return node.id in self._data
        return last_name(node) not in _FIXED and any(map(self._depends_on_data, ast.iter_child_nodes(node)))


def _root(node: ast.AST) -> str:
    """`a` of `a.b[c].d()`, and `self.a` of `self.a[b]`. Empty for anything else."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Starred | ast.Call):
        if is_on_self(node):
            return f"self.{node.attr}"
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _name_of(argument: ast.expr) -> str:
    """`task` of `task`, of `batch.task` and of `batch["task"]`."""
    return (text_of(argument.slice) or "") if isinstance(argument, ast.Subscript) else last_name(argument)


def _parts(target: ast.expr) -> list[ast.expr]:
    return [part for each in target.elts for part in _parts(each)] if isinstance(target, ast.Tuple) else [target]


def _loss_in(value: ast.expr) -> ast.expr:
    return next((entry.value for entry in written_entries(value) or () if entry.key == "loss"), value)
