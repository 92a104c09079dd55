"""The Trainer's settings that have no effect to keep, and those whose effect Lightning 2 cannot have."""

from __future__ import annotations

import ast

from compat.tools.analysis import Project
from compat.tools.analysis.facts.trainers import trainer_attributes, training_loader_counts_calls
from compat.tools.analysis.syntax import called_in, is_set, literal, within

# They only chose how often, or by what means, something was reported or written.
_WITHOUT_EFFECT = (
    *("log_save_interval", "flush_logs_every_n_steps", "amp_level", "amp_backend", "log_gpu_memory", "cluster"),
    *("print_nan_grads", "current_gpu_name", "move_metrics_to_cpu", "enable_pl_optimizer", "auto_select_gpus"),
    "progress_bar_callback",
)
TUNED = {"auto_lr_find": "lr_find", "auto_scale_batch_size": "scale_batch_size"}
_ALWAYS = {
    "truncated_bptt_steps": "Lightning 2 does not split a batch in time. See `lightning-compat explain LC106`",
    "automatic_optimization": "Lightning 2 reads `automatic_optimization` from the module. Set it there",
    "ipus": "Lightning 2 has no accelerator for IPUs. Use the package lightning-graphcore",
    "stochastic_weight_avg": "Lightning 2 has no such switch. Add a StochasticWeightAveraging to `callbacks` instead",
    "experiment": "Lightning 2 takes no test-tube experiment. Pass a TensorBoardLogger or a CSVLogger as `logger`",
}
_GRADIENT_CALLS = ("enable_grad", "set_grad_enabled", "requires_grad_", "grad")


def without_effect(project: Project) -> tuple[str, ...]:
    """In this project. The tuner's switches waited for a call of `tune`."""
    is_tuned = "tune" in project.release.fit_stages or project.calls("tune")
    prepares = project.methods("prepare_data", of=project.classes)
    return (*_WITHOUT_EFFECT, *(() if is_tuned else TUNED), *["prepare_data_per_node"] * (not prepares))


def unsupported(project: Project) -> dict[str, str]:
    """For each setting that has to be off, why that is and what to do."""
    release, reasons = project.release, dict(_ALWAYS)
    for setting, method in TUNED.items():
        reasons[setting] = (
            "Lightning 2's Trainer does no such search, and its Tuner may find another value. Set the value that you "
            f"want and remove this argument, or call Tuner(trainer).{method}(model) after the switch"
        )
    reasons["prepare_data_per_node"] = (
        "Lightning 2 reads it from the class that has `prepare_data`. Set `self.prepare_data_per_node` there instead"
    )
    if release.batches_over_limit:
        reasons["limit_train_batches"] = reasons["overfit_batches"] = (
            f"Lightning {release.version} trained on one batch more than this fraction, and Lightning 2 does not. "
            "Remove it, and after the switch pass that count as limit_train_batches"
        )
    shares_loader = release.overfit_validates_on_training_data and not release.overfit_copies_unshuffled_loader
    if shares_loader and _loading_draws(project):
        reasons["overfit_batches"] = (
            f"Lightning {release.version} then validated on the training loader itself, which changed the random "
            "order or content of the next training batches. Use limit_train_batches and limit_val_batches instead"
        )
    if release.grad_norms_take_root:
        reasons["track_grad_norm"] = (
            f"Lightning {release.version} logged a root of each norm, after the gradients were zeroed. "
            "Remove this, and after the switch log grad_norm(self, 2) in on_before_optimizer_step"
        )
    if release.reloads_training == "after_hooks" and training_loader_counts_calls(project):  # it loaded ahead too
        reasons["reload_dataloaders_every_epoch"] = (
            "`train_dataloader` counts its calls, and Lightning 2 makes one call fewer. Use current_epoch there"
        )
    if any(map(is_set, trainer_attributes(project, "callbacks"))):
        by_callback = ["multiple_trainloader_mode", *["overfit_batches"] * (not release.overfit_unshuffles_own_loaders)]
        reasons |= dict.fromkeys(
            by_callback,
            "In Lightning 2 it takes a callback, which the assignment to `trainer.callbacks` would drop. "
            "Pass those callbacks to the Trainer instead",
        )
    idle = without_effect(project)
    return {setting: reason for setting, reason in reasons.items() if setting not in idle}


def _loading_draws(project: Project) -> bool:
    shuffles = any(each.arg == "shuffle" and literal(each.value) is not False for each in project.nodes(ast.keyword))
    getters = project.methods("__getitem__", of=project.classes)
    return shuffles or any("rand" in name.lower() for _, getter in getters for name in called_in(getter))


def needs_gradients_in_evaluation(project: Project) -> bool:
    """A metric's state counts too: once an evaluation has made it an inference tensor, training cannot add to it."""
    metrics = [cls for cls in project.classes if any(base.endswith(".Metric") for base in cls.foreign_bases())]
    adds_in_place = any(within(update, ast.AugAssign) for _, update in project.methods("update", of=metrics))
    return not project.release.evaluates_in_inference_mode and bool(adds_in_place or project.calls(*_GRADIENT_CALLS))
