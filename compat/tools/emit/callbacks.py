"""The callbacks that the old Trainer's arguments, or its defaults, stood for."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field

from compat.releases.behaviour.early_stopping import DEFAULT_STOP_PATIENCE
from compat.releases.behaviour.monitors import looks_maximised
from compat.tools.analysis import Role, base_name, role_of
from compat.tools.analysis.classes import PROGRESS_BARS
from compat.tools.analysis.facts.early_stopping import checks_after_validation, counts_twice, require_same_epoch
from compat.tools.analysis.facts.flags import may_be_none
from compat.tools.analysis.facts.metrics import logged_by
from compat.tools.analysis.facts.monitors import (
    default_checkpoint_monitor,
    listed_calls,
    require_same_candidates,
    stopping_monitor,
    uses_best_checkpoint,
)
from compat.tools.analysis.facts.trainers import Trainer
from compat.tools.analysis.syntax import (
    UNKNOWN,
    CannotRewrite,
    is_nothing,
    last_name,
    literal,
    quoted,
    texts_in,
    within,
)
from compat.tools.editing.job import Job, Rewriter


@dataclass
class Callbacks(Rewriter):
    """Each method adds to `entries`, and returns the Trainer's arguments that go with them."""

    trainer: Trainer
    entries: list[str] = field(default_factory=list)

    def add(self, name: str, arguments: str) -> None:
        self.entries.append(f"{self.edit.lightning_name(f'callbacks.{name}', self.trainer.call)}({arguments})")

    def checkpoint(self) -> list[str]:
        project, trainer = self.project, self.trainer
        is_listed = not listed_calls(trainer).isdisjoint(project.lightning_calls("ModelCheckpoint"))
        value, given = trainer.value("checkpoint_callback"), trainer.given("checkpoint_callback")
        if value is UNKNOWN and given is not None:
            is_switch = self.release.given_checkpoint_callback != "used"
            if is_switch and not project.lightning_calls("ModelCheckpoint"):
                return [f"enable_checkpointing={self.edit.code(given)}"]
            if is_switch and is_listed:
                return []
            is_optional = self._add_given(given, "ModelCheckpoint")
            return [f"enable_checkpointing=bool({self.edit.code(given)})"] * (is_optional and not is_listed)
        if trainer.given("enable_checkpointing") is not None:
            return []
        if not value and (value is not None or given is not None or "val_loss" in self.release.implied_monitors):
            return ["enable_checkpointing=False"] * (not is_listed)
        if not (trainer.only_tests or (is_listed and self.release.default_checkpoint_yields)):
            self._add_default_checkpoint()
        return []

    def _add_default_checkpoint(self) -> None:
        trainer, monitor, release = self.trainer, default_checkpoint_monitor(self.trainer), self.release
        is_logged = bool(trainer.modules) and all(
            monitor in logged_by(self.project, [cls]).names for cls in trainer.modules
        )
        steps = [step for cls in trainer.modules for step in cls.definitions("validation_step")]
        if (
            monitor is None
            and self.release.returned_dicts_reach_callbacks
            and any("val_loss" in texts_in(step) for step in steps)
        ):
            monitor = "val_loss"  # the last batch's, which only a returned dict gave
        is_stale = monitor == "checkpoint_on" and trainer.validates  # the mean of the epoch before
        require_same_candidates(trainer)
        folder = trainer.given("weights_save_path")
        options = [] if folder is None or is_nothing(folder) else [f"dirpath={self.edit.code(folder)}"]
        options += ['filename="{epoch}"'] * (not release.has_v1_monitors)
        options += [f"monitor={quoted(monitor)}"] * (monitor is not None)
        if monitor is None or (is_logged and not is_stale):
            if options:
                self.add("ModelCheckpoint", ", ".join(options))
            if monitor == "loss":
                self.job.note(
                    "The default checkpoint was the epoch whose last batch had the lowest loss, and still is."
                )
        elif uses_best_checkpoint(trainer):
            raise CannotRewrite(
                f"The default checkpoint watched `{monitor}`, and now keeps the last epoch. Pass your own"
            )
        else:
            self.job.note(f"The default checkpoint watched `{monitor}`. Now it keeps the last epoch.")

    def early_stopping(self) -> list[str]:
        trainer, release = self.trainer, self.release
        value, given = trainer.value("early_stop_callback"), trainer.given("early_stop_callback")
        if value is UNKNOWN and given is not None:
            self._add_given(given, "EarlyStopping")
        elif value and not trainer.only_tests:
            patience = DEFAULT_STOP_PATIENCE // (1 + counts_twice(release))
            require_same_epoch(trainer, patience)
            monitor = stopping_monitor(self.project, trainer.modules, release.default_early_stop_monitor)
            if not all(logged_by(self.project, [cls]).may_hold(monitor) for cls in trainer.modules):
                raise CannotRewrite(
                    f"This Trainer stops early by `{monitor}`, which nothing logs. Log it, or turn that off"
                )
            late = ", check_on_train_epoch_end=False" * checks_after_validation(trainer)
            self.add("EarlyStopping", f"monitor={quoted(monitor)}, patience={patience}{late}")
        return []

    def _add_given(self, given: ast.expr, kind: str) -> bool:
        """True if it may also be None or False."""
        project = self.project
        values = project.values_of(given)
        built = [each for each in values if isinstance(each, ast.Call) and base_name(project.instance_of(each)) == kind]
        absent = [each for each in values if literal(each) in (None, False)]
        if len(built) + len(absent) < len(values) or (absent and within(given, ast.Call)):
            raise CannotRewrite(
                f"Whether this is a {kind}, True or False cannot be told. Put the callback into `callbacks`"
            )
        code = self.edit.code(given)
        self.entries.append(f"*filter(None, [{code}])" if absent else code)
        return bool(absent)

    def progress_bar(self) -> list[str]:
        trainer, edit = self.trainer, self.edit
        rate, position = trainer.given("progress_bar_refresh_rate"), trainer.given("process_position")
        if trainer.value("progress_bar_refresh_rate") == 0:
            return ["enable_progress_bar=False"] * (trainer.given("enable_progress_bar") is None)
        options = []
        if rate is not None and literal(rate) not in (1, None):
            code = edit.code(rate)
            code = f"1 if {code} is None else {code}" if may_be_none(self.project, rate) else code
            options.append(f"refresh_rate={code}")
        if position is not None and literal(position) != 0:
            options.append(f"process_position={edit.code(position)}")
        bars = self.project.lightning_calls(*PROGRESS_BARS)
        own_bars = {cls.name for cls in self.project.callbacks if "ProgressBar" in cls.lightning_base}
        if any(each in bars or last_name(each) in own_bars for each in listed_calls(trainer)):
            return []  # its own bar went by its own arguments
        if options and (trainer.given("enable_progress_bar") is None or trainer.value("enable_progress_bar") is True):
            self.add("TQDMProgressBar", ", ".join(options))
        return []

    def summary(self) -> list[str]:
        given, value = self.trainer.given("weights_summary"), self.trainer.value("weights_summary")
        if given is not None and value is UNKNOWN:
            return [f"enable_model_summary=bool({self.edit.code(given)})"]
        if given is not None and value == "full":
            self.add("ModelSummary", "max_depth=-1")
        is_off = given is not None and not value
        return ["enable_model_summary=False"] * (is_off and self.trainer.given("enable_model_summary") is None)

    def argument(self) -> list[str]:
        """`callbacks`, with the new entries. They come first, since a test goes by the first checkpoint callback."""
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
        if sum(map(len, entries)) > 80 and len(entries) > 1:
            return ["callbacks=[\n" + "".join(f"        {code},\n" for code in entries) + "    ]"]
        return [f"callbacks=[{', '.join(entries)}]"]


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
        job.note(f'Early stopping minimised `{monitor}`, and still does. Pass mode="max" if that was not meant.')
    return '"min"' if "mode" in given or "acc" in monitor else None


def schedule_from_zero(job: Job, schedule: ast.expr) -> str:
    first, value = job.release.first_accumulation_epoch, job.project.constant(schedule)
    if job.release.first_epoch:
        raise CannotRewrite(
            "This release's schedule went by epochs that it counted from 1. Lightning 2 counts them from 0"
        )
    if not first:
        return job.edit.code(schedule)
    if isinstance(value, dict):
        return repr({epoch - first: factor for epoch, factor in value.items()})
    return f"{{epoch - {first}: factor for epoch, factor in {job.edit.operand(schedule)}.items()}}"
