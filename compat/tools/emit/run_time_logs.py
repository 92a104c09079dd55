"""A helper logs a returned dict at run time, where the text does not tell what the dict holds."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from compat.releases import Release
from compat.tools.analysis import Class, Function
from compat.tools.analysis.dicts import loose_content, possible_content
from compat.tools.analysis.facts.hooks import EPOCH_ENDS, require_own_log
from compat.tools.analysis.facts.metrics import EPOCH_LOGGER, STEP_LOGGER, may_be_no_numbers
from compat.tools.analysis.facts.optimizers import is_manual
from compat.tools.analysis.facts.returns import final_returns, gives_nothing
from compat.tools.analysis.syntax import CannotRewrite, is_nothing, quoted, returns_of, unused_name
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job, Rewriter


def is_kept_from_callbacks(release: Release, stage: str) -> bool:
    """Whether a checkpoint could not go by what that stage's epoch end returned."""
    return stage == "validation" and not release.returned_dicts_reach_callbacks


def log_epoch_output(job: Job, user: Function, stage: str, output: str) -> str:
    options = ", tell_callbacks=False" * is_kept_from_callbacks(job.release, stage)
    return f"{job.edit.helper(EPOCH_LOGGER, stock('returned_dicts'), user)}(self, {output}{options})"


@dataclass
class RunTimeLogs(Rewriter):
    cls: Class
    hook: Function  # a training step or an epoch end
    stage: str

    def require_same_meaning(self) -> None:
        """What neither this helper nor plain calls of `self.log` can carry over."""
        if self.hook.name in EPOCH_ENDS or self.stage != "training" or is_manual(self.cls):
            return
        for statement in final_returns(self.project, self.hook):
            content = loose_content(self.project, statement.value)
            if content and "loss" not in content.keys and not content.is_partial:
                raise CannotRewrite(
                    "This dict has no `loss`, which old and new Lightning both refuse. Add the loss", statement
                )

    def add(self, obstacle: CannotRewrite) -> None:
        """`obstacle` is why the calls could not be written out."""
        require_own_log(self.cls)
        is_epoch_end = self.hook.name in EPOCH_ENDS
        if self.release.rows_hold_the_bar or not (is_epoch_end or self.stage == "training"):
            raise CannotRewrite(
                "Lightning 2 no longer logs a returned dict, and `migrate` cannot tell what this one holds. Pass its "
                "numbers to self.log",
                obstacle.node,
            )
        for statement in returns_of(self.hook):
            value = statement.value
            if value is None or is_nothing(value) or gives_nothing(self.project, value):
                continue
            if is_epoch_end:
                leaving = ["return"] * (statement is not self.hook.body[-1])
                code, name = self.edit.code(value), unused_name("output", self.hook)
                keeping = self._keeping(name, value)
                logging = log_epoch_output(self.job, self.hook, self.stage, name if keeping else code)
                self.edit.instead(statement, *[f"{name} = {code}"] * bool(keeping), logging, *keeping, *leaving)
            else:
                self._in_training_step(statement, value)

    def _call(self, output: str) -> str:
        return f"{self.edit.helper(STEP_LOGGER, stock('returned_dicts'), self.hook)}(self, {output})"

    def _keeping(self, output: str, value: ast.expr) -> list[str]:
        """The line that shows callbacks those entries of `output` which they read, and which may be no numbers."""
        keys = may_be_no_numbers(self.project, possible_content(self.project, value))
        if not keys:
            return []
        helper = self.edit.helper("keep_for_callbacks", stock("returned_dicts"), self.hook)
        return [f"{helper}(self, {output}, {', '.join(map(quoted, keys))})"]

    def _in_training_step(self, statement: ast.Return, value: ast.expr) -> None:
        means = {each.key for each in possible_content(self.project, value)} & {"checkpoint_on", "early_stop_on"}
        if means and self.release.epoch_end_items == "nested":
            raise CannotRewrite(
                f"Callbacks got the epoch's mean of `{min(means)}`. Take it out of the dict, and pass it to self.log "
                "with on_step=False, on_epoch=True",
                statement,
            )
        if isinstance(value, ast.Name):
            self.edit.before(statement, self._call(value.id), *self._keeping(value.id, value))
        else:
            name = unused_name("output", self.hook)
            lines = f"{name} = {self.edit.code(value)}", self._call(name), *self._keeping(name, value), f"return {name}"
            self.edit.instead(statement, *lines)
