"""An `EvalResult` that an epoch end gets, or returns. A step's becomes a dict, and an epoch end's `self.log`."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function
from compat.tools.analysis.facts.hooks import require_own_log
from compat.tools.analysis.facts.results import CONSTRUCTORS, LOG_OPTIONS, MONITORS, epoch_ends_around
from compat.tools.analysis.syntax import (
    UNKNOWN,
    CannotRewrite,
    arguments_of,
    calls_in,
    is_name,
    is_nothing,
    is_on_self,
    is_set,
    last_name,
    literal,
    parameter_names,
    receiver_of,
    returns_of,
    spreads,
    unused_name,
    uses_of,
    within,
    words_in,
)
from compat.tools.constructs import first_self_log, step_end
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job, Rewriter
from compat.tools.emit.hooks import block
from compat.tools.emit.log_calls import for_callbacks
from compat.tools.registry import Phase, fixer

_OF_RESULTS = (
    *("get_batch_sizes", "track_batch_size", "rename_keys", "write_dict", "dp_reduce", "meta", "get_callback_metrics"),
    *(
        f"{verb}{span}_{place}_metrics"
        for verb in ("", "get_")
        for span in ("batch", "epoch")
        for place in ("log", "pbar")
    ),
)
_BY_HAND = "Keep what the epoch end needs in a dict that the step returns, and use self.log there"


@fixer(Phase.SPELL_OUT, after=[first_self_log.keep_last_batch, step_end.rewrite_deferred])
def rewrite(job: Job) -> None:
    """Those of a class and of its relatives are rewritten together, since steps and epoch ends have to agree."""
    project = job.project
    waiting = {call: epoch_ends_around(project, call) for call in project.lightning_calls("EvalResult")}
    waiting = {call: hooks for call, hooks in waiting.items() if hooks}
    while waiting:
        first = next(iter(waiting))
        cls = project.class_of(first)
        assert cls is not None
        calls = {call: waiting.pop(call) for call in list(waiting) if project.class_of(call) in cls.family}
        with job.attempt(codes.EVAL_RESULT, first):
            require_own_log(cls)
            _Gathering(job, cls, calls).rewrite()


@dataclass
class _Gathering(Rewriter):
    cls: Class
    calls: dict[ast.Call, list[Function]]  # each with the epoch ends that get it, or return it

    def rewrite(self) -> None:
        of_steps, built = {}, set()
        for call, hooks in self.calls.items():
            function = self.project.function_of(call)
            assert function is not None
            if any(function in self.cls.reached_from(hook.name) for hook in hooks):
                built.add(self._log_result(call, function, hooks))
            else:
                of_steps[call] = function
        readers = list(dict.fromkeys(hook for call in of_steps for hook in self.calls[call]))
        functions = list(dict.fromkeys(each for hook in readers for each in self.cls.reached_from(hook.name)))
        for use in (each for function in functions for each in within(function, ast.Attribute)):
            if use.attr in _OF_RESULTS and not is_on_self(use) and not self.project.dotted(use):
                raise CannotRewrite(f"Lightning 2 has no Result, and so no `{use.attr}`. {_BY_HAND}", use)
        returns = [each for function in functions for each in self._returns_of_gathered(function, readers)]
        logs = [call for each in functions for call in calls_in(each, "log", "log_dict") if self._is_on_result(call)]
        logs = [call for call in logs if last_name(receiver_of(call)) not in built]
        for call, function in of_steps.items():
            (self._keep_logs if returns or logs else self._make_dict)(call, function)
        for call in logs:
            self._require_epoch_value(call)
        for statement in returns:
            self._log_gathered(statement, readers)
        for hook in readers:
            if uses_of(outputs := next(iter(parameter_names(hook)), ""), hook):
                self.edit.prepend(
                    hook, f"{outputs} = {self.edit.helper('gathered', stock('results'), hook)}({outputs})"
                )

    def _is_on_result(self, log: ast.Call) -> bool:
        """As opposed to `self.log`, `torch.log` or a tensor's `log()`."""
        receiver = receiver_of(log)
        is_local = isinstance(receiver, ast.Name | ast.Subscript) and self.project.meaning(receiver) is None
        return is_local and len(log.args) + len(log.keywords) > (last_name(log) == "log")

    def _returns_of_gathered(self, function: Function, hooks: list[Function]) -> list[ast.Return]:
        """Those by which an epoch end returns the Result that it got, or that of one loader."""
        is_last = function in hooks or all(
            map(self.project.is_returned, self.project.references(self.cls, function.name))
        )
        given = set(parameter_names(function)[:1]) if is_last else set()
        bound = [(each.value, each.targets[0]) for each in within(function, ast.Assign)]
        for source, target in (*bound, *((each.iter, each.target) for each in within(function, ast.For))):
            is_first = isinstance(source, ast.Subscript) and isinstance(literal(source.slice), int)
            source = source.value if isinstance(source, ast.Subscript) and is_first else source
            given |= {last_name(target)} if isinstance(source, ast.Name) and source.id in given else set()
        found = [x for x in returns_of(function) if x.value and last_name(getattr(x.value, "value", x.value)) in given]
        return [
            each
            for each in found
            if isinstance(each.value, ast.Name) or literal(getattr(each.value, "slice", None)) == 0
        ]

    def _uses(self, call: ast.Call, function: Function) -> tuple[str, list[ast.Call]]:
        """The Result's name, and the calls of its `log` and `log_dict`."""
        statement = self.project.parent(call)
        if isinstance(statement, ast.Return):
            return "", []
        if not (isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)) or spreads(call):
            raise CannotRewrite(f"Lightning 2 has no Result, and this one is handed to other code. {_BY_HAND}", call)
        name = statement.targets[0].id
        if sum(map(is_set, uses_of(name, function))) > 1:
            raise CannotRewrite(
                f"Lightning 2 has no Result, and `{name}`, which holds one, is assigned more than once. {_BY_HAND}",
                call,
            )
        return name, self._logs_of(name, function)

    def _logs_of(self, name: str, function: Function) -> list[ast.Call]:
        calls = [each for each in within(function, ast.Call) if is_name(receiver_of(each), name)]
        for each in calls:
            is_log = last_name(each) in ("log", "log_dict") and isinstance(self.project.parent(each), ast.Expr)
            if not is_log or spreads(each) or UNKNOWN in self._levels(each) or "sync_dist" in self._given(each):
                raise CannotRewrite(f"This call has no counterpart in Lightning 2. {_BY_HAND}", each)
        return calls

    def _given(self, log: ast.Call) -> dict[str, ast.expr]:
        return arguments_of(log, (*(("name", "value") if last_name(log) == "log" else ("dictionary",)), *LOG_OPTIONS))

    def _levels(self, log: ast.Call) -> tuple[object, object]:
        given = self._given(log)
        return literal(given.get("on_step"), False), literal(given.get("on_epoch"), True)

    def _self_log(self, log: ast.Call, value: str = "", levels: str = "") -> str:
        given = {name: self.edit.code(each) for name, each in self._given(log).items()}
        head = [given["name"], value or given["value"]] if "name" in given else [given["dictionary"]]
        options = [f"{name}={given[name]}" for name in ("prog_bar", "logger") if name in given]
        return f"self.{last_name(log)}({', '.join([*head, *options])}{levels})"

    def _monitors(self, values: dict[str, str], hooks: list[Function]) -> list[str]:
        prefix, options = self.release.evaluation_monitor_prefix, for_callbacks(self.release)
        is_heard = any(hook.name.startswith("validation") for hook in hooks)
        return [f'self.log("{prefix}{x}", {values[x]}, {options})' for x in MONITORS if x in values and is_heard]

    def _constructor_values(self, call: ast.Call) -> dict[str, str]:
        given = arguments_of(call, CONSTRUCTORS["EvalResult"])
        return {name: self.edit.code(value) for name, value in given.items() if not is_nothing(value)}

    def _require_epoch_value(self, log: ast.Call) -> None:
        if self._levels(log) != (False, True) or spreads(log) or "sync_dist" in self._given(log):
            raise CannotRewrite(
                "Lightning 2 has no Result, and `migrate` rewrites this one only if each value is logged for the "
                f"epoch alone, without `sync_dist`. {_BY_HAND}",
                log,
            )

    def _keep_logs(self, call: ast.Call, function: Function) -> None:
        """The epoch end goes on with this Result, so a small class keeps each value's options."""
        for log in self._uses(call, function)[1]:
            self._require_epoch_value(log)
        entries = ", ".join(f"{key}={code}" for key, code in self._constructor_values(call).items())
        self.edit.replace(call, f"{self.edit.helper('StepResult', stock('results'), call)}({entries})")
        self._drop_annotations(function)

    def _drop_annotations(self, function: Function) -> None:
        if function.returns is not None and "EvalResult" in words_in(function.returns):
            self.edit.replace(function.returns, "dict")

    def _make_dict(self, call: ast.Call, function: Function) -> None:
        """A step's Result only carried its values to the epoch end, but for those that were logged on step."""
        name, logs = self._uses(call, function)
        entries = ", ".join(f"{key}={code}" for key, code in self._constructor_values(call).items())
        self.edit.replace(call, f"{self.edit.lightning_name('utilities.AttributeDict', call)}({entries})")
        for log in logs:
            given, (on_step, on_epoch) = self._given(log), self._levels(log)
            if on_step and on_epoch:
                raise CannotRewrite(
                    "This value is logged for both the step and the epoch, so the epoch-end hook got it under other "
                    f"names. {_BY_HAND}",
                    log,
                )
            code = {key: self.edit.code(each) for key, each in given.items()}
            item = f"{name}[{code.get('name')}]"
            line = f"{item} = {code['value']}" if "name" in given else f"{name}.update({code['dictionary']})"
            for_step = [self._self_log(log, item, ", on_step=True, on_epoch=False")] * bool(on_step)
            self.edit.instead(self.project.statement_of(log), line, *for_step)
        self._drop_annotations(function)

    def _log_result(self, call: ast.Call, function: Function, hooks: list[Function]) -> str:
        """Returns the name that it had."""
        name, logs = self._uses(call, function)
        statement = self.project.statement_of(call)
        lines = self._monitors(self._constructor_values(call), hooks)
        leaving = ["return"] * (isinstance(statement, ast.Return) and statement is not function.body[-1])
        self.edit.instead(statement, *lines, *leaving)
        self._log_entries(name, function, logs, hooks, {use for use in uses_of(name, statement) if name})
        return name

    def _log_entries(
        self, name: str, function: Function, logs: list[ast.Call], hooks: list[Function], known: set[ast.Name]
    ) -> None:
        for log in logs:
            if self._levels(log)[0]:
                raise CannotRewrite(
                    f"This call logs with on_step=True in an epoch-end hook, which Lightning 2 refuses. {_BY_HAND}", log
                )
            self.edit.instead(self.project.statement_of(log), *[self._self_log(log)] * bool(self._levels(log)[1]))
            known |= set(uses_of(name, log.func))
        for use in (each for each in uses_of(name, function) if each not in known):
            parent, statement = self.project.parent(use), self.project.statement_of(use)
            if isinstance(parent, ast.Return):
                self.edit.instead(parent, *["return"] * (parent is not function.body[-1]))
            elif is_set(parent) and last_name(parent) in MONITORS and isinstance(statement, ast.Assign):
                self.edit.instead(
                    statement, *self._monitors({last_name(parent): self.edit.code(statement.value)}, hooks)
                )
            else:
                raise CannotRewrite(
                    "Lightning 2 has no Result, and `migrate` rewrites only its `log`, `log_dict`, `checkpoint_on` "
                    f"and `early_stop_on`. {_BY_HAND}",
                    use,
                )
        self.edit.drop_return_annotation(function)

    def _log_gathered(self, end: ast.Return, hooks: list[Function]) -> None:
        """The epoch end returned what it got, once it had reduced the entries."""
        function = self.project.function_of(end)
        assert function is not None
        assert end.value is not None
        result = self.edit.code(end.value)
        steps = self.cls.definitions("validation_step", "test_step")
        if result in parameter_names(function) and any(len(parameter_names(step)) > 2 for step in steps):
            raise CannotRewrite(
                f"Lightning 2 has no Result, and this may return a Result for each of several loaders. {_BY_HAND}", end
            )
        name, value, options = (unused_name(each, function) for each in ("name", "value", "options"))
        lines = [
            block(f"for {name}, {value}, {options} in {result}.logged()", f"self.log({name}, {value}, **{options})")
        ]
        mentioned = {word for call in self.calls for word in self._constructor_values(call)}
        mentioned |= {each.attr for each in self.cls.nodes(ast.Attribute) if is_set(each)}
        for monitor in mentioned.intersection(MONITORS):
            logs = self._monitors({monitor: f"{result}.{monitor}"}, hooks)
            lines += [block(f'if "{monitor}" in {result}', *logs)] * bool(logs)
        self.edit.instead(end, *sorted(lines), *["return"] * (end is not function.body[-1]))
        self.edit.drop_return_annotation(function)
