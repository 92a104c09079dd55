"""Attributes of Lightning's objects that are gone, or can no longer be set."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from compat.diagnostics import codes
from compat.releases.signatures import arguments_of_any_release
from compat.tools.check import modern
from compat.tools.check.findings import Sighting
from compat.tools.check.project import Kind, Project, base_name, role
from compat.tools.classes import Role
from compat.tools.sources import Source


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


ARGPARSE_HELPERS = _names("""add_argparse_args from_argparse_args parse_argparser default_attributes
    get_init_arguments_and_types get_deprecated_arg_names match_env_arguments""")
_PROCESSING = _names("process_output process_dict_result reduce_distributed_output")
TRAINER_STATE = _names("""use_dp use_ddp use_ddp2 use_horovod use_tpu on_tpu on_gpu single_gpu use_single_gpu
    data_parallel num_gpus root_gpu root_device data_parallel_device_ids proc_rank use_native_amp batch_idx batch_nb
    total_batch_idx total_batch_nb total_batches split_idx hiddens avg_loss running_loss lr_schedulers
    optimizer_frequencies
    progress_bar_dict training_tqdm_dict tng_tqdm_dic tqdm_metrics main_progress_bar val_progress_bar test_progress_bar
    nb_training_batches nb_tng_batches nb_val_batches nb_test_batches running_sanity_check disable_validation
    get_train_dataloader get_val_dataloaders get_test_dataloaders tested_ckpt_path slurm_job_id is_slurm_managing_tasks
    tuner accelerator_backend train_loop evaluation_loop logger_connector checkpoint_connector
    training_type_plugin accelerator_connector data_connector callback_connector optimizer_connector slurm_connector
    predicted_ckpt_path validated_ckpt_path lightning_optimizers accumulation_scheduler tuning on_cpu verbose_evaluate
    prediction_writer_callbacks should_rank_save_checkpoint devices""")
_BAR = _names("""main_progress_bar train_batch_idx val_batch_idx test_batch_idx predict_batch_idx total_test_batches
    total_predict_batches total_batches_current_epoch""")
_TRAINER_ARGUMENTS = arguments_of_any_release("Trainer")
GONE = {
    "Trainer": (TRAINER_STATE | _TRAINER_ARGUMENTS | modern.GONE_TRAINER_METHODS) - modern.ATTRIBUTES["Trainer"],
    "LightningModule": _names("""use_dp use_ddp use_ddp2 use_tpu use_amp precision experiment exp_save_path datamodule
        summarize grad_norm get_progress_bar_dict get_tqdm_dict write_prediction write_prediction_dict
        manual_optimizer_step model_size log_grad_norm running_stage loaded_optimizer_states_dict"""),
    "LightningDataModule": _names("""dims size train_transforms val_transforms test_transforms has_prepared_data
        has_setup_fit has_setup_test has_setup_validate has_setup_predict"""),
    "ModelCheckpoint": _names(
        "best kth_best_model filepath period prefix save_function _save_model _del_model save_checkpoint"
    ),
    **dict.fromkeys(("ProgressBar", "ProgressBarBase", "TQDMProgressBar"), _BAR),
    "EarlyStopping": _names("best wait"),
    "Logger": _names("agg_and_log_metrics update_agg_funcs close"),
}
_OWNERS = {
    Role.TRAINER: ("Trainer", codes.TRAINER_ATTRIBUTE),
    Role.MODULE: ("LightningModule", codes.MODULE_ATTRIBUTE),
    Role.DATAMODULE: ("LightningDataModule", codes.MODULE_ATTRIBUTE),
    Role.CALLBACK: ("", codes.CALLBACK_ARGUMENT),
    Role.LOGGER: ("Logger", codes.LOGGER_ARGUMENT),
}
_WATCHED = ARGPARSE_HELPERS.union(_PROCESSING, *GONE.values())
_WATCHED_WHEN_SET = _WATCHED.union(*modern.READ_ONLY.values())


def detect(source: Source, project: Project) -> Iterator[Sighting]:
    for scope in project.index.scopes(source):
        for node in scope.nodes(ast.Attribute):
            is_set = isinstance(node.ctx, ast.Store)
            if node.attr not in (_WATCHED_WHEN_SET if is_set else _WATCHED):
                continue
            kind = project.class_of(node.value, scope)
            if node.attr in ARGPARSE_HELPERS:
                owner = kind or project.index.meaning(node.value, scope)
                is_own = isinstance(owner, Kind) and project.declares(owner, node.attr)
                if role(owner) in (Role.TRAINER, Role.DATAMODULE) and not is_own:
                    yield Sighting(codes.ARGPARSE, node, node.attr)
            elif kind is not None and not project.declares(kind, node.attr):
                yield from _of_instance(node, kind, is_set, project)


def _of_instance(node: ast.Attribute, kind: Kind, is_set: bool, project: Project) -> Iterator[Sighting]:
    name, (owner, rule) = node.attr, _OWNERS[role(kind) or Role.CALLBACK]
    owner = owner or base_name(kind)
    if is_set and name in modern.READ_ONLY.get(owner, ()):
        if name == "hparams":
            yield Sighting(codes.HPARAMS, node, "self.hparams")
        else:
            yield Sighting(rule, node, name, f"Lightning 2's {owner} refuses an assignment to `{name}`", fixable=False)
    elif owner == "Trainer" and name in _PROCESSING:
        yield Sighting(codes.TRAINER_PROCESSING, node, name)
    elif name in GONE.get(owner, ()) and not project.assigns(kind, name):
        if not is_set:
            yield Sighting(rule, node, name, f"Lightning 2's {owner} has no `{name}`")
        elif owner == "Trainer":
            message = f"Lightning 2's Trainer ignores an assignment to `{name}`"
            yield Sighting(rule, node, name, message, silent=True, fixable=False, only_if_old=True)
