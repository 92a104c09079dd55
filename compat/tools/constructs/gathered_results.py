"""An `EvalResult` that an epoch end gets, or returns. A step's becomes a dict, and an epoch end's `self.log`."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function
from compat.tools.analysis.facts.hooks import require_own_log
from compat.tools.analysis.facts.results import CONSTRUCTORS, LOG_OPTIONS, MONITORS, epoch_ends_around
from compat.tools.analysis.facts.returns import final_returns
from compat.tools.analysis.syntax import (
    UNKNOWN,
    CannotRewrite,
    arguments_of,
    is_name,
    is_nothing,
    is_set,
    last_name,
    literal,
    parameter_names,
    quoted,
    receiver_of,
    returns_of,
    spreads,
    text_of,
    uses_of,
    within,
)
from compat.tools.constructs import first_self_log, step_end
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job, Rewriter
from compat.tools.emit.log_calls import for_callbacks
from compat.tools.registry import Phase, fixer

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
        readers: dict[Function, list[ast.Call]] = {}
        for call, hooks in self.calls.items():
            function = self.project.function_of(call)
            assert function is not None
            if any(function in self.cls.reached_from(hook.name) for hook in hooks):
                self._log_result(call, function, hooks)
            else:
                logs = self._make_dict(call, function)
                for hook in hooks:
                    readers.setdefault(hook, []).extend(logs)
        for hook, logs in readers.items():
            self._gather(hook, logs)

    def _uses(self, call: ast.Call, function: Function) -> tuple[str, list[ast.Call]]:
        """The Result's name, and the calls of its `log` and `log_dict`."""
        statement = self.project.parent(call)
        if isinstance(statement, ast.Return):
            return "", []
        if not (isinstance(statement, ast.Assign) and isinstance(statement.targets[0], ast.Name)) or spreads(call):
            raise CannotRewrite(f"This Result is handed to other code. {_BY_HAND}", call)
        name = statement.targets[0].id
        if sum(map(is_set, uses_of(name, function))) > 1:
            raise CannotRewrite(f"`{name}` is assigned more than once. {_BY_HAND}", call)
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

    def _make_dict(self, call: ast.Call, function: Function) -> list[ast.Call]:
        """A step's Result only carried its values to the epoch end, but for those that were logged on step."""
        name, logs = self._uses(call, function)
        entries = ", ".join(f"{key}={code}" for key, code in self._constructor_values(call).items())
        self.edit.replace(call, f"{self.edit.lightning_name('utilities.AttributeDict', call)}({entries})")
        for log in logs:
            given, (on_step, on_epoch) = self._given(log), self._levels(log)
            if on_step and on_epoch:
                raise CannotRewrite(f"The epoch end got this under other names. {_BY_HAND}", log)
            code = {key: self.edit.code(each) for key, each in given.items()}
            item = f"{name}[{code.get('name')}]"
            line = f"{item} = {code['value']}" if "name" in given else f"{name}.update({code['dictionary']})"
            for_step = [self._self_log(log, item, ", on_step=True, on_epoch=False")] * bool(on_step)
            self.edit.instead(self.project.statement_of(log), line, *for_step)
        self.edit.drop_return_annotation(function)
        return logs

    def _log_result(self, call: ast.Call, function: Function, hooks: list[Function]) -> None:
        name, logs = self._uses(call, function)
        statement = self.project.statement_of(call)
        lines = self._monitors(self._constructor_values(call), hooks)
        leaving = ["return"] * (isinstance(statement, ast.Return) and statement is not function.body[-1])
        self.edit.instead(statement, *lines, *leaving)
        self._log_entries(name, function, logs, hooks, {use for use in uses_of(name, statement) if name})

    def _log_entries(
        self, name: str, function: Function, logs: list[ast.Call], hooks: list[Function], known: set[ast.Name]
    ) -> None:
        for log in logs:
            if self._levels(log)[0]:
                raise CannotRewrite(f"An epoch end has no steps to log this on. {_BY_HAND}", log)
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
                    f"Only a Result's `log`, `log_dict` and monitors have a counterpart. {_BY_HAND}", use
                )
        self.edit.drop_return_annotation(function)

    def _gather(self, hook: Function, logs: list[ast.Call]) -> None:
        outputs = next(iter(parameter_names(hook)), "")
        if not uses_of(outputs, hook):
            return
        self.edit.prepend(hook, f"{outputs} = {self.edit.helper('gathered', stock('results'), hook)}({outputs})")
        for statement in final_returns(self.project, hook):
            function = self.project.function_of(statement)
            assert function is not None
            if isinstance(statement.value, ast.Name) and statement.value.id in parameter_names(function)[:1]:
                self._log_gathered(statement, statement.value.id, hook, function, logs)

    def _log_gathered(
        self, end: ast.Return, name: str, hook: Function, function: Function, logs: list[ast.Call]
    ) -> None:
        """The epoch end returned what it got, once it had reduced the entries."""
        keys = [text_of(self._given(log).get("name")) for log in logs if self._levels(log)[1]]
        if None in keys or len(returns_of(function)) > 1:
            raise CannotRewrite(f"What this Result holds cannot be told. {_BY_HAND}", end)
        own = self._logs_of(name, function)
        for log in own:
            self.edit.instead(self.project.statement_of(log), self._self_log(log))
        again = {text_of(self._given(log).get("name")) for log in own}
        monitors = {x for call in self.calls for x in self._constructor_values(call)}
        monitors |= {each.attr for each in within(function, ast.Attribute) if is_set(each)}
        lines = {
            key: self._self_log(log, f"{name}[{quoted(key)}]")
            for log in logs
            if self._levels(log)[1] and (key := text_of(self._given(log)["name"])) not in again
        }
        self.edit.instead(end, *lines.values(), *self._monitors({x: f"{name}.{x}" for x in monitors}, [hook]))
        self.edit.drop_return_annotation(function)
