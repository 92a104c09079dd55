"""Truncated back-propagation. The base class `OptimizerLoop` does it, under other names."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Class, Project, RawFinding, body_of, scope_of
from compat.tools.analysis.facts.fit_settings import TRUNCATION, truncates
from compat.tools.analysis.facts.hooks import calls_itself, old_hooks, own_parameters, trained_roots
from compat.tools.analysis.facts.optimizers import has_loop_base
from compat.tools.analysis.facts.trainers import run_arguments, trainers_of
from compat.tools.analysis.syntax import UNKNOWN, CannotRewrite, is_on_self, is_plain, last_name, parameter_names
from compat.tools.constructs import optimizer_loop
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_class_attribute, reshape
from compat.tools.emit.loop_switches import TRUNCATION_STEPS
from compat.tools.registry import Phase, finder, fixer

_RENAMED = {TRUNCATION: TRUNCATION_STEPS, "split_idx": "split_idx", "hiddens": "last_hiddens"}  # from the Trainer's


@finder
def find(project: Project) -> Iterator[RawFinding]:
    for cls in project.modules:
        for name, node in old_hooks(project, cls, ("tbptt_split_batch", TRUNCATION)):
            yield RawFinding(codes.HIDDENS, node, name, only_if_old=calls_itself(cls, name))
        is_heard = project.sure_release is None or project.sure_release.module_sets_truncation
        if is_heard and TRUNCATION in cls.source.text:
            yield from _split_lengths(project, cls)
    for _, step in project.methods("training_step"):
        own, required = own_parameters(step)
        for place, parameter in enumerate(own):
            if parameter.arg == "hiddens":
                is_optional = place >= required
                yield RawFinding(codes.HIDDENS, parameter, "hiddens", silent=is_optional, only_if_old=is_optional)


def _split_lengths(project: Project, cls: Class) -> Iterator[RawFinding]:
    for scope in cls.scope, *map(body_of, cls.methods.values()):
        for assignment in scope.nodes(ast.Assign):
            is_constant = isinstance(assignment.value, ast.Constant)
            written = TRUNCATION if scope is cls.scope else f"self.{TRUNCATION}"
            is_on = bool(getattr(assignment.value, "value", None)) if is_constant else scope is not cls.scope
            if is_on and written in map(ast.unparse, assignment.targets):
                yield RawFinding(codes.HIDDENS, assignment, TRUNCATION, only_if_old=True)


@fixer(Phase.REVIEW, after=[optimizer_loop.mark])
def rewrite(job: Job) -> None:
    project, removed = job.project, set[ast.expr]()
    for cls in trained_roots(project):
        with job.attempt(codes.HIDDENS, step := cls.methods["training_step"]):
            if has_loop_base(cls) and truncates(project, cls):
                if cls.definitions("backward") and job.release.hiddens_keep_graph_for_backward_override:
                    raise CannotRewrite(
                        "With an override of `backward`, gradients flowed through `hiddens` into earlier splits. If "
                        "yours does not retain the graph, move its code into `training_step` and remove it"
                    )
                _rename(job, cls)
                _move_length(job, cls, removed)
            elif parameter_names(step)[2:] == ["hiddens"] and step.args.defaults:  # which it was never given
                default = {"hiddens": job.edit.code(step.args.defaults[-1])}
                reshape(job, step, ("batch", "batch_idx", "hiddens"), ("batch", "batch_idx"), default)


def _rename(job: Job, cls: Class) -> None:
    project, is_its_own = job.project, job.release.module_sets_truncation
    job.edit.rename("split_batch", *cls.definitions("tbptt_split_batch"), *project.references(cls, "tbptt_split_batch"))
    for node in project.attributes(*_RENAMED):
        if project.class_of(node) in cls.family:
            if last_name(node.value) == "trainer":
                job.edit.replace(node, f"self.{_RENAMED[node.attr]}")
            elif node.attr == TRUNCATION and is_on_self(node) and is_its_own:
                job.edit.rename(TRUNCATION_STEPS, node)
    for owner in cls.family if is_its_own else ():
        for name in owner.scope.nodes(ast.Name):
            if name.id == TRUNCATION:
                job.edit.replace(name, TRUNCATION_STEPS)
        if TRUNCATION in owner.methods:
            job.edit.rename(TRUNCATION_STEPS, owner.methods[TRUNCATION])


def _move_length(job: Job, cls: Class, removed: set[ast.expr]) -> None:
    """From the Trainer to the module."""
    project, edit = job.project, job.edit
    trainers = trainers_of(project, cls)
    given = {each: value for each in trainers if (value := each.given(TRUNCATION)) is not None}
    lengths = {each.value(TRUNCATION) for each in trainers}
    has_its_own = job.release.module_sets_truncation and cls.shadows(TRUNCATION)
    is_fixed = len(lengths) == 1 and UNKNOWN not in lengths and not has_its_own
    if not has_its_own:
        add_class_attribute(job, cls, f"{TRUNCATION_STEPS} = {lengths.pop() if is_fixed else None}")
    for trainer, value in given.items():
        fits = [] if is_fixed else [run for run in trainer.runs if last_name(run) == "fit"]
        models = {run: model for run in fits if (model := run_arguments(run).get("model")) and is_plain(model)}
        if not is_fixed and (not fits or len(models) < len(fits) or {*map(scope_of, fits)} != {scope_of(value)}):
            raise CannotRewrite(
                f"Lightning 2's Trainer has no `{TRUNCATION}`, so the value has to move to the module. Put the module "
                "into a variable, and call `fit` in the function that builds this Trainer",
                trainer.call,
            )
        if value not in removed:
            removed.add(value)
            for run, model in models.items():
                own = f"{edit.code(model)}.{TRUNCATION_STEPS}"
                length = f"{own} or {edit.operand(value)}" if has_its_own else edit.code(value)
                edit.before(project.statement_of(run), f"{own} = {length}")
            edit.arguments(trainer.call, {value: ()})
