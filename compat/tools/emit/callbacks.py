"""The callbacks that the old Trainer's arguments, or its defaults, stood for."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from compat.releases.behaviour.early_stopping import DEFAULT_STOP_PATIENCE
from compat.tools.analysis import Role, base_name, role_of
from compat.tools.analysis.classes import PROGRESS_BARS
from compat.tools.analysis.facts.early_stopping import checks_after_validation, counts_twice, require_same_epoch
from compat.tools.analysis.facts.flags import flag_behind
from compat.tools.analysis.facts.hooks import in_family
from compat.tools.analysis.facts.metrics import logged_by
from compat.tools.analysis.facts.monitors import (
    default_checkpoint_monitor,
    reachable,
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
from compat.tools.editing.job import Job


@dataclass
class Callbacks:
    """Each method adds to `entries`, and returns the Trainer's arguments that go with them."""

    job: Job
    trainer: Trainer
    entries: list[str] = field(default_factory=list)

    def add(self, name: str, arguments: str) -> None:
        self.entries.append(f"{self.job.edit.lightning_name(f'callbacks.{name}', self.trainer.call)}({arguments})")

    def checkpoint(self) -> list[str]:
        project, trainer = self.job.project, self.trainer
        listed = trainer.given("callbacks")
        is_listed = listed is not None and any(
            each in reachable(project, listed) for each in project.lightning_calls("ModelCheckpoint")
        )
        value, given = trainer.value("checkpoint_callback"), trainer.given("checkpoint_callback")
        if value is UNKNOWN and given is not None:
            is_switch = self.job.release.given_checkpoint_callback != "used"
            if is_switch and not project.lightning_calls("ModelCheckpoint"):
                return [f"enable_checkpointing={self.job.edit.code(given)}"]
            if is_switch and is_listed:
                return []
            is_optional = self._add_given(given, "ModelCheckpoint")
            return [f"enable_checkpointing=bool({self.job.edit.code(given)})"] * (is_optional and not is_listed)
        if trainer.given("enable_checkpointing") is not None:
            return []
        if not value and (value is not None or given is not None or "val_loss" in self.job.release.implied_monitors):
            return ["enable_checkpointing=False"] * (not is_listed)
        if not (trainer.only_tests or (is_listed and self.job.release.default_checkpoint_yields)):
            self._add_default_checkpoint()
        return []

    def _add_default_checkpoint(self) -> None:
        trainer, monitor, release = self.trainer, default_checkpoint_monitor(self.trainer), self.job.release
        is_logged = bool(trainer.modules) and all(
            monitor in logged_by(self.job.project, [cls]).names for cls in trainer.modules
        )
        steps = [step for cls in trainer.modules for _, step in in_family(cls, "validation_step")]
        if (
            monitor is None
            and self.job.release.returned_dicts_reach_callbacks
            and any("val_loss" in texts_in(step) for step in steps)
        ):
            monitor = "val_loss"  # the last batch's, which only a returned dict gave
        is_stale = monitor == "checkpoint_on" and trainer.validates  # the mean of the epoch before
        require_same_candidates(trainer)
        folder = trainer.given("weights_save_path")
        options = [] if folder is None or is_nothing(folder) else [f"dirpath={self.job.edit.code(folder)}"]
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
        trainer, release = self.trainer, self.job.release
        value, given = trainer.value("early_stop_callback"), trainer.given("early_stop_callback")
        if value is UNKNOWN and given is not None:
            self._add_given(given, "EarlyStopping")
        elif value and not trainer.only_tests:
            patience = DEFAULT_STOP_PATIENCE // (1 + counts_twice(release))
            require_same_epoch(trainer, patience)
            monitor = stopping_monitor(self.job.project, trainer.modules, release.default_early_stop_monitor)
            if not all(logged_by(self.job.project, [cls]).may_hold(monitor) for cls in trainer.modules):
                raise CannotRewrite(
                    f"This Trainer stops early by `{monitor}`, which nothing logs. Log it, or turn that off"
                )
            late = ", check_on_train_epoch_end=False" * checks_after_validation(trainer)
            self.add("EarlyStopping", f"monitor={quoted(monitor)}, patience={patience}{late}")
        return []

    def _add_given(self, given: ast.expr, kind: str) -> bool:
        """True if it may also be None or False."""
        project = self.job.project
        values = project.values_of(given)
        built = [each for each in values if isinstance(each, ast.Call) and base_name(project.instance_of(each)) == kind]
        absent = [each for each in values if literal(each) in (None, False)]
        if len(built) + len(absent) < len(values) or (absent and within(given, ast.Call)):
            raise CannotRewrite(
                f"Whether this is a {kind}, True or False cannot be told. Put the callback into `callbacks`"
            )
        code = self.job.edit.code(given)
        self.entries.append(f"*filter(None, [{code}])" if absent else code)
        return bool(absent)

    def progress_bar(self) -> list[str]:
        trainer, edit = self.trainer, self.job.edit
        rate, position = trainer.given("progress_bar_refresh_rate"), trainer.given("process_position")
        if trainer.value("progress_bar_refresh_rate") == 0:
            return ["enable_progress_bar=False"] * (trainer.given("enable_progress_bar") is None)
        options = [] if rate is None or literal(rate) in (1, None) else [f"refresh_rate={self._rate(rate)}"]
        options += (
            [f"process_position={edit.code(position)}"] if position is not None and literal(position) != 0 else []
        )
        bars = self.job.project.lightning_calls(*PROGRESS_BARS)
        listed = trainer.given("callbacks")
        if listed is not None and any(
            each in bars or self._is_own_bar(each) for each in reachable(self.job.project, listed)
        ):
            return []  # its own bar went by its own arguments
        if options and (trainer.given("enable_progress_bar") is None or trainer.value("enable_progress_bar") is True):
            self.add("TQDMProgressBar", ", ".join(options))
        return []

    def _is_own_bar(self, node: ast.AST) -> bool:
        return any(
            last_name(node) == cls.name and "ProgressBar" in cls.lightning_base for cls in self.job.project.callbacks
        )

    def _rate(self, rate: ast.expr) -> str:
        project, code = self.job.project, self.job.edit.code(rate)
        flag = flag_behind(project, rate)
        may_be_none = any(map(is_nothing, project.values_of(rate))) or (flag is not None and flag.default is None)
        return f"1 if {code} is None else {code}" if may_be_none else code

    def summary(self) -> list[str]:
        given, value = self.trainer.given("weights_summary"), self.trainer.value("weights_summary")
        if given is not None and value is UNKNOWN:
            return [f"enable_model_summary=bool({self.job.edit.code(given)})"]
        if given is not None and value == "full":
            self.add("ModelSummary", "max_depth=-1")
        is_off = given is not None and not value
        return ["enable_model_summary=False"] * (is_off and self.trainer.given("enable_model_summary") is None)

    def argument(self) -> list[str]:
        """`callbacks`, with the new entries. They come first, since a test goes by the first checkpoint callback."""
        listed, edit = self.trainer.given("callbacks"), self.job.edit
        entries = list(self.entries)
        if isinstance(listed, ast.List):
            own = [
                f"*{edit.code(each.value)}" if isinstance(each, ast.Starred) else edit.code(each)
                for each in listed.elts
            ]
            entries += [code for code in own if code not in entries]
        elif listed is not None and literal(listed) is not None:
            is_list = all(isinstance(each, ast.List | ast.ListComp) for each in self.job.project.values_of(listed))
            is_one = all(
                role_of(self.job.project.instance_of(each)) is Role.CALLBACK
                for each in self.job.project.values_of(listed)
            )
            code = edit.operand(listed)
            entries.append(code if is_one else f"*{code}" if is_list else f"*({code} or [])")
        if sum(map(len, entries)) > 80 and len(entries) > 1:
            return ["callbacks=[\n" + "".join(f"        {code},\n" for code in entries) + "    ]"]
        return [f"callbacks=[{', '.join(entries)}]"]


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
