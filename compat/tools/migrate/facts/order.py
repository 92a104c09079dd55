"""Hooks that change places in Lightning 2. The old order is that of the release's stages, which our loop runs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from compat.releases import Release
from compat.tools.classes import Class, Role
from compat.tools.migrate.facts.hooks import in_family, trained_roots
from compat.tools.migrate.facts.state import Effects, effects_of
from compat.tools.migrate.project import Project
from compat.tools.outline import Function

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
EPOCH_ENDS = {
    "training_epoch_end": "on_train_epoch_end",
    "validation_epoch_end": "on_validation_epoch_end",
    "test_epoch_end": "on_test_epoch_end",
}

_SANITY_CHECK = "the sanity check"
_MODERN = (
    *("prepare_data", "setup", "configure_optimizers", "on_fit_start", "on_sanity_check_start", _SANITY_CHECK),
    *("on_sanity_check_end", "train_dataloader", "on_train_start", "on_train_epoch_start", "on_train_batch_start"),
    *("training_step", "on_train_batch_end", "on_validation_start", "on_validation_epoch_start", "validation_step"),
    *("on_validation_epoch_end", "on_validation_end", "on_train_epoch_end", "on_train_end", "on_fit_end", "teardown"),
)
# The methods behind those of a release's stages that are not named for a hook.
_AROUND_TRAINING = {
    "optimizers": ("configure_optimizers",),
    "loaders": ("train_dataloader",),
    "training_loaders": ("train_dataloader",),
    "sanity_check": (_SANITY_CHECK,),
    "announced_sanity_check": ("on_sanity_check_start", _SANITY_CHECK, "on_sanity_check_end"),
}
_IN_VALIDATION = {"batches": ("validation_step",), "epoch_end": ("validation_end", "validation_epoch_end")}
_STEPS = ("training_step", "validation_step")
_OF_EVERY_MODULE = (*_STEPS, "configure_optimizers", "train_dataloader")

Moment = tuple[str, str]  # the old method, and the place that it gets in Lightning 2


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


@dataclass(frozen=True)
class Swap:
    """`first` ran ahead of `second`, and Lightning 2 may run it afterwards."""

    first: Call
    second: Call
    shared: str


def epoch_end_helper(stage: str) -> str:
    """The name of an `*_epoch_end` that has to share its new hook with other code."""
    return f"_finish_{stage}_epoch"


def runs_before(stages: Sequence[str], first: str, second: str) -> bool:
    return first in stages and second in stages and stages.index(first) < stages.index(second)


def training_order(release: Release) -> list[str]:
    """The methods that a fit of one batch calls, in order, without those of its validation."""
    return [old for old, new in _moments(release) if "validation" not in new]


def swaps_in(project: Project) -> Iterator[Swap]:
    """At most one for each hook, of the pairs that change places and share some state."""
    reported = set()
    for first, second in _pairs(project):
        is_reported = first.hook in reported
        if not is_reported and _changes_places(first, second) and (shared := first.effects.shared_with(second.effects)):
            reported.add(first.hook)
            yield Swap(first, second, min(shared))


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
    is_same_owner = second.owner in first.owner.family()
    return first.old != second.old and not is_same_owner and second.owner.role is Role.CALLBACK


def _pairs(project: Project) -> Iterator[tuple[Call, Call]]:
    moments = list(_moments(project.release))
    of_callbacks = [call for cls in project.callbacks for call in _calls(project.release, [cls], moments)]
    families = [cls.family() for cls in trained_roots(project)]
    for family in families or [[]]:
        calls = [*of_callbacks, *_calls(project.release, family, moments)]
        if not (family and in_family(family[0], "validation_step")):
            calls = [call for call in calls if "validation" not in _MODERN[call.new]]
        yield from combinations(sorted(calls, key=lambda call: call.old), 2)


def _calls(release: Release, owners: Sequence[Class], moments: Sequence[Moment]) -> Iterator[Call]:
    for owner in owners:
        called = release.callback_hooks if owner.role is Role.CALLBACK else {*release.module_hooks, *_OF_EVERY_MODULE}
        for place, (old, new) in enumerate(moments):
            name = "validation_step" if old == _SANITY_CHECK else old
            if name in owner.methods and name in called:
                yield Call(owner, owner.methods[name], place, _MODERN.index(new), old == _SANITY_CHECK)


def _moments(release: Release) -> Iterator[Moment]:
    for stage in release.fit_stages:
        if stage == "train":
            yield from _renamed(["on_train_start"] * release.checks_limits_first)
            yield from _epoch(release)
        else:
            yield from _renamed(_AROUND_TRAINING.get(stage, [stage]))


def _epoch(release: Release) -> Iterator[Moment]:
    ends = ["on_batch_end", "on_train_batch_end"]
    yield from _renamed(["on_epoch_start", "on_train_epoch_start", "on_batch_start", "on_train_batch_start"])
    yield from _renamed(["training_step", *(reversed(ends) if release.train_batch_end_comes_first else ends)])
    for stage in (*release.after_batch, *release.after_epoch):
        if stage in ("validate", "validate_at_end"):
            yield from _validation(release)
        elif stage == "announce_validation_end":
            yield from _renamed(["on_validation_end"])
        else:
            yield from _renamed(["training_epoch_end" if stage == "epoch_end" else stage])
    yield from _renamed(["on_train_end"])


def _validation(release: Release) -> Iterator[Moment]:
    for stage in release.evaluation_stages:
        if stage in ("on_epoch_start", "on_epoch_end"):
            yield stage, stage.replace("on_", "on_validation_")
        else:
            yield from _renamed(_IN_VALIDATION.get(stage, [stage.format("validation")]))


def _renamed(names: Sequence[str]) -> Iterator[Moment]:
    successors = {**SUCCESSORS, **EPOCH_ENDS, "validation_end": "on_validation_epoch_end"}
    return ((name, successors.get(name, name)) for name in names if successors.get(name, name) in _MODERN)
