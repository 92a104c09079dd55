"""From a difference to its likely cause. Each suspect looks for its own evidence; the first to find any is named."""

from __future__ import annotations

import math
from dataclasses import dataclass

from compat.traces.distances import number_gap, sizes_of, sketch_gap
from compat.traces.metrics import new_name_of
from compat.traces.observer.writer import DIGITS
from compat.traces.quirks import quirk_behind
from compat.traces.trace import Step, Trace
from compat.traces.verdict import Cause, Difference, Quantity

Finding = tuple[Cause, str]

# Rounding starts within a few units in the last place, grows without leaps, and is still small when it is noticed.
_FIRST_ROUNDING = 8
_STEEPEST_GROWTH = 100
_LARGEST_ROUNDING = 1e-2
_SAME_SUM = 1e-6  # sums of the same float32 values, taken in another order

_FOLLOWS_THE_COUNTER = (Quantity.LOSS, Quantity.RATES, Quantity.UPDATES, Quantity.WEIGHTS, Quantity.LENGTH)
_OTHERWISE: dict[Quantity, Finding] = {
    Quantity.FIRST_WEIGHTS: (
        Cause.INITIALISATION,
        "The models differ before they train. Compare the seed, the layers and the order they are built in, "
        "anything random that runs before them, and any checkpoint that is loaded.",
    ),
    Quantity.BATCH: (
        Cause.OTHER_DATA,
        "The batches differ in size or number. Compare batch_size, drop_last, the collate function, "
        "limit_train_batches and the data set's length.",
    ),
    Quantity.LOSS: (
        Cause.COMPUTATION,
        "The same weights and batch gave another loss. Compare training_step, forward, train or eval mode, and "
        "accumulate_grad_batches, which divides the loss.",
    ),
    Quantity.UPDATES: (
        Cause.UPDATE,
        "The optimizers stepped another number of times in this batch. Compare accumulate_grad_batches, the "
        "optimizers' frequencies, and which optimizers a manual training_step steps.",
    ),
    Quantity.RATES: (
        Cause.RATE,
        "No scheduler was stepped differently. Compare the rate given to the optimizer, the scheduler's arguments or "
        "the metric it watches, and any warm-up written by hand.",
    ),
    Quantity.WEIGHTS: (
        Cause.UPDATE,
        "The same batch, loss and rates gave other weights. Compare the optimizer's arguments, gradient clipping, "
        "where gradients are zeroed, and which parameters are frozen or toggled.",
    ),
    Quantity.LENGTH: (
        Cause.STOPPING,
        "The runs agree until one of them ends. Compare max_epochs, max_steps and early stopping: "
        "some old releases stop early unasked, or use up their patience twice as fast.",
    ),
    Quantity.EVALUATIONS: (
        Cause.EVALUATION,
        "One run validates or tests here and the other does not. Compare val_check_interval, "
        "check_val_every_n_epoch, and the calls of validate and test.",
    ),
    Quantity.EVALUATED_DATA: (
        Cause.OTHER_DATA,
        "The runs evaluate on different batches. Compare the validation and test loaders, their batch sizes, "
        "limit_val_batches and limit_test_batches.",
    ),
    Quantity.EVALUATED_WEIGHTS: (
        Cause.BEST_CHECKPOINT,
        "The runs evaluate different weights. test(model) uses the last ones and test(ckpt_path='best') the best; "
        "test() with neither used the last before Lightning 0.8, and has used the best since.",
    ),
    Quantity.METRIC: (
        Cause.COMPUTATION,
        "The weights and batches agree, so the metric itself is computed or reduced differently. "
        "Compare its formula, and on_step, on_epoch and reduce_fx.",
    ),
}


def explain(difference: Difference, before: Trace, after: Trace, rtol: float) -> Finding:
    case = _Case(difference, before, after, rtol)
    suspects = (
        _data_order,
        _scheduler,
        _logged_rate,
        _known_quirk,
        _lost_metric,
        _epoch_mean,
        _best_checkpoint,
        _rounding,
        _doubled_global_step,
    )
    return next(filter(None, (suspect(case) for suspect in suspects)), None) or _OTHERWISE[difference.quantity]


@dataclass(frozen=True)
class _Case:
    found: Difference
    before: Trace
    after: Trace
    rtol: float

    @property
    def steps(self) -> tuple[Step, Step]:
        return self.before.step(self.found.step), self.after.step(self.found.step)

    @property
    def epsilon(self) -> float:
        return max(self.before.epsilon, self.after.epsilon, 10.0 ** (1 - DIGITS))


def _data_order(case: _Case) -> Finding | None:
    if case.found.quantity is not Quantity.BATCH or case.found.gap is None:
        return None
    ours, theirs = case.steps
    if sizes_of(ours.data) != sizes_of(theirs.data) or case.found.gap <= _FIRST_ROUNDING * case.epsilon:
        return None
    advice = "Compare `shuffle` and the sampler of the training loader"
    if number_gap(*(_energy_of_epoch(each, case.found.step) for each in (case.before, case.after))) < _SAME_SUM:
        return Cause.DATA_ORDER, f"The epoch holds the same data in another order. {advice}."
    return Cause.DATA_ORDER, f"The batch has the same size and other content. {advice}; then the split and transforms."


def _energy_of_epoch(trace: Trace, number: int) -> float:
    """The sum of the squares of its data, which no order changes."""
    first, last = max(number - trace.step(number).batch, 1), number
    while not trace.ends_epoch(last):
        last += 1
    return sum(part[1] * part[1] for step in trace.steps[first - 1 : last] for part in step.data)


def _scheduler(case: _Case) -> Finding | None:
    if case.found.quantity is not Quantity.RATES:
        return None
    ours, theirs = (step.schedulers for step in case.steps)
    if ours == theirs:
        return None
    for side, trace, other in ("second", case.after, case.before), ("first", case.before, case.after):
        if not _steps_a_scheduler(trace) and _steps_a_scheduler(other):
            if (
                not any(step.schedulers for step in trace.steps)
                and len({str(s.rates) for s in trace.steps if s.rates}) > 1
            ):
                return None  # it sets its rates by hand
            return Cause.SCHEDULER, (
                f"The {side} run never steps a scheduler. Under manual optimization Lightning 2 leaves that to you: "
                "call scheduler.step(), in on_train_epoch_end for one that counts epochs."
            )
    counts = [", ".join(map(str, each)) or "0" for each in (ours, theirs)]
    return Cause.SCHEDULER, (
        f"By this step the count of scheduler steps was {counts[0]} in the first run and {counts[1]} in the second. "
        "Compare `interval` and `frequency`, and where scheduler.step() is called."
    )


def _logged_rate(case: _Case) -> Finding | None:
    found = case.found
    values = [each for each in (found.before, found.after) if isinstance(each, float)]
    if found.quantity is not Quantity.METRIC or len(values) < 2 or not found.step:
        return None
    tolerance = max(case.rtol, _SAME_SUM)  # a logged rate is often rounded to float32
    near = case.before.steps[max(found.step - 2, 0) : found.step + 1]
    rates = [rate for step in near for group in step.rates for rate in group]
    matches = [{rate for rate in rates if number_gap(rate, value) <= tolerance} for value in values]
    if not all(matches) or matches[0] & matches[1]:
        return None
    return Cause.SCHEDULER, (
        "This metric is the learning rate, which one run reads before the scheduler's step and the other after it. "
        "So far both trained with the same rates. Log it in training_step to get the rate that was used."
    )


def _steps_a_scheduler(trace: Trace) -> bool:
    return any(step.schedulers != trace.steps[0].schedulers for step in trace.steps)


def _doubled_global_step(case: _Case) -> Finding | None:
    if case.found.quantity not in _FOLLOWS_THE_COUNTER or not case.found.step:
        return None
    if min(case.before.global_step_used_from, case.after.global_step_used_from) > case.found.step:
        return None
    slow, fast = sorted(step.global_step for step in case.steps)
    if not slow or fast < 2 * slow:
        return None
    ours, theirs = (step.global_step for step in case.steps)
    return Cause.DOUBLED_GLOBAL_STEP, (
        f"global_step is {ours} here in the first run and {theirs} in the second. Lightning 2 counts each optimizer's "
        "step, where releases up to 1.5 counted one a batch. Warm-ups, schedules and max_steps that read it run fast: "
        "count batches yourself, or scale them by the number of optimizers."
    )


def _known_quirk(case: _Case) -> Finding | None:
    quirk = quirk_behind(case.found, case.before, case.after)
    return None if quirk is None or _rounding(case) else (Cause.KNOWN_QUIRK, quirk)


def _lost_metric(case: _Case) -> Finding | None:
    found = case.found
    if found.quantity is not Quantity.METRIC or found.after is not None:
        return None
    if found.name in case.after.metrics:
        return Cause.LOST_METRIC, "The second run logs it at other steps only. Compare on_step and on_epoch."
    if other := new_name_of(found.name, case.before, case.after, case.rtol):
        return Cause.LOST_METRIC, f"The second run logs the same values as `{other}`. Give it its old name back."
    return Cause.LOST_METRIC, (
        "The second run never logs it. Lightning 2 ignores the 'log' and 'progress_bar' entries of a returned dict, "
        f"and whatever an epoch's hook returns: call self.log({found.name!r}, ...)."
    )


def _epoch_mean(case: _Case) -> Finding | None:
    found = case.found
    if found.quantity is not Quantity.METRIC or not (
        isinstance(found.before, float) and isinstance(found.after, float)
    ):
        return None
    if not any(found.step in trace.uneven for trace in (case.before, case.after)):
        return None
    advice = "Lightning 2's self.log weights by batch size; pass batch_size=1 to it for the plain mean."
    means = [*case.before.uneven.get(found.step, ()), *case.after.uneven.get(found.step, ())]
    tolerance = max(case.rtol, _FIRST_ROUNDING * case.epsilon)
    for side, plain, weighted in ("first", found.before, found.after), ("second", found.after, found.before):
        for one, other in means:
            if number_gap(one, other) > tolerance >= max(number_gap(plain, one), number_gap(weighted, other)):
                return Cause.EPOCH_MEAN, (
                    f"The batches differ in size. The {side} run takes the plain mean of their values, "
                    f"and the other weights each by its size. {advice}"
                )
    values = found.before, found.after
    is_known = any(number_gap(value, mean) <= tolerance for pair in means for mean in pair for value in values)
    own = case.before.step(found.step).metrics if found.step else None
    if is_known or found.name in (own or ()) or (found.gap or 0) <= _FIRST_ROUNDING * case.epsilon:
        return None
    return Cause.EPOCH_MEAN, f"The weights and batches agree, and the batches differ in size. {advice}"


def _best_checkpoint(case: _Case) -> Finding | None:
    if case.found.quantity is not Quantity.BEST_CHECKPOINT:
        return None
    ours, theirs = (trace.checkpoints[case.found.step] for trace in (case.before, case.after))
    if theirs.best_step is None:
        return Cause.BEST_CHECKPOINT, "The second run keeps no best checkpoint. Give it a ModelCheckpoint."
    if ours.monitor == theirs.monitor:
        return Cause.BEST_CHECKPOINT, (
            f"Both runs monitor `{ours.monitor}`. Compare `mode`, which the old releases guessed from the name, "
            "and how often the ModelCheckpoint checks that metric."
        )
    watched = [f"`{each.monitor}`" if each.monitor else "nothing" for each in (ours, theirs)]
    advice = (
        "Where a Trainer has several ModelCheckpoints, the first one's best file is the one that counts."
        if ours.monitor and theirs.monitor
        else "Unless ModelCheckpoint has a `monitor`, Lightning 2 keeps the last epoch, where the old releases picked "
        "a loss to monitor."
    )
    return Cause.BEST_CHECKPOINT, f"The first run monitors {watched[0]} and the second {watched[1]}. {advice}"


def _rounding(case: _Case) -> Finding | None:
    found = case.found
    if found.gap is None or found.gap > max(_LARGEST_ROUNDING, _FIRST_ROUNDING * case.epsilon):
        return None
    pairs = list(zip(case.before.steps[: max(found.step - 1, 0)], case.after.steps, strict=False))
    weights = [sketch_gap(ours.weights, theirs.weights) for ours, theirs in pairs]
    # A loss can be far more sensitive than the weights' overall length, so its own past counts too.
    losses = [number_gap(ours.loss, theirs.loss) for ours, theirs in pairs]
    pasts = [weights, losses] if found.quantity in (Quantity.LOSS, Quantity.METRIC) and any(weights) else [weights]
    if _leaps(weights, case.epsilon) or all(_leaps([*past, found.gap], case.epsilon) for past in pasts):
        return None
    enough = 10.0 ** math.ceil(math.log10(found.gap) + 0.5)
    return Cause.ROUNDING, (
        "The gap began in the last digits and made no leap, as when sums are taken in another order or by another "
        f"torch. Training magnifies it. To be sure, record both runs in float64; or compare with --rtol {enough:g}, "
        "or fewer --steps."
    )


def _leaps(gaps: list[float], epsilon: float) -> bool:
    largest = 0.0
    for gap in gaps:
        if gap > (_STEEPEST_GROWTH * max(largest, epsilon) if largest else _FIRST_ROUNDING * epsilon):
            return True
        largest = max(largest, gap)
    return False
