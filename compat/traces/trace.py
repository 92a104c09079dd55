"""A trace as it is held in memory."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

# A vector's length, then its products with fixed random directions.
Sketch = list[float]


@dataclass(frozen=True, slots=True)
class Step:
    """One training batch."""

    epoch: int
    batch: int
    global_step: int
    schedulers: list[int]  # how often each had been stepped
    data: list[list[float]]  # for each part of the batch: its size, then its sketch
    losses: list[float]  # what `backward` was called on
    rates: list[list[float]]  # for each optimizer step, those of its groups
    weights: Sketch
    metrics: frozenset[str] | None  # the names that it logged, if the Trainer shows them at each step

    @property
    def loss(self) -> float:
        return sum(self.losses)


@dataclass(frozen=True, slots=True)
class Evaluation:
    stage: str
    batches: int
    data: Sketch
    weights: Sketch


@dataclass(frozen=True, slots=True)
class Checkpoints:
    """What a fit kept in the end, or when the recording was stopped."""

    best_step: int | None
    monitor: str | None
    kept: list[str]
    score: float | None = None  # of the best. Earlier recordings have neither this nor the mode
    mode: str | None = None


# For each name, the values that it got after so many steps.
Curves = dict[str, dict[int, list[float]]]


@dataclass
class Trace:
    """Steps count from 1, through all the fits of a run. Anything else is filed under the step that it followed."""

    name: str
    steps: list[Step] = field(default_factory=list)
    evaluations: dict[int, list[Evaluation]] = field(default_factory=dict)
    metrics: Curves = field(default_factory=dict)
    monitored: set[str] = field(default_factory=set)  # the metrics that Lightning's own monitors logged
    results: Curves = field(default_factory=dict)  # what `test` and `validate` returned
    # Where a pass with batches of unequal size ended: the plain and the weighted mean of each of its outputs.
    uneven: dict[int, list[tuple[float, float]]] = field(default_factory=dict)
    first_weights: dict[int, Sketch] = field(default_factory=dict)
    last_weights: dict[int, Sketch] = field(default_factory=dict)
    checkpoints: dict[int, Checkpoints] = field(default_factory=dict)
    global_step_used_from: float = math.inf  # the step at which the run first depended on Lightning 2's counter
    stack: str = ""
    processes: int = 1
    epsilon: float = 0.0
    is_cut_short: bool = False

    def step(self, number: int) -> Step:
        return self.steps[number - 1]

    def ends_epoch(self, number: int) -> bool:
        return number >= len(self.steps) or self.step(number + 1).batch <= self.step(max(number, 1)).batch
