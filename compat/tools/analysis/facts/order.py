"""Hooks that change places in Lightning 2. The old order is that of the release's stages, which the loop runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from compat.releases import Release
from compat.releases.fit_order import Moment, fit_order
from compat.tools.analysis import Class, Function, Project, Role
from compat.tools.analysis.facts.hooks import EPOCH_ENDS, called_hooks, epoch_end_names, stage_hook, trained_roots
from compat.tools.analysis.facts.metrics import may_log, reads_metrics
from compat.tools.analysis.facts.state import Effects, effects_of

# The hook of Lightning 2 that takes over each one's code.
SUCCESSORS = {
    "on_epoch_start": "on_train_epoch_start",
    "on_epoch_end": "on_train_epoch_end",
    "on_batch_start": "on_train_batch_start",
    "on_batch_end": "on_train_batch_end",
    "on_pre_performance_check": "on_validation_start",
    "on_post_performance_check": "on_validation_end",
    "on_pretrain_routine_start": "on_fit_start",
    "on_pretrain_routine_end": "on_train_start",
}
EPOCH_END_SUCCESSORS = {
    "training_epoch_end": "on_train_epoch_end",
    "validation_epoch_end": "on_validation_epoch_end",
    "test_epoch_end": "on_test_epoch_end",
}

_SANITY_CHECK = "the sanity check"
_NEW_ORDER = (
    *("prepare_data", "setup", "configure_optimizers", "on_fit_start", "on_sanity_check_start", _SANITY_CHECK),
    *("on_sanity_check_end", "train_dataloader", "on_train_start", "on_train_epoch_start", "on_train_batch_start"),
    *("training_step", "on_train_batch_end", "on_validation_start", "on_validation_epoch_start", "validation_step"),
    *("on_validation_epoch_end", "on_validation_end", "on_train_epoch_end", "on_train_end", "on_fit_end", "teardown"),
)
# The methods behind the moments of a fit that are not named for them.
_METHODS_AT = {
    Moment("optimizers"): ("configure_optimizers",),
    Moment("loaders"): ("train_dataloader",),
    Moment("training_loaders"): ("train_dataloader",),
    Moment("announce_validation_end"): ("on_validation_end",),
    Moment("validation_step", "sanity"): (_SANITY_CHECK,),
    Moment("validation_epoch_end", "validation"): epoch_end_names("validation"),
}
_STEPS = ("training_step", "validation_step")
_OF_EVERY_MODULE = (*_STEPS, "configure_optimizers", "train_dataloader")

_Move = tuple[str, str]  # the old method, and the place that it gets in Lightning 2


@dataclass(frozen=True)
class Call:
    owner: Class
    hook: Function
    old: int  # its place in the release's order
    new: int
    is_sanity_check: bool

    @property
    def label(self) -> str:
        return _SANITY_CHECK if self.is_sanity_check else f"`{self.owner.name}.{self.hook.name}`"

    @cached_property
    def effects(self) -> Effects:
        return effects_of(self.owner, self.hook, runs_model=self.hook.name in _STEPS)


class Swap(NamedTuple):
    """`first` ran ahead of `second`, and Lightning 2 may run it afterwards."""

    first: Call
    second: Call
    shared: str

    @property
    def can_be_undone(self) -> bool:
        """`constructs/hook_order.py` puts these back in order."""
        place, other = _NEW_ORDER[self.first.new], _NEW_ORDER[self.second.new]
        is_epoch_end = self.first.hook.name in EPOCH_ENDS
        return (is_epoch_end and place == other) or (place == "on_train_epoch_end" and "validation" in other)


def epoch_end_helper(stage: str) -> str:
    """The name of an `*_epoch_end` that has to share its new hook with other code."""
    return f"_finish_{stage}_epoch"


def swaps_in(project: Project) -> Iterator[Swap]:
    """The pairs of hooks that change places, and share some state."""
    for first, second in _pairs(project):
        if _changes_places(first, second) and (shared := first.effects.shared_with(second.effects)):
            yield Swap(first, second, min(shared))


def ends_epoch_before_validation(release: Release) -> bool:
    names = [moment.name for moment in fit_order(release) if moment.part != "sanity"]
    return names.index("on_train_epoch_end") < names.index("validation_step")


def callbacks_wait_for(project: Project, cls: Class, hook: Function, stage: str) -> bool:
    """Whether a callback's hook, which followed this epoch end, depends on that."""
    release, new = project.release, stage_hook(stage, "epoch_end")
    if stage == "training" and not release.runs_before("training_epoch_end", new):
        return False
    is_general = stage == "training" or "on_epoch_end" in release.evaluation_stages
    listeners = project.methods(new, *["on_epoch_end"] * is_general, of=project.callbacks)
    if not listeners:
        return False
    effects = effects_of(cls, hook)
    logs = any(may_log(each) for each in cls.reached_from(hook.name))
    return any(
        effects.shared_with(effects_of(callback, listener)) or (logs and reads_metrics(callback, listener.name))
        for callback, listener in listeners
    )


def shares_state_with_later_hook(project: Project, hook: Function) -> bool:
    """Whether an `*_epoch_end` could notice that it runs as late as the release's `on_*_epoch_end` did."""
    pairs = [(first, second) for first, second in _pairs(project) if first.hook is hook and first.new >= second.new]
    return any(
        (second.hook.name == "on_epoch_end" or _changes_places(first, second))
        and first.effects.shared_with(second.effects)
        for first, second in pairs
    )


def _changes_places(first: Call, second: Call) -> bool:
    """Hooks of one class that become one keep their order. Callbacks go ahead of the module."""
    if first.new != second.new:
        return first.new > second.new
    is_same_owner = second.owner in first.owner.family
    return first.old != second.old and not is_same_owner and second.owner.role is Role.CALLBACK


def _pairs(project: Project) -> Iterator[tuple[Call, Call]]:
    moves = list(_moves(project.release))
    of_callbacks = [call for cls in project.callbacks for call in _calls(project.release, [cls], moves)]
    families = [cls.family for cls in trained_roots(project)]
    for family in families or [[]]:
        calls = [*of_callbacks, *_calls(project.release, family, moves)]
        if not (family and family[0].definitions("validation_step")):
            calls = [call for call in calls if "validation" not in _NEW_ORDER[call.new]]
        yield from combinations(sorted(calls, key=lambda call: call.old), 2)


def _calls(release: Release, owners: Sequence[Class], moves: Sequence[_Move]) -> Iterator[Call]:
    for owner in owners:
        called = {*called_hooks(release, owner), *_OF_EVERY_MODULE * (owner.role is Role.MODULE)}
        for place, (old, new) in enumerate(moves):
            name = "validation_step" if old == _SANITY_CHECK else old
            if name in owner.methods and name in called:
                yield Call(owner, owner.methods[name], place, _NEW_ORDER.index(new), old == _SANITY_CHECK)


def _moves(release: Release) -> Iterator[_Move]:
    successors = {**SUCCESSORS, **EPOCH_END_SUCCESSORS, "validation_end": "on_validation_epoch_end"}
    for moment in fit_order(release):
        for old in _METHODS_AT.get(moment, () if moment.part == "sanity" else [moment.name]):
            if moment.part == "validation" and old in ("on_epoch_start", "on_epoch_end"):
                yield old, old.replace("on_", "on_validation_")
            elif (new := successors.get(old, old)) in _NEW_ORDER:
                yield old, new
