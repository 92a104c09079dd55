"""What the scenes share. It runs unchanged on every real release from 0.5 on, and through us."""

import glob
import logging
import math
import os
from contextlib import contextmanager, redirect_stdout
from io import StringIO

import torch
from torch.utils.data import DataLoader

SCENES = {}


def scene(releases, **variants):
    """Register a scene, which is recorded on each of `releases`. A variant is a name for the scene's options."""

    def register(function):
        for name, options in (variants or {"": {}}).items():
            label = f"{function.__name__}[{name}]" if name else function.__name__
            SCENES[label] = (releases.split(), function, options)
        return function

    return register


def play(label, pl, release):
    _, function, options = SCENES[label]
    torch.manual_seed(3)
    return plain(function(Stage(pl, release), **options))


def plain(value):
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(each) for each in value]
    if torch.is_tensor(value) or isinstance(value, float):
        return "nan" if math.isnan(value) else float(f"{float(value):.4g}")
    return value.replace(os.getcwd(), ".") if isinstance(value, str) else value


def saved_files():
    return sorted(glob.glob("**/*.ckpt", recursive=True))


class Stage:
    def __init__(self, pl, release):
        self.pl, self.release = pl, release
        self.callbacks = __import__("pytorch_lightning.callbacks").callbacks

    def since(self, release):
        return [int(part) for part in self.release.split(".")] >= [int(part) for part in release.split(".")]

    def module(self, scores=(3.0, 1.0, 2.0), batches=2, **methods):
        """Its loss is its one weight. Validation gives `scores[epoch]` as `val_loss`; without scores there is none."""
        stage, pl = self, self.pl
        loader = (lambda method: method) if self.since("0.7") else pl.data_loader

        class Slope(pl.LightningModule):
            def __init__(self):
                super().__init__()
                self.weight = torch.nn.Parameter(torch.zeros(()))
                self.lr, self.batch_size, self.trained = 0.125, 1, []

            def forward(self, x):
                return self.weight * x

            def training_step(self, batch, batch_idx):
                self.trained.append([self.current_epoch, self.global_step])
                return {"loss": self(batch).mean()}

            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), lr=self.lr)

            @loader
            def train_dataloader(self):
                return DataLoader(torch.ones(batches, 1), self.batch_size)

        class Scored(Slope):
            def validation_step(self, batch, batch_idx):
                return {"size": torch.tensor(len(batch))}

            @loader
            def val_dataloader(self):
                return DataLoader(torch.ones(1, 1))

        def end_validation(self, outputs):
            score = torch.tensor(scores[min(self.current_epoch, len(scores) - 1)])
            if not stage.since("0.10"):
                return {"val_loss": score, "log": {"val_loss_part": score / 2}}
            return self.log_dict({"val_loss": score, "val_loss_part": score / 2})

        setattr(Scored, "validation_epoch_end" if self.since("0.7") else "validation_end", end_validation)
        return type("Module", (Scored if scores else Slope,), methods)()

    def trainer(self, epochs=3, saver=False, stopper=None, **options):
        """Quiet, and with no logger unless `options` name one. `saver` may be True, for the default one."""
        if options.setdefault("logger", False if self.since("0.5.3") else "default") == "default":
            del options["logger"]
        options["max_epochs" if self.since("0.6") else "max_nb_epochs"] = epochs
        listed = options.pop("callbacks", [])
        if self.since("1.0"):
            listed += [stopper] * bool(stopper)
        elif stopper or self.since("0.5.3"):
            options["early_stop_callback"] = stopper or False
        if self.since("1.1") and not isinstance(saver, bool):
            listed.append(saver)
        elif saver is not True and (saver or self.since("0.5.3")):
            options["enable_checkpointing" if self.since("1.5") else "checkpoint_callback"] = saver
        if self.since("1.5"):
            quiet = {"enable_progress_bar": False, "enable_model_summary": False}
        else:
            quiet = {"progress_bar_refresh_rate": 0} if self.since("0.7.2") else {"show_progress_bar": False}
            quiet["weights_summary"] = None
        return self.pl.Trainer(**{**quiet, **options}, **({"callbacks": listed} if listed else {}))

    def saver(self, name=None, **options):
        """A ModelCheckpoint for the folder `saved`."""
        os.makedirs("saved", exist_ok=True)
        if self.since("1.1"):
            return self.callbacks.ModelCheckpoint(dirpath="saved", filename=name, **options)
        return self.callbacks.ModelCheckpoint(os.path.join("saved", name) if name else "saved", **options)

    def resume(self, module, path, **options):
        trainer = self.trainer(**options, **({} if self.since("1.5") else {"resume_from_checkpoint": path}))
        trainer.fit(module, **({"ckpt_path": path} if self.since("1.5") else {}))
        return trainer

    def notebook(self, rows):
        """A logger that adds each [step, row] to `rows`."""
        loggers = __import__("pytorch_lightning.loggers").loggers

        class Notebook(loggers.Logger if self.since("1.7") else loggers.LightningLoggerBase):
            name, version, experiment = "notebook", 0, rows

            def log_metrics(self, metrics, step=None):
                rows.append([step, dict(metrics)])

            def log_hyperparams(self, params):
                pass

        return Notebook()


@contextmanager
def console(*words):
    """Yields a list that ends up holding the lines, printed or logged, in which any of `words` occurs."""
    lines, stream = [], StringIO()
    handler, loggers = logging.StreamHandler(stream), map(logging.getLogger, ("", "lightning", "pytorch_lightning"))
    before = [(logger, logger.level, logger.propagate) for logger in loggers]
    for logger, _, _ in before:
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False
    try:
        with redirect_stdout(stream):
            yield lines
    finally:
        for logger, level, propagates in before:
            logger.removeHandler(handler)
            logger.setLevel(level)
            logger.propagate = propagates
    lines += [line for line in stream.getvalue().splitlines() if any(word in line for word in words)]
