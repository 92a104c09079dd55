"""The calls of `self.log` that take the place of what an epoch end returned."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from compat.tools.analysis import Function
from compat.tools.analysis.dicts import DictContent, Entry, nested_keys
from compat.tools.analysis.facts.metrics import may_be_no_numbers, returned_names
from compat.tools.analysis.facts.origins import origins_of
from compat.tools.analysis.facts.returns import gives_nothing, looks_like_collection, looks_like_number
from compat.tools.analysis.syntax import CannotRewrite, last_name, quoted, same, texts_in, within
from compat.tools.editing.job import Rewriter
from compat.tools.emit.log_calls import LogCalls, log_calls_for
from compat.tools.emit.run_time_logs import is_kept_from_callbacks


@dataclass
class EpochEndLogCalls(Rewriter):
    hook: Function
    stage: str
    wanted: set[str]  # the names that something looks up

    def replace(self, statement: ast.Return, content: DictContent | None) -> None:
        project, value, release = self.project, statement.value, self.release
        function = project.function_of(statement) or self.hook
        leaving = [] if statement is function.body[-1] else ["return"]
        if value is None or gives_nothing(project, value):
            return
        if content is None:
            if not looks_like_number(project, value):
                raise CannotRewrite(
                    "What this returns cannot be told. Pass its `log`, `progress_bar` and monitors to self.log"
                )
            is_loss = release.early_callback_metrics == "flattened" and self.stage == "validation"
            code = self.edit.code(value)
            self.edit.instead(statement, f'self.log("val_loss", {code}, logger=False)' if is_loss else code, *leaving)
            return

        if is_kept_from_callbacks(release, self.stage) and "val_loss" in returned_names(project, value):
            raise CannotRewrite("self.log would show this `val_loss` to the checkpoints, which did not see it")
        lines, nested = log_calls_for(self.job, statement, content), nested_keys(project)
        # `trainer.test` prints and returns only what goes to the logger.
        unlogged = ", prog_bar=True" if release.evaluation_result_is_the_bar else ", logger=False"
        options = "" if self.stage == "test" else unlogged
        lines.log_nested(is_read_again=False, logs_the_bar=self.stage == "test")
        for key, entry in {each.key: each for each in content.entries if each.key and each.key not in nested}.items():
            if self._is_metric(key, entry.value) and not content.is_partial:
                lines.log_top_level(key, options)
            elif self._is_read_as_it_is(key, entry.value):
                lines.lines.append(f"self.trainer.callback_metrics[{quoted(key)}] = {lines.value(key)}")
            elif lines.holder is None and within(entry.value, ast.Call):
                lines.lines.append(lines.value(key))
        if any(each.is_spread and not self._is_nested_too(each.value, content) for each in content.entries):
            raise CannotRewrite("What this dict holds cannot be told. Pass its numbers to self.log")
        if content.is_partial and project.release.returned_dicts_reach_callbacks:
            lines.lines.append(self._open_line(lines, content, options))
        self.edit.instead(statement, *lines.lines, *leaving)

    def _is_nested_too(self, value: ast.expr, content: DictContent) -> bool:
        return any((entry := content.get(key)) and same(value, entry.value) for key in nested_keys(self.project))

    def _is_metric(self, key: str, value: ast.expr) -> bool:
        if self._is_collection(value) or not self.release.returned_dicts_reach_callbacks:
            return False
        return key in self.wanted or key.endswith(("loss", "acc")) or looks_like_number(self.project, value)

    def _is_collection(self, value: ast.expr) -> bool:
        kinds = ast.Dict | ast.DictComp | ast.List | ast.ListComp
        origins = origins_of(self.project, value)
        return looks_like_collection(self.project, value) or all(
            isinstance(each, kinds) or last_name(each) in ("dict", "cat") for each in origins
        )

    def _is_read_as_it_is(self, key: str, value: ast.expr) -> bool:
        """It is no number, so `self.log` refuses it, but other code takes it from `callback_metrics`."""
        return self._is_collection(value) and bool(may_be_no_numbers(self.project, [Entry(key, value)]))

    def _open_line(self, lines: LogCalls, content: DictContent, options: str) -> str:
        """Log the top-level entries of a dict whose keys are computed."""
        nested = nested_keys(self.project)
        for entry in content.entries:
            is_logged_too = entry.is_spread and self._is_nested_too(entry.value, content)
            if entry.key not in nested and not is_logged_too and not self._is_metric(entry.key or "", entry.value):
                raise CannotRewrite(
                    "Some keys of this dict are computed, and may not hold numbers. Pass those that do to self.log"
                )
        if set(nested) & texts_in(lines.function) - content.keys:
            raise CannotRewrite("This dict may have a `log` or `progress_bar`. Pass them to self.log_dict")
        if not content.keys.intersection(nested):
            return f"self.log_dict({lines.holder}{options})"
        taken = ", ".join(
            [*(quoted(key) for key in nested if key in content.keys), *(f"*{group.code}" for group in lines.groups)]
        )
        return (
            f"self.log_dict({{key: value for key, value in {lines.holder}.items() if key not in [{taken}]}}{options})"
        )
