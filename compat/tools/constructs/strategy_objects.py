"""The objects that a Trainer takes as its strategy or as plugins."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import lightning_path, parameters
from compat.tools.analysis.facts.trainers import trainers_in
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, spreads
from compat.tools.editing.job import Job
from compat.tools.emit.strategies import DDP_CLASSES, require_like_ddp
from compat.tools.registry import Phase, fixer

_THE_TRAINERS = ("num_nodes", "sync_batchnorm")
_VARIANTS = [f"DDP{kind}{end}" for kind in ("Spawn", "Sharded", "SpawnSharded") for end in ("Plugin", "Strategy")]
_OF_ENVIRONMENTS = ("master_address", "master_port", "creates_children")
# Lightning 2 passes these by keyword, whether or not an override takes them.
_NEW_KEYWORDS = {"save_checkpoint": "storage_options", "load_checkpoint": "weights_only"}


@fixer(Phase.SPELL_OUT)
def merge_variants(job: Job) -> None:
    """Lightning 2 has one class for DDP. Sharding changed where the optimizer's state is kept, and not the steps."""
    for call in job.project.lightning_calls(*_VARIANTS):
        name = job.project.lightning_name(call.func)
        with job.attempt(codes.TRAINER_ARGUMENT, call):
            for trainer in trainers_in(job.project) if "Sharded" in name else ():
                require_like_ddp(job, trainer, name)
            path = "plugins.DDPPlugin" if name.endswith("Plugin") else "strategies.DDPStrategy"
            job.edit.replace(call.func, job.edit.lightning_name(path, call))
            is_spawned = "Spawn" in name and "start_method" not in arguments_of(call)
            job.edit.arguments(call, {}, ['start_method="spawn"'] * is_spawned)


@fixer()
def rewrite(job: Job) -> None:
    """DDP allowed unused parameters by default, and took settings that are the Trainer's."""
    for call in job.project.lightning_calls(*DDP_CLASSES):
        with job.attempt(codes.TRAINER_ARGUMENT, call):
            if call.args:
                raise CannotRewrite("Lightning 2's DDPStrategy takes its arguments in another order. Pass them by name")
            dropped = {each.value: () for each in call.keywords if each.arg in _THE_TRAINERS}
            is_said = "find_unused_parameters" in arguments_of(call)
            spread = next((each.value for each in call.keywords if each.arg is None), None)
            if spread is not None and not is_said:
                job.edit.replace(spread, f'{{"find_unused_parameters": True, **{job.edit.operand(spread)}}}')
            job.edit.arguments(call, dropped, ["find_unused_parameters=True"] * (not (is_said or spreads(call))))


@fixer()
def take_new_keywords(job: Job) -> None:
    savers = [cls for cls in job.project.classes if any(base.endswith("CheckpointIO") for base in cls.foreign_bases())]
    for _, method in job.project.methods(*_NEW_KEYWORDS, of=savers):
        keyword, taken = _NEW_KEYWORDS[method.name], [*parameters(method), *method.args.kwonlyargs]
        if not method.args.kwarg and all(each.arg != keyword for each in taken):
            with job.attempt(codes.TRAINER_ARGUMENT, method):
                job.edit.set_parameters(method, f"{ast.unparse(method.args)}, {keyword}=None")


@fixer(Phase.REVIEW)
def review_environments(job: Job) -> None:
    for cls in job.project.classes:
        old = [name for name in _OF_ENVIRONMENTS if name in cls.methods]
        if old and any(base.endswith("Environment") and lightning_path(base) for base in cls.foreign_bases()):
            job.todo(
                codes.TRAINER_ARGUMENT,
                cls.methods[old[0]],
                f"Lightning 2 never calls `{old[0]}` of a cluster environment. It reads the properties main_address, "
                "main_port and creates_processes_externally, and calls `detect`. Define those, and pass --force-switch",
            )
