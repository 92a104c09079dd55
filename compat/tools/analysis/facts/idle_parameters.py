"""Whether a parameter may get a gradient in some steps and none in later ones.

Lightning 2 leaves None in such a parameter's gradient, where the releases left zeros, so it stops moving.
"""

from __future__ import annotations

import ast
from functools import lru_cache

from compat.tools.analysis import Class, Function, Project
from compat.tools.analysis.facts.optimizers import freezes_parameters
from compat.tools.analysis.syntax import (
    calls_in,
    is_on_self,
    is_set,
    last_name,
    parameter_names,
    spreads,
    texts_in,
    within,
    words_in,
)

_COUNTERS = frozenset({"global_step", "current_epoch", "batch_idx", "batch_nb", "total_batch_idx"})
_COUNTERS |= {"old_global_step", "old_current_epoch", "step_of_last_batch"}  # as `migrate` may have rewritten them
_CHANCE = ("rand", "choice", "uniform", "bernoulli", "multinomial")
_SHAPES = frozenset({"shape", "size", "dim", "ndim", "ndimension", "dtype", "device", "is_cuda", "isinstance", "type"})
_BEFORE_TRAINING = ("on_fit_start", "on_train_start", "on_pretrain", "on_load", "on_test", "on_train_end")
_DROPS_LAYERS = ("Wav2Vec2", "Hubert", "WavLM", "Data2VecAudio")  # these models of `transformers` do so by default


def may_leave_parameters_idle(project: Project, cls: Class) -> bool:
    if _stands_still_on_zeros(cls):
        return False
    if _freezes_later(project, cls) or any(
        name.rpartition(".")[2].startswith(_DROPS_LAYERS) for name in project.imports
    ):
        return True
    functions = list(cls.reached_from("training_step"))
    passes_counters = any(_passes_counter(cls, each) for each in functions)
    return any(_Branches(cls, each, is_step=True).vary() for each in functions) or _has_varying_layer(
        project, passes_counters
    )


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
    if any(
        each.lightning_base.endswith("Finetuning") and "finetune_function" in each.methods for each in project.callbacks
    ):
        return any(freezes_parameters(hook) for _, hook in project.methods("finetune_function", of=project.callbacks))
    for owner in (cls, *project.callbacks):
        names = {
            name for each in owner.family for name in each.methods if name.startswith("on_") or name.endswith("_end")
        }
        hooks = [name for name in names if not name.startswith(_BEFORE_TRAINING)]
        if any(map(freezes_parameters, owner.reached_from("training_step", *hooks))):
            return True
    return False


def _passes_counter(cls: Class, function: Function) -> bool:
    """It hands a layer something that changes from step to step by itself."""
    names = _Branches(cls, function, is_step=False, trusts_arguments=True)
    calls = [each for each in within(function, ast.Call) if "log" not in ast.unparse(each.func)]
    values = [value for call in calls for value in (*call.args, *(each.value for each in call.keywords))]
    return any(words_in(value) & _COUNTERS or (_is_flag(value) and names.varies(value)) for value in values)


def _is_flag(node: ast.expr) -> bool:
    return isinstance(node, ast.Compare | ast.BoolOp | ast.IfExp)


@lru_cache(maxsize=2)
def _has_varying_layer(project: Project, gets_counters: bool) -> bool:
    layers = [each for each in project.classes if each.role is None and "forward" in each.methods]
    return any(
        _Branches(layer, function, is_step=False, has_varying_flags=gets_counters).vary()
        for layer in layers
        for function in layer.reached_from("forward")
    )


class _Branches:
    """The choices that a function makes. In a step, any may drop a term of the loss; in a layer, some skip a part."""

    def __init__(
        self,
        cls: Class,
        function: Function,
        *,
        is_step: bool,
        has_varying_flags: bool = False,
        trusts_arguments: bool = False,
    ) -> None:
        self._cls, self._function, self._is_step = cls, function, is_step
        self._has_varying_flags = has_varying_flags or function.name == "training_step"
        self._changing = set() if trusts_arguments else set(parameter_names(function)[: 1 if self._is_hook else None])
        self._drawn: set[str] = set()

    @property
    def _is_hook(self) -> bool:
        return self._function.name == "training_step"

    def vary(self) -> bool:
        choices = [test for node in ast.walk(self._function) for test in self._tests(node)]
        if choices:
            self._follow_assignments()
        return any(map(self.varies, choices))

    def _follow_assignments(self) -> None:
        for _ in range(2):  # a name may be assigned from one that is assigned further down, in a loop
            for node in ast.walk(self._function):
                source = getattr(node, "value" if isinstance(node, ast.Assign | ast.AugAssign) else "iter", None)
                if not isinstance(source, ast.expr):
                    continue
                targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target")]  # noqa: B009
                names = {name.id for each in targets for name in within(each, ast.Name) if is_set(name)}
                if self._changes_by_itself(source):
                    self._drawn |= names
                elif self._depends_on_data(source):
                    self._changing |= names

    def _tests(self, node: ast.AST) -> list[ast.expr]:
        """What decides, at this node, which parameters take part."""
        match node:
            case ast.If(test=test) | ast.While(test=test) if any(map(self._matters, (*node.body, *node.orelse))):
                return [test]
            case ast.IfExp(test=test) if self._is_step or self._uses_part(node.body) or self._uses_part(node.orelse):
                return [test]
            case ast.For(iter=count) if self._changes_by_itself(count) and any(map(self._uses_part, node.body)):
                return [count]
            case ast.Subscript(value=parts, slice=key) if is_on_self(parts) and self._holds_parts(parts.attr):
                return [ast.Compare(key, [ast.Eq()], [ast.Constant(0)])]
            case ast.Call(func=ast.Name(id="getattr"), args=[_, key, *_]):
                return [ast.Compare(key, [ast.Eq()], [ast.Constant(0)])]
        return []

    def _matters(self, statement: ast.stmt) -> bool:
        for node in ast.walk(statement):
            if isinstance(node, ast.Return | ast.Continue | ast.Break) or last_name(node) == "detach":
                return True
            if self._is_step and (isinstance(node, ast.Assign | ast.AugAssign) or last_name(node) == "append"):
                return not _looks_like_report(statement)
        return self._uses_part(statement) and not _looks_like_report(statement)

    def _uses_part(self, node: ast.AST) -> bool:
        """It calls a layer, or reads a parameter."""
        for each in ast.walk(node):
            if isinstance(each, ast.Call) and (is_on_self(each.func) or isinstance(each.func, ast.Subscript)):
                return True
            if isinstance(each, ast.Call) and isinstance(each.func, ast.Name) and self._is_local(each.func.id):
                return True
            if is_on_self(each) and self._holds_parts(each.attr):
                return True
        return False

    def _is_local(self, name: str) -> bool:
        return any(each.id == name and is_set(each) for each in within(self._function, ast.Name))

    def _holds_parts(self, attribute: str) -> bool:
        values = [value for value, _ in self._cls.assignments(attribute) if value is not None]
        return any(word.startswith(("Module", "Parameter", "Sequential")) for each in values for word in words_in(each))

    def varies(self, test: ast.expr) -> bool:
        match test:
            case ast.BoolOp(values=parts):
                return any(map(self.varies, parts))
            case ast.UnaryOp(op=ast.Not(), operand=inner):
                return self.varies(inner)
        if self._changes_by_itself(test):
            return True
        is_switch = isinstance(test, ast.Name) or (
            isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Is | ast.IsNot)
        )
        return self._depends_on_data(test) and (self._has_varying_flags or not is_switch)

    def _changes_by_itself(self, node: ast.expr) -> bool:
        words = words_in(node)
        if words & (_COUNTERS | self._drawn) or any(
            last_name(call).startswith(_CHANCE) and not last_name(call).startswith("randn")
            for call in within(node, ast.Call)
        ):
            return True
        settings = [each.attr for each in within(node, ast.Attribute) if is_on_self(each)]
        if any(method.name not in ("__init__", "setup") for _, method in self._cls.assignments(*settings)):
            return True
        return any(
            words_in(each) & _COUNTERS or _draws(each)
            for each in self._cls.definitions(*settings)
            if each.name != "forward"
        )

    def _depends_on_data(self, node: ast.AST) -> bool:
        """On the values of what the function is given, and not merely on their shapes or types."""
        if isinstance(node, ast.Name):
            return node.id in self._changing
        if last_name(node) in _SHAPES:
            return False
        return any(map(self._depends_on_data, ast.iter_child_nodes(node)))


def _draws(function: Function) -> bool:
    return bool(calls_in(function, "random", "rand", "randint", "choice"))


def _looks_like_report(statement: ast.stmt) -> bool:
    """It only serves a log or a picture."""
    text = ast.unparse(statement)
    return any(
        word in text for word in ("log(", "log_", "logger", "print(", "make_grid", "no_grad", "save")
    ) and not any("loss" in last_name(node).lower() and is_set(node) for node in ast.walk(statement))
