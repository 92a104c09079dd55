"""A run of the old loop in which some hooks, callbacks or logging are Lightning 2's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from lightning.pytorch import Callback
from lightning.pytorch.callbacks import Checkpoint, EarlyStopping
from lightning.pytorch.trainer.states import RunningStage
from lightning.pytorch.utilities.model_helpers import is_overridden
from torch import Tensor
from torch.optim import LBFGS

from compat.bridge import signs
from compat.bridge.newcomers import Newcomers
from compat.core.result import Result
from compat.core.values import detached
from compat.loop.gradients import zeroing
from compat.loop.hooks import Event, Hooks, defines, positional_range, taking_prefix
from compat.loop.run import Run
from compat.releases import Release

_FOR_NEW_ONLY = "on_new:"  # in front of a stage that the release did not have at that moment
_TRANSFERS = ("on_before_batch_transfer", "on_after_batch_transfer")
_STEP_ARGUMENTS = ("epoch", "batch_idx", "optimizer", "optimizer_idx", "optimizer_closure")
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


def mix_in(run: Run, newcomers: Newcomers, *, is_plain_module: bool) -> None:
    """Make `run` call whatever is new in it. A run that has nothing new stays as it is."""
    release, module = run.release, run.module
    is_new = is_plain_module or signs.looks_half_migrated(module, release)
    owners = [module, *run.trainer.callbacks]
    new_hooks = {id(each): signs.new_hooks_of(each, release, is_new_in_other_ways=is_new) for each in owners}
    has_new_parameters = signs.has_new_optimizer_step(module) or any(
        _has_new_batch_end(owner, f"on_{part}_batch_end", release, owner is module)
        for owner in owners
        for part in ("train", "validation", "test")
    )
    has_new_data = getattr(run.trainer, "datamodule", None) is not None and not release.has_data_modules
    has_new_hooks = has_new_parameters or any(new_hooks.values()) or _defines_transfers(run)
    if is_new or has_new_hooks or has_new_data or newcomers.callbacks:
        silent = run.hooks.silent_listeners
        run.hooks = _MixedHooks(run, newcomers, new_hooks)
        run.hooks.silent_listeners = silent
        run.release = _with_new_stages(_with_setup_first(release) if is_plain_module else release)
        if signs.has_new_optimizer_step(module) or not module.automatic_optimization:
            hooks = {**release.module_hooks, "optimizer_step": _STEP_ARGUMENTS}
            run.release = replace(
                run.release, optimizer_step_zeroes=False, manual_batch_zeroes="none", module_hooks=hooks
            )
        run.steps_schedulers = module.automatic_optimization
        run.around_step = run.hooks.around_step
        run.new_hooks = new_hooks


def _has_new_batch_end(owner: Any, name: str, release: Release, is_module: bool) -> bool:
    if not (name.endswith("_batch_end") and name != "on_batch_end" and defines(owner, name)):
        return False
    passed = (release.module_hooks if is_module else release.callback_hooks).get(name, ())
    skipped = 0 if is_module else 2
    # 1.0 passed `outputs` too, and a dataloader_idx that Lightning 2's training hook does not take.
    is_of_its_time = passed is None and positional_range(getattr(owner, name))[0] == skipped + 4
    return not is_of_its_time and signs.takes_outputs_first(getattr(owner, name), skipped)


def _defines_transfers(run: Run) -> list[Any]:
    owners = (getattr(run.trainer, "datamodule", None), run.module)
    found = [next((each for each in owners if each is not None and defines(each, name)), None) for name in _TRANSFERS]
    return found if any(each is not None for each in found) else []


def _with_setup_first(release: Release) -> Release:
    """0.8 and 0.9 called `on_fit_start` ahead of `setup`, which no module written for Lightning 2 expects."""
    if "on_fit_start" not in release.fit_stages:
        return release
    stages = [stage for stage in release.fit_stages if stage != "on_fit_start"]
    stages.insert(stages.index("start_logger"), "on_fit_start")
    return replace(release, fit_stages=tuple(stages))


def _with_new_stages(release: Release) -> Release:
    test = {"setup": _FIT["setup"], "teardown": (None,), "teardown_test": (None,)}
    return replace(
        release,
        fit_stages=_inserted(release.fit_stages, _FIT),
        test_stages=_inserted(release.test_stages, test),
        evaluation_stages=_inserted(release.evaluation_stages, _EVALUATION),
        sanity_stages=_inserted(release.sanity_stages, _EVALUATION),
    )


def _inserted(stages: tuple[str, ...], places: Mapping[str, tuple[str | None, ...]]) -> tuple[str, ...]:
    found = list(stages)
    for hook, later in places.items():
        # 0.7.1 announced the end of a validation or a test from elsewhere.
        if hook not in stages and not (hook == "on_{}_end" and "announce_test_end" in stages):
            index = next((found.index(each) for each in later if each in found), len(found))
            found.insert(index, _FOR_NEW_ONLY + hook if hook.startswith("on_") else hook)
    return tuple(found)


class _MixedHooks(Hooks):
    def __init__(self, run: Run, newcomers: Newcomers, new_hooks: Mapping[int, set[str]]) -> None:
        super().__init__(run.trainer, run.module, run.release, run.profiler)
        self._run, self._newcomers, self._new_hooks = run, newcomers, new_hooks
        self._latest_output: Any = None
        for callback in newcomers.callbacks:
            vars(callback).update(log=run.module.log, log_dict=run.module.log_dict)

    def own(self, name: str) -> Callable[..., Any] | None:
        if name == "optimizer_step" and (signs.has_new_optimizer_step(self._module) or not self._run.steps_schedulers):
            return self._new_optimizer_step if self._run.steps_schedulers else self._manual_optimizer_step
        return getattr(self._module, name) if name in self._new_hooks[id(self._module)] else super().own(name)

    def _manual_optimizer_step(
        self, epoch: int, batch_idx: int, optimizer: Any, optimizer_idx: Any, optimizer_closure: Any
    ) -> None:
        if isinstance(optimizer, LBFGS):
            optimizer.step(optimizer_closure)
        else:
            optimizer_closure()
            optimizer.step()

    def _new_optimizer_step(
        self, epoch: int, batch_idx: int, optimizer: Any, optimizer_idx: Any, optimizer_closure: Any
    ) -> None:
        """Most releases have run the step by now, so the closure's first call only hands over its loss."""
        has_run = [not self._release.steps_inside_closure]

        def closure() -> Any:
            if has_run and has_run.pop():
                output = self._training_output()
                return output.get("loss") if isinstance(output, Mapping) else None
            if self._run.trainer.accumulate_grad_batches == 1:
                zeroing(optimizer)()
            return optimizer_closure()

        self._module.optimizer_step(epoch, batch_idx, optimizer, closure)

    def around_step(self, name: str, step: Callable[..., Any]) -> Callable[..., Any]:
        owners = _defines_transfers(self._run)
        transfers = [
            taking_prefix(getattr(owner, hook), 2)
            for owner, hook in zip(owners, _TRANSFERS, strict=False)
            if owner is not None
        ]
        moves = self._run.runtime.device.type != "cpu" and owners and owners[1] is not None

        def with_transfers(batch: Any, *rest: Any) -> Any:
            loader_idx = rest[1] if name != "training_step" and len(rest) > 1 else 0
            for transfer in transfers:
                if moves and transfer is transfers[-1]:
                    batch = self._module.transfer_batch_to_device(batch, self._run.runtime.device)
                batch = transfer(batch, loader_idx)
            self._latest_output = step(batch, *rest)
            return self._latest_output

        return with_transfers

    def _is_listener(self, owner: Any, name: str) -> bool:
        return not _has_new_batch_end(owner, name, self._release, owner is self._module)

    def _bind(self, name: str, with_module: bool = True) -> Event:
        is_for_new_only, name = name.startswith(_FOR_NEW_ONLY), name.removeprefix(_FOR_NEW_ONLY)
        old = super()._bind("on_nothing" if is_for_new_only else name, with_module)
        event = Event()
        event.owners, event.takes_outputs = old.owners, old.takes_outputs
        module, view = self._module, self._newcomers.view

        def add(function: Callable[..., Any], *first: Any, is_module: bool = False) -> None:
            event.append((self._with_new_arguments(function, name, first), lambda values: values[2:], is_module))

        if name in _STAGE_AT or name in ("on_train_batch_end", "on_validation_end"):
            event.append((partial(self._keep_view_up_to_date, name), lambda values: (), False))
        hearing = [each for each in self._newcomers.callbacks if self._hears(each, name)]
        # As in Lightning 2, monitors go last at an epoch's end, when the module has logged what they watch.
        last = [
            each for each in hearing if name == "on_train_epoch_end" and isinstance(each, (Checkpoint, EarlyStopping))
        ]
        for callback in hearing:
            if callback not in last:
                add(getattr(callback, name), view, module)
        for callback in self._trainer.callbacks:
            if self._is_new_on(callback, name):
                add(getattr(callback, name), self._trainer, module)
        event += old
        if with_module and self._is_new_on(module, name):
            add(getattr(module, name), is_module=True)
        if last:
            event.append((lambda: self._run.publish(self._run.take_epoch_logs()), lambda values: (), False))
        for callback in last:
            add(getattr(callback, name), view, module)
        if name == "on_before_optimizer_step":
            event.append((self._count_step, lambda values: (), False))
        return event

    def _count_step(self) -> None:
        self._newcomers.view.global_step += 1

    def _hears(self, callback: Callback, name: str) -> bool:
        is_fit_only = name.startswith("on_fit_") and self._trainer.testing  # an old test went through `fit`
        return (
            hasattr(Callback, name)
            and not is_fit_only
            and (name in vars(callback) or is_overridden(name, callback, Callback))
        )

    def _is_new_on(self, owner: Any, name: str) -> bool:
        return name in self._new_hooks.get(id(owner), ()) or not self._is_listener(owner, name)

    def _keep_view_up_to_date(self, name: str) -> None:
        view, trainer = self._newcomers.view, self._trainer
        view._stage = _STAGE_AT.get(name, view._stage)
        if name == "on_train_batch_end":
            view._step_of_last_batch = trainer.global_step
        elif name == "on_validation_end" and not trainer.running_sanity_check:
            view._has_validated, view._stage = True, RunningStage.TRAINING

    def _with_new_arguments(
        self, function: Callable[..., Any], name: str, first: tuple[Any, ...]
    ) -> Callable[..., Any]:
        """`function`, made to take what the old loop passes."""
        if name == "on_train_batch_end":
            return lambda _, batch, batch_idx, __: function(*first, self._training_output(), batch, batch_idx)
        if name == "on_train_batch_start":
            return lambda batch, batch_idx, _: function(*first, batch, batch_idx)
        if name == "on_train_epoch_end":
            return lambda _: function(*first)
        if name in ("setup", "teardown"):
            # An old test also set up and tore down a "fit".
            return lambda stage: None if self._trainer.testing and stage == "fit" else function(*first, stage)
        most = positional_range(function)[1]
        return lambda *arguments: function(*(*first, *arguments)[: int(min(most, len(first) + len(arguments)))])

    def _training_output(self) -> Any:
        output = self._latest_output
        if isinstance(output, (Tensor, Result)):
            output = {"loss": output if isinstance(output, Tensor) else output["minimize"]}
        output = detached(output)
        if isinstance(output, Mapping) and "loss" in output and self._trainer.automatic_optimization:
            return {**output, "loss": output["loss"] / self._trainer.accumulate_grad_batches}
        return output
