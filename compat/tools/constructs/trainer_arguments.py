"""The Trainer's arguments, and those of its defaults that Lightning 2 has changed."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.tools.analysis import Project, RawFinding, lightning2
from compat.tools.analysis.facts.calls import constructions, find_removed_arguments, gone_arguments
from compat.tools.analysis.facts.configs import configured_arguments
from compat.tools.analysis.facts.flags import own_flags
from compat.tools.analysis.facts.trainers import RENAMED, trainers_in
from compat.tools.analysis.syntax import last_name, quoted, spreads, within
from compat.tools.editing.job import Job
from compat.tools.emit.folding import fold, needs_translator
from compat.tools.emit.trainer_call import TrainerCall
from compat.tools.registry import REMEDIES, Phase, as_code, finder, fixer

REMEDIES[codes.TRAINER_ARGUMENT] |= {
    **as_code({old: new for old, new in RENAMED.items() if old not in ("num_tpu_cores", "print_weights_summary")}),
    "gpus": '`accelerator="gpu", devices=...`',
    "tpu_cores num_tpu_cores": '`accelerator="tpu", devices=...`',
    "ipus": "the strategy of the package lightning-graphcore",
    "num_processes": '`accelerator="cpu", devices=...`',
    "auto_select_gpus": "`devices=find_usable_cuda_devices(n)`",
    "distributed_backend accelerator": (
        '`strategy`, where the old "ddp" is "ddp_find_unused_parameters_true" and there is no "dp", "ddp2" or "horovod"'
    ),
    "strategy": '"ddp", or "fsdp" in place of sharding; `None` is now "auto"',
    "plugins": "`strategy=DDPStrategy(...)`, or the strategy's name",
    "devices": '`devices="auto"`',
    "cluster_environment": "`plugins=[...]`",
    "cluster": "`plugins=[SLURMEnvironment(auto_requeue=True)]`",
    "current_gpu_name": "nothing: it had no effect",
    "use_amp amp_level amp_backend precision": '`precision="16-mixed"`, without Apex',
    "accumulate_grad_batches": (
        "a number, or `callbacks=[GradientAccumulationScheduler(...)]`, whose epochs count from 0; up to 0.7 they"
        " counted from 1"
    ),
    "truncated_bptt_steps": "a loop in the step, as in LC106",
    "automatic_optimization prepare_data_per_node": "the module's attributes of those names",
    "enable_pl_optimizer": "nothing: `self.optimizers(use_pl_optimizer=False)` gives the plain ones",
    "multiple_trainloader_mode": "`CombinedLoader(loaders, mode=...)`",
    "move_metrics_to_cpu": "`.cpu()` on what you keep",
    "stochastic_weight_avg": "`callbacks=[StochasticWeightAveraging(swa_lrs=...)]`",
    "reload_dataloaders_every_epoch": "`reload_dataloaders_every_n_epochs=1`",
    "checkpoint_callback": "`callbacks=[ModelCheckpoint(...)]`, or `enable_checkpointing=False`",
    "early_stop_callback": '`callbacks=[EarlyStopping("val_loss")]`',
    "resume_from_checkpoint": "`trainer.fit(model, ckpt_path=...)`",
    "weights_save_path": "`ModelCheckpoint(dirpath=...)`",
    "experiment": "`logger`",
    "log_save_interval flush_logs_every_n_steps": (
        "the logger's own option, such as `CSVLogger(flush_logs_every_n_steps=...)`"
    ),
    "log_gpu_memory": "`callbacks=[DeviceStatsMonitor()]`",
    "track_grad_norm": "`self.log_dict(pl.utilities.grad_norm(self, 2))` in `on_before_optimizer_step`",
    "terminate_on_nan print_nan_grads": "`detect_anomaly=True`, or a check of your own in `on_after_backward`",
    "progress_bar_refresh_rate process_position progress_bar_callback": (
        "`callbacks=[TQDMProgressBar(refresh_rate=..., process_position=...)]`"
    ),
    "weights_summary print_weights_summary": (
        '`enable_model_summary`, or `callbacks=[ModelSummary(max_depth=-1)]` for "full"'
    ),
    "profiler": '`profiler="simple"`',
    "max_steps": "`max_steps=-1`",
    "auto_lr_find": "`Tuner(trainer).lr_find(model)`",
    "auto_scale_batch_size": "`Tuner(trainer).scale_batch_size(model)`",
}
GONE = gone_arguments("Trainer")
_SHARDED = ("ddp_sharded", "ddp_sharded_spawn", "ddp_fully_sharded", "fsdp_native")
_GONE_STRATEGIES = ("dp", "ddp2", "ddp_cpu", "horovod", "bagua", "colossalai", "tpu_spawn", *_SHARDED)
_GONE_VALUES: dict[str, tuple[object, ...]] = {
    "accelerator": (None, "ddp", "ddp_spawn", "ipu", "hpu", *_GONE_STRATEGIES),
    "strategy": (None, *_GONE_STRATEGIES),
    "plugins": (*_SHARDED, "deepspeed", *(f"deepspeed_stage_{each}" for each in (1, 2, "2_offload", 3, "3_offload"))),
    "devices": (None,),
    "max_steps": (None,),
    "accumulate_grad_batches": (None,),
    "profiler": (True,),
}


@finder
def find(project: Project) -> Iterator[RawFinding]:
    rule = codes.TRAINER_ARGUMENT
    yield from find_removed_arguments(project, rule, "Trainer", GONE)
    for item in configured_arguments(project, "Trainer"):
        if item.value and item.value in _GONE_VALUES.get(item.key, ()):
            yield RawFinding(rule, item, item.key, rule.finding.format(f"`{item.key}: {item.value}`"), fixable=False)
    for made in constructions(project, "Trainer"):
        for key, value, place in made.named.values():
            if key not in GONE and key not in lightning2.KEYWORDS["Trainer"]:
                yield RawFinding(rule, place, key, rule.finding.format(f"`{key}`"), fixable=False)
            elif written := _gone_value(key, value):
                yield RawFinding(rule, place, key, rule.finding.format(f"`{key}={written}`"))
        yield from _find_flags(project, made.call)


def _gone_value(key: str, value: ast.expr) -> str:
    """As a message shows it. Empty for a value that Lightning 2 takes."""
    if isinstance(value, ast.Constant) and value.value in _GONE_VALUES.get(key, ()):
        return quoted(value.value)
    if key == "plugins":
        names = map(last_name, within(value, ast.Call))
        return next((f"{x}(...)" for x in names if x.startswith(("DDP", "DeepSpeedPlugin", "DeepSpeedStrategy"))), "")
    return "{...}" * (key == "accumulate_grad_batches" and isinstance(value, ast.Dict | ast.DictComp))


def _find_flags(project: Project, call: ast.Call) -> Iterator[RawFinding]:
    """In `Trainer(**vars(args))`, this file's flags are the arguments."""
    for keyword in call.keywords:
        if keyword.arg is None and last_name(keyword.value) in ("vars", "__dict__"):
            for flag in own_flags(project):
                if flag.name in GONE and project.source_of(flag.call) is project.source_of(call):
                    message = f"Lightning 2's Trainer does not take `{flag.name}`, which is one of this file's flags"
                    yield RawFinding(codes.TRAINER_ARGUMENT, keyword, flag.name, message, fixable=False)


@fixer(Phase.TRAINER)
def rewrite(job: Job) -> None:
    translated = [each for each in trainers_in(job.project) if needs_translator(each)]
    for trainer in trainers_in(job.project):
        if trainer not in translated and (trainer.spread or not spreads(trainer.call)):
            with job.attempt(codes.TRAINER_ARGUMENT, trainer.call):
                TrainerCall(job, trainer).rewrite()
    if translated:
        fold(job, translated)
