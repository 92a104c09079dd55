"""The outcome of a comparison, and its report."""

from __future__ import annotations

import textwrap
from dataclasses import dataclass
from enum import Enum

from compat.traces.trace import Trace

_WIDTH = 100


class Quantity(Enum):
    FIRST_WEIGHTS = "the initial weights"
    BATCH = "the batch"
    LOSS = "the loss"
    UPDATES = "the number of optimizer steps"
    RATES = "the learning rate"
    WEIGHTS = "the weights"
    LENGTH = "the number of steps"
    EVALUATIONS = "the evaluations that ran"
    EVALUATED_DATA = "the evaluated batches"
    EVALUATED_WEIGHTS = "the evaluated weights"
    METRIC = "the metric"
    BEST_CHECKPOINT = "the best checkpoint"


class Cause(Enum):
    INITIALISATION = "another initialisation"
    DATA_ORDER = "data order"
    OTHER_DATA = "other data"
    SCHEDULER = "a scheduler not stepped, or stepped at other times"
    RATE = "another learning rate"
    DOUBLED_GLOBAL_STEP = "a doubled global_step"
    COMPUTATION = "another computation"
    UPDATE = "another update of the weights"
    STOPPING = "another stopping rule"
    EVALUATION = "evaluation at other times"
    EPOCH_MEAN = "an epoch mean weighted differently"
    LOST_METRIC = "a lost metric"
    BEST_CHECKPOINT = "another best checkpoint"
    KNOWN_QUIRK = "a known quirk of the old release"
    ROUNDING = "mere rounding"


@dataclass(frozen=True)
class Difference:
    step: int  # counted from 1; what happens between two steps belongs to the earlier
    quantity: Quantity
    before: object = None
    after: object = None
    gap: float | None = None  # relative
    name: str = ""  # of the metric

    @property
    def subject(self) -> str:
        return f"{self.quantity.value} `{self.name}`" if self.name else self.quantity.value


@dataclass(frozen=True, repr=False)
class Verdict:
    """`str()` gives the report."""

    before: Trace
    after: Trace
    rtol: float
    difference: Difference | None = None
    cause: Cause | None = None
    explanation: str = ""
    notes: tuple[str, ...] = ()

    @property
    def matches(self) -> bool:
        return self.difference is None

    def __bool__(self) -> bool:
        return self.matches

    def __repr__(self) -> str:
        return f"<Verdict: {self.headline}>"

    @property
    def headline(self) -> str:
        if self.difference is None:
            steps = min(len(self.before.steps), len(self.after.steps))
            return f"The runs match over {steps} step{'s' * (steps != 1)}, within rtol {self.rtol:g}."
        number, where = self.difference.step, "before any training"
        if number:
            step = (self.before if number <= len(self.before.steps) else self.after).step(number)
            where = f"at step {number} (epoch {step.epoch}, batch {step.batch})"
        return f"The runs first differ {where}, in {self.difference.subject}."

    def __str__(self) -> str:
        lines = [f"before: {self.before.name} ({self.before.stack})", f"after:  {self.after.name} ({self.after.stack})"]
        lines += ["", self.findings]
        lines += [""] * bool(self.notes) + [_wrapped(note, "Note: ") for note in self.notes]
        return "\n".join(lines)

    @property
    def findings(self) -> str:
        """The report without the files' names and the notes."""
        cause = [] if self.cause is None else [f"Likely cause: {self.cause.value}.", _wrapped(self.explanation, "  ")]
        return "\n".join([self.difference_shown, *cause])

    @property
    def difference_shown(self) -> str:
        lines, found = [self.headline], self.difference
        if found is not None and found.before is not None:
            lines += [f"  before: {_shown(found.before)}", f"  after:  {_shown(found.after)}"]
        if found is not None and found.gap is not None and found.gap < float("inf"):
            lines.append(f"  relative difference: {found.gap:.2g} (rtol {self.rtol:g})")
        return "\n".join(lines)

    @property
    def extent(self) -> tuple[str, ...]:
        """Where a metric differs first, the note that says whether anything else does."""
        return self.notes[:1] if self.difference and self.difference.quantity is Quantity.METRIC else ()


def _wrapped(text: str, start: str) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=start, subsequent_indent=" " * len(start), break_on_hyphens=False)


def _shown(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_shown, value)) or "none"
    return "none" if value is None else f"{value:.9g}" if isinstance(value, float) else str(value)
