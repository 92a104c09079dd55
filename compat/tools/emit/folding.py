"""Folding a Trainer that was spelled out into a call of the helper that translates its arguments."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from compat.diagnostics import codes
from compat.tools.analysis.facts.callback_lists import holds
from compat.tools.analysis.facts.monitors import uses_best_checkpoint
from compat.tools.analysis.facts.spreads import TRANSLATOR, is_untouched
from compat.tools.analysis.facts.trainers import RENAMED, Trainer
from compat.tools.analysis.facts.unsupported import unsupported
from compat.tools.analysis.syntax import CannotRewrite, literal, quoted
from compat.tools.editing.job import Job
from compat.tools.emit.cli_class import cli_code, replace_cli
from compat.tools.emit.default_monitors import default_checkpoint
from compat.tools.emit.refusals import require_off
from compat.tools.emit.stand_in import STAND_IN_PARTS, remove_stand_in, use_own_class
from compat.tools.emit.strategies import require_known_strategy
from compat.tools.emit.templates import call_code
from compat.tools.emit.translator import OPTIONAL_SETTINGS, accepted_names, refused_settings, translator_code

_SWITCHES = {
    "weights_summary": "enable_model_summary",
    "progress_bar_refresh_rate": "enable_progress_bar",
    "checkpoint_callback": "enable_checkpointing",
}


def needs_translator(trainer: Trainer) -> bool:
    spread = trainer.spread
    if spread is None:
        return False
    is_whole = all(name in trainer.arguments and is_untouched(name, trainer.arguments[name]) for name in spread.values)
    return not ("is_read_alike" in spread.parts and is_whole)


def fold(job: Job, trainers: Sequence[Trainer]) -> None:
    """The marker has to go even where a TODO is left, since the switch can be forced."""
    code = translator_code(job, trainers)
    for trainer in trainers:
        _review(job, trainer)
        assert trainer.spread is not None
        if not STAND_IN_PARTS.isdisjoint(trainer.spread.parts):
            _fold_stand_in(job, trainer)
            if "cli" in trainer.spread.parts:
                replace_cli(job, cli_code(job.release, code, accepted_names(job.project, [trainer])))
            else:
                use_own_class(job, code, by_name=not any(x.spread and "config" in x.spread.parts for x in trainers))
        else:
            _fold(job, trainer, job.edit.helper(TRANSLATOR, code, trainer.call))
    refused = refused_settings(job.project, trainers)
    unused = [name for name in refused if name in OPTIONAL_SETTINGS and name not in unsupported(job.project)]
    sentences = [
        f"`{TRANSLATOR}` now translates the Trainer's old arguments as the program runs, so flags and configurations "
        "stay as they are."
    ]
    if lost := [name for name in refused if name not in unused]:
        sentences.append(f"It raises an error for settings whose effect it cannot keep: {', '.join(lost)}.")
    if unused:
        sentences.append(
            f"It refuses these, which this project was not seen to use: {', '.join(unused)}. "
            "To keep one, set it in a script or a configuration before you migrate."
        )
    job.note(" ".join(sentences), trainers[0].call)


def _review(job: Job, trainer: Trainer) -> None:
    with job.attempt(codes.TRAINER_ARGUMENT, trainer.call):
        require_known_strategy(job, trainer)
    # An entry that the release did not take is meant for another release, and cannot have reached this Trainer.
    had = {RENAMED.get(name, name) for name in job.release.signatures["Trainer"].names}
    added = trainer.spread.values if trainer.spread else {}
    for setting, reason in unsupported(job.project).items():
        rule = codes.HIDDENS if setting == "truncated_bptt_steps" else codes.TRAINER_ARGUMENT
        with job.attempt(rule, trainer.call):
            if trainer.may_set(setting) and (setting in had or setting not in added):
                require_off(job, trainer, setting, reason)
    if trainer.given("checkpoint_callback") is None and not trainer.only_tests:
        _review_default_checkpoint(job, trainer)


def _review_default_checkpoint(job: Job, trainer: Trainer) -> None:
    default = default_checkpoint(job, trainer, None)
    is_replaced = job.release.default_checkpoint_yields and holds(
        job.project, trainer.given("callbacks"), "ModelCheckpoint"
    )
    if default.is_lost and not is_replaced and uses_best_checkpoint(trainer):
        job.todo(
            codes.TRAINER_ARGUMENT,
            trainer.call,
            f"Unless this Trainer is given a checkpoint callback, its best checkpoint went by `{default.monitor}`, "
            "which the module does not log for it. Log that with self.log, or pass a ModelCheckpoint in this call",
        )


def _rewritten(job: Job, trainer: Trainer) -> dict[str, str]:
    """The code of each added keyword that another rule has changed."""
    added = trainer.spread.values if trainer.spread else ()
    given = {name: trainer.arguments[name] for name in added if name in trainer.arguments}
    return {name: job.edit.code(value) for name, value in given.items() if not is_untouched(name, value)}


def _fold(job: Job, trainer: Trainer, translator: str) -> None:
    edit, call, spread = job.edit, trainer.call, trainer.spread
    assert spread is not None
    parts, overrides = {name: edit.code(node) for name, node in spread.parts.items()}, _rewritten(job, trainer)
    changes: dict[ast.expr, list[str]] = {spread.marker: []}
    changes |= {each.value: [] for each in call.keywords if each.arg in spread.values}
    changes |= {each: [f"{name}={edit.code(each)}"] for name, each in trainer.arguments.items() if each in call.args}
    changes |= _switched_off(job, trainer)
    dicts = [each.value for each in call.keywords if each.arg is None and each.value is not spread.marker]
    if overrides and dicts:
        entries = ", ".join(f"{quoted(name)}: {code}" for name, code in overrides.items())
        changes[dicts[-1]] = [f"**{{**{edit.operand(dicts[-1])}, {entries}}}"]
    added = [] if dicts else [f"{name}={code}" for name, code in overrides.items()]
    first = [parts[name] for name in ("flags", "config") if name in parts]
    added += [f"_target_={translator}"] * ("config" in parts)
    opening = f"{edit.code(call.func)}(**{parts.get('builder', translator)}"

    if "#" in edit.code(call):  # a new layout would lose its comments
        edit.replace(call.func, opening.partition("(**")[2])
        edit.arguments(call, changes, [*first, *added])
        edit.wrap(call, f"{edit.code(call.func)}(**", ")")
        return
    arguments = [code for each in call.args for code in changes[each]]
    for each in call.keywords:
        as_written = f"{each.arg}={edit.code(each.value)}" if each.arg else f"**{edit.code(each.value)}"
        arguments += changes.get(each.value, [as_written])
    edit.replace(call, f"{opening}{call_code([*first, *arguments, *added], call.col_offset + len(opening))})")


def _switched_off(job: Job, trainer: Trainer) -> dict[ast.expr, list[str]]:
    """The keywords that only turn something off, in Lightning 2's words. The helper lets those win."""
    if job.release.ignores_unknown_trainer_arguments or not trainer.arguments.keys().isdisjoint(_SWITCHES.values()):
        return {}
    has_new_names = not set(_SWITCHES.values()).isdisjoint(job.release.signatures["Trainer"].names)
    may_collide = has_new_names and trainer.spread is not None and not trainer.spread.parts  # with a key of a `**`
    return {
        given: [f"{new}=False"]
        for old, new in _SWITCHES.items()
        if (given := trainer.arguments.get(old)) and not may_collide
        if literal(given) in ((None,) if old == "weights_summary" else (False,))
    }


def _fold_stand_in(job: Job, trainer: Trainer) -> None:
    remove_stand_in(job, trainer.call)
    with job.attempt(codes.TRAINER_ARGUMENT, trainer.call):
        added = trainer.spread.values if trainer.spread else {}
        for name in (*_rewritten(job, trainer), *sorted(trainer.arguments.keys() ^ added.keys())):
            raise CannotRewrite(
                f"`{RENAMED.get(name, name)}` has to change for Lightning 2, and this Trainer gets it from a command "
                "line or a configuration. Remove it there, or port it after --force-switch"
            )
