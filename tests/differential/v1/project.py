"""The 1.x project that a combination stands for. It runs unchanged on a real release and through us."""

import pytorch_lightning as pl
import torch
from differential.v1.data import build_data_module, loaders_of
from differential.v1.logs import logging_callback
from differential.v1.module import build_module
from differential.v1.recording import Logger, Watcher, comparable, note_checkpoints, note_state, saved_files
from probe import at_least, note
from pytorch_lightning import callbacks

PASSED_ON = """track_grad_norm gradient_clip_val min_epochs min_steps val_check_interval check_val_every_n_epoch
fast_dev_run"""
RENAMED = {
    "train_limit": "limit_train_batches",
    "val_limit": "limit_val_batches",
    "test_limit": "limit_test_batches",
    "overfit": "overfit_batches",
    "sanity_steps": "num_sanity_val_steps",
}
STOPPING_OPTIONS = {
    "on_training": {"check_on_train_epoch_end": True},
    "on_validation": {"check_on_train_epoch_end": False},
    "threshold": {"stopping_threshold": 0.6},
    "not_finite": {"check_finite": False},
}


def monitor(chosen):
    name = chosen.get("monitor", "val_loss")
    is_logged_in_steps = name != "val_loss" or chosen.get("evaluation_epoch_end") not in ("alone", "returns")
    if name != "train_loss" and is_logged_in_steps and chosen.get("evaluation_loaders") == 2:
        name += "_epoch" * (name == "val_acc" and "validation_logs_steps" in chosen) + "/dataloader_idx_1"
    return {"monitor": name, "mode": "max"} if "acc" in name and "shuffle" in chosen else {"monitor": name}


def checkpoint_callback(chosen):
    kind = chosen["checkpoint"]
    options = {"save_last": True} if chosen.get("save_last") else {}
    if kind in ("best", "top_2", "named"):
        options.update(monitor(chosen), save_top_k=2 if kind == "top_2" else 1)
    elif kind != "latest":
        options["save_top_k"] = -1 if kind == "all" else 0
    if kind == "named":
        options["filename"] = "{epoch}-{step}-{val_loss:.2f}"
    if chosen.get("saves_every") == "third_step":
        options["every_n_train_steps"] = 3
    elif "saves_every" in chosen:
        options["every_n_epochs" if at_least("1.4.0") else "period"] = 2
    if "saves_on_epoch_end" in chosen:
        options["save_on_train_epoch_end"] = chosen["saves_on_epoch_end"]
    return callbacks.ModelCheckpoint(dirpath="saved", **options)


def build_callbacks(chosen):
    listed = [logging_callback(chosen["callback_logs"])] if "callback_logs" in chosen else []
    if chosen.get("checkpoint", "default") != "default":
        listed.append(checkpoint_callback(chosen))
    if "early_stopping" in chosen:
        options = {**monitor(chosen), **STOPPING_OPTIONS.get(chosen.get("stopping_option"), {})}
        patience, least = chosen["early_stopping"], chosen.get("min_delta", 0.0)
        listed.append(callbacks.EarlyStopping(patience=patience, min_delta=least, **options))
    if chosen.get("rate_logger") and chosen.get("logger") != "none":
        listed.append(callbacks.LearningRateMonitor(None if chosen["rate_logger"] is True else chosen["rate_logger"]))
    if chosen.get("accumulate_grad_batches") == "callback":
        listed.append(callbacks.GradientAccumulationScheduler({1: 2}))
    return listed + [Watcher()] * ("watches_hooks" in chosen)


def loop_options(chosen, more_epochs):
    options = {name: chosen[name] for name in PASSED_ON.split() if name in chosen}
    options.update({argument: chosen[name] for name, argument in RENAMED.items() if name in chosen})
    if "steps_alone" not in chosen or "max_steps" not in chosen:
        options["max_epochs"] = chosen.get("max_epochs", 3) + more_epochs
    if "max_steps" in chosen:
        options["max_steps"] = chosen["max_steps"] + 3 * more_epochs
    if "validates_across_epochs" in chosen:
        options.update(check_val_every_n_epoch=None, val_check_interval=chosen["validates_across_epochs"])
    count = chosen.get("accumulate_grad_batches", "callback")
    if count != "callback":
        options["accumulate_grad_batches"] = {0: 2, 2: 3} if count == "schedule" else count
    if chosen.get("precision_64"):
        options["precision"] = 64
    if chosen.get("clips_by_value"):
        options["gradient_clip_algorithm"] = "value"
    if "manual" in chosen and not at_least("1.2.0"):
        options["automatic_optimization"] = False
    if "truncated_bptt_steps" in chosen and not at_least("1.4.2"):
        options["truncated_bptt_steps"] = chosen["truncated_bptt_steps"]
    if chosen.get("shortest_loader_ends"):
        options["multiple_trainloader_mode"] = "min_size"
    if "reloads" in chosen:
        period = {"reload_dataloaders_every_n_epochs": chosen["reloads"]}
        options.update(period if at_least("1.4.0") else {"reload_dataloaders_every_epoch": True})
    return options


def build_trainer(chosen, more_epochs=0, **given):
    options = {**loop_options(chosen, more_epochs), **given}
    options["enable_checkpointing" if at_least("1.5.0") else "checkpoint_callback"] = "checkpoint" in chosen
    if not chosen.get("progress_bar"):
        options.update({"enable_progress_bar": False} if at_least("1.5.0") else {"progress_bar_refresh_rate": 0})
    logger = chosen["logger"] == "default" if "logger" in chosen else Logger()
    rows = chosen.get("row_interval", 1)
    return pl.Trainer(logger=logger, log_every_n_steps=rows, callbacks=build_callbacks(chosen), **options)


class Project:
    def __init__(self, chosen):
        self.chosen = chosen
        self.trainer, self.module = build_trainer(chosen), build_module(chosen)
        self.data = self._new_data()

    def _new_data(self):
        return {"datamodule": build_data_module(self.chosen)} if self.chosen.get("data_from") == "data_module" else {}

    def _loaders(self, *splits):
        return [loaders_of(self.chosen, split) for split in splits if self.chosen.get("data_from") == "arguments"]

    def fit(self, **given):
        splits = ["train"] + ["val"] * ("validation" not in self.chosen)
        self.trainer.fit(self.module, *self._loaders(*splits), **self.data, **given)
        note_state(self.trainer, self.module)
        note_checkpoints()

    def resume(self):
        saved = saved_files()
        if self.chosen["then"] == "resume_saved" or not saved:
            saved = ["by_hand.ckpt"]
            self.trainer.save_checkpoint(saved[0])
        to_fit = {"ckpt_path": saved[-1]} if at_least("1.5.0") else {}
        to_trainer = {} if to_fit else {"resume_from_checkpoint": saved[-1]}
        self.trainer, self.module = build_trainer(self.chosen, 2, **to_trainer), build_module(self.chosen)
        self.data = self._new_data()
        self.fit(**to_fit)

    def go_on(self):
        then = self.chosen["then"]
        if then.startswith("resume"):
            return self.resume()
        if then == "new_trainer":
            self.trainer = build_trainer(self.chosen)
        elif then == "fit_longer":
            owner = getattr(self.trainer, "fit_loop", None) or getattr(self.trainer, "train_loop", None)
            owner = owner if hasattr(owner, "max_epochs") else self.trainer
            owner.max_epochs = self.chosen.get("max_epochs", 3) + 2
        return self.fit()

    def evaluate(self, module, **given):
        function = self.chosen["evaluates"]
        loaders = self._loaders("val" if function == "validate" else function)
        returned = getattr(self.trainer, function)(module, *loaders, **self.data, **given)
        note("returned", comparable(returned))
        note_state(self.trainer, self.module)

    def evaluate_after_fit(self):
        how, saved = self.chosen.get("evaluates_with"), saved_files()
        takes_file = at_least("1.4.0") or self.chosen["evaluates"] != "predict"
        if how == "new_trainer":
            self.trainer = build_trainer(self.chosen)
        if how in ("trainer", "twice") and getattr(self.trainer.checkpoint_callback, "best_model_path", None):
            for _ in range(1 + (how == "twice")):
                self.evaluate(None)
        elif how in ("best", "last_weights") and takes_file:
            self.evaluate(None, ckpt_path="best" if how == "best" else None)
        elif how in ("file", "new_trainer") and saved and takes_file:
            self.evaluate(self.module, ckpt_path=saved[0])
        else:
            self.evaluate(self.module)


def run(chosen):
    (pl.seed_everything if chosen.get("seed_everything") else torch.manual_seed)(7)
    if chosen.get("seeds_workers"):
        pl.seed_everything(7, workers=True)
    project, evaluates_first = Project(chosen), chosen.get("evaluates_with") == "first"
    if "evaluates" in chosen and evaluates_first:
        project.evaluate(project.module)
    project.fit()
    if "then" in chosen:
        project.go_on()
    if "evaluates" in chosen and not evaluates_first:
        project.evaluate_after_fit()
    note("ended", True)
