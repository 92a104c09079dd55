"""A function that turns the old Trainer's arguments into callbacks at run time, where only a run can tell them."""

from __future__ import annotations

import ast
import textwrap

from compat.tools.analysis.facts.resumes import RESUME
from compat.tools.analysis.facts.trainers import Trainer, trainer_calls, trainers_in
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.emit.default_monitors import default_checkpoint, default_stop
from compat.tools.emit.monitor_classes import monitor_classes
from compat.tools.emit.resuming import resume_arguments, resume_callbacks

_STOP = """
stop = options.pop("early_stop_callback", {default})
if stop is True:
    stop = {code}
if stop and stop not in callbacks:
    callbacks.append(stop)
"""
_CHECKPOINT = """
wanted = options.pop("checkpoint_callback", True){none_is_default}
wanted = options.pop("enable_checkpointing", True) and wanted
folder = options.pop("weights_save_path", None)
{given}if wanted{unless_listed}:
    callbacks.insert(0, {code})
options["enable_checkpointing"] = has(pl.callbacks.Checkpoint)
"""
_GIVEN = "if isinstance(wanted, pl.Callback):\n    {} [] if wanted in callbacks else [wanted]\nel"
_BAR = """
rate, position = options.pop("progress_bar_refresh_rate", None), options.pop("process_position", 0)
if options.get("enable_progress_bar", True) and rate != 0 and not has(pl.callbacks.ProgressBar):
    callbacks.append(pl.callbacks.TQDMProgressBar(rate or 1, position))
options["enable_progress_bar"] = has(pl.callbacks.ProgressBar)
"""
_SUMMARY = """
summary = options.pop("weights_summary", "top")
if not summary:
    options["enable_model_summary"] = False
elif summary == "full" and options.get("enable_model_summary", True):
    callbacks.append(pl.callbacks.ModelSummary(max_depth=-1))
"""
_RESUME = """
if path := options.pop("resume_from_checkpoint", None):
    callbacks.append(ResumeFrom({}))
"""
_FUNCTIONS = '''
def move_callback_options(options):
    """Replace the old arguments in `options` that Lightning 2 takes as callbacks."""
    given = options.get("callbacks") or []
    callbacks = options["callbacks"] = [given] if isinstance(given, pl.Callback) else list(given)

    def has(kind):
        return any(isinstance(each, kind) for each in callbacks)

{}


def callback_options(**options):
    """Lightning 2's arguments for the old ones that it takes as callbacks."""
    move_callback_options(options)
    return options
'''


def callback_options_code(job: Job, call: ast.AST, *, is_written: bool = False) -> str:
    """The text of a module with `move_callback_options(options)` and `callback_options(**options)`.

    `call` is the place where the Trainer is built. What is missing from the options has the release's default. With
    `is_written`, the options are among the arguments of `call`, and resuming has been seen to.
    """
    project, names = job.project, job.release.signatures["Trainer"].names
    trainer = next((each for each in trainers_in(project) if each.call is call), None)
    trainer = trainer or Trainer(project, ast.Call(ast.Name("Trainer"), [], []))
    parts = []

    def is_given(*settings: str) -> bool:
        return any(name in names and (not is_written or trainer.given(name) is not None) for name in settings)

    is_default = bool(trainer.default("early_stop_callback"))
    if is_default or is_given("early_stop_callback"):
        code = default_stop(job, trainer, is_unsure=not is_written).code()
        parts.append(_STOP.format(default=is_default, code=code))
    parts.append(_checkpoint(job, trainer))
    parts.append(_BAR * (not is_written or is_given("progress_bar_refresh_rate", "process_position")))
    parts.append(_SUMMARY * is_given("weights_summary"))
    if not is_written:
        arguments = resume_arguments(project, "path", trainer_calls(project, "test"))
        parts.append(_RESUME.format(arguments) * is_given(RESUME))
        added = resume_callbacks(job, trainer, call, is_unsure=True)
        parts.append("\n".join(f"callbacks.append({name}({given}))" for name, given in added))
    body = textwrap.indent("\n\n".join(part.strip() for part in parts if part), "    ")
    return "\n\n".join([stock("resuming"), monitor_classes(project), _FUNCTIONS.format(body)])


def _checkpoint(job: Job, trainer: Trainer) -> str:
    release, yields = job.release, job.release.default_checkpoint_yields
    given = _GIVEN.format("callbacks +=" if yields else "callbacks[:0] =")  # a test goes by the first
    return _CHECKPOINT.format(
        none_is_default="\nwanted = wanted is None or wanted" * (not release.implied_monitors),
        given=given * (release.given_checkpoint_callback != "ignored"),
        unless_listed=" and not has(pl.callbacks.Checkpoint)" * yields,
        code=default_checkpoint(job, trainer, "folder").code(),
    )
