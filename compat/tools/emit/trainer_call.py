"""A call of the Trainer, with Lightning 2's arguments and with the release's defaults in writing."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial

from compat.diagnostics import codes
from compat.tools.analysis import lightning2
from compat.tools.analysis.facts.flags import flag_behind
from compat.tools.analysis.facts.optimizers import PLATEAU
from compat.tools.analysis.facts.trainers import RENAMED, Trainer, training_loader_counts_calls
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, is_nothing, literal
from compat.tools.editing.job import Job, Rewriter
from compat.tools.emit.callbacks import Callbacks, schedule_from_zero
from compat.tools.emit.hardware import device_arguments, names_devices_already, precision_arguments

# They only chose how often, or by what means, something was reported or written.
_WITHOUT_EFFECT = (
    "log_save_interval",
    "flush_logs_every_n_steps",
    "amp_level",
    "amp_backend",
    "log_gpu_memory",
    "print_nan_grads",
    "cluster",
    "current_gpu_name",
    "move_metrics_to_cpu",
    "enable_pl_optimizer",
)
_ONLY_IF_OFF = {
    "truncated_bptt_steps": "Lightning 2 does not truncate. `lightning-compat explain LC106` shows a port",
    "auto_lr_find": "Call Tuner(trainer).lr_find(model) before the fit. It may suggest another rate",
    "auto_scale_batch_size": "Call Tuner(trainer).scale_batch_size(model) before the fit",
    "terminate_on_nan": "Raise on a loss that is not finite in on_before_backward, or pass detect_anomaly=True",
    "track_grad_norm": "Log utilities.grad_norm(self, 2) in on_before_optimizer_step",
    "overfit_batches": "Lightning 2 overfits on other batches, and validates on other data. Use limit_train_batches",
    "automatic_optimization": "Set this on the module, step with optimizer.step(), and step the schedulers yourself",
    "tpu_cores": 'Pass accelerator="tpu" and `devices`',
    "ipus": "Lightning 2 has no IPU accelerator of its own",
    "stochastic_weight_avg": "Add the callback StochasticWeightAveraging, with the rate at its start as `swa_lrs`",
    "multiple_trainloader_mode": "Return CombinedLoader(loaders, mode=...) as the training loader",
    "experiment": "Pass a TensorBoardLogger or a CSVLogger as `logger`",
}
_HARDWARE = "gpus num_processes distributed_backend accelerator devices strategy plugins"
_TUNED = ("auto_lr_find", "auto_scale_batch_size")
_NEW_DEFAULTS = {"log_every_n_steps": 50, "num_sanity_val_steps": 2, "max_epochs": None}
_TAKES_GRADIENTS = ("enable_grad", "set_grad_enabled", "requires_grad_", "grad")


class TrainerCall(Rewriter):
    def __init__(self, job: Job, trainer: Trainer) -> None:
        super().__init__(job)
        self._trainer = trainer
        self._callbacks = Callbacks(job, trainer)
        self._waiting = dict(trainer.arguments)
        self._changes: dict[ast.expr, list[str]] = {}
        self._added: list[str] = []

    def rewrite(self) -> None:
        job, trainer, callbacks = self.job, self._trainer, self._callbacks
        if not names_devices_already(trainer):
            self._settle(_HARDWARE, partial(device_arguments, job, trainer))
        self._settle("precision use_amp", partial(precision_arguments, job, trainer))
        self._settle("checkpoint_callback weights_save_path", callbacks.checkpoint)
        self._settle("early_stop_callback", callbacks.early_stopping)
        self._settle("progress_bar_refresh_rate process_position", callbacks.progress_bar)
        self._settle("weights_summary", callbacks.summary)
        for name in [name for name in self._waiting if name != "callbacks"]:
            self._settle(name, partial(self._single, name, self._waiting[name]))
        self._settle("callbacks", lambda: callbacks.argument() if callbacks.entries else None)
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
        """Where no name is new, each argument keeps its place. Else all go to that of the first."""
        first = next(iter(given.values()))
        changes: dict[ast.expr, list[str]] = {each: [] for each in given.values()}
        names = [code.partition("=")[0] for code in new]
        for name, code in zip(names, new, strict=True):
            changes[given[name] if given.keys() >= set(names) else first].append(code)
        as_written = {each: [f"{name}={self.edit.code(each)}"] for name, each in given.items()}
        return {
            each: new for each, new in changes.items() if new != as_written[each] or each in self._trainer.call.args
        }

    def _single(self, name: str, node: ast.expr) -> list[str] | None:
        job, trainer, flag = self.job, self._trainer, flag_behind(self.project, node)
        setting, value, code = RENAMED.get(name, name), job.project.constant(node), job.edit.code(node)
        if name not in job.release.signatures["Trainer"].names and job.release.ignores_unknown_trainer_arguments:
            raise CannotRewrite(
                f"Release {job.release.version} ignored `{name}`. Remove it, or name the release that had it"
            )
        is_unset = value is None and setting not in ("logger", "check_val_every_n_epoch")
        is_idle = setting in _TUNED and "tune" not in job.release.fit_stages and not job.project.calls("tune")
        if name in _WITHOUT_EFFECT or is_unset or is_idle or trainer.given(setting) is not node:
            return []
        if setting in _ONLY_IF_OFF:
            if trainer.may_set(setting) and (value or setting == "automatic_optimization"):
                raise CannotRewrite(_ONLY_IF_OFF[setting])
            return []
        if setting.startswith("limit_") and setting != name and job.release.evaluation_share_is_pooled:
            return [f"{setting}={self._share(setting, node)}"]
        match setting:
            case "resume_from_checkpoint":
                return self._resuming()
            case "logger" if value is None:
                return ["logger=False"] * (trainer.value("logger") is None)
            case "logger" if value is UNKNOWN and any(is_nothing(each) for each in job.project.values_of(node)):
                return [f"logger={job.edit.operand(node)} or False"]  # None now means the default logger
            case "max_steps" if value is UNKNOWN and not self._is_surely_a_count(node):
                return [f"max_steps={job.edit.operand(node)} or -1"]
            case "accumulate_grad_batches" if flag and flag.default is None:
                return [f"{setting}={code} or 1"]
            case "auto_select_gpus":
                if value:
                    job.note("`auto_select_gpus` is gone. To pass over busy GPUs, use find_usable_cuda_devices(n).")
                return []
            case "profiler" if not job.release.takes_profiler_switch or (flag and flag.kind == "str"):
                return None
            case "profiler" if isinstance(value, bool):
                return ['profiler="simple"'] * value
            case "profiler" if value is UNKNOWN and not isinstance(job.project.value_of(node), ast.Call):
                switch = job.edit.operand(node)
                is_switch = isinstance(node, ast.Compare) or flag
                return [
                    f'profiler="simple" if {switch} ' + ("else None" if is_switch else f"is True else {switch} or None")
                ]
            case "deterministic" if value and not job.release.sets_deterministic_algorithms:
                # It only asked cuDNN, where True now refuses many operations
                return ['deterministic="warn"' + f" if {job.edit.operand(node)} else False" * (value is UNKNOWN)]
            case "reload_dataloaders_every_epoch":
                return self._reloading(code, value)
            case "accumulate_grad_batches" if isinstance(job.project.value_of(node), ast.Dict | ast.DictComp):
                self._callbacks.add("GradientAccumulationScheduler", schedule_from_zero(job, node))
                return []
            case "prepare_data_per_node" | "progress_bar_callback" if value is True:
                return []
            case "prepare_data_per_node":
                if trainer.sets("num_nodes") and job.project.methods("prepare_data", of=job.project.classes):
                    raise CannotRewrite("Set `self.prepare_data_per_node` in the class that has `prepare_data`")
                return []
        if setting not in lightning2.KEYWORDS["Trainer"]:
            raise CannotRewrite(
                f"Lightning 2's Trainer does not take this `{name}`. See `lightning-compat explain LC301`"
            )
        return None if setting == name else [f"{setting}={code}"]

    def _is_surely_a_count(self, node: ast.expr) -> bool:
        if flag := flag_behind(self.project, node):
            return isinstance(flag.default, int)
        values = self.project.values_of(node)
        return all(isinstance(each, ast.BinOp) or isinstance(literal(each), int) for each in values)

    def _share(self, setting: str, node: ast.expr) -> str:
        """Lightning 2 reads a whole number as a count of batches."""
        value, flag = self.project.constant(node), flag_behind(self.project, node)
        if setting == "limit_train_batches" and value != 1 and self.release.batches_over_limit:
            raise CannotRewrite(
                "This release trained on one batch more than the share. Pass that count as limit_train_batches"
            )
        if setting != "limit_train_batches" and not self.release.evaluation_takes_share:
            return "1.0"
        if isinstance(literal(node), int):
            return str(float(value))
        is_float = isinstance(value, float) or (
            flag is not None and flag.kind == "float" and isinstance(flag.default, float)
        )
        return self.edit.code(node) if is_float else f"float({self.edit.code(node)})"

    def _resuming(self) -> list[str]:
        advice = "Convert old files with `lightning-compat upgrade-checkpoint`"
        project, trainer = self.project, self._trainer
        is_ahead = self.release.schedulers_follow_epoch
        is_behind = self.release.checkpoint_timing_is_chosen == "never" and bool(project.calls(PLATEAU))
        if is_ahead or is_behind:
            advice += f". New ones are a scheduler step {'ahead' if is_ahead else 'behind'}"
        if trainer.sets("resume_from_checkpoint") and (is_ahead or is_behind or not trainer.runs):
            raise CannotRewrite(f"Pass this to `fit`, as ckpt_path. {advice}")
        self.job.note(f"`resume_from_checkpoint` is now `fit`'s ckpt_path. {advice}.")
        return []

    def _reloading(self, code: str, value: object) -> list[str]:
        if value and training_loader_counts_calls(self.project):
            raise CannotRewrite(
                "`train_dataloader` counts its calls, and reload_dataloaders_every_n_epochs=1 makes one call fewer"
            )
        return [f"reload_dataloaders_every_n_epochs={f'int({code})' if value is UNKNOWN else 1}"] * bool(value)

    def _old_defaults(self) -> list[str]:
        trainer, project = self._trainer, self.project
        old = {name: trainer.default(name) for name in _NEW_DEFAULTS if trainer.given(name) is None}
        is_bounded = self.release.sanity_is_bounded_by_limit_value and trainer.given("limit_val_batches") is None
        if is_bounded and old.get("num_sanity_val_steps"):
            old["num_sanity_val_steps"] = 1
        if not trainer.validates:
            old.pop("num_sanity_val_steps", None)
        if trainer.value("logger") in (False, None):
            old.pop("log_every_n_steps", None)
        added = [
            f"{name}={value}" for name, value in old.items() if value != _NEW_DEFAULTS[name] and not trainer.only_tests
        ]
        had_gradients = not self.release.evaluates_in_inference_mode and trainer.given("inference_mode") is None
        return added + ["inference_mode=False"] * (had_gradients and bool(project.calls(*_TAKES_GRADIENTS)))
