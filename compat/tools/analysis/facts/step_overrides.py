"""What an override of `optimizer_step` does, and whether Lightning 2's hook can do the same."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from functools import cached_property

from compat.releases import Release
from compat.tools.analysis import Class, Function, Project
from compat.tools.analysis.facts.fit_settings import CLIPPING, may_train_with
from compat.tools.analysis.facts.optimizers import RATE_READERS
from compat.tools.analysis.facts.returns import may_return_nothing
from compat.tools.analysis.facts.state import effects_of
from compat.tools.analysis.facts.trainers import trainers_in, uses_half_precision
from compat.tools.analysis.syntax import (
    calls_in,
    is_name,
    is_on_self,
    last_name,
    parameter_names,
    receiver_of,
    returns_of,
    uses_of,
    within,
    words_in,
)

FLAGS = ("on_tpu", "using_native_amp", "using_lbfgs")


def old_parameters(release: Release) -> list[str]:
    """Those of the release, and then the ones that an override may have taken from a newer release."""
    passed = [name.replace("second_order", "optimizer") for name in release.signatures["optimizer_step"].names]
    return list(dict.fromkeys([*passed, "optimizer_closure", "optimizer_idx", *FLAGS]))


def hook_has_to_zero(project: Project) -> bool:
    """Nothing zeroes the gradients for an override that does not do so itself."""
    release = project.release
    is_asked_for = [each for each in trainers_in(project) if each.given("enable_pl_optimizer") is not None]
    is_wrapped = release.lightning_optimizer_is_default
    is_wrapped = all(each.value("enable_pl_optimizer") for each in is_asked_for) if is_asked_for else is_wrapped
    return release.optimizer_step_zeroes or ("override" in release.unwrapped_step_sites and not is_wrapped)


@dataclass
class StepOverride:
    project: Project
    cls: Class
    hook: Function

    @cached_property
    def names(self) -> dict[str, str]:
        """The hook's own name for each argument."""
        return dict(zip(old_parameters(self.project.release), parameter_names(self.hook), strict=False))

    @property
    def runs_closure(self) -> bool:
        """The training step had not run when the release called this hook."""
        release = self.project.release
        if release.wraps_optimizers or not release.steps_inside_closure:
            return release.steps_inside_closure
        is_named = self.names.get("optimizer_closure") == "optimizer_closure"
        is_taken = is_named if release.closure_is_passed_by_name else "optimizer_closure" in self.names
        return is_taken or self.hook.args.kwarg is not None

    def on_optimizer(self, method: str) -> list[ast.Call]:
        optimizer = self.names.get("optimizer", "")
        return [call for call in calls_in(self.hook, method) if is_name(receiver_of(call), optimizer)]

    @cached_property
    def steps(self) -> list[ast.Call]:
        onward = [call for call in calls_in(self.hook, "optimizer_step") if last_name(receiver_of(call)) == "super"]
        return [*self.on_optimizer("step"), *onward]

    @cached_property
    def place(self) -> int | None:
        """That of the statement which steps, if the hook steps exactly once on every path."""
        statement = self.project.statement_of(self.steps[0]) if len(self.steps) == 1 else None
        if statement in self.hook.body and isinstance(statement, ast.Expr) and not returns_of(self.hook):
            return self.hook.body.index(statement)
        return None

    @property
    def zeroings(self) -> list[ast.stmt]:
        """Those that always follow the step."""
        statements = map(self.project.statement_of, self.on_optimizer("zero_grad"))
        return [each for each in statements if isinstance(each, ast.Expr) and each in self.hook.body[self.place :]]

    @cached_property
    def _words_before(self) -> set[str]:
        """Those of what runs ahead of the step."""
        before = self.hook.body[: self.place]
        called = {each.attr for part in before for each in within(part, ast.Attribute) if is_on_self(each)}
        return {word for part in (*before, *self.cls.reached_from(*called)) for word in words_in(part)}

    @property
    def needs_gradients(self) -> bool:
        return any("grad" in word or word.endswith("parameters") for word in self._words_before)

    @property
    def needs_training_step(self) -> bool:
        """What runs ahead of the optimizer's step has to follow `training_step`."""
        if self.runs_closure or not self._words_before:
            return False
        steps, own = self.cls.definitions("training_step"), effects_of(self.cls, self.hook)
        shared = {each for step in steps for each in own.shared_with(effects_of(self.cls, step, runs_model=True))}
        shares_state = any(f"`self.{word}`" in shared for word in self._words_before) or "the weights" in shared
        sees_rates = any(words_in(each) & RATE_READERS for each in self.cls.reached_from("training_step"))
        return self.needs_gradients or shares_state or sees_rates

    @property
    def fits_lightning_2(self) -> bool:
        """With new parameters, and the closure in its step, it trains the same."""
        project, release = self.project, self.project.release
        if release.clips_at_step:
            return True
        is_clipped, is_scaled = may_train_with(project, self.cls, CLIPPING), uses_half_precision(project)
        bare = [call for call in self.steps if not (call.args or call.keywords)]
        if self.runs_closure and bare and (is_scaled or (is_clipped and self.needs_gradients)):
            return False
        if release.zeroes_before_backward:
            return True
        if self.place is None or len(self.on_optimizer("zero_grad")) > len(self.zeroings):
            return False
        is_onward = last_name(self.steps[0]) == "optimizer_step"
        if hook_has_to_zero(project) and not (self.zeroings or is_onward):
            return False
        if self.runs_closure:
            return True
        if any(may_return_nothing(project, step) for step in self.cls.definitions("training_step")):
            return False
        if is_onward:
            return not self.needs_training_step
        reruns = uses_of(self.names.get("optimizer_closure", ""), self.hook)
        return bool(bare) and not reruns and not (self.needs_gradients and (is_clipped or is_scaled))


def step_overrides(project: Project, cls: Class) -> list[StepOverride]:
    return [StepOverride(project, owner, hook) for owner, hook in project.methods("optimizer_step", of=cls.family)]
