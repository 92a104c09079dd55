"""A run of the old loop in which some hooks, callbacks or logging are Lightning 2's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from lightning.pytorch import Callback
from lightning.pytorch.callbacks import Checkpoint, EarlyStopping
from lightning.pytorch.trainer.states import RunningStage
from lightning.pytorch.utilities.model_helpers import is_overridden

from compat.bridge.new_parts import detection
from compat.bridge.new_parts.callbacks import ModernCallbacks
from compat.bridge.new_parts.steps import NewSteps
from compat.diagnostics import add_to_summary
from compat.loop.context import RunContext
from compat.loop.hooks.dispatch import Event, Function, Hooks, positional_range
from compat.loop.hooks.names import Hook
from compat.loop.optimization.automatic import OPTIMIZER_STEP_ARGUMENTS
from compat.releases import Release
from compat.releases.behaviour.stages import RunStage
from compat.releases.hook_likeness import NEW_ONLY_HOOKS

_FOR_NEW_ONLY = "on_new:"  # in front of a stage that the release did not have at that moment
_FOR_MONITORS: Any = "on_epoch_end_for_monitors"  # a stage where a release validated only after the epoch's own hooks
_MONITORS = Checkpoint | EarlyStopping
_STAGE_AT = {
    "on_train_start": RunningStage.TRAINING,
    "on_train_batch_start": RunningStage.TRAINING,
    "on_validation_start": RunningStage.VALIDATING,
    "on_test_start": RunningStage.TESTING,
}
# Each of Lightning 2's hooks, and the first of the old stages that it goes before. None is the end.
_FIT = {
    "prepare_data": ("setup", "optimizers"),
    "setup": ("optimizers", "start_logger"),
    "on_fit_start": ("start_logger",),
    "on_fit_end": (None,),
    "teardown": (None,),
}
_EVALUATION = {
    "on_{}_start": ("eval_mode",),
    "on_{}_epoch_start": ("batches",),
    "on_{}_epoch_end": ("train_mode",),
    "on_{}_end": (None,),
}


def mix_in(run: RunContext, modern_callbacks: ModernCallbacks, *, is_plain_module: bool) -> None:
    """Make `run` call whatever is new in it. A run with no sign of Lightning 2 stays exactly its release's."""
    release, module = run.release, run.module
    owners = [module, *run.trainer.callbacks]
    datamodule = run.trainer.datamodule
    has_new_data = datamodule is not None and not (release.has_data_modules and hasattr(datamodule, "_skips"))
    is_new = is_plain_module or has_new_data or modern_callbacks.callbacks or modern_callbacks.has_new_arguments
    if not (is_new or any(detection.looks_new(owner, release) for owner in owners)):
        return
    run.is_mixed = True
    run.new_hooks = {id(each): detection.new_hooks_of(each, release, is_plain=is_plain_module) for each in owners}
    run.self_log.drops_as_release = False
    _name_woken_hooks(run, [each for each in owners if not (is_plain_module and each is module)])
    steps, silent = NewSteps(run), run.hooks.silent_listeners
    run.hooks = _MixedHooks(run, modern_callbacks, steps)
    run.hooks.silent_listeners, run.around_step = silent, steps.around
    is_new_manual = not module.automatic_optimization and (is_plain_module or not release.wraps_optimizers)
    if is_new_manual:
        run.steps_schedulers, release = False, replace(release, lightning_optimizer_zeroes=False)
    run.release = _with_new_stages(_without_quirks(release), is_plain_module)
    if "validate_at_end" in release.after_epoch:
        place = release.after_epoch.index("validate_at_end") + 1
        after_epoch = (*release.after_epoch[:place], _FOR_MONITORS, *release.after_epoch[place:])
        run.release = replace(run.release, after_epoch=after_epoch)
    if modern_callbacks.of_kind(EarlyStopping):
        run.release = replace(run.release, early_stop_delay=0)
    if detection.has_new_optimizer_step(module) or is_new_manual:
        hooks = {**release.module_hooks, "optimizer_step": OPTIMIZER_STEP_ARGUMENTS}
        run.release = replace(run.release, optimizer_step_zeroes=False, manual_batch_zeroes="none", module_hooks=hooks)


def _without_quirks(release: Release) -> Release:
    """The release without the quirks that code written for Lightning 2 does not expect."""
    return replace(
        release,
        resets_should_stop="never",
        accumulation_overrides_callbacks=False,
        refuses_unpaired_loaders=False,
        untrained_batch_leaves_item=False,
        metric_copies_share_state=False,
        computes_copies_of_metric_objects=False,
        sanity_stays_in_metric_objects=False,
        sanity_logs_steps=False,
        early_stop_checks_sanity=False,
        logs_last_evaluation_batch=False,
    )


def _name_woken_hooks(run: RunContext, owners: list[Any]) -> None:
    for owner in owners:
        if names := sorted(run.new_hooks[id(owner)].difference(NEW_ONLY_HOOKS)):
            add_to_summary(
                "quirk",
                f"Lightning {run.release.version} never called {', '.join(names)} of {type(owner).__name__}. This run "
                "did, because some of the project's code is written for Lightning 2.",
            )


def _with_setup_first(release: Release) -> Release:
    """0.8 and 0.9 called `on_fit_start` ahead of `setup`, which no module written for Lightning 2 expects."""
    if release.fit_stages[0] != "on_fit_start":
        return release
    stages: list[RunStage] = [stage for stage in release.fit_stages if stage != "on_fit_start"]
    stages.insert(stages.index("start_logger"), "on_fit_start")
    return replace(release, fit_stages=tuple(stages))


def _with_new_stages(release: Release, is_plain_module: bool) -> Release:
    release = _with_setup_first(release) if is_plain_module else release
    test = {"setup": _FIT["setup"], "teardown": (None,), **({} if release.has_validate else {"teardown_test": (None,)})}
    return replace(
        release,
        fit_stages=_inserted(release.fit_stages, _FIT),
        test_stages=_inserted(release.test_stages, test),
        evaluation_stages=_inserted(release.evaluation_stages, _EVALUATION),
        sanity_stages=_inserted(release.sanity_stages, _EVALUATION),
    )


def _inserted(stages: tuple[str, ...], places: Mapping[str, tuple[str | None, ...]]) -> tuple[Any, ...]:
    found = list(stages)
    for hook, following in places.items():
        # 0.7.1 announced the end of a validation or a test from elsewhere.
        if hook not in stages and not (hook == "on_{}_end" and "announce_test_end" in stages):
            index = next((found.index(each) for each in following if each in found), len(found))
            found.insert(index, _FOR_NEW_ONLY + hook if hook.startswith("on_") else hook)
    return tuple(found)


class _MixedHooks(Hooks):
    def __init__(self, run: RunContext, modern_callbacks: ModernCallbacks, steps: NewSteps) -> None:
        super().__init__(run.trainer, run.module, run.self_log, run.profiler)
        self._run, self._modern_callbacks, self._steps = run, modern_callbacks, steps
        for callback in modern_callbacks.callbacks:
            vars(callback).update(log=run.module.log, log_dict=run.module.log_dict)

    def module_override(self, name: Hook) -> Function | None:
        if name == "optimizer_step" and not self._run.steps_schedulers:
            return self._steps.manual
        if name == "optimizer_step" and detection.has_new_optimizer_step(self._module):
            return self._steps.overridden
        is_new = name in self._run.new_hooks[id(self._module)]
        return getattr(self._module, name) if is_new else super().module_override(name)

    def _is_listener(self, owner: Any, name: str) -> bool:
        return not detection.has_new_batch_end(owner, name, self._release)

    def _bind(self, name: str, with_module: bool = True) -> Event:
        if name == _FOR_MONITORS:
            return self._for_monitors()
        is_for_new_only, name = name.startswith(_FOR_NEW_ONLY), name.removeprefix(_FOR_NEW_ONLY)
        old = super()._bind("on_nothing" if is_for_new_only else name, with_module)
        event = Event(name, self)
        event.takes_outputs = old.takes_outputs
        module, view = self._module, self._modern_callbacks.view

        def add(function: Function, *first: Any, is_module: bool = False) -> None:
            event.append((self._with_new_arguments(function, name, first), lambda values: values[2:], is_module))

        if name in _STAGE_AT or name in ("on_train_batch_end", "on_validation_end"):
            event.append((partial(self._keep_view_up_to_date, name), lambda values: (), False))
        # As in Lightning 2, monitors go last at an epoch's end, when the module has logged what they watch.
        last = self._modern_callbacks.of_kind(_MONITORS) if name == "on_train_epoch_end" else []
        for callback in self._modern_callbacks.callbacks:
            if self._hears(callback, name) and callback not in last:
                add(getattr(callback, name), view, module)
        for callback in self._trainer.callbacks:
            if self._is_new_on(callback, name):
                add(getattr(callback, name), self._trainer, module)
        event += old
        if with_module and self._is_new_on(module, name):
            add(getattr(module, name), is_module=True)
        if name == "setup" and self._is_new_on(module, "configure_model"):
            event.append((module.configure_model, lambda values: (), False))
        if last and "validate_at_end" not in self._release.after_epoch:
            event += self._for_monitors()
        if name == "on_before_optimizer_step":
            event.append((self._count_step, lambda values: (), False))
        return event

    def _for_monitors(self) -> Event:
        event, owners = Event("on_train_epoch_end", self), (self._modern_callbacks.view, self._module)
        event.append((self._run.publish_hook_logs, lambda values: (), False))
        for monitor in self._modern_callbacks.of_kind(_MONITORS):
            event.append((monitor.on_train_epoch_end, lambda values: owners, False))
        return event

    def _count_step(self) -> None:
        self._modern_callbacks.view.optimizer_steps += 1

    def _hears(self, callback: Callback, name: str) -> bool:
        is_fit_only = name.startswith("on_fit_") and self._trainer.testing  # an old test went through `fit`
        is_called = hasattr(Callback, name) and not is_fit_only
        return is_called and (name in vars(callback) or is_overridden(name, callback, Callback))

    def _is_new_on(self, owner: Any, name: str) -> bool:
        return name in self._run.new_hooks.get(id(owner), ()) or not self._is_listener(owner, name)

    def _keep_view_up_to_date(self, name: str) -> None:
        view, trainer = self._modern_callbacks.view, self._trainer
        view._stage = _STAGE_AT.get(name, view._stage)
        if name == "on_train_batch_end":
            view._step_of_last_batch = trainer.global_step
        elif name == "on_validation_end" and not trainer.running_sanity_check:
            view._has_validated, view._stage = True, RunningStage.TRAINING

    def _with_new_arguments(self, function: Function, name: str, first: tuple[Any, ...]) -> Function:
        """`function`, made to take what the old loop passes."""
        if name == "on_train_batch_end":
            return lambda _, batch, batch_idx, __: function(*first, self._steps.training_output(), batch, batch_idx)
        if name == "on_train_batch_start":
            return lambda batch, batch_idx, _: function(*first, batch, batch_idx)
        if name == "on_train_epoch_end":
            return lambda _: function(*first)
        if name in ("setup", "teardown"):
            # An old test also set up and tore down a "fit".
            return lambda stage: None if self._trainer.testing and stage == "fit" else function(*first, stage)
        most = positional_range(function)[1]
        return lambda *arguments: function(*(*first, *arguments)[: int(min(most, len(first) + len(arguments)))])
