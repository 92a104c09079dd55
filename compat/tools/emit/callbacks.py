"""The callbacks that the old Trainer's arguments, or its defaults, stood for."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from compat.releases.behaviour.early_stopping import DEFAULT_STOP_PATIENCE
from compat.releases.behaviour.monitors import looks_maximised
from compat.tools.analysis import Role, role_of
from compat.tools.analysis.classes import PROGRESS_BARS
from compat.tools.analysis.facts.callback_lists import holds
from compat.tools.analysis.facts.early_stopping import require_same_epoch
from compat.tools.analysis.facts.flags import may_be_none
from compat.tools.analysis.facts.monitors import uses_best_checkpoint
from compat.tools.analysis.facts.resumes import RESUME, fits_before, loads_resumed_file
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, is_nothing, literal, within
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job, Rewriter
from compat.tools.emit.callback_options import callback_options_code
from compat.tools.emit.default_monitors import Default, default_checkpoint, default_stop
from compat.tools.emit.monitor_classes import monitor_classes
from compat.tools.emit.resuming import resume_arguments, resume_callbacks
from compat.tools.emit.templates import bracketed

_BARS = (*PROGRESS_BARS, "ProgressBarBase")
_SAVERS = ("ModelCheckpoint", "Checkpoint")
_OPTIONS = (
    *("checkpoint_callback", "weights_save_path", "early_stop_callback", "progress_bar_refresh_rate"),
    *("process_position", "weights_summary"),
)
_TESTS_RESUMED_FILE = (
    "After a resumed fit, `test` still runs on the weights that the fit resumed from, and not on the trained ones. "
    "If that was not meant, remove `in_tests=True`."
)
_SWITCHES = ("enable_checkpointing", "enable_progress_bar", "enable_model_summary")


@dataclass
class Callbacks(Rewriter):
    """Each method adds to `entries`, and returns the Trainer's arguments that go with them.

    Where only a run can tell which callbacks are needed, they add nothing, and `argument` hands their options to a
    function that decides then.
    """

    trainer: Trainer
    entries: list[str] = field(default_factory=list)

    def add(self, name: str, arguments: str) -> None:
        self.entries.append(f"{self.edit.lightning_name(f'callbacks.{name}', self.trainer.call)}({arguments})")

    def _add_helper(self, name: str, code: str, arguments: str) -> None:
        self.entries.append(f"{self.edit.helper(name, code, self.trainer.call)}({arguments})")

    def _add_default(self, default: Default) -> None:
        if default.is_stock:
            self.add(default.name, ", ".join(default.arguments))
        else:
            self._add_helper(default.name, monitor_classes(self.project), ", ".join(default.arguments))

    def _holds(self, *kinds: str) -> bool | None:
        return holds(self.project, self.trainer.given("callbacks"), *kinds)

    @cached_property
    def _is_left_to_run_time(self) -> bool:
        trainer, release = self.trainer, self.release
        if any(trainer.given(name) is not None for name in _SWITCHES):  # these releases had no default to add
            return False
        saver, is_listed = trainer.value("checkpoint_callback"), self._holds(*_SAVERS)
        is_added = saver is True and bool(self._default_checkpoint.arguments or not self._default_checkpoint.is_stock)
        is_added = is_added and not trainer.only_tests
        depends_on_list = is_added if release.default_checkpoint_yields else saver in (False, None)
        has_bar = trainer.value("progress_bar_refresh_rate") == 0 or bool(self._bar_options())
        return (
            (saver is UNKNOWN and not self._is_switch and not self._is_plain("checkpoint_callback"))
            or (trainer.value("early_stop_callback") is UNKNOWN and not self._is_plain("early_stop_callback"))
            or (is_listed is None and depends_on_list)
            or (has_bar and self._holds(*_BARS) is None)
        )

    @property
    def _is_switch(self) -> bool:
        """`checkpoint_callback` says only whether to save, and Lightning 2's default does as the release's."""
        return self.release.given_checkpoint_callback != "used" and not self.release.implied_monitors

    def _is_plain(self, name: str) -> bool:
        """The argument is a callback, None or False, and never True."""
        given = self.trainer.arguments[name]
        values = self.project.values_of(given)
        built = [x for x in values if isinstance(x, ast.Call) and role_of(self.project.instance_of(x)) is Role.CALLBACK]
        absent = [each for each in values if literal(each) in (None, False)]
        return len(built) + len(absent) == len(values) and not (absent and within(given, ast.Call))

    def _add_given(self, given: ast.expr) -> bool:
        """True if it may also be None or False."""
        may_be_absent = any(literal(each) in (None, False) for each in self.project.values_of(given))
        code = self.edit.code(given)
        self.entries.append(f"*filter(None, [{code}])" if may_be_absent else code)
        return may_be_absent

    @cached_property
    def _default_checkpoint(self) -> Default:
        folder = self.trainer.given("weights_save_path")
        return default_checkpoint(
            self.job, self.trainer, None if folder is None or is_nothing(folder) else self.edit.code(folder)
        )

    def checkpoint(self) -> list[str]:
        trainer, is_listed = self.trainer, self._holds(*_SAVERS)
        value, given = trainer.value("checkpoint_callback"), trainer.given("checkpoint_callback")
        if self._is_left_to_run_time or trainer.given("enable_checkpointing") is not None:
            return []
        if value is UNKNOWN and given is not None:
            if self._is_switch:
                return [f"enable_checkpointing=bool({self.edit.code(given)})"] * (not is_listed)
            is_optional = self._add_given(given)
            return [f"enable_checkpointing=bool({self.edit.code(given)})"] * (is_optional and not is_listed)
        if not value and (value is not None or given is not None or "val_loss" in self.release.implied_monitors):
            return ["enable_checkpointing=False"] * (not is_listed)
        if not (trainer.only_tests or (is_listed is not False and self.release.default_checkpoint_yields)):
            self._add_default_checkpoint()
        return []

    def _add_default_checkpoint(self) -> None:
        default, call = self._default_checkpoint, self.trainer.call
        if default.is_lost and uses_best_checkpoint(self.trainer):
            raise CannotRewrite(
                f"The default checkpoint was the best by `{default.monitor}`, which the module does not log for it. "
                "Log that metric with self.log, or pass a ModelCheckpoint of your own"
            )
        if default.is_lost:
            self.job.note(
                f"The default checkpoint watched `{default.monitor}`, which is not logged. It now keeps the last "
                "epoch. To keep the best epoch, log a metric and pass a ModelCheckpoint that monitors it.",
                call,
            )
        elif default.arguments or not default.is_stock:
            self._add_default(default)
            if default.monitor == "loss":
                self.job.note("The default checkpoint is still the epoch whose last batch had the lowest loss.", call)

    def early_stopping(self) -> list[str]:
        trainer = self.trainer
        value, given = trainer.value("early_stop_callback"), trainer.given("early_stop_callback")
        if value is UNKNOWN and given is not None and not self._is_left_to_run_time:
            self._add_given(given)
        elif value is not UNKNOWN and value and not trainer.only_tests:
            require_same_epoch(trainer, DEFAULT_STOP_PATIENCE)
            default = default_stop(self.job, trainer)
            if default.is_lost:
                raise CannotRewrite(
                    f"This Trainer stops early by `{default.monitor}`, which nothing logs. Log that metric with "
                    "self.log, or pass early_stop_callback=False"
                )
            if not self._is_left_to_run_time:
                self._add_default(default)
        return []

    def _bar_options(self) -> list[str]:
        rate, position = self.trainer.given("progress_bar_refresh_rate"), self.trainer.given("process_position")
        options = []
        if rate is not None and literal(rate) not in (1, None):
            code = self.edit.code(rate)
            code = f"1 if {code} is None else {code}" if may_be_none(self.project, rate) else code
            options.append(f"refresh_rate={code}")
        if position is not None and literal(position) != 0:
            options.append(f"process_position={self.edit.code(position)}")
        return options

    def progress_bar(self) -> list[str]:
        trainer = self.trainer
        if self._is_left_to_run_time or self._holds(*_BARS) is not False:
            return []  # a bar of its own went by its own arguments
        if trainer.value("progress_bar_refresh_rate") == 0:
            return ["enable_progress_bar=False"] * (trainer.given("enable_progress_bar") is None)
        is_shown = trainer.given("enable_progress_bar") is None or trainer.value("enable_progress_bar") is True
        if is_shown and (options := self._bar_options()):
            self.add("TQDMProgressBar", ", ".join(options))
        return []

    def summary(self) -> list[str]:
        given, value = self.trainer.given("weights_summary"), self.trainer.value("weights_summary")
        if given is None or self._is_left_to_run_time or self.trainer.given("enable_model_summary") is not None:
            return []
        if value is UNKNOWN:
            return [f"enable_model_summary=bool({self.edit.code(given)})"]
        if value == "full":
            self.add("ModelSummary", "max_depth=-1")
        return ["enable_model_summary=False"] * (not value)

    def resuming(self) -> list[str]:
        """`resume_from_checkpoint` is still there only if it could not move to `fit`."""
        trainer, path = self.trainer, self.trainer.given(RESUME)
        if path is not None and not is_nothing(path):
            arguments = resume_arguments(self.project, self.edit.code(path), trainer.runs)
            self._add_helper("ResumeFrom", stock("resuming"), arguments)
            if any(loads_resumed_file(self.project, run) and fits_before(self.project, run) for run in trainer.runs):
                self.job.note(_TESTS_RESUMED_FILE, path)
        for name, arguments in resume_callbacks(self.job, trainer, trainer.call):
            self._add_helper(name, stock("resuming"), arguments)
        return []

    def argument(self) -> list[str] | None:
        """`callbacks` with the new entries, or None if it stays as it is."""
        trainer, edit = self.trainer, self.edit
        if not self._is_left_to_run_time:
            return [self._list()] if self.entries else None
        given = {name: trainer.given(name) for name in (*_OPTIONS, *["callbacks"] * (not self.entries))}
        options = [f"{name}={edit.code(value)}" for name, value in given.items() if value is not None]
        code = callback_options_code(self.job, trainer.call, is_written=True)
        function = edit.helper("callback_options", code, trainer.call)
        return [f"**{function}({', '.join([self._list(), *options] if self.entries else options)})"]

    def _list(self) -> str:
        """The new entries come first, since a test goes by the first checkpoint callback."""
        listed, edit = self.trainer.given("callbacks"), self.edit
        entries = list(self.entries)
        if isinstance(listed, ast.List):
            own = [
                f"*{edit.code(each.value)}" if isinstance(each, ast.Starred) else edit.code(each)
                for each in listed.elts
            ]
            entries += [code for code in own if code not in entries]
        elif listed is not None and literal(listed) is not None:
            values, code = self.project.values_of(listed), edit.operand(listed)
            is_list = all(isinstance(each, ast.List | ast.ListComp) for each in values)
            is_one = all(role_of(self.project.instance_of(each)) is Role.CALLBACK for each in values)
            entries.append(code if is_one else f"*{code}" if is_list else f"*({code} or [])")
        return "callbacks=" + bracketed("[]", entries, is_packed=False)


def explicit_mode(job: Job, given: Mapping[str, ast.expr], monitor: object, *, by_part: bool) -> str | None:
    """The `mode` that the release told from a part of `monitor`, or from all of it. None if none is needed."""
    mode = job.project.constant(given.get("mode"), "auto")
    if mode in (UNKNOWN, "min", "max") or not job.release.monitors_guess_mode:
        return None
    if not isinstance(monitor, str):
        return f'"max" if "acc" {"in" if by_part else "=="} {job.edit.operand(given["monitor"])} else "min"'
    if looks_maximised(monitor) if by_part else monitor == "acc":
        return '"max"'
    if "acc" in monitor:
        message = f'Early stopping minimised `{monitor}`, and still does. Pass mode="max" if that was not meant.'
        job.note(message, given["monitor"])
    return '"min"' if "mode" in given or "acc" in monitor else None


def schedule_from_zero(job: Job, schedule: ast.expr) -> str:
    first, value = job.release.first_accumulation_epoch, job.project.constant(schedule)
    if job.release.first_epoch:
        raise CannotRewrite(
            f"Lightning {job.release.version} counted this schedule's epochs from 1, and Lightning 2 counts from 0. "
            "Take 1 off each key, and use --force-switch"
        )
    if not first:
        return job.edit.code(schedule)
    if isinstance(value, dict):
        return repr({epoch - first: factor for epoch, factor in value.items()})
    return f"{{epoch - {first}: factor for epoch, factor in {job.edit.operand(schedule)}.items()}}"
