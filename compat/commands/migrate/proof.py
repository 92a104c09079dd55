"""`migrate --prove`: the old code runs, the migrated code runs, the two are compared, and the new one resumes."""

from __future__ import annotations

import argparse
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from glob import escape
from pathlib import Path
from typing import NoReturn

from compat.commands.migrate import blame, proof_checks, report
from compat.commands.migrate.attempts import Attempt
from compat.commands.migrate.bench import Bench
from compat.commands.migrate.changed_lines import Coverage
from compat.commands.migrate.drift_search import DriftSearch
from compat.commands.migrate.proof_options import Program
from compat.commands.migrate.report import say
from compat.commands.migrate.writing import diffs_of
from compat.io.paths import shown
from compat.releases import Release
from compat.tools.analysis import Source
from compat.tools.analysis.runs import Run
from compat.tools.migrate import Plan
from compat.tools.migrate.todos import moved_to
from compat.tools.output import counted
from compat.traces import Verdict, compare
from compat.traces.comparison import SKIPPED, differences_between
from compat.traces.metrics import listed
from compat.traces.quirks import mixed_curves
from compat.traces.reading import read_trace
from compat.traces.trace import Trace
from compat.traces.verdict import Cause, Difference, Quantity

_REFUTED, _CANNOT_TELL, _INTERRUPTED = 1, 2, 130
_NEVER_DRIFT = (Cause.LOST_METRIC, Cause.KNOWN_QUIRK, Cause.EVALUATION)


class NotProved(Exception):
    """The reason has been told."""

    def __init__(self, status: int) -> None:
        self.status = status


def prove(
    program: Program,
    options: argparse.Namespace,
    release: Release,
    project: Path,
    sources: Sequence[Source],
    planned: Callable[[Run], Plan],
) -> tuple[Plan, list[str]]:
    """The plan that has been proved, and the lines that say how far."""
    bench, keeps_evidence = Bench(program, options, release, project, sources), False
    try:
        with _ending_like_ctrl_c():
            return _Proof(bench, options, sources).make(planned)
    except NotProved:
        keeps_evidence = True
        say(f"No file was changed. Each run's output and trace, and the diff that was tried, are in {bench.folder}")
        raise
    except KeyboardInterrupt:
        say("Interrupted. No file was changed.")
        raise NotProved(_INTERRUPTED) from None
    finally:
        bench.clear(keeps_evidence=keeps_evidence)


@contextmanager
def _ending_like_ctrl_c() -> Iterator[None]:
    """So that `kill` and a job's time limit also stop the script, and remove the copy."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


class _Proof:
    def __init__(self, bench: Bench, options: argparse.Namespace, sources: Sequence[Source]) -> None:
        self._bench, self._options, self._sources = bench, options, sources
        self._limits: list[str] = []  # what the proof does not show

    def make(self, planned: Callable[[Run], Plan]) -> tuple[Plan, list[str]]:
        old = self._run_old_code()
        before = read_trace(old.orders.trace)
        if reason := proof_checks.why_nothing_trained(before):
            _fail(_CANNOT_TELL, f"{reason}, so the run shows nothing. Give --prove a command that trains.")
        say(f"The old code trained for {counted(len(before.steps), 'step')}.")

        result = planned(Run.from_json({**old.answers, "lines": old.lines}))
        (self._bench.folder / "migration.diff").write_text("".join(f"{each}\n" for each in diffs_of(result)), "utf-8")
        self._require_complete(result)
        new = self._bench.run("new", "Running the migrated code", result, steps=len(before.steps))
        coverage = Coverage(self._sources, result, new.lines)
        if new.has_failed:
            _fail(_REFUTED, "the migrated code fails:", _told_crash(new, coverage))
        reached, changed = coverage.reached
        if not reached:
            _fail(
                _CANNOT_TELL, "the script runs no line that the migration changes. Give the project's training script."
            )
        if objection := proof_checks.other_hardware(old.asked, new.asked):
            _fail(_REFUTED, objection)
        self._limits += filter(None, (proof_checks.hardware_in_place_of(x, self._bench.options) for x in old.asked[:1]))
        verdict = self._compare(old, new, result, coverage)
        if objection := proof_checks.other_ranking(verdict.before, verdict.after, verdict.rtol):
            suspect = blame.suspect_of_difference(Difference(0, Quantity.BEST_CHECKPOINT), coverage)
            _fail(_REFUTED, objection, blame.described(suspect))
        say(verdict.headline)
        if accepted := self._options.accept_drift:
            self._limits.append(f"As asked, the old code ran without the drift patches {listed(accepted)}.")
        resumed = self._resume(old, new, result, before) if result.is_switched else ""

        side = "on Lightning 2" if result.is_switched else "on its old release"
        closing = [
            f"Proved: {side} the migrated code trains as the old code did, over {counted(len(before.steps), 'step')} "
            f"and within rtol {verdict.rtol:g}{resumed}.",
            *(f"  {each}" for each in self._limits),
            *(f"  {each}" for each in verdict.notes if not each.startswith(SKIPPED)),
        ]
        if unreached := coverage.unreached():
            closing += [
                f"The run reached {reached} of the {changed} changed statements. Review the others, in the new files:"
            ]
        return result, [*closing, *(f"  {each}" for each in unreached), ""]

    def _run_old_code(self) -> Attempt:
        options = self._bench.options
        old = self._bench.run("old", "Running the old code")
        if options["accelerator"] is None and old.lacks_gpu:
            say("The script asks for a GPU that this machine lacks, so both versions will train on the CPU.")
            options["accelerator"] = "cpu"
            old = self._bench.run("old", "Running the old code")
        if old.has_failed:
            places = [f"  at {shown(path)}:{line}" for path, line in old.crash.frames[-1:]]
            advice = "First make this command work under `lightning-compat run`"
            if options["local_loggers"] and not self._options.local_loggers:
                advice += ". W&B and its kin were replaced by local loggers; --hosted-loggers uses the real clients"
            _fail(
                _CANNOT_TELL,
                "the old code fails before anything is migrated:",
                [*_indented(old), *places, f"{advice}."],
            )
        return old

    def _require_complete(self, result: Plan) -> None:
        if result.problems:
            report.tell_problems(result.problems)
            _fail(_CANNOT_TELL, "some files cannot be rewritten.")
        if result.left and not result.is_switched:
            originals = {each.path: each for each in self._sources}
            # Each stands on a comment that is not in the user's file, above the statement that it is about.
            todos = [each._replace(line=_first_code_line(each.source, each.line)) for each in result.left]
            report.tell_todos([moved_to(originals.get(each.source.path, each.source), each) for each in todos])
            _fail(
                _REFUTED,
                f"{counted(len(result.left), 'TODO')} must be dealt with before the code can move to Lightning 2.",
                ["Edit those lines and prove again. Or add --force-switch, to see whether this command is affected."],
            )

    def _compare(self, old: Attempt, new: Attempt, result: Plan, coverage: Coverage) -> Verdict:
        rtol, skipped = self._options.rtol, list(self._options.skip_metric)
        if skipped:
            self._limits.append(f"{SKIPPED}{listed(skipped)}.")
        if mixed := mixed_curves(read_trace(old.orders.trace), read_trace(new.orders.trace)):
            skipped += map(escape, mixed)
            self._limits.append(
                f"Lightning 2 logs {listed(mixed)} only with the endings _step and _epoch, which were compared."
            )
        verdict = compare(old.orders.trace, new.orders.trace, rtol, skip_metrics=skipped)
        if verdict.difference is not None and (names := self._unsteady_metrics(old, verdict.difference, skipped)):
            skipped += map(escape, names)
            verdict = compare(old.orders.trace, new.orders.trace, rtol, skip_metrics=skipped)
            self._limits.append(f"Two runs of the old code already differ in {listed(names)}, so that was left out.")
        if (difference := verdict.difference) is not None:
            search = DriftSearch(self._bench, old, result, rtol, skipped)
            details = self._explained(verdict, difference, result, search, coverage)
            _fail(_REFUTED, "the migrated code does not give the old code's numbers.", [*details, *verdict.extent])
        return verdict

    def _explained(
        self, verdict: Verdict, difference: Difference, result: Plan, search: DriftSearch, coverage: Coverage
    ) -> list[str]:
        may_be_drift = result.is_switched and not self._options.no_drift and verdict.cause not in _NEVER_DRIFT
        if may_be_drift and (patch := search.patch_behind(difference)) is not None:
            return [
                verdict.findings if verdict.cause is Cause.ROUNDING else verdict.difference_shown,
                *search.described(patch),
            ]
        return [verdict.findings, *blame.described(blame.suspect_of_difference(difference, coverage))]

    def _unsteady_metrics(self, old: Attempt, difference: Difference, skipped: Sequence[str]) -> list[str]:
        """Those in which the old code differs from itself. If it does in more than metrics, nothing can be proved."""
        limit = None if difference.quantity is Quantity.METRIC else max(difference.step, 1)
        again = self._bench.run("old-again", "The runs differ. Running the old code again", limit=limit)
        if again.has_failed:
            return []
        chance = differences_between(old.orders.trace, again.orders.trace, self._options.rtol, skipped)
        if lasting := next((each for each in chance if each.quantity is not Quantity.METRIC), None):
            _fail(
                _CANNOT_TELL,
                f"two runs of the old code differ from each other, at step {lasting.step} in {lasting.subject}.",
                ["Give a fixed seed to each generator that the script creates, such as `np.random.default_rng(0)`."],
            )
        return list(dict.fromkeys(each.name for each in chance))

    def _resume(self, old: Attempt, new: Attempt, result: Plan, before: Trace) -> str:
        """The end of the sentence that says what has been proved."""
        if "saved_in_fit" not in new.answers:
            self._limits.append("The run saved no checkpoint with the optimizers' state, so resuming was not tried.")
            return ""
        steps = next(number for number in range(1, len(before.steps) + 1) if before.ends_epoch(number)) + 1
        resumed = self._bench.run("resumed", "Resuming the migrated code", result, limit=steps, resumes=new)
        if not resumed.has_resumed:
            if "saved_in_fit" in old.answers:
                control = self._bench.run("old-resumed", "Resuming the old code", limit=steps, resumes=old)
                if not control.has_resumed:
                    self._limits.append("Neither the old code nor the migrated code resumes from its own checkpoint.")
                    return ""
            coverage = Coverage(self._sources, result, resumed.lines)
            _fail(_REFUTED, "the migrated code cannot resume from its own checkpoint:", _told_crash(resumed, coverage))
        if not resumed.answers["resumed_steps"]:
            self._limits.append("The resumed fit had no batch left to train. A longer run would test resuming better.")
        return ", and it resumes from its own checkpoint"


def _first_code_line(source: Source, line: int) -> int:
    lines = range(line, len(source.lines) + 1)
    return next((each for each in lines if not source.lines[each - 1].lstrip().startswith("#")), line)


def _indented(failed: Attempt) -> list[str]:
    return [f"  {line}" for line in failed.crash.message]


def _told_crash(failed: Attempt, coverage: Coverage) -> list[str]:
    return [*_indented(failed), *blame.described(blame.suspect_of_crash(failed.crash, coverage))]


def _fail(status: int, reason: str, details: Iterable[str] = ()) -> NoReturn:
    say("\n".join([f"Not proved: {reason}", *details]))
    raise NotProved(status)
