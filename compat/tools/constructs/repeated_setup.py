"""A data module that the script has set up was not set up again. Lightning 2 does, and would split the data anew."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Class, Role
from compat.tools.analysis.facts.hooks import only_definition
from compat.tools.analysis.syntax import CannotRewrite, parameter_names, receiver_of, within, words_in
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import add_class_attribute
from compat.tools.registry import Phase, fixer

_DONE = "stages_set_up"
_ADVICE = "Lightning 2 runs `setup` again, and so splits anew. Seed the split, or skip it if done"


@fixer(Phase.REVIEW)
def rewrite(job: Job) -> None:
    project, classes = job.project, job.project.with_role(Role.DATAMODULE)
    callers: dict[Class, ast.Call] = {}
    for call in project.calls("setup") if job.release.datamodule_hooks_run_once != "never" else ():
        if isinstance(call.func, ast.Attribute) and project.class_of(call) not in classes:
            is_known, owner = project.meaning(call.func.value) is not None, project.instance_of(call.func.value)
            candidates = [each for each in classes if each is owner or not is_known]
            callers |= {found[0]: call for each in candidates if (found := each.method("setup")) and _draws(each)}
    for cls, call in callers.items():
        with job.attempt(codes.FIT_ARGUMENT, call):
            _skip_if_done(job, cls)


def _draws(cls: Class) -> bool:
    functions = list(cls.reached_from("setup"))
    words = {
        word for each in functions for word in (*words_in(each), *(key.arg or "" for key in within(each, ast.keyword)))
    }
    draws = any(word.startswith("rand") or word in ("train_test_split", "permutation", "sample") for word in words)
    return draws and not words & {"generator", "random_state", "seed", "manual_seed"}


def _skip_if_done(job: Job, cls: Class) -> None:
    hook = only_definition(cls, "setup")
    if len(parameter_names(hook)) > 1 or cls.shadows(_DONE):
        raise CannotRewrite(_ADVICE)
    stage = next(iter(parameter_names(hook)), None)  # without one, it sets up every stage
    is_done = f"{stage} in self.{_DONE} or " * bool(stage) + f"None in self.{_DONE}"
    add_class_attribute(job, cls, f"{_DONE} = ()")
    job.edit.prepend(
        hook,
        f"if {is_done}:\n    return  # a second run would split the data anew",
        f"self.{_DONE} += ({stage},)",
    )


@fixer()
def keep_bare_calls(job: Job) -> None:
    """By now each hook takes `stage`, which a script's own `data.setup()` does not pass."""
    project = job.project
    classes = [*project.modules, *project.with_role(Role.DATAMODULE)]
    for cls, hook in project.methods("setup", "teardown", of=classes):
        bare = [call for call in project.calls(hook.name) if isinstance(call.func, ast.Attribute)]
        owners = [project.instance_of(receiver_of(call)) for call in bare if not (call.args or call.keywords)]
        is_called = any(not owner or owner in cls.family for owner in owners)
        if is_called and len(parameter_names(hook)) == 1 and not hook.args.defaults:
            with job.attempt(codes.HOOK_SIGNATURE, hook):
                stage = hook.args.args[-1]
                kind = f": {job.edit.code(stage.annotation)} = " if stage.annotation else "="
                job.edit.set_parameters(hook, f"self, {stage.arg}{kind}None")
