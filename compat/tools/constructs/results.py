"""`TrainResult` and `EvalResult` become calls of `self.log`, under the old names and with the old weights."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from compat.diagnostics import codes
from compat.releases import Release
from compat.tools.analysis import Function, Project, RawFinding
from compat.tools.analysis.dicts import written_entries
from compat.tools.analysis.facts.hooks import STAGES, epoch_end_names, require_own_log
from compat.tools.analysis.facts.results import CONSTRUCTORS, LOG_OPTIONS, MONITORS, epoch_ends_around
from compat.tools.analysis.syntax import (
    UNKNOWN,
    CannotRewrite,
    arguments_of,
    is_name,
    is_nothing,
    is_plain,
    is_set,
    last_name,
    literal,
    parameter_names,
    quoted,
    spreads,
    text_of,
    unused_name,
    uses_of,
    within,
)
from compat.tools.constructs import gathered_results, step_end
from compat.tools.editing.job import Job, Rewriter
from compat.tools.emit.log_calls import for_callbacks
from compat.tools.registry import Phase, finder, fixer

RULES = {"TrainResult": codes.TRAIN_RESULT, "EvalResult": codes.EVAL_RESULT, "Result": codes.TRAIN_RESULT}
_CARRIED_OVER = ("prog_bar", "logger", "enable_graph", "sync_dist", "sync_dist_group")


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for name, rule in RULES.items():
        yield from (RawFinding(rule, call.func, name) for call in project.lightning_calls(name))


def is_deferred(release: Release) -> bool:
    """Its `self.log` gave the logger the last batch's value, and so cannot say what an EvalResult said."""
    return release.logs_last_evaluation_batch


@fixer(Phase.PREPARE, after=[step_end.rewrite])
def rewrite(job: Job) -> None:
    _rewrite_kinds(job, "TrainResult", *["EvalResult"] * (not is_deferred(job.release)))


@fixer(Phase.SPELL_OUT, after=[gathered_results.rewrite])
def rewrite_deferred(job: Job) -> None:
    if is_deferred(job.release):
        _rewrite_kinds(job, "EvalResult")


def _rewrite_kinds(job: Job, *kinds: str) -> None:
    for call in job.project.lightning_calls(*kinds):
        rule = RULES[job.project.lightning_name(call.func)]
        if rule is codes.EVAL_RESULT and epoch_ends_around(job.project, call):
            continue  # `gathered_results` takes it at the switch
        with job.attempt(rule, call):
            function = job.project.function_of(call)
            if function is None:
                raise CannotRewrite(
                    "Lightning 2 has no Result. Log its values with self.log in the step that returns it"
                )
            _Result(job, call, function, is_training=rule is codes.TRAIN_RESULT).rewrite()


@dataclass
class _Result(Rewriter):
    call: ast.Call
    function: Function
    is_training: bool

    def rewrite(self) -> None:
        edit, statement = self.edit, self.project.parent(self.call)
        given = arguments_of(self.call, CONSTRUCTORS["TrainResult" if self.is_training else "EvalResult"])
        given = {name: value for name, value in given.items() if not is_nothing(value)}
        stages = self._stages()
        if any(isinstance(literal(value), bool) for value in given.values()):
            raise CannotRewrite(
                "`checkpoint_on` or `early_stop_on` is True or False here, and Lightning 2 has nothing like it. "
                "Log the value with self.log, and give its name to the callback as `monitor`"
            )
        if "hiddens" in given or spreads(self.call) or self.is_training != ("minimize" in given):
            raise CannotRewrite(
                "Only a Result with a loss to minimize in training, and with none in evaluation, is rewritten. "
                "Use self.log for its values, and return the loss"
            )

        lines, loss = [], ""
        if "minimize" in given:
            loss = edit.code(given["minimize"])
            if not self._is_settled(given["minimize"]):
                lines.append(f"{(name := unused_name('loss', self.function))} = {loss}")
                loss = name
        if stages != {"test"}:
            lines += self._monitors({name: edit.code(value) for name, value in given.items()}, loss)

        if isinstance(statement, ast.Return):
            edit.instead(statement, *lines, *self._leaving(statement, loss))
        elif isinstance(statement, ast.Assign) and [type(each) for each in statement.targets] == [ast.Name]:
            edit.instead(statement, *lines)
            for use in self._uses(statement):
                self._rewrite_use(use, loss)
        else:
            raise CannotRewrite(
                "Lightning 2 has no Result, and this one is handed to other code. Use self.log in the step"
            )
        if not self.is_training:
            edit.drop_return_annotation(self.function)
        elif self.function.returns is not None and self.project.lightning_name(self.function.returns):
            edit.replace(self.function.returns, f"{edit.module_name('torch', self.function)}.Tensor")

    def _stages(self) -> set[str]:
        """Those whose step returns this Result as it is."""
        project, cls = self.project, self.project.class_of(self.call)
        if cls is None or cls not in project.modules:
            raise CannotRewrite(
                "Lightning 2 has no Result, and this one is built outside a module, where self.log is missing. "
                "Return the values, and log them in the module's step"
            )
        require_own_log(cls)
        uses = project.references(cls, self.function.name)
        if not all(map(project.is_returned, uses)):
            raise CannotRewrite(
                f"Lightning 2 has no Result, and other code works on the Result of `{self.function.name}`. Use "
                "self.log in each step"
            )
        names = {self.function.name, *(getattr(project.function_of(use), "name", "") for use in uses)}
        stages = {stage for stage in STAGES if f"{stage}_step" in names}
        if not stages or (stages == {"training"}) != self.is_training or any(name.endswith("_end") for name in names):
            raise CannotRewrite(
                "Lightning 2 has no Result, and no step returns this Result directly. Use self.log for its values"
            )
        if any(cls.definitions(*epoch_end_names(stage), f"{stage}_step_end") for stage in stages):
            raise CannotRewrite(
                "Lightning 2 has no Result, and an epoch end or a step end reads this one. "
                "Return a dict with the loss and what that hook needs, and log the values with self.log"
            )
        return stages

    def _is_settled(self, value: ast.expr) -> bool:
        """It is a name that still holds the same tensor where the Result is returned."""
        uses = uses_of(getattr(value, "id", ""), self.function)
        return bool(uses) and not any(is_set(use) and use.lineno > value.lineno for use in uses)

    def _monitors(self, given: dict[str, str], loss: str) -> list[str]:
        prefix = "" if self.is_training else self.release.evaluation_monitor_prefix
        when = "on_step=False, on_epoch=True, " * self.is_training
        if self.is_training:
            given = {
                name: value for name, value in ({"checkpoint_on": loss} | given).items() if not self._is_overruled(name)
            }
        return [
            f'self.log("{prefix}{name}", {given[name]}, {when}{for_callbacks(self.release)}, batch_size=1)'
            for name in MONITORS
            if name in given
        ]

    def _is_overruled(self, monitor: str) -> bool:
        """Validation sets that monitor too, and callbacks go by validation's."""
        project, cls = self.project, self.project.class_of(self.call)
        assert cls is not None
        setters = {
            project.class_of(each)
            for each in project.lightning_calls("EvalResult")
            if monitor in arguments_of(each, CONSTRUCTORS["EvalResult"])
            and getattr(project.function_of(each), "name", "") != "test_step"
        }
        is_overruled = not setters.isdisjoint(cls.lineage())
        if not is_overruled and setters.intersection(cls.descendants()) and not self.release.evaluation_monitor_prefix:
            raise CannotRewrite(f"A subclass sets `{monitor}` in validation too. Log the two under different names")
        return is_overruled

    def _uses(self, assignment: ast.Assign) -> list[ast.Name]:
        """Those of this Result, where the same name may hold another one in another branch."""
        name, block = last_name(assignment.targets[0]), self.project.block_of(assignment)
        everywhere = [use for use in uses_of(name, self.function) if use is not assignment.targets[0]]
        if not any(is_set(use) for use in everywhere):
            return everywhere
        if not isinstance(block[-1], ast.Return):
            raise CannotRewrite(
                f"Lightning 2 has no Result, and `{name}`, which holds one, is assigned more than once. Use self.log, "
                "and return the loss"
            )
        return [use for statement in block[block.index(assignment) + 1 :] for use in uses_of(name, statement)]

    def _rewrite_use(self, use: ast.Name, loss: str) -> None:
        parent, statement = self.project.parent(use), self.project.statement_of(use)
        call = self.project.parent(parent)
        if isinstance(parent, ast.Return):
            self.edit.instead(parent, *self._leaving(parent, loss))
        elif (
            last_name(parent) in ("log", "log_dict")
            and isinstance(call, ast.Call)
            and self.project.parent(call) is statement
        ):
            self.edit.instead(statement, *self._logs(call))
        elif is_set(parent) and isinstance(statement, ast.Assign) and self._can_be_set(last_name(parent), statement):
            given = {last_name(parent): self.edit.code(statement.value)}
            self.edit.instead(statement, *(self._monitors(given, loss) if last_name(parent) in MONITORS else []))
        else:
            raise CannotRewrite(
                "Lightning 2 has no Result, and only a Result's `log` and `log_dict` have a counterpart. Keep this "
                "value in a variable",
                use,
            )

    def _can_be_set(self, name: str, assignment: ast.Assign) -> bool:
        """An evaluation's monitor, or an entry that nothing read, since there is no epoch end."""
        if name in MONITORS:
            return not self.is_training and name not in arguments_of(self.call, CONSTRUCTORS["EvalResult"])
        return name not in ("", "minimize", "hiddens") and is_plain(assignment.value) and len(assignment.targets) == 1

    def _leaving(self, statement: ast.Return, loss: str) -> list[str]:
        return [f"return {loss}"] if loss else [] if statement is self.function.body[-1] else ["return"]

    def _logs(self, call: ast.Call) -> list[str]:
        edit, is_one = self.edit, last_name(call) == "log"
        leading = ("name", "value") if is_one else ("dictionary",)
        given = arguments_of(call, (*leading, *LOG_OPTIONS))
        logs_steps = is_one and self.is_training
        on_step = literal(given.get("on_step"), logs_steps)
        on_epoch = literal(given.get("on_epoch"), not logs_steps)
        is_known = set(leading) <= given.keys() <= {*leading, *LOG_OPTIONS, *_CARRIED_OVER}
        if not is_known or spreads(call) or len(call.args) > len(given) or UNKNOWN in (on_step, on_epoch):
            raise CannotRewrite(
                "An option of this call is computed, or is one that Lightning 2 lacks, such as `sync_dist_op`. "
                "Replace the Result with calls of self.log, which takes `reduce_fx` for that one",
                call,
            )
        if not (on_step or on_epoch):
            raise CannotRewrite("This value is logged neither for the step nor for the epoch. Remove it", call)

        def line(head: str, on_step: bool, on_epoch: bool) -> str:
            options = [f"{name}={edit.code(given[name])}" for name in _CARRIED_OVER if name in given]
            options += [f"on_step={on_step}"] * (on_step != self.is_training)
            options += [f"on_epoch={on_epoch}"] * (on_epoch == self.is_training)
            options += self._reduction(given.get("reduce_fx")) if on_epoch else []
            return f"self.{head}{''.join(f', {each}' for each in options)})"

        if not (on_step and on_epoch) or self.release.fork_names == ("{}_step", "{}_epoch"):
            return [
                line(f"{last_name(call)}({', '.join(edit.code(given[name]) for name in leading)}", on_step, on_epoch)
            ]
        lines = []
        for name, value in self._named_values(given):
            code = edit.code(value)
            if not is_plain(value):
                lines.append(f"{(held := unused_name('value', self.function))} = {code}")
                code = held
            for pattern, for_step in zip(self.release.fork_names, (True, False), strict=True):
                lines.append(line(f"log({quoted(pattern.format(name))}, {code}", for_step, not for_step))
        return lines

    def _named_values(self, given: dict[str, ast.expr]) -> list[tuple[str, ast.expr]]:
        if "name" in given:
            named = [(text_of(given["name"]), given["value"])]
        else:
            named = [(each.key, each.value) for each in written_entries(given["dictionary"]) or ()]
        if not named or not all(name for name, _ in named):
            raise CannotRewrite(
                "These values were named step_* and epoch_*, and Lightning 2 names them *_step and *_epoch. "
                "Write the names out here, or call self.log_dict and update the monitors that use them"
            )
        return [(name or "", value) for name, value in named]

    def _reduction(self, reducer: ast.expr | None) -> list[str]:
        name = "torch.mean" if reducer is None else self.project.dotted(reducer)
        if name in ("torch.max", "torch.min", "torch.sum"):
            return [f'reduce_fx="{name.removeprefix("torch.")}"']
        if name != "torch.mean":
            raise CannotRewrite(
                "Lightning 2's self.log reduces only by mean, sum, max or min. "
                "Keep the values in a list, and log what this function makes of them at the epoch's end",
                reducer,
            )
        weight = self.release.training_batch_weight if self.is_training else self.release.evaluation_batch_weight
        if weight != "length":
            return ["batch_size=1"] * (weight == "one")
        batch = next(iter(parameter_names(self.function)), None)
        if batch is None:
            raise CannotRewrite(
                "The epoch's mean was weighted by len(batch), and this method does not get the batch. "
                "Log the value in the step, with self.log(..., batch_size=len(batch))"
            )
        parts = [each.value for each in within(self.function, ast.Assign) if isinstance(each.targets[0], ast.Tuple)]
        parts += [each.value for each in within(self.function, ast.Subscript) if literal(each.slice) is not UNKNOWN]
        has_fixed_length = any(is_name(each, batch) for each in parts)
        return ["batch_size=1" if has_fixed_length else f"batch_size=len({batch})"]
