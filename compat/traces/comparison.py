"""Finding the first place where two traces differ."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from compat.io.files import PathLike
from compat.traces.causes import explain
from compat.traces.distances import batch_gap, number_gap, sketch_gap, usual_size
from compat.traces.metrics import listed, metric_differences, metric_notes
from compat.traces.reading import read_trace
from compat.traces.trace import Evaluation, Step, Trace
from compat.traces.verdict import Difference, Quantity, Verdict

DEFAULT_RTOL = 1e-5
SKIPPED = "Not compared, as asked: "


def compare(
    before: PathLike, after: PathLike, rtol: float = DEFAULT_RTOL, *, skip_metrics: str | Iterable[str] = ()
) -> Verdict:
    """Compare the traces in two files. Raises `TraceError` if either is unreadable, incomplete or empty.

    `skip_metrics` holds names, or patterns such as "time_*".
    """
    if not 0 <= rtol < 1:
        raise ValueError(f"rtol must be at least 0 and below 1, such as 1e-4; got {rtol}.")
    first, second = read_trace(before), read_trace(after)
    patterns = [skip_metrics] if isinstance(skip_metrics, str) else skip_metrics
    skipped = [_drop_metrics(pattern, first, second) for pattern in dict.fromkeys(patterns)]
    comparison = _Comparison(first, second, rtol)
    differences = comparison.differences()
    difference, notes = next(iter(differences), None), (*_extent(differences), *skipped, *comparison.notes())
    if difference is None:
        return Verdict(first, second, rtol, notes=notes)
    return Verdict(first, second, rtol, difference, *explain(difference, first, second, rtol), notes)


def differences_between(
    before: PathLike, after: PathLike, rtol: float, skip_metrics: Iterable[str]
) -> list[Difference]:
    """The first of each kind, and of each metric."""
    first, second = read_trace(before), read_trace(after)
    for pattern in skip_metrics:
        _drop_metrics(pattern, first, second)
    return _Comparison(first, second, rtol).differences()


def _drop_metrics(pattern: str, *traces: Trace) -> str:
    """Returns the note that says so."""
    dropped = set()
    for curves in (each for trace in traces for each in (trace.metrics, trace.results)):
        for name in [name for name in curves if name == pattern or fnmatchcase(name, pattern)]:
            del curves[name]
            dropped.add(name)
    return f"{SKIPPED}{listed(sorted(dropped))}." if dropped else f"No metric is skipped by `{pattern}`."


def _extent(differences: list[Difference]) -> Iterator[str]:
    """A metric that differs first does not tell whether the runs trained alike."""
    if not differences or differences[0].quantity is not Quantity.METRIC:
        return
    if other := next((each for each in differences if each.quantity is not Quantity.METRIC), None):
        yield f"More than metrics differ: at step {other.step}, {other.subject}."
    else:
        yield (
            "The batches, losses, rates and weights agree throughout. "
            f"Only metrics differ: {listed(list(dict.fromkeys(each.name for each in differences)))}. "
            "To accept one, such as a time, pass --skip-metric NAME."
        )


class _Comparison:
    def __init__(self, before: Trace, after: Trace, rtol: float) -> None:
        self._before, self._after, self._rtol = before, after, rtol
        self._shared = min(len(before.steps), len(after.steps))
        # If `--steps` ended a run, what the other did from there on is unknown.
        self._is_partial = any(each.is_cut_short and len(each.steps) == self._shared for each in (before, after))
        self._usual_loss = usual_size(step.loss for step in before.steps)

    def differences(self) -> list[Difference]:
        """The first of each kind, in order. Within a step, causes come before their effects."""
        metrics = metric_differences(self._before, self._after, self._shared, self._rtol)
        found = [*self._training(), *self._length(), *self._evaluations(), *metrics, *self._checkpoints()]
        return sorted(found, key=lambda each: (each.step, self._rank(each)))

    def _rank(self, difference: Difference) -> int:
        """A test follows the choice of a checkpoint, which follows the metrics of the fit."""
        if difference.quantity is Quantity.EVALUATED_WEIGHTS:
            return 2
        if difference.quantity is Quantity.METRIC and (
            self._is_from_test(difference) or self._is_from_other_weights(difference)
        ):
            return 3
        return int(difference.quantity is Quantity.BEST_CHECKPOINT)

    def _is_from_test(self, difference: Difference) -> bool:
        tests = [each for each in self._before.evaluations.get(difference.step, ()) if each.stage == "test"]
        return bool(tests) and list(self._before.metrics.get(difference.name, [difference.step])) == [difference.step]

    def _is_from_other_weights(self, difference: Difference) -> bool:
        """As when `validate` follows the fit, and loads another checkpoint than the fit's own validation used."""
        runs, step = (self._before, self._after), difference.step
        pairs = zip(*(each.evaluations.get(step, ()) for each in runs), strict=False)
        agree = [sketch_gap(ours.weights, theirs.weights) <= self._rtol for ours, theirs in pairs]
        ours, theirs = (each.metrics.get(difference.name, {}).get(step, []) for each in runs)
        began_earlier = min(len(ours), len(theirs)) > 1 and number_gap(ours[0], theirs[0]) > self._rtol
        return not all(agree) and not (agree[0] and began_earlier)

    def _training(self) -> Iterator[Difference]:
        before, after = self._before, self._after
        for number in range(1, self._shared + 1):
            found = [
                *self._whole_weights(number, Quantity.FIRST_WEIGHTS, before.first_weights, after.first_weights),
                *self._step(number, before.step(number), after.step(number)),
                *self._whole_weights(number, Quantity.WEIGHTS, before.last_weights, after.last_weights),
            ]
            if found:
                yield found[0]
                return

    def _whole_weights(
        self, number: int, quantity: Quantity, ours: dict[int, list[float]], theirs: dict[int, list[float]]
    ) -> Iterator[Difference]:
        if number in ours and number in theirs and (gap := sketch_gap(ours[number], theirs[number])) > self._rtol:
            yield Difference(number, quantity, gap=gap)

    def _step(self, number: int, ours: Step, theirs: Step) -> Iterator[Difference]:
        if ours.batch != theirs.batch:
            places = [f"epoch {step.epoch}, batch {step.batch}" for step in (ours, theirs)]
            yield Difference(number, Quantity.BATCH, places[0], places[1])
        if (gap := batch_gap(ours.data, theirs.data)) > self._rtol:
            yield Difference(number, Quantity.BATCH, gap=gap)
        if len(ours.rates) != len(theirs.rates):
            yield Difference(number, Quantity.UPDATES, len(ours.rates), len(theirs.rates))
        for mine, other in zip(ours.rates, theirs.rates, strict=False):
            if (gap := _rates_gap(mine, other)) > self._rtol:
                yield Difference(number, Quantity.RATES, mine, other, gap)
        # After the rates, since one optimizer's step changes the loss of the next.
        if (gap := number_gap(ours.loss, theirs.loss, self._usual_loss)) > self._rtol:
            yield Difference(number, Quantity.LOSS, ours.losses, theirs.losses, gap)
        if (gap := sketch_gap(ours.weights, theirs.weights)) > self._rtol:
            yield Difference(number, Quantity.WEIGHTS, gap=gap)

    def _length(self) -> Iterator[Difference]:
        runs = self._before, self._after
        has_ended = [len(each.steps) == self._shared and not each.is_cut_short for each in runs]
        if has_ended[0] != has_ended[1]:
            counts = [f"more than {len(each.steps)}" if each.is_cut_short else len(each.steps) for each in runs]
            yield Difference(self._shared, Quantity.LENGTH, counts[0], counts[1])

    def _evaluations(self) -> Iterator[Difference]:
        for number in sorted({*self._before.evaluations, *self._after.evaluations}):
            ours, theirs = (each.evaluations.get(number, []) for each in (self._before, self._after))
            if number > self._shared:
                return
            stages = [each.stage for each in ours], [each.stage for each in theirs]
            if stages[0] != stages[1]:
                yield Difference(number, Quantity.EVALUATIONS, *stages)
                continue
            for mine, other in zip(ours, theirs, strict=True):
                yield from self._evaluation(number, mine, other)

    def _evaluation(self, number: int, ours: Evaluation, theirs: Evaluation) -> Iterator[Difference]:
        if ours.batches != theirs.batches:
            counts = [f"{each.batches} {each.stage} batches" for each in (ours, theirs)]
            yield Difference(number, Quantity.EVALUATED_DATA, counts[0], counts[1])
        elif (gap := sketch_gap(ours.data, theirs.data)) > self._rtol:
            yield Difference(number, Quantity.EVALUATED_DATA, gap=gap)
        if (gap := sketch_gap(ours.weights, theirs.weights)) > self._rtol:
            origins = self._origin(self._before, ours), self._origin(self._after, theirs)
            yield Difference(number, Quantity.EVALUATED_WEIGHTS, *origins, gap)

    def _origin(self, trace: Trace, evaluation: Evaluation) -> str:
        for number in range(len(trace.steps), 0, -1):
            if trace.step(number).weights == evaluation.weights:
                return f"those of step {number} (epoch {trace.step(number).epoch})"
        return "weights that no recorded step gave"

    def _checkpoints(self) -> Iterator[Difference]:
        for number, ours in self._before.checkpoints.items():
            theirs = self._after.checkpoints.get(number)
            if theirs is None or ours.best_step is None:
                continue
            epoch = self._before.step(ours.best_step).epoch
            other = None if theirs.best_step is None else self._after.step(theirs.best_step).epoch
            if epoch != other:
                shown = None if other is None else f"epoch {other}"
                yield Difference(number, Quantity.BEST_CHECKPOINT, f"epoch {epoch}", shown)

    def notes(self) -> Iterator[str]:
        before, after = self._before, self._after
        if self._is_partial:
            yield f"The recording ended after step {self._shared}, as --steps asked, so nothing later was compared."
        if max(before.processes, after.processes) > 1:
            yield "The script ran in several processes. Only rank 0 was recorded, and only its random draws were fixed."
        for number, (ours, theirs) in enumerate(zip(before.steps, after.steps, strict=False), start=1):
            if ours.global_step != theirs.global_step:
                yield (
                    f"global_step differs from step {number} on ({ours.global_step}, then {theirs.global_step}), "
                    "so logged curves have other x values."
                )
                break
        yield from metric_notes(before, after, self._shared)
        for number, saved in before.checkpoints.items():
            if (other := after.checkpoints.get(number)) is not None and saved.kept != other.kept:
                names = [", ".join(each.kept) or "none" for each in (saved, other)]
                yield f"The checkpoint files were {names[0]}, and are now {names[1]}."


def _rates_gap(ours: list[float], theirs: list[float]) -> float:
    if len(ours) != len(theirs):  # groups that share a rate may have been split or merged
        ours, theirs = sorted(set(ours)), sorted(set(theirs))
    return max(map(number_gap, ours, theirs), default=0.0) if len(ours) == len(theirs) else math.inf
