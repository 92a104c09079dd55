"""Lightning 2 takes back the random numbers that the sanity check drew, which shifts those of a seeded training.

That matters only where the run could otherwise be repeated: torch itself now shuffles and drops out differently.
"""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.analysis.facts.hooks import trained_roots
from compat.tools.analysis.facts.trainers import trainers_of
from compat.tools.analysis.syntax import last_name, literal, within
from compat.tools.constructs import hook_timing, train_mode
from compat.tools.editing.job import Job
from compat.tools.emit.hooks import extend_hook
from compat.tools.registry import Phase, fixer

_KEEP = "if self.trainer.sanity_checking:\n    self.after_sanity_check = torch.get_rng_state()"
_LOADERS_DRAW = "torch.empty((), dtype=torch.int64).random_()  # the training loader's own draw"
_RESTORE = f"""if hasattr(self, "after_sanity_check"):  # Lightning 2 has rewound the generator
    torch.set_rng_state(vars(self).pop("after_sanity_check"))
    {_LOADERS_DRAW}"""
_DIFFERENCE = "Training draws other random numbers from the seed, since Lightning 2 takes back the sanity check's."
_RESEED = "reset_seed()  # training has always started from the seed here"


@fixer(Phase.LOOP, after=[hook_timing.rewrite, train_mode.rewrite])
def rewrite(job: Job) -> None:
    project = job.project
    for call in project.calls("trunc_normal_")[:1] if project.calls("seed_everything", "manual_seed") else ():
        job.note(
            "Today's `trunc_normal_` draws in another way, so a seed gives other initial weights. They have the same "
            "distribution, so a run is like one with another seed.",
            call,
        )
    shuffles = any(each.arg == "shuffle" and literal(each.value) is not False for each in project.nodes(ast.keyword))
    drops_out = any("dropout" in last_name(call).lower() for call in project.nodes(ast.Call))
    is_repeatable = project.calls("seed_everything", "manual_seed") and not (shuffles or drops_out)
    if job.release.sanity_random_state == "restored" or not is_repeatable:
        return
    for cls in trained_roots(project):
        calls = [call for each in cls.reached_from("training_step") for call in within(each, ast.Call)]
        draws = any(
            project.dotted(call.func).startswith(("torch.rand", "torch.normal", "torch.bernoulli")) for call in calls
        )
        is_checked = any(each.value("num_sanity_val_steps") for each in trainers_of(project, cls))
        if draws and is_checked and cls.definitions("validation_step") and job.keeps_quirk(_DIFFERENCE, cls.node):
            with job.attempt(codes.HOOK_SIGNATURE, cls.methods["training_step"]):
                job.edit.module_name("torch", cls.node)
                if job.release.sanity_random_state == "reseeded" and project.calls("seed_everything"):
                    job.edit.add_import("from lightning.fabric.utilities.seed import reset_seed", cls.node)
                    extend_hook(job, cls, "on_train_start", _RESEED, _LOADERS_DRAW)
                else:
                    extend_hook(job, cls, "on_validation_end", _KEEP)
                    extend_hook(job, cls, "on_train_start", _RESTORE)
