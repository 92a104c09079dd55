"""The Trainers that a program builds: their settings, and the modules that they run."""

from __future__ import annotations

import ast
import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from compat.releases import Release
from compat.releases.signatures.trainer import SPELLINGS
from compat.releases.timeline import timelines, words
from compat.tools.analysis import Class, Kind, Project, scope_of
from compat.tools.analysis.facts.flags import flag_behind, known_values
from compat.tools.analysis.facts.spreads import Spread, spread_of
from compat.tools.analysis.findings import Node
from compat.tools.analysis.kinds import looks_like_trainer
from compat.tools.analysis.syntax import (
    UNKNOWN,
    arguments_of,
    calls_in,
    is_on_self,
    last_name,
    literal,
    receiver_of,
    text_of,
    within,
)

# Old arguments whose value means the same under a new name.
RENAMED = {
    **SPELLINGS,
    "row_log_interval": "log_every_n_steps",
    "add_row_log_interval": "log_every_n_steps",
    "add_log_row_interval": "log_every_n_steps",
    "replace_sampler_ddp": "use_distributed_sampler",
    "show_progress_bar": "enable_progress_bar",
    "progress_bar": "enable_progress_bar",
    "print_weights_summary": "enable_model_summary",
}
_OF_EVALUATION = ("model", "dataloaders", "ckpt_path", "verbose", "datamodule")
# By position, under Lightning 2's names.
RUN_PARAMETERS = {
    "fit": ("model", "train_dataloaders", "val_dataloaders", "datamodule", "ckpt_path"),
    "test": _OF_EVALUATION,
    "validate": _OF_EVALUATION,
    "predict": ("model", "dataloaders", "datamodule", "return_predictions", "ckpt_path"),
}
# The keywords that each has lost, with the one that now takes the same value, if there is one.
OLD_RUN_KEYWORDS: dict[str, dict[str, str | None]] = {
    "fit": {"train_dataloader": "train_dataloaders", "test_dataloaders": None},
    "test": {"test_dataloaders": "dataloaders"},
    "validate": {"val_dataloaders": "dataloaders"},
    "predict": {},
}
AUTOMATIC_ONLY = ("accumulate_grad_batches", "gradient_clip_val")  # Lightning 2 refuses them under manual optimization
EVALUATIONS = ("test", "validate", "predict")
HARDWARE = frozenset({
    *("gpus", "accelerator", "devices", "tpu_cores", "num_tpu_cores", "ipus", "num_processes", "distributed_backend"),
})  # fmt: skip
DEVICE_KINDS = ("auto", "cpu", "gpu", "cuda", "mps", "tpu")
BACKEND_SETTINGS = ("strategy", "distributed_backend", "accelerator", "plugins")
_SHARES = ("val_check_interval", "limit_train_batches", "limit_val_batches")  # for these, 1 is not 1.0
_OFF_IF_FALSY = words("truncated_bptt_steps terminate_on_nan tpu_cores ipus min_steps min_epochs auto_select_gpus")
_SIGNATURES = timelines(Release)["signatures"].values
# None stands for the newest default that each of these settings had in writing.
_UNSET = {
    name: next(value for each in reversed(_SIGNATURES) if (value := each["Trainer"].defaults[name]) is not None)
    for name in words("""accumulate_grad_batches num_processes limit_train_batches limit_val_batches val_check_interval
        gradient_clip_val max_steps prepare_data_per_node automatic_optimization""")
}


@dataclass(frozen=True)
class Trainer:
    project: Project
    call: ast.Call

    @cached_property
    def arguments(self) -> dict[str, ast.expr]:
        """By the names that they are written under."""
        given = arguments_of(self.call, self.project.release.signatures["Trainer"].names)
        return {name: value for name, value in given.items() if not name.startswith("_")}  # those are Hydra's

    @cached_property
    def spread(self) -> Spread | None:
        """For one whose arguments come from a dict, from flags or from a configuration."""
        return spread_of(self.call)

    def place_of(self, name: str) -> Node:
        """Where an argument starts, which is at its keyword if it has one."""
        return next((each for each in self.call.keywords if each.arg == name), self.arguments[name])

    def given(self, setting: str) -> ast.expr | None:
        """The value of a setting, under any of its old names."""
        names = [name for name in self.arguments if RENAMED.get(name, name) == setting]
        return self.arguments[names[-1]] if names else None

    def default(self, setting: str) -> Any:
        signature = self.project.release.signatures["Trainer"]
        names = [name for name in signature.names if RENAMED.get(name, name) == setting] or [setting]
        return next((value for name in names if (value := signature.defaults.get(name)) is not None), None)

    def value(self, setting: str) -> Any:
        given = self.given(setting)
        value = self.project.constant(given)
        is_unset = given is None or (value is None and setting in self.project.release.none_means_default)
        return self.default(setting) if is_unset else value

    def is_on(self, setting: str, value: Any) -> bool:
        """With that value, the setting differs from the release's default."""
        is_count_of_one = setting in _SHARES and type(value) is int and value == 1 and self._has_counts(setting)
        return is_count_of_one or value not in self.off_values(setting)

    def off_values(self, setting: str) -> tuple[Any, ...]:
        default = None if setting == "val_check_interval" else self.default(setting)  # at first it was 0.95
        falsy = [False] * (setting in _OFF_IF_FALSY)
        values = [None, default, _UNSET.get(setting), *falsy]
        return tuple(each for place, each in enumerate(values) if each not in values[:place])

    def _has_counts(self, setting: str) -> bool:
        return setting == "val_check_interval" or not self.project.release.evaluation_share_is_pooled

    def may_set(self, setting: str) -> bool:
        """It may differ from the release's default."""
        return self.is_on(setting, self.value(setting))

    def sets(self, setting: str) -> bool:
        """As `may_set`, but a flag or a dict's entry counts only if something in the project turns it on."""
        given = self.given(setting)
        if given is None or not (self._added(setting) or flag_behind(self.project, given)):
            return self.may_set(setting)
        return self.is_shown_on(setting)

    def is_shown_on(self, setting: str) -> bool:
        """As `sets`, but a value from a configuration counts only if one of the project's files turns it on."""
        return any(self.is_on(setting, each) for each in self.known_values(setting))

    def known_values(self, setting: str) -> list[Any]:
        """Those that the project shows, among which may be UNKNOWN. A user can give it others."""
        if self.spread and (added := self._added(setting)):
            return [value for name in added for value in self.spread.values[name]]
        given = self.given(setting)
        return [] if given is None else known_values(self.project, given)

    def _added(self, setting: str) -> list[str]:
        """The keywords that stand for it in a call that has been spelled out."""
        names = self.spread.values if self.spread else ()
        return [name for name in names if RENAMED.get(name, name) == setting and name in self.arguments]

    @cached_property
    def runs(self) -> list[ast.Call]:
        """Its calls of `fit`, `test`, `validate` and `predict`."""
        return [run for run, owners in _runs_in(self.project).items() if self.call in owners]

    @cached_property
    def modules(self) -> list[Class]:
        """The classes that it runs; every module of the project, if one of them cannot be told."""
        classes: list[Kind] = []
        for run in self.runs:
            if model := run_arguments(run).get("model"):
                classes += map(self.project.instance_of, self.project.values_of(model))
        known = [each for each in classes if isinstance(each, Class)]
        return list(dict.fromkeys(known)) if known and len(known) == len(classes) else self.project.modules

    @property
    def validates(self) -> bool:
        return any(cls.definitions("validation_step") for cls in self.modules)

    @property
    def only_tests(self) -> bool:
        return bool(self.runs) and all(last_name(run) in EVALUATIONS for run in self.runs)

    @property
    def names_hardware(self) -> bool:
        return bool(self.call.args) or not HARDWARE.isdisjoint(self.arguments)

    @property
    def backend(self) -> ast.expr | None:
        """What names the way of sharing out the work, such as "ddp"."""
        named = [each for name in ("strategy", "distributed_backend") if (each := self.given(name))]
        named += [] if self.device_kind or not (each := self.given("accelerator")) else [each]
        return next((each for each in named if self.project.constant(each) is not None), None)

    @property
    def device_kind(self) -> ast.expr | None:
        """`accelerator`, where it names a kind of device and no backend."""
        given, project = self.given("accelerator"), self.project
        if given is None or project.constant(given) is None:
            return None
        flag = flag_behind(project, given)
        texts = (
            {flag.default} if flag and isinstance(flag.default, str) else set(map(text_of, project.values_of(given)))
        )
        if texts - {None}:
            return given if texts.intersection(DEVICE_KINDS) else None
        return given if "strategy" in project.release.signatures["Trainer"].names else None

    @property
    def device_count(self) -> Any:
        """Of the processes on one machine. UNKNOWN where the text does not tell."""
        values = [self.value(name) for name in ("gpus", "devices", "num_processes")]
        takes_all = self.device_kind is not None and self.value("accelerator") != "cpu" and not any(values[:2])
        return UNKNOWN if takes_all or UNKNOWN in values or "auto" in values else max(map(self.counted, values))

    @property
    def shows_several_devices(self) -> bool:
        """Somewhere the project asks for more than one."""
        values = self._known_devices
        is_counted = any(calls_in(each, "device_count") for each in self.written_values("gpus", "devices"))
        return is_counted or any(each is not UNKNOWN and (each == "auto" or self.counted(each) > 1) for each in values)

    @property
    def _known_devices(self) -> list[Any]:
        return [value for name in ("gpus", "devices", "num_processes") for value in self.known_values(name)]

    def written_values(self, *settings: str) -> list[ast.expr]:
        return [each for given in map(self.given, settings) if given for each in self.project.values_of(given)]

    @property
    def known_backends(self) -> set[str]:
        """The names that the project gives for the way of sharing out the work, with the release's own choice."""
        values = [value for name in BACKEND_SETTINGS for value in self.known_values(name)]
        named = {each.lower() for each in values if isinstance(each, str)}.difference(DEVICE_KINDS)
        is_chosen = named or any(each is UNKNOWN for each in values)
        return named if is_chosen else {self.project.release.backend_for_several_gpus}

    @property
    def splits_batches(self) -> bool:
        """The project names several GPUs for `dp` or `ddp2`. "All GPUs" may be one, and the new code refuses more."""
        counts = [self.counted(each) for each in self._known_devices if each is not UNKNOWN and each != "auto"]
        return any(1 < each < math.inf for each in counts) and self.may_split_batches

    @property
    def may_split_batches(self) -> bool:
        return not self.known_backends.isdisjoint(("dp", "ddp2"))

    def counted(self, value: Any) -> float:
        """How many devices a value of `gpus` or `devices` stands for."""
        is_count = isinstance(value, str) and "," not in value and self.project.release.digit_text_counts_gpus
        return gpu_count(int(value) if is_count and value.isdigit() else value)


@lru_cache(maxsize=1)
def trainers_in(project: Project) -> list[Trainer]:
    return [Trainer(project, call) for call in project.lightning_calls("Trainer")]


@lru_cache(maxsize=1)
def _runs_in(project: Project) -> dict[ast.Call, set[ast.Call]]:
    return {run: set(owners_of(project, run)) for run in trainer_calls(project, "fit", *EVALUATIONS)}


def trainers_of(project: Project, cls: Class) -> list[Trainer]:
    family = set(cls.family)
    return [each for each in trainers_in(project) if family.intersection(each.modules) and not each.only_tests]


def may_enable_wrapper(project: Project) -> bool:
    """Whether `enable_pl_optimizer` may be on."""
    is_asked_for = any(each.sets("enable_pl_optimizer") for each in trainers_in(project))
    return is_asked_for or project.release.lightning_optimizer_is_default


def trainer_attributes(project: Project, *names: str) -> list[ast.Attribute]:
    """Those of anything that may be a Trainer."""
    return [node for node in project.attributes(*names) if looks_like_trainer(project, node.value)]


def trainer_calls(project: Project, *names: str) -> list[ast.Call]:
    methods = trainer_attributes(project, *names)
    return [call for call in project.calls(*names) if call.func in methods]


def run_arguments(run: ast.Call) -> dict[str, ast.expr]:
    """Those of `fit`, `test`, `validate` or `predict`, under Lightning 2's names."""
    method = last_name(run)
    return {
        OLD_RUN_KEYWORDS[method].get(name) or name: value
        for name, value in arguments_of(run, RUN_PARAMETERS[method]).items()
    }


def owners_of(project: Project, run: ast.Call) -> list[ast.Call]:
    """The `Trainer(...)` calls that may have built the trainer of `trainer.fit(...)`."""
    built = project.lightning_calls("Trainer")
    values = project.values_of(receiver_of(run))
    own = [each for each in built if each in values]
    if len(own) < len(values):
        return built
    above = [each for each in own if scope_of(each) is scope_of(run) and each.lineno <= run.lineno]
    is_straight = bool(above) and project.statement_of(run) in project.block_of(project.statement_of(above[-1]))
    return above[-1:] if is_straight else own


def splits_batches(project: Project) -> bool:
    """The project may use `dp` or `ddp2`, under which a step sees a part of each batch."""
    return any(each.splits_batches for each in trainers_in(project))


def gpu_count(gpus: Any) -> float:
    if gpus in (-1, "-1"):
        return float("inf")
    if isinstance(gpus, str):
        return len([each for each in gpus.split(",") if each.strip()])
    return len(gpus) if isinstance(gpus, list | tuple) else int(gpus) if isinstance(gpus, int | float) else 0


def uses_half_precision(project: Project) -> bool:
    return any(each.may_set("precision") or literal(each.given("use_amp"), False) for each in trainers_in(project))


def training_loader_counts_calls(project: Project) -> bool:
    hooks = project.methods("train_dataloader", of=project.classes)
    return any(is_on_self(each.target) for _, hook in hooks for each in within(hook, ast.AugAssign))
