"""A Trainer that was given no data took the module's own `datamodule`. Lightning 2 has to be handed it."""

from __future__ import annotations

from compat.diagnostics import codes
from compat.tools.analysis import Class, Role
from compat.tools.analysis.facts.trainers import EVALUATIONS, run_arguments, trainer_calls
from compat.tools.analysis.kinds import has_role
from compat.tools.analysis.syntax import CannotRewrite, is_plain, is_set, last_name, same, spreads
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_DATA = frozenset({"train_dataloaders", "val_dataloaders", "dataloaders", "datamodule"})


@fixer(Phase.SPELL_OUT)
def rewrite(job: Job) -> None:
    project = job.project
    stores = list(filter(is_set, project.attributes("datamodule"))) if job.release.has_data_modules else []
    for run in trainer_calls(project, "fit", *EVALUATIONS) if stores else ():
        given = run_arguments(run)
        if (model := given.get("model")) is None or spreads(run) or not _DATA.isdisjoint(given):
            continue
        kind = project.instance_of(model)
        classes = [kind] if isinstance(kind, Class) else project.modules
        loader = f"{last_name(run).replace('fit', 'train').replace('validate', 'val')}_dataloader"
        holders = [cls for cls in classes if _holds_data_module(job, cls, loader)]
        is_assigned_here = any(same(each.value, model) for each in stores)
        if holders or is_assigned_here:
            with job.attempt(codes.FIT_ARGUMENT, run):
                if not is_plain(model):
                    raise CannotRewrite(
                        "Lightning 2 does not look at the module's `datamodule`. Pass it to this call, as in "
                        "datamodule=model.datamodule"
                    )
                code = job.edit.code(model)
                is_sure = is_assigned_here or holders == classes
                data = f"{code}.datamodule" if is_sure else f'getattr({code}, "datamodule", None)'
                job.edit.arguments(run, {}, [f"datamodule={data}"])


def _holds_data_module(job: Job, cls: Class, loader: str) -> bool:
    values = [value for value, _ in cls.assignments("datamodule")]
    is_known = any(value is not None and has_role(job.project, value, Role.DATAMODULE) for value in values)
    return is_known or (bool(values) and not cls.definitions(loader))
