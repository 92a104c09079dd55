"""Moving the code of a hook that is gone to the one that Lightning 2 calls at the same moment."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from compat.tools.analysis import Class, Function, Role, lightning2
from compat.tools.analysis.classes import ROLE_CLASSES
from compat.tools.analysis.facts.hooks import require_called
from compat.tools.analysis.facts.inheritance import is_first_definer, onward_calls, unused_member, uses_of_method
from compat.tools.analysis.facts.order import SUCCESSORS, epoch_end_helper
from compat.tools.analysis.syntax import (
    CannotRewrite,
    called_in,
    is_name,
    is_set,
    last_name,
    parameter_names,
    returns_nothing,
    within,
)
from compat.tools.editing.job import Job, Rewriter
from compat.tools.emit.hooks import block, extend_hook, reshape
from compat.tools.emit.methods import rename_method

# Those whose place in the order of a fit needs no looking after.
OTHER_SUCCESSORS = {
    "tng_dataloader": "train_dataloader",
    "on_before_accelerator_backend_setup": "setup",
    "on_keyboard_interrupt": "on_exception",
    "on_post_move_to_device": "on_fit_start",
    "on_init_start": "setup",
    "on_init_end": "setup",
    "on_sanity_check_start": "on_validation_start",
    "on_sanity_check_end": "on_validation_end",
}
_EVALUATING = ("validation", "test")


def rename_hook(job: Job, group: Sequence[Class], old: str) -> None:
    """`group` holds the classes that define it, bases first."""
    _Renaming(job, group, old, (SUCCESSORS | OTHER_SUCCESSORS)[old]).rewrite()


@dataclass
class _Renaming(Rewriter):
    group: Sequence[Class]
    old: str
    new: str

    @property
    def _is_callback(self) -> bool:
        return self.group[0].role is Role.CALLBACK

    def rewrite(self) -> None:
        if self.old == "tng_dataloader":
            self._rename_loader()
            return
        if self.old in SUCCESSORS:
            require_called(self.release, self.group[0], self.old, f"rename it to `{self.new}`")
        if self.old.startswith("on_init") and not all(self._only_reports(cls.methods[self.old]) for cls in self.group):
            raise CannotRewrite(
                f"Lightning 2 never calls `{self.old}`. Move this code to the lines after the Trainer is built, "
                "or to `setup`, which runs as each fit or test starts"
            )
        calls = self._calls()
        reached = {each.name for cls in self.group for each in cls.reached_from(self.old)}
        if looping := sorted(reached.intersection(calls)):
            raise CannotRewrite(
                f"In Lightning 2, `{looping[0]}` has to call this code, but this code calls `{looping[0]}` itself. "
                f"Move the body of `{looping[0]}` to another method, and call that from both places"
            )
        uses, is_sure = uses_of_method(self.project, self.group, self.old)
        onward = {call.func for cls in self.group for call in onward_calls(cls.methods[self.old])}
        is_free = not any(cls.definitions(self.new) for cls in self.group) and onward.issuperset(uses)
        if is_free and calls == {self.new: ""} and not self.old.startswith("on_init"):
            self._rename_in_place()
            return
        # Code that may be calling it on another class's object still needs the old name.
        helper = unused_member(self.group, f"_{self.old}") if is_sure else self.old
        rename_method(self.job, self.group, self.old, helper)
        for cls in self.group:
            if is_first_definer(cls, self.old):
                for name, condition in calls.items():
                    self._call_from(cls, name, helper, condition)

    def _only_reports(self, hook: Function) -> bool:
        return called_in(hook) <= {"print", "info", "debug"} and not any(map(is_set, within(hook, ast.Attribute)))

    def _calls(self) -> dict[str, str]:
        """Each new hook that has to run its code, with the condition under which it does."""
        trainer = "trainer" if self._is_callback else "self.trainer"
        modules = self.project.modules if self._is_callback else self.group
        stages = [x for x in _EVALUATING if not modules or any(each.definitions(f"{x}_step") for each in modules)]
        if self.old in ("on_epoch_start", "on_epoch_end") and self.old in self.release.evaluation_stages:
            return {self.old.replace("on_", f"on_{stage}_"): "" for stage in ("train", *stages)}
        if "performance" in self.old:  # it ran for tests too, but not for the sanity check
            for_tests = {self.new.replace("validation", "test"): ""} if "test" in stages else {}
            return {self.new: f"not {trainer}.sanity_checking" * bool(for_tests), **for_tests}
        if self.old in self.release.fit_stages and "sanity" in self.old:  # with or without a sanity check
            return {"on_fit_start": ""}
        if "sanity" in self.old:
            return {self.new: f"{trainer}.sanity_checking"}
        if self.old == "on_post_move_to_device":
            return dict.fromkeys((self.new, "on_test_start") if "test" in stages else (self.new,), "")
        return {self.new: "isinstance(exception, KeyboardInterrupt)" * (self.old == "on_keyboard_interrupt")}

    def _given(self, hook: Function) -> tuple[str, ...]:
        """What its parameters stood for."""
        passed = ("trainer", "pl_module") if self._is_callback else ("batch",) * (self.old == "on_batch_start")
        return passed[: len(parameter_names(hook))] if not hook.args.vararg else passed

    def _rename_in_place(self) -> None:
        passed = lightning2.HOOKS[ROLE_CLASSES[self.group[0].role]][self.new]
        for cls in self.group:
            hook = cls.methods[self.old]
            if list(self._given(hook)) != passed:
                reshape(self.job, hook, self._given(hook), passed, {})
        rename_method(self.job, self.group, self.old, self.new)

    def _call_from(self, cls: Class, name: str, helper: str, condition: str) -> None:
        """In the release's order, where the new hook has other code."""
        hook, runs_before = cls.methods[self.old], self.release.runs_before
        call = f"self.{helper}({', '.join(self._given(hook))})"
        if self.old == "on_batch_start" and not self._is_callback and not returns_nothing(hook):
            call = block(f"if {call} == -1", "return -1")
        call = block(f"if {condition}", call) if condition else call
        is_last = (
            runs_before(name, self.old) if name.startswith(("on_train", "on_fit", "setup")) else "_end" in self.old
        )
        is_last = is_last and "performance" not in self.old
        body = cls.methods[name].body if name == "on_train_epoch_end" and name in cls.methods else []
        for statement in body:  # `training_epoch_end` has joined it already
            is_helper = isinstance(statement, ast.Expr) and last_name(statement.value) == epoch_end_helper("training")
            if is_helper and runs_before("training_epoch_end", self.old) != is_last:
                (self.edit.before if is_last else self.edit.after)(statement, call)
                return
        extend_hook(self.job, cls, name, call, last=is_last, after=hook)

    def _rename_loader(self) -> None:
        """Code of 0.5 often has both names, one of which only calls the other."""
        others = [each for cls in self.group for each in cls.definitions(self.new)]
        aliases = [each for cls in self.group for each in cls.scope.nodes(ast.Assign) if is_name(each.value, self.old)]
        for alias in (each for each in aliases if list(map(last_name, each.targets)) == [self.new]):
            self.edit.instead(alias)
        if not others:
            rename_method(self.job, self.group, self.old, self.new)
        elif self.release.data_loader_decorator == "property" and not all(map(self._only_forwards, others)):
            raise CannotRewrite(
                f"Lightning {self.release.version} called `{self.old}`, and Lightning 2 calls the `{self.new}` that "
                "is here too. Keep one of them, under the new name"
            )
        else:
            rename_method(self.job, self.group, self.old, unused_member(self.group, f"_{self.old}"))

    def _only_forwards(self, method: Function) -> bool:
        """One of the two returns what the other does."""
        bodies = {self.old: method.body, self.new: self.group[0].methods[self.old].body}
        return any(
            isinstance(body[-1], ast.Return) and last_name(body[-1].value) == name for name, body in bodies.items()
        )
