"""A call of the Trainer, with Lightning 2's arguments and with the release's defaults in writing."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from compat.diagnostics import codes
from compat.tools.analysis import lightning2
from compat.tools.analysis.facts.flags import flag_behind, known_values, may_be_none
from compat.tools.analysis.facts.trainers import RENAMED, Trainer
from compat.tools.analysis.facts.unsupported import needs_gradients_in_evaluation, unsupported, without_effect
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, is_nothing, is_plain, literal
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job, Rewriter
from compat.tools.emit.callbacks import Callbacks, schedule_from_zero
from compat.tools.emit.device_translator import DEVICE_SETTINGS
from compat.tools.emit.hardware import device_arguments, in_place_of_none, names_devices_already, precision_arguments
from compat.tools.emit.refusals import can_be_read_ahead, refuse_unless_off, require_off
from compat.tools.emit.setting_callbacks import always_stops_on_nan, stand_ins
from compat.tools.emit.translator import NEW_DEFAULTS, is_changed


class TrainerCall(Rewriter):
    def __init__(self, job: Job, trainer: Trainer) -> None:
        super().__init__(job)
        self._trainer = trainer
        self._callbacks = Callbacks(job, trainer)
        self._waiting = dict(trainer.arguments)
        self._changes: dict[ast.expr, list[str]] = {}
        self._added: list[str] = []
        if trainer.spread:  # its dicts hold only what Lightning 2 reads alike, so they stay as they are
            self._changes = {self._waiting.pop(name): [] for name in trainer.spread.values}
            self._changes[trainer.spread.marker] = []

    def rewrite(self) -> None:
        job, trainer, callbacks = self.job, self._trainer, self._callbacks
        if not names_devices_already(trainer):
            self._settle(
                " ".join([*DEVICE_SETTINGS, "nb_gpu_nodes", "num_tpu_cores"]), partial(device_arguments, job, trainer)
            )
        self._settle("precision use_amp", partial(precision_arguments, job, trainer))
        self._settle("checkpoint_callback weights_save_path", callbacks.checkpoint)
        self._settle("early_stop_callback", callbacks.early_stopping)
        self._settle("progress_bar_refresh_rate process_position", callbacks.progress_bar)
        self._settle("weights_summary", callbacks.summary)
        self._settle("resume_from_checkpoint", callbacks.resuming)
        for name in [name for name in self._waiting if name != "callbacks"]:
            self._settle(name, partial(self._single, name, self._waiting[name]))
        if always_stops_on_nan(job, trainer):
            callbacks.entries.append(f"{job.edit.helper('StopOnNaN', stock('trainer_settings'), trainer.call)}()")
        self._settle("callbacks", callbacks.argument)
        job.edit.arguments(trainer.call, self._changes, [*self._added, *self._old_defaults()])

    def _settle(self, names: str, successors: Callable[[], list[str] | None]) -> None:
        """Put what `successors` gives in place of the arguments `names`. None leaves them, as does a TODO."""
        given = {name: self._waiting.pop(name) for name in names.split() if name in self._waiting}
        try:
            new = successors()
        except CannotRewrite as error:
            rule = codes.HIDDENS if "truncated_bptt_steps" in given else codes.TRAINER_ARGUMENT
            self.job.todo(rule, next(map(self._trainer.place_of, given), self._trainer.call), str(error))
            new = None
        if new is None:
            given = {name: value for name, value in given.items() if value in self._trainer.call.args}
            new = [f"{name}={self.edit.code(value)}" for name, value in given.items()]
        if given:
            self._changes |= self._in_place(given, new)
        else:
            self._added += new

    def _in_place(self, given: dict[str, ast.expr], new: list[str]) -> dict[ast.expr, list[str]]:
        """If no name is new, each argument keeps its place. Otherwise all go to that of a comment, or of the first."""
        first = next((given[name] for name in given if self._has_comment_above(name)), next(iter(given.values())))
        changes: dict[ast.expr, list[str]] = {each: [] for each in given.values()}
        names = [code.partition("=")[0] for code in new]
        for name, code in zip(names, new, strict=True):
            changes[given[name] if given.keys() >= set(names) else first].append(code)
        as_written = {each: [f"{name}={self.edit.code(each)}"] for name, each in given.items()}
        return {
            each: new for each, new in changes.items() if new != as_written[each] or each in self._trainer.call.args
        }

    def _has_comment_above(self, name: str) -> bool:
        line = self._trainer.place_of(name).lineno
        above = self.project.source_of(self._trainer.call).lines[line - 2]
        return line > self._trainer.call.lineno and above.lstrip().startswith("#")

    def _single(self, name: str, node: ast.expr) -> list[str] | None:
        job, trainer, flag = self.job, self._trainer, flag_behind(self.project, node)
        setting, value, code = RENAMED.get(name, name), job.project.constant(node), job.edit.code(node)
        if name not in job.release.signatures["Trainer"].names and job.release.ignores_unknown_trainer_arguments:
            return self._ignored(name)
        if setting == "auto_select_gpus" and trainer.sets(setting):
            job.note("`auto_select_gpus` is gone. To pass over busy GPUs, use find_usable_cuda_devices(n).", node)
        is_unset = value is None and setting not in ("logger", "check_val_every_n_epoch")
        if setting in without_effect(job.project) or is_unset or trainer.given(setting) is not node:
            return []
        if reason := unsupported(job.project).get(setting):
            if trainer.may_set(setting):
                require_off(job, trainer, setting, reason)
                refuse_unless_off(job, trainer, setting, reason)
            return []
        if stand_in := stand_ins(job.release).get(setting):
            if trainer.may_set(setting):
                callback = job.edit.helper(stand_in.name, stock("trainer_settings"), node)
                self._callbacks.entries.append(f"{callback}({stand_in.arguments(code)})")
            return []
        if setting.startswith("limit_") and setting != name and job.release.evaluation_share_is_pooled:
            return [f"{setting}={self._share(setting, node)}"]
        match setting:
            case "logger" if value is None:
                return ["logger=False"] * (trainer.value("logger") is None)
            case "logger" if value is UNKNOWN and any(is_nothing(each) for each in job.project.values_of(node)):
                return [f"logger={in_place_of_none(job, node, 'False')}"]  # None now means the default logger
            case "max_steps" if value is UNKNOWN and not self._is_surely_a_count(node):
                steps, is_zero_a_limit = job.edit.operand(node), job.release.max_steps_skips_fit and is_plain(node)
                return [f"max_steps={f'-1 if {steps} is None else {steps}' if is_zero_a_limit else f'{steps} or -1'}"]
            case "accumulate_grad_batches" if may_be_none(job.project, node):
                return [f"{setting}={in_place_of_none(job, node, '1')}"]
            case "profiler" if isinstance(value, bool):
                return ['profiler="simple"'] * value
            case "profiler" if not job.release.takes_profiler_switch or (flag and flag.kind == "str"):
                return None
            case "profiler" if value is UNKNOWN and not isinstance(job.project.value_of(node), ast.Call):
                switch = job.edit.operand(node)
                is_switch = isinstance(node, ast.Compare) or flag
                return [
                    f'profiler="simple" if {switch} ' + ("else None" if is_switch else f"is True else {switch} or None")
                ]
            case "deterministic" if value and not job.release.sets_deterministic_algorithms:
                if value is UNKNOWN and not can_be_read_ahead(job.project, node):
                    return [f'deterministic="warn" if {job.edit.operand(node)} else False']
                # It only asked cuDNN. Lightning 2 would also refuse some operations, and fill empty tensors with NaN.
                switch = f"{job.edit.module_name('torch', node)}.backends.cudnn.deterministic"
                job.edit.before(
                    job.project.statement_of(node), f"{switch} = {code if value is True else f'bool({code})'}"
                )
                return []
            case "reload_dataloaders_every_epoch":
                return [f"reload_dataloaders_every_n_epochs={f'int({code})' if value is UNKNOWN else 1}"] * bool(value)
            case "accumulate_grad_batches" if isinstance(job.project.value_of(node), ast.Dict | ast.DictComp):
                self._callbacks.add("GradientAccumulationScheduler", schedule_from_zero(job, node))
                return []
        if setting not in lightning2.KEYWORDS["Trainer"]:
            raise CannotRewrite(f"Neither Lightning 2 nor {job.release.version} has an argument `{name}`. Remove it")
        return None if setting == name else [f"{setting}={code}"]

    def _ignored(self, name: str) -> list[str]:
        version = self.release.version
        if self.project.sure_release is None:
            raise CannotRewrite(
                f"Lightning {version}, which is only a guess, ignored `{name}`. Name your release with --release"
            )
        self.job.note(f"Lightning {version} ignored `{name}`, so it has been removed.", self._trainer.place_of(name))
        return []

    def _is_surely_a_count(self, node: ast.expr) -> bool:
        """And not None, nor a 0 that meant no limit."""
        least = -1 if self.release.max_steps_skips_fit else 1
        return all(
            isinstance(each, ast.BinOp) or all(type(x) is int and x >= least for x in known_values(self.project, each))
            for each in self.project.values_of(node)
        )

    def _share(self, setting: str, node: ast.expr) -> str:
        """Lightning 2 reads a whole number as a count of batches."""
        value, flag = self.project.constant(node), flag_behind(self.project, node)
        if setting != "limit_train_batches" and not self.release.evaluation_takes_share:
            return "1.0"
        if isinstance(literal(node), int):
            return str(float(value))
        is_float = isinstance(value, float) or (
            flag is not None and flag.kind == "float" and isinstance(flag.default, float)
        )
        return self.edit.code(node) if is_float else f"float({self.edit.code(node)})"

    def _old_defaults(self) -> list[str]:
        trainer, project = self._trainer, self.project
        old = {name: trainer.default(name) for name in NEW_DEFAULTS if trainer.given(name) is None}
        is_bounded = self.release.sanity_is_bounded_by_limit_value and trainer.given("limit_val_batches") is None
        if is_bounded and old.get("num_sanity_val_steps"):
            old["num_sanity_val_steps"] = 1
        if not trainer.validates:
            old.pop("num_sanity_val_steps", None)
        if trainer.value("logger") in (False, None):
            old.pop("log_every_n_steps", None)
        added = [f"{name}={value}" for name, value in old.items() if is_changed(name, value) and not trainer.only_tests]
        takes_gradients = needs_gradients_in_evaluation(project) and trainer.given("inference_mode") is None
        return added + ["inference_mode=False"] * takes_gradients
