"""Code that Lightning 2 accepts, or refuses only as it runs, and that no rewrite keeps the same."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.tools.check.detectors.names import is_gone, is_old_name
from compat.tools.classes import OLD_PACKAGE, Role
from compat.tools.migrate.facts.hooks import in_family, reached_from
from compat.tools.migrate.facts.optimizers import has_several_optimizers, is_manual, scheduler_intervals
from compat.tools.migrate.facts.shapes import final_returns
from compat.tools.migrate.facts.trainers import trainers_in
from compat.tools.migrate.job import Job
from compat.tools.migrate.rules.imports import respelled_string
from compat.tools.migrate.syntax import calls_in, is_nothing, last_name, literal, returns_of, text_of, within, words_in
from compat.tools.sources import Source

_OPEN_TO_HEIRS = ("Callback", "LightningModule", "LightningDataModule", "BasePredictionWriter", "Checkpoint")
_BARS = ("ProgressBar", "TQDMProgressBar", "RichProgressBar")
_GONE_FROM_BARS = frozenset({"main_progress_bar", "main_progress_bar_id", "train_batch_idx", "val_batch_idx"})
# They import the old package themselves, and their classes do not mix with those of lightning.pytorch.
_BUILT_ON_THE_OLD = ("pl_bolts", "flash", "lightning_transformers")


def rewrite(job: Job) -> None:
    in_the_loop = _endings, _skipped_batches, _optimizers, _estimates, _loaders
    for find in *in_the_loop, _data_modules, _heirs, _summaries, _other_packages, _package_names:
        find(job)


def _endings(job: Job) -> None:
    for node in job.project.nodes(ast.Raise):
        cls = job.project.class_of(node)
        if last_name(node.exc) == "KeyboardInterrupt" and cls and cls.role:
            job.doubt(codes.REMOVED_HOOK, node, "Lightning 2 ends the script here. Set trainer.should_stop instead")
    for _, hook in job.project.methods("on_batch_start", "on_train_batch_start"):
        for each in returns_of(hook):
            if literal(each.value) == -1:
                job.doubt(
                    codes.REMOVED_HOOK, each, "Lightning 2 counts steps, validates and schedules otherwise after -1"
                )


def _skipped_batches(job: Job) -> None:
    if job.release.zeroes_before_backward:
        return
    for cls, step in job.project.methods("training_step"):
        for each in final_returns(job.project, step):
            if is_nothing(each.value) and not is_manual(job.project, cls):
                job.doubt(
                    codes.HOOK_SIGNATURE,
                    each,
                    "After None, Lightning 2 steps the optimizer with no gradients. Check that",
                )
    for _, hook in job.project.methods(*job.release.module_hooks.keys() & {"on_before_zero_grad"}):
        job.doubt(
            codes.HOOK_SIGNATURE,
            hook,
            "This ran after the optimizer's step, and now runs before it. Move it to on_train_batch_end",
        )


def _optimizers(job: Job) -> None:
    for cls, hook in job.project.methods("configure_optimizers"):
        if job.release.optimizers_share_step and has_several_optimizers(job.project, cls):
            job.doubt(
                codes.OPTIMIZER_IDX,
                hook,
                "One backward pass served all optimizers. Step them under manual optimization",
            )
        if job.release.schedulers_step_first and scheduler_intervals(job.project, cls):
            job.doubt(
                codes.HOOK_SIGNATURE,
                hook,
                "Schedulers were stepped ahead of each epoch. Step them once more at the start",
            )
        for function in reached_from(cls, "configure_optimizers"):
            for call in within(function, ast.Call):
                if last_name(call) == "LBFGS" and not job.release.zeroes_before_backward:
                    job.doubt(
                        codes.HOOK_SIGNATURE,
                        call,
                        "Lightning 2 zeroes gradients in LBFGS's closure, so it takes other steps",
                    )
    for cls, step in job.project.methods("training_step"):
        is_whole = not cls.descendants() and all(base.startswith(OLD_PACKAGE) for base in cls.foreign_bases())
        if is_whole and not in_family(cls, "configure_optimizers"):
            job.doubt(codes.HOOK_SIGNATURE, step, "Lightning 2 has no default optimizer. Define configure_optimizers")


def _estimates(job: Job) -> None:
    counts_steps = any(
        each.may_set("max_steps") and each.value("max_epochs") in (None, -1) for each in trainers_in(job.project)
    )
    for node in job.project.nodes(ast.Attribute) if counts_steps and job.release.estimates_one_epoch else ():
        if node.attr == "estimated_stepping_batches":
            message = "Without max_epochs this was at most one epoch's steps. Now it is max_steps. Check the schedule"
            job.doubt(codes.TRAINER_ARGUMENT, node, message)


def _loaders(job: Job) -> None:
    streams = any(last_name(base) == "IterableDataset" for cls in job.project.classes for base in cls.node.bases)
    for trainer in trainers_in(job.project) if streams and not job.release.limits_loaders_without_length else ():
        if trainer.sets("limit_train_batches"):
            message = "This release trained on all of an IterableDataset, whatever the limit. Lightning 2 obeys it"
            job.doubt(codes.TRAINER_ARGUMENT, trainer.call, message)
    skips_last_window = job.release.steps_on_leftover_batches and job.release.stream_end != "closes_window"
    for trainer in trainers_in(job.project) if streams and skips_last_window else ():
        if trainer.sets("accumulate_grad_batches"):
            message = "The batches left over at the end of an IterableDataset got no step of their own. Now they do"
            job.doubt(codes.TRAINER_ARGUMENT, trainer.call, message)
    owners = [*job.project.modules, *job.project.with_role(Role.DATAMODULE)]
    for cls, hook in job.project.methods("val_dataloader", of=owners):
        returns = returns_of(hook)
        is_none = any(is_nothing(each.value) for each in returns) or not (returns or any(within(hook, ast.Raise)))
        if is_none and (cls.role is Role.DATAMODULE or in_family(cls, "validation_step")) and not cls.descendants():
            job.doubt(codes.DATA_LOADER, hook, "Lightning 2 refuses None for a loader. Return [] to skip validation")


def _data_modules(job: Job) -> None:
    project, classes = job.project, job.project.with_role(Role.DATAMODULE)
    for cls, constructor in project.methods("__init__", of=classes):
        for call in calls_in(constructor, "__init__") if cls.lightning_base in cls.bases else ():
            if any(each.arg for each in call.keywords) or any(
                not isinstance(each, ast.Starred) and last_name(each) != "self" for each in call.args
            ):
                job.doubt(
                    codes.MODULE_ATTRIBUTE,
                    call,
                    "Lightning 2's LightningDataModule takes no arguments. Set them as attributes",
                )
    for node in project.attributes("has_prepared_data", "has_setup_fit", "has_setup_test") if classes else ():
        job.doubt(
            codes.MODULE_ATTRIBUTE, node, f"Lightning 2's LightningDataModule has no `{node.attr}`. Keep track yourself"
        )


def _heirs(job: Job) -> None:
    for cls in job.project.classes:
        base = cls.lightning_base.rpartition(".")[2]
        is_direct = cls.lightning_base in cls.bases and cls.lightning_base.startswith(OLD_PACKAGE)
        is_same_bar = job.release.bar_has_get_metrics and base in _BARS and not words_in(cls.node) & _GONE_FROM_BARS
        if is_direct and cls.role not in (None, Role.LOGGER) and base not in _OPEN_TO_HEIRS and not is_same_bar:
            rule = codes.TRAINER_ARGUMENT if cls.role is Role.TRAINER else codes.CALLBACK_ARGUMENT
            job.doubt(
                rule, cls.node, f"Lightning 2's {base} has other defaults and methods. Port this class, and its calls"
            )
    for node in (*job.project.nodes(ast.Attribute), *job.project.nodes(ast.Name)):
        parent = job.project.parent(node)
        is_passed = (
            isinstance(parent, ast.Call)
            and node in parent.args
            and last_name(parent) not in ("isinstance", "issubclass")
        )
        if is_passed and (name := job.project.lightning_name(node)) in ("Trainer", "ModelCheckpoint", "EarlyStopping"):
            job.doubt(
                codes.TRAINER_ARGUMENT, node, f"The arguments that this {name} gets cannot be told. Call it directly"
            )


def _summaries(job: Job) -> None:
    if not job.release.summary_chains_layers or all(
        each.value("weights_summary") is None for each in trainers_in(job.project)
    ):
        return
    if any(node.attr.startswith("BatchNorm") for node in job.project.nodes(ast.Attribute)):
        for node in job.project.attributes("example_input_array"):
            if isinstance(node.ctx, ast.Store):
                job.doubt(
                    codes.MODULE_ATTRIBUTE,
                    node,
                    "The old summary let batch norm learn from this example; Lightning 2 does not",
                )


def _imports_in(job: Job, source: Source | None = None) -> list[ast.Import | ast.ImportFrom]:
    return [*job.project.nodes(ast.Import, source), *job.project.nodes(ast.ImportFrom, source)]


def _other_packages(job: Job) -> None:
    for statement in _imports_in(job):
        names = [getattr(statement, "module", None) or alias.name for alias in statement.names]
        for top in {name.partition(".")[0] for name in names}.intersection(_BUILT_ON_THE_OLD):
            if not getattr(statement, "level", 0) and not any(top in each.path.parts for each in job.project.sources):
                message = f"`{top}` needs an old pytorch_lightning. Copy what you use from it, and migrate that too"
                job.doubt(codes.OLD_PACKAGE, statement, message)
    for call in job.project.lightning_calls("LightningCLI"):
        message = "The Trainer's settings come from flags and files here. Port those, and set `accelerator`"
        job.doubt(codes.TRAINER_ARGUMENT, call, message)


def _package_names(job: Job) -> None:
    for node in job.project.nodes(ast.Constant):
        text = text_of(node) or ""
        is_named = text.startswith(f"{OLD_PACKAGE}.") and text.replace(".", "").isidentifier()
        is_found_by_check = is_old_name(text) and is_gone(text)
        if is_named and not is_found_by_check and not respelled_string(job, node):
            job.doubt(
                codes.OLD_PACKAGE, node, "This names a part of the old package. Name its successor in lightning.pytorch"
            )
    for version in job.project.attributes("__version__"):
        is_tested = any(isinstance(each, ast.Compare) for each in job.project.ancestors(version))
        if is_tested and job.project.lightning_name(version):
            job.doubt(
                codes.OLD_PACKAGE,
                version,
                "This test of the version will go the other way. Keep the branch that you need",
            )
    for source in job.project.sources:
        if (source.path.parent / "lightning.py").exists() or (source.path.parent / "lightning/__init__.py").exists():
            is_script = not (source.path.parent / "__init__.py").exists()
            for statement in _imports_in(job, source):
                if is_script and OLD_PACKAGE in ast.unparse(statement):
                    message = "The project's own `lightning` would hide Lightning 2. Rename it"
                    job.doubt(codes.OLD_PACKAGE, statement, message)
