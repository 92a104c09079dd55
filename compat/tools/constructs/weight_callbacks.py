"""The callbacks that change the weights themselves: averaging and pruning."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis import Project
from compat.tools.analysis.syntax import CannotRewrite, arguments_of, is_nothing, spreads
from compat.tools.editing.helpers import stock
from compat.tools.editing.job import Job
from compat.tools.registry import fixer

_LOTTERY = "use_lottery_ticket_hypothesis"
_NO_STEPS = "The extra epoch for batch norm no longer moves the averaged weights with stale gradients."
# They bring models whose layers the project does not show.
_MODEL_LIBRARIES = ("torchvision", "timm", "segmentation_models_pytorch", "efficientnet_pytorch")


@fixer()
def rewrite(job: Job) -> None:
    for call in job.project.lightning_calls("StochasticWeightAveraging"):
        with job.attempt(codes.CALLBACK_ARGUMENT, call):
            _averaging(job, call)
    for call in job.project.lightning_calls("ModelPruning"):
        with job.attempt(codes.CALLBACK_ARGUMENT, call):
            _pruning(job, call)


def _may_have_batch_norm(project: Project) -> bool:
    is_imported = any(name.startswith(_MODEL_LIBRARIES) for name in project.imports)
    return is_imported or any("BatchNorm" in source.text for source in project.sources)


def _averaging(job: Job, call: ast.Call) -> None:
    release, names = job.release, job.release.signatures["StochasticWeightAveraging"].names
    given, has_batch_norm = arguments_of(call, names), _may_have_batch_norm(job.project)
    if has_batch_norm and (release.swa_zeroes_batch_norm_momentum or release.swa_steps_in_batch_norm_epoch):
        did = "took one more optimizer step" if release.swa_steps_in_batch_norm_epoch else "left its statistics reset"
        raise CannotRewrite(
            f"With batch norm, Lightning {release.version} {did} after it had averaged the weights. "
            "Lightning 2 does not, so results differ. To accept that, pass `swa_lrs` and use --force-switch"
        )
    changes = {value: [f"{name}={job.edit.code(value)}"] for name, value in given.items() if value in call.args}
    if "avg_fn" in given and not release.swa_uses_given_avg_fn:
        changes[given["avg_fn"]] = []
    rates = given.get("swa_lrs")
    has_one_rate = release.swa_has_one_rate and not isinstance(job.project.constant(rates), float)
    if has_batch_norm or has_one_rate or (is_nothing(rates) and names[0] != "swa_lrs"):
        job.edit.replace(call.func, job.edit.helper("LegacyWeightAveraging", stock("weight_averaging"), call))
    steps = has_batch_norm and release.lists_accumulation_scheduler and job.keeps_quirk(_NO_STEPS, call)
    job.edit.arguments(call, changes, ["one_rate=True"] * has_one_rate + ["keeps_stepping=True"] * steps)


def _pruning(job: Job, call: ast.Call) -> None:
    """The old releases wrote the first weights into a tensor that the next forward pass computed anew."""
    given = arguments_of(call).get(_LOTTERY)
    if job.project.constant(given, True) is False:
        return
    if spreads(call) or len(call.args) > 1:
        raise CannotRewrite(
            f"Lightning 2 resets the weights after each pruning, and Lightning {job.release.version} did not. "
            f"Pass {_LOTTERY}=False"
        )
    if job.keeps_quirk(
        "Each pruning now resets the remaining weights to their initial values. Before, they kept their trained "
        "values.",
        call,
    ):
        job.edit.arguments(call, {} if given is None else {given: []}, [f"{_LOTTERY}=False"])
        job.note(f"`{_LOTTERY}` had no effect in Lightning {job.release.version}, so it is turned off.", call)
