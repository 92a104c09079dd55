"""Collecting what the steps return, in the shape in which the release gave it to an epoch end."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from functools import cached_property

from compat.tools.analysis import Class, Function
from compat.tools.analysis.dicts import loose_content, written_entries
from compat.tools.analysis.facts.hooks import stage_hook
from compat.tools.analysis.facts.inheritance import has_unread_base, unused_member, uses_of_method, with_heirs
from compat.tools.analysis.facts.metrics import STEP_LOGGER, calls_helper
from compat.tools.analysis.facts.optimizers import has_optimizer_loop, is_manual, optimizer_count
from compat.tools.analysis.facts.returns import may_return_nothing, returns_loss
from compat.tools.analysis.facts.trainers import splits_batches, trainers_of
from compat.tools.analysis.syntax import (
    CannotRewrite,
    is_nothing,
    parameter_names,
    returns_of,
    texts_in,
    unused_name,
    within,
    words_in,
)
from compat.tools.editing.job import Rewriter
from compat.tools.emit.hooks import extend_hook

_BY_HAND = "Keep what `training_step` returns in a list, detached, and read it in `on_train_epoch_end`"


@dataclass
class _Collector(Rewriter):
    cls: Class
    hook: Function  # the epoch end
    stage: str
    outputs: str  # its parameter
    is_switching: bool

    @cached_property
    def _kept(self) -> str:
        return f"self.{unused_member([self.cls], f'{self.stage}_outputs')}"

    @cached_property
    def _steps(self) -> list[Function]:
        steps = self.cls.definitions(f"{self.stage}_step")
        # With no step in sight, the batch hooks collect the outputs of whichever one a subclass supplies.
        if not steps and (any(map(has_unread_base, self.cls.family)) or not self.is_switching):
            raise CannotRewrite(
                f"This reads the outputs of a `{self.stage}_step` that is not in these files. Add that step's file"
            )
        return steps

    @cached_property
    def _can_edit_steps(self) -> bool:
        """Only Lightning calls them, and only on modules that have this epoch end."""
        owners, name = with_heirs(self.cls), f"{self.stage}_step"
        is_called = uses_of_method(self.project, [self.cls], name)[0] or splits_batches(self.project)
        is_shared = len(self.cls.definitions(self.hook.name)) > 1
        are_own = bool(self._steps) and all(self.project.class_of(step) in owners for step in self._steps)
        return are_own and not (is_called or is_shared)

    @cached_property
    def _may_skip(self) -> bool:
        return not self._steps or any(may_return_nothing(self.project, step) for step in self._steps)

    def _start_with(self, empty: str, moment: str) -> str:
        """Returns the line that takes the collection over."""
        methods = [each for each in self.cls.node.body if isinstance(each, Function)]
        first = next((each for each in methods if each in (*self._steps, self.hook)), self.hook)
        above = methods[methods.index(first) - 1] if first in methods[1:] else None
        extend_hook(self.job, self.cls, stage_hook(self.stage, moment), f"{self._kept} = {empty}", after=above)
        return f"{self.outputs}, {self._kept} = {self._kept}, {empty}"

    def _after_each_batch(self, line: str) -> None:
        name = stage_hook(self.stage, "batch_end")
        if self.cls.definitions(name) and not self.is_switching:
            raise CannotRewrite(f"`{name}` still has its old parameters")
        own = [each for each in self._steps if each in self.cls.node.body]
        extend_hook(self.job, self.cls, name, line, after=next(iter(own), self.hook))


class EvaluationOutputs(_Collector):
    def collect(self) -> list[str]:
        """Make the steps fill a list. Returns the lines with which the epoch end takes it over."""
        by_loader = any(len(parameter_names(step)) > 2 or step.args.vararg for step in self._steps)
        by_loader = by_loader or not self._steps
        if by_loader and self.release.epoch_end_follows_each_loader:
            raise CannotRewrite(
                f"Lightning {self.release.version} called `{self.hook.name}` once for each loader. Keep a list of "
                f"outputs for each loader, and go through them in `{stage_hook(self.stage, 'epoch_end')}`"
            )
        lines, name = [self._start_with("{}" if by_loader else "[]", "epoch_start")], self.outputs
        is_alone = self._can_edit_steps and len(self._steps) == 1 and isinstance(self._steps[0].body[-1], ast.Return)
        listeners = (*self.project.callbacks, *self.cls.family)
        is_heard = self.project.methods(stage_hook(self.stage, "batch_end"), of=listeners)
        if is_alone and not by_loader and not is_heard:
            self._append_in_step(self._steps[0])
            return lines
        if self.release.step_outputs_are_results and not self.is_switching:
            raise CannotRewrite("Without its epoch end, the release would report each output of the step")
        target = f"{self._kept}{'.setdefault(dataloader_idx, [])' * by_loader}"
        if not (self.release.step_outputs_are_results and self._may_skip):
            self._after_each_batch(f"{target}.append(outputs)")
        elif by_loader:
            self._after_each_batch(f"{target}.extend([] if outputs is None else [outputs])")
        else:
            self._after_each_batch(f"if outputs is not None:\n    {target}.append(outputs)")
        return lines + [f"{name} = list({name}.values()) if len({name}) > 1 else {name}.get(0, [])"] * by_loader

    def _append_in_step(self, step: Function) -> None:
        for each in returns_of(step):
            if not (is_nothing(each.value) and self.release.step_outputs_are_results):
                code = self.edit.code(each.value) if each.value else "None"
                self.edit.instead(each, f"{self._kept}.append({code})", *["return"] * (each is not step.body[-1]))
        self.edit.drop_return_annotation(step)


class TrainingOutputs(_Collector):
    def collect(self) -> list[str]:
        """Make the steps fill a list. Returns the lines with which the epoch end takes it over."""
        if self.release.epoch_end_items == "processed":
            raise CannotRewrite(
                f"Lightning {self.release.version} passed this hook dicts with its own keys, such as `batch_loss`, "
                f"which Lightning 2 does not build. {_BY_HAND}"
            )
        has_loop = has_optimizer_loop(self.project, self.cls)
        is_split = any("hiddens" in parameter_names(step) for step in self._steps)
        if has_loop or is_split:
            empty, shaping = self._collect_each_turn(has_loop, is_split)
        else:
            empty, shaping = "[]", []
            self._collect_each_batch()
        # A resumed fit has no `on_train_epoch_start` for the epoch that it finishes.
        take_over, name = self._start_with(empty, "start"), self.outputs
        if self.hook.decorator_list:  # such as `rank_zero_only`, under which other processes never take it over
            extend_hook(self.job, self.cls, "on_train_epoch_start", f"{self._kept} = {empty}", after=self.hook)
        is_empty = f"not {name}" + " and self.trainer.fit_loop.restarting" * self._may_skip
        if self.release.outputs_repeat_the_last and self.job.keeps_quirk(
            "`training_epoch_end` now gets each step's own output. Before, it got the last step's output in place of "
            "each.",
            self.hook,
        ):
            if shaping:
                raise CannotRewrite(f"Lightning 1.4.0 passed the last step's output in place of each. {_BY_HAND}")
            shaping = [f"{name} = {name}[-1:] * len({name})  # as Lightning 1.4.0 passed them"]
        return [take_over, f"if {is_empty}:  # a resumed fit ends the saved epoch once more\n    return", *shaping]

    @cached_property
    def _accumulates(self) -> bool:
        if is_manual(self.cls):
            return False
        trainers = trainers_of(self.project, self.cls)
        is_scheduled = bool(self.project.lightning_calls("GradientAccumulationScheduler"))
        return is_scheduled or any(each.may_set("accumulate_grad_batches") for each in trainers)

    @property
    def _was_divided(self) -> bool:
        return self.release.training_outputs not in ("as_styled", "listed")

    def _collect_each_batch(self) -> None:
        values = [each.value for step in self._steps for each in returns_of(step) if not is_nothing(each.value)]
        kinds = {self._is_dict(value) for value in values if value} if self._steps else {self._reads_loss or None}
        is_reentered = any("LBFGS" in words_in(each) for each in self.cls.reached_from("configure_optimizers"))
        is_readable = not self.release.has_self_log or (len(self._steps) == 1 and None not in kinds)
        if self._can_edit_steps and is_readable and not (is_reentered or (self._was_divided and self._accumulates)):
            for step in self._steps:
                self._append_in_step(step, f"{self._kept}.append({{}})")
            return
        if not self.is_switching:
            raise CannotRewrite("The release's `on_train_batch_end` does not get the step's output")
        item, is_bare = "outputs", not self.release.has_self_log and kinds == {False}
        if not self.release.has_self_log and kinds not in ({True}, {False}):
            raise CannotRewrite(f"`migrate` cannot tell whether the steps return a loss or a dict. {_BY_HAND}")
        loss = 'outputs["loss"]'
        if not self._was_divided and self._accumulates:
            loss += " * self.trainer.accumulate_grad_batches"
            item = f'{{**outputs, "loss": {loss}}}'
        item = loss if is_bare else self._as_dict(item, self.hook)
        self._after_each_batch(f"if outputs:\n    {self._kept}.append({item})")

    def _collect_each_turn(self, has_loop: bool, is_split: bool) -> tuple[str, list[str]]:
        """For a step that runs several times on a batch. Returns the empty collection, and the lines that nest it."""
        if not self._can_edit_steps or (has_loop and is_split):
            raise CannotRewrite(
                "`training_step` runs for several optimizers or splits, and its outputs cannot be nested as they were. "
                f"{_BY_HAND}"
            )
        layout, name = self.release.training_outputs, self.outputs
        by_batch, by_optimizer = f"{self._kept}.setdefault({{1}}, [])", f"{self._kept}.setdefault({{2}}, [])"
        each, index = unused_name("each", self.hook), unused_name("index", self.hook)
        takes_turns = has_loop and layout in ("as_styled", "listed") and self._has_frequencies()
        if self.release.epoch_end_items != "nested" or takes_turns:  # only the last of a batch counted
            line, shaping = f"{self._kept}[{{1}}] = {{0}}", [f"list({name}.values())"]
        elif is_split:
            line = f"{by_batch}.append({{0}})"
            shaping = [f"[{each}[0] if len({each}) == 1 else {each} for {each} in {name}.values()]"]
        elif layout.startswith("batch_first"):
            line, shaping = f"{by_batch}.append({{0}})", [f"list({name}.values())"]
        elif (
            layout == "listed" and self._may_skip
        ):  # a batch's outputs moved up into the places of those that were None
            line = f"{by_batch}.append({{0}})"
            places = f"range(max(map(len, {name}.values()), default=0))"
            shaping = [
                f"[[{each}[{index}] for {each} in {name}.values() if {index} < len({each})] for {index} in {places}]",
                f"{name}[0] if len({name}) == 1 else {name}",
            ]
        else:
            line = f"{by_optimizer}.append({{0}})"
            keeps_empty = layout == "as_styled" and self._may_skip
            indices = "range(len(self.trainer.optimizers))" if keeps_empty else f"sorted({name})"
            shaping = [f"[{name}{f'.get({index}, [])' if keeps_empty else f'[{index}]'} for {index} in {indices}]"]
        for step in self._steps:
            names = parameter_names(step)
            if len(names) < 3:
                raise CannotRewrite(
                    "This hook got the outputs by optimizer, but `training_step` takes no `optimizer_idx` here. "
                    f"{_BY_HAND}",
                    step,
                )
            turn = names[2] + " or 0" * any(map(is_nothing, step.args.defaults[-1:]))
            self._append_in_step(step, line.format("{}", names[1], turn))
        if has_loop and ".append" in line and len(shaping) == 1 and optimizer_count(self.project, self.cls) is None:
            alone = f"[{each} for ({each},) in {name}]" if layout.startswith("batch_first") else f"{name}[0]"
            shaping.append(f"{name} if len(self.trainer.optimizers) > 1 else {alone}")
        return "{}", [f"{name} = {code}" for code in shaping]

    def _has_frequencies(self) -> bool:
        nodes = [each for hook in self.cls.reached_from("configure_optimizers") for each in within(hook, ast.expr)]
        return any({"optimizer", "frequency"} <= {x.key for x in written_entries(node) or ()} for node in nodes)

    def _is_dict(self, value: ast.expr) -> bool | None:
        """None if that cannot be told."""
        if loose_content(self.project, value) is not None:
            return True
        if returns_loss(self.project, value):
            return False
        return True if not self.release.has_self_log and self._reads_loss else None

    @property
    def _reads_loss(self) -> bool:
        return any("loss" in texts_in(each) for each in self.cls.reached_from(self.hook.name))

    def _as_dict(self, name: str, user: ast.AST) -> str:
        """A step's dict as the epoch end got it."""
        if self.release.epoch_end_items == "flat" and any(calls_helper(step, STEP_LOGGER) for step in self._steps):
            nested = ", ".join(f'**outputs.get("{key}", {{}})' for key in ("progress_bar", "log"))
            name = f"{{**{name}, {nested.replace('outputs', name if name.isidentifier() else 'outputs')}}}"
        return f"{self.edit.lightning_name('utilities.memory.recursive_detach', user)}({name})"

    def _append_in_step(self, step: Function, line: str) -> None:
        """`line` has `{}` for the item."""
        for each in returns_of(step):
            if each.value is None or is_nothing(each.value):
                continue
            code, entries = self.edit.code(each.value), written_entries(each.value) or []
            name = code if isinstance(each.value, ast.Name) else unused_name("output", step)
            is_lone = [entry.key for entry in entries] == ["loss"] and isinstance(entries[0].value, ast.Name)
            if is_lone:
                self.edit.before(each, line.format(self._item(self.edit.code(entries[0].value), None, each)))
            else:
                item = self._item(name, each.value, each)
                self.edit.instead(each, *[f"{name} = {code}"] * (name != code), line.format(item), f"return {name}")

    def _item(self, name: str, value: ast.expr | None, user: ast.AST) -> str:
        """What the epoch end got for `name`, which holds `value`, or else the loss of a dict that has no more."""
        is_dict = value is not None and self._is_dict(value)
        divided = " / self.trainer.accumulate_grad_batches" * (self._was_divided and self._accumulates)
        if is_dict is False:
            loss = f"{name}.detach(){divided}"
            return f'{{"loss": {loss}}}' if value is None or self.release.has_self_log else loss
        if not is_dict and self.release.has_self_log:
            name = f'({name} if isinstance({name}, dict) else {{"loss": {name}}})'
        return self._as_dict(f'{{**{name}, "loss": {name}["loss"]{divided}}}' if divided else name, user)
