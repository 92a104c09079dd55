"""Subclasses of Lightning 2's `ModelCheckpoint` and `EarlyStopping` that act as a release's did.

They serve where no arguments of the stock classes say the same, or where the arguments cannot be read. Each has
only the methods that its release needs.
"""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence

from compat.releases import Release
from compat.tools.analysis import Project
from compat.tools.analysis.facts.checkpoints import makes_given_folder, waits_for_validation
from compat.tools.analysis.facts.early_stopping import counts_twice, stops_without_validation
from compat.tools.analysis.facts.monitors import monitor_set_by_result, stopping_monitor
from compat.tools.analysis.syntax import quoted
from compat.tools.emit.checkpoint_timing import checks_once_a_step, skipping_methods

CHECKPOINT, WITH_LAST, EARLY_STOPPING = "LegacyModelCheckpoint", "ModelCheckpointWithLast", "LegacyEarlyStopping"
_IMPORTS = "import os\nimport re\nfrom typing import Optional\n\nimport lightning.pytorch as pl"
# The defaults that no release changed.
_CHECKPOINT_DEFAULTS = {"save_weights_only": False, "mode": "auto", "prefix": "", "auto_insert_metric_name": True}
_STOP_DEFAULTS = {"min_delta": 0.0, "verbose": False, "mode": "auto", "strict": True}
_TEXTS = ("filepath", "dirpath", "filename", "monitor")
_TRANSLATED = ("filepath", "prefix", "period", "every_n_val_epochs", "save_best_only")

_STATE_KEY = """
@property
def state_key(self):
    return super().state_key.replace("{}", "ModelCheckpoint")
"""
_RANK = "super()._save_topk_checkpoint(trainer, monitor_candidates)"
_RENEW_LAST = """
if self.save_last:
    self._last_global_step_saved = trainer.global_step  # which has Lightning write last.ckpt next
"""
_RENEW_LAST_IN_ANY_EPOCH = """
def on_validation_end(self, trainer, pl_module):
    super().on_validation_end(trainer, pl_module)
    if not self._should_save_on_train_epoch_end(trainer) and not self._should_skip_saving_checkpoint(trainer):
        self._save_last_checkpoint(trainer, self._monitor_candidates(trainer))

def on_train_epoch_end(self, trainer, pl_module):
    super().on_train_epoch_end(trainer, pl_module)
    if self._should_save_on_train_epoch_end(trainer) and not self._should_skip_saving_checkpoint(trainer):
        self._save_last_checkpoint(trainer, self._monitor_candidates(trainer))
"""
_ONE_LAST_FILE = """
def _save_last_checkpoint(self, trainer, monitor_candidates):
    if not trainer.fast_dev_run:
        self._enable_version_counter = False  # replace an earlier run's last.ckpt, and do not write last-v1.ckpt
        super()._save_last_checkpoint(trainer, monitor_candidates)
        self._enable_version_counter = True
"""
_NO_LAST_IN_DEV_RUNS = """
def _save_last_checkpoint(self, trainer, monitor_candidates):
    if not trainer.fast_dev_run:
        super()._save_last_checkpoint(trainer, monitor_candidates)
"""
_MAKE_FOLDER = """
if self.dirpath and "://" not in self.dirpath:
    os.makedirs(self.dirpath, exist_ok=True)
"""
_LAST_AT_THE_END = """
def on_train_end(self, trainer, pl_module):
    if not self._should_skip_saving_checkpoint(trainer):
        self._save_last_checkpoint(trainer, self._monitor_candidates(trainer))
"""
_CHECK_AT_THE_END = """
def on_train_end(self, trainer, pl_module):
    is_due = self.every_n_epochs and trainer.current_epoch % self.every_n_epochs == 0
    if is_due and not self._should_skip_saving_checkpoint(trainer):
        candidates = self._monitor_candidates(trainer)
        candidates["epoch"] -= 1  # the loop has counted it by now
        self._save_topk_checkpoint(trainer, candidates)
        self._save_last_checkpoint(trainer, candidates)
"""
_SAVE_AFTER_VALIDATION = """
def on_train_epoch_end(self, trainer, pl_module):
    if not {}:
        self.on_validation_end(trainer, pl_module)
"""
_HAS_STEP = 'pl.utilities.model_helpers.is_overridden("validation_step", pl_module)'
_RESUME_UNASKED = """
@property
def filepath(self):
    return self.dirpath

def setup(self, trainer, pl_module, stage):
    super().setup(trainer, pl_module, stage)
    names = os.listdir(self.dirpath) if stage == "fit" and os.path.isdir(self.dirpath) else []
    epochs = {int(found[1]): name for name in names if (found := re.search(r"epoch=(\\d+).*\\.ckpt$", name))}
    if epochs:  # a fit goes on from the newest file in the folder
        trainer._checkpoint_connector.resume_start(os.path.join(self.dirpath, epochs[max(epochs)]))
"""
_DUE = {
    "epochs_since": """
if self.checked_epoch is not None and trainer.current_epoch - self.checked_epoch < self.period:
    return
self.checked_epoch = trainer.current_epoch
""",
    "checks": """
self.checks += 1
if self.checks < self.period:
    return
self.checks = 0
""",
}
_SKIP_WITHOUT_SCORE = """
if self.monitor in monitor_candidates:
    super()._save_topk_checkpoint(trainer, monitor_candidates)
elif self.save_top_k == -1:
    self._save_none_monitor_checkpoint(trainer, monitor_candidates)
"""
_PLACE = '''
def checkpoint_place(filepath, prefix=""):
    """The `dirpath` and the `filename` of a `filepath`, which was a folder or the template of a file's path."""
    folder, name = filepath and os.fspath(filepath), ""
    if folder and {is_file}:
        folder, name = os.path.split(folder)
        folder = folder or "."
    return {{"dirpath": folder, "filename": {name}}}
'''
_COUNT_BY_EPOCH = """
def on_validation_end(self, trainer, pl_module):
    {after_validation}

def on_train_epoch_end(self, trainer, pl_module):
    epochs = trainer.current_epoch + 1
    {first}if {is_due}:
        trainer.should_stop |= trainer.strategy.reduce_boolean_decision(self.is_out_of_patience(trainer), all=False)

def is_out_of_patience(self, trainer):
    if {is_missing}:
        return {stops_if_missing}
    stops, _ = self._evaluate_stopping_criteria(trainer.callback_metrics[self.monitor].squeeze())
    return stops
"""
_CHECK = """
def _run_early_stopping_check(self, trainer, pl_module=None):
    super()._run_early_stopping_check(trainer)
"""
_CHECK_WITHOUT_VALIDATION = """
def on_train_epoch_end(self, trainer, pl_module):
    if not trainer.enable_validation and self.monitor in trainer.callback_metrics:
        self._run_early_stopping_check(trainer, pl_module)
"""
_COUNT_ONLY = """if not self._should_skip_check(trainer):
        self.is_out_of_patience(trainer)  # this counts too, but only the check after the epoch can end the fit"""


def monitor_classes(project: Project) -> str:
    """The text of a module with the three classes, and with `checkpoint_place`."""
    release = project.release
    with_last = _class(
        WITH_LAST,
        "ModelCheckpoint",
        "Keeps last.ckpt at the latest weights. Lightning 2.6 renews it only along with a better checkpoint.",
        _STATE_KEY.format(WITH_LAST),
        _ranking_method(_RANK, _RENEW_LAST) if release.last_file_keeps_schedule else _RENEW_LAST_IN_ANY_EPOCH,
        _LAST_AT_THE_END * (release.saves_last_when_training_ends or _checks_at_the_end(release)),
        _saving_last(release),
    )
    return "\n\n\n".join([_IMPORTS, _place(release), with_last, _checkpoint(project), _early_stopping(project)]) + "\n"


def _saving_last(release: Release) -> str:
    return _NO_LAST_IN_DEV_RUNS if release.last_file_is_versioned else _ONE_LAST_FILE


def _checks_at_the_end(release: Release) -> bool:
    return release.checkpoints_when_training_ends == "always"


def _class(name: str, base: str, summary: str, *members: str) -> str:
    body = "\n\n".join([f'"""{summary}"""', *(each.strip() for each in members if each)])
    return f"class {name}(pl.callbacks.{base}):\n{textwrap.indent(body, '    ')}"


def _method(name: str, parameters: list[str], *lines: str) -> str:
    body = "\n".join(each.strip() for each in lines if each)
    return f"{_listed(f'def {name}', ['self', *parameters])}:\n{textwrap.indent(body, '    ')}"


def _parameters(names: Sequence[str], defaults: Mapping[str, object]) -> list[str]:
    """`LightningCLI` reads a value by its annotation, and would take "{epoch}" for a dict."""
    return [f"{name}{': Optional[str] = ' if name in _TEXTS else '='}{quoted(defaults.get(name))}" for name in names]


def _listed(start: str, items: list[str]) -> str:
    line = f"{start}({', '.join(items)})"
    return line if len(line) < 100 else f"{start}(\n" + "".join(f"    {each},\n" for each in items) + ")"


def _place(release: Release) -> str:
    is_file = "not os.path.isdir(folder)"
    if release.slash_marks_a_folder:
        is_file += ' and not folder.endswith(("/", os.sep))'
    if release.checkpoint_names != "joined":  # a name without fields was not used
        return _PLACE.format(is_file='"{" in folder', name='prefix + (name or "{epoch}")').strip()
    default = '"{epoch}-{step}"' if release.has_v1_monitors else '"{epoch}"'
    return _PLACE.format(is_file=is_file, name=f'"-".join(filter(None, [prefix, name or {default}]))').strip()


def _guess_mode(test: str) -> str:
    return f'if mode not in ("min", "max"):\n    mode = "max" if {test} else "min"'


def _checkpoint(project: Project) -> str:
    release, signature = project.release, project.release.signatures["ModelCheckpoint"]
    names, counts = signature.names, release.checkpoint_period_counts
    defaults = {**_CHECKPOINT_DEFAULTS, "period": 1 if release.monitors_guess_mode else None, **signature.defaults}
    passed = {name: name for name in names if name not in _TRANSLATED}
    lines = [
        _guess_mode('"acc" in (monitor or "") or (monitor or "").startswith("fmeasure")') * release.monitors_guess_mode
    ]
    if not release.honours_weights_only:
        del passed["save_weights_only"]
    if "save_best_only" in names:
        passed["save_top_k"] = "1 if save_best_only else -1"
    elif defaults["save_top_k"] is None:
        passed["save_top_k"] = "1 if save_top_k is None else save_top_k"
    if release.checkpoint_timing_is_chosen == "never":
        passed["save_on_train_epoch_end"] = "False"
    if by_result := monitor_set_by_result(project, project.modules, "checkpoint_on"):
        passed["monitor"] = quoted(by_result)
    periods = [name for name in ("period", "every_n_val_epochs", "every_n_epochs") if name in names]
    if counts == "epoch_number" and periods != ["every_n_epochs"]:
        first = f"next((n for n in ({', '.join(periods)}) if n is not None), None)"
        passed["every_n_epochs"] = first if len(periods) > 1 else "max(period, 0)"
    if "filepath" in names:
        lines.append("place = checkpoint_place(filepath, prefix)")
        passed["dirpath"], passed["filename"] = 'place["dirpath"]', 'place["filename"]'
        if "dirpath" in names:
            passed["dirpath"] = 'place["dirpath"] if filepath else dirpath'
            passed["filename"] = '"-".join(filter(None, [prefix, filename])) if filename else place["filename"]'
    elif "prefix" in names:
        passed["filename"] = '"-".join([prefix, filename or "{epoch}-{step}"]) if prefix else filename'
    lines.append(_listed("super().__init__", [f"{name}={code}" for name, code in passed.items()]))
    lines.append(
        {
            "epochs_since": "self.period, self.checked_epoch = period, None",
            "checks": "self.period, self.checks = period, 0",
        }.get(counts, "")
    )
    lines.append("self.checked_step = None" * checks_once_a_step(release))
    lines.append(_MAKE_FOLDER * makes_given_folder(release))
    lines.append(f'self._state_key = super().state_key.replace("{CHECKPOINT}", "ModelCheckpoint")')
    return _class(
        CHECKPOINT,
        "ModelCheckpoint",
        f"Takes the arguments of Lightning {release.version}'s ModelCheckpoint, and saves the same weights.",
        _method("__init__", _parameters(names, defaults), *lines),
        "@property\ndef state_key(self):\n    return self._state_key",
        _SAVE_AFTER_VALIDATION.format(_HAS_STEP if waits_for_validation(release) else "trainer.enable_validation")
        * (release.checkpoint_timing_is_chosen == "never"),
        _RESUME_UNASKED * release.resumes_unasked,
        *skipping_methods(release),
        _ranking(release),
        _RENEW_LAST_IN_ANY_EPOCH * (not release.last_file_keeps_schedule),
        _CHECK_AT_THE_END * _checks_at_the_end(release),
        _LAST_AT_THE_END * release.saves_last_when_training_ends,
        _saving_last(release) * ("save_last" in names),
    )


def _ranking(release: Release) -> str:
    lines = [_DUE.get(release.checkpoint_period_counts, "")]
    lines.append("self.checked_step = self.step_number(trainer)" * checks_once_a_step(release))
    if release.implied_monitors and not release.signatures["ModelCheckpoint"].defaults["monitor"]:
        implied = ", ".join(map(quoted, release.implied_monitors))
        lines.append(
            "if self.monitor is None:\n"
            f"    self.monitor = next((x for x in [{implied}] if x in monitor_candidates), None)"
        )
    if release.checkpoint_requires_monitor:
        lines.append(_RANK)
    else:
        lines.append(_SKIP_WITHOUT_SCORE)
    if "save_last" in release.signatures["ModelCheckpoint"].names:
        lines.append(_RENEW_LAST)
    return _ranking_method(*lines)


def _ranking_method(*lines: str) -> str:
    return _method("_save_topk_checkpoint", ["trainer", "monitor_candidates"], *lines)


def _early_stopping(project: Project) -> str:
    release, signature = project.release, project.release.signatures["EarlyStopping"]
    defaults = {**_STOP_DEFAULTS, "check_finite": True, **signature.defaults}
    defaults["monitor"] = stopping_monitor(project, project.modules, defaults["monitor"])
    passed = {name: name for name in signature.names}
    if by_result := monitor_set_by_result(project, project.modules, "early_stop_on"):
        passed["monitor"] = quoted(by_result)
    if not release.early_stop_checks_finite:
        passed["check_finite"] = "False"
    members = [_by_epoch(release)]
    if release.monitor_calls == "listed":
        members = [_CHECK]
        if release.early_stop_timing_is_chosen == "never":
            asked = "check_on_train_epoch_end" in passed
            passed["check_on_train_epoch_end"] = "bool(check_on_train_epoch_end)" if asked else "False"
            members += [_CHECK_WITHOUT_VALIDATION] * (not asked and stops_without_validation(release))
    by_part = release.early_stop_maximises == "names_with_acc" or release.has_v1_monitors
    constructor = _method(
        "__init__",
        _parameters(signature.names, defaults),
        _guess_mode('"acc" in monitor' if by_part else 'monitor == "acc"') * release.monitors_guess_mode,
        _listed("super().__init__", [f"{name}={code}" for name, code in passed.items()]),
    )
    summary = f"Takes the arguments of Lightning {release.version}'s EarlyStopping, and stops in the same epoch."
    return _class(EARLY_STOPPING, "EarlyStopping", summary, constructor, *members)


def _by_epoch(release: Release) -> str:
    """The loop asked after each epoch, whether or not that had validated, once the minimums were met."""
    delay, is_keras = release.early_stop_delay, release.monitor_calls == "keras"
    is_due = f"epochs >= (trainer.min_epochs or 1){f' + {delay}' * bool(delay)}"
    is_due += " and trainer.global_step >= (trainer.min_steps or 0)"
    if release.early_stop_needs_validation:
        is_due = f"has_validated and {is_due}"
    first = "has_validated = trainer.enable_validation and epochs % trainer.check_val_every_n_epoch == 0\n    "
    if counts_twice(release):
        first = "if not trainer.enable_validation:\n        self.on_validation_end(trainer, pl_module)\n    "
    return _COUNT_BY_EPOCH.format(
        after_validation=_COUNT_ONLY if counts_twice(release) else "pass",
        first=first * (counts_twice(release) or release.early_stop_needs_validation),
        is_due=is_due,
        is_missing="self.monitor not in trainer.callback_metrics"
        if is_keras
        else "not self._validate_condition_metric(trainer.callback_metrics)",
        stops_if_missing=is_keras,
    )
