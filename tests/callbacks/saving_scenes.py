"""Where checkpoints land, what they are called, and what a resumed fit finds in them."""

import os
from importlib import import_module

import torch
from callbacks.stage import console, saved_files, scene


def logger_for(stage, kind):
    loggers = import_module("pytorch_lightning." + ("loggers" if stage.since("0.7") else "logging"))
    make = loggers.TensorBoardLogger if stage.since("0.6") else loggers.TestTubeLogger
    if kind == "several":
        return [make("logs", name="run"), make("more", name="other")]
    return make("logs", name="run", version="trial" if kind == "named" else None)


@scene(
    "0.5.1.3 0.5.2.1 0.6.0 0.7.1 0.7.5 0.8.5 0.9.0 1.6.5 1.7.7 1.8.6",
    default={"logger": "default", "root": "root"},
    own_logger={"logger": "own"},
    own_logger_and_root={"logger": "own", "root": "root"},
    named_version={"logger": "named"},
    several_loggers={"logger": "several"},
    no_logger={"logger": False, "root": "root"},
    weights={"logger": "own", "weights": "weights"},
    weights_without_logger={"logger": False, "weights": "weights"},
    weights_in_root={"logger": "own", "root": "root", "weights": "root"},
)
def default_folder(stage, logger, root=None, weights=None):
    options = {"weights_save_path": weights} if weights else {}
    if root:
        options["default_root_dir" if stage.since("0.7.4") else "default_save_path"] = root
    logger = logger if logger in (False, "default") else logger_for(stage, logger)
    stage.trainer(1, saver=True, logger=logger, **options).fit(stage.module())
    return saved_files()


@scene("0.5.1.3 0.5.2.1")
def second_run_with_the_default_folder(stage):
    stage.trainer(2, saver=True).fit(stage.module())
    module = stage.module()
    stage.trainer(3, saver=True).fit(module)
    return module.trained


@scene("0.6.0")
def third_run_in_one_folder(stage):
    for epochs in (2, 4, 5):
        module = stage.module()
        stage.trainer(epochs, saver=stage.saver(save_top_k=-1)).fit(module)
    return module.trained[0]


@scene("0.7.6 0.8.5 0.10.0 1.1.8", new={"filepath": "runs/new/"}, stem={"filepath": "runs/new"})
def filepath_of_a_missing_folder(stage, filepath):
    stage.trainer(1, saver=stage.callbacks.ModelCheckpoint(filepath=filepath)).fit(stage.module())
    return saved_files()


@scene(
    "0.8.5 0.9.0 1.0.8 1.5.10 1.9.5",
    shown={"name": "{epoch}-{val_loss:.1f}"},
    logged={"name": "{epoch}-{val_loss_part:.1f}"},
    one_begins_another={"name": "{val_loss_part:.1f}-{val_loss:.1f}"},
    twice={"name": "{epoch}/{epoch}"},
)
def fields_of_a_name(stage, name):
    logger = stage.notebook([])
    stage.trainer(2, saver=stage.saver(name, monitor="val_loss"), logger=logger).fit(stage.module())
    return saved_files()


@scene("1.1.1 1.1.2")
def name_of_the_beaten_file(stage):
    stage.trainer(2, saver=stage.saver("best", monitor="val_loss")).fit(stage.module())
    return saved_files()


@scene("0.10.0 1.0.8 1.1.1 1.1.2")
def monitor_that_only_the_name_holds(stage):
    module = stage.module(None, training_step=lambda self, batch, index: self(batch).mean())
    saver = stage.saver("{epoch}-{score:.1f}", monitor="score")
    stage.trainer(2, saver=saver).fit(module)
    return [saved_files(), os.path.basename(saver.best_model_path)]


@scene("0.6.0 0.7.6 0.8.1")
def weights_only(stage):
    stage.trainer(1, saver=stage.saver(save_weights_only=True)).fit(stage.module())
    return "optimizer_states" in torch.load(saved_files()[0])


@scene("0.8.5 0.9.0")
def best_file_that_the_last_one_names(stage):
    stage.trainer(2, saver=stage.saver(monitor="val_loss", save_last=True)).fit(stage.module())
    return os.path.basename(torch.load("saved/last.ckpt")["checkpoint_callback_best_model_path"])


@scene("0.7.6 0.8.1 0.8.5 0.9.0")
def dev_run_without_validation(stage):
    stage.trainer(saver=stage.saver(monitor="loss"), fast_dev_run=True).fit(stage.module(None))
    return {path: torch.load(path)["global_step"] for path in saved_files()}


@scene("1.0.3 1.0.4 1.0.5", one={"batches": 1}, two={"batches": 2}, stopped={"batches": 2, "max_steps": 1})
def epoch_saved_after_few_batches(stage, batches, **options):
    stage.trainer(2, saver=stage.saver(save_top_k=-1), **options).fit(stage.module(None, batches))
    load = import_module("pytorch_lightning.utilities.cloud_io").load
    return {path: load(path)["epoch"] for path in saved_files()}


@scene("0.7.5 0.7.6")
def load_hook_of_a_resumed_fit(stage):
    stage.trainer(1, saver=stage.saver()).fit(stage.module())
    module = stage.module(on_load_checkpoint=lambda self, checkpoint: self.trained.append("loaded"))
    stage.resume(module, saved_files()[0], epochs=2, saver=stage.saver())
    return module.trained


@scene("1.0.8 1.1.8")
def verbose_saver_that_keeps_all(stage):
    with console("reached") as lines:
        saver = stage.saver(monitor="val_loss", save_top_k=-1, period=2, verbose=True)
        stage.trainer(4, saver=saver).fit(stage.module())
    return [line.replace(os.getcwd() + os.sep, "") for line in lines]  # whether a path is absolute hangs on fsspec


@scene("1.2.10")
def negative_period(stage):
    stage.trainer(1, saver=stage.saver(period=-1)).fit(stage.module())
    return saved_files()
