"""The old project that a combination stands for. It runs unchanged on a real release and through us."""

import glob
import os

import probe
import pytorch_lightning as pl
import torch
from probe import at_least, note
from project_data import UNVALIDATED, Data, loaders_of
from project_module import BAR, build_module
from project_recording import Logger, Watcher, comparable, note_checkpoints, note_state
from pytorch_lightning import callbacks

PASSED_ON = """track_grad_norm truncated_bptt_steps max_steps min_steps val_check_interval check_val_every_n_epoch
terminate_on_nan fast_dev_run reload_dataloaders_every_epoch"""


def monitor(chosen):
    if chosen.get("style") == "result":
        return {"monitor": "checkpoint_on"} if at_least("0.10.0") else {}
    name = chosen.get("monitor", "val_loss")
    return {"monitor": name, "mode": "max"} if name == "val_acc" and chosen.get("period") else {"monitor": name}


def checkpoint_callback(chosen):
    kind = chosen.get("checkpoint")
    if kind in (None, "default"):
        return kind == "default" if at_least("0.5.3") else None
    os.makedirs("saved", exist_ok=True)
    options = {name: chosen[name] for name in ("period", "save_last", "prefix") if name in chosen}
    if at_least("0.6.0"):
        options["save_top_k"] = {"top_0": 0, "top_2": 2, "all": -1}.get(kind, 1)
    else:
        options["save_best_only"] = kind != "all"
    path = "saved/{epoch}-{val_loss:.2f}" if kind == "named" and at_least("0.7.1") else "saved"
    return callbacks.ModelCheckpoint(path, **monitor(chosen), **options)


def limits(chosen):
    options = {}
    for split in ("train", "val", "test"):
        if f"{split}_limit" in chosen:
            name = f"limit_{split}_batches" if at_least("0.8.1") else f"{split}_percent_check"
            options[name] = chosen[f"{split}_limit"]
    if "overfit" in chosen:
        options["overfit_batches" if at_least("0.8.1") else "overfit_pct"] = chosen["overfit"]
    return options


def monitors(chosen):
    patience, listed = chosen.get("early_stopping"), []
    options = {"checkpoint_callback": checkpoint_callback(chosen)}
    if chosen.get("listed") == "checkpoint" and isinstance(options["checkpoint_callback"], callbacks.ModelCheckpoint):
        listed, options = [options["checkpoint_callback"]], {}
    if patience != "default":
        stopper = patience is not None and callbacks.EarlyStopping(
            patience=patience, min_delta=chosen.get("min_delta", 0.0), **monitor(chosen)
        )
        if at_least("1.0.0") or chosen.get("listed") == "early_stopping":
            listed += [stopper] if stopper else []
        else:
            options["early_stop_callback"] = stopper or (False if at_least("0.5.3") else None)
    elif at_least("0.7.1"):
        options["early_stop_callback"] = True
    if chosen.get("rate_logger") and chosen.get("scheduler") and chosen.get("logger") != "none":
        listed.append(callbacks.LearningRateMonitor() if at_least("0.10.0") else callbacks.LearningRateLogger())
    if at_least("0.7.1"):
        options["callbacks"] = [*listed, Watcher(chosen.get("watches_hooks"))]
    return options


def build_trainer(chosen, more_epochs=0, **given):
    options = {name: chosen[name] for name in PASSED_ON.split() if name in chosen}
    options.update({**limits(chosen), **monitors(chosen), **given})
    counted = "" if at_least("0.6.0") else "nb_"
    options[f"max_{counted}epochs"] = chosen.get("max_epochs", 3) + more_epochs
    options[f"min_{counted}epochs"] = chosen.get("min_epochs", 1)
    if "max_steps" in chosen:
        options["max_steps"] += 3 * more_epochs
    if "sanity_steps" in chosen:
        options["num_sanity_val_steps" if at_least("0.6.0") else "nb_sanity_val_steps"] = chosen["sanity_steps"]
    if chosen.get("accumulate_grad_batches") == "callback":
        options["callbacks"].append(callbacks.GradientAccumulationScheduler({2: 2}))
    elif "accumulate_grad_batches" in chosen:
        count = chosen["accumulate_grad_batches"]
        options["accumulate_grad_batches"] = {1: 2, 3: 3} if count == "schedule" else count
    if "gradient_clip_val" in chosen:
        options["gradient_clip_val" if at_least("0.5.0") else "gradient_clip"] = chosen["gradient_clip_val"]
    if chosen.get("manual"):
        options["automatic_optimization"] = False
    if not chosen.get("progress_bar") or "truncated_bptt_steps" in chosen:  # the old bar fails on an unsplit batch
        options.update({"progress_bar_refresh_rate": 0} if at_least("0.7.3") else {"show_progress_bar": False})
    rows = "log_every_n_steps" if at_least("1.0.0") else "row_log_interval" if BAR != "prog" else "add_log_row_interval"
    options[rows] = chosen.get("row_interval", 1)
    logger = chosen["logger"] == "default" if "logger" in chosen else Logger()
    options["logger" if at_least("0.5.1") else "experiment"] = logger
    return pl.Trainer(**options)


def data_arguments(chosen, *splits):
    if chosen.get("data_from") == "data_module":
        return {"datamodule": Data(chosen)}
    if chosen.get("data_from") != "arguments":
        return {}
    names = {"train": "train_dataloader", "val": "val_dataloaders", "test": "test_dataloaders"}
    return {names[split]: loaders_of(chosen, split) for split in splits}


def fit(chosen, trainer, module):
    splits = ["train"] + ["val"] * (chosen.get("validation") not in UNVALIDATED) + ["test"] * (not at_least("0.7.3"))
    trainer.fit(module, **data_arguments(chosen, *splits))
    note_state(trainer, module)
    note_checkpoints()


def test(chosen, trainer, module, *given, **named):
    returned = trainer.test(*given, **named, **(data_arguments(chosen, "test") if at_least("0.7.3") else {}))
    note("test returns", [comparable(each) for each in returned] if isinstance(returned, list) else returned)
    note_state(trainer, module)


def go_on(chosen, trainer, module):
    """What follows the first fit. Returns the Trainer and the module that it ends with."""
    then, saved = chosen["then"], sorted(glob.glob("**/*.ckpt", recursive=True))
    if then == "fit_longer":
        name = "max_epochs" if at_least("0.6.0") else "max_nb_epochs"
        setattr(trainer, name, getattr(trainer, name) + 2)
    elif then == "new_trainer":
        trainer = build_trainer(chosen)
    elif then == "other_module":
        module = build_module(chosen)
    elif then == "same_callbacks":
        names = ["checkpoint_callback"] + ["early_stop_callback"] * (not at_least("1.0.0"))
        kept = {name: getattr(trainer, name) for name in names if getattr(trainer, name) and "listed" not in chosen}
        trainer, module = build_trainer(chosen, **kept), build_module(chosen)
    elif then != "fit_again":
        if then == "resume_saved" or not saved:
            saved = ["by_hand.ckpt"]
            trainer.save_checkpoint(saved[0])
        # Up to 0.6 a fit resumes unasked from the callback's folder.
        source = {"resume_from_checkpoint": saved[-1]} if at_least("0.7.1") else {}
        trainer, module = build_trainer(chosen, more_epochs=2, **source), build_module(chosen)
    fit(chosen, trainer, module)
    return trainer, module


def run(chosen):
    torch.manual_seed(7)
    trainer, module = build_trainer(chosen), build_module(chosen)
    tests = chosen.get("test")
    if tests == "first":
        test(chosen, trainer, module, module)
    fit(chosen, trainer, module)
    if "then" in chosen:
        trainer, module = go_on(chosen, trainer, module)
    if tests == "new_trainer":
        test(chosen, build_trainer(chosen), module, module)
    elif tests == "last_weights":
        test(chosen, trainer, module, ckpt_path=None)
    elif tests == "loaded":
        trainer.save_checkpoint("last_weights.pt")
        fresh = build_module(chosen)
        fresh.load_state_dict(torch.load("last_weights.pt")["state_dict"])
        test(chosen, trainer, fresh, fresh)
    elif tests in ("model", "trainer", "twice"):
        given = [module] if tests == "model" or (at_least("0.8.1") and "checkpoint" not in chosen) else []
        for _ in range(1 + (tests == "twice")):
            test(chosen, trainer, module, *given)
    probe.note("ended", True)
