"""What a script reaches through the Trainer's loops, connectors and strategy, which Lightning 2 has rebuilt."""

from __future__ import annotations

import ast

from compat.diagnostics import codes
from compat.releases.timeline import words
from compat.tools.analysis import Project, Role, lightning2
from compat.tools.analysis.facts.owners import is_trainer
from compat.tools.analysis.syntax import is_set, last_name, text_of
from compat.tools.constructs import attribute_rewrites
from compat.tools.editing.job import Job
from compat.tools.registry import Phase, fixer

_OF_ANY_LOOP = "restarting _restarting state_dict load_state_dict trainer _results reset teardown "
_OF_EVALUATION = words(
    _OF_ANY_LOOP + "batch_progress setup_data run skip verbose _combined_loader _data_source _has_run"
)
# By its path from the Trainer, the members that each part still has. A test holds that.
KEPT = {
    "": words("""_accelerator_connector _callback_connector _checkpoint_connector _data_connector _logger_connector
        _signal_connector _active_loop _default_root_dir _results"""),
    "accelerator": words("get_device_stats is_available auto_device_count parse_devices setup teardown"),
    "fit_loop": words(f"""{_OF_ANY_LOOP} epoch_loop epoch_progress batch_idx total_batch_idx max_epochs min_epochs
        max_steps min_steps done skip setup_data _combined_loader _data_source _data_fetcher _should_accumulate
        _skip_backward"""),
    "fit_loop.epoch_loop": words(f"""{_OF_ANY_LOOP} val_loop batch_progress scheduler_progress batch_idx total_batch_idx
        global_step max_steps min_steps done automatic_optimization manual_optimization update_lr_schedulers
        _batches_that_stepped _should_accumulate _accumulated_batches_reached _num_ready_batches_reached"""),
    "fit_loop.epoch_loop.val_loop": _OF_EVALUATION,
    "validate_loop": _OF_EVALUATION,
    "test_loop": _OF_EVALUATION,
    "_logger_connector": words("""callback_metrics logged_metrics progress_bar_metrics metrics log_metrics reset_metrics
        reset_results should_update_logs _callback_metrics _logged_metrics _progress_bar_metrics"""),
    "_checkpoint_connector": words("""dump_checkpoint hpc_save_path restore restore_callbacks restore_model
        restore_loops restore_training_state resume_start resume_end _loaded_checkpoint _ckpt_path"""),
    "_data_connector": words("attach_data attach_dataloaders attach_datamodule prepare_data"),
    "_accelerator_connector": words("accelerator strategy precision_plugin cluster_environment is_distributed"),
    "strategy": words("""accelerator all_gather backward barrier batch_to_device block_backward_sync broadcast
        checkpoint_io cluster_environment connect distributed_sampler_kwargs global_rank is_distributed is_global_zero
        launcher lightning_module lightning_module_state_dict load_checkpoint load_model_state_dict local_rank
        lr_scheduler_configs model model_to_device node_rank num_nodes num_processes optimizer_state optimizers
        parallel_devices precision_plugin process_dataloader process_group_backend reduce reduce_boolean_decision
        remove_checkpoint restore_checkpoint_after_setup root_device save_checkpoint setup setup_environment
        setup_optimizers teardown world_size _lightning_optimizers _lightning_module"""),
}
_OF_DEEPSPEED = ("config", "deepspeed_engine", "zero_stage_3")  # only that strategy has them, then as now
_MOVED_LOOPS = {"manual_loop": "manual_optimization", "optimizer_loop": "automatic_optimization"}


def _path_of(project: Project, node: ast.expr) -> str | None:
    """`fit_loop.epoch_loop` for `trainer.fit_loop.epoch_loop`, and empty for the Trainer. None for anything else."""
    if last_name(node) == "trainer":
        return "" if is_trainer(project, node) else None
    if not isinstance(node, ast.Attribute) or not any(path.endswith(node.attr) for path in KEPT):
        return None
    above = _path_of(project, node.value)
    return None if above is None else f"{above}.{node.attr}".lstrip(".")


@fixer(Phase.SPELL_OUT)
def rewrite(job: Job) -> None:
    for node in job.project.attributes(*_MOVED_LOOPS):
        holder = node.value
        if isinstance(holder, ast.Attribute) and holder.attr == "batch_loop":
            with job.attempt(codes.TRAINER_ATTRIBUTE, node):
                job.edit.replace(node, f"{job.edit.code(holder.value)}.{_MOVED_LOOPS[node.attr]}")


@fixer(Phase.TRAINER, after=[attribute_rewrites.rewrite])
def review(job: Job) -> None:
    project = job.project
    attributes = project.nodes(ast.Attribute)
    tested = {text_of(call.args[1]) for call in project.calls("hasattr", "setattr") if len(call.args) > 1}
    own = {node.attr for node in attributes if is_set(node)} | lightning2.ATTRIBUTES["Trainer"]
    own |= {name for cls in project.with_role(Role.TRAINER) for name in cls.scope.bindings}
    for node in attributes:
        name, path = node.attr, _path_of(project, node.value)
        if path not in KEPT or name in (*KEPT[path], *tested) or name.startswith("__"):
            continue
        is_reported = not name.startswith("_") or lightning2.lacks_method(name)  # by the finder, if it is gone
        if (not path and (is_reported or name in own)) or (path == "strategy" and name in _OF_DEEPSPEED):
            continue
        message = (
            f"`{f'trainer.{path}'.rstrip('.')}.{name}` was a detail of the old Trainer, which Lightning 2 has rebuilt. "
            "Do this work in a hook or a callback, through the Trainer's public attributes"
        )
        job.todo(codes.TRAINER_ATTRIBUTE, node, message)
