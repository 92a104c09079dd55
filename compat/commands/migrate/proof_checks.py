"""What a proof asks of its runs beyond `verify`. Each function gives its objection, or "" if it has none."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from compat.traces.distances import number_gap
from compat.traces.proof.one_device import Asked
from compat.traces.trace import Checkpoints, Trace


def why_nothing_trained(trace: Trace) -> str:
    if not any(step.rates for step in trace.steps):
        return "no optimizer made a step"
    if not all(map(math.isfinite, trace.steps[-1].weights)):
        return "the old code's weights became infinite or NaN"
    samples = {tuple(step.weights) for step in trace.steps}
    wholes = {tuple(each) for each in (*trace.first_weights.values(), *trace.last_weights.values())}
    if len(samples) == len(wholes) == 1 and (len(trace.steps) > 1 or trace.last_weights):
        return "no weight was seen to change"
    return ""


def other_hardware(old: Sequence[Asked], new: Sequence[Asked]) -> str:
    """Both trained on one device, so the traces cannot show this."""
    for wanted in old if new else ():
        if not any(map(wanted.agrees_with, new)):
            return f"the old code's Trainer asks for {wanted}, and the migrated one's for {new[0]}."
    return ""


def other_ranking(before: Trace, after: Trace, rtol: float) -> str:
    """In a short run the last epoch is often the best by any measure, so the measures themselves are compared."""
    for step, ours in before.checkpoints.items():
        theirs = after.checkpoints.get(step) or Checkpoints(None, None, [])
        if ours.monitor is None or ours.score is None:
            continue
        modes = {ours.mode, theirs.mode} - {None}
        if theirs.score is None or number_gap(ours.score, theirs.score) > rtol or len(modes) > 1:
            return f"the old code keeps {_choice(ours)}, and the migrated code {_choice(theirs)}."
    return ""


def _choice(kept: Checkpoints) -> str:
    if kept.monitor is None or kept.score is None:
        return "no checkpoint for being the best"
    return (
        f"the checkpoint with the {'highest' if kept.mode == 'max' else 'lowest'} `{kept.monitor}` ({kept.score:.6g})"
    )


def hardware_in_place_of(wanted: Asked, options: Mapping[str, Any]) -> str:
    """The sentence that says what both versions ran on, if that is not what they ask for."""
    is_moved = wanted.on_gpus and options["accelerator"] == "cpu"
    if wanted.devices * wanted.nodes == 1 and not is_moved and not wanted.spawns:
        return ""
    used = "one GPU" if wanted.on_gpus and not is_moved else "the CPU, in one process"
    is_widened = is_moved and wanted.needs_gpus_halves and not options["precision"]
    unspawned = " No process was spawned, so pickling the module was not tried." * wanted.spawns
    return f"Both versions ask for {wanted}. They were run on {used}{' and in float32' * is_widened}.{unspawned}"
