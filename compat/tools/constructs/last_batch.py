"""Without an epoch end, 0.9 to 1.2 reported each dict of an evaluation's step in turn, so the last batch's stood."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Function
from compat.tools.analysis.dicts import loose_content, nested_keys, possible_content
from compat.tools.analysis.facts.hooks import epoch_end_names, require_own_log, step_end_names
from compat.tools.analysis.facts.inheritance import owner_of, with_heirs
from compat.tools.analysis.facts.metrics import log_calls, looked_up
from compat.tools.analysis.facts.returns import looks_like_loss
from compat.tools.analysis.facts.trainers import trainer_calls
from compat.tools.analysis.syntax import CannotRewrite, is_nothing, parameter_names, quoted, returns_of
from compat.tools.analysis.texts import possible_texts
from compat.tools.constructs import results
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import block
from compat.tools.emit.run_time_logs import log_epoch_output
from compat.tools.registry import Phase, fixer


@fixer(Phase.SPELL_OUT, after=[results.rewrite_deferred])
def rewrite(job: Job) -> None:
    """The module gets an epoch end that says so, which is then rewritten like any other."""
    if not (job.release.step_outputs_are_results and job.release.reads_logging_keys):
        return
    for stage in "validation", "test":
        for cls, step in _without_epoch_end(job, stage):
            with job.attempt(codes.MONITOR_KEY, step):
                if lines := _reporting(job, cls, step, stage):
                    require_own_log(cls)
                    if len(parameter_names(step)) > 2:
                        raise CannotRewrite(
                            "With one loader the last batch's dict was reported, and with several none was. "
                            "Pass the values that you want to self.log, which takes their mean, and return nothing"
                        )
                    job.edit.add_method(cls, block(f"def {stage}_epoch_end(self, outputs)", *lines), step)


def _without_epoch_end(job: Job, stage: str) -> Iterator[tuple[Class, Function]]:
    """The modules that may be used as they are, with the step that each has."""
    project, name, covered = job.project, f"{stage}_step", set[Class]()
    ends = (*epoch_end_names(stage), *step_end_names(stage))
    for root, step in project.methods(name):
        for cls in with_heirs(root):
            is_mere_base = cls.definitions(*ends) and not project.calls(cls.name)
            if cls not in covered and owner_of(cls, name) is root and not (owner_of(cls, *ends) or is_mere_base):
                covered.update(each for each in with_heirs(cls) if owner_of(each, name) is root)
                yield cls, step


def _reporting(job: Job, cls: Class, step: Function, stage: str) -> list[str]:
    """The body of the epoch end. It is empty if nothing went by the step's outputs."""
    project, release = job.project, job.release
    values = [each.value for each in returns_of(step) if each.value and not is_nothing(each.value)]
    keys = {entry.key for value in values for entry in possible_content(project, value, computed=True)}
    nested = keys.intersection(nested_keys(project))
    calls = [call for each in cls.reached_from(step.name) for call in log_calls(each)]
    averaged = {name for call in calls if call.args for name in possible_texts(project, call.args[0])}
    is_loss = values and not keys and all(looks_like_loss(project, value) for value in values)
    if is_loss and stage == "validation" and release.early_callback_metrics == "flattened":
        return ['self.log("val_loss", outputs[-1], logger=False)  # that of the last batch, not the mean']
    read = keys - nested if release.returned_dicts_reach_callbacks else set()
    read &= keys if stage == "test" else looked_up(project)
    both = read.intersection(averaged)
    difference = "What this both logs and returns is reported as a mean. The release reported the last batch's value."
    has_last_word = stage != "test" or release.lone_loader_has_one_result
    if both and not (has_last_word and job.keeps_quirk(difference, step)):
        read, both = read - both, set()
    if not (nested or read):
        return []
    if not release.lone_loader_has_one_result and stage == "test":
        _tell_of_other_batches(job, step)
    contents = [loose_content(project, value) for value in values]
    is_literal = stage != "test" and not nested and all(content and read <= content.keys for content in contents)
    logs = [entry.value for value in values for entry in possible_content(project, value) if entry.key == "log"]
    both -= {entry.key for value in logs for entry in possible_content(project, value)}  # the helper logs those
    lines = [f"self.log({quoted(key)}, outputs[-1][{quoted(key)}], logger=False)" for key in sorted(read)]
    if not is_literal:
        lines = [line for key, line in zip(sorted(read), lines, strict=True) if key in both and stage != "test"]
        lines.append(log_epoch_output(job, step, stage, "outputs" + "[-1:]" * release.lone_loader_has_one_result))
    return ["# Lightning reported the last batch's values, not their mean.\n" + lines[0], *lines[1:]]


def _tell_of_other_batches(job: Job, step: Function) -> None:
    if any(not isinstance(job.project.parent(call), ast.Expr) for call in trainer_calls(job.project, "test")):
        raise CannotRewrite(
            "`trainer.test` returned the dict of each batch, and now returns one for each loader. "
            "Pass the values to self.log for their mean, or keep them in a list, and return nothing"
        )
    job.note("A test printed the dict of each batch in turn. Now it prints only the last.", step)
